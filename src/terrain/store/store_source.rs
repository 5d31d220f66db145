//! Tiles from a store, and below its finest level from their parents.

use std::sync::Arc;

use anyhow::{Context, Result};
use rustc_hash::FxHashSet;

use super::codec;
use super::codec::TILE_SIZE;
use super::stored_layers::stored_texels;
use super::tables::Store;
use crate::geo::Node;
use crate::plan::LayerFacts;
use crate::terrain::tile::derive::{Derived, derive};
use crate::terrain::tile::heights::{Heights, SAMPLES};
use crate::terrain::tile::source::{Description, LayerTile, Refinement, Tile, TileSource};

pub struct StoreSource {
    pub store: Arc<Store>,
    refinement: Refinement,
    description: Description,
    /// Every tile exists down to this level.
    full_level: u8,
    overlay_tiles: FxHashSet<Node>,
    color_tiles: FxHashSet<Node>,
    /// Deeper stored tiles and a ring around them: a tile shows in full only if its neighbours do.
    sparse_tiles: FxHashSet<Node>,
}

/// A tile's heights, before its bounds are known.
pub struct TileHeights {
    pub heights_m: Vec<f32>,
    /// How much of each is data, up to 255. `None` is 255 throughout.
    pub coverage: Option<Vec<u8>>,
    pub invented_cover: Option<Vec<u8>>,
}

impl StoreSource {
    pub fn new(store: Arc<Store>, refinement: Refinement) -> Self {
        let manifest = &store.manifest;
        let shape = manifest.shape;
        let full_level = refinement.full_level(&shape, manifest.base_level, manifest.deepest_level());
        let overlay_tiles = with_ancestors(&store.overlay_tiles);
        let color_tiles = with_ancestors(&store.color_tiles);
        let mut sparse_tiles = FxHashSet::default();
        for &node in
            overlay_tiles.iter().chain(&color_tiles).chain(&store.layer_tiles).filter(|node| node.level > full_level)
        {
            sparse_tiles.insert(node);
            sparse_tiles.extend(shape.neighbours(node));
        }
        let per_face: u64 =
            (0..=full_level).map(|level| shape.nodes_across(level).as_u64vec2().element_product()).sum();
        let mut description = Description {
            deepest_level: sparse_tiles.iter().map(|node| node.level).fold(full_level, u8::max),
            tile_count: per_face * shape.roots().count() as u64 + sparse_tiles.len() as u64,
            colored_tile_count: color_tiles.len() as u64,
            ..Description::of(manifest, refinement)
        };
        // Any tile may have a part of a layer, magnified from above.
        let tile_count = description.tile_count;
        description.layers = manifest.layers.iter().map(|layer| LayerFacts { tile_count, ..layer.clone() }).collect();
        description.terrain.deepest_color_level = color_tiles.iter().map(|node| node.level).max();
        // A root that cannot be read is reported when it is loaded.
        let has_voids = |root| store.tables.heights(root).ok().flatten().is_some_and(|row| row.coverage.is_some());
        description.terrain.has_voids = shape.roots().any(has_voids);
        Self { store, refinement, description, full_level, overlay_tiles, color_tiles, sparse_tiles }
    }

    pub fn is_stored(&self, node: Node) -> bool {
        node.level <= self.store.manifest.base_level || self.overlay_tiles.contains(&node)
    }

    /// Down to the base level, it needs no parent.
    pub fn heights(&self, node: Node, parent: Option<&Heights>) -> Result<TileHeights> {
        self.read_heights(node, parent).map_err(|error| self.explain(node, &error))
    }

    fn read_heights(&self, node: Node, parent: Option<&Heights>) -> Result<TileHeights> {
        if !self.is_stored(node) {
            let Derived { heights_m, cover } = self.derived(node, parent);
            return Ok(TileHeights { heights_m, coverage: None, invented_cover: cover });
        }
        let manifest = &self.store.manifest;
        let row = self.store.tables.heights(node)?.context("it is missing")?;
        let step_m = manifest.levels[usize::from(node.level)].step_m;
        let (mut heights_m, coverage) = row.decode(manifest.height_origin_m, step_m)?;
        if let Some(coverage) = &coverage
            && node.level > manifest.base_level
        {
            blend_overlay(&mut heights_m, coverage, &self.derived(node, parent).heights_m);
        }
        Ok(TileHeights { heights_m, coverage, invented_cover: None })
    }

    fn derived(&self, node: Node, parent: Option<&Heights>) -> Derived {
        let parent = parent.expect("only a root has no parent, and roots are stored");
        derive(parent, &self.store.manifest.shape, node, self.refinement)
    }

    /// The stored layers that cover part of a tile.
    pub fn layers(&self, node: Node) -> Result<Vec<LayerTile>> {
        let mut layers = Vec::new();
        for (layer, _) in
            self.description.layers.iter().enumerate().filter(|(_, layer)| node.level <= layer.deepest_level)
        {
            let texels = stored_texels(&self.store, layer, node).map_err(|error| self.explain(node, &error))?;
            layers.extend(texels.map(|texels| LayerTile { layer, texels }));
        }
        Ok(layers)
    }

    /// As [`Tile::cover`] for a level that has data.
    pub fn measured_shares(&self, node: Node) -> Result<Vec<u8>> {
        if !self.is_stored(node) {
            return Ok(vec![0; SAMPLES * SAMPLES]);
        }
        let read = || {
            let row = self.store.tables.heights(node)?.context("it is missing")?;
            row.coverage.as_deref().map(|png| codec::decode_coverage(png, TILE_SIZE)).transpose()
        };
        let Some(coverage) = read().map_err(|error| self.explain(node, &error))? else {
            return Ok(vec![u8::MAX; SAMPLES * SAMPLES]);
        };
        let void_coverage = self.store.manifest.void_coverage;
        Ok(coverage.into_iter().map(|share| if share > void_coverage { u8::MAX } else { 0 }).collect())
    }

    pub fn color(&self, node: Node) -> Result<Option<Vec<u8>>> {
        let read = || codec::decode_color(&self.store.tables.color(node)?.context("its colour is missing")?);
        self.color_tiles.contains(&node).then(read).transpose().map_err(|error| self.explain(node, &error))
    }

    fn explain(&self, node: Node, error: &anyhow::Error) -> anyhow::Error {
        self.store.report_damage(node, error)
    }
}

impl TileSource for StoreSource {
    fn description(&self) -> &Description {
        &self.description
    }

    fn exists(&self, node: Node) -> bool {
        node.level <= self.full_level || self.sparse_tiles.contains(&node)
    }

    fn layer_count(&self, node: Node) -> usize {
        self.description.layers.iter().filter(|layer| node.level <= layer.deepest_level).count()
    }

    fn load(&self, node: Node, parent: Option<&Heights>) -> Result<Tile> {
        let samples = self.heights(node, parent)?;
        let terrain = &self.description.terrain;
        let cover = if node.level > terrain.deepest_data_level {
            samples.invented_cover
        } else {
            terrain.has_voids.then(|| self.measured_shares(node)).transpose()?
        };
        Ok(Tile { cover, layers: self.layers(node)?, ..Tile::new(node, samples.heights_m, self.color(node)?, parent) })
    }
}

/// An ancestor whose row was lost still counts as stored, so that loading it reports the loss.
fn with_ancestors(nodes: &[Node]) -> FxHashSet<Node> {
    let mut all = FxHashSet::default();
    for &first in nodes {
        let mut node = first;
        while all.insert(node)
            && let Some(parent) = node.parent()
        {
            node = parent;
        }
    }
    all
}

/// Where an overlay ends, its tile becomes exactly what a derived neighbour is.
fn blend_overlay(heights_m: &mut [f32], coverage: &[u8], beneath_m: &[f32]) {
    for ((height_m, &covered), &beneath_m) in heights_m.iter_mut().zip(coverage).zip(beneath_m) {
        if covered == 0 {
            *height_m = beneath_m;
        } else {
            let share_beneath = (1.0 - f32::from(covered) / 255.0).powi(2);
            *height_m += (beneath_m - *height_m) * share_beneath;
        }
    }
}
