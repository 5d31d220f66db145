//! Builds every tile of one kind, from the finest level up.

use std::sync::Mutex;

use anyhow::Result;
use glam::DVec2;
use indicatif::ProgressBar;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::blend::Blend;
use super::formats::Format;
use super::layer::Layer;
use super::memo::{Memo, lock};
use super::reduce::{Planes, reduce, window};
use crate::error::refuse;
use crate::geo::{Node, Shape};
use crate::scene::Interpolation;
use crate::tiles::SAMPLES;

const MAX_TILES: usize = 4 << 20;
const DECODED_TILE_BYTES: usize = 160 << 20;
/// Tiles whose middles lie within a band of this many rows of a raster are read together.
const BAND_ROWS: f64 = 64.0;
/// Finer tiles are feathered already, and weighting them again at each level would sharpen the edge. So they count
/// in full from this coverage on. Chosen by eye.
const FULL_COVERAGE: f32 = 0.125;

pub struct Pyramid<'a> {
    shape: Shape,
    /// From the bottom up.
    layers: &'a [Layer],
    /// Tiles up to this level cover the whole terrain.
    ground_level: Option<u8>,
    /// Of a layer at its own level. Magnified, it is always cubic.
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

impl<'a> Pyramid<'a> {
    pub fn new(shape: Shape, layers: &'a [Layer], interpolation: Interpolation) -> Result<Self> {
        let ground_level = layers.first().filter(|layer| layer.blend == Blend::Ground).map(|layer| layer.level);
        let mut pyramid = Self { shape, layers, ground_level, interpolation, candidates: Vec::new() };
        let level_count = layers.iter().map(|layer| layer.level + 1).max().unwrap_or(0);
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
        for layer in self.layers {
            if layer.level >= node.level && layer.may_touch(&self.shape, node)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The most tiles that [`Pyramid::build`] will store.
    pub fn tile_count(&self) -> u64 {
        self.candidates.iter().map(|nodes| nodes.len() as u64).sum()
    }

    pub fn build<F: Format>(&self, format: &F, progress: &ProgressBar) -> Result<()> {
        let tile_bytes = SAMPLES * SAMPLES * size_of::<f32>() * (F::CHANNELS + 1);
        let mut parents = FxHashSet::default();
        for (level, nodes) in self.candidates.iter().enumerate().rev() {
            let finer = Finer { parents, decoded: Memo::new(DECODED_TILE_BYTES / tile_bytes) };
            let next_parents = Mutex::new(FxHashSet::default());
            // A bridge hands the tiles out in order.
            self.in_reading_order(level as u8, nodes)?.into_iter().par_bridge().try_for_each(|node| {
                if self.build_tile(format, node, &finer)? {
                    lock(&next_parents).extend(node.parent());
                }
                progress.inc(1);
                anyhow::Ok(())
            })?;
            parents = std::mem::take(&mut lock(&next_parents));
            self.layers.iter().for_each(Layer::release_memory);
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
            beneath = Some(window(&self.shape, node, F::CHANNELS, decode)?);
        }
        let filtered = beneath.as_ref().map(|window| reduce(&self.shape, node, window, F::filter));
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

    /// Down the rows of the layer that is read, which suits striped files; otherwise keeping neighbours together.
    fn in_reading_order(&self, level: u8, nodes: &[Node]) -> Result<Vec<Node>> {
        let middles = nodes.iter().map(|node| node.point(DVec2::splat(0.5)));
        let positions = match self.layers.iter().find(|layer| layer.level == level) {
            Some(layer) => layer.placement.locate(&self.shape, middles)?,
            None => vec![DVec2::ZERO; nodes.len()],
        };
        let mut order: Vec<usize> = (0..nodes.len()).collect();
        order.sort_by_cached_key(|&index| {
            let band = (positions[index].y / BAND_ROWS) as i64;
            (band, nodes[index].face, nodes[index].index())
        });
        Ok(order.into_iter().map(|index| nodes[index]).collect())
    }

    /// The layers that are no finer than this level, with the finer ones over them as `filtered` has them.
    fn compose(&self, node: Node, channel_count: usize, filtered: Option<Planes>) -> Result<Planes> {
        let mut channels = Vec::new();
        let mut coverage = vec![0.0; SAMPLES * SAMPLES];
        for layer in self.layers {
            if layer.level > node.level || !layer.may_touch(&self.shape, node)? {
                continue;
            }
            let magnified = layer.level < node.level;
            let interpolation = if magnified { Interpolation::Cubic } else { self.interpolation };
            let resampled = layer.resample(&self.shape, node, interpolation)?;
            lay_over(&mut channels, resampled.channels, &resampled.weights);
            if !magnified {
                raise_to(&mut coverage, &resampled.weights);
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

fn lay_over(beneath: &mut Vec<Vec<f32>>, above: Vec<Vec<f32>>, weights: &[f32]) {
    if beneath.is_empty() {
        *beneath = above;
        return;
    }
    for (lower_channel, upper_channel) in beneath.iter_mut().zip(above) {
        for ((lower, upper), &weight) in lower_channel.iter_mut().zip(upper_channel).zip(weights) {
            if weight <= 0.0 {
                continue;
            }
            if lower.is_nan() || weight == 1.0 {
                *lower = upper;
            } else {
                *lower += (upper - *lower) * weight;
            }
        }
    }
}
