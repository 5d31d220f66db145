//! Opens files as rasters in metres.

mod builtin;
mod channels;
mod exr_file;
mod files;
#[cfg_attr(not(feature = "gdal"), path = "without_gdal.rs")]
mod gdal;
mod metres;
mod mosaic;
mod numbered;
mod picture;
mod raw;
mod seams;
mod sidecars;
mod table;

use std::path::{Path, PathBuf};

use anyhow::Result;

use self::files::Input;
use super::notes::Notes;
use super::raster::Raster;
use crate::scene::TerrainSettings;

pub use builtin::{mars_color, mars_heights};
pub use metres::{apply_height_range, is_another_body};
pub use mosaic::Joined;

/// What a scene adds to a file, or corrects in it.
pub struct Options<'a> {
    pub terrain: &'a TerrainSettings,
    pub crs: Option<Given<'a>>,
    pub unit: Option<Given<'a>>,
    pub height_range: Option<[f64; 2]>,
    /// If it is known by now.
    pub body_radius_m: Option<f64>,
}

/// The value of a key that stands in for something a file should say.
#[derive(Clone, Copy)]
pub struct Given<'a> {
    pub text: &'a str,
    /// What messages call it.
    pub key: &'static str,
    /// Whether it also holds against a file that says otherwise.
    pub corrects: bool,
}

/// What a file is opened for.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Heights,
    Color,
}

/// Files, folders and archives as one raster, and the insets that lie over it.
pub fn elevation(paths: &[PathBuf], options: &Options, notes: &mut Notes) -> Result<Joined> {
    let found = files::find(paths, notes)?;
    let mut parts = Vec::new();
    for input in &found.inputs {
        parts.push(stored_heights(input, options, notes)?);
    }
    found.report_the_rest(notes);
    if let Some(whole) = numbered::join(&found.inputs, &mut parts, notes)? {
        parts = vec![whole];
    }
    for part in &mut parts {
        metres::convert(part, options, notes)?;
    }
    if options.height_range.is_none() {
        metres::subtract_radii(&mut parts, options.body_radius_m, notes)?;
    }
    mosaic::join(parts, notes)
}

/// One channel of values, with the file's own scale but in its own unit.
fn stored_heights(input: &Input, options: &Options, notes: &mut Notes) -> Result<Raster> {
    let terrain = options.terrain;
    let mut raster = if input.has_extension(raw::EXTENSIONS) && !sidecars::has_header(input, notes) {
        raw::open(input, terrain, notes)?
    } else if input.has_extension(table::EXTENSIONS) && !table::has_grid_header(input)? {
        table::open(input, options, notes)?
    } else if input.has_extension(&["exr"]) {
        exr_file::open(input, notes)?
    } else if is_plain_picture(input, notes) {
        picture::heights(input)?
    } else {
        gdal::open(input, Purpose::Heights, options, notes)?
    };
    if raster.channels == 3 {
        raster = channels::to_heights(raster, terrain.encoding, notes);
    }
    raster.nodata.extend(terrain.nodata);
    Ok(raster)
}

pub fn color(path: &Path, options: &Options, notes: &mut Notes) -> Result<Raster> {
    let input = Input::of_file(path, notes)?;
    if is_plain_picture(&input, notes) {
        picture::color(&input)
    } else {
        gdal::open(&input, Purpose::Color, options, notes)
    }
}

fn is_plain_picture(input: &Input, notes: &mut Notes) -> bool {
    input.has_extension(&["png", "jpg", "jpeg"]) && !sidecars::places_picture(input, notes)
}
