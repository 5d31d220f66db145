//! What a cache needs of whatever makes its tiles.

use std::sync::Arc;

use anyhow::Result;

use super::crests::Crests;
use super::heights::{CELLS, Heights, MAX_TILE_LEVEL, SAMPLES, sample_index};
use super::subdivide::{quadrant_start, subdivide};
use crate::geo::{Node, Shape};
use crate::plan::{LayerFacts, MeshLibrary, Terrain, VectorGeometry};
use crate::scene::{Interpolation, TerrainSettings};
use crate::terrain::store::Level;

/// After this many halvings, the facets of a cubic surface are too flat to see.
const CUBIC_LEVELS: u8 = 5;
const FINEST_INVENTED_CELL_M: f64 = 0.025;

/// A tile's roughness is measured in blocks that are so many levels deeper.
pub const BLOCK_DEPTH: u8 = 2;
const BLOCKS_ACROSS: usize = 1 << BLOCK_DEPTH;

/// Where tiles come from. A tile is a pure function of its node.
pub trait TileSource: Send + Sync {
    fn description(&self) -> &Description;
    /// Asked only of nodes inside the terrain, while a frame is planned, so it must not wait. If a tile exists, so does
    /// its parent.
    fn exists(&self, node: Node) -> bool;
    /// The most layers that the tile can have. It must not wait either.
    fn layer_count(&self, _node: Node) -> usize {
        0
    }
    /// Called on loader threads. Only a root has no `parent`.
    fn load(&self, node: Node, parent: Option<&Heights>) -> Result<Tile>;
}

/// What is known of a terrain before any tile is loaded.
#[derive(Clone, Debug)]
pub struct Description {
    pub terrain: Terrain,
    /// Between the finest samples.
    pub interpolation: Interpolation,
    /// What was measured of each level that has data.
    pub levels: Vec<Level>,
    /// Typical distance to the root tiles' samples from triangles that use every 2nd, 4th, 8th and 16th.
    pub stride_errors_m: [f64; 4],
    /// No tile is deeper, whether measured or made up.
    pub deepest_level: u8,
    pub tile_count: u64,
    pub colored_tile_count: u64,
    /// From the bottom up.
    pub layers: Vec<LayerFacts>,
    pub vectors: Arc<VectorGeometry>,
    pub meshes: Arc<MeshLibrary>,
    /// As [`Coverings::masks`](crate::plan::Coverings::masks).
    pub masks: Arc<Vec<image::GrayImage>>,
    /// From this level down, the errors come from a sample of the data, rather than from all of it.
    pub first_estimated_level: Option<u8>,
    /// Whether loading a tile mostly waits for a server.
    pub is_remote: bool,
}

impl Description {
    /// Whether some heights are read on demand, so that their errors and their range are not known for sure.
    pub fn is_estimated(&self) -> bool {
        self.first_estimated_level.is_some()
    }

    /// How far the unread tiles below a level may lie from it. An overview need not hold its finer levels' extremes.
    pub fn unread_slack_m(&self, level: u8) -> f32 {
        if !self.is_estimated() {
            return 0.0;
        }
        self.levels.iter().skip(level.into()).map(|level| level.max_error_m as f32).sum()
    }
}

/// A tile as it comes from its source.
#[derive(Clone)]
pub struct Tile {
    pub heights: Arc<Heights>,
    /// sRGB with coverage in alpha.
    pub color: Option<Vec<u8>>,
    /// A byte for each sample. Down to the deepest level that has data, it is 255 where this level has a measured height,
    /// and `None` is that throughout. Deeper, it is what was invented: see [`COVER_SOIL`](crate::constants::COVER_SOIL).
    pub cover: Option<Vec<u8>>,
    /// The layers that cover part of this tile.
    pub layers: Vec<LayerTile>,
    /// The greatest distance from the parent's surface.
    pub deviation_m: f32,
    /// The fourth root of the mean fourth power of that distance, in each of its blocks, by rows from the south-west.
    pub roughness_m: [f32; BLOCKS_ACROSS * BLOCKS_ACROSS],
    pub crests: Option<Crests>,
    /// Why coarser data stands in for some of it, if a server failed. It should be loaded again later.
    pub failure: Option<String>,
}

#[derive(Clone)]
pub struct LayerTile {
    /// Its place in [`Description::layers`].
    pub layer: usize,
    /// As [`LayerUpload::texels`](crate::plan::LayerUpload::texels).
    pub texels: Vec<[u8; 4]>,
}

impl Tile {
    pub fn new(node: Node, samples_m: Vec<f32>, color: Option<Vec<u8>>, parent: Option<&Heights>) -> Self {
        let distances_m = parent.map_or_else(Vec::new, |parent| distances_from_parent_m(node, &samples_m, parent));
        // The bits of positive floats order like integers, whose maximum vectorises.
        let deviation_m = f32::from_bits(distances_m.iter().map(|distance_m| distance_m.to_bits()).fold(0, u32::max));
        Self {
            heights: Arc::new(Heights::new(samples_m)),
            color,
            cover: None,
            layers: Vec::new(),
            deviation_m,
            roughness_m: std::array::from_fn(|block| parent.map_or(0.0, |_| roughness_m(&distances_m, block))),
            crests: None,
            failure: None,
        }
    }
}

fn roughness_m(distances_m: &[f32], block: usize) -> f32 {
    const SIDE: usize = CELLS / BLOCKS_ACROSS;
    let first = sample_index(block % BLOCKS_ACROSS * SIDE, block / BLOCKS_ACROSS * SIDE);
    // A sum for each column vectorises.
    let mut sums = [0.0; SIDE];
    for row in distances_m[first..].chunks(SAMPLES).take(SIDE) {
        sums.iter_mut().zip(row).for_each(|(sum, distance_m)| *sum += distance_m.powi(4));
    }
    (sums.iter().sum::<f32>() / (SIDE * SIDE) as f32).sqrt().sqrt()
}

fn distances_from_parent_m(node: Node, samples_m: &[f32], parent: &Heights) -> Vec<f32> {
    let under_node_m = &parent.samples_m()[quadrant_start(node.quadrant())..];
    let coarse_m = subdivide(under_node_m, SAMPLES, Interpolation::Linear);
    coarse_m.into_iter().zip(samples_m).map(|(coarse_m, fine_m)| (fine_m - coarse_m).abs()).collect()
}

/// What happens below the finest samples.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Refinement {
    pub interpolation: Interpolation,
    /// The strength of invented relief.
    pub detail: f64,
}

impl Refinement {
    pub const NONE: Self = Self { interpolation: Interpolation::Linear, detail: 0.0 };

    pub fn of(terrain: &TerrainSettings) -> Self {
        Self { interpolation: terrain.interpolation(), detail: terrain.detail() }
    }

    /// The deepest level that differs from its parent all over the terrain.
    pub fn full_level(self, shape: &Shape, base_level: u8, deepest_data_level: u8) -> u8 {
        if self.detail > 0.0 {
            let root_cell_m = shape.root_size_m().max_element() / CELLS as f64;
            let finest_invented = (root_cell_m / FINEST_INVENTED_CELL_M).log2() as u8;
            finest_invented.min(MAX_TILE_LEVEL).max(deepest_data_level)
        } else if self.interpolation == Interpolation::Cubic {
            (deepest_data_level + CUBIC_LEVELS).min(MAX_TILE_LEVEL)
        } else {
            base_level
        }
    }
}
