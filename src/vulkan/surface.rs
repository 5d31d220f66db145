//! A window as Vulkan sees it.

use std::rc::Rc;

use anyhow::{Result, ensure};
use ash::vk;
use raw_window_handle::{HasDisplayHandle, HasWindowHandle};

use super::{Adapter, Instance};

pub trait Window: HasDisplayHandle + HasWindowHandle {}
impl<T: HasDisplayHandle + HasWindowHandle> Window for T {}

pub struct Surface {
    pub(super) raw: vk::SurfaceKHR,
    pub(super) instance: Rc<Instance>,
    pub(super) window: Rc<dyn Window>,
    functions: ash::khr::surface::Instance,
}

/// What a GPU can do with a surface just now.
pub(super) struct Support {
    pub capabilities: vk::SurfaceCapabilitiesKHR,
    pub formats: Vec<vk::SurfaceFormatKHR>,
    pub present_modes: Vec<vk::PresentModeKHR>,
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

    /// Whether one of the adapter's queue families can present here.
    pub(super) fn suits(&self, adapter: &Adapter, queue_family: u32) -> bool {
        assert!(Rc::ptr_eq(&self.instance, &adapter.instance));
        // SAFETY: the surface and the device share their instance, and the family is one of the device's.
        let answer = unsafe { self.functions.get_physical_device_surface_support(adapter.raw, queue_family, self.raw) };
        answer == Ok(true)
    }

    pub(super) fn support(&self, adapter: &Adapter) -> Result<Support> {
        ensure!(adapter.presents && self.suits(adapter, adapter.queue_family), "the GPU cannot present to this window");
        // SAFETY: the device supports the surface, as was just checked.
        unsafe {
            Ok(Support {
                capabilities: self.functions.get_physical_device_surface_capabilities(adapter.raw, self.raw)?,
                formats: self.functions.get_physical_device_surface_formats(adapter.raw, self.raw)?,
                present_modes: self.functions.get_physical_device_surface_present_modes(adapter.raw, self.raw)?,
            })
        }
    }
}

impl Drop for Surface {
    fn drop(&mut self) {
        // SAFETY: a swapchain owns its surface, and drops it only after it has destroyed itself.
        unsafe { self.functions.destroy_surface(self.raw, None) }
    }
}
