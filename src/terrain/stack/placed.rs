//! A raster in its place on the terrain. Heights, colour, layers and masks are all placed by this.

use std::sync::Arc;

use anyhow::Result;
use glam::{DVec2, Vec4};

use super::layout::{Layout, level_with};
use super::placement::Placement;
use super::reach::Reach;
use crate::formats::Raster;
use crate::geo::{Crs, Georef, SampleBox, Shape};
use crate::terrain::raster::{RasterPyramid, Sampling};
use crate::terrain::tile::{CELLS, MAX_TILE_LEVEL};
/// Near a pole, a cell spans ever more columns of a grid of angles. Past this many for each row, a coarser level is
/// read, or one tile would need every block round the pole.
const MOST_COLUMNS_PER_ROW: f64 = 8.0;
/// The latitude past which a coarser level is read.
const CROWDED_LATITUDE_DEG: f64 = 82.8;
/// The y of Mercator's map at 45 degrees. Past it, samples are notably finer than at the equator.
const MERCATOR_MIDDLE_DEG: f64 = 50.5;
/// A raster is compared with the terrain at so many points each way.
const POINTS_ACROSS: u32 = 32;
/// A raster whose rows lie this many times further apart than another's is notably coarser.
const COARSER: f64 = 1.5;

/// A clone shares its blocks.
#[derive(Clone)]
pub struct PlacedRaster {
    pub pyramid: Arc<RasterPyramid>,
    pub placement: Placement,
    pub shape: Shape,
    /// Its samples across a root tile, along its rows and down its columns.
    pub root_samples: DVec2,
    /// The first tile level that is as fine as the raster.
    pub depth: u8,
    pub reach: Reach,
    /// Its extent, without end where it has no edge.
    pub edges: SampleBox,
    /// What an overlay's `offset` adds to its heights.
    pub offset_m: f32,
}

impl PlacedRaster {
    /// Places a raster on the terrain by its own georeferencing.
    pub fn by_georef(pyramid: Arc<RasterPyramid>, layout: &Layout) -> Result<Self> {
        let root_samples = layout.shape.root_size_m() / layout.spacing_m(&pyramid.raster)?;
        let placement = layout.placement(&pyramid.raster)?;
        Self::new(pyramid, layout.shape, placement, root_samples)
    }

    pub fn new(pyramid: Arc<RasterPyramid>, shape: Shape, placement: Placement, root_samples: DVec2) -> Result<Self> {
        let edges = edges_of(&pyramid);
        let mut placed = Self { edges, ..Self::over_everything(pyramid, shape, placement, root_samples) };
        placed.reach = placed.reach_with_margin(0.0)?;
        if let Some(georef) = placed.raster().georef.as_ref().filter(|georef| georef.crs == Crs::Mercator) {
            let y_of = |corner| georef.sample_to_crs.transform_point2(corner).y.abs();
            if shape.is_globe() && placed.pyramid.extent.points(2).any(|corner| y_of(corner) > MERCATOR_MIDDLE_DEG) {
                placed.depth = (placed.depth + 1).min(MAX_TILE_LEVEL);
            }
        }
        Ok(placed)
    }

    /// For a raster that fills the terrain. Its edge samples repeat beyond it.
    pub fn over_everything(
        pyramid: Arc<RasterPyramid>,
        shape: Shape,
        placement: Placement,
        root_samples: DVec2,
    ) -> Self {
        Self {
            pyramid,
            placement,
            shape,
            root_samples,
            depth: level_with(root_samples),
            reach: Reach::everywhere(shape),
            edges: SampleBox { low: DVec2::NEG_INFINITY, high: DVec2::INFINITY },
            offset_m: 0.0,
        }
    }

    pub fn raster(&self) -> &Raster {
        &self.pyramid.raster
    }

    /// Of the raster and so many samples round it.
    pub fn reach_with_margin(&self, margin: f64) -> Result<Reach> {
        if !self.edges.low.y.is_finite() && !self.edges.high.y.is_finite() {
            return Ok(Reach::everywhere(self.shape));
        }
        let spread = self.pyramid.extent.grown(margin).points(9).collect();
        Ok(Reach::around(self.shape, &self.placement.coordinates_of(&self.shape, spread)?))
    }

    pub fn has_edges(&self) -> bool {
        self.edges.low.y.is_finite() || self.edges.high.y.is_finite() || self.edges.low.x.is_finite()
    }

    pub fn is_coarser_than(&self, other: &Self) -> bool {
        self.root_samples.y * COARSER < other.root_samples.y
    }

    /// Between its rows.
    pub fn spacing_m(&self) -> f64 {
        self.shape.root_size_m().y / self.root_samples.y
    }

    /// The samples along a cell of a tile level.
    pub fn cell_samples(&self, tile_level: u8) -> f64 {
        self.root_samples.max_element() / f64::from((CELLS as u32) << tile_level)
    }

    /// Samples from a position to the nearest edge; negative outside, and where there is no position.
    pub fn inside_by(&self, position: DVec2) -> f64 {
        if position.is_nan() {
            return f64::NEG_INFINITY;
        }
        (position - self.edges.low).min(self.edges.high - position).min_element()
    }

    /// From the level of the raster that suits a tile level.
    pub fn sample(&self, positions: &[DVec2], tile_level: u8, how: Sampling) -> Result<Vec<Vec4>> {
        let level = self.pyramid.level_for(self.cell_samples(tile_level));
        match &self.placement {
            Placement::OnGlobe { raster } if self.raster().storage.is_some() => {
                self.pyramid.sample(positions, |at| level + crowding(raster, at), how)
            }
            _ => self.pyramid.sample(positions, |_| level, how),
        }
    }

    /// The terrain's coordinates of points that are spread over the raster. Empty if it lies outside the terrain.
    pub fn spread_points(&self) -> Result<Vec<DVec2>> {
        let shape = &self.shape;
        let spread = self.pyramid.extent.grown(-0.5).points(POINTS_ACROSS).collect();
        let mut places = self.placement.coordinates_of(shape, spread)?;
        places.retain(|&place| place.is_finite() && shape.covers(place, 0.0));
        // The raster may be far larger than a plane.
        if !shape.is_globe() && places.len() < POINTS_ACROSS.pow(2) as usize {
            let of_plane = || SampleBox { low: DVec2::ZERO, high: shape.extent_m() }.points(POINTS_ACROSS);
            let positions = self.placement.locate(shape, of_plane().map(|place| shape.locate(place)))?;
            places
                .extend(of_plane().zip(positions).filter(|&(_, at)| self.inside_by(at) > 0.0).map(|(place, _)| place));
        }
        Ok(places)
    }
}

/// The raster's extent, without end where it goes round the globe or reaches a pole.
fn edges_of(pyramid: &RasterPyramid) -> SampleBox {
    let mut edges = pyramid.extent;
    let Some(georef) = &pyramid.raster.georef else { return edges };
    // A service's bounds are edges wherever they are not those of its grid.
    let inner = pyramid.raster.cells().grown(-1.0);
    if georef.columns_per_turn().is_some() && edges.low.x <= inner.low.x && edges.high.x >= inner.high.x {
        edges.low.x = f64::NEG_INFINITY;
        edges.high.x = f64::INFINITY;
    }
    if edges.low.y <= inner.low.y && (georef.covers_globe() || georef.is_polar_row(0)) {
        edges.low.y = f64::NEG_INFINITY;
    }
    if edges.high.y >= inner.high.y && (georef.covers_globe() || georef.is_polar_row(georef.size.y - 1)) {
        edges.high.y = f64::INFINITY;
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
