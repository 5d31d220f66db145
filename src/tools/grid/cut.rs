//! A grid of cells on a terrain: a raster's own, or one that is cut for an export.

use anyhow::Result;
use glam::{DAffine2, DMat2, DVec2, DVec3, UVec2};

use super::detail::Detail;
use super::means::FINER;
use super::rasters::RasterGrid;
use crate::geo::{Crs, Ellipsoid, Georef, MARS_RADIUS_M, SampleBox};
use crate::support::refuse;
use crate::terrain::MeasuredHeight;
use crate::world::World;

/// 131,072 x 131,072.
const MAX_CELLS: f64 = (1u64 << 34) as f64;
/// Unless a resolution is given, finer data makes an export no larger than 16384 x 16384.
const MOST_CELLS_UNASKED: f64 = (1u64 << 28) as f64;
/// A map's metres count as true within this share, so that a resolution of 10 m on UTM gives cells of exactly 10.
const TRUE_SCALE: f64 = 0.01;
/// Of a cell. It keeps rounding from adding a row or a column.
const SLACK: f64 = 1e-6;

#[derive(Clone)]
pub struct Grid {
    pub georef: Georef,
    /// `None` where the terrain lies on no body.
    pub body: Option<Ellipsoid>,
    /// The source's cells, in this grid's columns and rows.
    source_cells: SampleBox,
}

/// A place at height 0 and the way up from it, in the body's space or in a flat map's own metres.
#[derive(Clone, Copy)]
pub struct Plumb {
    pub foot: DVec3,
    pub up: DVec3,
}

impl Plumb {
    /// `place` is a longitude and a latitude, or where there is no body, metres.
    pub fn at(place: DVec2, body: Option<Ellipsoid>) -> Self {
        let Some(body) = body else { return Self { foot: place.extend(0.0), up: DVec3::Z } };
        let up = body.normal_at(place);
        Self { foot: body.point(up, 0.0), up }
    }

    pub fn at_height(self, height_m: f64) -> DVec3 {
        self.foot + self.up * height_m
    }
}

impl Grid {
    pub fn on(world: &World, georef: Georef) -> Self {
        Self { source_cells: SampleBox::of_size(georef.size).grown(0.5), georef, body: world.manifest().ellipsoid() }
    }

    /// In the source's system, with row 0 at the top of the map. It is cut to `bounds`, and has cells of `resolution_m`,
    /// or else those of the finest data within them. With neither, it has the source's own cells.
    pub fn for_export(world: &World, bounds: Option<[f64; 4]>, resolution_m: Option<f64>) -> Result<Self> {
        let source = Self::on(world, with_top_row_first(world.manifest().source_grid()));
        let mut wanted = bounds.map_or(Ok(source.source_cells), |bounds| source.cells_within(world, bounds))?;
        let detail = Detail::of(&RasterGrid::all_of(world)?, &source)?;
        let finer = detail.finest_in(wanted).filter(|patch| patch.samples_per_cell.max_element() > FINER);
        let finer = finer.filter(|_| bounds.is_some());
        let scale = match resolution_m {
            Some(resolution_m) => resolution_m / source.cell_lengths_m(wanted.middle())?,
            None => {
                let scale = finer.map_or(DVec2::ONE, |patch| patch.samples_per_cell.recip());
                let corner = finer.and_then(|patch| patch.corner).unwrap_or(DVec2::splat(-0.5));
                wanted.low = corner + ((wanted.low - corner) / scale + SLACK).floor() * scale;
                scale
            }
        };
        let size = (wanted.extent() / scale - SLACK).ceil().max(DVec2::ONE);
        let limit = if resolution_m.is_none() && finer.is_some() { MOST_CELLS_UNASKED } else { MAX_CELLS };
        if size.element_product() > limit || size.max_element() > i32::MAX.into() || size.is_nan() {
            let cause = if limit == MAX_CELLS { "that is" } else { "the finest data there makes" };
            refuse!(
                "{cause} {} x {} cells, over the limit of {limit}; narrow --bounds, or raise --resolution",
                size.x,
                size.y
            );
        }
        Ok(source.resampled(wanted.low + scale / 2.0, scale, size.as_uvec2()))
    }

    /// Its first cell's centre is at `first`, and its cells are `scale` of these.
    pub fn resampled(&self, first: DVec2, scale: DVec2, size: UVec2) -> Self {
        let to_own = DAffine2::from_mat2_translation(DMat2::from_diagonal(scale), first);
        let SampleBox { low, high } = self.source_cells;
        Self {
            georef: Georef { sample_to_crs: self.georef.sample_to_crs * to_own, size, ..self.georef.clone() },
            source_cells: SampleBox { low: (low - first) / scale, high: (high - first) / scale },
            body: self.body,
        }
    }

    /// A source that goes round its globe has no first or last column.
    fn reach(&self, world: &World) -> SampleBox {
        let goes_round = world.shape().is_globe() && world.manifest().source_grid().columns_per_turn().is_some();
        self.source_cells.grown_by(if goes_round { DVec2::new(f64::INFINITY, 0.0) } else { DVec2::ZERO })
    }

    fn cells_within(&self, world: &World, [west, south, east, north]: [f64; 4]) -> Result<SampleBox> {
        const POINTS_ACROSS: u32 = 33;
        let locator = world.locator();
        locator.check_given("--bounds", DVec2::new(west, south))?;
        locator.check_given("--bounds", DVec2::new(east, north))?;
        // An east that is less than the west lies across 180 degrees.
        let east = if east < west && locator.is_on_a_body() { east + 360.0 } else { east };
        let bounds = SampleBox { low: DVec2::new(west, south), high: DVec2::new(east, north) };
        let mut points: Vec<DVec2> = bounds.points(POINTS_ACROSS).collect();
        self.given_to_cells(world, &mut points)?;
        if let Some(turn) = self.georef.units_per_turn() {
            // Each point was put nearest the source's middle, and must instead lie on the same turn as the bounds'.
            let columns_per_turn = turn / self.georef.step().x;
            let middle = points[points.len() / 2].x;
            for (point, given) in points.iter_mut().zip(bounds.points(POINTS_ACROSS)) {
                let expected = middle + (given.x - west.midpoint(east)) / 360.0 * columns_per_turn;
                point.x -= ((point.x - expected) / columns_per_turn).round() * columns_per_turn;
            }
        }
        let within = SampleBox::around(&points).and_then(|wanted| wanted.intersection(self.reach(world)));
        match within.filter(|within| within.area() > 0.0 && west < east) {
            Some(within) => Ok(within),
            None => refuse!("--bounds lies off the terrain; `tharsis info` says where that is"),
        }
    }

    pub fn size(&self) -> UVec2 {
        self.georef.size
    }

    pub fn spacing_m(&self) -> f64 {
        self.georef.row_spacing_m(self.radius_m())
    }

    /// Of the body, which gives angles their length.
    pub fn radius_m(&self) -> f64 {
        self.body.map_or(MARS_RADIUS_M, |body| body.radius_m)
    }

    /// A step along a row and one down a column, as metres east and north.
    pub fn ground_steps_m(&self, cell: DVec2) -> Result<DMat2> {
        self.georef.ground_steps_m(cell, self.radius_m())
    }

    /// The sides of a cell on the ground, or by the map where that is nearly true.
    pub fn cell_lengths_m(&self, cell: DVec2) -> Result<DVec2> {
        let steps_m = self.ground_steps_m(cell)?;
        let on_ground_m = DVec2::new(steps_m.x_axis.length(), steps_m.y_axis.length());
        let by_map_m = self.georef.step() / self.georef.step().y * self.spacing_m();
        let is_true = (on_ground_m / by_map_m).abs_diff_eq(DVec2::ONE, TRUE_SCALE);
        Ok(if is_true || on_ground_m.is_nan() { by_map_m } else { on_ground_m })
    }

    pub fn nearest_cell(&self, position: DVec2) -> DVec2 {
        SampleBox::of_size(self.size()).nearest_to(position)
    }

    /// From the coordinates that users give.
    pub fn given_to_cells(&self, world: &World, points: &mut [DVec2]) -> Result<()> {
        if !world.locator().is_on_a_body() {
            world.locator().terrain_to_file(points)?;
        }
        self.georef.to_samples(points)
    }

    /// From columns and rows to the terrain's own coordinates.
    pub fn to_terrain(&self, world: &World, cells: &mut [DVec2]) -> Result<()> {
        if world.shape().is_globe() {
            return self.georef.to_lon_lat(cells);
        }
        self.georef.convert_to(&world.manifest().source_grid(), cells)?;
        let spacing_m = world.locator().spacing_m();
        cells.iter_mut().for_each(|cell| *cell *= spacing_m);
        Ok(())
    }

    /// At columns and rows.
    pub fn plumbs_at(&self, mut cells: Vec<DVec2>) -> Result<Vec<Plumb>> {
        self.georef.to_lon_lat(&mut cells)?;
        Ok(cells.into_iter().map(|place| Plumb::at(place, self.body)).collect())
    }

    /// At columns and rows.
    pub fn measured_at(&self, world: &World, mut cells: Vec<DVec2>) -> Result<Vec<MeasuredHeight>> {
        self.to_terrain(world, &mut cells)?;
        world.source.measured(&cells)
    }

    pub fn heights_at(&self, world: &World, cells: Vec<DVec2>) -> Result<Vec<f32>> {
        Ok(self.measured_at(world, cells)?.into_iter().map(|measured| measured.height_m).collect())
    }
}

/// A service's Mercator grid also becomes one of degrees, which other programs can name.
fn with_top_row_first(georef: Georef) -> Georef {
    if georef.crs == Crs::Mercator {
        let rows = (180.0 / georef.step().y).round() as u32;
        return Georef { radius_m: georef.radius_m, ..Georef::whole_globe(UVec2::new(2 * rows, rows), -180.0) };
    }
    if georef.sample_to_crs.matrix2.determinant() < 0.0 {
        return georef;
    }
    let last_row = DVec2::new(0.0, f64::from(georef.size.y - 1));
    let flip = DAffine2::from_mat2_translation(DMat2::from_diagonal(DVec2::new(1.0, -1.0)), last_row);
    Georef { sample_to_crs: georef.sample_to_crs * flip, ..georef }
}
