//! One layer's part of a tile. The shaders lay it over the ground.

use std::sync::OnceLock;

use anyhow::Result;
use glam::DVec2;

use crate::constants::MAX_LAYERS;
use crate::geo::Node;
use crate::plan::LayerFacts;
use crate::support::refuse;
use crate::terrain::raster::{Sampling, texels_of};
use crate::terrain::stack::{PlacedRaster, smoothstep};
/// A picture, or a raster of values, that lies over the ground.
pub struct LayerSampler {
    pub placed: PlacedRaster,
    /// Samples over which it fades in from its edges. With none, its edge is as sharp as a cell.
    pub feather: f32,
    pub facts: LayerFacts,
}

impl LayerSampler {
    pub fn may_cover(&self, node: Node) -> bool {
        node.level <= self.placed.depth && self.placed.reach.touches(node)
    }

    /// As [`LayerUpload::texels`](crate::plan::LayerUpload::texels). `None` if it is all transparent.
    pub fn texels(&self, node: Node, failure: Option<&OnceLock<String>>) -> Result<Option<Vec<[u8; 4]>>> {
        let mut positions = self.placed.placement.locate_tile(&self.placed.shape, node)?;
        let cell_samples = self.placed.cell_samples(node.level);
        let weights: Vec<f32> = positions.iter().map(|&position| self.weight(position, cell_samples)).collect();
        for (position, _) in positions.iter_mut().zip(&weights).filter(|(_, weight)| **weight == 0.0) {
            *position = DVec2::NAN;
        }
        let sums = self.placed.sample(&positions, node.level, Sampling { failure, ..Sampling::PLAIN })?;
        Ok(texels_of(
            sums.into_iter().zip(weights).map(|(sum, weight)| sum * weight).collect(),
            self.facts.holds_values,
        ))
    }

    fn weight(&self, position: DVec2, cell_samples: f64) -> f32 {
        let inside_by = self.placed.inside_by(position);
        if f64::from(self.feather) > cell_samples {
            smoothstep(inside_by as f32 / self.feather)
        } else {
            (inside_by / cell_samples + 0.5).clamp(0.0, 1.0) as f32
        }
    }
}

pub fn check_layer_count(count: usize) -> Result<()> {
    if count > MAX_LAYERS as usize {
        refuse!("the layers and the pictures that are read on demand are over {MAX_LAYERS}; join some in a VRT");
    }
    Ok(())
}
