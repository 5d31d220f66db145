//! Replacing files and sweeping up, where an open file can be renamed and deleted.

use std::fs::File;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// A shared lock on its folder, which tells a live partial file from one that a killed process left.
pub struct Guard {
    _folder: Option<File>,
}

/// Removes the leftovers, unless another process is writing in the folder.
pub fn sweep_and_guard(folder: &Path, leftovers: impl FnOnce() -> Vec<PathBuf>) -> Guard {
    let folder = File::open(folder).ok();
    if let Some(lock) = &folder {
        if lock.try_lock().is_ok() {
            for leftover in leftovers() {
                std::fs::remove_file(leftover).ok();
            }
        }
        // Where folders cannot be locked, leftovers merely stay.
        lock.lock_shared().ok();
    }
    Guard { _folder: folder }
}

pub fn replace(file: NamedTempFile, destination: &Path) -> std::io::Result<()> {
    file.persist(destination)?;
    Ok(())
}

/// Only Windows needs anything.
pub fn prepare_sqlite() {}
