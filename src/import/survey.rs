//! One pass over a raster: its range, a coarse copy, and where its voids are.

use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use glam::{DVec2, IVec2, UVec2, Vec2};
use rayon::prelude::*;

use super::fill::Grid;
use super::raster::Raster;
use crate::error::refuse;
use crate::tiles::{NO_BOUNDS, union};

const MAX_COARSE_CELLS: u64 = 1 << 22;
const WINDOW: UVec2 = UVec2::new(2048, 256);
/// An enclosed void of up to this many samples is filled and counts as data.
const SMALL_VOID_SAMPLES: u64 = 1024;

pub struct Survey {
    pub range: [f32; 2],
    pub small_void_samples: u64,
    pub large_void_samples: u64,
    /// Samples along a cell of the coarse grids.
    cell: u32,
    /// For each channel, with the voids filled. Empty if there are none.
    means: Vec<Grid>,
    /// From each cell to the nearest large void, in cells.
    clearance: Option<Grid>,
    size: UVec2,
}

struct Sums {
    range: [f32; 2],
    voids: Vec<u32>,
    means: Vec<Vec<f32>>,
}

impl Survey {
    pub fn new(raster: &Raster, progress: &indicatif::ProgressBar) -> Result<Self> {
        let cells_at = |cell: u32| (raster.size + cell - 1) / cell;
        let cell = (0..8)
            .map(|bits| 1 << bits)
            .find(|&cell| cells_at(cell).as_u64vec2().element_product() <= MAX_COARSE_CELLS)
            .unwrap_or(WINDOW.y);
        let cells = cells_at(cell);
        let Sums { range, voids, means } = scan(raster, cell, cells, progress)?;
        if range[0] > range[1] {
            refuse!("{} holds nothing but voids; check the file and terrain.nodata", raster.name);
        }
        let void_samples: u64 = voids.iter().copied().map(u64::from).sum();
        let mut survey = Self {
            range,
            small_void_samples: 0,
            large_void_samples: 0,
            cell,
            means: Vec::new(),
            clearance: None,
            size: raster.size,
        };
        if void_samples > 0 {
            survey.means = means.into_iter().map(|values| Grid { size: cells, values }).collect();
            survey.means.iter_mut().for_each(|means| means.fill(u32::MAX, &|_| range[0]));
            let (mut clearance, large) = large_voids(&voids, cells, cell);
            spread_distances(&mut clearance);
            (survey.small_void_samples, survey.large_void_samples) = (void_samples - large, large);
            survey.clearance = (large > 0).then_some(clearance);
        }
        Ok(survey)
    }

    /// Of a raster that is one large void, drawn at `value`.
    pub fn void(size: UVec2, value: f32) -> Self {
        let (clearance, large_void_samples) = (Some(Grid::from_fn(size, |_| 0.0)), size.element_product().into());
        Self {
            range: [value; 2],
            small_void_samples: 0,
            large_void_samples,
            cell: 1,
            means: Vec::new(),
            clearance,
            size,
        }
    }

    fn to_coarse(&self, sample: DVec2) -> Vec2 {
        ((sample + 0.5) / f64::from(self.cell) - 0.5).as_vec2()
    }

    /// A smooth guess at a void.
    pub fn guess(&self, channel: usize, sample: DVec2) -> f32 {
        self.means.get(channel).map_or(self.range[0], |means| means.interpolate(self.to_coarse(sample)))
    }

    /// Samples to the edge of the nearest large void; 0 or less inside one.
    pub fn clearance(&self, sample: DVec2) -> f32 {
        self.clearance
            .as_ref()
            .map_or(f32::INFINITY, |grid| (grid.interpolate(self.to_coarse(sample)) - 0.5) * self.cell as f32)
    }

    pub fn has_data_between(&self, low: DVec2, high: DVec2) -> bool {
        if high.min_element() < -1.0 || low.cmpgt(self.size.as_dvec2()).any() {
            return false;
        }
        self.clearance.as_ref().is_none_or(|grid| {
            let (low, high) = (
                self.to_coarse(low).as_uvec2().min(grid.size - 1),
                self.to_coarse(high).ceil().as_uvec2().min(grid.size - 1),
            );
            (low.y..=high.y).any(|y| (low.x..=high.x).any(|x| grid.get(UVec2::new(x, y)) > 0.0))
        })
    }
}

fn scan(raster: &Raster, cell: u32, cells: UVec2, progress: &indicatif::ProgressBar) -> Result<Sums> {
    let count = cells.element_product() as usize;
    let sums =
        Mutex::new(Sums { range: NO_BOUNDS, voids: vec![0; count], means: vec![vec![0.0; count]; raster.channels] });
    let windows = (raster.size + WINDOW - 1) / WINDOW;
    // Handed out in order, so that a striped file is read once.
    (0..windows.element_product()).par_bridge().try_for_each(|index| {
        let corner = UVec2::new(index % windows.x, index / windows.x) * WINDOW;
        let size = WINDOW.min(raster.size - corner);
        for channel in 0..raster.channels {
            let values = raster.read(channel, corner, size)?;
            let (mut range, mut found) = (NO_BOUNDS, Vec::new());
            for (band, y) in values.chunks((size.x * cell) as usize).zip(corner.y / cell..) {
                let (mut totals, mut known) = (vec![0.0; size.x as usize], vec![0u32; size.x as usize]);
                let (mut lows, mut highs) = (vec![NO_BOUNDS[0]; totals.len()], vec![NO_BOUNDS[1]; totals.len()]);
                for row in band.chunks_exact(totals.len()) {
                    for ((((total, known), low), high), &value) in
                        totals.iter_mut().zip(&mut known).zip(&mut lows).zip(&mut highs).zip(row)
                    {
                        *total += if value.is_nan() { 0.0 } else { value };
                        *known += u32::from(!value.is_nan());
                        [*low, *high] = union([*low, *high], [value; 2]);
                    }
                }
                range = lows.into_iter().zip(highs).map(Into::into).fold(range, union);
                let rows = (band.len() / totals.len()) as u32;
                for ((totals, known), x) in
                    totals.chunks(cell as usize).zip(known.chunks(cell as usize)).zip(corner.x / cell..)
                {
                    let (samples, known) = (rows * known.len() as u32, known.iter().sum::<u32>());
                    found.push((
                        (y * cells.x + x) as usize,
                        samples - known,
                        totals.iter().sum::<f32>() / known as f32,
                    ));
                }
            }
            let mut sums = sums.lock().unwrap_or_else(PoisonError::into_inner);
            sums.range = union(sums.range, range);
            for (at, voids, mean) in found {
                (sums.voids[at], sums.means[channel][at]) = (voids, mean);
            }
        }
        progress.inc(size.element_product().into());
        anyhow::Ok(())
    })?;
    Ok(sums.into_inner().unwrap_or_else(PoisonError::into_inner))
}

/// Finds the voids that are large or open to the outside. Returns 0 in their cells and infinity
/// elsewhere, and how many samples they have.
fn large_voids(voids: &[u32], cells: UVec2, cell: u32) -> (Grid, u64) {
    let mut marks = Grid { size: cells, values: vec![f32::INFINITY; voids.len()] };
    let (mut seen, mut large_samples) = (vec![false; voids.len()], 0);
    for start in 0..voids.len() {
        if voids[start] == 0 || std::mem::replace(&mut seen[start], true) {
            continue;
        }
        let (mut members, mut next, mut open) = (vec![start], 0, false);
        while let Some(&at) = members.get(next) {
            next += 1;
            for step in [IVec2::X, IVec2::NEG_X, IVec2::Y, IVec2::NEG_Y] {
                let beside = UVec2::new(at as u32 % cells.x, at as u32 / cells.x)
                    .checked_add_signed(step)
                    .filter(|at| at.cmplt(cells).all());
                match beside.map(|at| (at.y * cells.x + at.x) as usize) {
                    None => open = true,
                    Some(beside) if voids[beside] > 0 && !std::mem::replace(&mut seen[beside], true) => {
                        members.push(beside)
                    }
                    Some(_) => {}
                }
            }
        }
        let samples: u64 = members.iter().map(|&at| u64::from(voids[at])).sum();
        if samples > SMALL_VOID_SAMPLES || open && samples > 16 {
            large_samples += samples;
            members.into_iter().filter(|&at| voids[at] * 2 >= cell * cell).for_each(|at| marks.values[at] = 0.0);
        }
    }
    (marks, large_samples)
}

/// A chamfer distance transform: one sweep each way.
fn spread_distances(grid: &mut Grid) {
    let (count, size) = (grid.values.len() as i32, grid.size.as_ivec2());
    for way in [1, -1] {
        for at in (0..count).map(|at| if way == 1 { at } else { count - 1 - at }) {
            let steps = [IVec2::new(1, 0), IVec2::new(-1, 1), IVec2::new(0, 1), IVec2::new(1, 1)];
            let through = |step: IVec2| {
                let from = IVec2::new(at % size.x, at / size.x) - step * way;
                (from.min_element() >= 0 && from.cmplt(size).all())
                    .then(|| grid.get(from.as_uvec2()) + step.as_vec2().length())
            };
            grid.values[at as usize] =
                steps.into_iter().filter_map(through).fold(grid.values[at as usize].min(1e9), f32::min);
        }
    }
}
