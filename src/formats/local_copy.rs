//! Gives the readers that need a file on disk a copy of a download, or of an archive's member.

use std::io::Write;

use anyhow::Result;
use tempfile::TempPath;

use super::net::RemoteFile;
use super::{Input, LocalFile, gdal};
use crate::support::{refuse, shown_url};

/// For formats that cannot be read in parts.
pub const MAX_DOWNLOAD_BYTES: u64 = 1 << 30;

const PIECE_BYTES: u64 = 2 << 20;

/// Downloads the whole file into a temporary one, by way of the cache.
fn download(file: &RemoteFile) -> Result<TempPath> {
    if file.bytes > MAX_DOWNLOAD_BYTES {
        let name = shown_url(&file.url);
        refuse!("{name} must be read whole, and is over {} GB; download it, or serve a COG", MAX_DOWNLOAD_BYTES >> 30);
    }
    let mut copy = crate::support::scratch_file()?;
    for offset in (0..file.bytes).step_by(PIECE_BYTES as usize) {
        let mut piece = vec![0; PIECE_BYTES.min(file.bytes - offset) as usize];
        file.read_at(offset, &mut piece)?;
        copy.write_all(&piece)?;
    }
    Ok(copy.into_temp_path())
}

impl Input {
    /// For the readers that need a file on disk.
    pub fn local(&self) -> Result<LocalFile> {
        if self.is_on_disk {
            return Ok(LocalFile::on_disk(self.path.clone()));
        }
        let unpacked = match &self.remote {
            Some(file) => download(file)?,
            None => gdal::unpack(self)?,
        };
        Ok(LocalFile { name: self.name.clone(), path: unpacked.to_path_buf(), _unpacked: Some(unpacked) })
    }
}
