//! Heights that a program holds in memory.

use std::sync::Arc;

use anyhow::Result;
use glam::{DAffine2, DVec2, UVec2};

use super::gdal::{place_in_given_crs, vertical_of_given_crs};
use super::{MAX_SAMPLES, Notes, Options, Raster, Values, check_size};
use crate::geo::{Crs, Georef};
use crate::scene::HeightArray;
use crate::support::refuse;

const NAME: &str = "the array";

pub fn open(array: &Arc<HeightArray>, options: &Options, notes: &mut Notes) -> Result<Raster> {
    let [columns, rows] = array.size;
    let size = check_size(NAME, columns.into(), rows.into(), MAX_SAMPLES)?;
    if array.heights.len() != columns as usize * rows as usize {
        refuse!("{NAME} has {} heights, which are not {columns} columns by {rows} rows", array.heights.len());
    }
    let shared = array.clone();
    let height_at =
        move |_channel, at: UVec2| f64::from(shared.heights[at.y as usize * columns as usize + at.x as usize]);
    let mut raster = Raster::new(NAME.to_owned(), size, Values::Floats, height_at);
    let crs = options.crs.filter(|given| !given.is_local());
    let Some([west, along_x, down_x, north, along_y, down_y]) = array.transform else {
        if crs.is_some() {
            refuse!("{NAME} has a coordinate system, but no transform to say where in it it lies; give both");
        }
        return Ok(raster);
    };
    let from_corners = DAffine2::from_cols_array(&[along_x, along_y, down_x, down_y, west, north]);
    if !from_corners.is_finite() || from_corners.matrix2.determinant() == 0.0 {
        refuse!("the transform of {NAME} gives its cells no area; it is GDAL's six numbers, with the west edge first");
    }
    let grid = Georef::new(from_corners * DAffine2::from_translation(DVec2::splat(0.5)), size, Crs::Local);
    raster.georef = Some(match crs {
        Some(given) => {
            raster.vertical = vertical_of_given_crs(given)?;
            place_in_given_crs(grid, given, NAME, notes)?
        }
        None => grid,
    });
    options.crs.inspect(|given| notes.used(given.key));
    raster.vertical.has_map_unit = options.crs.is_some();
    Ok(raster)
}
