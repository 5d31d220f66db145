//! Invented relief: each level past the data adds one octave of roughness, gullies, craters and rocks.
//!
//! It is added to tiles as they load, so bounds, collision, normals and shadows see it like any
//! other height. Every value follows from the sample's place and its parent, so neighbours agree.
//!
//! The numbers that shape the relief are chosen by eye. None is a measurement of Mars.

mod errors;
mod features;
mod gullies;
mod random;
mod roughness;
mod site;
mod slopes;

use crate::geo::{Node, Shape};
pub use errors::{invented_error_m, invented_relief_m};
use site::Site;
use slopes::Slopes;

/// Adds one octave to the samples of `node`, which were subdivided from its parent's.
pub fn add_relief(samples_m: &mut [f32], parent_m: &[f32], shape: &Shape, node: Node, strength: f32) {
    let site = Site::new(shape, node);
    let slopes = Slopes::of_parent(parent_m, &site);
    roughness::add(samples_m, &site, &slopes, strength);
    gullies::add(samples_m, &site, &slopes, strength);
    features::add_craters(samples_m, &site, strength);
    features::add_rocks(samples_m, &site, strength);
}
