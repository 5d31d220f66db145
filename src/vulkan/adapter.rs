//! The GPUs of this machine, and whether each can be used.

use std::ffi::CStr;
use std::rc::Rc;

use anyhow::{Result, bail};
use ash::vk;

use super::instance::NO_DRIVER;
use super::{Instance, Surface};

/// In order of preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AdapterKind {
    Discrete,
    Integrated,
    Virtual,
    Software,
}

impl AdapterKind {
    fn of(kind: vk::PhysicalDeviceType) -> Self {
        match kind {
            vk::PhysicalDeviceType::DISCRETE_GPU => Self::Discrete,
            vk::PhysicalDeviceType::INTEGRATED_GPU => Self::Integrated,
            vk::PhysicalDeviceType::CPU => Self::Software,
            _ => Self::Virtual,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Discrete => "discrete",
            Self::Integrated => "integrated",
            Self::Virtual => "virtual",
            Self::Software => "software",
        }
    }
}

/// What a user needs to know of a GPU to choose it.
#[derive(Clone, Debug)]
pub struct AdapterSummary {
    pub name: String,
    pub driver: String,
    pub kind: AdapterKind,
    /// Why it cannot be used.
    pub problem: Option<String>,
}

/// A GPU that has not been opened yet.
#[derive(Clone)]
pub struct Adapter {
    summary: AdapterSummary,
    pub(super) instance: Rc<Instance>,
    pub(super) raw: vk::PhysicalDevice,
    pub(super) limits: vk::PhysicalDeviceLimits,
    pub(super) features: vk::PhysicalDeviceFeatures,
    pub(super) is_portability_subset: bool,
    /// Whether it was listed for a window.
    pub(super) presents: bool,
    pub(super) queue_family: u32,
    /// 0 where the queue has no timestamps.
    pub(super) timestamp_bits: u32,
}

impl Adapter {
    /// With a `surface`, a GPU that cannot present to it has a problem.
    pub fn list(instance: &Rc<Instance>, surface: Option<&Surface>) -> Result<Vec<Self>> {
        // SAFETY: the query has no preconditions but a live instance.
        let devices = unsafe { instance.raw.enumerate_physical_devices() }.unwrap_or_default();
        if devices.is_empty() {
            bail!(NO_DRIVER);
        }
        devices.into_iter().map(|raw| Self::examine(instance, raw, surface)).collect()
    }

    pub fn summary(&self) -> &AdapterSummary {
        &self.summary
    }

    pub fn limits(&self) -> &vk::PhysicalDeviceLimits {
        &self.limits
    }

    pub fn has_timestamps(&self) -> bool {
        self.timestamp_bits > 0
    }

    pub fn is_software(&self) -> bool {
        self.summary.kind == AdapterKind::Software
    }

    pub(super) fn examine(instance: &Rc<Instance>, raw: vk::PhysicalDevice, surface: Option<&Surface>) -> Result<Self> {
        // SAFETY: `raw` came from this instance.
        let properties = unsafe { instance.raw.get_physical_device_properties(raw) };
        // SAFETY: `raw` came from this instance.
        let features = unsafe { instance.raw.get_physical_device_features(raw) };
        let mut adapter = Self {
            summary: AdapterSummary {
                name: text(properties.device_name_as_c_str().ok()),
                driver: String::new(),
                kind: AdapterKind::of(properties.device_type),
                problem: None,
            },
            instance: instance.clone(),
            raw,
            limits: properties.limits,
            features,
            is_portability_subset: false,
            presents: surface.is_some(),
            queue_family: 0,
            timestamp_bits: 0,
        };
        adapter.summary.problem = adapter.find_problem(properties.api_version, surface)?;
        Ok(adapter)
    }

    /// Why the GPU cannot be used, if it cannot. It also fills in the driver's name and the queue family.
    fn find_problem(&mut self, api_version: u32, surface: Option<&Surface>) -> Result<Option<String>> {
        if api_version < vk::API_VERSION_1_3 && !self.is_understated(api_version) {
            let minor = vk::api_version_minor(api_version);
            return Ok(Some(format!("it has Vulkan 1.{minor}, not 1.3; update its driver")));
        }
        self.summary.driver = self.driver();

        // SAFETY: the device came from this instance.
        let extensions = unsafe { self.instance.raw.enumerate_device_extension_properties(self.raw) }?;
        let has = |name| extensions.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name));
        self.is_portability_subset = has(ash::khr::portability_subset::NAME);
        if !has(ash::khr::push_descriptor::NAME) {
            return Ok(Some("it lacks VK_KHR_push_descriptor; update its driver".to_owned()));
        }

        // SAFETY: the device came from this instance.
        let families = unsafe { self.instance.raw.get_physical_device_queue_family_properties(self.raw) };
        let mut problem = "it has no graphics queue";
        for (index, family) in (0..).zip(families) {
            if !family.queue_flags.contains(vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE) {
                continue;
            }
            let presents_to = |surface: &Surface| surface.suits(&self.instance, self.raw, index);
            if surface.is_some_and(|surface| !has(ash::khr::swapchain::NAME) || !presents_to(surface)) {
                problem = "it cannot present to this display";
                continue;
            }
            self.queue_family = index;
            self.timestamp_bits = family.timestamp_valid_bits;
            return Ok(None);
        }
        Ok(Some(problem.to_owned()))
    }

    fn driver(&self) -> String {
        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut driver);
        // SAFETY: driver properties are core since Vulkan 1.2, which the caller has checked for.
        unsafe { self.instance.raw.get_physical_device_properties2(self.raw, &mut properties) };
        format!("{} {}", text(driver.driver_name_as_c_str().ok()), text(driver.driver_info_as_c_str().ok()))
    }

    /// RenderDoc reports 1.2 for a 1.3 device whose buffer addresses it cannot replay. Tharsis takes no addresses.
    fn is_understated(&self, api_version: u32) -> bool {
        if api_version < vk::API_VERSION_1_2 || !super::renderdoc::is_requested() {
            return false;
        }
        let mut vulkan_13 = vk::PhysicalDeviceVulkan13Features::default();
        let mut features = vk::PhysicalDeviceFeatures2::default().push_next(&mut vulkan_13);
        // SAFETY: the query is core since 1.1, and a driver skips a structure that it does not know.
        unsafe { self.instance.raw.get_physical_device_features2(self.raw, &mut features) };
        vulkan_13.dynamic_rendering == vk::TRUE
    }
}

fn text(name: Option<&CStr>) -> String {
    name.unwrap_or_default().to_string_lossy().into_owned()
}
