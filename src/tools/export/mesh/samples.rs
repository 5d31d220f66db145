//! A grid's samples as points in space.

use anyhow::Result;
use glam::{DMat3, DVec2, DVec3, I64Vec2, UVec2, Vec2, Vec3};

use crate::geo::Georef;
use crate::tools::export::cells::{Block, index_in};
use crate::tools::export::grid::Grid;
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
    pub fn read(world: &World, grid: &Grid) -> Result<Self> {
        let shape = world.shape();
        let is_whole_globe = shape.is_globe() && grid.georef.covers_globe();
        let mut grid = grid.clone();
        if is_whole_globe {
            let rows = (180.0 / grid.georef.step().y).round().max(2.0) as u32;
            grid.georef = Georef::whole_globe(UVec2::new(2 * rows + 1, rows + 1), -180.0);
        }
        let mut middle = [grid.georef.middle_sample()];
        grid.to_terrain(world, &mut middle)?;
        let (origin, axes, words) = if is_whole_globe {
            (DVec3::ZERO, DMat3::IDENTITY, "the body's centre".to_owned())
        } else if shape.is_globe() {
            let words = format!("height 0 at longitude {}, latitude {}", middle[0].x, middle[0].y);
            (shape.to_world(middle[0].extend(0.0)), shape.local_frame(middle[0]), words)
        } else {
            (DVec3::ZERO, DMat3::IDENTITY, "height 0 at the terrain's south-west sample".to_owned())
        };

        let heights = grid.heights(world)?;
        let size = heights.size;
        let mut positions = Vec::with_capacity(heights.values_m.len());
        for row in 0..size.y {
            let cells = Block { corner: UVec2::new(0, row), size: UVec2::new(size.x, 1) };
            let mut coordinates: Vec<DVec2> = cells.cells().map(|cell| cell.as_dvec2()).collect();
            grid.to_terrain(world, &mut coordinates)?;
            for (cell, at) in cells.cells().zip(coordinates) {
                let ground = shape.to_world(at.extend(heights.at(cell).into()));
                positions.push((axes.transpose() * (ground - origin)).as_vec3());
            }
        }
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
