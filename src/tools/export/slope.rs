//! Slope and aspect by Horn's method (1981), as `gdaldem` has them.
//!
//! `gdaldem` takes one length for every cell, which is wrong on a grid of degrees. These are lengths on the ground.

use anyhow::Result;
use glam::{DVec2, IVec2, UVec2};

use super::cells::Heights;
use super::grid::Grid;
use crate::world::World;

/// So many cells of a row share one size.
const RUN: u32 = 128;

pub fn slopes_deg(world: &World, grid: &Grid) -> Result<Vec<f32>> {
    from_gradients(world, grid, |gradient| gradient.length().atan().to_degrees())
}

/// The way downhill. Level ground has none.
pub fn aspects_deg(world: &World, grid: &Grid) -> Result<Vec<f32>> {
    from_gradients(world, grid, |gradient| {
        let downhill_deg = (-gradient.x).atan2(gradient.y).to_degrees();
        if gradient == DVec2::ZERO { f64::NAN } else { (downhill_deg + 360.0) % 360.0 }
    })
}

/// A gradient is the rise in a metre along a row and down a column. It is NaN beside a void or an edge.
fn from_gradients(world: &World, grid: &Grid, value_of: impl Fn(DVec2) -> f64) -> Result<Vec<f32>> {
    let (wider, first) = grid.grown(world, 1);
    let heights = wider.heights(world)?;
    let size = grid.size();
    let mut values = Vec::with_capacity(size.x as usize * size.y as usize);
    for row in 0..size.y {
        for left in (0..size.x).step_by(RUN as usize) {
            let right = (left + RUN).min(size.x);
            let steps_m = grid.ground_steps_m(UVec2::new(left.midpoint(right), row).as_dvec2())?;
            let cell_m = DVec2::new(steps_m.x_axis.length(), steps_m.y_axis.length());
            for column in left..right {
                values.push(value_of(rise_per_cell_m(&heights, first + UVec2::new(column, row)) / cell_m) as f32);
            }
        }
    }
    Ok(values)
}

fn rise_per_cell_m(heights: &Heights, cell: UVec2) -> DVec2 {
    let is_at_an_edge = cell.min_element() == 0 || (cell + 1).cmpge(heights.size).any();
    if is_at_an_edge || heights.at(cell).is_nan() {
        return DVec2::NAN;
    }
    let at = |x, y| f64::from(heights.at(cell.saturating_add_signed(IVec2::new(x, y))));
    let column = |x| at(x, -1) + 2.0 * at(x, 0) + at(x, 1);
    let row = |y| at(-1, y) + 2.0 * at(0, y) + at(1, y);
    DVec2::new(column(1) - column(-1), row(1) - row(-1)) / 8.0
}
