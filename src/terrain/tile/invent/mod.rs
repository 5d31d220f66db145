//! Invented relief: each level past the data adds one octave of each kind of landform.
//!
//! It is added to tiles as they load, so bounds, collision, normals and shadows see it like any other height.
//! Landforms are laid out in world space, so they know nothing of tiles, faces or poles. Every value follows from the
//! sample's place and its parent, so neighbours agree.
//!
//! The numbers that shape the relief are chosen by eye. None is a measurement of Mars.

mod craters;
mod errors;
mod gullies;
mod ledges;
mod places;
mod random;
mod rocks;
mod roughness;
mod sand;
mod scatter;
mod site;
mod slopes;

use self::site::Site;
use self::slopes::Slopes;

use self::random::{Dice, Seed, Stream};
use self::scatter::{Feature, Scatter};
use self::site::{Octave, at_own_samples, ramp};
use super::subdivide::quadrant_start;
use crate::constants::COVER_SOIL;
use crate::geo::{Node, Shape};
use crate::scene::Interpolation;
pub use errors::{invented_error_m, invented_relief_m};

/// Adds one octave to the samples of `node`, which were subdivided from its parent's by `interpolation`.
///
/// Returns what covers each sample, from 0 for sand through [`COVER_SOIL`] to 255 for rock.
pub fn add_relief(
    samples_m: &mut [f32],
    parent_m: &[f32],
    shape: &Shape,
    node: Node,
    interpolation: Interpolation,
    strength: f32,
) -> Vec<u8> {
    let site = Site::new(shape, node, strength);
    let slopes = Slopes::of_parent(&parent_m[quadrant_start(node.quadrant())..], &site);
    let sand = sand::shares(&site);
    let fine_sand = at_own_samples(&sand);
    ledges::add(samples_m, &site, &slopes, &sand);
    roughness::add(samples_m, &site, &slopes, &sand);
    gullies::add(samples_m, &site, &slopes);
    craters::add(samples_m, &site, &fine_sand);
    sand::add_waves(samples_m, &site, &fine_sand);
    let rock = rocks::add(samples_m, &site, interpolation);

    let cover = |(rock, sand): (&f32, &f32)| {
        let sand_to_rock = rock - sand * (1.0 - rock);
        (COVER_SOIL as f32 + 127.0 * sand_to_rock).round() as u8
    };
    rock.iter().zip(&fine_sand).map(cover).collect()
}
