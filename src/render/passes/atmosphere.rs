//! Veils each pixel's radiance with the air in front of it.

use anyhow::Result;

use crate::constants::{DEPTH_BINDING, RADIANCE_BINDING};
use crate::render::frame::{Frame, Setup};
use crate::vulkan::{Commands, ComputePipeline, Image, Resource, Usage};

pub const NAME: &str = "atmosphere";

pub struct AtmospherePass {
    pipeline: ComputePipeline,
}

impl AtmospherePass {
    pub fn new(setup: &mut Setup) -> Result<Self> {
        Ok(Self { pipeline: setup.compute("atmosphere/atmosphere.comp")? })
    }

    pub fn record(&self, commands: &mut Commands, frame: &Frame, depth: &Image, radiance: &Image) {
        commands.pass(NAME, |commands| {
            commands.barrier(&[depth.to(Usage::ShaderRead), radiance.to(Usage::Storage)]);
            let bindings = [
                (DEPTH_BINDING, Resource::Sampled(depth, &frame.samplers.nearest)),
                (RADIANCE_BINDING, Resource::StorageImage(radiance)),
            ];
            frame.for_each_pixel(commands, &self.pipeline, &bindings);
        });
    }
}
