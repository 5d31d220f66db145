//! Turns radiance into the picture: exposure, the tone curve and sRGB. Unlit layers go over that.

use std::rc::Rc;

use anyhow::Result;
use ash::vk;
use glam::UVec2;

use crate::constants::{DEPTH_BINDING, PICTURE_BINDING, RADIANCE_BINDING};
use crate::render::frame::{Frame, Setup, workgroups_over};
use crate::render::target::Target;
use crate::vulkan::{Binding, Commands, ComputePipeline, Gpu, Image, Resource, Usage};

pub const NAME: &str = "resolve";
/// The shader encodes sRGB itself, because compute cannot write an sRGB format.
pub const PICTURE_FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;

pub struct ResolvePass {
    pipeline: ComputePipeline,
    picture: Target,
}

pub fn picture_target() -> Target {
    Target::new("picture", PICTURE_FORMAT, &[Usage::Storage, Usage::ColorTarget, Usage::CopySource, Usage::ShaderRead])
}

impl ResolvePass {
    pub fn new(setup: &mut Setup) -> Result<Self> {
        let shader = if setup.veils_in_resolve() { "resolve/veil_and_resolve.comp" } else { "resolve/resolve.comp" };
        Ok(Self { pipeline: setup.compute(shader)?, picture: picture_target() })
    }

    pub fn resize(&mut self, gpu: &Rc<Gpu>, size: UVec2) -> Result<()> {
        self.picture.resize(gpu, size)
    }

    /// Returns the picture. There are `air_tables` if the radiance has yet to be veiled.
    pub fn record(
        &self,
        commands: &mut Commands,
        frame: &Frame,
        depth: &Image,
        radiance: &Image,
        air_tables: Option<[Binding; 2]>,
    ) -> &Image {
        let picture = self.picture.image();
        commands.pass(NAME, |commands| {
            commands.barrier(&[
                depth.to(Usage::ShaderRead),
                radiance.to(Usage::Storage),
                picture.discarded_to(Usage::Storage),
            ]);
            let bindings = [
                (DEPTH_BINDING, Resource::Sampled(depth, &frame.samplers.nearest)),
                (RADIANCE_BINDING, Resource::StorageImage(radiance)),
                (PICTURE_BINDING, Resource::StorageImage(picture)),
            ];
            let air_tables: &[Binding] = air_tables.as_ref().map_or(&[], |tables| tables);
            let mut dispatcher = commands.compute(&self.pipeline, &[frame.shared, &bindings, air_tables]);
            dispatcher.dispatch(&(), workgroups_over(frame.size()));
        });
        picture
    }
}
