//! One file of a mosaic.

use anyhow::Result;
use glam::DVec2;

use super::Raster;
use crate::geo::{Georef, SampleBox};

pub struct Part {
    pub raster: Raster,
    pub georef: Georef,
    /// Down the columns, where degrees do not shrink with latitude.
    pub spacing_m: f64,
    /// What its cells fill of the mosaic's grid.
    pub cells: SampleBox,
}

/// From the samples of one grid to those of another.
pub fn convert(from: &Georef, to: &Georef, points: &mut [DVec2]) -> Result<()> {
    let same_map = from.crs == to.crs && from.planetographic == to.planetographic;
    if same_map && from.units_per_turn().is_none() {
        let direct = to.sample_to_crs.inverse() * from.sample_to_crs;
        for point in points {
            *point = direct.transform_point2(*point);
        }
        return Ok(());
    }
    from.to_lon_lat(points)?;
    to.to_samples(points)
}
