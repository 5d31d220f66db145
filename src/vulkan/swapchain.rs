//! The images of a window: acquiring one, presenting it, and making them anew when the window changes.

use std::cell::Cell;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use ash::vk;
use glam::UVec2;

use super::commands::WindowSemaphores;
use super::{Commands, Gpu, Owned, Surface, extent};

/// A compositor may hold every image of a hidden window for good, so acquiring gives up and tries later.
const ACQUIRE_TIMEOUT_NS: u64 = 250_000_000;
/// The picture is sRGB already, so a format that encodes would do it twice.
const FORMATS: [vk::Format; 4] = [
    vk::Format::B8G8R8A8_UNORM,
    vk::Format::R8G8B8A8_UNORM,
    vk::Format::A2B10G10R10_UNORM_PACK32,
    vk::Format::A2R10G10B10_UNORM_PACK32,
];
const COLOR_SPACE: vk::ColorSpaceKHR = vk::ColorSpaceKHR::SRGB_NONLINEAR;

pub struct Swapchain {
    gpu: Rc<Gpu>,
    functions: ash::khr::swapchain::Device,
    raw: vk::SwapchainKHR,
    images: Vec<SwapchainImage>,
    size: UVec2,
    acquire_semaphores: Vec<AcquireSemaphore>,
    /// `None` while the swapchain has to be made anew.
    made_for: Option<Wish>,
    /// Whether an image has been acquired and not presented.
    has_image_out: bool,
    is_surface_lost: bool,
    surface: Option<Surface>,
}

#[derive(Clone, Copy, PartialEq)]
struct Wish {
    window_size: UVec2,
    present_mode: vk::PresentModeKHR,
}

/// What the GPU can do with the surface just now.
struct Support {
    capabilities: vk::SurfaceCapabilitiesKHR,
    formats: Vec<vk::SurfaceFormatKHR>,
    present_modes: Vec<vk::PresentModeKHR>,
}

struct SwapchainImage {
    raw: vk::Image,
    /// Presenting waits for this. Only acquiring the image again shows that wait to be over, so each has its own.
    filled: Owned<vk::Semaphore>,
}

struct AcquireSemaphore {
    semaphore: Owned<vk::Semaphore>,
    /// Of the last frame that waited for it.
    serial: Cell<u64>,
}

/// An image that one frame must fill, and that must then be presented.
pub struct WindowImage<'a> {
    swapchain: &'a mut Swapchain,
    index: u32,
    semaphore_index: usize,
    /// The serial of that frame.
    filled_by: Cell<Option<u64>>,
}

impl Swapchain {
    pub fn new(gpu: &Rc<Gpu>, surface: Surface) -> Self {
        Self {
            gpu: gpu.clone(),
            functions: ash::khr::swapchain::Device::new(&gpu.adapter.instance.raw, &gpu.raw),
            raw: vk::SwapchainKHR::null(),
            images: Vec::new(),
            size: UVec2::ZERO,
            acquire_semaphores: Vec::new(),
            made_for: None,
            has_image_out: false,
            is_surface_lost: false,
            surface: Some(surface),
        }
    }

    pub fn gpu(&self) -> &Rc<Gpu> {
        &self.gpu
    }

    /// The present modes that the display offers.
    pub fn present_modes(&self) -> Result<Vec<vk::PresentModeKHR>> {
        Ok(self.support()?.present_modes)
    }

    fn support(&self) -> Result<Support> {
        let adapter = &self.gpu.adapter;
        let surface = self.surface()?;
        let is_suited = adapter.presents && surface.suits(&adapter.instance, adapter.raw, adapter.queue_family);
        ensure!(is_suited, "the GPU cannot present to this window");
        // SAFETY: the device supports the surface, as was just checked.
        unsafe {
            Ok(Support {
                capabilities: surface.functions.get_physical_device_surface_capabilities(adapter.raw, surface.raw)?,
                formats: surface.functions.get_physical_device_surface_formats(adapter.raw, surface.raw)?,
                present_modes: surface.functions.get_physical_device_surface_present_modes(adapter.raw, surface.raw)?,
            })
        }
    }

    /// `None` if there is nothing to draw into for now.
    pub fn acquire(&mut self, window_size: UVec2, present_mode: vk::PresentModeKHR) -> Result<Option<WindowImage<'_>>> {
        ensure!(!self.has_image_out, "the window's last image was not presented");
        // Wayland never calls a swapchain out of date, so the size is compared too.
        let wish = Wish { window_size, present_mode };
        if self.made_for != Some(wish) && !self.rebuild(wish)? {
            return Ok(None);
        }
        let semaphore_index = self.free_acquire_semaphore()?;
        let available = self.acquire_semaphores[semaphore_index].semaphore.raw;
        // SAFETY: the last frame that waited for the semaphore has finished, and no other image is out.
        let outcome =
            unsafe { self.functions.acquire_next_image(self.raw, ACQUIRE_TIMEOUT_NS, available, vk::Fence::null()) };
        let Some((index, _is_suboptimal)) = self.survive(outcome)? else { return Ok(None) };
        self.has_image_out = true;
        Ok(Some(WindowImage { swapchain: self, index, semaphore_index, filled_by: Cell::new(None) }))
    }

    fn free_acquire_semaphore(&mut self) -> Result<usize> {
        let is_free = |semaphore: &AcquireSemaphore| self.gpu.timeline.has_finished(semaphore.serial.get());
        if let Some(index) = self.acquire_semaphores.iter().position(is_free) {
            return Ok(index);
        }
        let index = self.acquire_semaphores.len();
        let semaphore = self.semaphore(&format!("image available {index}"))?;
        self.acquire_semaphores.push(AcquireSemaphore { semaphore, serial: Cell::new(0) });
        Ok(index)
    }

    fn semaphore(&self, name: &str) -> Result<Owned<vk::Semaphore>> {
        // SAFETY: a plain semaphore has no preconditions.
        let raw = unsafe { self.gpu.raw.create_semaphore(&vk::SemaphoreCreateInfo::default(), None) }?;
        Ok(self.gpu.own(raw, ash::Device::destroy_semaphore, name))
    }

    fn surface(&self) -> Result<&Surface> {
        self.surface.as_ref().context("the window has no surface")
    }

    /// Turns the failures that a new swapchain or surface cures into "not this frame".
    fn survive<T>(&mut self, outcome: Result<T, vk::Result>) -> Result<Option<T>> {
        match outcome {
            Ok(value) => return Ok(Some(value)),
            Err(vk::Result::TIMEOUT | vk::Result::NOT_READY) => {}
            Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => self.made_for = None,
            Err(vk::Result::ERROR_SURFACE_LOST_KHR) => {
                self.made_for = None;
                self.is_surface_lost = true;
            }
            Err(error) => return Err(error.into()),
        }
        Ok(None)
    }

    /// Returns whether there is a swapchain now.
    fn rebuild(&mut self, wish: Wish) -> Result<bool> {
        self.destroy()?;
        if self.is_surface_lost {
            let instance = self.surface()?.instance.clone();
            let window = self.surface()?.window.clone();
            // A window can have only one surface at a time.
            self.surface = None;
            self.surface = Some(Surface::new(&instance, window)?);
            self.is_surface_lost = false;
        }
        let support = self.support()?;
        let Some(size) = image_size(&support.capabilities, wish.window_size) else { return Ok(false) };
        let info = self.describe(&support, size, wish)?;
        // SAFETY: every value was chosen from what the surface supports, and it has no other swapchain.
        let outcome = unsafe { self.functions.create_swapchain(&info, None) };
        let Some(raw) = self.survive(outcome)? else { return Ok(false) };
        self.raw = raw;
        self.gpu.name(raw, "swapchain");
        // SAFETY: the swapchain was just made.
        let images = unsafe { self.functions.get_swapchain_images(raw) }?;
        for (index, image) in images.into_iter().enumerate() {
            self.gpu.name(image, &format!("swapchain image {index}"));
            let filled = self.semaphore(&format!("swapchain image {index} filled"))?;
            self.images.push(SwapchainImage { raw: image, filled });
        }
        self.size = size;
        self.made_for = Some(wish);
        Ok(true)
    }

    fn describe(&self, support: &Support, size: UVec2, wish: Wish) -> Result<vk::SwapchainCreateInfoKHR<'static>> {
        let capabilities = &support.capabilities;
        let present_mode = wish.present_mode;
        ensure!(support.present_modes.contains(&present_mode), "this display cannot present as {present_mode:?}");
        let usage = vk::ImageUsageFlags::TRANSFER_DST | vk::ImageUsageFlags::COLOR_ATTACHMENT;
        ensure!(
            capabilities.supported_usage_flags.contains(usage),
            "this display's images cannot be copied to (TRANSFER_DST); try another driver or display server"
        );
        let is_usable = |&format: &vk::Format| {
            support.formats.contains(&vk::SurfaceFormatKHR { format, color_space: COLOR_SPACE })
                && self.can_blit_to(format)
        };
        let format = FORMATS.into_iter().find(is_usable).context("this display has no UNORM format to copy to")?;
        let most_images = if capabilities.max_image_count == 0 { u32::MAX } else { capabilities.max_image_count };
        // The lowest bit is "opaque", where the display has that.
        let first_alpha = 1 << capabilities.supported_composite_alpha.as_raw().trailing_zeros();
        Ok(vk::SwapchainCreateInfoKHR::default()
            .surface(self.surface()?.raw)
            .min_image_count(capabilities.min_image_count.max(3).min(most_images))
            .image_format(format)
            .image_color_space(COLOR_SPACE)
            .image_extent(extent(size))
            .image_array_layers(1)
            .image_usage(usage)
            .pre_transform(capabilities.current_transform)
            .composite_alpha(vk::CompositeAlphaFlagsKHR::from_raw(first_alpha))
            .present_mode(present_mode)
            .clipped(true))
    }

    fn can_blit_to(&self, format: vk::Format) -> bool {
        let adapter = &self.gpu.adapter;
        // SAFETY: the device came from this instance.
        let properties = unsafe { adapter.instance.raw.get_physical_device_format_properties(adapter.raw, format) };
        properties.optimal_tiling_features.contains(vk::FormatFeatureFlags::BLIT_DST)
    }

    /// Fails, and leaves the swapchain standing, while a frame could still use it.
    fn destroy(&mut self) -> Result<()> {
        self.made_for = None;
        if !self.gpu.drain() {
            return Err(vk::Result::TIMEOUT.into());
        }
        let has_finished = |semaphore: &AcquireSemaphore| self.gpu.timeline.has_finished(semaphore.serial.get());
        ensure!(self.acquire_semaphores.iter().all(has_finished), "a frame for the window was never submitted");
        // SAFETY: the queue is idle and no recorded frame names an image. Destroying a null handle does nothing.
        unsafe { self.functions.destroy_swapchain(self.raw, None) };
        self.raw = vk::SwapchainKHR::null();
        self.images.clear();
        Ok(())
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        if self.destroy().is_err() {
            // A swapchain that stays needs its surface and its device to stay too.
            std::mem::forget(self.surface.take());
            std::mem::forget(self.gpu.clone());
        }
    }
}

impl WindowImage<'_> {
    pub fn present(self) -> Result<()> {
        let swapchain = self.swapchain;
        let submitted = swapchain.gpu.timeline.submitted.get();
        assert!(self.filled_by.get().is_some_and(|serial| serial <= submitted), "no submitted frame fills the image");
        let waits = [swapchain.images[self.index as usize].filled.raw];
        let swapchains = [swapchain.raw];
        let indices = [self.index];
        let info =
            vk::PresentInfoKHR::default().wait_semaphores(&waits).swapchains(&swapchains).image_indices(&indices);
        // SAFETY: the image was acquired, and a submitted frame signals the semaphore, as was just checked.
        let outcome = unsafe { swapchain.functions.queue_present(swapchain.gpu.queue, &info) };
        swapchain.has_image_out = false;
        let is_suboptimal = swapchain.survive(outcome)? == Some(true);
        if is_suboptimal {
            swapchain.made_for = None;
        }
        Ok(())
    }

    pub(super) fn raw(&self) -> vk::Image {
        self.swapchain.images[self.index as usize].raw
    }

    pub(super) fn size(&self) -> UVec2 {
        self.swapchain.size
    }

    /// Makes `commands` the one frame that fills this image.
    pub(super) fn claim(&self, commands: &Commands) -> WindowSemaphores {
        commands.check_owner(&self.swapchain.gpu);
        assert!(self.filled_by.get().is_none(), "another frame fills the image");
        let serial = commands.gpu.timeline.newest();
        self.filled_by.set(Some(serial));
        let acquired = &self.swapchain.acquire_semaphores[self.semaphore_index];
        acquired.serial.set(serial);
        let filled = self.swapchain.images[self.index as usize].filled.raw;
        WindowSemaphores { available: acquired.semaphore.raw, filled }
    }
}

/// `None` for a minimised window.
fn image_size(capabilities: &vk::SurfaceCapabilitiesKHR, window_size: UVec2) -> Option<UVec2> {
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
        assert_eq!(image_size(&surface(300), UVec2::new(640, 480)), Some(UVec2::splat(300)));
        assert_eq!(image_size(&surface(u32::MAX), UVec2::new(640, 9000)), Some(UVec2::new(640, 4096)));
        assert_eq!(image_size(&surface(0), UVec2::new(640, 480)), None);
        assert_eq!(image_size(&surface(u32::MAX), UVec2::ZERO), None);
    }
}
