//! The host's images: those of its window, and a depth buffer of their size.

use anyhow::{Context, Result};
use ash::vk::{self, AccessFlags2 as Access, ImageLayout as Layout, PipelineStageFlags2 as Stage};

use crate::gpu::Gpu;
use crate::whole;

pub const DEPTH_FORMAT: vk::Format = vk::Format::D32_SFLOAT;

#[derive(Clone, Copy)]
pub struct WindowImage {
    index: u32,
    raw: vk::Image,
    pub view: vk::ImageView,
    /// Presenting waits for it.
    pub drawn: vk::Semaphore,
}

pub struct Swapchain {
    device: ash::Device,
    functions: ash::khr::swapchain::Device,
    raw: vk::SwapchainKHR,
    pub size: [u32; 2],
    images: Vec<WindowImage>,
    depth: vk::Image,
    depth_memory: vk::DeviceMemory,
    pub depth_view: vk::ImageView,
    is_outdated: bool,
}

impl Swapchain {
    pub fn new(gpu: &Gpu, [width, height]: [u32; 2], old: Option<&Self>) -> Result<Self> {
        let device = gpu.device.clone();
        let functions = ash::khr::swapchain::Device::new(&gpu.instance, &device);
        // SAFETY: these calls only make objects on a live device, within what its surface allows.
        unsafe {
            let allowed = gpu.surfaces.get_physical_device_surface_capabilities(gpu.physical_device, gpu.surface)?;
            let extent = if allowed.current_extent.width == u32::MAX {
                vk::Extent2D { width, height }
            } else {
                allowed.current_extent
            };
            let info = vk::SwapchainCreateInfoKHR::default()
                .surface(gpu.surface)
                .min_image_count(allowed.min_image_count)
                .image_format(gpu.color_format)
                .image_extent(extent)
                .image_array_layers(1)
                .image_usage(vk::ImageUsageFlags::COLOR_ATTACHMENT)
                .pre_transform(allowed.current_transform)
                .composite_alpha(vk::CompositeAlphaFlagsKHR::OPAQUE)
                .present_mode(vk::PresentModeKHR::FIFO)
                .old_swapchain(old.map(|old| old.raw).unwrap_or_default());
            let raw = functions.create_swapchain(&info, None)?;
            let mut images = Vec::new();
            for (index, raw) in (0..).zip(functions.get_swapchain_images(raw)?) {
                let view = view_of(&device, raw, gpu.color_format, vk::ImageAspectFlags::COLOR)?;
                images.push(WindowImage {
                    index,
                    raw,
                    view,
                    drawn: device.create_semaphore(&Default::default(), None)?,
                });
            }
            let (depth, depth_memory) = depth_buffer(gpu, extent)?;
            let depth_view = view_of(&device, depth, DEPTH_FORMAT, vk::ImageAspectFlags::DEPTH)?;
            let size = [extent.width, extent.height];
            Ok(Self { device, functions, raw, size, images, depth, depth_memory, depth_view, is_outdated: false })
        }
    }

    pub fn is_outdated_for(&self, size: [u32; 2]) -> bool {
        self.is_outdated || size != self.size
    }

    /// `None` if the window has changed.
    pub fn acquire(&mut self, acquired: vk::Semaphore) -> Result<Option<WindowImage>> {
        // SAFETY: the semaphore's last frame has finished.
        match unsafe { self.functions.acquire_next_image(self.raw, u64::MAX, acquired, vk::Fence::null()) } {
            Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => self.is_outdated = true,
            outcome => return Ok(Some(self.images[outcome?.0 as usize])),
        }
        Ok(None)
    }

    /// Gives both images their attachment layouts.
    pub fn start_drawing(&self, commands: vk::CommandBuffer, image: WindowImage) {
        let tests = Stage::EARLY_FRAGMENT_TESTS | Stage::LATE_FRAGMENT_TESTS;
        let depth = vk::ImageMemoryBarrier2::default()
            .image(self.depth)
            .subresource_range(whole(vk::ImageAspectFlags::DEPTH))
            .src_stage_mask(tests)
            .src_access_mask(Access::DEPTH_STENCIL_ATTACHMENT_WRITE)
            .dst_stage_mask(tests)
            .dst_access_mask(Access::DEPTH_STENCIL_ATTACHMENT_READ | Access::DEPTH_STENCIL_ATTACHMENT_WRITE)
            .new_layout(Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL);
        let color = color_barrier(image)
            .dst_stage_mask(Stage::COLOR_ATTACHMENT_OUTPUT)
            .dst_access_mask(Access::COLOR_ATTACHMENT_WRITE)
            .new_layout(Layout::COLOR_ATTACHMENT_OPTIMAL);
        self.barrier(commands, &[color, depth]);
    }

    pub fn finish_drawing(&self, commands: vk::CommandBuffer, image: WindowImage) {
        let color = color_barrier(image)
            .src_access_mask(Access::COLOR_ATTACHMENT_WRITE)
            .old_layout(Layout::COLOR_ATTACHMENT_OPTIMAL)
            .new_layout(Layout::PRESENT_SRC_KHR);
        self.barrier(commands, &[color]);
    }

    pub fn present(&mut self, queue: vk::Queue, image: WindowImage) -> Result<()> {
        let info = vk::PresentInfoKHR::default()
            .wait_semaphores(std::slice::from_ref(&image.drawn))
            .swapchains(std::slice::from_ref(&self.raw))
            .image_indices(std::slice::from_ref(&image.index));
        // SAFETY: the image was acquired, and the frame that draws it has been submitted.
        self.is_outdated = match unsafe { self.functions.queue_present(queue, &info) } {
            Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => true,
            is_suboptimal => is_suboptimal?,
        };
        Ok(())
    }

    fn barrier(&self, commands: vk::CommandBuffer, barriers: &[vk::ImageMemoryBarrier2]) {
        // SAFETY: the buffer is recording, outside any rendering.
        unsafe {
            self.device.cmd_pipeline_barrier2(commands, &vk::DependencyInfo::default().image_memory_barriers(barriers))
        }
    }
}

fn color_barrier(image: WindowImage) -> vk::ImageMemoryBarrier2<'static> {
    vk::ImageMemoryBarrier2::default()
        .image(image.raw)
        .subresource_range(whole(vk::ImageAspectFlags::COLOR))
        .src_stage_mask(Stage::COLOR_ATTACHMENT_OUTPUT)
}

fn view_of(
    device: &ash::Device,
    image: vk::Image,
    format: vk::Format,
    aspect: vk::ImageAspectFlags,
) -> Result<vk::ImageView> {
    let info = vk::ImageViewCreateInfo::default().image(image).view_type(vk::ImageViewType::TYPE_2D).format(format);
    // SAFETY: the image has memory, and this format.
    Ok(unsafe { device.create_image_view(&info.subresource_range(whole(aspect)), None) }?)
}

fn depth_buffer(gpu: &Gpu, extent: vk::Extent2D) -> Result<(vk::Image, vk::DeviceMemory)> {
    let device = &gpu.device;
    let info = vk::ImageCreateInfo::default()
        .image_type(vk::ImageType::TYPE_2D)
        .format(DEPTH_FORMAT)
        .extent(extent.into())
        .mip_levels(1)
        .array_layers(1)
        .samples(vk::SampleCountFlags::TYPE_1)
        .usage(vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT);
    // SAFETY: the memory has the size and a type that the image asks for.
    unsafe {
        let image = device.create_image(&info, None)?;
        let needed = device.get_image_memory_requirements(image);
        let kinds = gpu.instance.get_physical_device_memory_properties(gpu.physical_device).memory_types;
        let is_on_gpu = |kind: u32| kinds[kind as usize].property_flags.contains(vk::MemoryPropertyFlags::DEVICE_LOCAL);
        let kind = (0..32)
            .find(|&kind| needed.memory_type_bits >> kind & 1 == 1 && is_on_gpu(kind))
            .context("no memory suits depth")?;
        let memory = device.allocate_memory(
            &vk::MemoryAllocateInfo::default().allocation_size(needed.size).memory_type_index(kind),
            None,
        )?;
        device.bind_image_memory(image, memory, 0)?;
        Ok((image, memory))
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        // SAFETY: the device is idle.
        unsafe {
            for image in &self.images {
                self.device.destroy_image_view(image.view, None);
                self.device.destroy_semaphore(image.drawn, None);
            }
            self.functions.destroy_swapchain(self.raw, None);
            self.device.destroy_image_view(self.depth_view, None);
            self.device.destroy_image(self.depth, None);
            self.device.free_memory(self.depth_memory, None);
        }
    }
}
