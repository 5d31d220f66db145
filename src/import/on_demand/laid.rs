//! A sheet in its place on the terrain.

use anyhow::Result;
use glam::{DVec2, DVec4};

use super::reach::Reach;
use super::sheet::{Sampling, Sheet};
use crate::geo::{Crs, Georef, Shape};
use crate::import::blend::edges_of;
use crate::import::layout::{Layout, level_with};
use crate::import::placement::Placement;
use crate::import::sample_box::SampleBox;
use crate::tiles::{CELLS, MAX_TILE_LEVEL};

/// Near a pole, a cell spans ever more columns of a grid of angles. Past this many for each row, a coarser level is
/// read, or one tile would need every block round the pole.
const MOST_COLUMNS_PER_ROW: f64 = 8.0;
/// Where that begins.
const CROWDED_LATITUDE_DEG: f64 = 82.8;
/// The y of Mercator's map at 45 degrees. Past it, samples are notably finer than at the equator.
const MERCATOR_MIDDLE_DEG: f64 = 50.5;

pub struct Laid {
    pub sheet: Sheet,
    pub placement: Placement,
    /// The first tile level that is as fine as the sheet.
    pub depth: u8,
    pub reach: Reach,
    /// Its extent, without end where it has no edge.
    edges: SampleBox,
    /// Samples across a root.
    root_samples: f64,
}

impl Laid {
    /// By the raster's own coordinates.
    pub fn placed(sheet: Sheet, layout: &Layout) -> Result<Self> {
        let root_samples = layout.shape.root_size_m() / layout.spacing_m(&sheet.raster)?;
        let placement = layout.placement(&sheet.raster)?;
        let edges = edges_within(&sheet);
        let is_whole = !edges.low.y.is_finite() && !edges.high.y.is_finite();
        let mut laid = Self { edges, ..Self::over_everything(sheet, layout.shape, placement, root_samples) };
        if !is_whole {
            let coordinates = laid.placement.coordinates_of(&layout.shape, laid.sheet.extent.points(9).collect())?;
            laid.reach = Reach::around(layout.shape, &coordinates);
        }
        if let Some(georef) = laid.sheet.raster.georef.as_ref().filter(|georef| georef.crs == Crs::Mercator) {
            let y_of = |corner| georef.sample_to_crs.transform_point2(corner).y.abs();
            if layout.shape.is_globe() && laid.sheet.extent.points(2).any(|corner| y_of(corner) > MERCATOR_MIDDLE_DEG) {
                laid.depth = (laid.depth + 1).min(MAX_TILE_LEVEL);
            }
        }
        Ok(laid)
    }

    pub fn over_everything(sheet: Sheet, shape: Shape, placement: Placement, root_samples: DVec2) -> Self {
        Self {
            sheet,
            placement,
            depth: level_with(root_samples),
            reach: Reach::everywhere(shape),
            edges: SampleBox { low: DVec2::NEG_INFINITY, high: DVec2::INFINITY },
            root_samples: root_samples.max_element(),
        }
    }

    pub fn has_edges(&self) -> bool {
        self.edges.low.y.is_finite() || self.edges.high.y.is_finite() || self.edges.low.x.is_finite()
    }

    /// The samples along a cell of a tile level.
    pub fn cell_samples(&self, tile_level: u8) -> f64 {
        self.root_samples / f64::from((CELLS as u32) << tile_level)
    }

    /// Samples from a position to the nearest edge; negative outside, and where there is no position.
    pub fn inside_by(&self, position: DVec2) -> f64 {
        if position.is_nan() {
            return f64::NEG_INFINITY;
        }
        (position - self.edges.low).min(self.edges.high - position).min_element()
    }

    /// From the level of the sheet that suits a tile level.
    pub fn sample(&self, positions: &[DVec2], tile_level: u8, how: Sampling) -> Result<Vec<DVec4>> {
        let level = self.sheet.level_for(self.cell_samples(tile_level));
        match &self.placement {
            Placement::OnGlobe { raster } => self.sheet.sample(positions, |at| level + crowding(raster, at), how),
            _ => self.sheet.sample(positions, |_| level, how),
        }
    }
}

/// A service's bounds are edges only where they are not those of its grid.
fn edges_within(sheet: &Sheet) -> SampleBox {
    let outer = edges_of(&sheet.raster);
    let cells = sheet.raster.cells().grown(-1.0);
    let goes_round = sheet.extent.low.x <= cells.low.x && sheet.extent.high.x >= cells.high.x;
    let mut edges = sheet.extent;
    if goes_round {
        edges.low.x = outer.low.x;
        edges.high.x = outer.high.x;
    }
    if sheet.extent.low.y <= cells.low.y {
        edges.low.y = outer.low.y;
    }
    if sheet.extent.high.y >= cells.high.y {
        edges.high.y = outer.high.y;
    }
    edges
}

/// How many levels coarser a grid is read at a position than at the equator.
fn crowding(georef: &Georef, position: DVec2) -> f64 {
    let Some(turn) = georef.units_per_turn() else { return 0.0 };
    let y_deg = (georef.sample_to_crs.transform_point2(position).y * 360.0 / turn).abs();
    if georef.crs == Crs::Mercator {
        y_deg.min(180.0).to_radians().cosh().log2()
    } else if y_deg > CROWDED_LATITUDE_DEG {
        (-(y_deg.min(90.0).to_radians().cos() * MOST_COLUMNS_PER_ROW).log2()).max(0.0)
    } else {
        0.0
    }
}
