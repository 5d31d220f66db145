//! The loader, the instance and the validation layer.

use std::ffi::{CStr, c_void};
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, anyhow, ensure};
use ash::vk;
use raw_window_handle::RawDisplayHandle;

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";
pub(super) const NO_DRIVER: &str = if cfg!(target_os = "macos") {
    "no Vulkan 1.3 driver was found; install the Vulkan SDK, or run: brew install vulkan-loader molten-vk"
} else if cfg!(windows) {
    "no Vulkan 1.3 driver was found; install the latest driver from the maker of your GPU"
} else {
    "no Vulkan 1.3 driver was found; install your GPU's driver, or the packages libvulkan1 and mesa-vulkan-drivers for \
     a software one"
};
const CANNOT_PRESENT: &str = "no Vulkan driver can draw on this display; install your GPU's driver, or on Wayland unset \
    WAYLAND_DISPLAY to use X11";

/// Counted for the whole process, so that messages about teardown are seen too.
static VALIDATION_MESSAGES: AtomicUsize = AtomicUsize::new(0);

#[derive(Debug, thiserror::Error)]
#[error("the Khronos validation layer is not installed")]
pub struct NoValidationLayer;

pub struct Instance {
    pub(super) raw: ash::Instance,
    pub(super) entry: ash::Entry,
    pub(super) has_debug_utils: bool,
    /// Where it can make surfaces.
    pub(super) display: Option<RawDisplayHandle>,
    messenger: Option<vk::DebugUtilsMessengerEXT>,
    /// Whether another program made it, and will destroy it.
    belongs_to_host: bool,
}

impl Instance {
    /// With a `display`, the instance can make surfaces on it.
    pub fn new(validation: bool, display: Option<RawDisplayHandle>) -> Result<Rc<Self>> {
        let entry = load_library().map_err(|error| anyhow!("{NO_DRIVER} ({error})"))?;
        // SAFETY: the query has no preconditions.
        let available = unsafe { entry.enumerate_instance_extension_properties(None) }?;
        let has = |name: &CStr| available.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name));

        let mut extensions = Vec::new();
        if let Some(display) = display {
            for &extension in ash_window::enumerate_required_extensions(display)? {
                // SAFETY: these are C strings that live as long as the program.
                let name = unsafe { CStr::from_ptr(extension) };
                ensure!(has(name), "{CANNOT_PRESENT} (none has {name:?})");
                extensions.push(extension);
            }
        }
        let has_debug_utils = validation || has(ash::ext::debug_utils::NAME);
        if has_debug_utils {
            extensions.push(ash::ext::debug_utils::NAME.as_ptr());
        }
        let application = vk::ApplicationInfo::default().application_name(c"tharsis").api_version(vk::API_VERSION_1_3);
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);
        // MoltenVK is listed only to programs that ask for such drivers.
        if cfg!(target_os = "macos") && has(ash::khr::portability_enumeration::NAME) {
            extensions.push(ash::khr::portability_enumeration::NAME.as_ptr());
            info = info.flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR);
        }
        let layer_names = [VALIDATION_LAYER.as_ptr()];
        let checks = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
        let mut features = vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
        if validation {
            // SAFETY: the query has no preconditions.
            let layers = unsafe { entry.enumerate_instance_layer_properties() }?;
            ensure!(layers.iter().any(|own| own.layer_name_as_c_str() == Ok(VALIDATION_LAYER)), NoValidationLayer);
            extensions.push(ash::ext::validation_features::NAME.as_ptr());
            info = info.enabled_layer_names(&layer_names).push_next(&mut features);
        }
        info = info.enabled_extension_names(&extensions);
        // SAFETY: `info` points only at locals that outlive the call.
        let raw = unsafe { entry.create_instance(&info, None) }.map_err(|error| anyhow!("{NO_DRIVER} ({error})"))?;
        let mut instance = Self { raw, entry, has_debug_utils, display, messenger: None, belongs_to_host: false };
        if validation {
            instance.listen_to_validation()?;
        }
        Ok(Rc::new(instance))
    }

    pub(super) fn of_host(entry: ash::Entry, raw: ash::Instance) -> Rc<Self> {
        Rc::new(Self { raw, entry, has_debug_utils: false, display: None, messenger: None, belongs_to_host: true })
    }

    fn listen_to_validation(&mut self) -> Result<()> {
        use vk::{DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Kind};
        let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::WARNING | Severity::ERROR)
            .message_type(Kind::VALIDATION | Kind::PERFORMANCE)
            .pfn_user_callback(Some(on_message));
        // SAFETY: with validation the extension is enabled, and the callback takes no user data.
        self.messenger = Some(unsafe { self.debug_utils().create_debug_utils_messenger(&info, None) }?);
        Ok(())
    }

    /// Fails if the validation layer has said anything.
    pub fn check_validation() -> Result<()> {
        let count = VALIDATION_MESSAGES.load(Ordering::Relaxed);
        ensure!(count == 0, "the validation layer gave {count} messages");
        Ok(())
    }

    fn debug_utils(&self) -> ash::ext::debug_utils::Instance {
        ash::ext::debug_utils::Instance::new(&self.entry, &self.raw)
    }
}

/// macOS does not look for a library's bare name where the Vulkan SDK and Homebrew put it.
fn load_library() -> Result<ash::Entry, ash::LoadingError> {
    // SAFETY: the library is the system's Vulkan loader, and an instance keeps it until all made from it is gone.
    let by_name = unsafe { ash::Entry::load() };
    if by_name.is_ok() || !cfg!(target_os = "macos") {
        return by_name;
    }
    let prefixes = std::env::var_os("VULKAN_SDK").into_iter().chain(["/usr/local".into(), "/opt/homebrew".into()]);
    let mut paths = prefixes.map(|prefix| std::path::Path::new(&prefix).join("lib/libvulkan.1.dylib"));
    // SAFETY: as above.
    paths.find_map(|path| unsafe { ash::Entry::load_from(path) }.ok()).map_or(by_name, Ok)
}

unsafe extern "system" fn on_message(
    _severity: vk::DebugUtilsMessageSeverityFlagsEXT,
    _kind: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    _user: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes valid callback data, whose message is null or a C string, for this call.
    let message = unsafe { (*data).message_as_c_str() }.unwrap_or_default();
    VALIDATION_MESSAGES.fetch_add(1, Ordering::Relaxed);
    tracing::error!("validation: {}", message.to_string_lossy());
    vk::FALSE
}

impl Drop for Instance {
    fn drop(&mut self) {
        if self.belongs_to_host {
            return;
        }
        // SAFETY: devices and surfaces hold this instance alive, so none is left.
        unsafe {
            if let Some(messenger) = self.messenger {
                self.debug_utils().destroy_debug_utils_messenger(messenger, None);
            }
            self.raw.destroy_instance(None);
        }
    }
}
