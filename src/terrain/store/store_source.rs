//! Tiles from a store, and below its finest level from their parents.

use std::sync::Arc;

use anyhow::{Context, Result};
use glam::{DVec2, Vec4};
use rustc_hash::FxHashSet;

use super::codec::TILE_SIZE;
use super::{HeightRow, Manifest, Store, codec};
use crate::geo::{Node, position_of};
use crate::terrain::raster::{bilinear, premultiplied, texels_of};
use crate::terrain::tile::crests::{Crests, crest_unit_m, with_crests_m};
use crate::terrain::tile::{APRON, CELLS, Derived, Heights, LayerTile, Refinement, SAMPLES, derive};

pub struct StoreSource {
    pub store: Arc<Store>,
    overlay_tiles: FxHashSet<Node>,
    pub color_tiles: FxHashSet<Node>,
    /// The tiles below the base level, and a ring around them: a tile shows in full only if its neighbours do.
    pub sparse_tiles: FxHashSet<Node>,
}

impl StoreSource {
    pub fn new(store: Arc<Store>) -> Arc<Self> {
        let Manifest { shape, base_level, .. } = store.manifest;
        let overlay_tiles = with_ancestors(&store.overlay_tiles);
        let color_tiles = with_ancestors(&store.color_tiles);
        let deeper = overlay_tiles.iter().chain(&color_tiles).chain(&store.layer_tiles);
        let deeper = deeper.filter(|node| node.level > base_level);
        let sparse_tiles = deeper.flat_map(|&node| shape.neighbours(node).chain([node])).collect();
        Arc::new(Self { store, overlay_tiles, color_tiles, sparse_tiles })
    }

    pub fn is_stored(&self, node: Node) -> bool {
        node.level <= self.store.manifest.base_level || self.overlay_tiles.contains(&node)
    }

    /// A root that cannot be read is reported when it is loaded.
    pub fn has_voids(&self) -> bool {
        let has_voids = |root| self.store.tables.heights(root).ok().flatten().is_some_and(|row| row.coverage.is_some());
        self.store.manifest.shape.roots().any(has_voids)
    }

    /// Down to the base level, it needs no parent.
    pub fn heights(&self, node: Node, parent: Option<&Heights>, refinement: Refinement) -> Result<Derived> {
        let manifest = &self.store.manifest;
        let derived = || {
            derive(
                parent.expect("it lies below the base level"),
                &manifest.shape,
                node,
                refinement,
                manifest.base_level,
            )
        };
        if !self.is_stored(node) {
            return Ok(derived());
        }
        let step_m = manifest.levels[usize::from(node.level)].step_m;
        let (mut heights_m, coverage) = self.read(node, || self.row(node)?.decode(manifest.height_origin_m, step_m))?;
        if let Some(coverage) = coverage.filter(|_| node.level > manifest.base_level) {
            blend_overlay(&mut heights_m, &coverage, &derived().heights_m);
        }
        Ok(Derived { heights_m, cover: None })
    }

    /// The places of the layers that may cover part of a tile.
    pub fn layers_down_to(&self, node: Node) -> impl Iterator<Item = usize> {
        let layers = &self.store.manifest.layers;
        (0..layers.len()).filter(move |&layer| node.level <= layers[layer].deepest_level)
    }

    /// The stored layers that cover part of a tile.
    pub fn layers(&self, node: Node) -> Result<Vec<LayerTile>> {
        let mut layers = Vec::new();
        for layer in self.layers_down_to(node) {
            let texels = self.read(node, || stored_texels(&self.store, layer, node))?;
            layers.extend(texels.map(|texels| LayerTile { layer, texels }));
        }
        Ok(layers)
    }

    /// As [`Tile::cover`](crate::terrain::Tile::cover) for a level that has data.
    pub fn measured_shares(&self, node: Node) -> Result<Vec<u8>> {
        if !self.is_stored(node) {
            return Ok(vec![0; SAMPLES * SAMPLES]);
        }
        let read = || self.row(node)?.coverage.map(|png| codec::decode_coverage(&png, TILE_SIZE)).transpose();
        let Some(coverage) = self.read(node, read)? else { return Ok(vec![u8::MAX; SAMPLES * SAMPLES]) };
        let void_coverage = self.store.manifest.void_coverage;
        Ok(coverage.into_iter().map(|share| if share > void_coverage { u8::MAX } else { 0 }).collect())
    }

    /// For a store that has any. `heights` are the tile's own.
    pub fn crests(&self, node: Node, heights: &Heights) -> Result<Option<Crests>> {
        let unit_m = crest_unit_m(&self.store.manifest.shape, node.level);
        let with_heights = |codes: Vec<u8>| Crests {
            raised: Arc::new(Heights::new(with_crests_m(heights.samples_m(), &codes, unit_m))),
            codes,
        };
        Ok(self.read(node, || self.store.tables.crests(node))?.map(with_heights))
    }

    pub fn color(&self, node: Node) -> Result<Option<Vec<u8>>> {
        let read = || codec::decode_color(&self.store.tables.color(node)?.context("its colour is missing")?);
        self.color_tiles.contains(&node).then(|| self.read(node, read)).transpose()
    }

    fn row(&self, node: Node) -> Result<HeightRow> {
        self.store.tables.heights(node)?.context("it is missing")
    }

    /// Reports a failure as damage to the tile.
    fn read<T>(&self, node: Node, read: impl FnOnce() -> Result<T>) -> Result<T> {
        read().map_err(|error| self.store.report_damage(node, &error))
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

/// A layer's texels, magnified from an ancestor's outside a saved region. `None` if they are all transparent.
fn stored_texels(store: &Store, layer: usize, node: Node) -> Result<Option<Vec<[u8; 4]>>> {
    for from in std::iter::successors(Some(node), |node| node.parent()) {
        let Some(row) = store.tables.layer(layer, from)? else { continue };
        let Some(png) = row else { break };
        let texels = codec::decode_color(&png)?.as_chunks().0.to_vec();
        let holds_values = store.manifest.layers[layer].holds_values;
        return Ok(if from == node {
            Some(texels)
        } else {
            texels_of(magnified(&texels, from, node, holds_values), holds_values)
        });
    }
    Ok(None)
}

/// The samples of `node`, bilinear between the texels of its ancestor `from`.
fn magnified(texels: &[[u8; 4]], from: Node, node: Node, holds_values: bool) -> Vec<Vec4> {
    let sum_at = |index: usize| match f32::from_le_bytes(texels[index]) {
        _ if !holds_values => premultiplied(texels[index]),
        value if value.is_nan() => Vec4::ZERO,
        value => Vec4::new(value, 0.0, 0.0, 1.0),
    };
    let scale = node.size_uv() / from.size_uv();
    let corner = (node.xy().as_dvec2() * scale - from.xy().as_dvec2()) * CELLS as f64 + APRON as f64;
    let sample = |index: usize| {
        let at = corner + (position_of(index, TILE_SIZE).as_dvec2() - APRON as f64) * scale;
        let cell = at.floor().min(DVec2::splat(SAMPLES as f64 - 2.0));
        let first = cell.y as usize * SAMPLES + cell.x as usize;
        bilinear([first, first + SAMPLES].map(|row| [sum_at(row), sum_at(row + 1)]), (at - cell).as_vec2())
    };
    (0..SAMPLES * SAMPLES).map(sample).collect()
}
