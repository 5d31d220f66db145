//! Lights the ground once for each pixel, into the frame's one HDR image.

use anyhow::Result;
use ash::vk;
use glam::UVec2;

use super::shadows::SUNLIGHT_FORMAT;
use crate::constants::{DEPTH_BINDING, RADIANCE_BINDING, SUNLIGHT_BINDING};
use crate::render::frame::{Frame, Setup};
use crate::render::target::Target;
use crate::vulkan::{Commands, ComputePipeline, Frames, Image, Resource, Usage};

pub const NAME: &str = "shade";
pub const RADIANCE_FORMAT: vk::Format = vk::Format::R16G16B16A16_SFLOAT;

pub struct ShadePass {
    pipeline: ComputePipeline,
    radiance: Target,
    /// One pixel that fills the binding when there are no shadows. The shader does not read it.
    no_sunlight: Target,
}

impl ShadePass {
    pub fn new(setup: &mut Setup) -> Result<Self> {
        let mut no_sunlight = Target::new("no sunlight", SUNLIGHT_FORMAT, &[Usage::Storage]);
        no_sunlight.resize(setup.frames, UVec2::ONE)?;
        let radiance = Target::new("radiance", RADIANCE_FORMAT, &[Usage::Storage]);
        Ok(Self { pipeline: setup.compute("shade/shade.comp")?, radiance, no_sunlight })
    }

    pub fn resize(&mut self, frames: &Frames, size: UVec2) -> Result<()> {
        self.radiance.resize(frames, size)
    }

    /// Returns the radiance.
    pub fn record(&self, commands: &mut Commands, frame: &Frame, depth: &Image, sunlight: Option<&Image>) -> &Image {
        let sunlight = sunlight.unwrap_or(self.no_sunlight.of(frame));
        let radiance = self.radiance.of(frame);
        commands.pass(NAME, |commands| {
            commands.barrier(&[
                depth.to(Usage::ShaderRead),
                sunlight.to(Usage::Storage),
                radiance.discarded_to(Usage::Storage),
            ]);
            let bindings = [
                (DEPTH_BINDING, Resource::Sampled(depth, &frame.samplers.nearest)),
                (SUNLIGHT_BINDING, Resource::StorageImage(sunlight)),
                (RADIANCE_BINDING, Resource::StorageImage(radiance)),
            ];
            frame.for_each_pixel(commands, &self.pipeline, &bindings);
        });
        radiance
    }
}
