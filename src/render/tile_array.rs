//! An array of tiles in GPU memory, which grows as more of its slots are used.

use anyhow::Result;
use ash::vk::Format;
use glam::UVec2;

use crate::plan::Slot;
use crate::vulkan::{Commands, Frames, HostBuffer, Image, ImageDescription, Usage};

pub struct TileArray {
    pub image: Image,
    name: &'static str,
    description: ImageDescription,
    /// They lie in a column.
    tiles_in_a_layer: u32,
}

impl TileArray {
    /// For tiles that come from the CPU. It starts with one layer.
    pub fn uploaded(
        frames: &mut Frames,
        name: &'static str,
        format: Format,
        tile: UVec2,
        tiles_in_a_layer: u32,
    ) -> Result<Self> {
        let usages = &[Usage::CopySource, Usage::CopyTarget, Usage::ShaderRead];
        Self::new(frames, name, ImageDescription::array(format, tile, 1, usages), tiles_in_a_layer)
    }

    /// For tiles that shaders write, as 32 bits a texel.
    pub fn computed(
        frames: &mut Frames,
        name: &'static str,
        format: Format,
        tile: UVec2,
        tiles_in_a_layer: u32,
    ) -> Result<Self> {
        let usages = &[Usage::CopySource, Usage::CopyTarget, Usage::ShaderRead, Usage::Storage];
        let description = ImageDescription::array(format, tile, 1, usages);
        Self::new(
            frames,
            name,
            ImageDescription { storage_format: Some(Format::R32_UINT), ..description },
            tiles_in_a_layer,
        )
    }

    fn new(
        frames: &mut Frames,
        name: &'static str,
        mut description: ImageDescription,
        tiles_in_a_layer: u32,
    ) -> Result<Self> {
        description.size.y *= tiles_in_a_layer;
        Ok(Self { image: Image::new(frames.gpu(), name, description)?, name, description, tiles_in_a_layer })
    }

    pub fn slot_count(&self) -> usize {
        (self.description.layers.unwrap_or(1) * self.tiles_in_a_layer) as usize
    }

    /// With this GPU's padding.
    pub fn slot_bytes(&self) -> u64 {
        self.image.size_bytes().div_ceil(self.slot_count() as u64)
    }

    /// Makes room for so many slots, and keeps what they hold. The copy takes a turn of its own.
    pub fn reserve(&mut self, frames: &mut Frames, slot_count: usize) -> Result<()> {
        if slot_count <= self.slot_count() {
            return Ok(());
        }
        let layers = Some((slot_count as u32).div_ceil(self.tiles_in_a_layer));
        let description = ImageDescription { layers, ..self.description };
        let larger = Image::new(frames.gpu(), self.name, description)?;
        let mut commands = frames.begin(false)?;
        commands.barrier(&[self.image.to(Usage::CopySource), larger.to(Usage::CopyTarget)]);
        commands.copy_layers(&self.image, &larger);
        commands.barrier(&[larger.to(Usage::ShaderRead)]);
        frames.submit(commands, None)?;
        self.image = larger;
        self.description = description;
        Ok(())
    }

    /// Fills a slot with the bytes from `offset_bytes` on.
    pub fn fill(&self, commands: &mut Commands, source: &HostBuffer, offset_bytes: usize, slot: Slot) {
        let row_count = self.description.size.y / self.tiles_in_a_layer;
        let first_row = u32::from(slot) % self.tiles_in_a_layer * row_count;
        let layer = u32::from(slot) / self.tiles_in_a_layer;
        commands.copy_to_rows(source, offset_bytes, &self.image, layer, first_row..first_row + row_count);
    }
}
