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

use glam::DVec2;

use self::random::{Dice, Seed, Stream};
use self::scatter::{Feature, Scatter};
use self::site::{Octave, Site, at_own_samples, ramp};
use self::slopes::Slopes;
use super::subdivide::quadrant_start;
use crate::constants::COVER_SOIL;
use crate::geo::{Node, Shape};
use crate::scene::Interpolation;
pub use errors::{invented_error_m, invented_relief_m};

/// Round an equirectangular pole, patches stop at the cells of this tile level, or they would be far too many. Finer
/// relief could not be drawn there, and is left out.
const POLAR_TILE_LEVEL: u8 = 5;

/// It fades in between these angles from the pole. The first is about where patches are free again at 1080p.
const SMOOTH_CAP_DEG: [f32; 2] = [3.5, 5.0];

fn is_held_back_at_poles(shape: &Shape, node: Node) -> bool {
    let latitude_deg = |share| shape.coordinates(node.point(share)).y.abs();
    // A tile's apron reaches a little past it.
    let from_pole_deg = 90.0 - latitude_deg(DVec2::splat(-0.1)).max(latitude_deg(DVec2::splat(1.1)));
    matches!(shape, Shape::Equirectangular { .. })
        && node.level > POLAR_TILE_LEVEL
        && from_pole_deg < SMOOTH_CAP_DEG[1].into()
}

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
    let plain_m = is_held_back_at_poles(shape, node).then(|| samples_m.to_vec());
    ledges::add(samples_m, &site, &slopes, &sand);
    roughness::add(samples_m, &site, &slopes, &sand);
    gullies::add(samples_m, &site, &slopes);
    craters::add(samples_m, &site, &fine_sand);
    sand::add_waves(samples_m, &site, &fine_sand);
    let rock = rocks::add(samples_m, &site, interpolation);
    for ((sample_m, plain_m), place) in samples_m.iter_mut().zip(plain_m.into_iter().flatten()).zip(&site.own.all) {
        let from_pole_deg = place.normalize().z.abs().acos().to_degrees() as f32;
        *sample_m += (plain_m - *sample_m) * ramp(SMOOTH_CAP_DEG[1], SMOOTH_CAP_DEG[0], from_pole_deg);
    }

    let cover = |(rock, sand): (&f32, &f32)| {
        let sand_to_rock = rock - sand * (1.0 - rock);
        (COVER_SOIL as f32 + 127.0 * sand_to_rock).round() as u8
    };
    rock.iter().zip(&fine_sand).map(cover).collect()
}
