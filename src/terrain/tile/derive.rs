//! Makes a tile from its parent, for levels that the store does not hold.

use super::heights::{Heights, SAMPLES};
use super::invent;
use super::source::Refinement;
use super::subdivide::{quadrant_start, subdivide};
use crate::geo::{Node, Shape};

pub struct Derived {
    pub heights_m: Vec<f32>,
    /// What was invented to cover each sample, if anything was.
    pub cover: Option<Vec<u8>>,
}

/// The heights that cover the whole terrain end at `base_level`.
pub fn derive(parent: &Heights, shape: &Shape, node: Node, refinement: Refinement, base_level: u8) -> Derived {
    let parent_m = parent.samples_m();
    let mut heights_m = subdivide(&parent_m[quadrant_start(node.quadrant())..], SAMPLES, refinement.interpolation);
    let invent = || invent::add_relief(&mut heights_m, parent_m, shape, node, refinement, base_level);
    let cover = (refinement.detail > 0.0).then(invent);
    Derived { heights_m, cover }
}
