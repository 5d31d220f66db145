//! A grid's samples as points in space.

use anyhow::Result;
use glam::{DMat3, DVec3, I64Vec2, UVec2, Vec2, Vec3};

use crate::geo::Georef;
use crate::tools::grid::{Block, Detail, Grid, Plumb, RasterGrid, cell_means_m, index_in};
use crate::world::World;

pub struct Samples {
    pub size: UVec2,
    /// Metres east, north and up, as the file will hold them. NaN for a void.
    positions: Vec<Vec3>,
    /// Whether the first and last columns are one meridian, and the first and last rows are the poles.
    pub is_whole_globe: bool,
    /// In words.
    pub origin: String,
}

impl Samples {
    pub fn read(world: &World, grid: &Grid, detail: &Detail) -> Result<Self> {
        let shape = world.shape();
        let is_whole_globe = shape.is_globe() && grid.georef.covers_globe();
        let mut grid = grid.clone();
        if is_whole_globe {
            let rows = (180.0 / grid.georef.step().y).round().max(2.0) as u32;
            grid.georef = Georef::whole_globe(UVec2::new(2 * rows + 1, rows + 1), -180.0);
        }
        let of_globe = is_whole_globe.then(|| Detail::of(&RasterGrid::all_of(world)?, &grid)).transpose()?;
        let detail = of_globe.as_ref().unwrap_or(detail);
        let mut middle = [grid.georef.middle_sample()];
        grid.to_terrain(world, &mut middle)?;
        let (origin, axes, words) = if is_whole_globe {
            (DVec3::ZERO, DMat3::IDENTITY, "the body's centre".to_owned())
        } else if shape.is_globe() {
            let words = format!("height 0 at longitude {}, latitude {}", middle[0].x, middle[0].y);
            (shape.to_world(middle[0].extend(0.0)), shape.local_frame(middle[0]), words)
        } else if shape.map.is_some() {
            // A small map then has nearly the coordinates of a plane.
            let middle = (shape.extent_m() / 2.0).extend(0.0);
            let axes = shape.grid_frame(middle.truncate());
            let words = format!(
                "{} m along the rows and {} m up the columns short of height 0 at the map's middle",
                middle.x, middle.y
            );
            (shape.to_world(middle) - axes * middle, axes, words)
        } else {
            (DVec3::ZERO, DMat3::IDENTITY, "height 0 at the terrain's south-west sample".to_owned())
        };

        let size = grid.size();
        let mut positions = vec![Vec3::NAN; Block::whole(size).cell_count()];
        for block in Block::whole(size).parts(super::super::BLOCK_SIDE) {
            let mut places = block.centres(0);
            let heights_m = cell_means_m(&places, detail, &|cells| grid.measured_at(world, cells))?;
            // A map's own projection is truer than the polynomial that draws it.
            if shape.body.is_some() {
                grid.georef.to_lon_lat(&mut places)?
            } else {
                grid.to_terrain(world, &mut places)?
            }
            for ((cell, place), height_m) in block.cells().zip(places).zip(heights_m) {
                let ground = Plumb::at(place, shape.body).at_height(height_m.into());
                positions[index_in(size, cell)] = (axes.transpose() * (ground - origin)).as_vec3();
            }
        }
        world.source.check_unchanged()?;
        Ok(Self { size, positions, is_whole_globe, origin: words })
    }

    pub fn last(&self) -> I64Vec2 {
        self.size.as_i64vec2() - 1
    }

    /// `None` past the grid. Samples that are one place on a globe have one index.
    pub fn index(&self, sample: I64Vec2) -> Option<usize> {
        let last = self.last();
        if sample.cmpgt(last).any() {
            return None;
        }
        let is_doubled = sample.x == last.x || sample.y == 0 || sample.y == last.y;
        let column = if self.is_whole_globe && is_doubled { 0 } else { sample.x };
        Some(index_in(self.size, sample.with_x(column).as_uvec2()))
    }

    pub fn position(&self, sample: I64Vec2) -> DVec3 {
        self.index(sample).map_or(DVec3::NAN, |index| self.positions[index].as_dvec3())
    }

    /// In the picture that is exported with the same bounds.
    pub fn place_in_picture(&self, sample: I64Vec2) -> Vec2 {
        let sample = sample.as_vec2();
        if self.is_whole_globe { sample / self.last().as_vec2() } else { (sample + 0.5) / self.size.as_vec2() }
    }
}
