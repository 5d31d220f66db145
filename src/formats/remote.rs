//! Opens what a URL names.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::input::{Input, is_archive};
use super::local_copy::MAX_DOWNLOAD_BYTES;
use super::notes::Notes;
use super::options::{Options, Purpose};
use super::raster::Raster;
use super::{gdal, service};
use crate::formats::net;
use crate::formats::net::{RemoteFile, Wanted};
use crate::scene::{Remote, is_gdal_address};
use crate::support::{has_extension, is_bad_input, refuse, shown_url};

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
    let opened = super::choose::open(&input, purpose, options, notes);
    // GDAL sees to the parts that it has misread. Our own readers fetch the whole file.
    if opened.as_ref().is_err_and(is_bad_input) && file.bytes <= MAX_DOWNLOAD_BYTES {
        file.forget(0..file.bytes);
    }
    opened
}
