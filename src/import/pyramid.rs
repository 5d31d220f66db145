//! Builds every tile of one kind, from the finest level up.

use anyhow::Result;
use glam::DVec2;
use indicatif::ProgressBar;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::formats::Format;
use super::layer::Layer;
use super::memo::Memo;
use super::reduce::{Planes, reduce, window};
use crate::error::refuse;
use crate::geo::{Node, Shape};
use crate::tiles::SAMPLES;

const MAX_TILES: usize = 4 << 20;
const DECODED_TILE_BYTES: usize = 160 << 20;

pub struct Pyramid<'a> {
    shape: Shape,
    /// From the bottom up.
    layers: &'a [Layer],
    /// Tiles up to this level cover the whole terrain.
    ground_level: Option<u8>,
    /// Whether layers are sampled smoothly even at their own level.
    cubic: bool,
    /// For each level, the tiles that may hold data.
    candidates: Vec<Vec<Node>>,
}

impl<'a> Pyramid<'a> {
    pub fn new(shape: Shape, layers: &'a [Layer], cubic: bool) -> Result<Self> {
        let mut candidates: Vec<Vec<Node>> = Vec::new();
        for level in 0..layers.iter().map(|layer| layer.level + 1).max().unwrap_or(0) {
            let above = candidates.last().map(|parents| parents.iter().flat_map(|parent| parent.children()).collect());
            let nodes: Vec<Node> = above.unwrap_or_else(|| shape.roots().collect());
            let keep = |node: Node| {
                for layer in layers.iter().filter(|layer| layer.level >= level && shape.contains(node)) {
                    if layer.may_touch(&shape, node)? {
                        return Ok(Some(node));
                    }
                }
                Ok(None)
            };
            candidates.push(nodes.into_par_iter().filter_map(|node| keep(node).transpose()).collect::<Result<_>>()?);
            if candidates[usize::from(level)].len() > MAX_TILES {
                refuse!(
                    "level {level} would need over the {MAX_TILES} tiles that a level may have; use coarser data or a smaller area"
                );
            }
        }
        let ground_level = layers.first().filter(|layer| layer.feather.is_none()).map(|layer| layer.level);
        Ok(Self { shape, layers, ground_level, cubic, candidates })
    }

    pub fn tile_count(&self) -> u64 {
        self.candidates.iter().map(|nodes| nodes.len() as u64).sum()
    }

    pub fn build<F: Format>(&self, format: &F, progress: &ProgressBar) -> Result<()> {
        let mut parents = FxHashSet::default();
        for (level, nodes) in self.candidates.iter().enumerate().rev() {
            let decoded = Memo::new(DECODED_TILE_BYTES / (SAMPLES * SAMPLES * 4 * (F::CHANNELS + 1)));
            let build_tile = |node: Node| {
                let has_children = parents.contains(&node);
                // A tile beside one with children shares filtered samples with it.
                let near_children = has_children || self.shape.neighbours(node).any(|other| parents.contains(&other));
                let finer = near_children
                    .then(|| window(&self.shape, node, F::CHANNELS, |child| decoded.get(child, || format.get(child))))
                    .transpose()?;
                let tile = self.tile(
                    node,
                    F::CHANNELS,
                    finer.as_ref().map(|window| reduce(&self.shape, node, window, F::filter)),
                )?;
                let needed = has_children
                    || self.is_full(node.level)
                    || tile.coverage.as_ref().is_none_or(|shares| shares.iter().any(|&share| share > 0.0));
                if needed {
                    format.put(node, tile, finer.as_ref())?;
                }
                progress.inc(1);
                Ok(node.parent().filter(|_| needed))
            };
            let stored = self
                .in_reading_order(level as u8, nodes)?
                .into_iter()
                .par_bridge()
                .filter_map(|node| build_tile(node).transpose());
            parents = stored.collect::<Result<_>>()?;
            self.layers.iter().for_each(Layer::release_memory);
        }
        Ok(())
    }

    fn is_full(&self, level: u8) -> bool {
        self.ground_level.is_some_and(|ground| level <= ground)
    }

    /// Down the rows of the layer that is read, which suits striped files; otherwise keeping neighbours together.
    fn in_reading_order(&self, level: u8, nodes: &[Node]) -> Result<Vec<Node>> {
        let rows = match self.layers.iter().find(|layer| layer.level == level) {
            Some(layer) => layer.locate(&self.shape, nodes.iter().map(|node| node.point(DVec2::splat(0.5))))?,
            None => vec![DVec2::ZERO; nodes.len()],
        };
        let mut ordered: Vec<_> =
            nodes.iter().zip(rows).map(|(&node, at)| ((at.y / 64.0) as i64, node.face, node.index(), node)).collect();
        ordered.sort_unstable();
        Ok(ordered.into_iter().map(|(.., node)| node).collect())
    }

    /// The layers that are no finer than this level, with the finer ones over them as `filtered` has them.
    fn tile(&self, node: Node, channels: usize, filtered: Option<Planes>) -> Result<Planes> {
        if let Some(filtered) = filtered.as_ref().filter(|_| self.is_full(node.level + 1)) {
            return Ok(Planes { channels: filtered.channels.clone(), coverage: None });
        }
        let (mut values, mut coverage) = (Vec::new(), vec![0.0; SAMPLES * SAMPLES]);
        let cover = |coverage: &mut [f32], weights: &[f32]| {
            coverage.iter_mut().zip(weights).for_each(|(all, &one)| *all = if one > *all { one } else { *all })
        };
        for layer in self.layers.iter().filter(|layer| layer.level <= node.level) {
            if layer.may_touch(&self.shape, node)? {
                let resampled = layer.resample(&self.shape, node, self.cubic || layer.level < node.level)?;
                lay_over(&mut values, resampled.channels, &resampled.weights);
                if layer.level == node.level {
                    cover(&mut coverage, &resampled.weights);
                }
            }
        }
        if let Some(filtered) = filtered {
            let weights = filtered.coverage.unwrap_or_else(|| vec![1.0; coverage.len()]);
            // The finer tiles are feathered already; weighting them again at each level would sharpen the edge.
            let shares: Vec<f32> = weights.iter().map(|weight| (8.0 * weight).min(1.0)).collect();
            lay_over(&mut values, filtered.channels, &shares);
            cover(&mut coverage, &weights);
        }
        values.resize(channels, vec![f32::NAN; coverage.len()]);
        Ok(Planes {
            channels: values,
            coverage: coverage.iter().fold(false, |partial, &share| partial | (share < 1.0)).then_some(coverage),
        })
    }
}

fn lay_over(beneath: &mut Vec<Vec<f32>>, above: Vec<Vec<f32>>, weights: &[f32]) {
    if beneath.is_empty() {
        *beneath = above;
        return;
    }
    for (beneath, above) in beneath.iter_mut().zip(above) {
        for ((beneath, above), &weight) in
            beneath.iter_mut().zip(above).zip(weights).filter(|(_, weight)| **weight > 0.0)
        {
            *beneath = if beneath.is_nan() || weight == 1.0 { above } else { *beneath + (above - *beneath) * weight };
        }
    }
}
