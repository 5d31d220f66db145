//! Opens files as rasters in metres.

mod array;
mod body;
mod builtin;
mod channels;
mod datum;
mod exr_file;
mod files;
#[cfg_attr(not(feature = "gdal"), path = "without_gdal.rs")]
mod gdal;
mod input;
mod kinds;
mod local_copy;
mod markers;
mod metres;
pub mod model;
mod mosaic;
mod mosaic_part;
pub mod net;
mod notes;
mod numbered;
mod open;
pub mod options;
mod picture;
mod raster;
mod raw;
mod seams;
mod service;
mod sidecars;
mod step;
mod table;
#[cfg(test)]
mod tests;
mod texture;
pub mod vector;

use std::path::{Path, PathBuf};

use anyhow::Result;

use self::input::{Input, LocalFile, is_archive, is_hidden};
use self::notes::listed;
use self::open::{open_file, open_remote, open_source};
use self::options::{LEAST_CODE_OF_A_PICTURE, Purpose};
use self::raster::{MAX_SAMPLES, Overview, check_size};
use crate::geo::Georef;
use crate::scene::Source;

pub use body::{check_same_body, earth_is_a_label, infer_radius_m, is_another_body};
pub use builtin::{builtin_color, builtin_heights};
pub use datum::{DatumShift, convert_datum};
#[cfg(feature = "gdal")]
pub use gdal::{
    Configured as ConfiguredGdal, HEIGHT_PRODUCT, PRODUCT_KEY, configure as configure_gdal,
    configure_process as configure_gdal_for_process,
};
pub use gdal::{has_overviews, is_service_description};
pub use markers::open_question;
pub use metres::apply_height_range;
pub use mosaic::Joined;
#[cfg(feature = "python")]
pub use notes::ASSUMED_TARGET;
pub use notes::{Note, NoteKind, Notes, protect_sources, show_notes};
pub use options::{Given, Options};
pub use raster::{
    Datum, FileGrid, MAX_SIDE_ON_DEMAND, Raster, Reader, Regridding, SHORE_SAMPLES, Storage, Values, Vertical,
    sparse_boxes,
};
#[cfg(any(test, fuzzing))]
pub use service::tile::Format as ServiceTileFormat;
pub use step::{OVERLAY_REMEDY, Pair, Step, median};
pub use table::{Place, PlaceTable};
pub use texture::{LARGEST_MASK_SIDE, read_mask, read_texture};

/// Files, folders, archives and URLs as one raster, and the insets that lie over it.
pub fn elevation(sources: &[Source], options: &Options, notes: &mut Notes) -> Result<Joined> {
    let paths: Vec<PathBuf> = sources.iter().filter_map(Source::file).cloned().collect();
    let found = files::find(&paths, notes)?;
    let mut parts = Vec::new();
    for input in &found.inputs {
        parts.push(as_heights(open_file(input, Purpose::Heights, options, notes)?, options, notes));
    }
    found.report_the_rest(notes);
    if !parts.is_empty()
        && let Some(whole) = numbered::join(&found.inputs, &mut parts, notes)?
    {
        parts = vec![whole];
    }
    for array in sources.iter().filter_map(Source::array) {
        parts.push(as_heights(array::open(array, options, notes)?, options, notes));
    }
    for remote in sources.iter().filter_map(Source::remote) {
        parts.push(as_heights(open_remote(&remote, Purpose::Heights, options, notes)?, options, notes));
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

/// Opens a layer's raster, with three channels for a picture, and one for values.
pub fn layer(source: &Source, options: &Options, notes: &mut Notes) -> Result<Raster> {
    open_source(source, Purpose::Layer, options, notes)
}

/// The pixels of a picture that has an alpha channel. `None` for any other file, and for one that cannot be read.
pub fn pixels_with_alpha(path: &Path) -> Option<u64> {
    picture::pixels_with_alpha(path).or_else(|| gdal::pixels_with_alpha(path))
}

/// Where a picture's sidecars put it, if they do.
pub fn georef_of_picture(path: &Path, options: &Options, notes: &mut Notes) -> Result<Option<Georef>> {
    let input = Input::of_file(path, notes)?;
    if !sidecars::places_picture(&input, notes)? {
        return Ok(None);
    }
    Ok(gdal::open(&input, Purpose::Color, options, notes)?.georef)
}
