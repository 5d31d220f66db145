//! The one pipeline layout, with a descriptor set for each frame in flight.

use std::rc::Rc;

use anyhow::Result;
use ash::vk;

use super::{Buffer, Gpu, Image, Owned, Usage};

pub type Binding = vk::DescriptorType;

#[derive(Clone, Copy)]
pub enum Resource<'a> {
    Uniforms(&'a Buffer),
    Table(&'a Buffer),
    Sampled(&'a Image, &'a Owned<vk::Sampler>),
    Storage(&'a Image),
}

impl Resource<'_> {
    fn kind(&self) -> Binding {
        match self {
            Self::Uniforms(_) => Binding::UNIFORM_BUFFER,
            Self::Table(_) => Binding::STORAGE_BUFFER,
            Self::Sampled(..) => Binding::COMBINED_IMAGE_SAMPLER,
            Self::Storage(_) => Binding::STORAGE_IMAGE,
        }
    }
}

pub struct Layout {
    pub(super) pipeline_layout: Owned<vk::PipelineLayout>,
    pub(super) sets: Vec<vk::DescriptorSet>,
    _pool: Owned<vk::DescriptorPool>,
    _set_layout: Owned<vk::DescriptorSetLayout>,
}

impl Layout {
    pub(super) const PUSH_STAGES: vk::ShaderStageFlags =
        vk::ShaderStageFlags::from_raw(vk::ShaderStageFlags::VERTEX.as_raw() | vk::ShaderStageFlags::FRAGMENT.as_raw());

    /// `resources` shows what kind each binding is, in their order.
    pub fn new(gpu: &Rc<Gpu>, resources: &[Resource], push_bytes: usize, set_count: usize) -> Result<Self> {
        let binding = |(resource, index): (&Resource, u32)| {
            let stages = Self::PUSH_STAGES | vk::ShaderStageFlags::COMPUTE;
            vk::DescriptorSetLayoutBinding::default()
                .binding(index)
                .descriptor_type(resource.kind())
                .descriptor_count(1)
                .stage_flags(stages)
        };
        let bindings: Vec<_> = resources.iter().zip(0..).map(binding).collect();
        let sizes: Vec<_> = resources
            .iter()
            .map(|resource| vk::DescriptorPoolSize { ty: resource.kind(), descriptor_count: set_count as u32 })
            .collect();
        let push = [vk::PushConstantRange { stage_flags: Self::PUSH_STAGES, offset: 0, size: push_bytes as u32 }];
        // SAFETY: each info points only at locals, and the pool is sized for exactly these sets.
        unsafe {
            let raw = gpu.raw.create_descriptor_set_layout(
                &vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings),
                None,
            )?;
            let set_layout = gpu.own(raw, ash::Device::destroy_descriptor_set_layout, "frame bindings");
            let layouts = vec![set_layout.raw; set_count];
            let raw = gpu.raw.create_pipeline_layout(
                &vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts[..1]).push_constant_ranges(&push),
                None,
            )?;
            let pipeline_layout = gpu.own(raw, ash::Device::destroy_pipeline_layout, "pipeline layout");
            let raw = gpu.raw.create_descriptor_pool(
                &vk::DescriptorPoolCreateInfo::default().max_sets(set_count as u32).pool_sizes(&sizes),
                None,
            )?;
            let pool = gpu.own(raw, ash::Device::destroy_descriptor_pool, "frame bindings");
            let sets = gpu.raw.allocate_descriptor_sets(
                &vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool.raw).set_layouts(&layouts),
            )?;
            sets.iter().enumerate().for_each(|(index, &set)| gpu.name(set, &format!("frame {index} bindings")));
            Ok(Self { pipeline_layout, sets, _pool: pool, _set_layout: set_layout })
        }
    }

    pub fn gpu(&self) -> &Rc<Gpu> {
        &self.pipeline_layout.gpu
    }

    /// No frame in flight may be using the set.
    pub fn write(&self, set: usize, resources: &[Resource]) {
        for (resource, binding) in resources.iter().zip(0..) {
            let (mut buffer, mut image) =
                ([vk::DescriptorBufferInfo::default().range(vk::WHOLE_SIZE)], [vk::DescriptorImageInfo::default()]);
            let write = vk::WriteDescriptorSet::default()
                .dst_set(self.sets[set])
                .dst_binding(binding)
                .descriptor_type(resource.kind());
            let write = match *resource {
                Resource::Uniforms(source) | Resource::Table(source) => {
                    buffer[0].buffer = source.raw();
                    write.buffer_info(&buffer)
                }
                Resource::Sampled(source, sampler) => {
                    image[0] = image[0]
                        .image_view(source.view())
                        .image_layout(Usage::ShaderRead.scope().2)
                        .sampler(sampler.raw);
                    write.image_info(&image)
                }
                Resource::Storage(source) => {
                    image[0] = image[0].image_view(source.view()).image_layout(Usage::Storage.scope().2);
                    write.image_info(&image)
                }
            };
            // SAFETY: the set is idle, and the resources are of the kinds that the layout was made from.
            unsafe { self.pipeline_layout.gpu.raw.update_descriptor_sets(&[write], &[]) }
        }
    }
}
