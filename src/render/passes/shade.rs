//! Lights the ground once for each pixel, into the frame's one HDR image.
//!
//! A debug view has no light to resolve, so its colours go straight into the picture.

use std::rc::Rc;

use anyhow::Result;
use ash::vk;
use glam::UVec2;

use super::resolve::picture_target;
use crate::constants::{DEPTH_BINDING, RADIANCE_BINDING};
use crate::render::frame::{Frame, Setup};
use crate::render::target::Target;
use crate::vulkan::{Commands, ComputePipeline, Gpu, Image, Resource, Usage};

pub const NAME: &str = "shade";
pub const RADIANCE_FORMAT: vk::Format = vk::Format::R16G16B16A16_SFLOAT;

pub struct ShadePass {
    pipeline: ComputePipeline,
    shaded: Target,
}

impl ShadePass {
    pub fn new(setup: &mut Setup) -> Result<Self> {
        if setup.variant.is_hdr {
            let shaded = Target::new("radiance", RADIANCE_FORMAT, &[Usage::Storage, Usage::CopySource]);
            Ok(Self { pipeline: setup.compute("shade/shade.comp")?, shaded })
        } else {
            Ok(Self { pipeline: setup.compute("shade/debug_view.comp")?, shaded: picture_target() })
        }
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
            frame.for_each_pixel(commands, &self.pipeline, &bindings);
        });
        shaded
    }
}
