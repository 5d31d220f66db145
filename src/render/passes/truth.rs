//! Finds the normal and the label of what each pixel shows, for data sets. It is made only once a frame asks for them.

use std::rc::Rc;

use anyhow::Result;
use ash::vk::Format;
use glam::UVec2;

use super::meshes::MeshesPass;
use super::output::Finished;
use crate::constants::{DEPTH_BINDING, RADIANCE_BINDING, TRUTH_BINDING};
use crate::render::frame::{Frame, Setup};
use crate::render::target::Target;
use crate::vulkan::{Commands, ComputePipeline, Gpu, Image, Resource, Usage};

pub const NAME: &str = "truth";

pub struct TruthPass {
    ground: ComputePipeline,
    meshes: Option<ComputePipeline>,
    water: Option<ComputePipeline>,
    /// East, north and up of the normal, and the label.
    truth: Target,
}

impl TruthPass {
    pub fn new(setup: &mut Setup) -> Result<Self> {
        let variant = setup.variant;
        Ok(Self {
            ground: setup.compute("truth/ground.comp")?,
            meshes: variant.has_meshes.then(|| setup.compute("truth/meshes.comp")).transpose()?,
            water: variant.has_scenery.then(|| setup.compute("truth/water.comp")).transpose()?,
            truth: Target::new("truth", Format::R32G32B32A32_SFLOAT, &[Usage::Storage, Usage::CopySource]),
        })
    }

    pub fn resize(&mut self, gpu: &Rc<Gpu>, size: UVec2) -> Result<()> {
        self.truth.resize(gpu, size)
    }

    /// `meshes` is the pass that has drawn some in this frame, if any has.
    pub fn record(
        &self,
        commands: &mut Commands,
        frame: &Frame,
        finished: &Finished,
        meshes: Option<&MeshesPass>,
    ) -> &Image {
        let truth = self.truth.image();
        let bindings = [
            (DEPTH_BINDING, Resource::Sampled(finished.terrain_depth, &frame.samplers.nearest)),
            (RADIANCE_BINDING, Resource::StorageImage(finished.shaded)),
            (TRUTH_BINDING, Resource::StorageImage(truth)),
        ];
        commands.pass(NAME, |commands| {
            commands.barrier(&[finished.terrain_depth.to(Usage::ShaderRead), truth.discarded_to(Usage::Storage)]);
            frame.for_each_pixel(commands, &self.ground, &bindings);
            if let Some((pipeline, meshes)) = self.meshes.as_ref().zip(meshes) {
                commands.barrier(&[truth.to(Usage::Storage)]);
                frame.for_each_pixel(commands, pipeline, &meshes.bindings(frame, truth, finished.solid_depth));
            }
            if let Some(water) = &self.water {
                commands.barrier(&[truth.to(Usage::Storage), finished.shaded.to(Usage::Storage)]);
                frame.for_each_pixel(commands, water, &bindings);
            }
        });
        truth
    }
}
