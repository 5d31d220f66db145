//! The GPUs of this machine, and the choice among them.

use anyhow::{Result, bail};
use ash::vk;

use super::Instance;
use super::instance::NO_DRIVER;
use crate::error::refuse;
use crate::scene::DeviceChoice;

#[derive(Clone, Debug, Default)]
pub struct Adapter {
    pub raw: vk::PhysicalDevice,
    pub name: String,
    pub driver: String,
    pub kind: vk::PhysicalDeviceType,
    pub limits: vk::PhysicalDeviceLimits,
    pub features: vk::PhysicalDeviceFeatures,
    pub is_portability_subset: bool,
    pub queue_family: u32,
    /// 0 where the queue has no timestamps.
    pub timestamp_bits: u32,
    /// Why it cannot be used.
    pub problem: Option<String>,
}

impl Adapter {
    pub fn is_software(&self) -> bool {
        self.kind == vk::PhysicalDeviceType::CPU
    }

    /// Lavapipe can drop a sliver as back-facing that, snapped to its subpixel grid, covers a pixel. That
    /// leaves a pinhole, so it must draw both faces.
    pub fn culls_before_snapping(&self) -> bool {
        self.is_software()
    }

    pub fn kind_name(&self) -> &'static str {
        self.rank().1
    }

    fn rank(&self) -> (u8, &'static str) {
        match self.kind {
            vk::PhysicalDeviceType::DISCRETE_GPU => (0, "discrete"),
            vk::PhysicalDeviceType::INTEGRATED_GPU => (1, "integrated"),
            vk::PhysicalDeviceType::CPU => (3, "software"),
            _ => (2, "virtual"),
        }
    }
}

/// With a `surface`, a GPU must be able to present to it.
pub fn adapters(instance: &Instance, surface: Option<vk::SurfaceKHR>) -> Result<Vec<Adapter>> {
    // SAFETY: the instance is alive.
    match unsafe { instance.raw.enumerate_physical_devices() } {
        Ok(devices) if !devices.is_empty() => devices.into_iter().map(|raw| describe(instance, raw, surface)).collect(),
        _ => bail!(NO_DRIVER),
    }
}

fn describe(instance: &Instance, raw: vk::PhysicalDevice, surface: Option<vk::SurfaceKHR>) -> Result<Adapter> {
    // SAFETY: `raw` came from this instance.
    let (properties, features, families, extensions) = unsafe {
        (
            instance.raw.get_physical_device_properties(raw),
            instance.raw.get_physical_device_features(raw),
            instance.raw.get_physical_device_queue_family_properties(raw),
            instance.raw.enumerate_device_extension_properties(raw)?,
        )
    };
    let text = |name: Result<&std::ffi::CStr, _>| name.unwrap_or_default().to_string_lossy().into_owned();
    let has = |name| extensions.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name));
    let mut adapter = Adapter {
        raw,
        name: text(properties.device_name_as_c_str()),
        kind: properties.device_type,
        limits: properties.limits,
        features,
        is_portability_subset: has(ash::khr::portability_subset::NAME),
        ..Adapter::default()
    };
    // Everything else that tharsis needs is required of every Vulkan 1.3 device.
    if properties.api_version < vk::API_VERSION_1_3 && !is_understated(instance, raw, properties.api_version) {
        let minor = vk::api_version_minor(properties.api_version);
        return Ok(Adapter {
            problem: Some(format!("it has Vulkan 1.{minor}, not 1.3; update its driver")),
            ..adapter
        });
    }
    let mut driver = vk::PhysicalDeviceDriverProperties::default();
    // SAFETY: driver properties are core since 1.2.
    unsafe {
        instance
            .raw
            .get_physical_device_properties2(raw, &mut vk::PhysicalDeviceProperties2::default().push_next(&mut driver))
    };
    adapter.driver = format!("{} {}", text(driver.driver_name_as_c_str()), text(driver.driver_info_as_c_str()));

    let presents = |family: usize| {
        surface.is_none_or(|surface| {
            let surfaces = ash::khr::surface::Instance::new(&instance.entry, &instance.raw);
            // SAFETY: the surface belongs to this instance, and the family to this device.
            has(ash::khr::swapchain::NAME)
                && unsafe { surfaces.get_physical_device_surface_support(raw, family as u32, surface) } == Ok(true)
        })
    };
    let draws =
        |family: usize| families[family].queue_flags.contains(vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE);
    match (0..families.len()).find(|&family| draws(family) && presents(family)) {
        Some(family) => {
            (adapter.queue_family, adapter.timestamp_bits) = (family as u32, families[family].timestamp_valid_bits)
        }
        None if (0..families.len()).any(draws) => {
            adapter.problem = Some("it cannot present to this display".to_owned())
        }
        None => adapter.problem = Some("it has no graphics queue".to_owned()),
    }
    Ok(adapter)
}

/// RenderDoc reports 1.2 for a 1.3 device whose buffer addresses it cannot replay. Tharsis takes no addresses.
fn is_understated(instance: &Instance, raw: vk::PhysicalDevice, api_version: u32) -> bool {
    if api_version < vk::API_VERSION_1_2 || !super::renderdoc::is_requested() {
        return false;
    }
    let mut vulkan_13 = vk::PhysicalDeviceVulkan13Features::default();
    let mut features = vk::PhysicalDeviceFeatures2::default().push_next(&mut vulkan_13);
    // SAFETY: the query is core since 1.1, and a driver skips a structure that it does not know.
    unsafe { instance.raw.get_physical_device_features2(raw, &mut features) };
    vulkan_13.dynamic_rendering == vk::TRUE
}

/// The best usable GPU among those that `choice` allows.
pub(super) fn choose<'a>(adapters: &'a [Adapter], choice: Option<&DeviceChoice>) -> Result<&'a Adapter> {
    let allowed = adapters.iter().enumerate().filter(|(index, adapter)| match choice {
        None => true,
        Some(DeviceChoice::Index(wanted)) if *wanted < 100 => index == wanted,
        // A model number such as 4090 reads as an integer.
        Some(DeviceChoice::Index(model)) => adapter.name.contains(&model.to_string()),
        Some(DeviceChoice::Name(part)) => adapter.name.to_lowercase().contains(&part.to_lowercase()),
    });
    let best = allowed.map(|(_, adapter)| adapter).min_by_key(|adapter| (adapter.problem.is_some(), adapter.rank()));
    match (best, choice) {
        (Some(adapter @ Adapter { problem: None, .. }), _) => Ok(adapter),
        (Some(Adapter { name, problem: Some(problem), .. }), None) => bail!("{name} cannot be used: {problem}"),
        (Some(Adapter { name, problem: Some(problem), .. }), _) => refuse!("gpu.device asks for {name}, but {problem}"),
        (None, _) => {
            let list: Vec<_> =
                adapters.iter().enumerate().map(|(index, adapter)| format!("{index}: {}", adapter.name)).collect();
            refuse!("gpu.device matches no GPU; choose from {}", list.join(", "))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn machine() -> Vec<Adapter> {
        use vk::PhysicalDeviceType as Kind;
        let adapter = |name: &str, kind| Adapter { name: name.into(), kind, ..Adapter::default() };
        let old = Adapter { problem: Some("it is old".into()), ..adapter("Radeon 7750", Kind::DISCRETE_GPU) };
        vec![
            adapter("llvmpipe", Kind::CPU),
            old,
            adapter("Intel Xe", Kind::INTEGRATED_GPU),
            adapter("NVIDIA 4090", Kind::DISCRETE_GPU),
        ]
    }

    #[test]
    fn the_best_usable_gpu_is_chosen() {
        assert_eq!(choose(&machine(), None).unwrap().name, "NVIDIA 4090");
        assert_eq!(choose(&machine()[..3], None).unwrap().name, "Intel Xe");
    }

    #[test]
    fn a_request_is_obeyed_or_refused() {
        let chosen = |choice| {
            choose(&machine(), Some(&choice)).map(|adapter| adapter.name.clone()).map_err(|error| error.to_string())
        };
        assert_eq!(chosen(DeviceChoice::Index(0)).unwrap(), "llvmpipe");
        assert_eq!(chosen(DeviceChoice::Name("intel".into())).unwrap(), "Intel Xe");
        assert_eq!(chosen(DeviceChoice::Index(4090)).unwrap(), "NVIDIA 4090");
        assert!(chosen(DeviceChoice::Index(1)).unwrap_err().contains("it is old"));
        assert!(chosen(DeviceChoice::Name("Apple".into())).unwrap_err().contains("2: Intel Xe"));
    }
}
