//! Opens what a URL names.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use tempfile::TempPath;

use super::files::{Input, is_archive};
use super::{Options, Purpose, gdal, service};
use crate::error::{is_bad_input, refuse};
use crate::import::notes::Notes;
use crate::import::raster::Raster;
use crate::net::{self, RemoteFile, Wanted};
use crate::scene::{Remote, has_extension, is_gdal_address};
use crate::secrets::shown_url;

/// For formats that cannot be read in parts.
const MAX_DOWNLOAD_BYTES: u64 = 1 << 30;
const PIECE_BYTES: u64 = 2 << 20;

pub fn open(remote: &Remote, purpose: Purpose, options: &Options, notes: &mut Notes) -> Result<Raster> {
    if remote.is_service() {
        return service::open(remote, purpose, options, notes);
    }
    if is_gdal_address(&remote.url) {
        return gdal::open_fetched(Path::new(&remote.url), purpose, options, notes);
    }
    let url = remote.url.trim_start_matches("/vsicurl/");
    let name = shown_url(url);
    let path = Path::new(url.split(['?', '#']).next().unwrap_or_default());
    if has_extension(path, &["tiles"]) || is_archive(path) {
        refuse!("{name} is a tile store or an archive, which cannot be read from a server; download it");
    }
    let Some(file) = RemoteFile::open(&net::current(), url, Wanted::Named)? else {
        refuse!("the server has no {name}; check the URL");
    };
    let file = Arc::new(file);
    let input = Input { path: gdal::mount(&file), name, is_on_disk: false, remote: Some(file.clone()) };
    let opened = super::open(&input, purpose, options, notes);
    // GDAL sees to the parts that it has misread. Our own readers fetch the whole file.
    if opened.as_ref().is_err_and(is_bad_input) && file.bytes <= MAX_DOWNLOAD_BYTES {
        file.forget(0..file.bytes);
    }
    opened
}

/// Into a temporary file, by way of the cache.
pub fn download(file: &RemoteFile) -> Result<TempPath> {
    if file.bytes > MAX_DOWNLOAD_BYTES {
        let name = shown_url(file.url());
        refuse!("{name} must be read whole, and is over {} GB; download it, or serve a COG", MAX_DOWNLOAD_BYTES >> 30);
    }
    let mut copy = crate::output::scratch_file()?;
    for offset in (0..file.bytes).step_by(PIECE_BYTES as usize) {
        let mut piece = vec![0; PIECE_BYTES.min(file.bytes - offset) as usize];
        file.read_at(offset, &mut piece)?;
        copy.write_all(&piece)?;
    }
    Ok(copy.into_temp_path())
}
