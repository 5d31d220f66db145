//! Drawing as a guest, on the device of a *host* program and into its images.
//!
//! A frame and all the uploads before it go into one secondary command buffer, which the host's own executes. The host
//! submits that, and says when it has finished.

use std::ffi::{CStr, c_void};
use std::rc::Rc;

use anyhow::{Result, ensure};
use ash::vk;
use glam::UVec2;

use super::device::Device;
use super::draw::Attachment;
use super::{Adapter, Canvas, Commands, Gpu, Instance, Usage, memory_barrier};

/// The prefixes of the Vulkan functions that reach a queue, or wait.
const FORBIDDEN_FUNCTIONS: [&str; 4] = ["vkQueue", "vkGetDeviceQueue", "vkDeviceWaitIdle", "vkWait"];

/// A Vulkan 1.3 device of your own, for [`Renderer::new`](crate::Renderer::new).
#[derive(Clone, Copy)]
pub struct HostDevice<'a> {
    /// The loader that made the instance.
    pub entry: &'a ash::Entry,
    /// Its API version is 1.3 or later.
    pub instance: &'a ash::Instance,
    /// What the device was made from.
    pub physical_device: vk::PhysicalDevice,
    /// It has all of [`Renderer::requirements`](crate::Renderer::requirements).
    pub device: vk::Device,
    /// Of the queue that you submit to. It has graphics and compute.
    pub queue_family: u32,
    /// Whether `samplerAnisotropy` is enabled. Without it, ground that is seen aslant is blurrier.
    pub has_anisotropy: bool,
}

#[derive(Clone, Copy)]
pub struct HostFormats {
    pub color: vk::Format,
    pub depth: vk::Format,
}

/// The attachments of one of a host's frames.
pub struct HostImages {
    color: Attachment,
    depth: Attachment,
    size: UVec2,
}

impl Gpu {
    /// # Safety
    ///
    /// The handles are as their fields say, and outlive all that is made on the result. That is dropped only once every
    /// frame which was handed over has finished.
    pub unsafe fn of_host(host: HostDevice) -> Result<Rc<Self>> {
        let instance = Instance::of_host(host.entry.clone(), host.instance.clone());
        let mut adapter = Adapter::examine(&instance, host.physical_device, None)?;
        adapter.queue_family = host.queue_family;
        // Queries would need features that the host may not have enabled.
        adapter.timestamp_bits = 0;
        adapter.features = vk::PhysicalDeviceFeatures::default().sampler_anisotropy(host.has_anisotropy);

        // Those functions are never loaded, so not even a bug of ours can reach the host's queue.
        let function = |name: &CStr| {
            let is_forbidden = FORBIDDEN_FUNCTIONS.iter().any(|start| name.to_bytes().starts_with(start.as_bytes()));
            // SAFETY: the device came from this instance.
            let found = unsafe { host.instance.get_device_proc_addr(host.device, name.as_ptr()) };
            found.filter(|_| !is_forbidden).map_or(std::ptr::null(), |found| found as *const c_void)
        };
        // SAFETY: each function is the device's own, or null, for which ash puts one that panics.
        let raw = unsafe { ash::Device::load_with(function, host.device) };
        // SAFETY: as above.
        let push = unsafe { host.instance.get_device_proc_addr(host.device, c"vkCmdPushDescriptorSetKHR".as_ptr()) };
        ensure!(push.is_some(), "the device lacks VK_KHR_push_descriptor; enable all of Renderer::requirements");
        Self::on(adapter, Device::of_host(raw, instance))
    }

    pub fn belongs_to_host(&self) -> bool {
        self.raw.belongs_to_host
    }
}

impl HostImages {
    /// # Safety
    ///
    /// The views have these formats and at least this size. When the frame runs, their images are in the attachment
    /// layouts, and nothing else is using them.
    pub unsafe fn new(color: vk::ImageView, depth: vk::ImageView, formats: HostFormats, size: UVec2) -> Self {
        let attachment = |view, format, usage: Usage| {
            let info = vk::RenderingAttachmentInfo::default().image_view(view).image_layout(usage.scope().layout);
            Attachment { info: info.load_op(vk::AttachmentLoadOp::DONT_CARE), format }
        };
        let color = attachment(color, formats.color, Usage::ColorTarget);
        Self { color, depth: attachment(depth, formats.depth, Usage::DepthTarget), size }
    }
}

impl Commands {
    /// Every pixel must be drawn. The host can then draw on, with no barrier of its own.
    pub fn render_for_host(&mut self, images: &HostImages, record: impl FnOnce(&mut Canvas)) {
        self.render_into(Some(images.color), Some(images.depth), images.size, 1.0, record);
        let barriers =
            [Usage::ColorTarget, Usage::DepthTarget].map(|usage| memory_barrier(usage.scope(), usage.scope()));
        self.raw_barrier(&barriers, &[]);
    }
}
