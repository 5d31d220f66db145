//! Draws the plan's patches with the hardware rasteriser, for the terrain, forward and overdraw passes.

use anyhow::Result;
use ash::vk;

use super::cull::VisibleTriangles;
use crate::constants::GRID_CELLS;
use crate::plan::Patch;
use crate::render::blocks::TerrainPatchPushConstants;
use crate::render::frame::{Frame, Setup};
use crate::render::grid::{Grid, draws_of};
use crate::vulkan::{Buffer, Canvas, Geometry, GraphicsPipeline, Raster};

pub struct PatchDraws {
    pipeline: GraphicsPipeline<TerrainPatchPushConstants>,
    /// Every grid that a plan may use, with its index buffer.
    grids: Vec<(Grid, Buffer)>,
}

impl PatchDraws {
    /// Without a `color` format, there is only a vertex shader.
    pub fn new(setup: &mut Setup, name: &str, shaders: &[&str], color: Option<vk::Format>) -> Result<Self> {
        // Depth is reversed.
        let raster = Raster { color, depth_test: Some(vk::CompareOp::GREATER), ..Raster::default() };
        Self::with_raster(setup, name, shaders, raster)
    }

    /// Culling is as the scene has it.
    pub fn with_raster(setup: &mut Setup, name: &str, shaders: &[&str], raster: Raster) -> Result<Self> {
        let raster = Raster { culls_back_faces: setup.variant.culls_back_faces, ..raster };
        let shaders: Vec<_> = shaders.iter().map(|name| setup.shader(name)).collect();
        let with_indices = |cells| {
            let grid = Grid { cells, has_skirts: setup.variant.has_skirts };
            Ok((grid, setup.frames.filled_buffer("patch grid", bytemuck::cast_slice(&grid.indices()))?))
        };
        Ok(Self {
            pipeline: setup.compiler.graphics(name, &shaders, raster)?,
            grids: GRID_CELLS.into_iter().map(with_indices).collect::<Result<_>>()?,
        })
    }

    pub fn record(&self, canvas: &mut Canvas, frame: &Frame) {
        self.record_some(canvas, frame, &frame.plan.selection.patches, None);
    }

    /// Each draw pushes its patch's 48 bytes. It takes the whole of its quadrants, or else what is `visible` of them.
    pub fn record_some(
        &self,
        canvas: &mut Canvas,
        frame: &Frame,
        patches: &[Patch],
        visible: Option<VisibleTriangles>,
    ) {
        let of_plan = self.grids.iter().find(|(grid, _)| grid.cells == frame.plan.selection.grid);
        let (grid, indices) = of_plan.expect("lod.grid was checked against GRID_CELLS");
        let indices = visible.as_ref().map_or(indices, |visible| visible.indices);
        let mut quadrants_drawn = 0;
        let mut drawer = canvas.bind(&self.pipeline, &[frame.shared], Geometry::Indices(indices));
        for patches in patches.chunk_by(|a, b| a.lod == b.lod) {
            drawer.label(format_args!("LOD {}", patches[0].lod), |drawer| {
                for patch in patches {
                    let constants = TerrainPatchPushConstants::new(patch, frame.plan, frame.terrain);
                    for quadrants in draws_of(patch) {
                        match &visible {
                            // SAFETY: `terrain/cull.comp` keeps each command within its quadrants' room in these indices.
                            Some(visible) => unsafe {
                                drawer.draw_indirect(
                                    &constants,
                                    visible.commands,
                                    visible.first_command + quadrants_drawn,
                                )
                            },
                            None => drawer.draw(&constants, grid.index_range(quadrants.clone())),
                        }
                        quadrants_drawn += quadrants.len();
                    }
                }
            });
        }
    }
}
