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
}

#[cfg(not(target_os = "macos"))]
impl RenderDoc {
    /// Call once a Vulkan instance exists.
    pub fn attach() -> Result<Self> {
        let Ok(mut api) = renderdoc::RenderDoc::<renderdoc::V141>::new() else { bail!(MISSING) };
        // F12 is handled by the window, so that captures get their names.
        api.set_capture_keys::<renderdoc::InputButton>(&[]);
        Ok(Self { api })
    }

    /// Captures everything that `draw` submits into the file `destination`.
    pub fn capture<T>(&mut self, destination: &Path, draw: impl FnOnce() -> Result<T>) -> Result<T> {
        let partial = crate::support::PartialFile::create(destination)?;
        let template = self.api.get_capture_file_path_template().to_owned();
        let earlier_captures = self.api.get_num_captures();
        // Under RenderDoc's own window, captures must stay where it looks for them.
        let watched = self.api.is_target_control_connected();
        if !watched {
            self.api.set_capture_file_path_template(partial.folder_for_drafts()?.join("frame"));
        }
        self.api.start_frame_capture(std::ptr::null(), std::ptr::null());
        let drawn = draw();
        self.api.end_frame_capture(std::ptr::null(), std::ptr::null());
        self.api.set_capture_file_path_template(template);
        let drawn = drawn?;
        let failure = || format!("RenderDoc could not write {}; is the disk full?", destination.display());
        let (made, _) = self.api.get_capture(earlier_captures).with_context(failure)?;
        anyhow::ensure!(is_whole_capture(&made).unwrap_or(false), failure());
        if watched {
            std::io::copy(&mut std::fs::File::open(&made)?, &mut partial.as_file()).with_context(failure)?;
            partial.commit()?;
        } else {
            partial.commit_draft(&made)?;
        }
        Ok(drawn)
    }
}

/// Whether the file's sections fill it exactly and include the frame. RenderDoc reports no failed write.
#[cfg(not(target_os = "macos"))]
fn is_whole_capture(path: &Path) -> std::io::Result<bool> {
    use std::io::{Read, Seek, SeekFrom};
    const FRAME_SECTION: u32 = 1;
    const SECTION_HEADER_BYTES: u64 = 40;
    let mut file = std::fs::File::open(path)?;
    let file_bytes = file.metadata()?.len();
    let mut words_at = |start: u64| {
        let mut words = [[0; 4]; SECTION_HEADER_BYTES as usize / 4];
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(words.as_flattened_mut())?;
        std::io::Result::Ok(words.map(u32::from_le_bytes))
    };
    let [_magic, _, _version, file_header_bytes, ..] = words_at(0)?;
    let mut start = u64::from(file_header_bytes);
    let mut has_frame = false;
    while start < file_bytes {
        let [_, kind, low_bytes, high_bytes, .., name_bytes] = words_at(start)?;
        let stored_bytes = u64::from(high_bytes) << 32 | u64::from(low_bytes);
        has_frame |= kind == FRAME_SECTION && stored_bytes > 0;
        start = (start + SECTION_HEADER_BYTES + u64::from(name_bytes)).saturating_add(stored_bytes);
    }
    Ok(has_frame && start == file_bytes)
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
