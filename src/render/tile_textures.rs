//! The tile arrays and the page table in GPU memory, and the copies that keep them current.

use std::rc::Rc;

use anyhow::Result;
use ash::vk;
use glam::UVec2;

use crate::tiles::{Page, SAMPLES, TileCache, Upload};
use crate::vulkan::{Buffer, Commands, Gpu, Image, ImageDescription, Memory, Usage};

const LAYER_BYTES: usize = SAMPLES * SAMPLES * 4;

pub struct TileTextures {
    pub heights: Image,
    pub colors: Image,
    pub pages: Buffer,
    /// One for each frame in flight: the page table, then room for `uploads_per_frame` tiles.
    staging: Vec<Buffer>,
    pub uploads_per_frame: usize,
    pages_version: Option<u64>,
    /// The arrays' usage between frames.
    usage: Usage,
}

impl TileTextures {
    pub fn new(gpu: &Rc<Gpu>, cache: &TileCache, uploads_per_frame: usize, frames_in_flight: usize) -> Result<Self> {
        let usage = vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST;
        let array = |name, format, layers: usize| {
            Image::new(
                gpu,
                name,
                ImageDescription {
                    format,
                    size: UVec2::splat(SAMPLES as u32),
                    layers: Some(layers.max(1) as u32),
                    usage,
                },
            )
        };
        let table_bytes = size_of_val::<[Page]>(cache.tiles.pages());
        let staging_bytes =
            table_bytes + uploads_per_frame * LAYER_BYTES * if cache.capacity.colors > 0 { 2 } else { 1 };
        // Plain host memory, which the CPU writes faster than it does the GPU's.
        let staging = |slot| {
            Buffer::new(
                gpu,
                &format!("tile staging {slot}"),
                staging_bytes,
                vk::BufferUsageFlags::TRANSFER_SRC,
                Memory::GpuToCpu,
            )
        };
        Ok(Self {
            heights: array("height tiles", vk::Format::R32_SFLOAT, cache.capacity.heights)?,
            colors: array("color tiles", vk::Format::R8G8B8A8_SRGB, cache.capacity.colors)?,
            pages: Buffer::new(
                gpu,
                "page table",
                table_bytes,
                vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::TRANSFER_DST,
                Memory::GpuOnly,
            )?,
            staging: (0..frames_in_flight).map(staging).collect::<Result<_>>()?,
            uploads_per_frame,
            pages_version: None,
            usage: Usage::Nothing,
        })
    }

    pub fn is_current(&self, cache: &TileCache) -> bool {
        cache.uploads.is_empty() && self.pages_version == Some(cache.tiles.version())
    }

    /// Takes as many of the cache's uploads as one frame may. The barriers also keep a slot from being
    /// overwritten while an earlier frame still reads it.
    pub fn upload(&mut self, commands: &Commands, slot: usize, cache: &mut TileCache) {
        let staging = &mut self.staging[slot];
        if self.pages_version.replace(cache.tiles.version()) != Some(cache.tiles.version()) {
            staging.bytes()[..self.pages.size].copy_from_slice(bytemuck::cast_slice(cache.tiles.pages()));
            commands.buffer_barrier(Usage::ShaderRead, Usage::CopyTarget);
            commands.copy_to_buffer(staging, 0, &self.pages);
            commands.buffer_barrier(Usage::CopyTarget, Usage::ShaderRead);
        }
        if cache.uploads.is_empty() {
            return;
        }
        commands.transition([
            (&self.heights, self.usage, Usage::CopyTarget),
            (&self.colors, self.usage, Usage::CopyTarget),
        ]);
        let mut offset = self.pages.size;
        let mut copy = |bytes: &[u8], array: &Image, layer: u16| {
            staging.bytes()[offset..offset + LAYER_BYTES].copy_from_slice(bytes);
            commands.copy_to_layer(staging, offset, array, layer.into());
            offset += LAYER_BYTES;
        };
        for Upload { slot, heights, color, .. } in
            cache.uploads.drain(..cache.uploads.len().min(self.uploads_per_frame))
        {
            copy(bytemuck::cast_slice(heights.samples_m()), &self.heights, slot);
            color.inspect(|(slot, rgba)| copy(rgba, &self.colors, *slot));
        }
        self.usage = Usage::ShaderRead;
        commands.transition([
            (&self.heights, Usage::CopyTarget, self.usage),
            (&self.colors, Usage::CopyTarget, self.usage),
        ]);
    }
}
