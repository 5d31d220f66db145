//! Asks the shaders what they compute, for tests that hold it against the CPU's answers.

use anyhow::Result;

use super::Renderer;
use crate::plan::FramePlan;
use crate::render::blocks::{Instance, Plot};
use crate::vulkan::{Compiler, HostBuffer, Resource, Usage};

/// One scattered thing.
#[derive(Clone, Copy, Debug)]
pub struct Placed {
    pub shape: usize,
    pub to_world: glam::DAffine3,
}

/// As `shaders/tests/parity.comp` has it.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Question {
    pub lattice: glam::IVec2,
    pub face: i32,
    pub level: i32,
    pub coarsen: f32,
    pub height_m: f32,
    pub lod_distance_m: f32,
    pub stray_m: f32,
    pub position: glam::Vec3,
    pub steps_per_m: f32,
}

impl Renderer {
    /// What stood at each place of each plot, in the frame that was last drawn.
    pub fn instances(&mut self, plan: &FramePlan) -> Result<Vec<Vec<Option<Placed>>>> {
        if plan.meshes.is_empty() {
            return Ok(Vec::new());
        }
        let mut copy = HostBuffer::for_copies(self.gpu(), "instances", self.instance_buffer().size_bytes())?;
        self.wait_for_turn()?;
        let mut commands = self.frames.begin(false)?;
        commands.barrier(&[self.instance_buffer().to(Usage::CopySource)]);
        commands.read_buffer(self.instance_buffer(), &copy);
        self.frames.submit(commands, None)?;
        let instances: Vec<Instance> = bytemuck::pod_collect_to_vec(copy.bytes()?);
        let in_world = |instance: &Instance| {
            let (shape, axes, origin) = instance.placed()?;
            let to_world = glam::DAffine3::from_mat3_translation(axes.as_dmat3(), origin.as_dvec3() + plan.view.eye);
            Some(Placed { shape, to_world })
        };
        let on_plot = |plot: Plot| plot.instances().map(|index| in_world(&instances[index as usize])).collect();
        Ok(Plot::all_of(&plan.meshes, &self.inputs.meshes.library).map(on_plot).collect())
    }

    pub fn mesh_library(&self) -> std::sync::Arc<crate::plan::MeshLibrary> {
        self.inputs.meshes.library.clone()
    }

    fn instance_buffer(&self) -> &crate::vulkan::Buffer {
        &self.passes.meshes.as_ref().expect("the scene has meshes").instances
    }

    /// Has the shaders fill in the answers, for a plan whose tiles are on the GPU.
    pub fn answer(&mut self, plan: &FramePlan, questions: &[Question]) -> Result<Vec<Question>> {
        let mut compiler = Compiler::new(self.gpu());
        let pipeline = compiler.compute::<()>(self.shaders.get("tests/parity.comp", &self.passes.variant))?;
        compiler.finish()?;
        let buffer = self.frames.filled_buffer("questions", bytemuck::cast_slice(questions))?;
        let mut answers = HostBuffer::for_copies(self.gpu(), "answers", buffer.size_bytes())?;
        let turn = self.wait_for_turn()?;
        self.write_blocks(plan, turn)?;

        let mut commands = self.frames.begin(false)?;
        commands.barrier(&[buffer.to(Usage::Storage)]);
        let own = [(crate::constants::QUESTIONS_BINDING, Resource::StorageBuffer(&buffer))];
        let workgroups = glam::UVec3::new(questions.len() as u32, 1, 1);
        commands.compute(&pipeline, &[&self.inputs.bindings(turn), &own]).dispatch(&(), workgroups);
        commands.barrier(&[buffer.to(Usage::CopySource)]);
        commands.read_buffer(&buffer, &answers);
        self.frames.submit(commands, None)?;
        Ok(bytemuck::pod_collect_to_vec(answers.bytes()?))
    }
}
