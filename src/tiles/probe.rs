//! Heights read straight from a store, with no cache and no GPU.

use anyhow::Result;

use super::{CELLS, Heights, MAX_TILE_LEVEL, StoreSource, TileSource, sample_index};
use crate::geo::{FacePoint, Node};

/// Keeps the last tile of each level, so points that lie together load each tile once.
pub struct Probe<'a> {
    source: &'a StoreSource,
    chain: Vec<(Node, Heights, Option<Vec<u8>>)>,
}

pub struct Reading {
    pub height_m: f64,
    /// False in a large void, where the height is only a smooth guess.
    pub is_data: bool,
}

impl<'a> Probe<'a> {
    pub fn new(source: &'a StoreSource) -> Self {
        Self { source, chain: Vec::new() }
    }

    /// Interpolates the finest tile linearly.
    pub fn read(&mut self, point: FacePoint) -> Result<Reading> {
        self.read_down_to(point, MAX_TILE_LEVEL)
    }

    pub fn read_down_to(&mut self, point: FacePoint, deepest_level: u8) -> Result<Reading> {
        let (source, manifest) = (self.source, &self.source.store.manifest);
        let mut reading = Reading { height_m: 0.0, is_data: false };
        for node in (0..=deepest_level)
            .map(|level| manifest.shape.node_at(point, level))
            .take_while(|&node| source.exists(node))
        {
            let level = usize::from(node.level);
            if self.chain.get(level).is_none_or(|(known, ..)| *known != node) {
                self.chain.truncate(level);
                let parent = self.chain.last().map(|(_, heights, _)| heights);
                let (samples_m, coverage) =
                    source.samples(node, parent).map_err(|error| source.explain(node, &error))?;
                self.chain.push((node, Heights::new(samples_m), coverage));
            }
            let (_, heights, coverage) = &self.chain[level];
            let share = point.uv / node.size_uv() - node.xy().as_dvec2();
            let nearest = (share * CELLS as f64).round().as_usizevec2();
            let covered = coverage.as_ref().is_none_or(|coverage| coverage[sample_index(nearest.x, nearest.y)] > 0);
            reading.height_m = heights.at(share);
            reading.is_data |= covered && node.level >= manifest.base_level && source.is_stored(node);
        }
        Ok(reading)
    }
}
