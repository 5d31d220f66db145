//! A file to be read: on disk, in an archive or on a server.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::Notes;
use super::net::RemoteFile;
use crate::scene::file_name_of;
use crate::support::{ReadingFile, has_extension, refuse};

/// A file, a member of an archive, or a file on a server.
pub struct Input {
    /// What messages call it.
    pub name: String,
    /// For any but a file on disk, the path by which GDAL knows it.
    pub path: PathBuf,
    pub is_on_disk: bool,
    pub remote: Option<Arc<RemoteFile>>,
}

impl Input {
    pub fn of_file(path: &Path, notes: &mut Notes) -> Result<Self> {
        notes.depend_on(path);
        let found = std::fs::metadata(path).reading(path)?;
        if !found.is_file() || found.len() == 0 {
            refuse!("{} is empty, or not a file; name one that holds data", path.display());
        }
        if has_extension(path, &["tiles"]) {
            refuse!("{} is a tile store, which can only be the whole of terrain.source", path.display());
        }
        Ok(Self::unchecked(path))
    }

    pub fn unchecked(path: &Path) -> Self {
        Self { name: file_name_of(path), path: path.to_owned(), is_on_disk: true, remote: None }
    }

    /// For what only GDAL can reach by `path`.
    #[cfg(feature = "gdal")]
    pub fn through_gdal(name: String, path: PathBuf) -> Self {
        Self { name, path, is_on_disk: false, remote: None }
    }

    /// Of what it holds: `a.hgt.gz` has the extension `hgt`.
    pub fn has_extension(&self, extensions: &[&str]) -> bool {
        has_extension(&self.unpacked_path(), extensions)
    }

    pub fn stem(&self) -> String {
        self.unpacked_path().file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    fn unpacked_path(&self) -> PathBuf {
        if has_extension(&self.path, &["gz"]) { self.path.with_extension("") } else { self.path.clone() }
    }
}

/// A file on disk, which is deleted with this if it had to be unpacked.
pub struct LocalFile {
    pub name: String,
    pub(super) path: PathBuf,
    pub(super) _unpacked: Option<tempfile::TempPath>,
}

impl LocalFile {
    pub fn on_disk(path: PathBuf) -> Self {
        Self { name: file_name_of(&path), path, _unpacked: None }
    }

    pub fn open(&self) -> Result<File> {
        File::open(&self.path).reading(self.shown())
    }

    /// Enough of it to hold a header.
    pub fn start(&self) -> Result<Vec<u8>> {
        let mut start = Vec::new();
        self.open()?.take(1 << 16).read_to_end(&mut start).reading(self.shown())?;
        Ok(start)
    }

    pub fn bytes(&self) -> Result<u64> {
        Ok(self.path.metadata().reading(self.shown())?.len())
    }

    /// For [`ReadingFile::reading`].
    pub fn shown(&self) -> &Path {
        Path::new(&self.name)
    }
}

pub fn is_hidden(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with('.') || ["thumbs.db", "desktop.ini"].iter().any(|own| name.eq_ignore_ascii_case(own))
}

pub fn is_archive(path: &Path) -> bool {
    has_extension(path, &["zip", "gz", "tar", "tgz"])
}
