//! Which tiles exist, and how one is made from the store and from its parent.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use rustc_hash::FxHashSet;

use super::derive::{quadrant_start, subdivide};
use super::{Heights, MAX_TILE_LEVEL, SAMPLES, Store, codec, invent};
use crate::geo::Node;
use crate::scene::{Interpolation, TerrainSettings};

/// After this many halvings, the facets of a cubic surface are too flat to see.
const CUBIC_LEVELS: u8 = 5;
const FINEST_INVENTED_CELL_M: f64 = 0.05;

pub struct Tile {
    pub heights: Arc<Heights>,
    /// sRGB with coverage in alpha.
    pub color: Option<Vec<u8>>,
    /// The greatest distance from the parent's surface.
    pub deviation_m: f32,
}

impl Tile {
    pub fn new(node: Node, samples_m: Vec<f32>, color: Option<Vec<u8>>, parent: Option<&Heights>) -> Self {
        let deviation_m = parent.map_or(0.0, |parent| {
            let coarse =
                subdivide(&parent.samples_m()[quadrant_start(node.quadrant())..], SAMPLES, Interpolation::Linear);
            // The bits of positive floats order like integers, whose maximum vectorises.
            f32::from_bits(
                samples_m.iter().zip(coarse).map(|(fine, coarse)| (fine - coarse).abs().to_bits()).fold(0, u32::max),
            )
        });
        Self { heights: Arc::new(Heights::new(samples_m)), color, deviation_m }
    }
}

/// Where a cache gets its tiles. `load` is called on loader threads.
pub trait TileSource: Send + Sync {
    /// Asked only of nodes inside the terrain. If a tile exists, so does its parent.
    fn exists(&self, node: Node) -> bool;
    fn load(&self, node: Node, parent: Option<&Heights>) -> Result<Tile>;
}

/// What happens below the finest samples.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Refinement {
    pub interpolation: Interpolation,
    pub detail: f64,
}

impl Refinement {
    pub const NONE: Self = Self { interpolation: Interpolation::Linear, detail: 0.0 };

    pub fn of(terrain: &TerrainSettings) -> Self {
        Self { interpolation: terrain.interpolation(), detail: terrain.detail() }
    }
}

pub struct StoreSource {
    pub store: Arc<Store>,
    pub refinement: Refinement,
    pub deepest_color_level: Option<u8>,
    /// Every tile exists down to this level.
    full_level: u8,
    overlay_tiles: FxHashSet<Node>,
    color_tiles: FxHashSet<Node>,
    /// Stored tiles and a ring around them: a tile shows in full only if its neighbours do.
    sparse_tiles: FxHashSet<Node>,
}

impl StoreSource {
    pub fn new(store: Arc<Store>, refinement: Refinement) -> Self {
        let manifest = &store.manifest;
        let full_level = if refinement.detail > 0.0 {
            let coarse_enough = |level: &u8| manifest.cell_size_m((*level).into()) >= FINEST_INVENTED_CELL_M;
            (manifest.deepest_level()..=MAX_TILE_LEVEL)
                .take_while(coarse_enough)
                .last()
                .unwrap_or(manifest.deepest_level())
        } else if refinement.interpolation == Interpolation::Cubic {
            (manifest.deepest_level() + CUBIC_LEVELS).min(MAX_TILE_LEVEL)
        } else {
            manifest.base_level
        };
        // An ancestor whose row was lost still counts as stored, so that loading it reports the loss.
        let with_ancestors = |nodes: &[Node]| {
            let mut all = FxHashSet::default();
            for &node in nodes {
                std::iter::successors(Some(node), |node| node.parent())
                    .take_while(|&node| all.insert(node))
                    .for_each(drop);
            }
            all
        };
        let (overlay_tiles, color_tiles) = (with_ancestors(&store.overlay_tiles), with_ancestors(&store.color_tiles));
        let expected: u64 = manifest
            .levels
            .iter()
            .skip(usize::from(manifest.base_level) + 1)
            .map(|level| level.tiles)
            .fold(0, u64::saturating_add);
        if let Some(lost @ 1..) = expected.checked_sub(store.overlay_tiles.len() as u64) {
            tracing::warn!("{} has lost {lost} overlay tiles; import its source again", store.name);
        }
        let deep = overlay_tiles.iter().chain(&color_tiles).filter(|node| node.level > full_level);
        let sparse_tiles = deep.flat_map(|&node| manifest.shape.neighbours(node).chain([node])).collect();
        let deepest_color_level = color_tiles.iter().map(|node| node.level).max();
        Self { store, refinement, deepest_color_level, full_level, overlay_tiles, color_tiles, sparse_tiles }
    }

    pub fn deepest_level(&self) -> u8 {
        self.sparse_tiles.iter().map(|node| node.level).fold(self.full_level, u8::max)
    }

    /// How many tiles exist, and how many of them have colour.
    pub fn tile_counts(&self) -> (u64, u64) {
        let shape = &self.store.manifest.shape;
        let per_face: u64 =
            (0..=self.full_level).map(|level| shape.nodes_across(level).as_u64vec2().element_product()).sum();
        (per_face * shape.roots().count() as u64 + self.sparse_tiles.len() as u64, self.color_tiles.len() as u64)
    }

    pub(super) fn is_stored(&self, node: Node) -> bool {
        node.level <= self.store.manifest.base_level || self.overlay_tiles.contains(&node)
    }

    /// Heights and their coverage.
    pub(super) fn samples(&self, node: Node, parent: Option<&Heights>) -> Result<(Vec<f32>, Option<Vec<u8>>)> {
        let manifest = &self.store.manifest;
        let derived = || {
            let parent_m = parent.expect("only a root has no parent, and roots are stored").samples_m();
            let mut samples_m =
                subdivide(&parent_m[quadrant_start(node.quadrant())..], SAMPLES, self.refinement.interpolation);
            if self.refinement.detail > 0.0 {
                invent::add_relief(&mut samples_m, parent_m, &manifest.shape, node, self.refinement.detail as f32);
            }
            samples_m
        };
        if !self.is_stored(node) {
            return Ok((derived(), None));
        }
        let row = self.store.tables.heights(node)?.context("it is missing")?;
        let (mut samples_m, coverage) =
            row.decode(manifest.height_origin_m, manifest.levels[usize::from(node.level)].step_m)?;
        if let Some(coverage) = coverage.as_ref().filter(|_| node.level > manifest.base_level) {
            // Where an overlay ends, the tile becomes exactly what a derived neighbour is.
            for ((stored, beneath), &share) in samples_m.iter_mut().zip(derived()).zip(coverage) {
                let rest = (1.0 - f32::from(share) / 255.0).powi(2);
                *stored = if share == 0 { beneath } else { *stored + (beneath - *stored) * rest };
            }
        }
        Ok((samples_m, coverage))
    }

    pub(super) fn explain(&self, node: Node, error: &anyhow::Error) -> anyhow::Error {
        crate::error::bad_input!(
            "the tile at {node} in {} is damaged: {error}; import its source again",
            self.store.name
        )
    }
}

impl TileSource for StoreSource {
    fn exists(&self, node: Node) -> bool {
        node.level <= self.full_level || self.sparse_tiles.contains(&node)
    }

    fn load(&self, node: Node, parent: Option<&Heights>) -> Result<Tile> {
        let color =
            || codec::decode_color(&self.store.tables.color(node)?.ok_or_else(|| anyhow!("its colour is missing"))?);
        let load = || {
            let color = self.color_tiles.contains(&node).then(color).transpose()?;
            Ok(Tile::new(node, self.samples(node, parent)?.0, color, parent))
        };
        load().map_err(|error| self.explain(node, &error))
    }
}
