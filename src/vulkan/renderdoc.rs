//! RenderDoc's in-application API, and starting this program under RenderDoc.

use std::path::Path;

use anyhow::{Context, Result, bail};

#[cfg(not(any(windows, target_os = "macos")))]
const MISSING: &str = "RenderDoc is not installed, or its Vulkan layer is not registered; install the renderdoc \
    package, or get it from https://renderdoc.org and run `renderdoccmd vulkanlayer --register --user`";
#[cfg(windows)]
const MISSING: &str = "RenderDoc is not installed, or its Vulkan layer is not registered; install it from \
    https://renderdoc.org, or for its portable zip run `renderdoccmd vulkanlayer --register --system` as administrator";
/// Turns on RenderDoc's implicit layer, which the loader then brings into the process.
const LAYER_SWITCH: &str = "ENABLE_VULKAN_RENDERDOC_CAPTURE";

/// Whether this process was started with RenderDoc's layer on.
pub fn is_requested() -> bool {
    std::env::var_os(LAYER_SWITCH).is_some_and(|value| value == "1")
}

/// Runs this program again with RenderDoc's layer on, and returns its exit status.
pub fn relaunch() -> Result<u8> {
    let mut command = std::process::Command::new(std::env::current_exe()?);
    let status = command.args(std::env::args_os().skip(1)).env(LAYER_SWITCH, "1").status()?;
    Ok(status.code().context("tharsis was killed while it ran under RenderDoc")? as u8)
}

#[cfg(not(target_os = "macos"))]
pub struct RenderDoc {
    api: renderdoc::RenderDoc<renderdoc::V141>,
    folder: tempfile::TempDir,
}

#[cfg(not(target_os = "macos"))]
impl RenderDoc {
    /// Call once a Vulkan instance exists.
    pub fn attach() -> Result<Self> {
        let Ok(mut api) = renderdoc::RenderDoc::<renderdoc::V141>::new() else { bail!(MISSING) };
        // F12 is handled by the window, so that captures get their names.
        api.set_capture_keys::<renderdoc::InputButton>(&[]);
        Ok(Self { api, folder: tempfile::tempdir()? })
    }

    /// Captures everything that `draw` submits into the file `destination`.
    pub fn capture<T>(&mut self, destination: &Path, draw: impl FnOnce() -> Result<T>) -> Result<T> {
        let template = self.api.get_capture_file_path_template().to_owned();
        let earlier_captures = self.api.get_num_captures();
        // Under RenderDoc's own window, captures must stay where it looks for them.
        let watched = self.api.is_target_control_connected();
        if !watched {
            self.api.set_capture_file_path_template(self.folder.path().join("frame"));
        }
        self.api.start_frame_capture(std::ptr::null(), std::ptr::null());
        let drawn = draw();
        self.api.end_frame_capture(std::ptr::null(), std::ptr::null());
        self.api.set_capture_file_path_template(template);
        let drawn = drawn?;
        let (made, _) = self.api.get_capture(earlier_captures).context("RenderDoc made no capture")?;
        crate::output::write_file(destination, |out| {
            std::io::copy(&mut std::fs::File::open(&made)?, out)?;
            Ok(())
        })?;
        if !watched {
            std::fs::remove_file(made)?;
        }
        Ok(drawn)
    }
}

#[cfg(target_os = "macos")]
pub enum RenderDoc {}

#[cfg(target_os = "macos")]
impl RenderDoc {
    pub fn attach() -> Result<Self> {
        bail!("RenderDoc does not run on macOS; capture with Xcode's Metal debugger instead")
    }

    pub fn capture<T>(&mut self, _destination: &Path, _draw: impl FnOnce() -> Result<T>) -> Result<T> {
        match *self {}
    }
}
