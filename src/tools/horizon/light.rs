//! How much of a span of time each cell of a grid sees the sun, or Earth.
//!
//! A few moments get a ray each. For more, each cell's horizon is found once for each degree, and every moment is held
//! against that. The far part of a horizon changes slowly from cell to cell, so only some cells trace it.

use std::f64::consts::TAU;

use anyhow::Result;
use glam::{DMat3, DVec2, DVec3, UVec2, Vec2, Vec3};
use rayon::prelude::*;

use super::near_field::NearField;
use super::observer::Observer;
use super::relief::Relief;
use super::tracer::{Crest, Sight, Tracer};
use crate::geo::{NO_BOUNDS, frame_under, range_of, union};
use crate::tools::grid::{Block, Detail, FINER, Grid, index_in};

/// Up to this many moments, rays cost less than whole horizons.
const MOST_TRACED_MOMENTS: usize = 100;
const AZIMUTHS: usize = 360;
/// In cells. The near field of a tile looks as far as the tile is wide.
const LARGEST_TILE: u32 = 128;
const SMALLEST_TILE: u32 = 16;
/// The cells that trace the far horizon lie so many steps across a tile.
const FAR_STEPS_A_TILE: u32 = 8;
/// So many cells go through all the moments together, which keeps their counts in the fastest cache.
const CELLS_AT_A_TIME: usize = 256;
/// Far ground is told apart to this slope under the lowest sun and over the highest, since cells differ in height from
/// those that trace for them.
const SLOPE_MARGIN: f64 = 0.03;
/// Where voids could change a share by more than this, it is not known.
const MOST_DOUBT: f32 = 0.005;

/// For each cell, row by row. NaN where it is not known.
pub struct Light {
    /// From 0 to 1.
    pub shares: Vec<f32>,
    /// The most moments in a row without it.
    pub longest_dark: Vec<f32>,
}

/// Counts moments, for each of some cells. Floats hold these counts exactly, and their maximum vectorises.
#[derive(Clone)]
struct Tally {
    lit: Vec<f32>,
    dark_so_far: Vec<f32>,
    longest_dark: Vec<f32>,
}

impl Tally {
    fn new(cells: usize) -> Self {
        Self { lit: vec![0.0; cells], dark_so_far: vec![0.0; cells], longest_dark: vec![0.0; cells] }
    }

    /// One moment, for the cells from `first` on.
    #[inline(always)]
    fn add(&mut self, first: usize, are_lit: impl Iterator<Item = bool>) {
        let counts =
            self.lit[first..].iter_mut().zip(&mut self.dark_so_far[first..]).zip(&mut self.longest_dark[first..]);
        for (((lit, dark_so_far), longest_dark), is_lit) in counts.zip(are_lit) {
            *lit += if is_lit { 1.0 } else { 0.0 };
            *dark_so_far = if is_lit { 0.0 } else { *dark_so_far + 1.0 };
            *longest_dark = if *dark_so_far > *longest_dark { *dark_so_far } else { *longest_dark };
        }
    }
}

/// What the tiles of one job share.
struct Job<'a> {
    relief: &'a Relief<'a>,
    grid: &'a Grid,
    detail: &'a Detail,
    /// From the body's centre, at each moment.
    positions: &'a [DVec3],
}

/// The target as a tile's middle sees it, at one moment.
struct Moment {
    /// A unit vector in the tile's frame.
    direction: Vec3,
    /// It lies this share of the way from this azimuth to the next.
    azimuth: usize,
    share: f32,
}

/// `positions` are those of the target, from the body's centre.
pub fn light_on(relief: &Relief, grid: &Grid, detail: &Detail, block: Block, positions: &[DVec3]) -> Result<Light> {
    let job = Job { relief, grid, detail, positions };
    let tiles: Vec<Block> = block.parts(LARGEST_TILE).collect();
    let parts = tiles.into_par_iter().map(|tile| job.tallies(&mut Tracer::new(relief), tile, LARGEST_TILE));
    let mut light =
        Light { shares: vec![f32::NAN; block.cell_count()], longest_dark: vec![f32::NAN; block.cell_count()] };
    for (part, observers, [most, least]) in parts.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
        for (index, cell) in part.cells().enumerate().filter(|&(index, _)| observers[index].ground_m.is_finite()) {
            let in_block = index_in(block.size, cell - block.corner);
            let [high, low] = [most.lit[index], least.lit[index]].map(|lit| lit / positions.len() as f32);
            if high - low <= MOST_DOUBT {
                light.shares[in_block] = high.midpoint(low);
            }
            if most.longest_dark[index] == least.longest_dark[index] {
                light.longest_dark[in_block] = most.longest_dark[index];
            }
        }
    }
    Ok(light)
}

/// Some cells, with a tally in which voids hide nothing, and one in which they hide all that they might.
type Tallied = (Block, Vec<Observer>, [Tally; 2]);

impl Job<'_> {
    fn tallies(&self, tracer: &mut Tracer, tile: Block, side: u32) -> Result<Vec<Tallied>> {
        let observers = Observer::on_cells(self.relief.world, self.grid, tile, 0.0)?;
        if self.positions.len() <= MOST_TRACED_MOMENTS || observers.iter().all(|observer| observer.ground_m.is_nan()) {
            let tallies = self.by_rays(tracer, &observers)?;
            return Ok(vec![(tile, observers, tallies)]);
        }
        let frame = frame_under(observers[index_in(tile.size, tile.size / 2)].plumb.up);
        // The near field reads the grid's own cells, which must then hold all the detail.
        let has_all_detail = self.detail.samples_per_cell_in(tile.area().grown(side.into())).max_element() <= FINER;
        let near = if has_all_detail && side >= SMALLEST_TILE {
            NearField::of(self.relief, self.grid, tile, frame, side)?
        } else {
            None
        };
        if near.is_some() || tile.size == UVec2::ONE {
            let tallies =
                self.by_horizons(tracer, tile.size, &observers, frame, near.as_ref().map(|near| (near, side)))?;
            return Ok(vec![(tile, observers, tallies)]);
        }
        let side = if side > SMALLEST_TILE { side / 2 } else { 1 };
        let parts = tile.parts(side).map(|part| self.tallies(tracer, part, side));
        Ok(parts.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    fn by_rays(&self, tracer: &mut Tracer, observers: &[Observer]) -> Result<[Tally; 2]> {
        let [mut most, mut least] = [0, 1].map(|_| Tally::new(observers.len()));
        let has_ground = observers.iter().any(|observer| !observer.ground_m.is_nan());
        for position in self.positions.iter().filter(|_| has_ground) {
            let is_lit = |observer: &Observer| match observer.ground_m.is_nan() {
                true => Ok(None),
                false => tracer.is_lit(observer, (position - observer.eye()).normalize()),
            };
            let answers = observers.iter().map(is_lit).collect::<Result<Vec<_>>>()?;
            most.add(0, answers.iter().map(|answer| answer.unwrap_or(true)));
            least.add(0, answers.iter().map(|answer| answer.unwrap_or(false)));
        }
        Ok([most, least])
    }

    fn by_horizons(
        &self,
        tracer: &mut Tracer,
        size: UVec2,
        observers: &[Observer],
        frame: DMat3,
        near: Option<(&NearField, u32)>,
    ) -> Result<[Tally; 2]> {
        let middle = observers[index_in(size, size / 2)];
        let moments: Vec<Moment> =
            self.positions.iter().map(|position| Moment::of(frame.transpose() * (position - middle.eye()))).collect();
        let floors: Vec<f32> =
            observers.iter().map(|observer| self.relief.floor_slope(observer.ground_m) as f32).collect();
        let ups: Vec<Vec3> =
            observers.iter().map(|observer| (frame.transpose() * observer.plumb.up).as_vec3()).collect();
        // No cell sees the target at a lower slope, as the middle has it.
        let leaning = ups.iter().map(|up| up.truncate().length()).fold(0.0, f32::max);
        let night_slope = range_of(&floors)[0] - 2.0 * leaning;

        let mut slopes = [NO_BOUNDS; AZIMUTHS];
        for moment in moments.iter().filter(|moment| moment.slope() >= night_slope) {
            for azimuth in [moment.azimuth, (moment.azimuth + 1) % AZIMUTHS] {
                slopes[azimuth] = union(slopes[azimuth], [moment.slope() - leaning, moment.slope() + leaning]);
            }
        }
        let step = near.map_or(1, |(_, side)| side / FAR_STEPS_A_TILE);
        // Rays that start a step short of where the near field ends leave no gap to any cell that they stand for.
        let near_m = near.map_or(0.0, |(near, side)| near.reach_m * f64::from(side - step) / f64::from(side));
        let far = FarField { size, step, observers, near_m };
        // Slopes by azimuth and then by cell. The doubtful horizon is filled only where a void raises it.
        let mut sure = vec![floors.clone(); AZIMUTHS];
        let mut doubtful: Vec<Vec<f32>> = Vec::new();
        for azimuth in (0..AZIMUTHS).filter(|&azimuth| slopes[azimuth] != NO_BOUNDS) {
            let bearing = DVec2::from_angle(TAU * azimuth as f64 / AZIMUTHS as f64);
            let [low, high] = slopes[azimuth].map(|slope| f64::from(slope.min(1e3)));
            let [ground, voids] =
                far.trace(tracer, frame * bearing.extend(0.0), low - SLOPE_MARGIN..high + SLOPE_MARGIN)?;
            far.raise(&mut sure[azimuth], &ground);
            if let Some((near, _)) = near {
                near.raise(&mut sure[azimuth], bearing);
            }
            if voids.iter().zip(&ground).any(|(void, ground)| void != ground) {
                doubtful.resize(AZIMUTHS, Vec::new());
                doubtful[azimuth] = sure[azimuth].clone();
                far.raise(&mut doubtful[azimuth], &voids);
            }
        }

        let ups = [0, 1, 2].map(|axis| ups.iter().map(|up| up[axis]).collect::<Vec<f32>>());
        let most = tally(&moments, night_slope, &ups, |azimuth| &sure[azimuth]);
        let with_voids =
            |azimuth: usize| if doubtful[azimuth].is_empty() { &sure[azimuth][..] } else { &doubtful[azimuth] };
        let least = if doubtful.is_empty() { most.clone() } else { tally(&moments, night_slope, &ups, with_voids) };
        Ok([most, least])
    }
}

impl Moment {
    fn of(towards: DVec3) -> Self {
        let place = (towards.y.atan2(towards.x) / TAU).rem_euclid(1.0) * AZIMUTHS as f64;
        Self {
            direction: towards.normalize().as_vec3(),
            azimuth: place as usize % AZIMUTHS,
            share: place.fract() as f32,
        }
    }

    fn slope(&self) -> f32 {
        self.direction.z / self.direction.truncate().length()
    }
}

/// `ups` has each cell's way up, an axis at a time.
#[inline(never)]
fn tally<'h>(
    moments: &[Moment],
    night_slope: f32,
    ups: &[Vec<f32>; 3],
    horizon_on: impl Fn(usize) -> &'h [f32],
) -> Tally {
    let count = ups[0].len();
    let mut tally = Tally::new(count);
    for first in (0..count).step_by(CELLS_AT_A_TIME) {
        let cells = first..count.min(first + CELLS_AT_A_TIME);
        let [xs, ys, zs] = ups.each_ref().map(|axis| &axis[cells.clone()]);
        for moment in moments {
            if moment.slope() < night_slope {
                tally.add(first, cells.clone().map(|_| false));
                continue;
            }
            let Moment { direction, azimuth, share } = *moment;
            let weights = Vec2::new(1.0 - share, share) * direction.truncate().length();
            let horizons = horizon_on(azimuth)[first..].iter().zip(&horizon_on((azimuth + 1) % AZIMUTHS)[first..]);
            let rises =
                xs.iter().zip(ys).zip(zs).map(|((x, y), z)| x * direction.x + y * direction.y + z * direction.z);
            let are_lit =
                rises.zip(horizons).map(|(rise, (before, after))| rise >= before * weights.x + after * weights.y);
            tally.add(first, are_lit);
        }
    }
    tally
}

/// The cells of a tile that trace the far horizon for the rest: every `step`th each way, and the last.
struct FarField<'a> {
    size: UVec2,
    step: u32,
    observers: &'a [Observer],
    near_m: f64,
}

impl FarField<'_> {
    fn count(&self) -> UVec2 {
        (self.size + self.step - 2) / self.step + 1
    }

    fn cell_of(&self, tracing: UVec2) -> UVec2 {
        (tracing * self.step).min(self.size - 1)
    }

    /// For the ground, and for the voids over it. From a height `h` nearby, each crest has the slope `x - h * y`.
    fn trace(&self, tracer: &mut Tracer, towards: DVec3, slopes: std::ops::Range<f64>) -> Result<[Vec<DVec2>; 2]> {
        let mut found = [Vec::new(), Vec::new()];
        for tracing in Block::whole(self.count()).cells() {
            let observer = &self.observers[index_in(self.size, self.cell_of(tracing))];
            let mut sight = Sight::new(observer, towards);
            sight.near_m = self.near_m;
            let ground =
                tracer.crest(&sight, slopes.clone())?.unwrap_or(Crest { slope: slopes.start, ahead_m: f64::INFINITY });
            let void = tracer.void_over(&sight, ground.slope..slopes.end)?.unwrap_or(ground);
            for (found, Crest { slope, ahead_m }) in found.iter_mut().zip([ground, void]) {
                found.push(DVec2::new(slope + observer.ground_m / ahead_m, ahead_m.recip()));
            }
        }
        Ok(found)
    }

    /// Raises the slope of each cell's horizon to what the four crests round it give from its own height.
    fn raise(&self, horizon: &mut [f32], crests: &[DVec2]) {
        let count = self.count();
        let between = |axis: usize, cell: u32| {
            let before = cell / self.step;
            let after = (before + 1).min(count[axis] - 1);
            let span = self.cell_of(UVec2::splat(after))[axis] - before * self.step;
            (before as usize, after as usize, f64::from(cell - before * self.step) / f64::from(span.max(1)))
        };
        let columns: Vec<_> = (0..self.size.x).map(|x| between(0, x)).collect();
        let rows =
            horizon.chunks_exact_mut(self.size.x as usize).zip(self.observers.chunks_exact(self.size.x as usize));
        for (y, (horizon, observers)) in (0..).zip(rows) {
            let (before, after, share) = between(1, y);
            let [before, after] = [before, after].map(|row| &crests[row * count.x as usize..][..count.x as usize]);
            let along_row: Vec<DVec2> =
                before.iter().zip(after).map(|(before, after)| before.lerp(*after, share)).collect();
            for ((highest, observer), &(before, after, share)) in horizon.iter_mut().zip(observers).zip(&columns) {
                let crest = along_row[before].lerp(along_row[after], share);
                *highest = highest.max((crest.x - observer.ground_m * crest.y) as f32);
            }
        }
    }
}
