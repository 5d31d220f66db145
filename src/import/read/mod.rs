//! Opens files as rasters in metres.

mod builtin;
mod channels;
mod exr_file;
mod files;
#[cfg_attr(not(feature = "gdal"), path = "without_gdal.rs")]
mod gdal;
mod markers;
mod metres;
mod mosaic;
mod numbered;
mod picture;
mod raw;
mod remote;
mod seams;
mod service;
mod sidecars;
mod table;
pub mod vector;

use std::path::PathBuf;

use anyhow::Result;

use self::files::Input;
use super::notes::{Notes, listed};
use super::raster::Raster;
use crate::error::refuse;
use crate::scene::{Band, LOCAL_CRS, Source, TerrainSettings};

pub use builtin::{mars_color, mars_heights};
#[cfg(feature = "gdal")]
pub use gdal::{HEIGHT_PRODUCT, PRODUCT_KEY};
pub use gdal::{has_overviews, is_service_description};
pub use markers::open_question;
pub use metres::apply_height_range;
pub use mosaic::Joined;
#[cfg(any(test, fuzzing))]
pub use service::tile::Format as ServiceTileFormat;

/// A grey layer whose codes are all under this would show as black, so it holds classes or a mask.
const LEAST_CODE_OF_A_PICTURE: u8 = 32;

/// What a scene adds to a file, or corrects in it.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub terrain: &'a TerrainSettings,
    /// Whether only parts will be read, as they are wanted.
    pub on_demand: bool,
    pub crs: Option<Given<'a>>,
    pub unit: Option<Given<'a>>,
    /// With what messages call its key.
    pub band: Option<(&'a Band, &'static str)>,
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

impl Given<'_> {
    /// Whether it is the coordinate system of plain metres.
    fn is_local(self) -> bool {
        self.text.trim().eq_ignore_ascii_case(LOCAL_CRS)
    }
}

impl Options<'_> {
    /// The place of the band that the scene chooses among bands of these names, if it chooses one.
    fn chosen_band(&self, names: &[String], file: &str, notes: &mut Notes) -> Result<Option<usize>> {
        let Some((band, key)) = self.band else { return Ok(None) };
        notes.used(key);
        match band.position_in(names) {
            None => refuse!("{key} names no band of {file}, which has {}", numbered_list(names)),
            found => Ok(found),
        }
    }
}

/// Bands or channels for a message, as `1 (elevation), 2`.
fn numbered_list(names: &[String]) -> String {
    let item = |(number, name): (u32, &String)| {
        if name.is_empty() { number.to_string() } else { format!("{number} ({name:.40})") }
    };
    listed(&(1..).zip(names).map(item).collect::<Vec<_>>())
}

/// The one name among these that says that it holds heights.
fn named_as_heights(names: &[String]) -> Option<usize> {
    const HEIGHT_NAMES: [&str; 10] =
        ["z", "elevation", "height", "topo", "topography", "altitude", "dem", "dtm", "dsm", "bathymetry"];
    let is_height = |&index: &usize| HEIGHT_NAMES.iter().any(|known| names[index].trim().eq_ignore_ascii_case(known));
    let mut found = (0..names.len()).filter(is_height);
    found.next().filter(|_| found.next().is_none())
}

/// What a file is opened for.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Purpose {
    Heights,
    Color,
    /// A picture, or one band of values.
    Layer,
}

/// Files, folders, archives and URLs as one raster, and the insets that lie over it.
pub fn elevation(sources: &[Source], options: &Options, notes: &mut Notes) -> Result<Joined> {
    let paths: Vec<PathBuf> = sources.iter().filter_map(Source::file).cloned().collect();
    let found = files::find(&paths, notes)?;
    let mut parts = Vec::new();
    for input in &found.inputs {
        parts.push(as_heights(open(input, Purpose::Heights, options, notes)?, options, notes));
    }
    found.report_the_rest(notes);
    if !parts.is_empty()
        && let Some(whole) = numbered::join(&found.inputs, &mut parts, notes)?
    {
        parts = vec![whole];
    }
    for remote in sources.iter().filter_map(Source::remote) {
        parts.push(as_heights(remote::open(&remote, Purpose::Heights, options, notes)?, options, notes));
    }
    for part in &mut parts {
        metres::convert(part, options, notes)?;
        metres::check_map_unit(part, options, notes)?;
    }
    if options.height_range.is_none() {
        metres::subtract_radii(&mut parts, options.body_radius_m, notes)?;
    }
    mosaic::join(parts, notes)
}

/// One channel of values, with the file's own scale but in its own unit.
fn as_heights(mut raster: Raster, options: &Options, notes: &mut Notes) -> Raster {
    if raster.channels == 3 {
        raster = channels::to_heights(raster, options.terrain.encoding, notes);
    }
    raster.nodata.extend(options.terrain.nodata_marker());
    raster
}

pub fn color(source: &Source, options: &Options, notes: &mut Notes) -> Result<Raster> {
    open_source(source, Purpose::Color, options, notes)
}

/// With three channels for a picture, and one for values.
pub fn layer(source: &Source, options: &Options, notes: &mut Notes) -> Result<Raster> {
    open_source(source, Purpose::Layer, options, notes)
}

fn open_source(source: &Source, purpose: Purpose, options: &Options, notes: &mut Notes) -> Result<Raster> {
    match source.remote() {
        Some(remote) => remote::open(&remote, purpose, options, notes),
        None => open(&Input::of_file(source.name(), notes)?, purpose, options, notes),
    }
}

fn open(input: &Input, purpose: Purpose, options: &Options, notes: &mut Notes) -> Result<Raster> {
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

/// The pixels of a picture that has an alpha channel. `None` for any other file, and for one that cannot be read.
pub fn pixels_with_alpha(path: &std::path::Path) -> Option<u64> {
    picture::pixels_with_alpha(path).or_else(|| gdal::pixels_with_alpha(path))
}

fn is_plain_picture(input: &Input, notes: &mut Notes) -> Result<bool> {
    Ok(input.has_extension(&["png", "jpg", "jpeg", "webp"]) && !sidecars::places_picture(input, notes)?)
}
