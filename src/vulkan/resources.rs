//! Buffers, images and samplers.

use std::rc::Rc;

use anyhow::Result;
use ash::vk;
use glam::UVec2;
pub use gpu_allocator::MemoryLocation as Memory;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme};

use super::{Gpu, Owned};

struct Backing {
    allocation: Allocation,
    gpu: Rc<Gpu>,
}

impl Backing {
    fn new(
        gpu: &Rc<Gpu>,
        name: &str,
        requirements: vk::MemoryRequirements,
        location: Memory,
        linear: bool,
    ) -> Result<Self> {
        let allocation_scheme = AllocationScheme::GpuAllocatorManaged;
        let description = AllocationCreateDesc { name, requirements, location, linear, allocation_scheme };
        Ok(Self { allocation: gpu.allocator.borrow_mut().allocate(&description)?, gpu: gpu.clone() })
    }
}

impl Drop for Backing {
    fn drop(&mut self) {
        self.gpu.allocator.borrow_mut().free(std::mem::take(&mut self.allocation)).ok();
    }
}

pub struct Buffer {
    handle: Owned<vk::Buffer>,
    backing: Backing,
    pub size: usize,
}

impl Buffer {
    pub fn new(gpu: &Rc<Gpu>, name: &str, size: usize, usage: vk::BufferUsageFlags, memory: Memory) -> Result<Self> {
        let info = vk::BufferCreateInfo::default().size(size.max(4) as u64).usage(usage);
        // SAFETY: the buffer is new, and is bound once to memory that meets its requirements.
        unsafe {
            let handle = gpu.own(gpu.raw.create_buffer(&info, None)?, ash::Device::destroy_buffer, name);
            let backing = Backing::new(gpu, name, gpu.raw.get_buffer_memory_requirements(handle.raw), memory, true)?;
            gpu.raw.bind_buffer_memory(handle.raw, backing.allocation.memory(), backing.allocation.offset())?;
            Ok(Self { handle, backing, size })
        }
    }

    pub fn raw(&self) -> vk::Buffer {
        self.handle.raw
    }

    /// The memory of a host-visible buffer, which no frame in flight may be using. It is coherent.
    pub fn bytes(&mut self) -> &mut [u8] {
        &mut self.backing.allocation.mapped_slice_mut().expect("the buffer is host visible")[..self.size]
    }
}

#[derive(Clone, Copy)]
pub struct ImageDescription {
    pub format: vk::Format,
    pub size: UVec2,
    /// `None` for a plain 2D image.
    pub layers: Option<u32>,
    pub usage: vk::ImageUsageFlags,
}

pub struct Image {
    view: Owned<vk::ImageView>,
    handle: Owned<vk::Image>,
    _backing: Backing,
    pub size: UVec2,
    pub(super) aspect: vk::ImageAspectFlags,
}

impl Image {
    pub fn new(
        gpu: &Rc<Gpu>,
        name: &str,
        ImageDescription { format, size, layers, usage }: ImageDescription,
    ) -> Result<Self> {
        let aspect =
            if format == vk::Format::D32_SFLOAT { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR };
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format)
            .extent(vk::Extent3D { width: size.x, height: size.y, depth: 1 })
            .mip_levels(1)
            .array_layers(layers.unwrap_or(1))
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(usage);
        let view_type = if layers.is_some() { vk::ImageViewType::TYPE_2D_ARRAY } else { vk::ImageViewType::TYPE_2D };
        // SAFETY: the image is new, and is bound once to memory that meets its requirements before it gets a view.
        unsafe {
            let handle = gpu.own(gpu.raw.create_image(&info, None)?, ash::Device::destroy_image, name);
            let backing =
                Backing::new(gpu, name, gpu.raw.get_image_memory_requirements(handle.raw), Memory::GpuOnly, false)?;
            gpu.raw.bind_image_memory(handle.raw, backing.allocation.memory(), backing.allocation.offset())?;
            let info = vk::ImageViewCreateInfo::default()
                .image(handle.raw)
                .view_type(view_type)
                .format(format)
                .subresource_range(all_layers(aspect));
            let view = gpu.own(gpu.raw.create_image_view(&info, None)?, ash::Device::destroy_image_view, name);
            Ok(Self { view, handle, _backing: backing, size, aspect })
        }
    }

    pub fn raw(&self) -> vk::Image {
        self.handle.raw
    }

    pub(super) fn view(&self) -> vk::ImageView {
        self.view.raw
    }
}

pub(super) fn all_layers(aspect: vk::ImageAspectFlags) -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange::default().aspect_mask(aspect).level_count(1).layer_count(vk::REMAINING_ARRAY_LAYERS)
}

/// Clamps to the edge. Anisotropy over 1 is used as far as the GPU has it.
pub fn sampler(gpu: &Rc<Gpu>, name: &str, filter: vk::Filter, anisotropy: f32) -> Result<Owned<vk::Sampler>> {
    let info = vk::SamplerCreateInfo::default()
        .mag_filter(filter)
        .min_filter(filter)
        .address_mode_u(vk::SamplerAddressMode::CLAMP_TO_EDGE)
        .address_mode_v(vk::SamplerAddressMode::CLAMP_TO_EDGE)
        // Lavapipe's anisotropic filter blurs magnified texels, and is very slow.
        .anisotropy_enable(
            anisotropy > 1.0 && gpu.adapter.features.sampler_anisotropy == vk::TRUE && !gpu.adapter.is_software(),
        )
        .max_anisotropy(anisotropy.min(gpu.adapter.limits.max_sampler_anisotropy));
    // SAFETY: anisotropy is asked for only within the enabled feature and its limit.
    Ok(gpu.own(unsafe { gpu.raw.create_sampler(&info, None) }?, ash::Device::destroy_sampler, name))
}
