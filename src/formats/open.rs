//! Chooses the reader for a file or a URL.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::local_copy::MAX_DOWNLOAD_BYTES;
use super::net::{RemoteFile, Wanted};
use super::{
    Input, Notes, Options, Purpose, Raster, exr_file, gdal, is_archive, net, picture, raw, service, sidecars, table,
};
use crate::scene::{Remote, Source, is_gdal_address};
use crate::support::{has_extension, is_bad_input, refuse, shown_url};

pub fn open_source(source: &Source, purpose: Purpose, options: &Options, notes: &mut Notes) -> Result<Raster> {
    match source.remote() {
        Some(remote) => open_remote(&remote, purpose, options, notes),
        None => open_file(&Input::of_file(source.name(), notes)?, purpose, options, notes),
    }
}

pub fn open_remote(remote: &Remote, purpose: Purpose, options: &Options, notes: &mut Notes) -> Result<Raster> {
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
    let opened = open_file(&input, purpose, options, notes);
    // GDAL sees to the parts that it has misread. Our own readers fetch the whole file.
    if opened.as_ref().is_err_and(is_bad_input) && file.bytes <= MAX_DOWNLOAD_BYTES {
        file.forget(0..file.bytes);
    }
    opened
}

pub fn open_file(input: &Input, purpose: Purpose, options: &Options, notes: &mut Notes) -> Result<Raster> {
    let may_hold_values = purpose != Purpose::Color;
    if may_hold_values && input.has_extension(raw::EXTENSIONS) && !sidecars::has_header(input, notes)? {
        raw::open(input, options.terrain, notes)
    } else if may_hold_values && input.has_extension(table::EXTENSIONS) && !table::has_grid_header(input)? {
        table::open(input, options, notes)
    } else if may_hold_values && input.has_extension(&["exr"]) {
        exr_file::open(input, options, notes)
    } else if input.has_extension(&["png", "jpg", "jpeg", "webp"]) && !sidecars::places_picture(input, notes)? {
        picture::open(input, purpose, options, notes)
    } else if gdal::is_service_description(&input.path) {
        notes.depend_on(&input.path);
        gdal::open_fetched(&input.path, purpose, options, notes)
    } else {
        gdal::open(input, purpose, options, notes)
    }
}
