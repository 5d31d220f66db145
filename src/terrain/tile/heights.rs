//! One tile's heights and their MinMax pyramid.

use std::sync::Arc;

use glam::{DVec2, Vec4};

use crate::constants::{TILE_APRON, TILE_BITS, TILE_SAMPLES};
use crate::geo::{NO_BOUNDS, Node, union};

/// Cells along a side of a tile.
pub const CELLS: usize = 1 << TILE_BITS;
/// Samples kept beyond each edge.
pub const APRON: usize = TILE_APRON as usize;
/// Samples along a side, both aprons included.
pub const SAMPLES: usize = TILE_SAMPLES as usize;
/// The pyramid's leaves are 8 cells wide; anything smaller is bounded from the samples.
const PYRAMID_DEPTH: u8 = 5;
const LEAVES_ACROSS: usize = 1 << PYRAMID_DEPTH;
const LEAF_CELLS: usize = CELLS >> PYRAMID_DEPTH;

/// The place in a tile's samples of column `x` and row `y`, counted from its corner rather than its apron.
#[inline]
pub fn sample_index(x: usize, y: usize) -> usize {
    (y + APRON) * SAMPLES + x + APRON
}

/// A tile's samples, ready to say how low and how high any node inside it is.
pub struct Heights {
    samples_m: Arc<Vec<f32>>,
    /// Lowest and highest sample of each node, far edges included. Node `i` has children `4i + 1 ..= 4i + 4`.
    pyramid: Vec<[f32; 2]>,
}

impl Heights {
    /// Takes `SAMPLES` rows of `SAMPLES` heights.
    pub fn new(samples_m: Vec<f32>) -> Self {
        assert_eq!(samples_m.len(), SAMPLES * SAMPLES);
        let pyramid = build_pyramid(&samples_m);
        Self { samples_m: Arc::new(samples_m), pyramid }
    }

    /// Row by row, aprons included; see [`sample_index`].
    pub fn samples_m(&self) -> &[f32] {
        &self.samples_m
    }

    /// The same, to go to another thread without a copy.
    pub fn shared_samples_m(&self) -> Arc<Vec<f32>> {
        self.samples_m.clone()
    }

    /// Interpolates linearly at `share` (0 to 1 each way) of the tile.
    pub fn at(&self, share: DVec2) -> f64 {
        let position = share * CELLS as f64;
        let cell = position.floor();
        let within = position.fract_gl();
        let first = sample_index(cell.x as usize, cell.y as usize);
        let along_row = |at: usize| {
            let west_m = f64::from(self.samples_m[at]);
            let east_m = f64::from(self.samples_m[at + 1]);
            west_m * (1.0 - within.x) + east_m * within.x
        };
        along_row(first) * (1.0 - within.y) + along_row(first + SAMPLES) * within.y
    }

    /// The lowest and highest height over `node`, which lies inside this tile of `tile_level`.
    pub fn bounds_m(&self, tile_level: u8, node: Node) -> [f32; 2] {
        let depth = node.level - tile_level;
        let mask = (1 << depth) - 1;
        // The same node, with this tile as the root.
        let inner = Node { level: depth, face: 0, x: node.x & mask, y: node.y & mask };
        if depth <= PYRAMID_DEPTH {
            return self.pyramid[inner.index() as usize];
        }
        let cells = CELLS >> depth;
        if cells == 0 {
            return self.bounds_inside_cell_m(inner);
        }
        let first = sample_index(inner.x as usize * cells, inner.y as usize * cells);
        match cells {
            1 => self.square_bounds_m::<2>(first),
            2 => self.square_bounds_m::<3>(first),
            _ => self.square_bounds_m::<5>(first),
        }
    }

    /// For a node smaller than a cell. A bilinear surface peaks at the node's corners.
    #[inline]
    fn bounds_inside_cell_m(&self, inner: Node) -> [f32; 2] {
        let depth_in_cell = inner.level - TILE_BITS as u8;
        let cell = inner.xy() >> depth_in_cell;
        let first = sample_index(cell.x as usize, cell.y as usize);
        let south_west = self.samples_m[first];
        let south_east = self.samples_m[first + 1];
        let north_west = self.samples_m[first + SAMPLES];
        let north_east = self.samples_m[first + SAMPLES + 1];

        // One lane for each of the node's corners, in shares of the cell.
        let nodes_across = 1u32 << depth_in_cell;
        let node_size = 1.0 / nodes_across as f32;
        let in_cell = (inner.xy() & (nodes_across - 1)).as_vec2();
        let x = (Vec4::new(0.0, 1.0, 0.0, 1.0) + in_cell.x) * node_size;
        let y = (Vec4::new(0.0, 0.0, 1.0, 1.0) + in_cell.y) * node_size;

        let twist = south_west - south_east - north_west + north_east;
        let on_south_edge = south_west + (south_east - south_west) * x;
        let northward_rise = (north_west - south_west) + twist * x;
        let corners = on_south_edge + northward_rise * y;
        [corners.min_element(), corners.max_element()]
    }

    /// Of `SIDE` x `SIDE` samples. A side that is known when compiling unrolls into code with no branches.
    fn square_bounds_m<const SIDE: usize>(&self, first: usize) -> [f32; 2] {
        let mut bounds = NO_BOUNDS;
        for row in 0..SIDE {
            // Rows are bounded apart, so that their comparisons need not wait for each other.
            let mut row_bounds = NO_BOUNDS;
            for &height in &self.samples_m[first + row * SAMPLES..][..SIDE] {
                row_bounds = union(row_bounds, [height, height]);
            }
            bounds = union(bounds, row_bounds);
        }
        bounds
    }

    /// The greatest relief of any node 256, 128, ... 8 cells wide.
    pub fn greatest_reliefs_m(&self) -> [f32; PYRAMID_DEPTH as usize + 1] {
        std::array::from_fn(|depth| {
            let nodes = &self.pyramid[first_at_depth(depth as u8)..first_at_depth(depth as u8 + 1)];
            nodes.iter().map(|[low, high]| high - low).fold(0.0, f32::max)
        })
    }
}

/// Where the nodes of a depth start in the pyramid.
fn first_at_depth(depth: u8) -> usize {
    Node { level: depth, face: 0, x: 0, y: 0 }.index() as usize
}

fn build_pyramid(samples_m: &[f32]) -> Vec<[f32; 2]> {
    let mut pyramid = vec![NO_BOUNDS; first_at_depth(PYRAMID_DEPTH + 1)];
    for y in 0..LEAVES_ACROSS {
        bound_row_of_leaves(&mut pyramid, samples_m, y);
    }
    // Backwards, so that children come before their parents.
    for node in (0..first_at_depth(PYRAMID_DEPTH)).rev() {
        let children = &pyramid[4 * node + 1..=4 * node + 4];
        pyramid[node] = children.iter().copied().fold(NO_BOUNDS, union);
    }
    pyramid
}

/// Bounds each column of samples first, because that vectorises, and then each leaf from its columns.
fn bound_row_of_leaves(pyramid: &mut [[f32; 2]], samples_m: &[f32], y: usize) {
    let mut lows = [f32::INFINITY; CELLS + 1];
    let mut highs = [f32::NEG_INFINITY; CELLS + 1];
    for row in y * LEAF_CELLS..=(y + 1) * LEAF_CELLS {
        let heights = &samples_m[sample_index(0, row)..][..CELLS + 1];
        for (column, &height) in heights.iter().enumerate() {
            [lows[column], highs[column]] = union([lows[column], highs[column]], [height, height]);
        }
    }
    for x in 0..LEAVES_ACROSS {
        let first_column = x * LEAF_CELLS;
        let mut bounds = NO_BOUNDS;
        for column in first_column..first_column + LEAF_CELLS + 1 {
            bounds = union(bounds, [lows[column], highs[column]]);
        }
        let leaf = Node { level: PYRAMID_DEPTH, face: 0, x: x as u32, y: y as u32 };
        pyramid[leaf.index() as usize] = bounds;
    }
}

/// Cells of 8 cm on Mars, and 16 lattice steps wide.
pub const MAX_TILE_LEVEL: u8 = 18;
