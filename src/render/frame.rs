//! One frame's commands, top to bottom.

use std::ffi::CStr;
use std::io::Write;

use ash::vk::{self, AttachmentLoadOp as Load};

use super::blocks::TerrainPatchPushConstants;
use super::depth_band::DepthBand;
use super::overlay::Overlay;
use super::pipelines::Path;
use super::renderer::Renderer;
use super::targets::{Readback, Targets};
use crate::constants::WORKGROUP_SIDE;
use crate::lod::Planner;
use crate::vulkan::{Acquired, Commands, Pass, Pipeline, Usage};

#[derive(Clone, Copy)]
pub enum Destination<'a> {
    /// The frame is drawn whole and left on the GPU.
    Nowhere,
    Window(&'a Acquired),
    Readback(&'a Readback),
}

pub(super) struct Frame<'a> {
    pub renderer: &'a Renderer,
    pub commands: &'a Commands,
    pub slot: usize,
    pub planner: &'a Planner,
    pub band: DepthBand,
}

impl Frame<'_> {
    /// Everything after the uploads. Returns how it leaves the depth image.
    pub fn record(&self, overlay: Option<&Overlay>, destination: Destination) -> Usage {
        let Self { renderer, commands, band, .. } = *self;
        let slot = &renderer.slots[self.slot];
        let Targets { depth, sunlight, radiance, color, last_depth } = &slot.targets;

        let (depth_usage, mut color_usage) = match &renderer.pipelines.path {
            Path::Compute { depth: terrain, shadows, shade, atmosphere } => {
                commands.pass(Pass::Terrain, || {
                    let (usage, load) = match *last_depth {
                        Some((_, usage)) if !band.starts_with_clear() => (usage, Load::LOAD),
                        _ => (Usage::Nothing, Load::CLEAR),
                    };
                    commands.transition([(depth, usage, Usage::DepthTarget)]);
                    commands.render(None, Some((depth, load)), band.ceiling as f32, || self.draw_patches(terrain));
                    commands.transition([
                        (depth, Usage::DepthTarget, Usage::ShaderRead),
                        (sunlight, Usage::Nothing, Usage::Storage),
                        (radiance, Usage::Nothing, Usage::Storage),
                        (color, Usage::Nothing, Usage::Storage),
                    ]);
                });
                if let Some(shadows) = shadows {
                    commands.pass(Pass::Shadows, || self.for_each_pixel(shadows));
                    commands.transition([(sunlight, Usage::Storage, Usage::Storage)]);
                }
                commands.pass(Pass::Shade, || self.for_each_pixel(shade));
                if let Some(atmosphere) = atmosphere {
                    commands.transition([
                        (radiance, Usage::Storage, Usage::Storage),
                        (color, Usage::Storage, Usage::Storage),
                    ]);
                    commands.pass(Pass::Atmosphere, || self.for_each_pixel(atmosphere));
                }
                (Usage::ShaderRead, Usage::Storage)
            }
            Path::Forward { terrain, sky } => {
                commands.pass(Pass::Terrain, || {
                    commands.transition([
                        (depth, Usage::Nothing, Usage::DepthTarget),
                        (color, Usage::Nothing, Usage::ColorTarget),
                    ]);
                    commands.render(Some((color, Load::DONT_CARE)), Some((depth, Load::CLEAR)), 1.0, || {
                        self.draw_patches(terrain);
                        self.bind(sky);
                        commands.label(c"sky", || commands.draw_triangle());
                    });
                });
                (Usage::DepthTarget, Usage::ColorTarget)
            }
        };

        if let Some((overlay, mesh)) = overlay.zip(slot.overlay.as_ref()) {
            commands.pass(Pass::Overlay, || {
                commands.transition([(color, color_usage, Usage::ColorTarget)]);
                commands.render(Some((color, Load::LOAD)), None, 1.0, || {
                    self.bind(&renderer.pipelines.overlay);
                    mesh.draw(commands, overlay, color.size);
                });
            });
            color_usage = Usage::ColorTarget;
        }

        match destination {
            Destination::Nowhere => {}
            Destination::Window(image) => commands.pass(Pass::Output, || {
                commands.transition([(color, color_usage, Usage::CopySource)]);
                commands.blit_to_window(color, image);
            }),
            Destination::Readback(buffers) => commands.pass(Pass::Output, || {
                commands.transition([(color, color_usage, Usage::CopySource), (depth, depth_usage, Usage::CopySource)]);
                commands.copy_from_image(color, &buffers.color);
                commands.copy_from_image(depth, &buffers.depth);
                commands.buffer_barrier(Usage::CopyTarget, Usage::HostRead);
            }),
        }
        if let Destination::Readback(_) = destination { Usage::CopySource } else { depth_usage }
    }

    fn draw_patches(&self, pipeline: &Pipeline) {
        let Self { renderer, commands, planner, .. } = *self;
        self.bind(pipeline);
        commands.bind_indices(&renderer.indices, vk::IndexType::UINT16);
        for patches in planner.plan.patches.chunk_by(|a, b| a.lod == b.lod) {
            let mut name = [0; 8];
            write!(&mut name[..], "LOD {}", patches[0].lod).expect("a LOD has at most three digits");
            commands.label(CStr::from_bytes_until_nul(&name).unwrap_or_default(), || {
                for patch in patches {
                    let constants = TerrainPatchPushConstants::new(planner, patch);
                    for indices in renderer.grid.draws(patch.quadrants) {
                        commands.push(&renderer.layout, &constants);
                        commands.draw_indexed(indices);
                    }
                }
            });
        }
    }

    fn for_each_pixel(&self, pipeline: &Pipeline) {
        self.bind(pipeline);
        self.commands.dispatch((self.planner.plan.view.lens.size_px + WORKGROUP_SIDE - 1) / WORKGROUP_SIDE);
    }

    fn bind(&self, pipeline: &Pipeline) {
        self.commands.bind(pipeline, &self.renderer.layout, self.slot);
    }
}
