//! Curves and grids that several landforms share.

use crate::scene::Interpolation;
use crate::terrain::tile::subdivide::{COARSE, subdivide};

/// From the parent's samples under a tile.
pub fn at_own_samples(coarse: &[f32]) -> Vec<f32> {
    subdivide(coarse, COARSE, Interpolation::Linear)
}

/// Rises smoothly from 0 at `from` to 1 at `to`, which may be the lower.
#[inline]
pub fn ramp(from: f32, to: f32, value: f32) -> f32 {
    let share = ((value - from) / (to - from)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}
