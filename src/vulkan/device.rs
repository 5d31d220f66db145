//! The logical device, its one queue and its allocator.

use std::cell::RefCell;
use std::ffi::CString;
use std::mem::ManuallyDrop;
use std::rc::Rc;

use anyhow::Result;
use ash::vk;
use gpu_allocator::AllocationError;
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};

use super::adapter::{adapters, choose};
use super::{Adapter, Instance};
use crate::scene::{DeviceChoice, GpuSettings};

pub struct Gpu {
    pub raw: ash::Device,
    pub adapter: Adapter,
    pub(super) queue: vk::Queue,
    pub(super) allocator: ManuallyDrop<RefCell<Allocator>>,
    pub(super) debug_utils: Option<ash::ext::debug_utils::Device>,
    _instance: Rc<Instance>,
}

impl Gpu {
    pub fn new(
        instance: Rc<Instance>,
        choice: Option<&DeviceChoice>,
        surface: Option<vk::SurfaceKHR>,
    ) -> Result<Rc<Self>> {
        let adapter = choose(&adapters(&instance, surface)?, choice)?.clone();
        let queues =
            [vk::DeviceQueueCreateInfo::default().queue_family_index(adapter.queue_family).queue_priorities(&[1.0])];
        let mut extensions = Vec::new();
        extensions.extend(surface.map(|_| ash::khr::swapchain::NAME.as_ptr()));
        extensions.extend(adapter.is_portability_subset.then_some(ash::khr::portability_subset::NAME.as_ptr()));
        let optional = vk::PhysicalDeviceFeatures {
            sampler_anisotropy: adapter.features.sampler_anisotropy,
            pipeline_statistics_query: adapter.features.pipeline_statistics_query,
            ..Default::default()
        };
        let mut vulkan_12 = vk::PhysicalDeviceVulkan12Features::default().timeline_semaphore(true);
        let mut vulkan_13 = vk::PhysicalDeviceVulkan13Features::default()
            .dynamic_rendering(true)
            .synchronization2(true)
            .maintenance4(true);
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .enabled_features(&optional)
            .push_next(&mut vulkan_12)
            .push_next(&mut vulkan_13);
        // SAFETY: the adapter has Vulkan 1.3, which requires these features, and `info` points only at locals.
        let raw = unsafe { instance.raw.create_device(adapter.raw, &info, None) }?;
        // SAFETY: one queue of this family was asked for.
        let queue = unsafe { raw.get_device_queue(adapter.queue_family, 0) };
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: instance.raw.clone(),
            device: raw.clone(),
            physical_device: adapter.raw,
            debug_settings: Default::default(),
            buffer_device_address: false,
            allocation_sizes: gpu_allocator::AllocationSizes::new(32 << 20, 16 << 20),
        })?;
        let debug_utils = instance.has_debug_utils.then(|| ash::ext::debug_utils::Device::new(&instance.raw, &raw));
        let gpu = Self {
            raw,
            adapter,
            queue,
            allocator: ManuallyDrop::new(RefCell::new(allocator)),
            debug_utils,
            _instance: instance,
        };
        gpu.name(gpu.queue, "queue");
        Ok(Rc::new(gpu))
    }

    pub fn headless(settings: &GpuSettings) -> Result<Rc<Self>> {
        Self::new(Instance::new(settings.validation, None)?, settings.device.as_ref(), None)
    }

    /// For captures and validation messages.
    pub(super) fn name(&self, object: impl vk::Handle, name: &str) {
        if let (Some(debug_utils), Ok(name)) = (&self.debug_utils, CString::new(name)) {
            let info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(object).object_name(&name);
            // SAFETY: the object belongs to this device. A name that does not stick harms nothing.
            unsafe { debug_utils.set_debug_utils_object_name(&info) }.ok();
        }
    }

    /// Takes charge of an object that this device has just made.
    pub(super) fn own<T: vk::Handle + Copy>(self: &Rc<Self>, raw: T, destroy: Destroy<T>, name: &str) -> Owned<T> {
        self.name(raw, name);
        Owned { raw, destroy, gpu: self.clone() }
    }

    pub(super) fn semaphore(self: &Rc<Self>, kind: vk::SemaphoreType, name: &str) -> Result<Owned<vk::Semaphore>> {
        let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(kind);
        // SAFETY: timeline semaphores are enabled.
        let raw = unsafe { self.raw.create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut kind), None) }?;
        Ok(self.own(raw, ash::Device::destroy_semaphore, name))
    }

    /// On a lost device this returns at once, and then nothing is in use either.
    pub fn wait_idle(&self) {
        // SAFETY: by ownership, no other thread uses the queue.
        unsafe { self.raw.device_wait_idle() }.ok();
    }

    pub fn allocated_bytes(&self) -> u64 {
        self.allocator.borrow().capacity()
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // SAFETY: every child holds the device alive, so none is left; the allocator is not used again.
        unsafe {
            ManuallyDrop::drop(&mut self.allocator);
            self.raw.destroy_device(None);
        }
    }
}

type Destroy<T> = unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks<'_>>);

/// The one owner of a Vulkan object.
pub struct Owned<T: Copy> {
    pub raw: T,
    destroy: Destroy<T>,
    pub(super) gpu: Rc<Gpu>,
}

impl<T: Copy> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: by ownership it is destroyed once, and by retirement no frame still uses it.
        unsafe { (self.destroy)(&self.gpu.raw, self.raw, None) }
    }
}

/// What to tell the user about a failure of the GPU, if `error` is one.
pub fn explain_failure(error: &anyhow::Error) -> Option<&'static str> {
    const OUT_OF_MEMORY: &str =
        "the GPU is out of memory; lower streaming.memory_mb or window.size, or close other programs";
    if matches!(error.downcast_ref(), Some(AllocationError::OutOfMemory)) {
        return Some(OUT_OF_MEMORY);
    }
    match *error.downcast_ref()? {
        vk::Result::ERROR_OUT_OF_DEVICE_MEMORY | vk::Result::ERROR_OUT_OF_HOST_MEMORY => Some(OUT_OF_MEMORY),
        vk::Result::ERROR_DEVICE_LOST => {
            Some("the GPU was lost, which a driver reset or too slow a frame can cause; start tharsis again")
        }
        vk::Result::TIMEOUT => {
            Some("the GPU stopped answering; start tharsis again, with lighter settings if it repeats")
        }
        vk::Result::ERROR_SURFACE_LOST_KHR => {
            Some("the window's surface was lost and could not be made again; start tharsis again")
        }
        _ => None,
    }
}
