//! Culls the patches' triangles in a compute shader, so that each of the hardware's draws takes only those that may show.

use std::rc::Rc;

use anyhow::Result;
use glam::UVec3;

use crate::constants::{DRAW_COMMANDS_BINDING, KEPT_INDICES_BINDING, PATCHES_BINDING};
use crate::plan::{FramePlan, Terrain};
use crate::render::blocks::{DrawnQuadrant, TerrainPatchPushConstants};
use crate::render::frame::{Frame, Setup};
use crate::render::grid::{Grid, draws_of};
use crate::render::host_table::HostTable;
use crate::vulkan::{Buffer, Commands, ComputePipeline, DRAW_COMMAND_BYTES, Gpu, Resource, Usage};

/// A frame that needs more is drawn without culling. Every GPU can bind this much.
const MOST_INDEX_BYTES: usize = 128 << 20;
/// So is one with more quadrants. Every GPU can dispatch this many workgroups along an axis.
const MOST_QUADRANTS: usize = 1 << 15;

pub struct TriangleCuller {
    gpu: Rc<Gpu>,
    pipeline: ComputePipeline,
    has_skirts: bool,
    quadrants: HostTable<DrawnQuadrant>,
    /// Of the frame being made. It is 0 if that is not culled.
    quadrant_count: usize,
    kept: KeptTriangles,
}

/// What is left to draw. Quadrants are numbered in the order of their draws, and a draw goes by its first.
pub struct KeptTriangles {
    pub commands: Buffer,
    pub indices: Buffer,
}

impl TriangleCuller {
    pub fn new(setup: &mut Setup) -> Result<Self> {
        let gpu = setup.frames.gpu().clone();
        Ok(Self {
            pipeline: setup.compute("terrain/cull.comp")?,
            has_skirts: setup.variant.has_skirts,
            quadrants: HostTable::new(setup.frames, "quadrants")?,
            quadrant_count: 0,
            kept: KeptTriangles {
                commands: Buffer::new(&gpu, "draw commands", DRAW_COMMAND_BYTES)?,
                indices: Buffer::new(&gpu, "kept indices", size_of::<u32>())?,
            },
            gpu,
        })
    }

    pub fn prepare(&mut self, turn: usize, plan: &FramePlan, terrain: &Terrain) -> Result<()> {
        let patches = &plan.selection.patches;
        let count: usize = patches.iter().map(|patch| patch.quadrants.count_ones() as usize).sum();
        let index_bytes = count * self.grid(plan).index_range(0..1).len() * size_of::<u16>();
        self.quadrant_count = 0;
        if count > MOST_QUADRANTS || index_bytes > MOST_INDEX_BYTES {
            return Ok(());
        }
        grow(&self.gpu, &mut self.kept.commands, "draw commands", count * DRAW_COMMAND_BYTES)?;
        grow(&self.gpu, &mut self.kept.indices, "kept indices", index_bytes)?;

        let draws = patches.iter().flat_map(|patch| {
            let constants = TerrainPatchPushConstants::new(patch, plan, terrain);
            draws_of(patch).map(move |quadrants| (constants, quadrants))
        });
        let mut next_draw = 0;
        let rows = draws.flat_map(|(constants, quadrants)| {
            let draw = next_draw;
            next_draw += quadrants.len() as u32;
            quadrants.map(move |quadrant| DrawnQuadrant::new(constants, quadrant, draw))
        });
        self.quadrants.fill(turn, count, rows)?;
        self.quadrant_count = count;
        Ok(())
    }

    /// `None` if the frame is not culled.
    pub fn record(&self, commands: &mut Commands, frame: &Frame) -> Option<&KeptTriangles> {
        if self.quadrant_count == 0 {
            return None;
        }
        let kept = &self.kept;
        commands.barrier(&[kept.commands.to(Usage::CopyTarget)]);
        commands.zero_buffer(&kept.commands);
        commands.barrier(&[kept.commands.to(Usage::Storage), kept.indices.to(Usage::Storage)]);
        let own = [
            (PATCHES_BINDING, self.quadrants.resource(frame.turn)),
            (DRAW_COMMANDS_BINDING, Resource::StorageBuffer(&kept.commands)),
            (KEPT_INDICES_BINDING, Resource::StorageBuffer(&kept.indices)),
        ];
        let workgroups = UVec3::new(self.grid(frame.plan).blocks_per_quadrant(), self.quadrant_count as u32, 1);
        commands.compute(&self.pipeline, &[frame.shared, &own]).dispatch(&(), workgroups);
        commands.barrier(&[kept.commands.to(Usage::DrawCommands), kept.indices.to(Usage::ShaderRead)]);
        Some(kept)
    }

    fn grid(&self, plan: &FramePlan) -> Grid {
        Grid { cells: plan.selection.grid, has_skirts: self.has_skirts }
    }
}

/// Replaces a buffer that is too small by one with a quarter to spare, so that few frames have to.
fn grow(gpu: &Rc<Gpu>, buffer: &mut Buffer, name: &str, needed_bytes: usize) -> Result<()> {
    if buffer.size_bytes() < needed_bytes {
        let size_bytes = (needed_bytes + needed_bytes / 4).next_multiple_of(size_of::<u32>());
        *buffer = Buffer::new(gpu, name, size_bytes.min(MOST_INDEX_BYTES))?;
    }
    Ok(())
}
