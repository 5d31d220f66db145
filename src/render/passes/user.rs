//! The scene's `[[pass]]`es. Each changes the radiance, or the picture, in place.

use std::rc::Rc;

use anyhow::Result;
use glam::UVec2;

use super::resolve::PICTURE_FORMAT;
use super::shade::RADIANCE_FORMAT;
use crate::constants::{BEFORE_BINDING, DEPTH_BINDING, MAX_USER_PASSES, RADIANCE_BINDING};
use crate::render::blocks::PassCamera;
use crate::render::frame::{Frame, Setup};
use crate::render::shaders::UserPass;
use crate::render::target::Target;
use crate::scene::PassPlace;
use crate::support::refuse;
use crate::vulkan::{Commands, ComputePipeline, Gpu, Image, Resource, Usage};

/// What the GPU's timings call them, in the scene's order. A timing holds no text of its own, so that it stays small.
pub const TIMER_KEYS: [&str; MAX_USER_PASSES as usize] = ["#0", "#1", "#2", "#3", "#4", "#5", "#6", "#7"];

pub struct UserPasses {
    passes: Vec<(UserPass, ComputePipeline<PassCamera>)>,
    /// Copies, for the passes that read neighbours.
    radiance_before: Option<Target>,
    picture_before: Option<Target>,
}

impl UserPasses {
    /// A debug view runs none of the user's passes.
    pub fn new(setup: &mut Setup) -> Result<Self> {
        let mut own = Self { passes: Vec::new(), radiance_before: None, picture_before: None };
        for pass in setup.shaders.passes.iter().filter(|_| setup.variant.is_hdr) {
            let limits = setup.frames.gpu().adapter.limits();
            let [most_x, most_y, _] = limits.max_compute_work_group_size;
            let most = limits.max_compute_work_group_invocations;
            if pass.workgroup.cmpgt(UVec2::new(most_x, most_y)).any() || pass.workgroup.element_product() > most {
                refuse!("the workgroup of the pass {} is too large; this GPU allows {most} invocations", pass.name);
            }
            let copy = |name, format| Some(Target::new(name, format, &[Usage::CopyTarget, Usage::ShaderRead]));
            match (pass.reads_neighbours, pass.after) {
                (true, PassPlace::Resolve) => own.picture_before = copy("picture before", PICTURE_FORMAT),
                (true, _) => own.radiance_before = copy("radiance before", RADIANCE_FORMAT),
                (false, _) => {}
            }
            own.passes.push((pass.clone(), setup.compiler.compute(pass.shader())?));
        }
        Ok(own)
    }

    pub fn resize(&mut self, gpu: &Rc<Gpu>, size: UVec2) -> Result<()> {
        self.radiance_before.iter_mut().chain(&mut self.picture_before).try_for_each(|copy| copy.resize(gpu, size))
    }

    /// Records the user's passes that come after one built-in pass.
    pub fn record(&self, commands: &mut Commands, frame: &Frame, after: PassPlace, depth: &Image, target: &Image) {
        let copy = if after == PassPlace::Resolve { &self.picture_before } else { &self.radiance_before };
        for ((pass, pipeline), timer) in self.passes.iter().zip(TIMER_KEYS).filter(|((pass, _), _)| pass.after == after)
        {
            commands.labelled_pass(timer, &pass.name, |commands| {
                let before = copy.as_ref().filter(|_| pass.reads_neighbours).map(Target::image);
                if let Some(before) = before {
                    commands.barrier(&[target.to(Usage::CopySource), before.discarded_to(Usage::CopyTarget)]);
                    commands.copy_layers(target, before);
                    commands.barrier(&[before.to(Usage::ShaderRead)]);
                }
                commands.barrier(&[depth.to(Usage::ShaderRead), target.to(Usage::Storage)]);
                let own = [
                    (DEPTH_BINDING, Resource::Sampled(depth, &frame.samplers.nearest)),
                    (RADIANCE_BINDING, Resource::StorageImage(target)),
                ];
                let before = before.map(|before| (BEFORE_BINDING, Resource::Sampled(before, &frame.samplers.linear)));
                let workgroups = ((frame.size() + pass.workgroup - 1) / pass.workgroup).extend(1);
                let mut dispatcher = commands.compute(pipeline, &[frame.shared, &own, before.as_slice()]);
                dispatcher.dispatch(&PassCamera::new(frame), workgroups);
            });
        }
    }
}
