//! Stands in for the `geotiff` module in a build without the `gdal` feature.

use std::path::Path;

use anyhow::Result;

use super::product::Label;
use crate::support::refuse;
use crate::tools::grid::{Block, Grid};

pub fn check_available() -> Result<()> {
    refuse!("writing a GeoTIFF needs a build with the `gdal` feature; this one exports only a mesh")
}

/// There is never one.
pub struct GeoTiff;

impl GeoTiff {
    pub fn create(_path: &Path, _grid: &Grid, _label: &Label) -> Result<Self> {
        check_available().map(|()| Self)
    }

    pub fn write(&mut self, _block: Block, _values: Vec<f32>) -> Result<()> {
        check_available()
    }

    pub fn commit(self) -> Result<()> {
        check_available()
    }
}
