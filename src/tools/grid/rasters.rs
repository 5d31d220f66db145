//! The grids of the rasters that a terrain's measured heights come from.

use anyhow::Result;
use glam::DVec2;

use super::cut::Grid;
use crate::geo::{Georef, SampleBox};
use crate::world::World;

#[derive(Clone)]
pub struct RasterGrid {
    pub grid: Grid,
    /// As [`MeasuredHeight::raster`](crate::terrain::MeasuredHeight::raster).
    pub raster: u32,
    /// No data lies outside these columns and rows.
    pub extent: SampleBox,
    /// Between its rows.
    pub spacing_m: f64,
}

impl RasterGrid {
    /// From the bottom up, so that each is at least about as fine as those before it.
    pub fn all_of(world: &World) -> Result<Vec<Self>> {
        let source = world.manifest().source_grid();
        let measured = world.source.measured_heights()?;
        let mut all = Vec::new();
        if measured.old_store.is_some() {
            let grid = Grid::on(world, source.clone());
            let extent = SampleBox::of_size(source.size).grown(0.5);
            all.push(Self { spacing_m: grid.spacing_m(), grid, raster: 0, extent });
        }
        for (raster, placed) in (1..).zip(measured.rasters.iter().map(|each| &each.placed)) {
            // The source of a plane has given its georeferencing to the plane.
            let georef = placed.raster().georef.as_ref().unwrap_or(&source).clone();
            let (extent, spacing_m) = (placed.pyramid.extent, placed.spacing_m());
            all.push(Self { grid: Grid::on(world, georef), raster, extent, spacing_m });
        }
        Ok(all)
    }

    /// The columns and rows of another grid that hold it. `None` if that grid's map does not reach it.
    pub fn bounds_in(&self, other: &Georef) -> Result<Option<SampleBox>> {
        let mut points: Vec<DVec2> = self.extent.points(17).collect();
        self.grid.georef.convert_to(other, &mut points)?;
        // Round a pole, every longitude and the pole itself lie inside, and not on the outline.
        for latitude in [-90.0, 90.0].into_iter().filter(|_| other.units_per_turn().is_some()) {
            let mut pole = [DVec2::new(0.0, latitude)];
            let mut in_other = pole;
            self.grid.georef.to_samples(&mut pole)?;
            other.to_samples(&mut in_other)?;
            if self.grid.georef.units_per_turn().is_none() && self.extent.contains(pole[0]) {
                points.extend([-0.5, f64::from(other.size.x)].map(|column| in_other[0].with_x(column)));
            }
        }
        Ok(SampleBox::around(&points))
    }
}
