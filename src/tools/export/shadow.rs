//! Which cells the centre of the sun does not reach. A void casts no shadow.

use anyhow::Result;
use glam::{DMat2, DVec2, DVec3, UVec2, Vec3Swizzles};
use rayon::prelude::*;

use super::cells::{Block, Heights, index_in};
use super::grid::Grid;
use super::nodata::NO_ANSWER;
use crate::geo::{direction_of, east_north_up};
use crate::render::look;
use crate::world::World;

/// Ground up to this many cells outside the bounds casts shadows into them.
const MOST_MARGIN: u32 = 1024;
/// A ray that is over every peak near it goes on by this many cells at once.
const STRIDE: u32 = 16;
/// So many cells of a row share one size.
const RUN: usize = 128;

struct Relief {
    heights: Heights,
    highest_m: f64,
    /// For each square of `STRIDE` cells, the highest of it and of those around it.
    peaks: Heights,
    /// How far the ground has curved away after a metre, in metres. It grows with the square.
    drop_m: f64,
}

pub fn shadows(world: &World, grid: &Grid) -> Result<Vec<u8>> {
    let sun = Sun::of(world);
    let [low_m, high_m] = world.manifest().height_range_m;
    let rise = sun.seen_from(grid, &[grid.georef.middle_sample()])?[0].rise;
    let longest_cells = (high_m - low_m) / rise.max(1e-3) / grid.spacing_m();
    let (wider, first) = grid.grown(world, (2.0 * longest_cells).ceil().min(MOST_MARGIN.into()) as u32);
    let drop_m = world.geodesy().radius_m().map_or(0.0, |radius_m| 0.5 / radius_m);
    let relief = Relief::new(wider.heights(world)?, drop_m);

    let size = grid.size();
    let mut answers = vec![NO_ANSWER; size.x as usize * size.y as usize];
    answers.par_chunks_mut(size.x as usize).enumerate().try_for_each(|(row, answers)| {
        for (run, answers) in answers.chunks_mut(RUN).enumerate() {
            let cell = |index: usize| first + UVec2::new((run * RUN + index) as u32, row as u32);
            let centres: Vec<DVec2> = (0..answers.len()).map(|index| cell(index).as_dvec2()).collect();
            for (index, ray) in sun.seen_from(&wider, &centres)?.into_iter().enumerate() {
                if !relief.heights.at(cell(index)).is_nan() {
                    answers[index] = relief.blocks(cell(index), ray).into();
                }
            }
        }
        anyhow::Ok(())
    })?;
    Ok(answers)
}

enum Sun {
    /// From the body's centre.
    Towards(DVec3),
    /// The same for every cell: along a row, up a column, and up.
    OverMap(DVec3),
}

/// From a cell towards the sun.
#[derive(Clone, Copy)]
struct Ray {
    cells_per_m: DVec2,
    /// In a metre over the ground.
    rise: f64,
}

impl Sun {
    fn of(world: &World) -> Self {
        let settings = &world.scene.sun;
        if let Some(beneath_deg) = look::beneath_sun_deg(settings, None, &world.terrain()) {
            return Self::Towards(direction_of(beneath_deg));
        }
        Self::OverMap(direction_of(DVec2::new(90.0 - settings.azimuth, settings.elevation)))
    }

    /// The cells lie near each other.
    fn seen_from(&self, grid: &Grid, cells: &[DVec2]) -> Result<Vec<Ray>> {
        let steps_m = grid.ground_steps_m(cells[cells.len() / 2])?;
        let ray = |steps_m: DMat2, local: DVec3| Ray {
            cells_per_m: steps_m.inverse() * local.xy().normalize_or(DVec2::X),
            rise: local.z / local.xy().length(),
        };
        match *self {
            Self::OverMap(local) => {
                let upright_m = DMat2::from_diagonal(DVec2::new(steps_m.x_axis.length(), -steps_m.y_axis.length()));
                Ok(vec![ray(upright_m, local); cells.len()])
            }
            Self::Towards(to_sun) => {
                let mut places = cells.to_vec();
                grid.georef.to_lon_lat(&mut places)?;
                let frame = east_north_up(places[cells.len() / 2]);
                let seen = |place: DVec2| {
                    let up = direction_of(place);
                    let level = to_sun - up * up.dot(to_sun);
                    // Round a pole, north turns from cell to cell, so a map's bearings go by the middle one's.
                    let axes = if grid.georef.units_per_turn().is_some() { east_north_up(place) } else { frame };
                    ray(steps_m, (axes.transpose() * level).with_z(up.dot(to_sun)))
                };
                Ok(places.into_iter().map(seen).collect())
            }
        }
    }
}

impl Relief {
    fn new(heights: Heights, drop_m: f64) -> Self {
        let size = (heights.size + STRIDE - 1) / STRIDE;
        let mut peaks = Heights { size, values_m: vec![f32::NEG_INFINITY; size.element_product() as usize] };
        for block in Block::all_of(heights.size, STRIDE) {
            let highest_m = block.cells().map(|cell| heights.at(cell)).fold(f32::NEG_INFINITY, f32::max);
            let square = block.corner / STRIDE;
            let corner = square.saturating_sub(UVec2::ONE);
            for near in (Block { corner, size: (square + 2).min(size) - corner }).cells() {
                let peak_m = &mut peaks.values_m[index_in(size, near)];
                *peak_m = peak_m.max(highest_m);
            }
        }
        let highest_m = heights.range_m().map_or(0.0, |[_, high_m]| high_m.into());
        Self { heights, highest_m, peaks, drop_m }
    }

    fn blocks(&self, cell: UVec2, ray: Ray) -> bool {
        let start_m = f64::from(self.heights.at(cell));
        let last_cell = (self.heights.size - 1).as_dvec2();
        // Each step reaches the next row or the next column, whichever comes more often.
        let step_m = ray.cells_per_m.abs().max_element().recip();
        let mut along_m = step_m;
        loop {
            let at = cell.as_dvec2() + ray.cells_per_m * along_m;
            let ray_m = start_m + ray.rise * along_m + self.drop_m * along_m * along_m;
            let is_rising = ray.rise + 2.0 * self.drop_m * along_m >= 0.0;
            let is_on_map = at.cmpge(DVec2::splat(-1e-9)).all() && at.cmple(last_cell + 1e-9).all();
            if !is_on_map || ray_m > self.highest_m {
                // Past the data, the ground is taken to be no higher than where the ray still sinks towards it.
                return !is_rising;
            }
            if is_rising && ray_m > f64::from(self.peaks.at(at.as_uvec2() / STRIDE)) {
                along_m += step_m * f64::from(STRIDE - 1);
            } else if self.height_m(at.clamp(DVec2::ZERO, last_cell)) > ray_m {
                return true;
            } else {
                along_m += step_m;
            }
        }
    }

    fn height_m(&self, at: DVec2) -> f64 {
        let low = at.as_uvec2();
        let high = at.ceil().as_uvec2();
        let share = at.fract();
        let along_row = |y| {
            let left_m = f64::from(self.heights.at(UVec2::new(low.x, y)));
            left_m + (f64::from(self.heights.at(UVec2::new(high.x, y))) - left_m) * share.x
        };
        along_row(low.y) + (along_row(high.y) - along_row(low.y)) * share.y
    }
}
