//! Stands in for the `gdal` module in a build without that feature, and refuses what would need it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::net::RemoteFile;
use super::vector::Features;
use super::{Given, Input, Notes, Options, Purpose, Raster, Vertical};
use crate::geo::Georef;
use crate::support::{bad_input, refuse};

fn needs_gdal(what: &str) -> anyhow::Error {
    bad_input!(
        "{what} needs a build with the `gdal` feature; this one reads plain PNG, JPEG, EXR, RAW, CSV and .tiles stores"
    )
}

pub fn open(input: &Input, _purpose: Purpose, _options: &Options, _notes: &mut Notes) -> Result<Raster> {
    Err(needs_gdal(&input.name))
}

pub fn place_in_given_crs(_grid: Georef, given: Given, _name: &str, _notes: &mut Notes) -> Result<Georef> {
    Err(needs_gdal(given.key))
}

pub fn vertical_of_given_crs(given: Given) -> Result<Vertical> {
    Err(needs_gdal(given.key))
}

pub fn read_features(input: &Input, _features: &mut Features, _notes: &mut Notes) -> Result<()> {
    refuse!("{} needs a build with the `gdal` feature; this one reads vectors from GeoJSON and CSV", input.name)
}

pub fn members(archive: &Path) -> Result<Vec<Input>> {
    refuse!("{} needs a build with the `gdal` feature; unpack it first", archive.display())
}

pub fn exists(_path: &Path) -> Result<bool> {
    Ok(false)
}

pub fn unpack(input: &Input) -> Result<tempfile::TempPath> {
    Err(needs_gdal(&input.name))
}

pub fn open_fetched(address: &Path, _purpose: Purpose, _options: &Options, _notes: &mut Notes) -> Result<Raster> {
    Err(needs_gdal(&address.to_string_lossy()))
}

pub fn decode_lerc(_body: &[u8], _check_size: impl Fn(u32, u32) -> Result<()>) -> Result<Vec<f32>> {
    Err(needs_gdal("a service of LERC tiles"))
}

/// Only its extension is of use.
pub fn mount(file: &Arc<RemoteFile>) -> PathBuf {
    file.url.split(['?', '#']).next().unwrap_or_default().into()
}

pub fn is_service_description(_path: &Path) -> bool {
    false
}

pub fn is_derived_export(_path: &Path) -> bool {
    false
}

pub fn has_overviews(_path: &Path) -> bool {
    false
}

pub fn pixels_with_alpha(_path: &Path) -> Option<u64> {
    None
}

pub fn zero_over_wgs84_m(_wkt: &str, _places: &[glam::DVec2]) -> Result<Vec<f64>> {
    refuse!("converting heights between datums needs a build with the `gdal` feature")
}
