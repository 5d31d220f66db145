//! The overdraw view: draws the patches again with no depth test, counts them at each pixel, and tints the picture.
//!
//! Every rasteriser tests depth once for each triangle that covers a pixel, so one count serves all three.

use std::rc::Rc;

use anyhow::Result;
use ash::vk;
use glam::UVec2;

use super::patch_draws::PatchDraws;
use super::resolve;
use crate::constants::{OVERDRAW_BINDING, PICTURE_BINDING};
use crate::render::frame::{Frame, Setup};
use crate::render::target::Target;
use crate::vulkan::{Attachments, Commands, ComputePipeline, Gpu, Image, Raster, Resource, Start, Usage};

/// Every GPU can both blend into it and read it in a compute shader.
const COUNT_FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;

pub struct OverdrawPass {
    patches: PatchDraws,
    tint_pipeline: ComputePipeline,
    counts: Target,
}

impl OverdrawPass {
    pub fn new(setup: &mut Setup) -> Result<Self> {
        let shaders = ["terrain/terrain.vert", "overdraw/count.frag"];
        let raster = Raster { color: Some(COUNT_FORMAT), blends: true, ..Raster::default() };
        Ok(Self {
            patches: PatchDraws::with_raster(setup, "overdraw", &shaders, raster)?,
            tint_pipeline: setup.compute("overdraw/tint.comp")?,
            counts: Target::new("overdraw", COUNT_FORMAT, &[Usage::ColorTarget, Usage::Storage]),
        })
    }

    pub fn resize(&mut self, gpu: &Rc<Gpu>, size: UVec2) -> Result<()> {
        self.counts.resize(gpu, size)
    }

    /// Reports count it as the resolve pass, which a debug view does not have.
    pub fn record(&self, commands: &mut Commands, frame: &Frame, picture: &Image) {
        let counts = self.counts.image();
        commands.pass(resolve::NAME, |commands| {
            commands.barrier(&[counts.discarded_to(Usage::ColorTarget)]);
            let attachments = Attachments { color: Some((counts, Start::Zero)), depth: None, max_depth: 1.0 };
            commands.render(attachments, |canvas| self.patches.record(canvas, frame));

            commands.barrier(&[counts.to(Usage::Storage), picture.to(Usage::Storage)]);
            let bindings = [
                (OVERDRAW_BINDING, Resource::StorageImage(counts)),
                (PICTURE_BINDING, Resource::StorageImage(picture)),
            ];
            frame.for_each_pixel(commands, &self.tint_pipeline, &bindings);
        });
    }
}
