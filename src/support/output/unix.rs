//! Replacing files and sweeping up, where an open file can be renamed and deleted.

use std::fs::{DirBuilder, File, Metadata, Permissions};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

const GROUP_BITS: u32 = 0o070;

/// A shared lock on its folder, which tells a live partial file from one that a killed process left.
pub struct Guard {
    _folder: Option<File>,
}

/// Removes the leftovers, unless another process is writing in the folder.
pub fn sweep_and_guard(folder: &Path, leftovers: impl FnOnce() -> Vec<PathBuf>, remove: fn(&Path)) -> Guard {
    let folder = File::open(folder).ok();
    if let Some(lock) = &folder {
        if lock.try_lock().is_ok() {
            leftovers().iter().for_each(|leftover| remove(leftover));
        }
        // Where folders cannot be locked, leftovers merely stay.
        lock.lock_shared().ok();
    }
    Guard { _folder: folder }
}

/// Gives `heir` the owner, group and mode of an older file, as far as this user may.
pub fn copy_access(old: &Metadata, heir: &File) -> std::io::Result<()> {
    // Only root can give a file away.
    fchown(heir, Some(old.uid()), None).ok();
    fchown(heir, None, Some(old.gid())).ok();
    let own = heir.metadata()?;
    // The old group's rights must not pass to another.
    let withheld = if own.gid() == old.gid() { 0 } else { GROUP_BITS };
    let mode = old.mode() & 0o777 & !withheld;
    // A file system that has no modes refuses to set any.
    if own.mode() & 0o777 == mode { Ok(()) } else { heir.set_permissions(Permissions::from_mode(mode)) }
}

/// For a file in the temporary folder, which all users share.
pub fn keep_private(file: &File) -> std::io::Result<()> {
    file.set_permissions(Permissions::from_mode(0o600))
}

pub fn create_private_folder(path: &Path) -> std::io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn replace(file: TempPath, destination: &Path) -> std::io::Result<()> {
    Ok(file.persist(destination)?)
}

/// Only Windows needs anything.
pub fn prepare_sqlite() {}
