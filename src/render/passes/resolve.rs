//! Turns radiance into the picture: exposure, the tone curve and sRGB.

use anyhow::Result;
use ash::vk;
use glam::UVec2;

use crate::constants::{PICTURE_BINDING, RADIANCE_BINDING};
use crate::render::frame::{Frame, Setup};
use crate::render::target::Target;
use crate::vulkan::{Commands, ComputePipeline, Frames, Image, Resource, Usage};

pub const NAME: &str = "resolve";
/// The shader encodes sRGB itself, because compute cannot write an sRGB format.
pub const PICTURE_FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;

pub struct ResolvePass {
    pipeline: ComputePipeline,
    picture: Target,
}

impl ResolvePass {
    pub fn new(setup: &mut Setup) -> Result<Self> {
        let picture = Target::new("picture", PICTURE_FORMAT, &[Usage::Storage, Usage::ColorTarget, Usage::CopySource]);
        Ok(Self { pipeline: setup.compute("resolve/resolve.comp")?, picture })
    }

    pub fn resize(&mut self, frames: &Frames, size: UVec2) -> Result<()> {
        self.picture.resize(frames, size)
    }

    /// Returns the picture.
    pub fn record(&self, commands: &mut Commands, frame: &Frame, radiance: &Image) -> &Image {
        let picture = self.picture.of(frame);
        commands.pass(NAME, |commands| {
            commands.barrier(&[radiance.to(Usage::Storage), picture.discarded_to(Usage::Storage)]);
            let bindings = [
                (RADIANCE_BINDING, Resource::StorageImage(radiance)),
                (PICTURE_BINDING, Resource::StorageImage(picture)),
            ];
            frame.for_each_pixel(commands, &self.pipeline, &bindings);
        });
        picture
    }
}
