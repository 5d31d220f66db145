//! Where a tile lies, in the terms that every kind of relief needs.

use std::f64::consts::PI;

use glam::{DVec2, IVec2, Vec2};

use crate::geo::{Node, Shape, cube};
use crate::tiles::{APRON, CELLS};

pub struct Site {
    pub shape: Shape,
    pub node: Node,
    /// The size of a cell, were it at the equator.
    pub cell_m: Vec2,
}

/// A square grid over the whole face, and where the tile starts on it.
#[derive(Clone, Copy)]
pub struct Window {
    pub first: IVec2,
    /// The grid's steps across a face: a power of two.
    pub span: i32,
}

impl Site {
    pub fn new(shape: &Shape, node: Node) -> Self {
        let tile_m = shape.root_size_m() * node.size_uv();
        Self { shape: *shape, node, cell_m: (tile_m / CELLS as f64).as_vec2() }
    }

    pub fn is_on_cube(&self) -> bool {
        matches!(self.shape, Shape::Cube { .. })
    }

    /// The tile's own samples, from its corner.
    pub fn own_window(&self) -> Window {
        let cells = CELLS as i32;
        Window { first: self.node.xy().as_ivec2() * cells, span: cells << self.node.level }
    }

    /// The parent's samples, from the first that the tile's apron depends on.
    pub fn parent_window(&self) -> Window {
        let cells = CELLS as i32 / 2;
        Window { first: self.node.xy().as_ivec2() * cells - APRON as i32, span: cells << self.node.level }
    }

    /// The size of the cell in the middle of the tile.
    pub fn middle_cell_m(&self) -> Vec2 {
        self.cell_at_m(self.node.point(DVec2::splat(0.5)).uv.y)
    }

    /// The shorter side of the tile's cells, at a row of a grid that is `span` steps across.
    pub fn shorter_side_m(&self, row: i32, span: i32) -> f32 {
        let cell_m = self.cell_at_m(f64::from(row) / f64::from(span));
        cell_m.y.min(cell_m.x)
    }

    /// Equirectangular cells narrow towards the poles.
    fn cell_at_m(&self, v: f64) -> Vec2 {
        let width_share = match self.shape {
            Shape::Equirectangular { .. } if v <= 0.0 || v >= 1.0 => 0.0,
            Shape::Equirectangular { .. } => (v * PI).sin() as f32,
            Shape::Plane { .. } | Shape::Cube { .. } => 1.0,
        };
        Vec2::new(self.cell_m.x * width_share, self.cell_m.y)
    }

    /// For a point of a grid that is `span` steps across: coordinates that are equal wherever two faces, or
    /// the two sides of a seam, meet.
    #[inline]
    pub fn shared_place(&self, at: IVec2, span: i32) -> [i32; 3] {
        match self.shape {
            Shape::Plane { .. } => [at.x, at.y, 0],
            Shape::Equirectangular { .. } => [at.x & (span - 1), at.y, 0],
            Shape::Cube { .. } => {
                let [u, v, normal] = cube::axes(self.node.face);
                let mut place = [0; 3];
                place[u] = at.x;
                place[v] = at.y;
                place[normal] = span * i32::from(self.node.face % 2);
                place
            }
        }
    }
}
