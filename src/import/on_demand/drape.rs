//! One layer's part of a tile.

use anyhow::Result;
use glam::DVec2;

use super::blocks::{color_of, value_of};
use super::laid::Laid;
use super::sheet::{Fill, Sampling};
use crate::geo::{Node, Shape};
use crate::import::blend::smoothstep;
use crate::scene::Interpolation;

/// A picture, or a sheet of values, that lies over the ground.
pub struct Drape {
    pub laid: Laid,
    /// Samples over which it fades in from its edges. With none, its edge is as sharp as a cell.
    pub feather: f32,
}

impl Drape {
    pub fn may_cover(&self, node: Node) -> bool {
        node.level <= self.laid.depth && self.laid.reach.touches(node)
    }

    /// As [`LayerUpload::texels`](crate::plan::LayerUpload::texels). `None` if it is all transparent.
    pub fn texels(&self, shape: &Shape, node: Node) -> Result<Option<Vec<[u8; 4]>>> {
        let mut positions = self.laid.placement.locate_tile(shape, node)?;
        let cell_samples = self.laid.cell_samples(node.level);
        let weights: Vec<f64> = positions.iter().map(|&position| self.weight(position, cell_samples)).collect();
        for (position, _) in positions.iter_mut().zip(&weights).filter(|(_, weight)| **weight == 0.0) {
            *position = DVec2::NAN;
        }
        let how = Sampling { fill: Fill::AbsentBlocks, interpolation: Interpolation::Linear };
        let sums = self.laid.sample(&positions, node.level, how)?;
        if sums.iter().all(|sum| sum.w == 0.0) {
            return Ok(None);
        }
        let sums = sums.into_iter().zip(weights).map(|(sum, weight)| sum * weight);
        Ok(Some(if self.laid.sheet.holds_values() {
            sums.map(|sum| if sum.w < 0.5 { f32::NAN } else { value_of(sum) }.to_le_bytes()).collect()
        } else {
            sums.map(color_of).collect()
        }))
    }

    fn weight(&self, position: DVec2, cell_samples: f64) -> f64 {
        let inside_by = self.laid.inside_by(position);
        if f64::from(self.feather) > cell_samples {
            smoothstep(inside_by as f32 / self.feather).into()
        } else {
            (inside_by / cell_samples + 0.5).clamp(0.0, 1.0)
        }
    }
}
