//! The logical device, with its one queue, its allocator, and the dropped objects that wait for their last frame.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ffi::CString;
use std::rc::{Rc, Weak};

use anyhow::{Result, bail};
use ash::vk;
use gpu_allocator::AllocationSizes;
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};

use super::shared_pipelines::SharedPipelines;
use super::timeline::Timeline;
use super::{Adapter, Instance};
use crate::support::refuse;
use crate::support::zones::zone;

const DEVICE_BLOCK_BYTES: u64 = 4 << 20;
const HOST_BLOCK_BYTES: u64 = 4 << 20;

/// A frame that takes longer is taken for a hang. A software driver can need many seconds.
const HANG_NS: u64 = 300_000_000_000;

/// An object that has been dropped, and the last frame that could have used it.
pub(super) struct Retired {
    serial: u64,
    destroy: Box<dyn FnOnce(&Gpu)>,
}

/// An opened GPU. Every object made on it keeps it alive.
pub struct Gpu {
    // Fields drop in this order, and the allocator needs the device.
    pub(super) allocator: RefCell<Allocator>,
    pub(super) raw: Device,
    pub(super) queue: vk::Queue,
    pub(super) timeline: Timeline,
    /// Oldest first.
    pub(super) retired: RefCell<VecDeque<Retired>>,
    /// Weak, since the pipelines in it hold the GPU.
    pub(super) shared_pipelines: RefCell<Weak<SharedPipelines>>,
    pub(super) push_descriptor: ash::khr::push_descriptor::Device,
    pub(super) debug_utils: Option<ash::ext::debug_utils::Device>,
    pub adapter: Adapter,
}

impl Gpu {
    pub fn new(adapter: Adapter) -> Result<Rc<Self>> {
        if let Some(problem) = &adapter.summary().problem {
            bail!("{} cannot be used: {problem}", adapter.summary().name);
        }
        let device = Device::new(&adapter)?;
        let gpu = Self::on(adapter, device)?;
        gpu.name(gpu.queue, "queue");
        gpu.name(gpu.timeline.semaphore, "frames finished");
        Ok(gpu)
    }

    pub(super) fn on(adapter: Adapter, device: Device) -> Result<Rc<Self>> {
        let instance = &adapter.instance;
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: instance.raw.clone(),
            device: device.clone(),
            physical_device: adapter.raw,
            debug_settings: Default::default(),
            buffer_device_address: false,
            allocation_sizes: AllocationSizes::new(DEVICE_BLOCK_BYTES, HOST_BLOCK_BYTES),
        })?;
        let (queue, timeline) = if device.belongs_to_host {
            (vk::Queue::null(), Timeline::default())
        } else {
            // SAFETY: the device was made with one queue of this family.
            (unsafe { device.get_device_queue(adapter.queue_family, 0) }, Timeline::new(&device)?)
        };
        let gpu = Self {
            shared_pipelines: RefCell::default(),
            allocator: RefCell::new(allocator),
            queue,
            timeline,
            retired: RefCell::default(),
            push_descriptor: ash::khr::push_descriptor::Device::new(&instance.raw, &device),
            debug_utils: instance.has_debug_utils.then(|| ash::ext::debug_utils::Device::new(&instance.raw, &device)),
            raw: device,
            adapter,
        };
        Ok(Rc::new(gpu))
    }

    /// All the memory that has been taken from the driver.
    pub fn allocated_bytes(&self) -> u64 {
        self.allocator.borrow().capacity()
    }

    /// For captures and validation messages.
    pub(super) fn name(&self, object: impl vk::Handle, name: &str) {
        let Some(debug_utils) = &self.debug_utils else { return };
        let Ok(name) = CString::new(name) else { return };
        let info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(object).object_name(&name);
        // SAFETY: the object belongs to this device. A name that does not stick harms nothing.
        unsafe { debug_utils.set_debug_utils_object_name(&info) }.ok();
    }

    /// Takes charge of an object that this device has just made.
    pub(super) fn own<T: vk::Handle + Copy>(self: &Rc<Self>, raw: T, destroy: Destroy<T>, name: &str) -> Owned<T> {
        self.name(raw, name);
        Owned { raw, destroy, gpu: self.clone() }
    }

    /// Waits, for a bounded time, until a submitted frame has finished.
    pub(super) fn wait_for(self: &Rc<Self>, serial: u64) -> Result<()> {
        let timeline = &self.timeline;
        assert!(serial <= timeline.submitted.get(), "a frame that was not submitted never finishes");
        if let Some(failure) = timeline.failure.get() {
            return Err(failure.into());
        }
        if timeline.has_finished(serial) {
            return Ok(());
        }
        if self.belongs_to_host() {
            refuse!(
                "frame {serial} must finish before another is recorded; wait for it and call Renderer::finished, \
                 or raise gpu.frames_in_flight"
            );
        }
        zone!("wait");
        let semaphores = [timeline.semaphore];
        let values = [serial];
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        // SAFETY: the semaphore is a timeline of this device.
        if let Err(failure) = unsafe { self.raw.wait_semaphores(&info, HANG_NS) } {
            self.give_up(failure);
            return Err(failure.into());
        }
        self.note_finished(serial);
        Ok(())
    }

    /// That frame has finished, and so have all before it.
    pub(super) fn note_finished(&self, serial: u64) {
        self.timeline.finished.set(serial);
        self.destroy_retired(serial);
    }

    /// Whether the GPU has let go of all that was submitted, presentation included. If not, it hangs.
    pub(super) fn drain(self: &Rc<Self>) -> bool {
        let submitted = self.timeline.submitted.get();
        self.wait_for(submitted).ok();
        if !self.timeline.has_finished(submitted) {
            return false;
        }
        // SAFETY: there is one thread. With every frame finished, only presentation is left to wait for.
        unsafe { self.raw.queue_wait_idle(self.queue) }.ok();
        true
    }

    fn give_up(self: &Rc<Self>, failure: vk::Result) {
        self.timeline.failure.set(Some(failure));
        if failure == vk::Result::ERROR_DEVICE_LOST {
            // SAFETY: there is one thread. On a lost device this returns in finite time, and then nothing is in use.
            unsafe { self.raw.device_wait_idle() }.ok();
            self.timeline.finished.set(self.timeline.submitted.get());
        } else {
            // The work may go on for ever, so nothing that it uses may be destroyed, nor the device itself.
            std::mem::forget(self.clone());
        }
    }

    /// Calls `destroy` once every frame that has been begun so far has finished.
    pub(super) fn retire(&self, destroy: impl FnOnce(&Self) + 'static) {
        let retired = Retired { serial: self.timeline.newest(), destroy: Box::new(destroy) };
        self.retired.borrow_mut().push_back(retired);
        self.destroy_retired(self.timeline.finished.get());
    }

    fn destroy_retired(&self, finished: u64) {
        let mut retired = self.retired.borrow_mut();
        while let Some(object) = retired.pop_front_if(|object| object.serial <= finished) {
            (object.destroy)(self);
        }
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // `Frames` waits for its work before it lets go of the GPU, and keeps the GPU for good if that wait fails.
        // A host has promised to wait.
        self.destroy_retired(u64::MAX);
        // SAFETY: for that reason no submission is pending.
        unsafe { self.raw.destroy_semaphore(self.timeline.semaphore, None) };
    }
}

pub fn needed_of_vulkan_13() -> vk::PhysicalDeviceVulkan13Features<'static> {
    vk::PhysicalDeviceVulkan13Features::default()
        .robust_image_access(true)
        .dynamic_rendering(true)
        .synchronization2(true)
        .maintenance4(true)
}

/// Destroys the device, also where opening the GPU fails halfway.
pub(super) struct Device {
    raw: ash::Device,
    /// Whether another program made it, and will destroy it.
    pub belongs_to_host: bool,
    _instance: Rc<Instance>,
}

impl Device {
    pub fn of_host(raw: ash::Device, instance: Rc<Instance>) -> Self {
        Self { raw, belongs_to_host: true, _instance: instance }
    }

    fn new(adapter: &Adapter) -> Result<Self> {
        let queue = vk::DeviceQueueCreateInfo::default().queue_family_index(adapter.queue_family);
        let queues = [queue.queue_priorities(&[1.0])];
        let mut extensions = vec![ash::khr::push_descriptor::NAME.as_ptr()];
        if adapter.presents {
            extensions.push(ash::khr::swapchain::NAME.as_ptr());
        }
        if adapter.is_portability_subset {
            extensions.push(ash::khr::portability_subset::NAME.as_ptr());
        }
        let optional = vk::PhysicalDeviceFeatures {
            // A user's shader may index past a buffer or an image. These are on for ours too, so that times compare.
            robust_buffer_access: adapter.features.robust_buffer_access,
            sampler_anisotropy: adapter.features.sampler_anisotropy,
            pipeline_statistics_query: adapter.features.pipeline_statistics_query,
            ..Default::default()
        };
        let mut vulkan_12 =
            vk::PhysicalDeviceVulkan12Features::default().timeline_semaphore(true).host_query_reset(true);
        let mut vulkan_13 = needed_of_vulkan_13();
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .enabled_features(&optional)
            .push_next(&mut vulkan_12)
            .push_next(&mut vulkan_13);
        // SAFETY: an adapter with no problem has these extensions, and Vulkan 1.3, which requires these features.
        let raw = unsafe { adapter.instance.raw.create_device(adapter.raw, &info, None) }?;
        Ok(Self { raw, belongs_to_host: false, _instance: adapter.instance.clone() })
    }
}

impl std::ops::Deref for Device {
    type Target = ash::Device;

    fn deref(&self) -> &ash::Device {
        &self.raw
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        if self.belongs_to_host {
            return;
        }
        // SAFETY: every child object holds the `Gpu` alive, which destroys the retired ones before it drops this.
        unsafe { self.raw.destroy_device(None) }
    }
}

type Destroy<T> = unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks<'_>>);

/// The one owner of a Vulkan object. Dropping it retires the object.
pub(super) struct Owned<T: Copy + 'static> {
    pub raw: T,
    pub gpu: Rc<Gpu>,
    destroy: Destroy<T>,
}

impl<T: Copy + 'static> Drop for Owned<T> {
    fn drop(&mut self) {
        let Self { raw, destroy, .. } = *self;
        // SAFETY: this is the only owner, and `retire` calls back once no frame can be using the object.
        self.gpu.retire(move |gpu| unsafe { destroy(&gpu.raw, raw, None) });
    }
}
