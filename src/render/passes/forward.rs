//! Rasterises and shades at once, in place of the terrain, shadow and shade passes.

use anyhow::Result;
use ash::vk;
use glam::UVec2;

use super::patch_draws::PatchDraws;
use super::shade::RADIANCE_FORMAT;
use super::terrain;
use crate::render::frame::{Frame, Setup};
use crate::render::target::Target;
use crate::vulkan::{Attachments, Commands, Frames, Geometry, GraphicsPipeline, Image, Raster, Start, Usage};

pub struct ForwardPass {
    patches: PatchDraws,
    sky: GraphicsPipeline,
    depth: Target,
    radiance: Target,
}

impl ForwardPass {
    pub fn new(setup: &mut Setup) -> Result<Self> {
        let color = Some(RADIANCE_FORMAT);
        let sky_shaders = [setup.shader("forward/sky.vert"), setup.shader("forward/sky.frag")];
        // The sky lies at the depth of the clear, so it passes only where nothing was drawn.
        let sky_raster = Raster { color, depth_test: Some(vk::CompareOp::EQUAL), ..Raster::default() };
        Ok(Self {
            patches: PatchDraws::new(setup, "terrain", &["forward/terrain.vert", "forward/terrain.frag"], color)?,
            sky: setup.compiler.graphics("sky", &sky_shaders, sky_raster)?,
            depth: terrain::depth_target(),
            radiance: Target::new("radiance", RADIANCE_FORMAT, &[Usage::ColorTarget, Usage::Storage]),
        })
    }

    pub fn resize(&mut self, frames: &Frames, size: UVec2) -> Result<()> {
        self.depth.resize(frames, size)?;
        self.radiance.resize(frames, size)
    }

    /// Returns the depth and the radiance. Reports count all of it as the terrain pass.
    pub fn record(&self, commands: &mut Commands, frame: &Frame) -> (&Image, &Image) {
        let depth = self.depth.of(frame);
        let radiance = self.radiance.of(frame);
        commands.pass(terrain::NAME, |commands| {
            commands.barrier(&[depth.discarded_to(Usage::DepthTarget), radiance.discarded_to(Usage::ColorTarget)]);
            let attachments = Attachments {
                color: Some((radiance, Start::Anything)),
                depth: Some((depth, Start::Zero)),
                max_depth: 1.0,
            };
            commands.render(attachments, |canvas| {
                self.patches.record(canvas, frame);
                let mut drawer = canvas.bind(&self.sky, &[frame.shared], Geometry::Counted);
                drawer.label(format_args!("sky"), |drawer| drawer.draw(&(), 0..3));
            });
        });
        (depth, radiance)
    }
}
