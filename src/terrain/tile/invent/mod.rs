//! Invented relief: each level past the data adds one octave of each kind of landform.
//!
//! It is added to tiles as they load, so bounds, collision, normals and shadows see it like any other height.
//! Landforms are laid out in world space, so they know nothing of tiles, faces or poles. Every value follows from the
//! sample's place and its parent, so neighbours agree.
//!
//! The numbers that shape the relief are chosen by eye. None is a measurement. Rocks are meshes: see `meshes::rocks`.

mod craters;
mod errors;
mod gullies;
mod ledges;
mod named;
mod places;
mod random;
mod roughness;
mod sand;
mod scatter;
mod site;
mod slopes;
mod tone;

use glam::DVec2;

use self::scatter::{Feature, Scatter};
use self::site::{Field, Octave, Site, at_own_samples, ramp};
use self::slopes::Slopes;
use super::source::Refinement;
use super::subdivide::quadrant_start;
use crate::constants::COVER_SOIL;
use crate::geo::{Body, Node, Shape};
pub use errors::{invented_error_m, invented_relief_m};
pub use random::{Dice, Seed, Stream, smooth_noise};

/// Round an equirectangular pole, patches stop at the cells of this tile level, or they would be far too many. Finer
/// relief could not be drawn there, and is left out.
const POLAR_TILE_LEVEL: u8 = 5;

/// It fades in between these angles from the pole. The first is about where patches are free again at 1080p.
const SMOOTH_CAP_DEG: [f32; 2] = [3.5, 5.0];
/// Only loose sand is darker.
const DARKEST_SOIL_TONE: f32 = -0.6;

fn is_held_back_at_poles(shape: &Shape, node: Node) -> bool {
    let latitude_deg = |share| shape.coordinates(node.point(share)).y.abs();
    // A tile's apron reaches a little past it.
    let from_pole_deg = 90.0 - latitude_deg(DVec2::splat(-0.1)).max(latitude_deg(DVec2::splat(1.1)));
    matches!(shape, Shape::Equirectangular { .. })
        && node.level > POLAR_TILE_LEVEL
        && from_pole_deg < SMOOTH_CAP_DEG[1].into()
}

/// Adds one octave to the samples of `node`, which were subdivided from its parent's. The measured heights end at
/// `data_level`.
///
/// Returns what covers each sample, from 0 for dark sand through [`COVER_SOIL`] to 255 for bright dust.
pub fn add_relief(
    samples_m: &mut [f32],
    parent_m: &[f32],
    shape: &Shape,
    node: Node,
    refinement: Refinement,
    data_level: u8,
) -> Vec<u8> {
    let site = Site::new(shape, node, data_level, refinement.detail as f32);
    let slopes = Slopes::of_parent(&parent_m[quadrant_start(node.quadrant())..], &site);
    let sand = sand::shares(&site);
    let fine_sand = at_own_samples(&sand);
    let plain_m = is_held_back_at_poles(shape, node).then(|| samples_m.to_vec());
    named::add(samples_m, &site, refinement.interpolation);
    // The Moon has neither beds of rock nor anything to cut gullies.
    if site.body != Body::Moon {
        ledges::add(samples_m, &site, &slopes, &sand);
        gullies::add(samples_m, &site, &slopes);
    }
    roughness::add(samples_m, &site, &slopes, &sand);
    craters::add(samples_m, &site, &fine_sand);
    sand::add_waves(samples_m, &site, &fine_sand);
    for ((sample_m, plain_m), place) in samples_m.iter_mut().zip(plain_m.into_iter().flatten()).zip(&site.own.all) {
        let from_pole_deg = place.normalize().z.abs().acos().to_degrees() as f32;
        *sample_m += (plain_m - *sample_m) * ramp(SMOOTH_CAP_DEG[1], SMOOTH_CAP_DEG[0], from_pole_deg);
    }

    let cover = |(tone, sand): (&f32, &f32)| {
        let dark_to_bright = tone.clamp(DARKEST_SOIL_TONE, 1.0) * (1.0 - sand) - sand;
        (COVER_SOIL as f32 + 127.0 * dark_to_bright).round() as u8
    };
    at_own_samples(&tone::tones(&site)).iter().zip(&fine_sand).map(cover).collect()
}
