//! Rasterises and shades at once, in place of the terrain, shadow and shade passes.

use std::rc::Rc;

use anyhow::Result;
use ash::vk;
use glam::UVec2;

use super::patch_draws::PatchDraws;
use super::resolve::{PICTURE_FORMAT, picture_target};
use super::shade::RADIANCE_FORMAT;
use super::terrain;
use crate::render::frame::{Frame, Setup};
use crate::render::target::Target;
use crate::vulkan::{Attachments, Commands, Geometry, Gpu, GraphicsPipeline, Image, Raster, Start, Usage};

pub struct ForwardPass {
    patches: PatchDraws,
    sky: GraphicsPipeline,
    depth: Target,
    shaded: Target,
}

impl ForwardPass {
    pub fn new(setup: &mut Setup) -> Result<Self> {
        let (format, shaded) = if setup.variant.is_hdr {
            let usages = &[Usage::ColorTarget, Usage::Storage, Usage::CopySource];
            (RADIANCE_FORMAT, Target::new("radiance", RADIANCE_FORMAT, usages))
        } else {
            (PICTURE_FORMAT, picture_target())
        };
        let color = Some(format);
        let sky_shaders = [setup.shader("forward/sky.vert"), setup.shader("forward/sky.frag")];
        // The sky lies at the depth of the clear, so it passes only where nothing was drawn.
        let sky_raster = Raster { color, depth_test: Some(vk::CompareOp::EQUAL), ..Raster::default() };
        Ok(Self {
            patches: PatchDraws::new(setup, "terrain", &["forward/terrain.vert", "forward/terrain.frag"], color)?,
            sky: setup.compiler.graphics("sky", &sky_shaders, sky_raster)?,
            depth: terrain::depth_target(),
            shaded,
        })
    }

    pub fn resize(&mut self, gpu: &Rc<Gpu>, size: UVec2) -> Result<()> {
        self.depth.resize(gpu, size)?;
        self.shaded.resize(gpu, size)
    }

    /// Returns the depth, and what the shade pass would. Reports count all of it as the terrain pass.
    pub fn record(&self, commands: &mut Commands, frame: &Frame) -> (&Image, &Image) {
        let depth = self.depth.image();
        let shaded = self.shaded.image();
        commands.pass(terrain::NAME, |commands| {
            commands.barrier(&[depth.discarded_to(Usage::DepthTarget), shaded.discarded_to(Usage::ColorTarget)]);
            let attachments = Attachments {
                color: Some((shaded, Start::Anything)),
                depth: Some((depth, Start::Zero)),
                max_depth: 1.0,
            };
            commands.render(attachments, |canvas| {
                self.patches.record(canvas, frame);
                let mut drawer = canvas.bind(&self.sky, &[frame.shared], Geometry::Counted);
                drawer.label(format_args!("sky"), |drawer| drawer.draw(&(), 0..3));
            });
        });
        (depth, shaded)
    }
}
