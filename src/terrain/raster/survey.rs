//! A raster's range, a coarse copy of it, and where its voids are.

use std::sync::Mutex;

use anyhow::Result;
use glam::{DVec2, UVec2, Vec2};
use rayon::prelude::*;

use super::voids::LargeVoids;
use super::{Grid, RasterPyramid, Sampling, value_or_void};
use crate::formats::Raster;
use crate::geo::{NO_BOUNDS, SampleBox, position_of, range_of, union};
use crate::support::Progress;
use crate::support::{lock, refuse};

const MAX_SCANNED_CELLS: u64 = 1 << 22;
/// How much a scan reads at a time.
const WINDOW: UVec2 = UVec2::new(2048, 256);
/// The most cells along the coarse copy that is made from overviews.
const MOST_CELLS_ACROSS: f64 = 512.0;
/// A void of one cell this wide is large whatever its neighbours are.
const SURELY_LARGE_SIDE: u32 = 64;
/// Rough places are looked for on a grid with at most so many squares across, each of at least so many cells.
const SEARCH_SQUARES: u32 = 128;
const LEAST_SEARCH_STEP: u32 = 4;

pub struct Survey {
    /// The lowest and the highest value that was seen.
    pub range: [f32; 2],
    pub small_void_samples: u64,
    pub large_void_samples: u64,
    /// Samples along a cell of the coarse grids.
    pub cell_samples: f64,
    /// What the coarse grids cover.
    extent: SampleBox,
    /// The mean of each cell, with the voids filled.
    means: Grid,
    /// From each cell to the nearest large void, in cells.
    clearance: Option<Grid>,
}

/// What was seen in each cell of a coarse grid.
struct Cells {
    size: UVec2,
    range: [f32; 2],
    /// How many of its samples are voids.
    voids: Vec<u32>,
    means: Vec<f32>,
}

impl Survey {
    /// From the raster's overviews if it has any, and else from every sample.
    pub fn of(pyramid: &RasterPyramid, progress: &Progress) -> Result<Self> {
        let raster = &pyramid.raster;
        if pyramid.is_remote || pyramid.overview_count() > 0 {
            let cell_samples = (pyramid.extent.extent().max_element() / MOST_CELLS_ACROSS).max(1.0);
            return Self::of_cells(pyramid, Cells::of_overview(pyramid, cell_samples)?, cell_samples);
        }
        let cells_of = |side: u32| (raster.size + side - 1) / side;
        let mut cell_side = 1;
        while cell_side < WINDOW.y && cells_of(cell_side).as_u64vec2().element_product() > MAX_SCANNED_CELLS {
            cell_side *= 2;
        }
        progress.add_work(raster.size.as_u64vec2().element_product());
        Self::of_cells(pyramid, Cells::scan(raster, cell_side, cells_of(cell_side), progress)?, cell_side.into())
    }

    /// Surveys only a few rows, and so knows of no voids.
    pub fn at_a_glance(pyramid: &RasterPyramid) -> Result<Self> {
        let range = range_of(&pyramid.raster.some_values()?);
        let cells = Cells { size: UVec2::ONE, range, voids: vec![0], means: vec![range[0]] };
        Self::of_cells(pyramid, cells, pyramid.extent.extent().max_element())
    }

    fn of_cells(pyramid: &RasterPyramid, cells: Cells, cell_samples: f64) -> Result<Self> {
        let Cells { size, range, voids, means } = cells;
        if range[0] > range[1] {
            let name = &pyramid.raster.name;
            if !pyramid.is_remote {
                refuse!("{name} holds nothing but voids; check the file and terrain.nodata");
            }
            crate::formats::net::current().cache.forget_absences();
            refuse!("{name} holds nothing but voids; check its name and nodata, and a service's min_level and bounds");
        }
        let mut means = Grid { size, values: means };
        means.fill(range[0]);
        let void_samples: u64 = voids.iter().copied().map(u64::from).sum();
        let large = (void_samples > 0).then(|| LargeVoids::find(&voids, size, counted_side(cell_samples)));
        let large_void_samples = large.as_ref().map_or(0, |large| large.samples);
        Ok(Self {
            range,
            small_void_samples: void_samples - large_void_samples,
            large_void_samples,
            cell_samples,
            extent: pyramid.extent,
            means,
            clearance: large.filter(|large| large.samples > 0).map(|large| large.clearance),
        })
    }

    /// Of a raster that is one large void, drawn as `guess`.
    pub fn void(guess: Grid) -> Self {
        Self {
            range: range_of(&guess.values),
            small_void_samples: 0,
            large_void_samples: guess.size.element_product().into(),
            cell_samples: 1.0,
            extent: SampleBox::of_size(guess.size).grown(0.5),
            clearance: Some(Grid::from_fn(guess.size, |_| 0.0)),
            means: guess,
        }
    }

    fn to_coarse(&self, position: DVec2) -> Vec2 {
        ((position - self.extent.low) / self.cell_samples - 0.5).as_vec2()
    }

    /// A smooth guess at a void.
    pub fn guess(&self, position: DVec2) -> f32 {
        self.means.interpolate(self.to_coarse(position))
    }

    /// Samples to the edge of the nearest large void; 0 or less inside one.
    pub fn clearance(&self, position: DVec2) -> f32 {
        match &self.clearance {
            Some(grid) => (grid.interpolate(self.to_coarse(position)) - 0.5) * self.cell_samples as f32,
            None => f32::INFINITY,
        }
    }

    /// Whether any of the box lies on the raster, outside its large voids.
    pub fn has_data_in(&self, bounds: SampleBox) -> bool {
        if bounds.intersection(self.extent.grown(0.5)).is_none() {
            return false;
        }
        let Some(grid) = &self.clearance else { return true };
        let first = self.to_coarse(bounds.low).as_uvec2().min(grid.size - 1);
        let last = self.to_coarse(bounds.high).ceil().as_uvec2().min(grid.size - 1);
        (first.y..=last.y).any(|y| (first.x..=last.x).any(|x| grid.get(UVec2::new(x, y)) > 0.0))
    }

    /// Positions all over the data, the roughest first.
    pub fn places_by_roughness(&self) -> Vec<DVec2> {
        let size = self.means.size;
        let step = UVec2::splat((size.max_element() / SEARCH_SQUARES).max(LEAST_SEARCH_STEP));
        let squares = (size + step - 1) / step;
        let mut places = Vec::new();
        for corner in (0..squares.element_product() as usize).map(|index| position_of(index, squares) * step) {
            let middle = (corner + step / 2).min(size - 1).as_dvec2();
            let position = self.extent.low + (middle + 0.5) * self.cell_samples;
            if self.clearance(position) > 0.0 {
                let cells = (0..step.element_product() as usize).map(|index| corner + position_of(index, step));
                places.push((cells.map(|cell| self.means.second_difference(cell).abs()).sum::<f32>(), position));
            }
        }
        places.sort_by(|(a, _), (b, _)| b.total_cmp(a));
        places.into_iter().map(|(_, position)| position).collect()
    }
}

/// The side by which a cell's voids are counted.
fn counted_side(cell_samples: f64) -> u32 {
    let is_scanned = cell_samples <= WINDOW.y.into() && cell_samples.fract() == 0.0;
    if is_scanned { cell_samples as u32 } else { (cell_samples as u32).min(SURELY_LARGE_SIDE) }
}

impl Cells {
    fn of_overview(pyramid: &RasterPyramid, cell_samples: f64) -> Result<Self> {
        let size = (pyramid.extent.extent() / cell_samples).round().as_uvec2().max(UVec2::ONE);
        let position = |index| pyramid.extent.low + (position_of(index, size).as_dvec2() + 0.5) * cell_samples;
        let positions: Vec<DVec2> = (0..size.element_product() as usize).map(position).collect();
        let level = pyramid.level_for(cell_samples);
        let sums = pyramid.sample(&positions, |_| level, Sampling::PLAIN)?;
        let means: Vec<f32> = sums.into_iter().map(value_or_void).collect();
        let voids = means.iter().map(|mean| u32::from(mean.is_nan()) * counted_side(cell_samples).pow(2)).collect();
        Ok(Self { size, range: range_of(&means), voids, means })
    }

    /// Of a picture, it reads the first channel.
    fn scan(raster: &Raster, cell_side: u32, size: UVec2, progress: &Progress) -> Result<Self> {
        let count = size.element_product() as usize;
        let all = Mutex::new(Self { size, range: NO_BOUNDS, voids: vec![0; count], means: vec![0.0; count] });
        let windows = (raster.size + WINDOW - 1) / WINDOW;
        // Handed out in order, so that a striped file is read once.
        (0..windows.element_product() as usize).par_bridge().try_for_each(|index| {
            let corner = position_of(index, windows) * WINDOW;
            let window = WINDOW.min(raster.size - corner);
            let first_cell = corner / cell_side;
            let values = raster.read(0, corner, window)?;
            for (rows, y) in values.chunks((window.x * cell_side) as usize).zip(first_cell.y..) {
                let row = Self::of_rows(rows, window.x as usize, cell_side as usize);
                let start = (y * size.x + first_cell.x) as usize;
                let mut all = lock(&all);
                all.range = union(all.range, row.range);
                all.voids[start..][..row.voids.len()].copy_from_slice(&row.voids);
                all.means[start..][..row.means.len()].copy_from_slice(&row.means);
            }
            progress.advance(window.element_product().into())?;
            anyhow::Ok(())
        })?;
        Ok(all.into_inner().unwrap_or_else(std::sync::PoisonError::into_inner))
    }

    /// One row of cells. It sums down each column first, since that vectorises, and then across each cell.
    fn of_rows(values: &[f32], columns: usize, cell_side: usize) -> Self {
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
        let size = UVec2::new(columns.div_ceil(cell_side) as u32, 1);
        let mut cells = Self { size, range, voids: Vec::new(), means: Vec::new() };
        let rows = values.len() / columns;
        for (totals, counts) in totals.chunks(cell_side).zip(counts.chunks(cell_side)) {
            let known: u32 = counts.iter().sum();
            cells.voids.push((rows * counts.len()) as u32 - known);
            cells.means.push(totals.iter().sum::<f32>() / known as f32);
        }
        cells
    }
}
