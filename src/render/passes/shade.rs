//! Lights the ground once for each pixel, into the frame's one HDR image.
//!
//! A debug view has no light to resolve, so its colours go straight into the picture.
//!
//! Most frames by day march no shadow and show no star. They get a *lean* pipeline with neither, since code that is never
//! reached still takes registers, and on a software driver time.

use std::rc::Rc;

use anyhow::Result;
use ash::vk;
use glam::UVec2;

use super::resolve::picture_target;
use crate::constants::{DEPTH_BINDING, IS_LEAN_ID, RADIANCE_BINDING};
use crate::render::frame::{Frame, Setup};
use crate::render::shaders::Shaders;
use crate::render::target::Target;
use crate::render::variant::Variant;
use crate::vulkan::{Commands, Compiler, ComputePipeline, Gpu, Image, Resource, Usage};

pub const NAME: &str = "shade";
pub const RADIANCE_FORMAT: vk::Format = vk::Format::R16G16B16A16_SFLOAT;

pub struct ShadePass {
    pipeline: ComputePipeline,
    /// It is made only for frames that keep light.
    lean_pipeline: Option<ComputePipeline>,
    shaded: Target,
}

impl ShadePass {
    pub fn new(setup: &mut Setup) -> Result<Self> {
        if setup.variant.is_hdr {
            let shaded = Target::new("radiance", RADIANCE_FORMAT, &[Usage::Storage, Usage::CopySource]);
            Ok(Self { pipeline: setup.compute("shade/shade.comp")?, lean_pipeline: None, shaded })
        } else {
            Ok(Self {
                pipeline: setup.compute("shade/debug_view.comp")?,
                lean_pipeline: None,
                shaded: picture_target(),
            })
        }
    }

    pub fn add_lean_pipeline(&mut self, gpu: &Rc<Gpu>, shaders: &Shaders, mut variant: Variant) -> Result<()> {
        if self.lean_pipeline.is_none() {
            variant.constants[IS_LEAN_ID as usize] = 1;
            let mut compiler = Compiler::new(gpu);
            let pipeline = compiler.compute(shaders.get("shade/shade.comp", &variant))?;
            compiler.finish()?;
            self.lean_pipeline = Some(pipeline);
        }
        Ok(())
    }

    pub fn resize(&mut self, gpu: &Rc<Gpu>, size: UVec2) -> Result<()> {
        self.shaded.resize(gpu, size)
    }

    /// Returns the radiance, or the picture of a debug view.
    pub fn record(&self, commands: &mut Commands, frame: &Frame, depth: &Image) -> &Image {
        let shaded = self.shaded.image();
        commands.pass(NAME, |commands| {
            commands.barrier(&[depth.to(Usage::ShaderRead), shaded.discarded_to(Usage::Storage)]);
            let bindings = [
                (DEPTH_BINDING, Resource::Sampled(depth, &frame.samplers.nearest)),
                (RADIANCE_BINDING, Resource::StorageImage(shaded)),
            ];
            let lean = self.lean_pipeline.as_ref().filter(|_| frame.light.is_complete && !frame.shows_stars);
            frame.for_each_pixel(commands, lean.unwrap_or(&self.pipeline), &bindings);
        });
        shaded
    }
}
