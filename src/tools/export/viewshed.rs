//! Which cells can be seen from a point. GDAL sweeps the lines of sight, over heights that are prepared here.

use anyhow::Result;
use glam::UVec2;

use super::cells::{Block, Observer, index_in};
use super::grid::Grid;
use super::nodata::NO_ANSWER;
use crate::geo::{Body, SampleBox};
use crate::support::refuse;
use crate::world::World;

/// Earth's air bends light by a seventh of the ground's curve, as `gdal_viewshed` takes it.
const CURVE_THROUGH_AIR: f64 = 6.0 / 7.0;
/// The sweep needs straight lines to be straight on the grid, so its cells may differ in size by no more than this.
const MOST_STRETCH: f64 = 0.1;
/// Under any ground, so that a void hides nothing.
const VOID_M: f32 = -1e7;

pub fn viewshed(world: &World, grid: &Grid, observer: &Observer) -> Result<Vec<u8>> {
    let size = grid.size();
    let mut cells = [observer.point];
    grid.given_to_cells(world, &mut cells)?;
    let own_cell = cells[0].round();
    if !SampleBox::of_size(size).contains(own_cell) {
        refuse!(
            "the observer at {},{} stands off the terrain, or outside --bounds",
            observer.point.x,
            observer.point.y
        );
    }
    let steps_m = grid.ground_steps_m(own_cell)?;
    for cell in SampleBox::of_size(size).points(3) {
        let stretch = grid.ground_steps_m(cell)?.x_axis.length() / steps_m.x_axis.length() - 1.0;
        if stretch.abs() > MOST_STRETCH || stretch.is_nan() {
            refuse!("the map is too wide for lines of sight to be straight on it; give --bounds round the observer");
        }
    }

    let mut heights = grid.heights(world)?;
    if heights.at(own_cell.as_uvec2()).is_nan() {
        refuse!("the observer at {},{} stands in a void", observer.point.x, observer.point.y);
    }
    let curve = if world.terrain().body() == Body::Earth { CURVE_THROUGH_AIR } else { 1.0 };
    let drop_m = world.geodesy().radius_m().map_or(0.0, |radius_m| 0.5 * curve / radius_m);
    for cell in (Block { corner: UVec2::ZERO, size }).cells() {
        let away_m2 = (steps_m * (cell.as_dvec2() - own_cell)).length_squared();
        let height_m = &mut heights.values_m[index_in(size, cell)];
        *height_m = if height_m.is_nan() { VOID_M } else { (f64::from(*height_m) - drop_m * away_m2) as f32 };
    }
    let mut answers = super::gdal::visible_cells(&heights, own_cell.as_uvec2(), observer)?;
    for (answer, _) in answers.iter_mut().zip(&heights.values_m).filter(|(_, height_m)| **height_m == VOID_M) {
        *answer = NO_ANSWER;
    }
    Ok(answers)
}
