//! Runs compute pipelines.

use ash::vk;
use bytemuck::Pod;
use glam::UVec3;

use super::{Binding, Commands, ComputePipeline};

/// A compute pipeline with all its bindings. It borrows the commands, so nothing can unbind it.
pub struct Dispatcher<'a, Push> {
    commands: &'a mut Commands,
    pipeline: &'a ComputePipeline<Push>,
}

impl Commands {
    /// The lists must offer every binding that the shader declares. Any others are passed over.
    pub fn compute<'a, Push>(
        &'a mut self,
        pipeline: &'a ComputePipeline<Push>,
        offered: &[&[Binding]],
    ) -> Dispatcher<'a, Push> {
        self.bind(&pipeline.common, vk::PipelineBindPoint::COMPUTE, offered);
        Dispatcher { commands: self, pipeline }
    }
}

impl<Push: Pod> Dispatcher<'_, Push> {
    pub fn dispatch(&mut self, constants: &Push, workgroups: UVec3) {
        let commands = &*self.commands;
        let most = UVec3::from(commands.gpu.adapter.limits.max_compute_work_group_count);
        assert!(workgroups.cmple(most).all(), "{workgroups} workgroups are more than the GPU allows");
        commands.push(&self.pipeline.common, constants);
        // SAFETY: the pipeline, its bindings and its push constants are set, and the counts are within their limits.
        unsafe { commands.gpu.raw.cmd_dispatch(commands.raw, workgroups.x, workgroups.y, workgroups.z) }
    }
}
