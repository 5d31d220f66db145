//! Refuses heights whose whole range shows that they were misread, or that leaves their reading open.

use anyhow::Result;

use super::layout::Layout;
use crate::formats::{Raster, Values, open_question};
use crate::support::refuse;

const MAX_HEIGHT_M: f32 = 1e8;
/// A body of over this radius is round.
const LEAST_ROUND_RADIUS_M: f64 = 5e5;
/// Everest has 8849 m.
const HIGHEST_ON_EARTH_M: f32 = 10_000.0;

/// `range_m` is the lowest and highest height of the raster.
pub fn check_heights(raster: &Raster, range_m: [f32; 2], layout: &Layout) -> Result<()> {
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
    let vertical = &raster.vertical;
    if let Some((marker, _)) = vertical.doubtful_markers.iter().find(|(_, marker_m)| range_m.contains(marker_m)) {
        return Err(open_question(name, *marker));
    }
    let [low, high] = range_m.map(|height_m| ((f64::from(height_m) - raster.offset) / raster.scale) as f32);
    let is_vast = |radius_m: f64| radius_m > LEAST_ROUND_RADIUS_M && f64::from(high_m - low_m) > radius_m / 2.0;
    if layout.body_radius_m.is_some_and(is_vast) {
        refuse!(
            "{name} holds values from {low} to {high}, which span much of the body's radius; \
             set terrain.nodata to the one that marks voids, or correct terrain.unit"
        );
    }
    if raster.values == Values::Shares && (low < -0.5 || high > 1.5) {
        refuse!(
            "{name} holds values from {low} to {high}, but terrain.height_range gives the heights at 0 and 1; \
             remove it if they are metres, or set terrain.nodata if one marks voids"
        );
    }
    if vertical.is_on_earth_by_custom && high_m > HIGHEST_ON_EARTH_M {
        refuse!(
            "{name} names no body, and with heights of {high_m} m it is not of Earth; \
             set terrain.radius, which is 3396190 for Mars and 1737400 for the Moon, or terrain.unit"
        );
    }
    Ok(())
}
