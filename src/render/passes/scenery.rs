//! Adds what is not terrain: water, and the base that a plane stands on. Both are found by ray, with no triangles.

use std::rc::Rc;

use anyhow::Result;
use ash::vk::Format;
use glam::UVec2;

use crate::constants::{DEPTH_BINDING, RADIANCE_BINDING, SCENERY_DEPTH_BINDING, SKY_VIEW_BINDING};
use crate::render::blocks::Scenery;
use crate::render::frame::{Frame, Setup};
use crate::render::target::Target;
use crate::vulkan::{Commands, ComputePipeline, Gpu, Image, ImageDescription, Resource, Usage};

pub const NAME: &str = "scenery";

pub struct SceneryPass {
    pipeline: ComputePipeline<Scenery>,
    depth: Target,
    /// One texel that fills the binding when there is no air. The shader does not read it.
    no_sky_view: Image,
}

impl SceneryPass {
    pub fn new(setup: &mut Setup) -> Result<Self> {
        let unread = ImageDescription::array(Format::R8G8B8A8_UNORM, UVec2::ONE, 1, &[Usage::ShaderRead]);
        Ok(Self {
            pipeline: setup.compute("scenery/scenery.comp")?,
            depth: Target::new("scenery depth", Format::R32_SFLOAT, &[Usage::Storage, Usage::ShaderRead]),
            no_sky_view: Image::new(setup.frames.gpu(), "no sky view", unread)?,
        })
    }

    pub fn resize(&mut self, gpu: &Rc<Gpu>, size: UVec2) -> Result<()> {
        self.depth.resize(gpu, size)
    }

    /// Returns the depth of all that is now seen.
    pub fn record(
        &self,
        commands: &mut Commands,
        frame: &Frame,
        terrain_depth: &Image,
        sky_view: Option<&Image>,
        radiance: &Image,
    ) -> &Image {
        let depth = self.depth.image();
        let sky_view = sky_view.unwrap_or(&self.no_sky_view);
        commands.pass(NAME, |commands| {
            commands.barrier(&[
                terrain_depth.to(Usage::ShaderRead),
                sky_view.to(Usage::ShaderRead),
                radiance.to(Usage::Storage),
                depth.discarded_to(Usage::Storage),
            ]);
            let bindings = [
                (DEPTH_BINDING, Resource::Sampled(terrain_depth, &frame.samplers.nearest)),
                (SKY_VIEW_BINDING, Resource::Sampled(sky_view, &frame.samplers.linear)),
                (RADIANCE_BINDING, Resource::StorageImage(radiance)),
                (SCENERY_DEPTH_BINDING, Resource::StorageImage(depth)),
            ];
            let scenery = Scenery::new(frame.settings, frame.plan, frame.terrain);
            frame.for_each_pixel_with(commands, &self.pipeline, &bindings, &scenery);
        });
        depth
    }
}
