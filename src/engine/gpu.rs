//! Opens the GPU that a scene's `[gpu]` asks for, and puts its failures in the user's terms.

use std::rc::Rc;

use anyhow::{Result, bail};
use ash::vk;
use gpu_allocator::AllocationError;
use raw_window_handle::RawDisplayHandle;

use crate::scene::{DeviceChoice, GpuSettings};
use crate::support::refuse;
use crate::vulkan::{Adapter, AdapterSummary, Gpu, Instance, NoValidationLayer, Surface, renderdoc};

/// A `gpu.device` from this on is a model number, such as 4090, and no index.
const FIRST_MODEL_NUMBER: usize = 100;

pub fn headless(settings: &GpuSettings) -> Result<Rc<Gpu>> {
    open(&instance(settings, None)?, settings, None)
}

/// With a `display`, it can make surfaces there.
pub fn instance(settings: &GpuSettings, display: Option<RawDisplayHandle>) -> Result<Rc<Instance>> {
    match Instance::new(settings.validation, display) {
        Err(error) if error.is::<NoValidationLayer>() => refuse!(
            "gpu.validation needs the Khronos validation layer; install vulkan-validationlayers or the Vulkan SDK"
        ),
        outcome => outcome,
    }
}

/// With a `surface`, the GPU is one that can present to it.
pub fn open(instance: &Rc<Instance>, settings: &GpuSettings, surface: Option<&Surface>) -> Result<Rc<Gpu>> {
    let mut adapters = Adapter::list(instance, surface)?;
    let summaries: Vec<_> = adapters.iter().map(|adapter| adapter.summary().clone()).collect();
    Gpu::new(adapters.swap_remove(choose(&summaries, settings.device.as_ref())?))
}

/// The validation layer under RenderDoc's can hang, so there it is turned off, with a warning.
pub fn suit_to_renderdoc(settings: &mut GpuSettings) {
    if settings.validation && renderdoc::is_requested() {
        tracing::warn!("gpu.validation is off under RenderDoc; replay the capture with API validation instead");
        settings.validation = false;
    }
}

/// The index of the best usable GPU among those that `choice` allows.
fn choose(gpus: &[AdapterSummary], choice: Option<&DeviceChoice>) -> Result<usize> {
    let is_allowed = |&index: &usize| match choice {
        None => true,
        Some(&DeviceChoice::Index(wanted)) if wanted < FIRST_MODEL_NUMBER => index == wanted,
        Some(DeviceChoice::Index(model)) => gpus[index].name.contains(&model.to_string()),
        Some(DeviceChoice::Name(part)) => gpus[index].name.to_lowercase().contains(&part.to_lowercase()),
    };
    let rank = |&index: &usize| (gpus[index].problem.is_some(), gpus[index].kind);
    let Some(best) = (0..gpus.len()).filter(is_allowed).min_by_key(rank) else {
        let list: Vec<_> = gpus.iter().enumerate().map(|(index, gpu)| format!("{index}: {}", gpu.name)).collect();
        refuse!("gpu.device matches no GPU; choose from {}", list.join(", "))
    };
    let AdapterSummary { name, problem, .. } = &gpus[best];
    match problem {
        None => Ok(best),
        Some(problem) if choice.is_some() => refuse!("gpu.device asks for {name}, but {problem}"),
        Some(problem) => bail!("{name} cannot be used: {problem}"),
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vulkan::AdapterKind;

    fn machine() -> Vec<AdapterSummary> {
        let gpu = |name: &str, kind| AdapterSummary { name: name.into(), driver: String::new(), kind, problem: None };
        vec![
            gpu("llvmpipe", AdapterKind::Software),
            AdapterSummary { problem: Some("it is old".into()), ..gpu("Radeon 7750", AdapterKind::Discrete) },
            gpu("Intel Xe", AdapterKind::Integrated),
            gpu("NVIDIA 4090", AdapterKind::Discrete),
        ]
    }

    #[test]
    fn the_best_usable_gpu_is_chosen() {
        assert_eq!(choose(&machine(), None).unwrap(), 3);
        assert_eq!(choose(&machine()[..3], None).unwrap(), 2);
    }

    #[test]
    fn a_request_is_obeyed_or_refused() {
        let chosen = |choice| choose(&machine(), Some(&choice)).map_err(|error| error.to_string());
        assert_eq!(chosen(DeviceChoice::Index(0)), Ok(0));
        assert_eq!(chosen(DeviceChoice::Name("intel".into())), Ok(2));
        assert_eq!(chosen(DeviceChoice::Index(4090)), Ok(3));
        assert!(chosen(DeviceChoice::Index(1)).unwrap_err().contains("it is old"));
        assert!(chosen(DeviceChoice::Name("Apple".into())).unwrap_err().contains("2: Intel Xe"));
    }
}
