//! One pass over a raster: its range, a coarse copy, and where its voids are.

use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use glam::{DVec2, UVec2, Vec2};
use indicatif::ProgressBar;
use rayon::prelude::*;

use super::fill::{Grid, position_of};
use super::memo::lock;
use super::raster::Raster;
use super::sample_box::SampleBox;
use super::voids::LargeVoids;
use crate::error::refuse;
use crate::tiles::{NO_BOUNDS, union};

const MAX_COARSE_CELLS: u64 = 1 << 22;
/// How much is read at a time.
const WINDOW: UVec2 = UVec2::new(2048, 256);

pub struct Survey {
    /// The lowest and the highest value.
    pub range: [f32; 2],
    pub small_void_samples: u64,
    pub large_void_samples: u64,
    /// Samples along a cell of the coarse grids.
    cell_side: u32,
    /// For each channel, with the voids filled. Empty if there are none.
    means: Vec<Grid>,
    /// From each cell to the nearest large void, in cells.
    clearance: Option<Grid>,
    size: UVec2,
}

impl Survey {
    pub fn new(raster: &Raster, progress: &ProgressBar) -> Result<Self> {
        let cells_of = |side: u32| (raster.size + side - 1) / side;
        let mut cell_side = 1;
        while cell_side < WINDOW.y && cells_of(cell_side).as_u64vec2().element_product() > MAX_COARSE_CELLS {
            cell_side *= 2;
        }
        let cells = cells_of(cell_side);
        let Scan { range, voids, means } = scan(raster, cell_side, cells, progress)?;
        if range[0] > range[1] {
            refuse!("{} holds nothing but voids; check the file and terrain.nodata", raster.name);
        }
        let mut survey = Self { cell_side, ..Self::without_voids(raster.size, range) };
        let void_samples: u64 = voids.iter().copied().map(u64::from).sum();
        if void_samples == 0 {
            return Ok(survey);
        }
        for values in means {
            let mut grid = Grid { size: cells, values };
            grid.fill(u32::MAX, &|_| range[0]);
            survey.means.push(grid);
        }
        let large = LargeVoids::find(&voids, cells, cell_side);
        survey.small_void_samples = void_samples - large.samples;
        survey.large_void_samples = large.samples;
        survey.clearance = (large.samples > 0).then_some(large.clearance);
        Ok(survey)
    }

    fn without_voids(size: UVec2, range: [f32; 2]) -> Self {
        Self {
            range,
            small_void_samples: 0,
            large_void_samples: 0,
            cell_side: 1,
            means: Vec::new(),
            clearance: None,
            size,
        }
    }

    /// Of a raster that is one large void, drawn as `guess`.
    pub fn void(guess: Grid) -> Self {
        let size = guess.size;
        let range = guess.values.iter().map(|&value| [value; 2]).fold(NO_BOUNDS, union);
        Self {
            large_void_samples: size.element_product().into(),
            clearance: Some(Grid::from_fn(size, |_| 0.0)),
            means: vec![guess],
            ..Self::without_voids(size, range)
        }
    }

    pub fn holds_data(&self) -> bool {
        self.large_void_samples < self.size.as_u64vec2().element_product()
    }

    /// Follows a change of the raster's offset.
    pub fn raise(&mut self, by: f32) {
        self.range = self.range.map(|end| end + by);
        for value in self.means.iter_mut().flat_map(|grid| &mut grid.values) {
            *value += by;
        }
    }

    fn to_coarse(&self, sample: DVec2) -> Vec2 {
        ((sample + 0.5) / f64::from(self.cell_side) - 0.5).as_vec2()
    }

    /// A smooth guess at a void.
    pub fn guess(&self, channel: usize, sample: DVec2) -> f32 {
        match self.means.get(channel) {
            Some(means) => means.interpolate(self.to_coarse(sample)),
            None => self.range[0],
        }
    }

    /// Samples to the edge of the nearest large void; 0 or less inside one.
    pub fn clearance(&self, sample: DVec2) -> f32 {
        match &self.clearance {
            Some(grid) => (grid.interpolate(self.to_coarse(sample)) - 0.5) * self.cell_side as f32,
            None => f32::INFINITY,
        }
    }

    /// Whether any of the box lies on the raster, outside its large voids.
    pub fn has_data_in(&self, SampleBox { low, high }: SampleBox) -> bool {
        if high.min_element() < -1.0 || low.cmpgt(self.size.as_dvec2()).any() {
            return false;
        }
        let Some(grid) = &self.clearance else { return true };
        let first = self.to_coarse(low).as_uvec2().min(grid.size - 1);
        let last = self.to_coarse(high).ceil().as_uvec2().min(grid.size - 1);
        (first.y..=last.y).any(|y| (first.x..=last.x).any(|x| grid.get(UVec2::new(x, y)) > 0.0))
    }
}

struct Scan {
    range: [f32; 2],
    /// How many samples of each coarse cell are voids.
    voids: Vec<u32>,
    /// Of each coarse cell, for each channel.
    means: Vec<Vec<f32>>,
}

fn scan(raster: &Raster, cell_side: u32, cells: UVec2, progress: &ProgressBar) -> Result<Scan> {
    let count = cells.element_product() as usize;
    let means = vec![vec![0.0; count]; raster.channels];
    let scan = Mutex::new(Scan { range: NO_BOUNDS, voids: vec![0; count], means });
    let windows = (raster.size + WINDOW - 1) / WINDOW;
    // Handed out in order, so that a striped file is read once.
    (0..windows.element_product() as usize).par_bridge().try_for_each(|index| {
        let corner = position_of(index, windows) * WINDOW;
        let size = WINDOW.min(raster.size - corner);
        let first_cell = corner / cell_side;
        for channel in 0..raster.channels {
            let values = raster.read(channel, corner, size)?;
            let bands = values.chunks((size.x * cell_side) as usize);
            let bands: Vec<Band> = bands.map(|rows| Band::of(rows, size.x as usize, cell_side as usize)).collect();
            let mut scan = lock(&scan);
            for (band, y) in bands.iter().zip(first_cell.y..) {
                let start = (y * cells.x + first_cell.x) as usize;
                let in_grid = start..start + band.voids.len();
                scan.range = union(scan.range, band.range);
                scan.voids[in_grid.clone()].copy_from_slice(&band.voids);
                scan.means[channel][in_grid].copy_from_slice(&band.means);
            }
        }
        progress.inc(size.element_product().into());
        anyhow::Ok(())
    })?;
    Ok(scan.into_inner().unwrap_or_else(PoisonError::into_inner))
}

/// One row of coarse cells across a window.
struct Band {
    range: [f32; 2],
    voids: Vec<u32>,
    means: Vec<f32>,
}

impl Band {
    /// Sums down each column first, since that vectorises, and then across each cell.
    fn of(values: &[f32], columns: usize, cell_side: usize) -> Self {
        let mut totals = vec![0.0; columns];
        let mut counts = vec![0u32; columns];
        let mut lows = vec![NO_BOUNDS[0]; columns];
        let mut highs = vec![NO_BOUNDS[1]; columns];
        for row in values.chunks_exact(columns) {
            for x in 0..columns {
                let value = row[x];
                totals[x] += if value.is_nan() { 0.0 } else { value };
                counts[x] += u32::from(!value.is_nan());
                [lows[x], highs[x]] = union([lows[x], highs[x]], [value; 2]);
            }
        }
        let range = (0..columns).map(|x| [lows[x], highs[x]]).fold(NO_BOUNDS, union);
        let cells = columns.div_ceil(cell_side);
        let mut band = Self { range, voids: Vec::with_capacity(cells), means: Vec::with_capacity(cells) };
        let rows = values.len() / columns;
        for (totals, counts) in totals.chunks(cell_side).zip(counts.chunks(cell_side)) {
            let known: u32 = counts.iter().sum();
            band.voids.push((rows * counts.len()) as u32 - known);
            band.means.push(totals.iter().sum::<f32>() / known as f32);
        }
        band
    }
}
