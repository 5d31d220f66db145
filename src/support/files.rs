//! What can be told of a file without reading it: its kind, and whether it has changed.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use anyhow::Result;
use serde::{Deserialize, Serialize};

/// Enough about a file to notice that it changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileStamp {
    pub path: PathBuf,
    /// `None` where there is no such file.
    pub bytes: Option<u64>,
    /// Its times, as text that is only ever compared.
    pub changed: String,
}

impl FileStamp {
    pub fn of(path: &Path) -> Self {
        let Ok(found) = std::fs::metadata(path) else {
            return Self { path: path.to_owned(), bytes: None, changed: String::new() };
        };
        let modified = found.modified().unwrap_or(UNIX_EPOCH);
        let modified_ns = modified.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        let changed = format!("{modified_ns} {}", status_time(&found));
        Self { path: path.to_owned(), bytes: Some(found.len()), changed }
    }

    pub fn is_current(&self) -> bool {
        *self == Self::of(&self.path)
    }

    /// Fails if a file has been written to or removed, since what was read of it may then be of two versions.
    pub fn check_unchanged(files: &[Self]) -> Result<()> {
        // A folder changes with every output that is written into it.
        let mut read = files.iter().filter(|file| file.bytes.is_some() && !file.path.is_dir());
        match read.find(|file| !file.is_current()) {
            Some(file) => anyhow::bail!("{} changed while it was read; run the command again", file.path.display()),
            None => Ok(()),
        }
    }

    /// A file that is being rewritten seems damaged, so a change is named in place of the failure that it caused.
    pub fn blame_changes<T>(files: &[Self], outcome: Result<T>) -> Result<T> {
        outcome.or_else(|error| Self::check_unchanged(files).and(Err(error)))
    }
}

/// Copies can keep the modification time; nothing can set the status time.
#[cfg(unix)]
fn status_time(found: &Metadata) -> String {
    use std::os::unix::fs::MetadataExt;
    format!("{}.{:09}", found.ctime(), found.ctime_nsec())
}

#[cfg(not(unix))]
fn status_time(_found: &Metadata) -> String {
    "0.000000000".to_owned()
}

/// Whether the path ends in one of `extensions`, in any case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|wanted| found.eq_ignore_ascii_case(wanted)))
}
