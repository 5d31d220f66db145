//! How fine a terrain's data is, in each part of some grid.

use anyhow::Result;
use glam::DVec2;

use super::cut::Grid;
use super::rasters::RasterGrid;
use crate::geo::SampleBox;

/// Where a raster lies on the grid.
#[derive(Clone, Copy)]
pub struct Patch {
    /// As [`MeasuredHeight::raster`](crate::terrain::MeasuredHeight::raster).
    pub raster: u32,
    pub cells: SampleBox,
    /// How many of its samples lie along a cell of the grid, each way.
    pub samples_per_cell: DVec2,
    /// A corner of one of its own cells, if its rows run along the grid's.
    pub corner: Option<DVec2>,
}

pub struct Detail(pub Vec<Patch>);

impl Detail {
    pub fn of(rasters: &[RasterGrid], grid: &Grid) -> Result<Self> {
        let mut patches = Vec::new();
        for raster in rasters {
            let Some(mut cells) = raster.bounds_in(&grid.georef)? else { continue };
            if raster.grid.georef.columns_per_turn().is_some() && grid.georef.units_per_turn().is_some() {
                cells = cells.grown_by(DVec2::new(f64::INFINITY, 0.0));
            }
            let along_rows = raster.grid.georef.affine_to(&grid.georef).filter(|to_grid| {
                let across = DVec2::new(to_grid.y_axis.x, to_grid.x_axis.y);
                across.abs().max_element() < 1e-9 * to_grid.x_axis.length()
            });
            let samples_per_cell = match along_rows {
                Some(to_grid) => DVec2::new(to_grid.x_axis.x, to_grid.y_axis.y).abs().recip(),
                None => grid.cell_lengths_m(grid.nearest_cell(cells.middle()))? / raster.spacing_m,
            };
            let corner = along_rows.map(|to_grid| to_grid.transform_point2(DVec2::splat(-0.5)));
            patches.push(Patch { raster: raster.raster, cells, samples_per_cell, corner });
        }
        Ok(Self(patches))
    }

    /// Only the rasters that reach into some cells.
    pub fn within(&self, cells: SampleBox) -> Self {
        Self(self.patches_in(cells).copied().collect())
    }

    /// Of the finest raster that reaches into some cells.
    pub fn finest_in(&self, cells: SampleBox) -> Option<&Patch> {
        self.patches_in(cells).max_by(|a, b| a.samples_per_cell.y.total_cmp(&b.samples_per_cell.y))
    }

    /// The most that any raster has along each axis. It is 0 where there is none.
    pub fn samples_per_cell_in(&self, cells: SampleBox) -> DVec2 {
        self.patches_in(cells).map(|patch| patch.samples_per_cell).fold(DVec2::ZERO, DVec2::max)
    }

    pub fn is_no_finer_than_cells(&self, raster: u32) -> bool {
        self.0.iter().any(|patch| patch.raster == raster && patch.samples_per_cell.max_element() <= super::means::FINER)
    }

    fn patches_in(&self, cells: SampleBox) -> impl Iterator<Item = &Patch> {
        self.0.iter().filter(move |patch| patch.cells.intersection(cells).is_some_and(|common| common.area() > 0.0))
    }
}
