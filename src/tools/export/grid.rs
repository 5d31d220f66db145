//! Where an export's cells lie, and the reading of the heights at their centres.

use anyhow::Result;
use glam::{DAffine2, DMat2, DVec2, UVec2};

use super::cells::{Block, Heights, index_in};
use crate::geo::{Crs, Georef, MARS_RADIUS_M, SampleBox};
use crate::support::{progress_bar, refuse};
use crate::world::World;

/// 16384 x 16384. All of them are held in memory.
const MAX_CELLS: f64 = (1u64 << 28) as f64;
/// Heights are read in squares of this side.
const BLOCK: u32 = 256;
/// Of a cell. It keeps rounding from adding a row or a column.
const SLACK: f64 = 1e-6;

/// Row 0 is at the top of the map.
#[derive(Clone)]
pub struct Grid {
    pub georef: Georef,
    /// The source's cells, in this grid's columns and rows.
    source_cells: SampleBox,
    /// Of the body, which gives angles their length.
    pub radius_m: f64,
}

impl Grid {
    /// The source's own, cut to `bounds` and then given cells of `resolution_m`.
    pub fn new(world: &World, bounds: Option<[f64; 4]>, resolution_m: Option<f64>) -> Result<Self> {
        let georef = with_top_row_first(world.manifest().source_grid());
        let radius_m = world.manifest().body_radius_m.unwrap_or(MARS_RADIUS_M);
        let source = Self { source_cells: SampleBox::of_size(georef.size).grown(0.5), georef, radius_m };
        let mut wanted = match bounds {
            Some(bounds) => source.cells_within(world, bounds)?,
            None => source.source_cells,
        };
        let scale = match resolution_m {
            Some(resolution_m) => source.scale_for(resolution_m),
            None => {
                wanted = SampleBox { low: (wanted.low + 0.5 + SLACK).floor() - 0.5, high: wanted.high };
                DVec2::ONE
            }
        };
        let size = (wanted.extent() / scale - SLACK).ceil().max(DVec2::ONE);
        if size.element_product() > MAX_CELLS {
            refuse!(
                "that is {} x {} cells, over the limit of {MAX_CELLS}; narrow --bounds, or raise --resolution",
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
            radius_m: self.radius_m,
        }
    }

    /// With up to `margin` more cells on each side, as far as the source goes. Also returns where the first cell now is.
    pub fn grown(&self, world: &World, margin: u32) -> (Self, UVec2) {
        let own = SampleBox::of_size(self.size());
        let wanted = own.grown(margin.into());
        let reached = wanted.intersection(self.reach(world)).map_or(own, |common| common.union(own));
        let first = reached.low.ceil();
        let size = (reached.high.floor() - first).as_uvec2() + 1;
        (self.resampled(first, DVec2::ONE, size), (-first).as_uvec2())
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

    /// From the source's cells to ones that are square in its coordinate system.
    fn scale_for(&self, resolution_m: f64) -> DVec2 {
        let steps = self.cell_to_map().matrix2;
        let down = resolution_m / self.spacing_m();
        DVec2::new(down * steps.y_axis.length() / steps.x_axis.length(), down)
    }

    pub fn size(&self) -> UVec2 {
        self.georef.size
    }

    pub fn spacing_m(&self) -> f64 {
        self.georef.row_spacing_m(self.radius_m)
    }

    /// From columns and rows to the coordinates that the source's file had.
    pub fn cell_to_map(&self) -> DAffine2 {
        self.georef.named.as_ref().map_or(DAffine2::IDENTITY, |named| named.from_degrees) * self.georef.sample_to_crs
    }

    /// A step along a row and one down a column, as metres east and north.
    pub fn ground_steps_m(&self, cell: DVec2) -> Result<DMat2> {
        self.georef.ground_steps_m(cell, self.radius_m)
    }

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
        let to_samples = world.manifest().source_grid().sample_to_crs.inverse() * self.georef.sample_to_crs;
        let to_metres = DAffine2::from_scale(world.locator().spacing_m()) * to_samples;
        for cell in cells {
            *cell = to_metres.transform_point2(*cell);
        }
        Ok(())
    }

    pub fn heights(&self, world: &World) -> Result<Heights> {
        let size = self.size();
        let mut values_m = vec![f32::NAN; size.x as usize * size.y as usize];
        let blocks = Block::all_of(size, BLOCK);
        let progress = progress_bar("reading");
        progress.set_length(blocks.len() as u64);
        for block in blocks {
            let mut points: Vec<DVec2> = block.cells().map(|cell| cell.as_dvec2()).collect();
            self.to_terrain(world, &mut points)?;
            for (cell, height_m) in block.cells().zip(world.source.measured_m(&points)?) {
                values_m[index_in(size, cell)] = height_m;
            }
            progress.inc(1);
        }
        progress.finish_and_clear();
        world.source.check_unchanged()?;
        Ok(Heights { size, values_m })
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
