//! Looks for signs of a misread in heights that have been scanned.

use anyhow::Result;

use super::layout::Layout;
use super::notes::Notes;
use super::raster::{Raster, Values};
use super::sample_box::SampleBox;
use crate::error::refuse;
use crate::geo::{Crs, Georef};

/// Values that mean "no data" so often that, untagged, they are worth a warning.
const USUAL_MARKERS: [f64; 7] = [-999.0, -9999.0, -99999.0, -999999.0, -32767.0, -32768.0, 32767.0];
const MAX_HEIGHT_M: f32 = 1e8;
/// Grids in metres are seldom finer than this, and grids in degrees mostly are.
const FINEST_USUAL_STEP_M: f64 = 0.05;

/// `range_m` is the lowest and highest height of the raster.
pub fn check_heights(raster: &Raster, range_m: [f32; 2], layout: &Layout, notes: &mut Notes) -> Result<()> {
    let name = &raster.name;
    let [low_m, high_m] = range_m;
    if low_m < -MAX_HEIGHT_M || high_m > MAX_HEIGHT_M {
        refuse!(
            "{name} has heights from {low_m:e} to {high_m:e} m, past the limit of {MAX_HEIGHT_M:e}; \
             check terrain.nodata and terrain.byte_order"
        );
    }
    if let Some(radius_m) = layout.shape.radius_m()
        && f64::from(low_m) < -0.9 * radius_m
    {
        refuse!(
            "{name} goes down to {low_m} m, too deep for a radius of {radius_m} m; \
             check terrain.radius and terrain.nodata"
        );
    }
    let stored = |height_m: f32| ((f64::from(height_m) - raster.offset) / raster.scale) as f32;
    let [low, high] = range_m.map(stored);
    let can_be_negative = !matches!(raster.values, Values::Integers { low: 0.0, .. });
    let is_an_end = |marker: &f64| range_m.contains(&((marker * raster.scale + raster.offset) as f32));
    let vast =
        layout.body_radius_m.is_some_and(|radius_m| radius_m > 5e5 && f64::from(high_m - low_m) > radius_m / 2.0);
    if let Some(marker) = USUAL_MARKERS.into_iter().find(is_an_end).filter(|_| can_be_negative) {
        notes.warn(format!(
            "{name} holds {marker}, which usually marks a void; if it does, set terrain.nodata = {marker}"
        ));
    } else if vast {
        notes.warn(format!(
            "{name} holds values from {low} to {high}, which span much of the body's radius; \
             if one of them marks voids, set terrain.nodata"
        ));
    }
    if raster.values == Values::Shares && (low < -0.5 || high > 1.5) {
        notes.warn(format!(
            "{name} holds values from {low} to {high}, but terrain.height_range gives the heights at 0 and 1; \
             remove it if they are metres"
        ));
    }
    Ok(())
}

/// For a source whose coordinates were taken as metres.
pub fn check_for_degrees(georef: &Georef, name: &str, [low_m, high_m]: [f32; 2], notes: &mut Notes) {
    let corners: Vec<_> = SampleBox::of_size(georef.size).points(2).collect();
    let corners: Vec<_> = corners.into_iter().map(|corner| georef.sample_to_crs.transform_point2(corner)).collect();
    let fits_degrees = corners.iter().all(|corner| corner.x.abs() <= 360.0 && corner.y.abs() <= 90.0);
    if georef.crs != Crs::Local || !fits_degrees {
        return;
    }
    let step = georef.step().max_element();
    let width = (georef.step() * georef.size.as_dvec2()).max_element();
    let taller_than_wide = f64::from(high_m - low_m) > width;
    let could_be_a_globe = Georef { crs: Crs::Degrees, ..georef.clone() }.covers_globe();
    if step < FINEST_USUAL_STEP_M || step < 1.0 && taller_than_wide || could_be_a_globe {
        notes.warn(format!(
            "the coordinates of {name} look like degrees, but it does not say so and they are taken as metres; \
             if they are degrees on Earth, set terrain.crs = \"EPSG:4326\""
        ));
    }
}
