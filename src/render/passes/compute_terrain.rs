//! Rasterises the patches into depth with compute shaders, in place of the terrain pass's draws.
//!
//! `shaders/raster/blocks.comp` places the vertices and fills the small triangles. It cuts the large ones into pieces,
//! which `shaders/raster/pieces.comp` then shares out over the whole GPU.

use std::rc::Rc;

use anyhow::Result;
use ash::vk;
use glam::{UVec2, UVec3};

use super::terrain::NAME;
use crate::constants::{DEPTH_BINDING, PATCHES_BINDING, PIECE_BYTES, PIECE_COUNT_BYTES, PIECES_BINDING};
use crate::plan::{FramePlan, Terrain};
use crate::render::blocks::TerrainPatchPushConstants;
use crate::render::frame::{Frame, Setup};
use crate::render::grid::{Grid, draws_of};
use crate::render::host_table::HostTable;
use crate::render::target::Target;
use crate::scene::Rasterizer;
use crate::vulkan::{Binding, Buffer, Commands, ComputePipeline, Gpu, Image, Resource, Usage};

/// The list has room for a piece for each so many pixels. Any more are filled where they arise, which is only slower.
const PIXELS_PER_PIECE: u32 = 32;
/// Enough for most views, so that frames do not grow the table of a batch.
const FIRST_PATCHES: usize = 4096;
/// Every GPU can dispatch this many workgroups along an axis.
const MOST_ALONG_AXIS: u32 = 1 << 15;

pub struct ComputeTerrainPass {
    patches: Patches,
    has_skirts: bool,
    clear_pipeline: ComputePipeline,
    piece_pipeline: ComputePipeline,
    pieces: Buffer,
    depth: Target,
}

/// How each patch's 48 bytes reach the shader.
enum Patches {
    Pushed(ComputePipeline<TerrainPatchPushConstants>),
    Batched(Batch),
}

struct Batch {
    /// It pushes the number of patches.
    pipeline: ComputePipeline<u32>,
    table: HostTable<TerrainPatchPushConstants>,
}

impl ComputeTerrainPass {
    pub fn new(setup: &mut Setup) -> Result<Self> {
        let patches = match setup.variant.rasterizer {
            Rasterizer::Batched => Patches::Batched(Batch {
                pipeline: setup.compute("raster/batched_blocks.comp")?,
                table: HostTable::new(setup.frames, "patches", FIRST_PATCHES)?,
            }),
            _ => Patches::Pushed(setup.compute("raster/blocks.comp")?),
        };
        let usages = &[Usage::Storage, Usage::ShaderRead, Usage::CopySource];
        Ok(Self {
            patches,
            has_skirts: setup.variant.has_skirts,
            clear_pipeline: setup.compute("raster/clear.comp")?,
            piece_pipeline: setup.compute("raster/pieces.comp")?,
            pieces: piece_list(setup.frames.gpu(), UVec2::ONE)?,
            // Atomics need integers, and the bits of positive floats order like the floats.
            depth: Target::new("depth", vk::Format::R32_SFLOAT, usages).stored_as(vk::Format::R32_UINT),
        })
    }

    pub fn resize(&mut self, gpu: &Rc<Gpu>, size: UVec2) -> Result<()> {
        self.pieces = piece_list(gpu, size)?;
        self.depth.resize(gpu, size)
    }

    pub fn prepare(&mut self, turn: usize, plan: &FramePlan, terrain: &Terrain) -> Result<()> {
        match &mut self.patches {
            Patches::Pushed(_) => Ok(()),
            Patches::Batched(batch) => {
                let patches = &plan.selection.patches;
                let rows = patches.iter().map(|patch| TerrainPatchPushConstants::new(patch, plan, terrain));
                batch.table.fill(turn, rows)
            }
        }
    }

    /// Returns the depth.
    pub fn record(&self, commands: &mut Commands, frame: &Frame) -> &Image {
        let depth = self.depth.image();
        let own =
            [(DEPTH_BINDING, Resource::StorageImage(depth)), (PIECES_BINDING, Resource::StorageBuffer(&self.pieces))];
        commands.pass(NAME, |commands| {
            if frame.band.starts_with_clear() {
                commands.barrier(&[depth.discarded_to(Usage::Storage), self.pieces.to(Usage::Storage)]);
                frame.for_each_pixel(commands, &self.clear_pipeline, &own);
            }
            commands.barrier(&[depth.to(Usage::Storage), self.pieces.to(Usage::Storage)]);
            match &self.patches {
                Patches::Pushed(pipeline) => self.dispatch_each(commands, frame, pipeline, &own),
                Patches::Batched(batch) => self.dispatch_all(commands, frame, batch, &own),
            }
            commands.barrier(&[depth.to(Usage::Storage), self.pieces.to(Usage::Storage)]);
            frame.for_each_in_list(commands, &self.piece_pipeline, &own);
        });
        depth
    }

    /// A dispatch for each draw that the hardware would get, with the same push constants. Atomics need no order, so
    /// there is no barrier between them.
    fn dispatch_each(
        &self,
        commands: &mut Commands,
        frame: &Frame,
        pipeline: &ComputePipeline<TerrainPatchPushConstants>,
        own: &[Binding],
    ) {
        let blocks = self.blocks_per_quadrant(frame.plan);
        let mut dispatcher = commands.compute(pipeline, &[frame.shared, own]);
        for patches in frame.plan.selection.patches.chunk_by(|a, b| a.lod == b.lod) {
            dispatcher.label(format_args!("LOD {}", patches[0].lod), |dispatcher| {
                for patch in patches {
                    let constants = TerrainPatchPushConstants::new(patch, frame.plan, frame.terrain);
                    for quadrants in draws_of(patch) {
                        let first = UVec3::new(quadrants.start * blocks, 0, 0);
                        let workgroups = UVec3::new(quadrants.len() as u32 * blocks, 1, 1);
                        dispatcher.dispatch_from(&constants, first, workgroups);
                    }
                }
            });
        }
    }

    fn dispatch_all(&self, commands: &mut Commands, frame: &Frame, batch: &Batch, own: &[Binding]) {
        let count = frame.plan.selection.patches.len() as u32;
        let workgroups = UVec3::new(
            4 * self.blocks_per_quadrant(frame.plan),
            count.min(MOST_ALONG_AXIS),
            count.div_ceil(MOST_ALONG_AXIS),
        );
        let patches = [(PATCHES_BINDING, batch.table.resource(frame.turn))];
        commands.compute(&batch.pipeline, &[frame.shared, own, &patches]).dispatch(&count, workgroups);
    }

    fn blocks_per_quadrant(&self, plan: &FramePlan) -> u32 {
        Grid { cells: plan.selection.grid, has_skirts: self.has_skirts }.blocks_per_quadrant()
    }
}

pub fn piece_list(gpu: &Rc<Gpu>, frame_size: UVec2) -> Result<Buffer> {
    let capacity = frame_size.element_product().div_ceil(PIXELS_PER_PIECE);
    // Every GPU can bind 128 MB.
    let capacity = capacity.min(1 << 21);
    Buffer::new(gpu, "pieces of large triangles", (PIECE_COUNT_BYTES + capacity * PIECE_BYTES) as usize)
}
