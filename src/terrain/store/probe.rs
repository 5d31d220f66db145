//! Heights read straight from a store, with no cache and no GPU.

use anyhow::Result;
use glam::DVec2;

use super::manifest::Manifest;
use super::store_source::StoreSource;
use crate::geo::{FacePoint, Node};
use crate::terrain::tile::heights::{CELLS, Heights, sample_index};
use crate::terrain::tile::source::TileSource as _;

/// Keeps the last tile of each level, so points that lie together load each tile once.
pub struct StoreProbe {
    source: StoreSource,
    /// By level. Each is the parent of the next.
    chain: Vec<Kept>,
}

struct Kept {
    node: Node,
    heights: Heights,
    coverage: Option<Vec<u8>>,
}

/// The ground at one point.
pub struct Reading {
    pub height_m: f64,
    /// False in a large void, where the height is only a smooth guess.
    pub is_data: bool,
}

impl StoreProbe {
    pub fn new(source: StoreSource) -> Self {
        Self { source, chain: Vec::new() }
    }

    /// Interpolates the finest tile linearly, down to `deepest_level`.
    pub fn read_down_to(&mut self, point: FacePoint, deepest_level: u8) -> Result<Reading> {
        let store = self.source.store.clone();
        let manifest = &store.manifest;
        let mut reading = Reading { height_m: 0.0, is_data: false };
        for level in 0..=deepest_level {
            let node = manifest.shape.node_at(point, level);
            if !self.source.exists(node) {
                break;
            }
            let tile = self.tile(node)?;
            let share = point.uv / node.size_uv() - node.xy().as_dvec2();
            let nearest = (share * CELLS as f64).round().as_usizevec2();
            let coverage = tile.coverage.as_ref().map(|shares| shares[sample_index(nearest.x, nearest.y)]);
            let is_covered = coverage.is_none_or(|share| share > manifest.void_coverage);
            reading.height_m = tile.heights.at(share);
            reading.is_data |= is_covered && level >= manifest.base_level && self.source.is_stored(node);
        }
        Ok(reading)
    }

    /// Puts the tiles' height in place of each NaN, where they have data.
    pub fn fill(&mut self, coordinates: &[DVec2], heights_m: &mut [f32]) -> Result<()> {
        let Manifest { shape, ref levels, .. } = self.source.store.manifest;
        let deepest_level = levels.len() as u8 - 1;
        let mut open: Vec<usize> = (0..coordinates.len()).filter(|&index| heights_m[index].is_nan()).collect();
        // Only one tile a level is kept.
        open.sort_by_cached_key(|&index| shape.node_at(shape.locate(coordinates[index]), deepest_level));
        for index in open {
            let reading = self.read_down_to(shape.locate(coordinates[index]), deepest_level)?;
            if reading.is_data {
                heights_m[index] = reading.height_m as f32;
            }
        }
        Ok(())
    }

    /// Its parent must have been the last one asked for.
    fn tile(&mut self, node: Node) -> Result<&Kept> {
        let level = usize::from(node.level);
        if self.chain.get(level).is_none_or(|kept| kept.node != node) {
            self.chain.truncate(level);
            let parent = self.chain.last().map(|kept| &kept.heights);
            let samples = self.source.heights(node, parent)?;
            self.chain.push(Kept { node, heights: Heights::new(samples.heights_m), coverage: samples.coverage });
        }
        Ok(&self.chain[level])
    }
}
