//! Finds how much of the sun each pixel of ground sees.

use std::rc::Rc;

use anyhow::Result;
use ash::vk;
use glam::UVec2;

use crate::constants::{DEPTH_BINDING, SUNLIGHT_BINDING};
use crate::render::frame::{Frame, Setup};
use crate::render::target::Target;
use crate::vulkan::{Commands, ComputePipeline, Gpu, Image, Resource, Usage};

pub const NAME: &str = "shadows";
pub const SUNLIGHT_FORMAT: vk::Format = vk::Format::R32_SFLOAT;

pub struct ShadowPass {
    pipeline: ComputePipeline,
    sunlight: Target,
}

impl ShadowPass {
    pub fn new(setup: &mut Setup) -> Result<Self> {
        let sunlight = Target::new("sunlight", SUNLIGHT_FORMAT, &[Usage::Storage]);
        Ok(Self { pipeline: setup.compute("shadows/shadows.comp")?, sunlight })
    }

    pub fn resize(&mut self, gpu: &Rc<Gpu>, size: UVec2) -> Result<()> {
        self.sunlight.resize(gpu, size)
    }

    /// Returns the sunlight.
    pub fn record(&self, commands: &mut Commands, frame: &Frame, depth: &Image) -> &Image {
        let sunlight = self.sunlight.image();
        commands.pass(NAME, |commands| {
            commands.barrier(&[depth.to(Usage::ShaderRead), sunlight.discarded_to(Usage::Storage)]);
            let bindings = [
                (DEPTH_BINDING, Resource::Sampled(depth, &frame.samplers.nearest)),
                (SUNLIGHT_BINDING, Resource::StorageImage(sunlight)),
            ];
            frame.for_each_pixel(commands, &self.pipeline, &bindings);
        });
        sunlight
    }
}
