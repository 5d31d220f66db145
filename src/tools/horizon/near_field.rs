//! The nearest part of the horizon, for all the cells of a tile side by side.
//!
//! Over a short way a grid is straight, so the rays of all cells cross the same edges at the same distances. A list of
//! those crossings is then swept over rows of heights, which vectorises.

use anyhow::Result;
use glam::{DMat2, DMat3, DVec2, IVec2, UVec2, Vec3Swizzles};

use super::relief::Relief;
use crate::tools::grid::{Block, Grid, Heights, index_in};

/// A grid counts as straight where no point lies further from its place than this share of the way to it.
const MOST_BEND: f64 = 0.01;
/// In radians. A tile is no wider, since all its cells take one bearing to the sun.
const WIDEST_TILE: f64 = 0.02;
/// Past this many cells, only the edges that a ray crosses most often are read.
const CELLS_WITH_ALL_EDGES: f64 = 16.0;
/// So many share one pass over a row.
const CROSSINGS_AT_A_TIME: usize = 2;

pub struct NearField {
    /// Of the tile and a margin round it. NaN lies off the terrain.
    heights: Heights,
    margin: u32,
    /// From metres along the first two columns of the tile's frame to columns and rows.
    cells_per_m: DMat2,
    /// How far it looks.
    pub reach_m: f64,
    curvature: f64,
}

/// The slope from a cell to where its ray crosses an edge is the sum of two rises times their weights, less a drop.
#[derive(Clone, Copy)]
struct Crossing {
    offsets: [IVec2; 2],
    weights: DVec2,
    drop: f64,
}

impl NearField {
    /// It looks `reach` of the cells' shorter sides far. `None` where the grid bends, or has a void that near.
    pub fn of(relief: &Relief, grid: &Grid, tile: Block, frame: DMat3, reach: u32) -> Result<Option<Self>> {
        let margin = reach + 1;
        let window = tile.area().grown(margin.into());
        let middle = window.middle();
        let steps = [middle, middle + DVec2::X, middle + DVec2::Y];
        let plumbs = grid.plumbs_at(steps.into_iter().chain(window.points(3)).collect())?;
        let level_m = |index: usize| (frame.transpose() * (plumbs[index].foot - plumbs[0].foot)).xy();
        let steps_m = DMat2::from_cols(level_m(1), level_m(2));
        let is_straight = (3..).zip(window.points(3)).all(|(index, cell)| {
            let straight_m = steps_m * (cell - middle);
            level_m(index).distance(straight_m) <= MOST_BEND * straight_m.length() + 1e-6
        });
        if !is_straight || (steps_m * tile.size.as_dvec2()).length() * relief.curvature() > WIDEST_TILE {
            return Ok(None);
        }

        let mut places = tile.centres(margin);
        grid.to_terrain(relief.world, &mut places)?;
        let heights = Heights { size: tile.size + 2 * margin, values_m: relief.world.source.measured_m(&places)? };
        let locator = relief.world.locator();
        let is_void = |(&place, height_m): (&DVec2, &f32)| height_m.is_nan() && locator.has_cell_at(place);
        if places.iter().zip(&heights.values_m).any(is_void) {
            return Ok(None);
        }
        // Cells are wider at their own height. The floors keep the factor finite and above 0 where that height is NaN.
        let middle_height_m = f64::from(heights.at(heights.size / 2).max(f32::MIN));
        let half_radius_m = 0.5 / relief.curvature();
        let spread = 1.0 + middle_height_m.max(-half_radius_m) * relief.curvature();
        let cells_per_m = (steps_m * spread).inverse();
        let most_cells_per_m = cells_per_m.row(0).length().max(cells_per_m.row(1).length());
        let reach_m = f64::from(reach) / most_cells_per_m;
        Ok(Some(Self { heights, margin, cells_per_m, reach_m, curvature: relief.curvature() }))
    }

    /// Raises the slope of each cell's horizon, on a bearing that is a unit vector in the tile's frame.
    pub fn raise(&self, horizon: &mut [f32], bearing: DVec2) {
        let size = self.heights.size - 2 * self.margin;
        let crossings = self.crossings(bearing);
        for (row, horizon) in (0..).zip(horizon.chunks_exact_mut(size.x as usize)) {
            let first = UVec2::new(0, row) + self.margin;
            let run = |offset| {
                &self.heights.values_m[index_in(self.heights.size, first.saturating_add_signed(offset))..]
                    [..size.x as usize]
            };
            for group in crossings.as_chunks::<CROSSINGS_AT_A_TIME>().0 {
                let own = run(IVec2::ZERO);
                let runs = group.each_ref().map(|crossing| crossing.offsets.map(run));
                let factors = group.each_ref().map(|crossing| crossing.weights.extend(crossing.drop).as_vec3());
                for (index, highest) in horizon.iter_mut().enumerate().take(own.len()) {
                    for ([one, other], factors) in runs.iter().zip(factors) {
                        let slope =
                            (one[index] - own[index]) * factors.x + (other[index] - own[index]) * factors.y - factors.z;
                        // Unlike `max`, this is one instruction. It leaves out NaN as well.
                        *highest = if slope > *highest { slope } else { *highest };
                    }
                }
            }
        }
    }

    /// They come in whole groups.
    fn crossings(&self, bearing: DVec2) -> Vec<Crossing> {
        let way = self.cells_per_m * bearing;
        // The slope of the ground as the ray leaves it.
        let ahead = way.signum().as_ivec2();
        let mut crossings =
            vec![Crossing { offsets: [ahead * IVec2::X, ahead * IVec2::Y], weights: way.abs(), drop: 0.0 }];
        for axis in 0..2 {
            let mut cells = way[axis].abs() * self.reach_m;
            if axis != way.abs().max_position() {
                cells = cells.min(CELLS_WITH_ALL_EDGES * way.abs().min_element() / way.abs().max_element());
            }
            for distance_m in (1..=cells as u32).map(|count| f64::from(count) / way[axis].abs()) {
                let mut at = way * distance_m;
                at[axis] = at[axis].round();
                let share = at.fract_gl()[1 - axis];
                crossings.push(Crossing {
                    offsets: [at.floor().as_ivec2(), at.ceil().as_ivec2()],
                    weights: DVec2::new(1.0 - share, share) / distance_m,
                    drop: distance_m * self.curvature / 2.0,
                });
            }
        }
        crossings.resize(crossings.len().next_multiple_of(CROSSINGS_AT_A_TIME), crossings[0]);
        crossings
    }
}
