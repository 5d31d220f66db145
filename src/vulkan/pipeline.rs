//! Compute and graphics pipelines. A [`Compiler`](super::Compiler) makes them.

use std::cell::OnceCell;
use std::marker::PhantomData;
use std::rc::Rc;

use anyhow::{Result, anyhow, ensure};
use ash::vk;

use super::shader::{Declared, declared_bindings};
use super::{Gpu, Owned, Shader, format_bytes};

/// Every GPU has room for this much.
const MOST_PUSH_BYTES: usize = 128;
/// Every GPU can push this many descriptors at once.
pub(super) const MOST_BINDINGS: usize = 32;

/// `Push` is its block of push constants.
pub struct ComputePipeline<Push = ()> {
    pub(super) common: Rc<Pipeline>,
    pub(super) push: PhantomData<Push>,
}

/// `Push` is its block of push constants.
pub struct GraphicsPipeline<Push = ()> {
    pub(super) common: Rc<Pipeline>,
    pub(super) raster: Raster,
    pub(super) push: PhantomData<Push>,
}

/// The fixed-function state that differs between graphics pipelines.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Raster {
    pub color: Option<vk::Format>,
    /// Premultiplied alpha.
    pub blends: bool,
    /// The test against a 32-bit float depth attachment, if there is one.
    pub depth_test: Option<vk::CompareOp>,
    /// The depth attachment's format, if it is not 32-bit float.
    pub other_depth_format: Option<vk::Format>,
    pub culls_back_faces: bool,
    /// Of a vertex, tightly packed in the order of their locations.
    pub attributes: &'static [vk::Format],
}

impl Raster {
    pub(super) fn depth_format(&self) -> Option<vk::Format> {
        self.depth_test.map(|_| self.other_depth_format.unwrap_or(vk::Format::D32_SFLOAT))
    }

    pub(super) fn vertex_bytes(&self) -> usize {
        self.attributes.iter().copied().map(format_bytes).sum()
    }
}

/// What compute and graphics pipelines have in common.
pub(super) struct Pipeline {
    /// Empty until the compiler has finished.
    pub compiled: OnceCell<Owned<vk::Pipeline>>,
    pub layout: Owned<vk::PipelineLayout>,
    _set_layout: Owned<vk::DescriptorSetLayout>,
    pub bindings: Vec<Declared>,
    pub stages: vk::ShaderStageFlags,
    pub name: String,
}

impl Pipeline {
    /// Reads the layout from the shaders' SPIR-V, so that the two cannot disagree.
    pub fn new(
        gpu: &Rc<Gpu>,
        name: &str,
        shaders: &[Shader],
        stages: vk::ShaderStageFlags,
        push_bytes: usize,
    ) -> Result<Self> {
        assert!(push_bytes <= MOST_PUSH_BYTES && push_bytes.is_multiple_of(4));
        let mut bindings = Vec::new();
        for shader in shaders {
            let refusal = |number| anyhow!("binding {number} of {} is neither a buffer nor an image", shader.name);
            bindings.extend(declared_bindings(&shader.words).map_err(refusal)?);
        }
        bindings.sort_unstable();
        bindings.dedup();
        ensure!(bindings.len() <= MOST_BINDINGS, "{name} has over {MOST_BINDINGS} bindings");
        ensure!(bindings.is_sorted_by(|a, b| a.number < b.number), "{name} has a binding of two kinds");

        let describe = |binding: &Declared| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(binding.number)
                .descriptor_type(binding.kind)
                .descriptor_count(1)
                .stage_flags(stages)
        };
        let described: Vec<_> = bindings.iter().map(describe).collect();
        let info = vk::DescriptorSetLayoutCreateInfo::default()
            .flags(vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR)
            .bindings(&described);
        // SAFETY: the numbers are distinct, and no more than every GPU can push.
        let set_layout = unsafe { gpu.raw.create_descriptor_set_layout(&info, None) }?;
        let set_layout = gpu.own(set_layout, ash::Device::destroy_descriptor_set_layout, name);

        let set_layouts = [set_layout.raw];
        let push_range = vk::PushConstantRange::default().stage_flags(stages).size(push_bytes as u32);
        let push_range = (push_bytes > 0).then_some(push_range);
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&set_layouts)
            .push_constant_ranges(push_range.as_slice());
        // SAFETY: the push constants fit every GPU, in whole words.
        let layout = unsafe { gpu.raw.create_pipeline_layout(&info, None) }?;
        let layout = gpu.own(layout, ash::Device::destroy_pipeline_layout, name);
        Ok(Self { compiled: OnceCell::new(), layout, _set_layout: set_layout, bindings, stages, name: name.to_owned() })
    }

    pub fn raw(&self) -> vk::Pipeline {
        self.compiled.get().expect("the pipeline's compiler has finished").raw
    }
}
