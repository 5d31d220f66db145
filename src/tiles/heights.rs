//! One tile's heights and their MinMax pyramid.

use glam::{DVec2, Vec4};

use crate::constants::{TILE_APRON, TILE_BITS, TILE_SAMPLES};
use crate::geo::Node;

pub const CELLS: usize = 1 << TILE_BITS;
pub const APRON: usize = TILE_APRON as usize;
pub const SAMPLES: usize = TILE_SAMPLES as usize;
/// The pyramid's leaves are 8 cells wide; anything smaller is bounded from the samples.
const PYRAMID_DEPTH: u8 = 5;

/// The place in a tile's samples of column `x` and row `y`, counted from its corner rather than its apron.
pub fn sample_index(x: usize, y: usize) -> usize {
    (y + APRON) * SAMPLES + x + APRON
}

pub struct Heights {
    samples_m: Vec<f32>,
    /// Lowest and highest sample of each node, far edges included. Node `i` has children `4i + 1 ..= 4i + 4`.
    pyramid: Vec<[f32; 2]>,
}

pub fn union(a: [f32; 2], b: [f32; 2]) -> [f32; 2] {
    // Plain comparisons vectorise; `f32::min` must also handle NaN, which heights never are.
    [if b[0] < a[0] { b[0] } else { a[0] }, if b[1] > a[1] { b[1] } else { a[1] }]
}

pub const NO_BOUNDS: [f32; 2] = [f32::INFINITY, f32::NEG_INFINITY];

impl Heights {
    pub fn new(samples_m: Vec<f32>) -> Self {
        assert_eq!(samples_m.len(), SAMPLES * SAMPLES);
        let leaf =
            |x: usize, y: usize| Node { level: PYRAMID_DEPTH, face: 0, x: x as u32, y: y as u32 }.index() as usize;
        let (leaves, leaf_cells) = (1 << PYRAMID_DEPTH, CELLS >> PYRAMID_DEPTH);
        let mut pyramid = vec![NO_BOUNDS; leaf(leaves - 1, leaves - 1) + 1];
        for y in 0..leaves {
            let (mut lows, mut highs) = ([f32::INFINITY; CELLS + 1], [f32::NEG_INFINITY; CELLS + 1]);
            for row in y * leaf_cells..=(y + 1) * leaf_cells {
                for ((low, high), &height) in lows.iter_mut().zip(&mut highs).zip(&samples_m[sample_index(0, row)..]) {
                    [*low, *high] = union([*low, *high], [height; 2]);
                }
            }
            for x in 0..leaves {
                let columns = x * leaf_cells..(x + 1) * leaf_cells + 1;
                pyramid[leaf(x, y)] = columns.map(|column| [lows[column], highs[column]]).fold(NO_BOUNDS, union);
            }
        }
        for node in (0..leaf(0, 0)).rev() {
            pyramid[node] = pyramid[4 * node + 1..=4 * node + 4].iter().copied().fold(NO_BOUNDS, union);
        }
        Self { samples_m, pyramid }
    }

    pub fn samples_m(&self) -> &[f32] {
        &self.samples_m
    }

    /// Interpolates linearly at `share` (0 to 1 each way) of the tile.
    pub fn at(&self, share: DVec2) -> f64 {
        let position = share * CELLS as f64;
        let (cell, within) = (position.floor(), position.fract_gl());
        let first = sample_index(cell.x as usize, cell.y as usize);
        let along =
            |at: usize| f64::from(self.samples_m[at]) * (1.0 - within.x) + f64::from(self.samples_m[at + 1]) * within.x;
        along(first) * (1.0 - within.y) + along(first + SAMPLES) * within.y
    }

    /// The lowest and highest height over `node`, which lies inside this tile of `tile_level`.
    pub fn bounds_m(&self, tile_level: u8, node: Node) -> [f32; 2] {
        let depth = node.level - tile_level;
        let mask = (1 << depth) - 1;
        let inner = Node { level: depth, face: 0, x: node.x & mask, y: node.y & mask };
        if depth <= PYRAMID_DEPTH {
            return self.pyramid[inner.index() as usize];
        }
        let cells = CELLS >> depth;
        if cells == 0 {
            // Inside one cell, a bilinear surface peaks at the corners.
            let bits = depth - TILE_BITS as u8;
            let first = sample_index((inner.x >> bits) as usize, (inner.y >> bits) as usize);
            let [sw, se, nw, ne] = [0, 1, SAMPLES, SAMPLES + 1].map(|step| self.samples_m[first + step]);
            let (low, step) = ((inner.xy() & ((1 << bits) - 1)).as_vec2(), 1.0 / (1 << bits) as f32);
            let (x, y) =
                ((Vec4::new(0.0, 1.0, 0.0, 1.0) + low.x) * step, (Vec4::new(0.0, 0.0, 1.0, 1.0) + low.y) * step);
            let corners = sw + (se - sw) * x + ((nw - sw) + (sw - se - nw + ne) * x) * y;
            return [corners.min_element(), corners.max_element()];
        }
        let first = sample_index(inner.x as usize * cells, inner.y as usize * cells);
        match cells {
            1 => self.square_bounds_m::<2>(first),
            2 => self.square_bounds_m::<3>(first),
            _ => self.square_bounds_m::<5>(first),
        }
    }

    /// A side that is known when compiling unrolls into code with no branches.
    fn square_bounds_m<const SIDE: usize>(&self, first: usize) -> [f32; 2] {
        let row = |row: usize| {
            self.samples_m[first + row * SAMPLES..][..SIDE].iter().map(|&height| [height; 2]).fold(NO_BOUNDS, union)
        };
        (0..SIDE).map(row).fold(NO_BOUNDS, union)
    }

    /// The greatest relief of any node 256, 128, ... 8 cells wide.
    pub fn greatest_reliefs_m(&self) -> [f32; PYRAMID_DEPTH as usize + 1] {
        std::array::from_fn(|depth| {
            let nodes = &self.pyramid[(1 << (2 * depth)) / 3..][..1 << (2 * depth)];
            nodes.iter().map(|[low, high]| high - low).fold(0.0, f32::max)
        })
    }
}
