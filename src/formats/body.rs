//! Which body a raster is of.

use anyhow::Result;
use glam::UVec2;

use super::{Notes, Raster};
use crate::geo::{Body, Crs, Georef, MARS_RADIUS_M, NO_BOUNDS, union};
use crate::support::refuse;

/// Olympus Mons stands 21 km high, and 14 km even in a cell of ten degrees. No other round body has half of that.
const SUMMIT_OF_MARS_M: std::ops::Range<f32> = 14_000.0..30_000.0;
/// Hellas lies 8 km deep.
const SHALLOWEST_FLOOR_OF_MARS_M: f32 = -3000.0;
/// A larger grid is not read just to learn its body.
const MOST_SAMPLES_READ: u64 = 1 << 26;

/// The spheres and ellipsoids of one body differ by under a percent.
pub fn is_another_body(radius_m: f64, other_m: f64) -> bool {
    (radius_m / other_m - 1.0).abs() > 0.02
}

/// For a source of longitudes and latitudes that names no body.
pub fn infer_radius_m(source: &Raster, notes: &mut Notes) -> Result<f64> {
    let name = &source.name;
    if source.vertical.were_radii {
        notes.inferred(format!("that {name} is of Mars, from the radii that it holds (terrain.radius)"));
        return Ok(MARS_RADIUS_M);
    }
    if source.georef.as_ref().is_some_and(Georef::covers_globe)
        && let Some([low_m, high_m]) = coarse_range_m(source)?
        && SUMMIT_OF_MARS_M.contains(&high_m)
        && low_m < SHALLOWEST_FLOOR_OF_MARS_M
    {
        notes.inferred(format!(
            "that {name} is of Mars, from its heights of {low_m:.0} to {high_m:.0} m (terrain.radius)"
        ));
        return Ok(MARS_RADIUS_M);
    }
    refuse!(
        "{name} names no body, so the length of its degrees is not known; set terrain.radius to 6378137 for Earth, \
         3396190 for Mars or 1737400 for the Moon, or for a file set terrain.crs, as to \"EPSG:4326\""
    )
}

/// The lowest and highest height of the coarsest level.
fn coarse_range_m(raster: &Raster) -> Result<Option<[f32; 2]>> {
    const ROWS_AT_A_TIME: u32 = 256;
    let (size, reader) = (0..).map_while(|level| raster.level(level)).last().expect("there is a full grid");
    if size.as_u64vec2().element_product() > MOST_SAMPLES_READ {
        return Ok(None);
    }
    let mut range_m = NO_BOUNDS;
    for top in (0..size.y).step_by(ROWS_AT_A_TIME as usize) {
        let rows = reader.read(0, UVec2::new(0, top), size.with_y(ROWS_AT_A_TIME.min(size.y - top)))?;
        range_m = raster.final_values(rows).into_iter().map(|height_m| [height_m; 2]).fold(range_m, union);
    }
    Ok(Some(range_m))
}

/// Refuses a raster of another body than any of `radii_m`, which are the terrain's.
pub fn check_same_body(raster: &Raster, radii_m: &[f64], holds_heights: bool, notes: &mut Notes) -> Result<()> {
    let (Some(georef), Some(own_m), Some(terrain_m)) = (&raster.georef, raster.radius_m(), radii_m.first()) else {
        return Ok(());
    };
    let name = &raster.name;
    if radii_m.iter().any(|&radius_m| !is_another_body(own_m, radius_m)) {
        return Ok(());
    }
    if !holds_heights && georef.crs == Crs::Degrees && Body::of_radius(own_m) == Body::Earth {
        notes.inferred(earth_is_a_label(name));
        return Ok(());
    }
    refuse!(
        "{name} is of a body of radius {own_m} m, and the terrain's is {terrain_m} m; remove it, \
         or if it says so wrongly, correct its coordinate system, as with an overlay's crs"
    )
}

/// The note for a picture or a vector in Earth's degrees on another body.
pub fn earth_is_a_label(name: &str) -> String {
    format!("that the degrees of {name} are those of the terrain's body, since programs call any degrees Earth's")
}
