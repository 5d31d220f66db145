//! Keeps the tile arrays and the page table in GPU memory up to date.

use anyhow::Result;
use ash::vk;
use glam::UVec2;

use crate::constants::{
    COLOR_TILES_BINDING, COVER_SOIL, COVER_TILES_BINDING, HEIGHT_TILES_BINDING, LAYER_SLOTS_BINDING,
    LAYER_TILES_BINDING, MAX_LAYERS, NO_SLOT, PAGE_TABLE_BINDING, PEAK_TILES_BINDING, TILE_SAMPLES,
};
use crate::plan::{PAGES, PEAKS_SIZE, Page, Terrain, TileSlots, Upload};
use crate::render::frame::Samplers;
use crate::support::zones::zone;
use crate::vulkan::{Binding, Buffer, Commands, Frames, HostBuffer, Image, ImageDescription, Resource, Usage};

pub const NAME: &str = "upload";

const PAGE_TABLE_BYTES: usize = PAGES * size_of::<Page>();
/// Of heights, of colour and of a layer alike.
const TILE_BYTES: usize = (TILE_SAMPLES * TILE_SAMPLES * 4) as usize;
const COVER_BYTES: usize = (TILE_SAMPLES * TILE_SAMPLES) as usize;
const PEAKS_BYTES: usize = (PEAKS_SIZE.x * PEAKS_SIZE.y * 4) as usize;
const LAYER_SLOTS_BYTES: usize = MAX_LAYERS as usize * size_of::<u32>();
/// Where the parts of an upload start in its room.
const PEAKS_AT: usize = TILE_BYTES;
const LAYER_SLOTS_AT: usize = PEAKS_AT + PEAKS_BYTES;
const COVER_AT: usize = LAYER_SLOTS_AT + LAYER_SLOTS_BYTES;
const PICTURES_AT: usize = COVER_AT + COVER_BYTES.next_multiple_of(4);

/// The cover of a tile that brings none: at a level that has data, and at a deeper one.
static ALL_MEASURED: [u8; COVER_BYTES] = [u8::MAX; COVER_BYTES];
static ALL_SOIL: [u8; COVER_BYTES] = [COVER_SOIL as u8; COVER_BYTES];

pub struct UploadPass {
    heights: Image,
    peaks: Image,
    covers: Image,
    colors: Image,
    layers: Image,
    /// For each height slot, a row with the slot of each layer.
    layer_slots: Image,
    page_table: Buffer,
    /// Newest first. Each has the page table, then room for `uploads_per_frame` tiles. There is one more than there are
    /// frames in flight, so that tiles can be staged in the time that a frame would spend waiting for its turn.
    staging: Vec<HostBuffer>,
    upload_bytes: usize,
    terrain: Terrain,
    has_layers: bool,
    uploads_per_frame: usize,
}

impl UploadPass {
    pub fn new(
        frames: &Frames,
        slots: TileSlots,
        terrain: &Terrain,
        layer_count: usize,
        uploads_per_frame: usize,
    ) -> Result<Self> {
        let gpu = frames.gpu();
        let tile_array = |name, format, size, slots: usize| {
            let usages = &[Usage::CopyTarget, Usage::ShaderRead];
            Image::new(gpu, name, ImageDescription::array(format, size, slots.max(1) as u32, usages))
        };
        let tile_size = UVec2::splat(TILE_SAMPLES);
        let cover_slots = if terrain.has_cover() { slots.heights } else { 0 };
        let upload_bytes = PICTURES_AT + (usize::from(slots.colors > 0) + layer_count) * TILE_BYTES;
        let staging_bytes = PAGE_TABLE_BYTES + uploads_per_frame * upload_bytes;
        let staging = |index| HostBuffer::for_copies(gpu, &format!("tile staging {index}"), staging_bytes);
        Ok(Self {
            heights: tile_array("height tiles", vk::Format::R32_SFLOAT, tile_size, slots.heights)?,
            peaks: tile_array("peak tiles", vk::Format::R32_SFLOAT, PEAKS_SIZE, slots.heights)?,
            covers: tile_array("cover tiles", vk::Format::R8_UNORM, tile_size, cover_slots)?,
            colors: tile_array("color tiles", vk::Format::R8G8B8A8_SRGB, tile_size, slots.colors)?,
            layers: tile_array("layer tiles", vk::Format::R8G8B8A8_UNORM, tile_size, slots.layers)?,
            layer_slots: tile_array("layer slots", vk::Format::R32_UINT, UVec2::new(MAX_LAYERS, 1), slots.heights)?,
            page_table: Buffer::new(gpu, "page table", PAGE_TABLE_BYTES)?,
            staging: (0..=frames.count()).map(staging).collect::<Result<_>>()?,
            upload_bytes,
            terrain: *terrain,
            has_layers: layer_count > 0,
            uploads_per_frame,
        })
    }

    pub fn bindings<'a>(&'a self, samplers: &'a Samplers) -> [Binding<'a>; 7] {
        [
            (PAGE_TABLE_BINDING, Resource::Table(&self.page_table)),
            (HEIGHT_TILES_BINDING, Resource::Sampled(&self.heights, &samplers.nearest)),
            (PEAK_TILES_BINDING, Resource::Sampled(&self.peaks, &samplers.nearest)),
            (COVER_TILES_BINDING, Resource::Sampled(&self.covers, &samplers.linear)),
            (COLOR_TILES_BINDING, Resource::Sampled(&self.colors, &samplers.anisotropic)),
            (LAYER_TILES_BINDING, Resource::Sampled(&self.layers, &samplers.anisotropic)),
            (LAYER_SLOTS_BINDING, Resource::Sampled(&self.layer_slots, &samplers.nearest)),
        ]
    }

    /// Submits uploads on their own until the rest, which it returns, fit in one frame.
    pub fn submit_surplus<'a>(&mut self, frames: &mut Frames, mut uploads: &'a [Upload]) -> Result<&'a [Upload]> {
        while uploads.len() > self.uploads_per_frame {
            let (first, rest) = uploads.split_at(self.uploads_per_frame);
            self.submit(frames, first, &[])?;
            uploads = rest;
        }
        Ok(uploads)
    }

    /// A frame that only uploads.
    pub fn submit(&mut self, frames: &mut Frames, uploads: &[Upload], pages: &[Page]) -> Result<()> {
        let staged = self.stage(uploads, pages)?;
        let mut commands = frames.begin(false)?;
        self.record(&mut commands, staged);
        frames.submit(commands, None)
    }

    /// Copies what fits in one frame to where the GPU can fetch it. `pages` is the whole table, or empty if it stays.
    pub fn stage<'a>(&mut self, uploads: &'a [Upload], pages: &[Page]) -> Result<Staged<'a>> {
        let staged = Staged { uploads, has_pages: !pages.is_empty() };
        if staged.is_empty() {
            return Ok(staged);
        }
        zone!("upload");
        self.staging.rotate_left(1);
        let staging = &mut self.staging[0];
        staging.write(0, pages)?;
        for (upload, offset_bytes) in uploads.iter().zip(offsets_bytes(self.upload_bytes)) {
            staging.write(offset_bytes, &upload.heights_m)?;
            staging.write(offset_bytes + PEAKS_AT, &upload.peaks_m)?;
            if self.terrain.has_cover() {
                let plain = if upload.node.level > self.terrain.deepest_data_level { &ALL_SOIL } else { &ALL_MEASURED };
                staging.write(offset_bytes + COVER_AT, upload.cover.as_deref().unwrap_or(plain))?;
            }
            let mut layer_slots = [NO_SLOT; MAX_LAYERS as usize];
            for layer in &upload.layers {
                layer_slots[layer.layer] = layer.slot.into();
            }
            staging.write(offset_bytes + LAYER_SLOTS_AT, &layer_slots)?;
            let color = upload.color.iter().map(|color| &color.rgba[..]);
            let pictures = color.chain(upload.layers.iter().map(|layer| layer.texels.as_flattened()));
            for (index, bytes) in pictures.enumerate() {
                staging.write(offset_bytes + PICTURES_AT + index * TILE_BYTES, bytes)?;
            }
        }
        Ok(staged)
    }

    /// The barriers also keep a slot from being overwritten while an earlier frame still reads it.
    pub fn record(&self, commands: &mut Commands, staged: Staged) {
        if staged.is_empty() {
            return;
        }
        commands.pass(NAME, |commands| {
            if staged.has_pages {
                commands.barrier(&[self.page_table.to(Usage::CopyTarget)]);
                commands.copy_to_buffer(&self.staging[0], 0, &self.page_table);
                commands.barrier(&[self.page_table.to(Usage::ShaderRead)]);
            }
            if !staged.uploads.is_empty() {
                self.copy_tiles(commands, staged.uploads);
            }
        });
    }

    fn copy_tiles(&self, commands: &mut Commands, uploads: &[Upload]) {
        let staging = &self.staging[0];
        let arrays = [&self.heights, &self.peaks, &self.covers, &self.colors, &self.layers, &self.layer_slots];
        commands.barrier(&arrays.map(|array| array.to(Usage::CopyTarget)));
        for (upload, offset_bytes) in uploads.iter().zip(offsets_bytes(self.upload_bytes)) {
            commands.copy_to_layer(staging, offset_bytes, &self.heights, upload.slot.into());
            commands.copy_to_layer(staging, offset_bytes + PEAKS_AT, &self.peaks, upload.slot.into());
            if self.terrain.has_cover() {
                commands.copy_to_layer(staging, offset_bytes + COVER_AT, &self.covers, upload.slot.into());
            }
            if self.has_layers {
                commands.copy_to_layer(staging, offset_bytes + LAYER_SLOTS_AT, &self.layer_slots, upload.slot.into());
            }
            let color = upload.color.iter().map(|color| (&self.colors, color.slot));
            let pictures = color.chain(upload.layers.iter().map(|layer| (&self.layers, layer.slot)));
            for (index, (array, slot)) in pictures.enumerate() {
                commands.copy_to_layer(staging, offset_bytes + PICTURES_AT + index * TILE_BYTES, array, slot.into());
            }
        }
        commands.barrier(&arrays.map(|array| array.to(Usage::ShaderRead)));
    }
}

/// What the newest staging buffer holds.
#[derive(Clone, Copy)]
pub struct Staged<'a> {
    uploads: &'a [Upload],
    has_pages: bool,
}

impl Staged<'_> {
    fn is_empty(self) -> bool {
        self.uploads.is_empty() && !self.has_pages
    }
}

/// Where each upload's room starts in a staging buffer.
fn offsets_bytes(upload_bytes: usize) -> impl Iterator<Item = usize> {
    (PAGE_TABLE_BYTES..).step_by(upload_bytes)
}
