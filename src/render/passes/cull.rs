//! Culls the patches' triangles in a compute shader, so that each of the hardware's draws takes only those that may show.
//!
//! Patches are culled and drawn a *batch* at a time, so one small index buffer serves a frame of any size.

use std::ops::Range;
use std::rc::Rc;

use anyhow::Result;
use glam::UVec3;

use crate::constants::{DRAW_COMMANDS_BINDING, PATCHES_BINDING, VISIBLE_INDICES_BINDING};
use crate::plan::{FramePlan, Patch, Terrain};
use crate::render::blocks::{DrawnQuadrant, TerrainPatchPushConstants};
use crate::render::frame::{Frame, Setup};
use crate::render::grid::{Grid, draws_of};
use crate::render::host_table::HostTable;
use crate::vulkan::{Buffer, Commands, ComputePipeline, DRAW_COMMAND_BYTES, Gpu, Resource, Usage};

/// The most triangles in a batch, before culling. Each extra batch stalls the GPU twice.
const BATCH_TRIANGLES: u32 = 1 << 20;
/// Enough for most views, so that frames do not grow the lists.
const FIRST_QUADRANTS: usize = 4096;

pub struct TriangleCuller {
    gpu: Rc<Gpu>,
    /// It pushes a batch's first quadrant.
    pipeline: ComputePipeline<u32>,
    has_skirts: bool,
    quadrants: HostTable<DrawnQuadrant>,
    /// The rows for that table, in a list that every frame reuses.
    rows: Vec<DrawnQuadrant>,
    /// A draw's command lies at the number of its first quadrant.
    draw_commands: Buffer,
    indices: Buffer,
}

/// Some patches that follow each other in the plan.
struct Batch<'a> {
    patches: &'a [Patch],
    /// The frame's quadrants are numbered in the order of their draws.
    quadrants: Range<u32>,
}

/// What is left to draw of a batch.
pub struct VisibleTriangles<'a> {
    pub commands: &'a Buffer,
    pub first_command: usize,
    pub indices: &'a Buffer,
}

impl TriangleCuller {
    pub fn new(setup: &mut Setup) -> Result<Self> {
        let gpu = setup.frames.gpu().clone();
        Ok(Self {
            pipeline: setup.compute("terrain/cull.comp")?,
            has_skirts: setup.variant.has_skirts,
            quadrants: HostTable::new(setup.frames, "quadrants", FIRST_QUADRANTS)?,
            rows: Vec::with_capacity(FIRST_QUADRANTS),
            draw_commands: command_list(&gpu, FIRST_QUADRANTS)?,
            indices: Buffer::new(&gpu, "visible indices", 3 * BATCH_TRIANGLES as usize * size_of::<u16>())?,
            gpu,
        })
    }

    pub fn prepare(&mut self, turn: usize, plan: &FramePlan, terrain: &Terrain) -> Result<()> {
        self.rows.clear();
        for patch in &plan.selection.patches {
            let constants = TerrainPatchPushConstants::new(patch, plan, terrain);
            for quadrants in draws_of(patch) {
                let draw = self.rows.len() as u32;
                self.rows.extend(quadrants.map(|quadrant| DrawnQuadrant::new(constants, quadrant, draw)));
            }
        }
        if self.draw_commands.size_bytes() < self.rows.len() * DRAW_COMMAND_BYTES {
            self.draw_commands = command_list(&self.gpu, self.rows.len().next_power_of_two())?;
        }
        self.quadrants.fill(turn, self.rows.iter().copied())
    }

    /// Culls each batch of the frame in turn, and has it drawn before the next takes its indices.
    pub fn record(
        &self,
        commands: &mut Commands,
        frame: &Frame,
        mut draw: impl FnMut(&mut Commands, &[Patch], VisibleTriangles),
    ) {
        let grid = Grid { cells: frame.plan.selection.grid, has_skirts: self.has_skirts };
        let own = [
            (PATCHES_BINDING, self.quadrants.resource(frame.turn)),
            (DRAW_COMMANDS_BINDING, Resource::StorageBuffer(&self.draw_commands)),
            (VISIBLE_INDICES_BINDING, Resource::StorageBuffer(&self.indices)),
        ];
        commands.barrier(&[self.draw_commands.to(Usage::CopyTarget)]);
        commands.zero_buffer(&self.draw_commands);
        let most_quadrants = BATCH_TRIANGLES / grid.triangles_per_quadrant();
        for Batch { patches, quadrants } in batches_of(&frame.plan.selection.patches, most_quadrants) {
            commands.barrier(&[self.draw_commands.to(Usage::Storage), self.indices.to(Usage::Storage)]);
            let workgroups = UVec3::new(grid.blocks_per_quadrant(), quadrants.len() as u32, 1);
            commands.compute(&self.pipeline, &[frame.shared, &own]).dispatch(&quadrants.start, workgroups);

            commands.barrier(&[self.draw_commands.to(Usage::DrawCommands), self.indices.to(Usage::ShaderRead)]);
            let first_command = quadrants.start as usize;
            draw(
                commands,
                patches,
                VisibleTriangles { commands: &self.draw_commands, first_command, indices: &self.indices },
            );
        }
    }
}

fn command_list(gpu: &Rc<Gpu>, capacity: usize) -> Result<Buffer> {
    Buffer::new(gpu, "draw commands", capacity * DRAW_COMMAND_BYTES)
}

/// `most_quadrants` is at least the four of one patch.
fn batches_of(mut patches: &[Patch], most_quadrants: u32) -> impl Iterator<Item = Batch<'_>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end;
        let mut count = 0;
        while let Some(patch) = patches.get(count)
            && end + patch.quadrants.count_ones() - start <= most_quadrants
        {
            end += patch.quadrants.count_ones();
            count += 1;
        }
        let (batch, rest) = patches.split_at(count);
        patches = rest;
        (count > 0).then_some(Batch { patches: batch, quadrants: start..end })
    })
}
