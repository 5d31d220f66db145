//! Keeps the tile arrays and the page table in GPU memory up to date.

use anyhow::Result;
use ash::vk;
use glam::UVec2;

use crate::constants::*;
use crate::plan::{PAGE_TABLE_WORDS, PEAKS_SIZE, Terrain, TileLimits, TileSlots, Upload};
use crate::render::frame::Samplers;
use crate::render::tile_array::TileArray;
use crate::support::zones::zone;
use crate::vulkan::{Binding, Buffer, Commands, Frames, HostBuffer, Resource, Usage};

pub const NAME: &str = "upload";

const PAGE_TABLE_BYTES: usize = PAGE_TABLE_WORDS * size_of::<u32>();
/// Of heights, of colour and of a layer alike.
const TILE_BYTES: usize = (TILE_SAMPLES * TILE_SAMPLES * 4) as usize;
const COVER_BYTES: usize = (TILE_SAMPLES * TILE_SAMPLES) as usize;
const PEAKS_BYTES: usize = (PEAKS_SIZE.x * PEAKS_SIZE.y * 4) as usize;
const LAYER_SLOTS_BYTES: usize = MAX_LAYERS as usize * size_of::<u32>();
/// Where the parts of an upload start in its room.
const PEAKS_AT: usize = TILE_BYTES;
const LAYER_SLOTS_AT: usize = PEAKS_AT + PEAKS_BYTES;
const COVER_AT: usize = LAYER_SLOTS_AT + LAYER_SLOTS_BYTES;
const CRESTS_AT: usize = COVER_AT + COVER_BYTES.next_multiple_of(4);
const PICTURES_AT: usize = CRESTS_AT + COVER_BYTES.next_multiple_of(4);

/// The cover of a tile that brings none: at a level that has data, and at a deeper one.
static ALL_MEASURED: [u8; COVER_BYTES] = [u8::MAX; COVER_BYTES];
static ALL_SOIL: [u8; COVER_BYTES] = [COVER_SOIL as u8; COVER_BYTES];

static NO_CRESTS: [u8; COVER_BYTES] = [0; COVER_BYTES];

pub struct UploadPass {
    heights: TileArray,
    peaks: TileArray,
    covers: TileArray,
    crests: TileArray,
    colors: TileArray,
    layers: TileArray,
    /// For each height slot, a row with the slot of each layer.
    layer_slots: TileArray,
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
    pub fn new(frames: &mut Frames, terrain: &Terrain, layer_count: usize, uploads_per_frame: usize) -> Result<Self> {
        let gpu = &frames.gpu().clone();
        let tile_size = UVec2::splat(TILE_SAMPLES);
        let upload_bytes =
            PICTURES_AT + (usize::from(terrain.deepest_color_level.is_some()) + layer_count) * TILE_BYTES;
        let staging_bytes = PAGE_TABLE_BYTES + uploads_per_frame * upload_bytes;
        let staging = |index| HostBuffer::for_copies(gpu, &format!("tile staging {index}"), staging_bytes);
        let mut array =
            |name, format, size, tiles_in_a_layer| TileArray::uploaded(frames, name, format, size, tiles_in_a_layer);
        Ok(Self {
            heights: array("height tiles", vk::Format::R32_SFLOAT, tile_size, TILES_IN_A_LAYER)?,
            peaks: array("peak tiles", vk::Format::R32_SFLOAT, PEAKS_SIZE, 1)?,
            covers: array("cover tiles", vk::Format::R8_UNORM, tile_size, TILES_IN_A_LAYER)?,
            crests: array("crest tiles", vk::Format::R8_UNORM, tile_size, TILES_IN_A_LAYER)?,
            // An anisotropic filter would reach past the apron, into the next tile of a column.
            colors: array("color tiles", vk::Format::R8G8B8A8_SRGB, tile_size, 1)?,
            layers: array("layer tiles", vk::Format::R8G8B8A8_UNORM, tile_size, 1)?,
            layer_slots: array("layer slots", vk::Format::R32_UINT, UVec2::new(MAX_LAYERS, 1), 1)?,
            page_table: Buffer::new(gpu, "page table", PAGE_TABLE_BYTES)?,
            staging: (0..=frames.count()).map(staging).collect::<Result<_>>()?,
            upload_bytes,
            terrain: *terrain,
            has_layers: layer_count > 0,
            uploads_per_frame,
        })
    }

    /// The arrays that have a tile for each height slot.
    fn by_height_slot(&mut self) -> impl Iterator<Item = &mut TileArray> {
        let arrays = [&mut self.heights, &mut self.peaks, &mut self.covers, &mut self.crests, &mut self.layer_slots];
        let are_used = [true, true, self.terrain.has_cover(), self.terrain.has_crests, self.has_layers];
        arrays.into_iter().zip(are_used).filter_map(|(array, is_used)| is_used.then_some(array))
    }

    pub fn limits(&mut self, frames: &Frames) -> TileLimits {
        TileLimits {
            most_slots: frames.gpu().adapter.limits().max_image_array_layers,
            height_bytes: self.by_height_slot().map(|array| array.slot_bytes()).sum(),
            picture_bytes: self.colors.slot_bytes().max(self.layers.slot_bytes()),
        }
    }

    pub fn reserve(&mut self, frames: &mut Frames, slots: TileSlots) -> Result<()> {
        self.by_height_slot().try_for_each(|array| array.reserve(frames, slots.heights))?;
        self.colors.reserve(frames, slots.colors)?;
        self.layers.reserve(frames, slots.layers)
    }

    pub fn bindings<'a>(&'a self, samplers: &'a Samplers) -> [Binding<'a>; 8] {
        [
            (PAGE_TABLE_BINDING, Resource::Table(&self.page_table)),
            (HEIGHT_TILES_BINDING, Resource::Sampled(&self.heights.image, &samplers.nearest)),
            (PEAK_TILES_BINDING, Resource::Sampled(&self.peaks.image, &samplers.nearest)),
            (COVER_TILES_BINDING, Resource::Sampled(&self.covers.image, &samplers.linear)),
            (CREST_TILES_BINDING, Resource::Sampled(&self.crests.image, &samplers.linear)),
            (COLOR_TILES_BINDING, Resource::Sampled(&self.colors.image, &samplers.anisotropic)),
            (LAYER_TILES_BINDING, Resource::Sampled(&self.layers.image, &samplers.anisotropic)),
            (LAYER_SLOTS_BINDING, Resource::Sampled(&self.layer_slots.image, &samplers.nearest)),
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
    pub fn submit(&mut self, frames: &mut Frames, uploads: &[Upload], pages: &[u32]) -> Result<()> {
        let staged = self.stage(uploads, pages)?;
        let mut commands = frames.begin(false)?;
        self.record(&mut commands, staged);
        frames.submit(commands, None)
    }

    /// Copies what fits in one frame to where the GPU can fetch it. `pages` is the whole table, or empty if it stays.
    pub fn stage<'a>(&mut self, uploads: &'a [Upload], pages: &[u32]) -> Result<Staged<'a>> {
        let staged = Staged { uploads, has_pages: !pages.is_empty() };
        if staged.is_empty() {
            return Ok(staged);
        }
        zone!("upload");
        self.staging.rotate_left(1);
        let staging = &mut self.staging[0];
        staging.renew_if_host_has_it("tile staging")?;
        staging.write(0, pages)?;
        for (upload, offset_bytes) in uploads.iter().zip(offsets_bytes(self.upload_bytes)) {
            staging.write(offset_bytes, &upload.heights_m)?;
            staging.write(offset_bytes + PEAKS_AT, &upload.peaks_m)?;
            if self.terrain.has_cover() {
                let plain = if upload.node.level > self.terrain.deepest_data_level { &ALL_SOIL } else { &ALL_MEASURED };
                staging.write(offset_bytes + COVER_AT, upload.cover.as_deref().unwrap_or(plain))?;
            }
            if has_crests(&self.terrain, upload) {
                staging.write(offset_bytes + CRESTS_AT, upload.crests.as_deref().unwrap_or(&NO_CRESTS))?;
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
        let arrays =
            [&self.heights, &self.peaks, &self.covers, &self.crests, &self.colors, &self.layers, &self.layer_slots];
        let arrays = arrays.map(|array| &array.image);
        commands.barrier(&arrays.map(|array| array.to(Usage::CopyTarget)));
        for (upload, offset_bytes) in uploads.iter().zip(offsets_bytes(self.upload_bytes)) {
            self.heights.fill(commands, staging, offset_bytes, upload.slot);
            self.peaks.fill(commands, staging, offset_bytes + PEAKS_AT, upload.slot);
            if self.terrain.has_cover() {
                self.covers.fill(commands, staging, offset_bytes + COVER_AT, upload.slot);
            }
            if has_crests(&self.terrain, upload) {
                self.crests.fill(commands, staging, offset_bytes + CRESTS_AT, upload.slot);
            }
            if self.has_layers {
                self.layer_slots.fill(commands, staging, offset_bytes + LAYER_SLOTS_AT, upload.slot);
            }
            let color = upload.color.iter().map(|color| (&self.colors, color.slot));
            let pictures = color.chain(upload.layers.iter().map(|layer| (&self.layers, layer.slot)));
            for (index, (array, slot)) in pictures.enumerate() {
                array.fill(commands, staging, offset_bytes + PICTURES_AT + index * TILE_BYTES, slot);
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

/// Only tiles that are coarser than the data have crests.
fn has_crests(terrain: &Terrain, upload: &Upload) -> bool {
    terrain.has_crests && upload.node.level < terrain.deepest_data_level
}
