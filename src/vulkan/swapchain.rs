//! A window's surface and swapchain.

use std::rc::Rc;

use anyhow::{Context, Result};
use ash::vk;
use glam::UVec2;
use raw_window_handle::{HasDisplayHandle, HasWindowHandle};

use super::{Gpu, Instance, Owned};
use crate::error::refuse;
use crate::scene::{Choice, GpuSettings, PresentMode};

/// A compositor may hold every image of a hidden window for good, so acquiring gives up and tries later.
const ACQUIRE_TIMEOUT_NS: u64 = 250_000_000;

pub trait Window: HasDisplayHandle + HasWindowHandle {}
impl<T: HasDisplayHandle + HasWindowHandle> Window for T {}

struct Surface {
    raw: vk::SurfaceKHR,
    functions: ash::khr::surface::Instance,
    instance: Rc<Instance>,
    window: Rc<dyn Window>,
}

impl Surface {
    fn new(instance: Rc<Instance>, window: Rc<dyn Window>) -> Result<Self> {
        let (display, handle) = (window.display_handle()?.as_raw(), window.window_handle()?.as_raw());
        // SAFETY: the instance was made for this display, and the surface holds the window alive.
        let raw = unsafe { ash_window::create_surface(&instance.entry, &instance.raw, display, handle, None) }?;
        Ok(Self { raw, functions: ash::khr::surface::Instance::new(&instance.entry, &instance.raw), instance, window })
    }
}

impl Drop for Surface {
    fn drop(&mut self) {
        // SAFETY: its swapchain is destroyed first.
        unsafe { self.functions.destroy_surface(self.raw, None) }
    }
}

/// An image to draw into and present.
pub struct Acquired {
    pub size: UVec2,
    pub(super) image: vk::Image,
    pub(super) available: vk::Semaphore,
    pub(super) drawn: vk::Semaphore,
    index: u32,
}

pub struct Swapchain {
    pub gpu: Rc<Gpu>,
    pub present_mode: PresentMode,
    raw: vk::SwapchainKHR,
    functions: ash::khr::swapchain::Device,
    /// Each with the semaphore that its presentation waits for. Only acquiring an image again shows that
    /// wait to be over, so these cannot be one a frame in flight.
    images: Vec<(vk::Image, Owned<vk::Semaphore>)>,
    /// One for each frame in flight.
    available: Vec<Owned<vk::Semaphore>>,
    size: UVec2,
    /// The window size and the mode that the swapchain suits, if it is sound.
    made_for: Option<(UVec2, PresentMode)>,
    surface_lost: bool,
    surface: Option<Surface>,
}

impl Swapchain {
    /// Also opens the GPU, which must suit the window.
    pub fn new(window: Rc<dyn Window>, settings: &GpuSettings) -> Result<Self> {
        let instance = Instance::new(settings.validation, Some(window.display_handle()?.as_raw()))?;
        let surface = Surface::new(instance.clone(), window)?;
        let gpu = Gpu::new(instance.clone(), settings.device.as_ref(), Some(surface.raw))?;
        Ok(Self {
            functions: ash::khr::swapchain::Device::new(&instance.raw, &gpu.raw),
            gpu,
            present_mode: settings.present_mode,
            raw: vk::SwapchainKHR::null(),
            images: Vec::new(),
            available: Vec::new(),
            size: UVec2::ZERO,
            made_for: None,
            surface_lost: false,
            surface: Some(surface),
        })
    }

    /// `None` if there is nothing to draw into for now. `slot` is the frame in flight that has just been waited for.
    pub fn acquire(&mut self, window_size: UVec2, slot: usize) -> Result<Option<Acquired>> {
        // Wayland never calls a swapchain out of date, so the size is compared too.
        if self.made_for != Some((window_size, self.present_mode)) && !self.rebuild(window_size)? {
            return Ok(None);
        }
        while self.available.len() <= slot {
            self.available.push(
                self.gpu
                    .semaphore(vk::SemaphoreType::BINARY, &format!("frame {} image available", self.available.len()))?,
            );
        }
        let available = self.available[slot].raw;
        // SAFETY: the slot's last frame, which waited for this semaphore, has finished.
        let outcome =
            unsafe { self.functions.acquire_next_image(self.raw, ACQUIRE_TIMEOUT_NS, available, vk::Fence::null()) };
        Ok(self.survive(outcome)?.map(|(index, _suboptimal)| {
            let (image, drawn) = &self.images[index as usize];
            Acquired { size: self.size, image: *image, available, drawn: drawn.raw, index }
        }))
    }

    pub fn present(&mut self, image: Acquired) -> Result<()> {
        let (waits, swapchains, indices) = ([image.drawn], [self.raw], [image.index]);
        let info =
            vk::PresentInfoKHR::default().wait_semaphores(&waits).swapchains(&swapchains).image_indices(&indices);
        // SAFETY: the image was acquired, and a submitted frame signals the semaphore.
        let outcome = unsafe { self.functions.queue_present(self.gpu.queue, &info) };
        if self.survive(outcome)? == Some(true) {
            self.made_for = None;
        }
        Ok(())
    }

    /// Turns the failures that a new swapchain or surface cures into "not this frame".
    fn survive<T>(&mut self, outcome: Result<T, vk::Result>) -> Result<Option<T>> {
        match outcome {
            Ok(value) => return Ok(Some(value)),
            Err(vk::Result::TIMEOUT | vk::Result::NOT_READY) => {}
            Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => self.made_for = None,
            Err(vk::Result::ERROR_SURFACE_LOST_KHR) => (self.made_for, self.surface_lost) = (None, true),
            Err(error) => return Err(error.into()),
        }
        Ok(None)
    }

    fn rebuild(&mut self, window_size: UVec2) -> Result<bool> {
        self.destroy();
        if std::mem::take(&mut self.surface_lost)
            && let Some(lost) = self.surface.take()
        {
            let (instance, window) = (lost.instance.clone(), lost.window.clone());
            drop(lost);
            self.surface = Some(Surface::new(instance, window)?);
        }
        let (surface, adapter) = (self.surface.as_ref().context("the window has no surface")?, self.gpu.adapter.raw);
        // SAFETY: the adapter was chosen for this surface's window.
        let (capabilities, formats, modes) = unsafe {
            (
                surface.functions.get_physical_device_surface_capabilities(adapter, surface.raw)?,
                surface.functions.get_physical_device_surface_formats(adapter, surface.raw)?,
                surface.functions.get_physical_device_surface_present_modes(adapter, surface.raw)?,
            )
        };
        let Some(size) = extent(&capabilities, window_size) else { return Ok(false) };
        let mode = match self.present_mode {
            PresentMode::Fifo => vk::PresentModeKHR::FIFO,
            PresentMode::Mailbox => vk::PresentModeKHR::MAILBOX,
            PresentMode::Immediate => vk::PresentModeKHR::IMMEDIATE,
        };
        if !modes.contains(&mode) {
            refuse!("gpu.present_mode is {}, and this display has only {modes:?}", self.present_mode.word());
        }
        // The picture is sRGB already, so a format that encodes would do it twice.
        let plain = [
            vk::Format::B8G8R8A8_UNORM,
            vk::Format::R8G8B8A8_UNORM,
            vk::Format::A2B10G10R10_UNORM_PACK32,
            vk::Format::A2R10G10B10_UNORM_PACK32,
        ];
        let color_space = vk::ColorSpaceKHR::SRGB_NONLINEAR;
        let format = plain
            .into_iter()
            .find(|&format| formats.contains(&vk::SurfaceFormatKHR { format, color_space }))
            .context("the display has no UNORM format")?;
        let most_images = if capabilities.max_image_count == 0 { u32::MAX } else { capabilities.max_image_count };
        let alphas = capabilities.supported_composite_alpha.as_raw();
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(surface.raw)
            .min_image_count(capabilities.min_image_count.max(3).min(most_images))
            .image_format(format)
            .image_color_space(color_space)
            .image_extent(vk::Extent2D { width: size.x, height: size.y })
            .image_array_layers(1)
            .image_usage(vk::ImageUsageFlags::TRANSFER_DST | vk::ImageUsageFlags::COLOR_ATTACHMENT)
            .pre_transform(capabilities.current_transform)
            .composite_alpha(vk::CompositeAlphaFlagsKHR::from_raw(1 << alphas.trailing_zeros()))
            .present_mode(mode)
            .clipped(true);
        // SAFETY: every value was chosen from the surface's capabilities, and it has no other swapchain.
        let outcome = unsafe { self.functions.create_swapchain(&info, None) };
        let Some(raw) = self.survive(outcome)? else { return Ok(false) };
        self.raw = raw;
        self.gpu.name(raw, "swapchain");
        // SAFETY: the swapchain was just made.
        for (index, image) in unsafe { self.functions.get_swapchain_images(raw) }?.into_iter().enumerate() {
            self.gpu.name(image, &format!("swapchain image {index}"));
            self.images.push((
                image,
                self.gpu.semaphore(vk::SemaphoreType::BINARY, &format!("swapchain image {index} drawn"))?,
            ));
        }
        (self.size, self.made_for) = (size, Some((window_size, self.present_mode)));
        Ok(true)
    }

    fn destroy(&mut self) {
        self.gpu.wait_idle();
        // SAFETY: the device is idle, and destroying a null handle does nothing.
        unsafe { self.functions.destroy_swapchain(std::mem::take(&mut self.raw), None) };
        self.images.clear();
        self.made_for = None;
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        self.destroy();
    }
}

/// The size to make the images, or `None` for a minimised window.
fn extent(capabilities: &vk::SurfaceCapabilitiesKHR, window_size: UVec2) -> Option<UVec2> {
    let size = |extent: vk::Extent2D| UVec2::new(extent.width, extent.height);
    let wanted = match size(capabilities.current_extent) {
        // On Wayland the swapchain sets the window's size, not the other way round.
        UVec2::MAX => window_size.max(size(capabilities.min_image_extent)).min(size(capabilities.max_image_extent)),
        fixed => fixed,
    };
    (wanted.min_element() > 0 && window_size.min_element() > 0).then_some(wanted)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_extent_follows_the_surface_or_else_the_window() {
        let square = |side| vk::Extent2D { width: side, height: side };
        let surface = |current| {
            vk::SurfaceCapabilitiesKHR::default()
                .current_extent(square(current))
                .min_image_extent(square(1))
                .max_image_extent(square(4096))
        };
        assert_eq!(extent(&surface(300), UVec2::new(640, 480)), Some(UVec2::splat(300)));
        assert_eq!(extent(&surface(u32::MAX), UVec2::new(640, 9000)), Some(UVec2::new(640, 4096)));
        assert_eq!(extent(&surface(0), UVec2::new(640, 480)), None);
        assert_eq!(extent(&surface(u32::MAX), UVec2::ZERO), None);
    }
}
