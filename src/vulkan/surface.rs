//! A window as Vulkan sees it.

use std::rc::Rc;

use anyhow::{Result, ensure};
use ash::vk;
use raw_window_handle::{HasDisplayHandle, HasWindowHandle};

use super::Instance;

pub trait Window: HasDisplayHandle + HasWindowHandle {}
impl<T: HasDisplayHandle + HasWindowHandle> Window for T {}

pub struct Surface {
    pub(super) raw: vk::SurfaceKHR,
    pub(super) instance: Rc<Instance>,
    pub(super) window: Rc<dyn Window>,
    pub(super) functions: ash::khr::surface::Instance,
}

impl Surface {
    pub fn new(instance: &Rc<Instance>, window: Rc<dyn Window>) -> Result<Self> {
        let display = window.display_handle()?.as_raw();
        ensure!(instance.display == Some(display), "the Vulkan instance was not made for this window's display");
        let handle = window.window_handle()?.as_raw();
        // SAFETY: the instance has this display's extensions, and the surface holds the window alive.
        let raw = unsafe { ash_window::create_surface(&instance.entry, &instance.raw, display, handle, None) }?;
        let functions = ash::khr::surface::Instance::new(&instance.entry, &instance.raw);
        Ok(Self { raw, instance: instance.clone(), window, functions })
    }

    /// Whether a queue family of one of `instance`'s devices can present here.
    pub(super) fn suits(&self, instance: &Rc<Instance>, device: vk::PhysicalDevice, queue_family: u32) -> bool {
        assert!(Rc::ptr_eq(&self.instance, instance));
        // SAFETY: the surface and the device share their instance, and the family is one of the device's.
        let answer = unsafe { self.functions.get_physical_device_surface_support(device, queue_family, self.raw) };
        answer == Ok(true)
    }
}

impl Drop for Surface {
    fn drop(&mut self) {
        // SAFETY: a swapchain owns its surface, and drops it only after it has destroyed itself.
        unsafe { self.functions.destroy_surface(self.raw, None) }
    }
}
