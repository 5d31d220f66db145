//! Gives a pipeline the buffers and images that its shaders declare.

use ash::vk::{self, DescriptorType as Kind};

use super::pipeline::{MOST_BINDINGS, Pipeline};
use super::{Buffer, Commands, HostBuffer, Image, Sampler, Usage};

/// A `binding` number of the shaders, and what to put there.
pub type Binding<'a> = (u32, Resource<'a>);

#[derive(Clone, Copy)]
pub enum Resource<'a> {
    /// A `uniform` block.
    Uniforms(&'a HostBuffer),
    /// A `readonly buffer`, in [`Usage::ShaderRead`].
    Table(&'a Buffer),
    /// A `readonly buffer` that the CPU has written.
    HostTable(&'a HostBuffer),
    /// A `buffer`, in [`Usage::Storage`].
    StorageBuffer(&'a Buffer),
    /// A `sampler2D` or an array of them, in [`Usage::ShaderRead`].
    Sampled(&'a Image, &'a Sampler),
    /// An `image2D`, in [`Usage::Storage`].
    StorageImage(&'a Image),
}

/// One resource, as Vulkan wants it described.
#[derive(Clone, Copy, Default)]
struct Descriptor {
    kind: Kind,
    buffer: Option<vk::DescriptorBufferInfo>,
    image: Option<vk::DescriptorImageInfo>,
}

impl Commands {
    /// The lists must offer every binding that the pipeline declares. Any others are passed over.
    pub(super) fn bind(&self, pipeline: &Pipeline, bind_point: vk::PipelineBindPoint, offered: &[&[Binding]]) {
        self.check_owner(&pipeline.layout.gpu);
        let declared = &pipeline.bindings;
        let mut descriptors = [Descriptor::default(); MOST_BINDINGS];
        for (descriptor, binding) in descriptors.iter_mut().zip(declared) {
            let found = offered.iter().copied().flatten().find(|(number, _)| *number == binding.number);
            let Some(&(_, resource)) = found else { panic!("nothing is offered for binding {}", binding.number) };
            *descriptor = self.describe(resource);
            assert_eq!(descriptor.kind, binding.kind, "binding {} is of another kind", binding.number);
        }

        let mut writes = [vk::WriteDescriptorSet::default(); MOST_BINDINGS];
        for (index, binding) in declared.iter().enumerate() {
            let write = writes[index].dst_binding(binding.number).descriptor_type(binding.kind);
            writes[index] = match &descriptors[index] {
                Descriptor { buffer: Some(buffer), .. } => write.buffer_info(std::slice::from_ref(buffer)),
                Descriptor { image, .. } => write.image_info(image.as_slice()),
            };
        }
        // SAFETY: the pipeline belongs to this device and this bind point, and by retirement it outlives the frame.
        unsafe { self.gpu.raw.cmd_bind_pipeline(self.raw, bind_point, pipeline.raw()) };
        if !declared.is_empty() {
            let writes = &writes[..declared.len()];
            let layout = pipeline.layout.raw;
            // SAFETY: there is one write of the right kind for each binding of the layout, and each resource is tracked.
            unsafe { self.gpu.push_descriptor.cmd_push_descriptor_set(self.raw, bind_point, layout, 0, writes) };
        }
    }

    fn describe(&self, resource: Resource) -> Descriptor {
        let limits = &self.gpu.adapter.limits;
        match resource {
            Resource::Uniforms(buffer) => {
                assert!(buffer.size_bytes() <= limits.max_uniform_buffer_range as usize);
                whole_buffer(Kind::UNIFORM_BUFFER, self.use_host_buffer(buffer))
            }
            Resource::Table(buffer) => self.describe_storage(buffer, Usage::ShaderRead),
            Resource::HostTable(buffer) => {
                assert!(buffer.size_bytes() <= limits.max_storage_buffer_range as usize);
                whole_buffer(Kind::STORAGE_BUFFER, self.use_host_buffer(buffer))
            }
            Resource::StorageBuffer(buffer) => self.describe_storage(buffer, Usage::Storage),
            Resource::Sampled(image, sampler) => {
                self.check_owner(&sampler.0.gpu);
                let info = self.describe_image(image, Usage::ShaderRead).sampler(sampler.0.raw);
                Descriptor { kind: Kind::COMBINED_IMAGE_SAMPLER, buffer: None, image: Some(info) }
            }
            Resource::StorageImage(image) => {
                let view = image.storage_view.as_ref().unwrap_or(&image.view);
                let info = self.describe_image(image, Usage::Storage).image_view(view.raw);
                Descriptor { kind: Kind::STORAGE_IMAGE, buffer: None, image: Some(info) }
            }
        }
    }

    fn describe_storage(&self, buffer: &Buffer, usage: Usage) -> Descriptor {
        assert!(buffer.size_bytes() <= self.gpu.adapter.limits.max_storage_buffer_range as usize);
        whole_buffer(Kind::STORAGE_BUFFER, self.use_buffer(buffer, usage))
    }

    fn describe_image(&self, image: &Image, usage: Usage) -> vk::DescriptorImageInfo {
        vk::DescriptorImageInfo::default().image_view(image.view.raw).image_layout(self.use_image(image, usage))
    }

    /// Does nothing for `()`, the push constants of a pipeline that has none.
    pub(super) fn push<Push: bytemuck::Pod>(&self, pipeline: &Pipeline, constants: &Push) {
        if size_of::<Push>() > 0 {
            let bytes = bytemuck::bytes_of(constants);
            // SAFETY: a pipeline's type names its push constants, and its layout has one range of that size.
            unsafe { self.gpu.raw.cmd_push_constants(self.raw, pipeline.layout.raw, pipeline.stages, 0, bytes) }
        }
    }
}

fn whole_buffer(kind: Kind, buffer: vk::Buffer) -> Descriptor {
    let info = vk::DescriptorBufferInfo::default().buffer(buffer).range(vk::WHOLE_SIZE);
    Descriptor { kind, buffer: Some(info), image: None }
}
