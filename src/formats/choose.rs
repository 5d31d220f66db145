//! Chooses the reader for a file.

use anyhow::Result;

use super::input::Input;
use super::notes::Notes;
use super::options::{Options, Purpose};
use super::raster::Raster;
use super::{exr_file, gdal, picture, raw, sidecars, table};

pub fn open(input: &Input, purpose: Purpose, options: &Options, notes: &mut Notes) -> Result<Raster> {
    let may_hold_values = purpose != Purpose::Color;
    if may_hold_values && input.has_extension(raw::EXTENSIONS) && !sidecars::has_header(input, notes)? {
        raw::open(input, options.terrain, notes)
    } else if may_hold_values && input.has_extension(table::EXTENSIONS) && !table::has_grid_header(input)? {
        table::open(input, options, notes)
    } else if may_hold_values && input.has_extension(&["exr"]) {
        exr_file::open(input, options, notes)
    } else if is_plain_picture(input, notes)? {
        picture::open(input, purpose, options, notes)
    } else if gdal::is_service_description(&input.path) {
        notes.depend_on(&input.path);
        gdal::open_fetched(&input.path, purpose, options, notes)
    } else {
        gdal::open(input, purpose, options, notes)
    }
}

fn is_plain_picture(input: &Input, notes: &mut Notes) -> Result<bool> {
    Ok(input.has_extension(&["png", "jpg", "jpeg", "webp"]) && !sidecars::places_picture(input, notes)?)
}
