//! Images and samplers.

use std::rc::Rc;

use anyhow::{Result, bail};
use ash::vk;
use glam::UVec2;
use gpu_allocator::MemoryLocation;

use super::memory::Memory;
use super::{Gpu, Owned, Tracker, Usage, all_layers};

const MOST_ANISOTROPY: f32 = 8.0;

#[derive(Clone, Copy)]
pub struct ImageDescription {
    pub format: vk::Format,
    pub size: UVec2,
    /// `None` for a plain 2D image, rather than an array.
    pub layers: Option<u32>,
    /// The slices of a 3D image, which has neither layers nor mip levels.
    pub depth: Option<u32>,
    /// Whether it has every mip level, down to one texel.
    pub has_mips: bool,
    /// All that it will be used for.
    pub usages: &'static [Usage],
    /// Another format of the same size, in which [`Usage::Storage`] sees the same bits.
    pub storage_format: Option<vk::Format>,
}

impl ImageDescription {
    pub const fn plain(format: vk::Format, size: UVec2, usages: &'static [Usage]) -> Self {
        Self { format, size, layers: None, depth: None, has_mips: false, usages, storage_format: None }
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

    fn types(&self) -> (vk::ImageType, vk::ImageViewType) {
        match (self.depth, self.layers) {
            (Some(_), _) => (vk::ImageType::TYPE_3D, vk::ImageViewType::TYPE_3D),
            (None, Some(_)) => (vk::ImageType::TYPE_2D, vk::ImageViewType::TYPE_2D_ARRAY),
            (None, None) => (vk::ImageType::TYPE_2D, vk::ImageViewType::TYPE_2D),
        }
    }

    pub(super) fn mip_extent(&self, mip: u32) -> vk::Extent3D {
        let size = (self.size >> mip).max(UVec2::ONE);
        vk::Extent3D { width: size.x, height: size.y, depth: self.depth.unwrap_or(1) }
    }

    pub(super) fn layer_count(&self) -> u32 {
        self.layers.unwrap_or(1)
    }

    pub(super) fn mip_count(&self) -> u32 {
        if self.has_mips { self.size.max_element().ilog2() + 1 } else { 1 }
    }

    pub(super) fn aspect(&self) -> vk::ImageAspectFlags {
        match self.format {
            vk::Format::D32_SFLOAT => vk::ImageAspectFlags::DEPTH,
            _ => vk::ImageAspectFlags::COLOR,
        }
    }

    /// The size of one mip level of one layer, tightly packed.
    pub(super) fn mip_bytes(&self, mip: u32) -> usize {
        let vk::Extent3D { width, height, depth } = self.mip_extent(mip);
        width as usize * height as usize * depth as usize * format_bytes(self.format)
    }

    /// The size of one layer, with its mip levels in order.
    pub fn layer_bytes(&self) -> usize {
        (0..self.mip_count()).map(|mip| self.mip_bytes(mip)).sum()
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
                self.types().0,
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
        assert!(!self.has_mips || usages == [Usage::CopyTarget, Usage::ShaderRead], "mip levels are only sampled");
        assert!(self.depth.is_none_or(|depth| depth <= supported.max_extent.depth && layers == 1 && !self.has_mips));
        if layers > supported.max_array_layers {
            bail!(
                "the image {name:?} would have {layers} layers, and {gpu_name} allows {}",
                supported.max_array_layers
            );
        }
        Ok(())
    }
}

/// The size of a texel or a vertex attribute.
pub(super) fn format_bytes(format: vk::Format) -> usize {
    use vk::Format;
    match format {
        Format::R8_UNORM => 1,
        Format::R8G8B8A8_UNORM | Format::R8G8B8A8_SRGB | Format::R32_SFLOAT | Format::D32_SFLOAT => 4,
        Format::R32_UINT | Format::R16G16_SFLOAT => 4,
        Format::R16G16B16A16_SFLOAT | Format::R32G32_SFLOAT => 8,
        Format::R32G32B32A32_SFLOAT => 16,
        _ => panic!("the size of {format:?} is not listed"),
    }
}

/// A 2D image, an array of them, or a 3D image.
pub struct Image {
    pub(super) view: Owned<vk::ImageView>,
    /// Where the description has a `storage_format`.
    pub(super) storage_view: Option<Owned<vk::ImageView>>,
    pub(super) handle: Owned<vk::Image>,
    memory: Memory,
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
        let (image_type, view_type) = description.types();
        let info = vk::ImageCreateInfo::default()
            .flags(description.create_flags())
            .image_type(image_type)
            .format(description.format)
            .extent(description.mip_extent(0))
            .mip_levels(description.mip_count())
            .array_layers(description.layer_count())
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(description.flags());
        // SAFETY: the format, size, layers and flags were just checked against the device's.
        let raw = unsafe { gpu.raw.create_image(&info, None) }?;
        let handle = gpu.own(raw, ash::Device::destroy_image, name);
        // SAFETY: the image belongs to this device.
        let requirements = unsafe { gpu.raw.get_image_memory_requirements(raw) };
        let memory = Memory::new(gpu, name, requirements, MemoryLocation::GpuOnly, Some(raw))?;
        // SAFETY: the image is unbound, and the memory meets its requirements and lives as long.
        unsafe { gpu.raw.bind_image_memory(raw, memory.allocation.memory(), memory.allocation.offset()) }?;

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
        Ok(Self { view, storage_view, handle, memory, description, tracker: Tracker::new() })
    }

    /// With the padding that this GPU gives it.
    pub fn size_bytes(&self) -> u64 {
        self.memory.allocation.size()
    }

    pub fn size(&self) -> UVec2 {
        self.description.size
    }
}

pub(super) fn extent(size: UVec2) -> vk::Extent2D {
    vk::Extent2D { width: size.x, height: size.y }
}

pub struct Sampler(pub(super) Owned<vk::Sampler>);

impl Sampler {
    /// Like the next two, it clamps to the edge and reads only the first mip level.
    pub fn nearest(gpu: &Rc<Gpu>) -> Result<Self> {
        Self::new(gpu, "nearest", filtered(vk::Filter::NEAREST, vk::SamplerAddressMode::CLAMP_TO_EDGE))
    }

    pub fn linear(gpu: &Rc<Gpu>) -> Result<Self> {
        Self::new(gpu, "linear", filtered(vk::Filter::LINEAR, vk::SamplerAddressMode::CLAMP_TO_EDGE))
    }

    pub fn anisotropic(gpu: &Rc<Gpu>) -> Result<Self> {
        Self::new(gpu, "anisotropic", anisotropic(gpu, vk::SamplerAddressMode::CLAMP_TO_EDGE))
    }

    /// Anisotropic, and between mip levels.
    pub fn mipmapped(gpu: &Rc<Gpu>, repeats: bool) -> Result<Self> {
        let edges = if repeats { vk::SamplerAddressMode::REPEAT } else { vk::SamplerAddressMode::CLAMP_TO_EDGE };
        let info = anisotropic(gpu, edges).mipmap_mode(vk::SamplerMipmapMode::LINEAR).max_lod(vk::LOD_CLAMP_NONE);
        Self::new(gpu, "mipmapped", info)
    }

    fn new(gpu: &Rc<Gpu>, name: &str, info: vk::SamplerCreateInfo) -> Result<Self> {
        // SAFETY: anisotropy is asked for only where its feature is enabled, and within its limit.
        let raw = unsafe { gpu.raw.create_sampler(&info, None) }?;
        Ok(Self(gpu.own(raw, ash::Device::destroy_sampler, name)))
    }
}

fn filtered(filter: vk::Filter, edges: vk::SamplerAddressMode) -> vk::SamplerCreateInfo<'static> {
    vk::SamplerCreateInfo::default()
        .mag_filter(filter)
        .min_filter(filter)
        .address_mode_u(edges)
        .address_mode_v(edges)
        .address_mode_w(edges)
}

/// As anisotropic as the GPU can be, up to `MOST_ANISOTROPY`.
fn anisotropic(gpu: &Gpu, edges: vk::SamplerAddressMode) -> vk::SamplerCreateInfo<'static> {
    let adapter = &gpu.adapter;
    // Lavapipe's anisotropic filter blurs magnified texels, and is very slow.
    let is_usable = adapter.features.sampler_anisotropy == vk::TRUE && !adapter.is_software();
    let anisotropy = if is_usable { MOST_ANISOTROPY.min(adapter.limits.max_sampler_anisotropy) } else { 1.0 };
    filtered(vk::Filter::LINEAR, edges).anisotropy_enable(is_usable).max_anisotropy(anisotropy)
}
