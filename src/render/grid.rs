//! The one grid that every patch draws. There is no vertex buffer: an index is the vertex's column, row and role.

use std::ops::Range;

use glam::UVec2;

use crate::constants::{BLOCK_CELLS, GRID_INDEX_BITS, ROLE_GROUND, ROLE_SKIRT_BOTTOM, ROLE_SKIRT_TOP, SQUARE_CELLS};
use crate::plan::Patch;

/// South-west, south-east, north-west and north-east: the order of quadrants, and of a cell's corners.
const CORNERS: [UVec2; 4] = [UVec2::ZERO, UVec2::X, UVec2::Y, UVec2::ONE];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    /// Along a patch.
    pub cells: u32,
    pub has_skirts: bool,
}

impl Grid {
    /// Four runs of equal length, one for each quadrant. Seen from above, triangles wind anticlockwise.
    pub fn indices(self) -> Vec<u16> {
        let side = self.cells / 2;
        let mut indices = Vec::new();
        for quadrant in CORNERS {
            let corner = quadrant * side;
            for cell in scattered_cells(side) {
                let [sw, se, nw, ne] = CORNERS.map(|step| index(corner + cell + step, ROLE_GROUND));
                // The diagonal runs the way that odd vertices slide.
                indices.extend([sw, ne, nw]);
                indices.extend([sw, se, ne]);
            }
            if self.has_skirts {
                add_skirt(&mut indices, corner, side);
            }
        }
        indices
    }

    pub fn triangles_per_quadrant(self) -> u32 {
        let side = self.cells / 2;
        let skirt_cells = if self.has_skirts { 4 * side } else { 0 };
        2 * (side * side + skirt_cells)
    }

    /// The workgroups that a compute shader takes for one. A skirt is one more row of them.
    pub fn blocks_per_quadrant(self) -> u32 {
        let across = self.cells / 2 / BLOCK_CELLS;
        across * (across + u32::from(self.has_skirts))
    }

    /// The indices of some quadrants that follow each other.
    pub fn index_range(self, quadrants: Range<u32>) -> Range<u32> {
        let run = 3 * self.triangles_per_quadrant();
        quadrants.start * run..quadrants.end * run
    }
}

/// The quadrants of each draw that a patch takes: all four for a whole one, and else one at a time.
pub fn draws_of(patch: &Patch) -> impl Iterator<Item = Range<u32>> + use<> {
    let mask = patch.quadrants;
    (0..4).filter_map(move |quadrant| {
        if mask == Patch::WHOLE {
            (quadrant == 0).then_some(0..4)
        } else {
            (mask & (1 << quadrant) != 0).then_some(quadrant..quadrant + 1)
        }
    })
}

fn index(on_grid: UVec2, role: u32) -> u16 {
    (on_grid.x | (on_grid.y << GRID_INDEX_BITS) | (role << (2 * GRID_INDEX_BITS))) as u16
}

/// A strip that hangs from the rim of a quadrant, and faces outward.
fn add_skirt(indices: &mut Vec<u16>, corner: UVec2, side: u32) {
    // A point on each of the four edges, going round anticlockwise.
    let on_edges = |along: u32| {
        let back = side - along;
        [UVec2::new(along, 0), UVec2::new(side, along), UVec2::new(back, side), UVec2::new(0, back)]
    };
    for along in 0..side {
        for (from, to) in on_edges(along).into_iter().zip(on_edges(along + 1)) {
            let [from_top, from_bottom] = [ROLE_SKIRT_TOP, ROLE_SKIRT_BOTTOM].map(|role| index(corner + from, role));
            let [to_top, to_bottom] = [ROLE_SKIRT_TOP, ROLE_SKIRT_BOTTOM].map(|role| index(corner + to, role));
            indices.extend([from_top, from_bottom, to_bottom]);
            indices.extend([from_top, to_bottom, to_top]);
        }
    }
}

/// Square by square, each far from the last. Neighbours in a row contend for the same pixels, which measures 9% slower.
fn scattered_cells(side: u32) -> Vec<UVec2> {
    let squares_across = side / SQUARE_CELLS;
    let squares = squares_across * squares_across;
    // An odd stride through a power of two visits every square once.
    let stride = (squares * 4 / 7) | 1;
    let mut cells = Vec::new();
    for step in 0..squares {
        let square = step * stride % squares;
        let corner = UVec2::new(square / squares_across, square % squares_across) * SQUARE_CELLS;
        for y in 0..SQUARE_CELLS {
            cells.extend((0..SQUARE_CELLS).map(|x| corner + UVec2::new(x, y)));
        }
    }
    cells
}
