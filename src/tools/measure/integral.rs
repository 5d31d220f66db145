//! Sums heights, slopes and volumes over a polygon, on the own grid of each raster that has data there.

use anyhow::Result;
use glam::{DVec2, DVec3, FloatExt};
use rayon::prelude::*;

use super::area::Polygon;
use super::coverage::{Piece, Rings};
use super::line::points_along;
use crate::geo::{Crs, NO_BOUNDS, SampleBox, union};
use crate::support::Progress;
use crate::tools::export::OtherTerrain;
use crate::tools::grid::{Block, Detail, RasterGrid, Slopes, index_in};
use crate::world::World;

/// In cells. A sample's void ends half way to the next sample, and so does a piece.
const LARGEST_PIECE: f64 = 0.5;
/// A small polygon is cut into at least so many, since a base may cross a piece.
const LEAST_PIECES: f64 = 10_000.0;
/// Pieces are read in squares of at most so many across...
const PIECES_ACROSS: f64 = 128.0;
/// ...and at most so many degrees, across which the areas of cells change evenly.
const WIDEST_SQUARE_DEG: f64 = 0.5;
/// An outline on a body gets so many more points, which makes its geodesics straight on any grid.
const OUTLINE_POINTS: u32 = 500;

/// What volumes count from.
#[derive(Clone, Copy)]
pub enum Base<'a> {
    /// Its height at a place is `at_origin_m`, plus the dot product of `rise` with the place at height 0.
    Plane {
        rise: DVec3,
        at_origin_m: f64,
    },
    Terrain(&'a OtherTerrain),
}

/// Over the part of a polygon that has heights. Against a terrain, the heights are the differences from it.
#[derive(Clone, Copy)]
pub struct Sums {
    pub area_m2: f64,
    /// Of the heights times their areas.
    pub height_m3: f64,
    pub range_m: [f32; 2],
    pub above_m3: f64,
    pub below_m3: f64,
    /// Of the slopes times their areas.
    pub slope_deg_m2: f64,
    /// The area that has a slope.
    pub slope_area_m2: f64,
    /// The part of the bottom raster that has no height from any.
    pub void_m2: f64,
    /// Whether the polygon reaches past the bottom raster.
    pub leaves_data: bool,
}

impl Sums {
    const NONE: Self = Self {
        area_m2: 0.0,
        height_m3: 0.0,
        range_m: NO_BOUNDS,
        above_m3: 0.0,
        below_m3: 0.0,
        slope_deg_m2: 0.0,
        slope_area_m2: 0.0,
        void_m2: 0.0,
        leaves_data: false,
    };

    fn plus(self, other: Self) -> Self {
        Self {
            area_m2: self.area_m2 + other.area_m2,
            height_m3: self.height_m3 + other.height_m3,
            range_m: union(self.range_m, other.range_m),
            above_m3: self.above_m3 + other.above_m3,
            below_m3: self.below_m3 + other.below_m3,
            slope_deg_m2: self.slope_deg_m2 + other.slope_deg_m2,
            slope_area_m2: self.slope_area_m2 + other.slope_area_m2,
            void_m2: self.void_m2 + other.void_m2,
            leaves_data: self.leaves_data || other.leaves_data,
        }
    }
}

/// The rasters of a terrain, each with the finer ones that lie on its grid.
pub struct Integrator<'a> {
    pub world: &'a World,
    rasters: Vec<(RasterGrid, Detail)>,
    /// Counts square metres.
    pub progress: Progress,
}

/// One polygon on one raster.
struct Job<'a> {
    integrator: &'a Integrator<'a>,
    own: &'a RasterGrid,
    finer: &'a Detail,
    is_bottom: bool,
    base: Base<'a>,
    piece_side: f64,
}

impl<'a> Integrator<'a> {
    pub fn new(world: &'a World, against: Option<&OtherTerrain>, progress: Progress) -> Result<Self> {
        let own = RasterGrid::all_of(world)?;
        let others = against.map(|other| RasterGrid::all_of(&other.world)).transpose()?.unwrap_or_default();
        let all = [&own[..], &others].concat();
        let mut rasters = Vec::new();
        for (index, raster) in own.into_iter().enumerate() {
            let finer = Detail::of(&all[index + 1..], &raster.grid)?;
            rasters.push((raster, finer));
        }
        Ok(Self { world, rasters, progress })
    }

    pub fn sum(&self, polygon: &Polygon, base: Base) -> Result<Sums> {
        let geodesy = self.world.geodesy();
        let count = if geodesy.radius_m().is_some() { OUTLINE_POINTS } else { 1 };
        let outlines: Vec<_> =
            polygon.rings.iter().map(|ring| (points_along(&geodesy, &ring.points, count), ring.is_hole)).collect();
        let mut sums = Sums::NONE;
        for (index, (own, finer)) in self.rasters.iter().enumerate() {
            let (whole, area) = self.on_grid(&outlines, own)?;
            let rings = whole.clipped_to(extent_of(own));
            let is_bottom = index == 0;
            let is_clipped = rings.area() < area * (1.0 - 1e-9);
            sums.leaves_data |= (is_bottom && is_clipped) || area.is_nan();
            let Some(bounds) = rings.bounds() else { continue };
            let piece_side = power_of_two_under((area.abs() / LEAST_PIECES).sqrt().clamp(1e-9, LARGEST_PIECE));
            let low = bounds.low.floor();
            let side = 2.0 * power_of_two_under((bounds.high - low).max_element().max(1.0));
            let job = Job { integrator: self, own, finer, is_bottom, base, piece_side };
            sums = sums.plus(job.sum(&rings, SampleBox { low, high: low + side })?);
        }
        Ok(sums)
    }

    /// In a raster's columns and rows, and with its area there. On a grid of angles, it is repeated a turn to each side.
    fn on_grid(&self, outlines: &[(Vec<DVec2>, bool)], raster: &RasterGrid) -> Result<(Rings, f64)> {
        let georef = &raster.grid.georef;
        let mut rings = Rings::default();
        for (given, is_hole) in outlines {
            let mut ring = given.clone();
            raster.grid.given_to_cells(self.world, &mut ring)?;
            if georef.crs == Crs::Mercator {
                // Its poles lie infinitely far away.
                ring.iter_mut().for_each(|point| point.y = point.y.clamp(-1.0, georef.size.y.into()));
            }
            ring.retain(|point| point.is_finite());
            if let Some(turn) = georef.units_per_turn().filter(|_| !ring.is_empty()) {
                let is_northern = given.iter().map(|point| point.y).sum::<f64>() > 0.0;
                let runs_north = georef.sample_to_crs.y_axis.y > 0.0;
                let mut pole = [DVec2::new(0.0, if is_northern { 90.0 } else { -90.0 })];
                georef.to_samples(&mut pole)?;
                let far_row = if is_northern == runs_north { georef.size.y.into() } else { -1.0 };
                let pole_row = if georef.crs == Crs::Mercator { far_row } else { pole[0].y };
                unwrap_longitudes(&mut ring, turn / georef.step().x, pole_row);
            }
            rings.push(ring, *is_hole);
        }
        let area = rings.area();
        if let Some(turn) = georef.units_per_turn() {
            let moved = |turns: f64| {
                rings.0.iter().map(move |ring| {
                    ring.iter().map(|point| point + DVec2::X * turns * turn / georef.step().x).collect()
                })
            };
            rings = Rings([-1.0, 0.0, 1.0].into_iter().flat_map(moved).collect());
        }
        Ok((rings, area))
    }
}

/// No more than once round its body.
fn extent_of(raster: &RasterGrid) -> SampleBox {
    let mut extent = raster.extent;
    if let Some(columns) = raster.grid.georef.columns_per_turn() {
        extent.high.x = extent.high.x.min(extent.low.x + f64::from(columns));
    }
    extent
}

/// Moves each point by whole turns, to lie beside the one before it. A ring round a pole is then closed along that pole.
fn unwrap_longitudes(ring: &mut Vec<DVec2>, turn: f64, pole_row: f64) {
    for index in 1..ring.len() {
        ring[index].x -= ((ring[index].x - ring[index - 1].x) / turn).round() * turn;
    }
    let [first, last] = [ring[0], ring[ring.len() - 1]];
    if (last.x - first.x).abs() > turn / 2.0 {
        ring.extend([last.with_y(pole_row), first.with_y(pole_row)]);
    }
}

fn power_of_two_under(number: f64) -> f64 {
    (number.log2() + 1e-9).floor().exp2()
}

impl Job<'_> {
    /// `rings` have been clipped to the square.
    fn sum(&self, rings: &Rings, square: SampleBox) -> Result<Sums> {
        if rings.0.is_empty() {
            return Ok(Sums::NONE);
        }
        let grid = &self.own.grid;
        let side = square.extent().x;
        let piece_side =
            power_of_two_under(self.finer.samples_per_cell_in(square).max_element().recip().min(self.piece_side));
        let side_m = side * grid.spacing_m() * grid.georef.step().max_element() / grid.georef.step().y;
        let is_wide = grid.body.is_some_and(|body| (side_m / body.radius_m).to_degrees() > WIDEST_SQUARE_DEG);
        if side > PIECES_ACROSS * piece_side || is_wide {
            let quarters = square.quarters_at(square.middle());
            let sums = quarters.par_iter().map(|&quarter| self.sum(&rings.clipped_to(quarter), quarter));
            // In order, so that rounding is the same in every run.
            return Ok(sums.collect::<Result<Vec<_>>>()?.into_iter().fold(Sums::NONE, Sums::plus));
        }
        let mut pieces = Vec::new();
        rings.cut(square, piece_side.min(side), &mut pieces);
        self.sum_pieces(&pieces)
    }

    fn sum_pieces(&self, pieces: &[Piece]) -> Result<Sums> {
        let world = self.integrator.world;
        let grid = &self.own.grid;
        let places: Vec<DVec2> = pieces.iter().map(|piece| piece.centroid).collect();
        let Some(bounds) = SampleBox::around(&places) else { return Ok(Sums::NONE) };
        let measured = grid.measured_at(world, places.clone())?;
        let corners: Vec<DVec2> = bounds.points(2).collect();
        let between = |values: &[f64], place: DVec2| {
            let share = (place - bounds.low) / bounds.extent().max(DVec2::splat(f64::MIN_POSITIVE));
            values[0].lerp(values[1], share.x).lerp(values[2].lerp(values[3], share.x), share.y)
        };
        let cell_areas_m2 = corners.iter().map(|&corner| Ok(grid.ground_steps_m(corner)?.determinant().abs()));
        let cell_areas_m2 = cell_areas_m2.collect::<Result<Vec<f64>>>()?;
        let bases_m: Vec<f64> = match self.base {
            Base::Terrain(other) => other.heights_m(grid, places)?.into_iter().map(f64::from).collect(),
            Base::Plane { rise, at_origin_m } => {
                let at_corners_m: Vec<f64> =
                    grid.plumbs_at(corners)?.iter().map(|plumb| at_origin_m + rise.dot(plumb.foot)).collect();
                places.iter().map(|&place| between(&at_corners_m, place)).collect()
            }
        };
        let sample_at = |place: DVec2| grid.nearest_cell(place).round().as_uvec2();
        let block = Block { corner: sample_at(bounds.low), size: sample_at(bounds.high) - sample_at(bounds.low) + 1 };
        let slopes_deg = Slopes::of(world, grid, &Detail(Vec::new()), block)?.slopes_deg();

        let mut sums = Sums::NONE;
        for ((piece, measured), base_m) in pieces.iter().zip(measured).zip(bases_m) {
            let area_m2 = piece.area * between(&cell_areas_m2, piece.centroid);
            let over_base_m = f64::from(measured.height_m) - base_m;
            if over_base_m.is_nan() {
                sums.void_m2 += if self.is_bottom { area_m2 } else { 0.0 };
            } else if measured.raster == self.own.raster {
                let height_m = if let Base::Terrain(_) = self.base { over_base_m } else { measured.height_m.into() };
                sums.area_m2 += area_m2;
                sums.height_m3 += height_m * area_m2;
                sums.range_m = union(sums.range_m, [height_m as f32; 2]);
                sums.above_m3 += over_base_m.max(0.0) * area_m2;
                sums.below_m3 += (-over_base_m).max(0.0) * area_m2;
                let slope_deg = slopes_deg[index_in(block.size, sample_at(piece.centroid) - block.corner)];
                if !slope_deg.is_nan() {
                    sums.slope_deg_m2 += f64::from(slope_deg) * area_m2;
                    sums.slope_area_m2 += area_m2;
                }
            }
        }
        self.integrator.progress.advance((sums.area_m2 + sums.void_m2).round() as u64)?;
        Ok(sums)
    }
}
