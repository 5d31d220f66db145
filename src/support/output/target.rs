//! What the name of an output leads to: a file, by way of any links, or a device.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::UntilUnread;
use crate::support::error::{bad_input, refuse};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

pub enum Target {
    /// A device or a pipe. It is written in place, since renaming over it would replace it.
    Stream,
    /// By its real path. It need not exist yet.
    File(PathBuf),
}

impl Target {
    pub fn of(destination: &Path) -> Result<Self> {
        if destination.is_dir() {
            refuse!("cannot write {}: it is a folder; give a file name", destination.display());
        }
        if destination.metadata().is_ok_and(|found| !found.is_file()) {
            return Ok(Self::Stream);
        }
        // Links are followed one by one, because the last may point to a file that is yet to be made.
        let mut path = std::path::absolute(destination).map_err(|error| cannot_write(destination, &error))?;
        for _ in 0..MAX_LINKS {
            let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { break };
            let folder = folder.canonicalize().map_err(|error| cannot_write(destination, &error))?;
            // This is how /dev/stdout leads to a file that the shell holds open.
            if folder.starts_with("/proc") || folder.starts_with("/dev/fd") {
                return Ok(Self::Stream);
            }
            let real = folder.join(name);
            match real.read_link() {
                Ok(linked) => path = folder.join(linked),
                Err(_) => return Ok(Self::File(real.canonicalize().unwrap_or(real))),
            }
        }
        refuse!("cannot write {}: it leads to no file; choose another name", destination.display())
    }
}

/// Whether an output is a device or a pipe, whose name says nothing of its format.
pub fn is_stream(destination: &Path) -> bool {
    matches!(Target::of(destination), Ok(Target::Stream))
}

pub fn open_stream(destination: &Path) -> std::io::Result<UntilUnread<File>> {
    File::options().append(true).open(destination).map(UntilUnread)
}

pub fn cannot_write(destination: &Path, error: &std::io::Error) -> anyhow::Error {
    bad_input!("cannot write {}: {error}; choose another place", destination.display())
}
