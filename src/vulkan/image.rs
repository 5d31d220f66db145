//! Images and samplers.

use std::rc::Rc;

use anyhow::{Result, bail};
use ash::vk;
use glam::UVec2;
use gpu_allocator::MemoryLocation;

use super::device::Owned;
use super::memory::Memory;
use super::usage::Tracker;
use super::{Gpu, Usage};

#[derive(Clone, Copy)]
pub struct ImageDescription {
    pub format: vk::Format,
    pub size: UVec2,
    /// `None` for a plain 2D image, rather than an array.
    pub layers: Option<u32>,
    /// All that it will be used for.
    pub usages: &'static [Usage],
    /// Another format of the same size, in which [`Usage::Storage`] sees the same bits.
    pub storage_format: Option<vk::Format>,
}

impl ImageDescription {
    pub const fn plain(format: vk::Format, size: UVec2, usages: &'static [Usage]) -> Self {
        Self { format, size, layers: None, usages, storage_format: None }
    }

    pub const fn array(format: vk::Format, size: UVec2, layers: u32, usages: &'static [Usage]) -> Self {
        Self { layers: Some(layers), ..Self::plain(format, size, usages) }
    }

    fn create_flags(&self) -> vk::ImageCreateFlags {
        match self.storage_format {
            Some(_) => vk::ImageCreateFlags::MUTABLE_FORMAT,
            None => vk::ImageCreateFlags::empty(),
        }
    }

    fn flags(&self) -> vk::ImageUsageFlags {
        self.usages.iter().fold(vk::ImageUsageFlags::empty(), |flags, usage| flags | usage.image_flag())
    }

    pub(super) fn layer_count(&self) -> u32 {
        self.layers.unwrap_or(1)
    }

    pub(super) fn aspect(&self) -> vk::ImageAspectFlags {
        match self.format {
            vk::Format::D32_SFLOAT => vk::ImageAspectFlags::DEPTH,
            _ => vk::ImageAspectFlags::COLOR,
        }
    }

    /// Of one layer, tightly packed.
    pub fn layer_bytes(&self) -> usize {
        self.size.x as usize * self.size.y as usize * format_bytes(self.format)
    }

    /// Says what the GPU lacks, where making the image would be undefined.
    fn check(&self, gpu: &Gpu, name: &str) -> Result<()> {
        let Self { format, size, usages, .. } = *self;
        let layers = self.layer_count();
        assert!(size.min_element() > 0 && layers > 0 && !self.flags().is_empty(), "the image {name:?} is empty");
        let adapter = &gpu.adapter;
        let gpu_name = &adapter.summary().name;
        // SAFETY: the device came from this instance, and the flags are not empty.
        let supported = unsafe {
            adapter.instance.raw.get_physical_device_image_format_properties(
                adapter.raw,
                format,
                vk::ImageType::TYPE_2D,
                vk::ImageTiling::OPTIMAL,
                self.flags(),
                self.create_flags(),
            )
        };
        let Ok(supported) = supported else {
            bail!("{gpu_name} cannot use {format:?} as {usages:?}, which the image {name:?} needs")
        };
        let mut largest = UVec2::new(supported.max_extent.width, supported.max_extent.height);
        if usages.contains(&Usage::ColorTarget) || usages.contains(&Usage::DepthTarget) {
            let limits = &adapter.limits;
            largest = largest.min(UVec2::new(limits.max_framebuffer_width, limits.max_framebuffer_height));
        }
        if size.cmpgt(largest).any() {
            bail!("the image {name:?} would be {size} pixels, and {gpu_name} allows {largest}; choose a smaller size");
        }
        if layers > supported.max_array_layers {
            bail!(
                "the image {name:?} would have {layers} layers, and {gpu_name} allows {}",
                supported.max_array_layers
            );
        }
        Ok(())
    }
}

/// Of a texel or a vertex attribute.
pub(super) fn format_bytes(format: vk::Format) -> usize {
    use vk::Format;
    match format {
        Format::R8G8B8A8_UNORM | Format::R8G8B8A8_SRGB | Format::R32_SFLOAT | Format::D32_SFLOAT => 4,
        Format::R32_UINT => 4,
        Format::R16G16B16A16_SFLOAT | Format::R32G32_SFLOAT => 8,
        Format::R32G32B32A32_SFLOAT => 16,
        _ => panic!("the size of {format:?} is not listed"),
    }
}

/// A 2D image or an array of them, with one mip level.
pub struct Image {
    pub(super) view: Owned<vk::ImageView>,
    /// Where the description has a `storage_format`.
    pub(super) storage_view: Option<Owned<vk::ImageView>>,
    pub(super) handle: Owned<vk::Image>,
    _memory: Memory,
    pub(super) description: ImageDescription,
    pub(super) tracker: Tracker,
}

impl Image {
    pub fn new(gpu: &Rc<Gpu>, name: &str, description: ImageDescription) -> Result<Self> {
        description.check(gpu, name)?;
        if let Some(format) = description.storage_format {
            assert!(description.aspect() == vk::ImageAspectFlags::COLOR);
            assert_eq!(format_bytes(format), format_bytes(description.format));
            ImageDescription { format, ..description }.check(gpu, name)?;
        }
        let info = vk::ImageCreateInfo::default()
            .flags(description.create_flags())
            .image_type(vk::ImageType::TYPE_2D)
            .format(description.format)
            .extent(extent(description.size).into())
            .mip_levels(1)
            .array_layers(description.layer_count())
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(description.flags());
        // SAFETY: the format, size, layers and flags were just checked against the device's.
        let raw = unsafe { gpu.raw.create_image(&info, None) }?;
        let handle = gpu.own(raw, ash::Device::destroy_image, name);
        // SAFETY: the image belongs to this device.
        let requirements = unsafe { gpu.raw.get_image_memory_requirements(raw) };
        let memory = Memory::new(gpu, name, requirements, MemoryLocation::GpuOnly, false)?;
        // SAFETY: the image is unbound, and the memory meets its requirements and lives as long.
        unsafe { gpu.raw.bind_image_memory(raw, memory.allocation.memory(), memory.allocation.offset()) }?;

        let view_type = match description.layers {
            Some(_) => vk::ImageViewType::TYPE_2D_ARRAY,
            None => vk::ImageViewType::TYPE_2D,
        };
        let view_as = |format| {
            let info = vk::ImageViewCreateInfo::default()
                .image(raw)
                .view_type(view_type)
                .format(format)
                .subresource_range(all_layers(description.aspect()));
            // SAFETY: the image is bound, and the view has its layers and one of the formats that were checked.
            let view = unsafe { gpu.raw.create_image_view(&info, None) }?;
            anyhow::Ok(gpu.own(view, ash::Device::destroy_image_view, name))
        };
        let view = view_as(description.format)?;
        let storage_view = description.storage_format.map(view_as).transpose()?;
        Ok(Self { view, storage_view, handle, _memory: memory, description, tracker: Tracker::new() })
    }

    pub fn size(&self) -> UVec2 {
        self.description.size
    }
}

pub(super) fn extent(size: UVec2) -> vk::Extent2D {
    vk::Extent2D { width: size.x, height: size.y }
}

pub(super) fn all_layers(aspect: vk::ImageAspectFlags) -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange::default().aspect_mask(aspect).level_count(1).layer_count(vk::REMAINING_ARRAY_LAYERS)
}

/// Clamps to the edge.
pub struct Sampler(pub(super) Owned<vk::Sampler>);

impl Sampler {
    pub fn nearest(gpu: &Rc<Gpu>) -> Result<Self> {
        Self::new(gpu, "nearest", vk::Filter::NEAREST, None)
    }

    pub fn linear(gpu: &Rc<Gpu>) -> Result<Self> {
        Self::new(gpu, "linear", vk::Filter::LINEAR, None)
    }

    /// As anisotropic as the GPU can be, up to `most`.
    pub fn anisotropic(gpu: &Rc<Gpu>, most: f32) -> Result<Self> {
        let adapter = &gpu.adapter;
        // Lavapipe's anisotropic filter blurs magnified texels, and is very slow.
        let is_usable = adapter.features.sampler_anisotropy == vk::TRUE && !adapter.is_software();
        let anisotropy = is_usable.then(|| most.clamp(1.0, adapter.limits.max_sampler_anisotropy));
        Self::new(gpu, "anisotropic", vk::Filter::LINEAR, anisotropy)
    }

    fn new(gpu: &Rc<Gpu>, name: &str, filter: vk::Filter, anisotropy: Option<f32>) -> Result<Self> {
        let info = vk::SamplerCreateInfo::default()
            .mag_filter(filter)
            .min_filter(filter)
            .address_mode_u(vk::SamplerAddressMode::CLAMP_TO_EDGE)
            .address_mode_v(vk::SamplerAddressMode::CLAMP_TO_EDGE)
            .address_mode_w(vk::SamplerAddressMode::CLAMP_TO_EDGE)
            .anisotropy_enable(anisotropy.is_some())
            .max_anisotropy(anisotropy.unwrap_or(1.0));
        // SAFETY: anisotropy is asked for only where its feature is enabled, and within its limit.
        let raw = unsafe { gpu.raw.create_sampler(&info, None) }?;
        Ok(Self(gpu.own(raw, ash::Device::destroy_sampler, name)))
    }
}
