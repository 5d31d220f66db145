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

pub fn derive(parent: &Heights, shape: &Shape, node: Node, refinement: Refinement) -> Derived {
    let Refinement { interpolation, detail } = refinement;
    let parent_m = parent.samples_m();
    let mut heights_m = subdivide(&parent_m[quadrant_start(node.quadrant())..], SAMPLES, interpolation);
    let cover =
        (detail > 0.0).then(|| invent::add_relief(&mut heights_m, parent_m, shape, node, interpolation, detail as f32));
    Derived { heights_m, cover }
}
