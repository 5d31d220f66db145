//! Builds every tile of one kind, from the finest level up.

use std::sync::Mutex;

use anyhow::Result;
use glam::DVec2;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Format;
use super::reduce::{Planes, reduce, window};
use crate::geo::{Node, Shape};
use crate::scene::Interpolation;
use crate::support::Progress;
use crate::support::{Memo, lock, refuse};
use crate::terrain::SAMPLES;
use crate::terrain::raster::{BlockCache, Sampling};
use crate::terrain::sampler::{DrawnRasters, lay_over};
use crate::terrain::stack::Blend;

const MAX_TILES: usize = 4 << 20;
const DECODED_TILE_BYTES: usize = 160 << 20;
/// Tiles whose middles lie within a band of this many rows of a raster are read together.
const BAND_ROWS: f64 = 64.0;
/// Finer tiles are feathered already, and weighting them again at each level would sharpen the edge. So they count
/// in full from this coverage on. Chosen by eye.
const FULL_COVERAGE: f32 = 0.125;

/// The tiles that a list of rasters gives. Each raster is sampled on its own level, and filtered from there up.
pub struct TileLevels<'a> {
    shape: Shape,
    rasters: &'a DrawnRasters,
    /// Tiles up to this level cover the whole terrain.
    ground_level: Option<u8>,
    /// Of a raster at its own level. Magnified, it is always cubic.
    interpolation: Interpolation,
    /// For each level, the tiles that may hold data.
    candidates: Vec<Vec<Node>>,
}

/// The level beneath the one being built.
struct Finer {
    /// Of its stored tiles.
    parents: FxHashSet<Node>,
    decoded: Memo<Node, Option<Planes>>,
}

impl<'a> TileLevels<'a> {
    pub fn new(shape: Shape, rasters: &'a DrawnRasters, interpolation: Interpolation) -> Result<Self> {
        let ground_level =
            rasters.all.first().filter(|first| first.blend == Blend::Ground).map(|first| first.placed.depth);
        let mut pyramid = Self { shape, rasters, ground_level, interpolation, candidates: Vec::new() };
        let level_count = rasters.depth().map_or(0, |depth| depth + 1);
        for level in 0..level_count {
            let mut nodes: Vec<Node> = match pyramid.candidates.last() {
                Some(parents) => parents.iter().flat_map(|parent| parent.children()).collect(),
                None => shape.roots().collect(),
            };
            nodes.retain(|&node| shape.contains(node));
            let wanted: Vec<bool> = nodes.par_iter().map(|&node| pyramid.may_hold_data(node)).collect::<Result<_>>()?;
            let kept: Vec<Node> = nodes.into_iter().zip(wanted).filter(|pair| pair.1).map(|pair| pair.0).collect();
            if kept.len() > MAX_TILES {
                refuse!(
                    "level {level} would need over the {MAX_TILES} tiles that a level may have; \
                     use coarser data or a smaller area"
                );
            }
            pyramid.candidates.push(kept);
        }
        Ok(pyramid)
    }

    fn may_hold_data(&self, node: Node) -> Result<bool> {
        for raster in self.rasters.touching(node) {
            if raster.placed.depth >= node.level && raster.may_touch(node)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The most tiles that [`TileLevels::build`] will store.
    pub fn tile_count(&self) -> u64 {
        self.candidates.iter().map(|nodes| nodes.len() as u64).sum()
    }

    pub fn build<F: Format>(&self, format: &F, blocks: &BlockCache, progress: &Progress) -> Result<()> {
        let tile_bytes = SAMPLES * SAMPLES * size_of::<f32>() * (F::KEPT_CHANNELS + 1);
        let mut parents = FxHashSet::default();
        for (level, nodes) in self.candidates.iter().enumerate().rev() {
            let finer = Finer { parents, decoded: Memo::new(DECODED_TILE_BYTES / tile_bytes) };
            let next_parents = Mutex::new(FxHashSet::default());
            // A bridge hands the tiles out in order.
            self.in_reading_order(level as u8, nodes)?.into_iter().par_bridge().try_for_each(|node| {
                if self.build_tile(format, node, &finer)? {
                    lock(&next_parents).extend(node.parent());
                }
                progress.advance(1)?;
                anyhow::Ok(())
            })?;
            parents = std::mem::take(&mut lock(&next_parents));
            blocks.clear();
        }
        Ok(())
    }

    /// Returns whether the tile was worth storing.
    fn build_tile<F: Format>(&self, format: &F, node: Node, finer: &Finer) -> Result<bool> {
        let has_children = finer.parents.contains(&node);
        // A tile beside one with children shares filtered samples with it.
        let near_children = has_children || self.shape.neighbours(node).any(|other| finer.parents.contains(&other));
        let mut beneath = None;
        if near_children {
            let decode = |child| finer.decoded.get(child, || format.get(child));
            beneath = Some(window(&self.shape, node, F::KEPT_CHANNELS, decode)?);
        }
        let filtered = beneath.as_ref().map(|window| reduce(&self.shape, node, window, F::CHANNELS, F::filter));
        let tile = match filtered {
            Some(filtered) if self.is_full(node.level + 1) => filtered,
            filtered => self.compose(node, F::CHANNELS, filtered)?,
        };
        let needed = has_children || self.is_full(node.level) || tile.covers_anything();
        if needed {
            format.put(node, tile, beneath.as_ref())?;
        }
        Ok(needed)
    }

    fn is_full(&self, level: u8) -> bool {
        self.ground_level.is_some_and(|ground| level <= ground)
    }

    /// Down the rows of the raster that is read, which suits striped files; otherwise keeping neighbours together.
    fn in_reading_order(&self, level: u8, nodes: &[Node]) -> Result<Vec<Node>> {
        let middles = nodes.iter().map(|node| node.point(DVec2::splat(0.5)));
        let positions = match self.rasters.all.iter().find(|raster| raster.placed.depth == level) {
            Some(raster) => raster.placed.placement.locate(&self.shape, middles)?,
            None => vec![DVec2::ZERO; nodes.len()],
        };
        let mut order: Vec<usize> = (0..nodes.len()).collect();
        order.sort_by_cached_key(|&index| {
            let band = (positions[index].y / BAND_ROWS) as i64;
            (band, nodes[index].face, nodes[index].index())
        });
        Ok(order.into_iter().map(|index| nodes[index]).collect())
    }

    /// The rasters that are no finer than this level, with the finer ones over them as `filtered` has them.
    fn compose(&self, node: Node, channel_count: usize, filtered: Option<Planes>) -> Result<Planes> {
        let mut channels = Vec::new();
        let mut coverage = vec![0.0; SAMPLES * SAMPLES];
        for raster in self.rasters.touching(node) {
            if raster.placed.depth > node.level || !raster.may_touch(node)? {
                continue;
            }
            let magnified = raster.placed.depth < node.level;
            let interpolation = if magnified { Interpolation::Cubic } else { self.interpolation };
            let weights = raster.lay_over(&mut channels, node, Sampling { interpolation, ..Sampling::PLAIN })?;
            if !magnified {
                raise_to(&mut coverage, &weights);
            }
        }
        if let Some(filtered) = filtered {
            let shares = filtered.coverage.unwrap_or_else(|| vec![1.0; coverage.len()]);
            let weights: Vec<f32> = shares.iter().map(|share| (share / FULL_COVERAGE).min(1.0)).collect();
            lay_over(&mut channels, filtered.channels, &weights);
            raise_to(&mut coverage, &shares);
        }
        channels.resize(channel_count, vec![f32::NAN; coverage.len()]);
        // Unlike `any`, a fold vectorises.
        let is_partial = coverage.iter().fold(false, |partial, &share| partial | (share < 1.0));
        Ok(Planes { channels, coverage: is_partial.then_some(coverage) })
    }
}

fn raise_to(coverage: &mut [f32], shares: &[f32]) {
    for (covered, &share) in coverage.iter_mut().zip(shares) {
        *covered = if share > *covered { share } else { *covered };
    }
}
