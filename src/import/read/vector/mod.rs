//! Opens files of points, lines and polygons.
//!
//! GDAL reads most formats. GeoJSON and CSV are read without it, so that they work in every build, and so that a CSV
//! may be saved in all the ways that a table of heights may.

mod features;
mod json;

use anyhow::Result;
use glam::{DVec2, UVec2};

pub use features::{Declared, Features, PartKind};

use super::files::Input;
use super::{Given, gdal, table};
use crate::error::refuse;
use crate::geo::{Crs, Georef};
use crate::import::notes::Notes;
use crate::import::sample_box::SampleBox;
use crate::scene::VectorSettings;

const MAX_BYTES: u64 = 100 << 20;

pub fn open(settings: &VectorSettings, notes: &mut Notes) -> Result<Features> {
    let input = Input::of_file(&settings.source, notes)?;
    let file = input.local()?;
    if file.bytes()? > MAX_BYTES {
        refuse!(
            "{} is over the {} MB that a vector file may be; cut or simplify it with ogr2ogr",
            input.name,
            MAX_BYTES >> 20
        );
    }
    let mut features = Features::new(input.name.clone(), settings.label.clone());
    if input.has_extension(&["geojson", "json"]) {
        json::read(&file, &mut features)?;
    } else if input.has_extension(table::EXTENSIONS) {
        table::read_features(&file, &mut features)?;
    } else {
        gdal::read_features(&input, &mut features, notes)?;
    }
    features.check()?;
    Ok(features)
}

/// Turns points of a coordinate system into longitudes and latitudes, and returns the radius of its body.
pub fn to_lon_lat(points: &mut [DVec2], crs: Given, name: &str) -> Result<Option<f64>> {
    /// The points are taken as samples of a grid that spans them, which is placed as any raster is.
    const CELLS: u32 = 1024;
    let bounds = SampleBox::around(points).expect("there are points").grown(1e-3);
    let step = bounds.extent() / f64::from(CELLS);
    let grid = Georef::from_first_sample(bounds.low, step, UVec2::splat(CELLS + 1), Crs::Local);
    let placed = gdal::place_in_given_crs(grid, crs, name, &mut Notes::default())?;
    for point in points.iter_mut() {
        *point = (*point - bounds.low) / step;
    }
    placed.to_lon_lat(points)?;
    Ok(placed.radius_m)
}
