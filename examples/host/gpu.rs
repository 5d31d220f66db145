//! The host's instance, device and queue, and its frames in flight.

use anyhow::{Context, Result};
use ash::vk;
use raw_window_handle::{HasDisplayHandle, HasWindowHandle};
use winit::window::Window;

pub struct Gpu {
    pub entry: ash::Entry,
    pub instance: ash::Instance,
    pub surfaces: ash::khr::surface::Instance,
    pub surface: vk::SurfaceKHR,
    pub color_format: vk::Format,
    pub physical_device: vk::PhysicalDevice,
    pub device: ash::Device,
    pub queue_family: u32,
    pub queue: vk::Queue,
}

impl Gpu {
    /// With `validates`, the validation layer prints what it finds, hazards of synchronisation included.
    pub fn new(window: &Window, validates: bool) -> Result<Self> {
        let display = window.display_handle()?.as_raw();
        let mut extensions = ash_window::enumerate_required_extensions(display)?.to_vec();
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);
        let layers = [c"VK_LAYER_KHRONOS_validation".as_ptr()];
        let checks = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
        let mut validation = vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
        if validates {
            extensions.push(ash::ext::validation_features::NAME.as_ptr());
            info = info.enabled_layer_names(&layers).push_next(&mut validation);
        }
        // SAFETY: each handle is used with the instance that made it, and the window outlives the surface.
        unsafe {
            let entry = ash::Entry::load()?;
            let instance = entry.create_instance(&info.enabled_extension_names(&extensions), None)?;
            let surface =
                ash_window::create_surface(&entry, &instance, display, window.window_handle()?.as_raw(), None)?;
            let surfaces = ash::khr::surface::Instance::new(&entry, &instance);
            let with_its_family = |device| {
                let families = instance.get_physical_device_queue_family_properties(device);
                let suits = |&index: &u32| {
                    families[index as usize].queue_flags.contains(vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE)
                        && surfaces.get_physical_device_surface_support(device, index, surface) == Ok(true)
                };
                Some((device, (0..families.len() as u32).find(suits)?))
            };
            let (physical_device, queue_family) = instance
                .enumerate_physical_devices()?
                .into_iter()
                .find_map(with_its_family)
                .context("no GPU can present")?;
            let color_format = surfaces.get_physical_device_surface_formats(physical_device, surface)?[0].format;
            let device = create_device(&instance, physical_device, queue_family)?;
            let queue = device.get_device_queue(queue_family, 0);
            Ok(Self { entry, instance, surfaces, surface, color_format, physical_device, device, queue_family, queue })
        }
    }

    pub fn wait_until_idle(&self) {
        // SAFETY: only this thread uses the queue.
        unsafe { self.device.device_wait_idle() }.ok();
    }
}

/// With what tharsis needs, which covers this host's own needs but for the swapchain.
fn create_device(instance: &ash::Instance, physical_device: vk::PhysicalDevice, family: u32) -> Result<ash::Device> {
    let mut required = tharsis::Renderer::requirements();
    let extensions: Vec<_> =
        required.extensions.iter().chain([&ash::khr::swapchain::NAME]).map(|name| name.as_ptr()).collect();
    let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
    let info = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queues)
        .enabled_extension_names(&extensions)
        .enabled_features(&required.features)
        .push_next(&mut required.vulkan_13);
    // SAFETY: the physical device came from this instance, and has that family.
    Ok(unsafe { instance.create_device(physical_device, &info, None) }?)
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // SAFETY: all that was made on the device has been dropped.
        unsafe {
            self.device.destroy_device(None);
            self.surfaces.destroy_surface(self.surface, None);
            self.instance.destroy_instance(None);
        }
    }
}

/// What one frame in flight has to itself.
pub struct InFlight {
    device: ash::Device,
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    finished: vk::Fence,
    pub acquired: vk::Semaphore,
    /// The number that tharsis gave the frame which last had this.
    pub terrain_frame: u64,
}

impl InFlight {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let device = gpu.device.clone();
        // SAFETY: these calls only make objects on a live device.
        unsafe {
            let pool = device.create_command_pool(
                &vk::CommandPoolCreateInfo::default().queue_family_index(gpu.queue_family),
                None,
            )?;
            let one_buffer = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let commands = device.allocate_command_buffers(&one_buffer)?[0];
            let finished =
                device.create_fence(&vk::FenceCreateInfo::default().flags(vk::FenceCreateFlags::SIGNALED), None)?;
            let acquired = device.create_semaphore(&vk::SemaphoreCreateInfo::default(), None)?;
            Ok(Self { device, pool, commands, finished, acquired, terrain_frame: 0 })
        }
    }

    pub fn wait(&self, gpu: &Gpu) -> Result<()> {
        // SAFETY: the fence is signalled, or its frame has been submitted.
        Ok(unsafe { gpu.device.wait_for_fences(&[self.finished], true, u64::MAX) }?)
    }

    /// Call after [`InFlight::wait`].
    pub fn begin(&self, gpu: &Gpu) -> Result<vk::CommandBuffer> {
        let once = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the last frame that had the pool has finished.
        unsafe {
            gpu.device.reset_command_pool(self.pool, vk::CommandPoolResetFlags::empty())?;
            gpu.device.begin_command_buffer(self.commands, &once)?;
        }
        Ok(self.commands)
    }

    pub fn submit(&self, gpu: &Gpu, drawn: vk::Semaphore) -> Result<()> {
        let at = |semaphore, stage| [vk::SemaphoreSubmitInfo::default().semaphore(semaphore).stage_mask(stage)];
        let waits = at(self.acquired, vk::PipelineStageFlags2::COLOR_ATTACHMENT_OUTPUT);
        let signals = at(drawn, vk::PipelineStageFlags2::ALL_COMMANDS);
        let buffers = [vk::CommandBufferSubmitInfo::default().command_buffer(self.commands)];
        let info = vk::SubmitInfo2::default()
            .wait_semaphore_infos(&waits)
            .command_buffer_infos(&buffers)
            .signal_semaphore_infos(&signals);
        // SAFETY: the buffer is recording, and the fence is not in use.
        unsafe {
            gpu.device.end_command_buffer(self.commands)?;
            gpu.device.reset_fences(&[self.finished])?;
            Ok(gpu.device.queue_submit2(gpu.queue, &[info], self.finished)?)
        }
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        // SAFETY: the device is idle.
        unsafe {
            self.device.destroy_semaphore(self.acquired, None);
            self.device.destroy_fence(self.finished, None);
            self.device.destroy_command_pool(self.pool, None);
        }
    }
}
