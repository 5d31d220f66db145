//! A coarse copy of a sheet of values. It stands in for the scan that an import makes of every sample.

use anyhow::Result;
use glam::{DVec2, UVec2};

use super::blocks::value_of;
use super::sheet::{Fill, Sampling, Sheet};
use crate::error::refuse;
use crate::import::fill::{Grid, position_of};
use crate::import::voids::LargeVoids;
use crate::scene::Interpolation;
use crate::tiles::{NO_BOUNDS, union};

const MOST_CELLS_ACROSS: f64 = 512.0;
/// A void of one cell this wide is large whatever its neighbours are.
const SURELY_LARGE_SIDE: u32 = 64;
/// Rough places are looked for on a grid with so many cells to a step.
const SEARCH_STEP: usize = 4;

pub struct Sketch {
    /// The lowest and highest value. Finer levels may pass them.
    pub range: [f32; 2],
    /// The position of the first cell's middle, and the samples along a cell.
    first: DVec2,
    cell_samples: f64,
    values: Grid,
    /// From each cell to the nearest large void, in cells.
    clearance: Option<Grid>,
}

impl Sketch {
    pub fn of(sheet: &Sheet) -> Result<Self> {
        let extent = sheet.extent.extent();
        let cell_samples = (extent.max_element() / MOST_CELLS_ACROSS).max(1.0);
        let size = (extent / cell_samples).round().as_uvec2().max(UVec2::ONE);
        let first = sheet.extent.low + cell_samples / 2.0;
        let position = |index| first + position_of(index, size).as_dvec2() * cell_samples;
        let positions: Vec<DVec2> = (0..size.element_product() as usize).map(position).collect();
        let level = sheet.level_for(cell_samples);
        let how = Sampling { fill: Fill::AbsentBlocks, interpolation: Interpolation::Linear };
        let sums = sheet.sample(&positions, |_| level, how)?;
        let values: Vec<f32> = sums.into_iter().map(|sum| if sum.w < 0.5 { f32::NAN } else { value_of(sum) }).collect();

        let range = values.iter().map(|&value| [value; 2]).fold(NO_BOUNDS, union);
        if range[0] > range[1] {
            crate::net::current().cache.forget_absences();
            let name = &sheet.raster.name;
            refuse!("{name} holds nothing but voids; check its name and nodata, and a service's min_level and bounds");
        }
        let side = (cell_samples as u32).min(SURELY_LARGE_SIDE);
        let voids: Vec<u32> = values.iter().map(|value| u32::from(value.is_nan()) * side * side).collect();
        let large = LargeVoids::find(&voids, size, side);
        let clearance = (large.samples > 0).then_some(large.clearance);
        Ok(Self { range, first, cell_samples, values: Grid { size, values }, clearance })
    }

    /// Samples to the edge of the nearest large void; 0 or less inside one.
    pub fn clearance(&self, position: DVec2) -> f32 {
        let Some(grid) = &self.clearance else { return f32::INFINITY };
        let cell = ((position - self.first) / self.cell_samples).as_vec2();
        (grid.interpolate(cell) - 0.5) * self.cell_samples as f32
    }

    /// Positions all over the data, the roughest first.
    pub fn places_by_roughness(&self) -> Vec<DVec2> {
        let size = self.values.size;
        let mut places = Vec::new();
        for y in (0..size.y).step_by(SEARCH_STEP) {
            for x in (0..size.x).step_by(SEARCH_STEP) {
                let middle = (UVec2::new(x, y) + SEARCH_STEP as u32 / 2).min(size - 1);
                if !self.values.get(middle).is_nan() {
                    let roughness = self.roughness(UVec2::new(x, y));
                    places.push((roughness, self.first + middle.as_dvec2() * self.cell_samples));
                }
            }
        }
        places.sort_by(|(a, _), (b, _)| b.total_cmp(a));
        places.into_iter().map(|(_, position)| position).collect()
    }

    /// The second differences of one step's cells, summed.
    fn roughness(&self, corner: UVec2) -> f32 {
        let step = UVec2::splat(SEARCH_STEP as u32);
        let bend = |index| {
            let at = corner + position_of(index, step);
            let both_sides = |way: UVec2| self.values.get(at + way) + self.values.get(at.saturating_sub(way));
            (both_sides(UVec2::X) + both_sides(UVec2::Y) - 4.0 * self.values.get(at)).abs()
        };
        (0..SEARCH_STEP * SEARCH_STEP).map(bend).filter(|bend| !bend.is_nan()).sum()
    }
}
