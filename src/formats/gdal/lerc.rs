//! Decodes a tile of Esri's LERC, which GDAL's MRF driver opens as a file.

use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use gdal::{Dataset, DatasetOptions};

use crate::support::unavailable;

/// LERC 1 does not say its type, and would be read as bytes. Masked samples read as the marker.
const OPEN_OPTIONS: &[&str] = &["DATATYPE=Float32", "NDV=-32768"];

/// `check_size` gets the columns and rows before any sample is read.
pub fn decode_lerc(body: &[u8], check_size: impl Fn(u32, u32) -> Result<()>) -> Result<Vec<f32>> {
    static NEXT_ID: AtomicU64 = AtomicU64::new(0);
    let _gdal = super::library::configure();
    let path = format!("/vsimem/tharsis-{}.lerc", NEXT_ID.fetch_add(1, Ordering::Relaxed));
    gdal::vsi::create_mem_file(&path, body.to_vec())?;
    let values = read(&path, check_size);
    gdal::vsi::unlink_mem_file(&path)?;
    values
}

fn read(path: &str, check_size: impl Fn(u32, u32) -> Result<()>) -> Result<Vec<f32>> {
    let damaged = |_| unavailable!("its reply is no whole LERC tile");
    let options =
        DatasetOptions { allowed_drivers: Some(&["MRF"]), open_options: Some(OPEN_OPTIONS), ..Default::default() };
    let dataset = Dataset::open_ex(path, options).map_err(damaged)?;
    let size = dataset.raster_size();
    check_size(size.0 as u32, size.1 as u32)?;
    let band = dataset.rasterband(1).map_err(damaged)?;
    let (_, mut values) = band.read_as::<f32>((0, 0), size, size, None).map_err(damaged)?.into_shape_and_vec();
    let marker = band.no_data_value().map(|marker| marker as f32);
    for value in values.iter_mut().filter(|value| Some(**value) == marker) {
        *value = f32::NAN;
    }
    Ok(values)
}
