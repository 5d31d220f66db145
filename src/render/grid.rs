//! The one grid that every patch draws. There is no vertex buffer: an index is the vertex's column, row and role.

use std::ops::Range;

use glam::UVec2;

use crate::lod::Patch;

/// The 25 vertices of a block this wide fit one batch of the vertex shader.
const BLOCK_CELLS: u32 = 4;
const SKIRT_TOP: u16 = 1 << 14;
const SKIRT_BOTTOM: u16 = 2 << 14;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    pub cells: u32,
    pub skirts: bool,
}

impl Grid {
    /// Four runs of equal length, one for each quadrant.
    pub fn indices(self) -> Vec<u16> {
        let half = self.cells / 2;
        let index = |at: UVec2| (at.x | at.y << 7) as u16;
        let mut indices = Vec::new();
        for corner in [UVec2::ZERO, UVec2::X, UVec2::Y, UVec2::ONE].map(|quadrant| quadrant * half) {
            for cell in scattered_cells(half) {
                let [sw, se, nw, ne] =
                    [UVec2::ZERO, UVec2::X, UVec2::Y, UVec2::ONE].map(|step| index(corner + cell + step));
                // The diagonal runs the way that odd vertices slide.
                indices.extend([sw, ne, nw, sw, se, ne]);
            }
            for step in (0..half).filter(|_| self.skirts) {
                let anticlockwise = |along: u32| {
                    [(along, 0), (half, along), (half - along, half), (0, half - along)]
                        .map(|at| index(corner + UVec2::from(at)))
                };
                for (from, to) in anticlockwise(step).into_iter().zip(anticlockwise(step + 1)) {
                    indices.extend([
                        from | SKIRT_TOP,
                        from | SKIRT_BOTTOM,
                        to | SKIRT_BOTTOM,
                        from | SKIRT_TOP,
                        to | SKIRT_BOTTOM,
                        to | SKIRT_TOP,
                    ]);
                }
            }
        }
        indices
    }

    pub fn triangles_per_quadrant(self) -> u32 {
        self.cells * self.cells / 2 + if self.skirts { 4 * self.cells } else { 0 }
    }

    /// The index ranges to draw for a quadrant mask: one for a whole patch, else one for each bit.
    pub fn draws(self, quadrants: u8) -> impl Iterator<Item = Range<u32>> {
        let run = 3 * self.triangles_per_quadrant();
        let (starts, runs) = if quadrants == Patch::WHOLE { (1, 4) } else { (quadrants, 1) };
        (0..4)
            .filter(move |quadrant| starts & 1 << quadrant != 0)
            .map(move |quadrant| quadrant * run..(quadrant + runs) * run)
    }
}

/// Block by block, each far from the last. Neighbours in a row contend for the same pixels, which measures 9% slower.
fn scattered_cells(side: u32) -> impl Iterator<Item = UVec2> {
    let blocks = (side / BLOCK_CELLS).pow(2);
    // An odd stride through a power of two visits every block once.
    let stride = (blocks * 4 / 7) | 1;
    (0..blocks).map(move |step| step * stride % blocks * BLOCK_CELLS).flat_map(move |at| {
        let corner = UVec2::new(at / side * BLOCK_CELLS, at % side);
        (0..BLOCK_CELLS.pow(2)).map(move |cell| corner + UVec2::new(cell % BLOCK_CELLS, cell / BLOCK_CELLS))
    })
}
