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
        self.dispatch_from(constants, UVec3::ZERO, workgroups);
    }

    /// The workgroups are numbered from `first` on.
    pub fn dispatch_from(&mut self, constants: &Push, first: UVec3, workgroups: UVec3) {
        let commands = &*self.commands;
        let most = UVec3::from(commands.gpu.adapter.limits.max_compute_work_group_count);
        let fits = first.cmplt(most).all() && first.saturating_add(workgroups).cmple(most).all();
        assert!(fits, "{workgroups} workgroups from {first} on are more than the GPU allows");
        commands.push(&self.pipeline.common, constants);
        let UVec3 { x, y, z } = workgroups;
        // SAFETY: the pipeline, its bindings and its push constants are set, and the counts are within their limits.
        // Every compute pipeline is made with DISPATCH_BASE.
        unsafe {
            if first == UVec3::ZERO {
                commands.gpu.raw.cmd_dispatch(commands.raw, x, y, z);
            } else {
                commands.gpu.raw.cmd_dispatch_base(commands.raw, first.x, first.y, first.z, x, y, z);
            }
        }
    }

    /// Groups dispatches in a capture.
    pub fn label(&mut self, name: std::fmt::Arguments, record: impl FnOnce(&mut Self)) {
        self.commands.open_label(name);
        record(self);
        self.commands.close_label();
    }
}
