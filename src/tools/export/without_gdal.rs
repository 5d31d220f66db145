//! Stands in for the `gdal` module in a build without that feature.

use std::path::Path;

use anyhow::Result;
use glam::UVec2;

use super::bands::Bands;
use super::cells::{Heights, Observer};
use super::grid::Grid;
use crate::support::refuse;

pub fn check_available() -> Result<()> {
    refuse!("writing a GeoTIFF needs a build with the `gdal` feature; this one exports only a mesh")
}

pub fn write_geotiff(_path: &Path, _grid: &Grid, _bands: Bands, _product: &str, _meaning: &str) -> Result<()> {
    check_available()
}

pub fn visible_cells(_heights: &Heights, _from: UVec2, observer: &Observer) -> Result<Vec<u8>> {
    let Observer { eye_m: _eye_m, target_m: _target_m, .. } = observer;
    check_available().map(|()| Vec::new())
}
