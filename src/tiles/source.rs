//! What a cache needs of whatever makes its tiles.

use std::sync::Arc;

use anyhow::Result;

use super::derive::{quadrant_start, subdivide};
use super::{Heights, Level, SAMPLES};
use crate::geo::Node;
use crate::plan::Terrain;
use crate::scene::{Interpolation, TerrainSettings};

/// Where tiles come from. A tile is a pure function of its node.
pub trait TileSource: Send + Sync {
    fn description(&self) -> &Description;
    /// Asked only of nodes inside the terrain, while a frame is planned, so it must not wait. If a tile exists, so does
    /// its parent.
    fn exists(&self, node: Node) -> bool;
    /// Called on loader threads. Only a root has no `parent`.
    fn load(&self, node: Node, parent: Option<&Heights>) -> Result<Tile>;
}

/// What is known of a terrain before any tile is loaded.
#[derive(Clone, Debug)]
pub struct Description {
    pub terrain: Terrain,
    /// Between the finest samples.
    pub interpolation: Interpolation,
    /// Measured heights cover the whole terrain down to this level. Deeper ones lie only under overlays.
    pub base_level: u8,
    /// What was measured of each level that has data.
    pub levels: Vec<Level>,
    /// Typical distance to the root tiles' samples from triangles that use every 2nd, 4th, 8th and 16th.
    pub stride_errors_m: [f64; 4],
    /// No tile is deeper, whether measured or made up.
    pub deepest_level: u8,
    pub tile_count: u64,
    pub colored_tile_count: u64,
}

/// A tile as it comes from its source.
pub struct Tile {
    pub heights: Arc<Heights>,
    /// sRGB with coverage in alpha.
    pub color: Option<Vec<u8>>,
    /// The greatest distance from the parent's surface.
    pub deviation_m: f32,
}

impl Tile {
    pub fn new(node: Node, samples_m: Vec<f32>, color: Option<Vec<u8>>, parent: Option<&Heights>) -> Self {
        let deviation_m = parent.map_or(0.0, |parent| deviation_m(node, &samples_m, parent));
        Self { heights: Arc::new(Heights::new(samples_m)), color, deviation_m }
    }
}

fn deviation_m(node: Node, samples_m: &[f32], parent: &Heights) -> f32 {
    let under_node_m = &parent.samples_m()[quadrant_start(node.quadrant())..];
    let coarse_m = subdivide(under_node_m, SAMPLES, Interpolation::Linear);
    let distances_m = samples_m.iter().zip(coarse_m).map(|(fine_m, coarse_m)| (fine_m - coarse_m).abs());
    // The bits of positive floats order like integers, whose maximum vectorises.
    f32::from_bits(distances_m.map(f32::to_bits).fold(0, u32::max))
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
}
