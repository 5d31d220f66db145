//! Smooth noise, a few cells from one random value to the next.

use super::{Site, Slopes, Stream, at_own_samples};
use crate::geo::Body;
use crate::scene::Interpolation;
use crate::terrain::tile::subdivide::{COARSE, subdivide};

/// An octave's height on level ground, in cells.
const PLAIN_ROUGHNESS: f32 = 0.04;
/// What each unit of slope adds to that: cliffs are rougher than plains.
const SLOPE_ROUGHNESS: f32 = 0.36;
const LUNAR_SLOPE_ROUGHNESS: f32 = 0.1;
/// Steeper ground gets no rougher.
const STEEPEST_SLOPE: f32 = 0.55;
/// The share that sand smooths away.
const BURIED_SHARE: f32 = 0.85;

pub fn add(samples_m: &mut [f32], site: &Site, slopes: &Slopes, sand: &[f32]) {
    let slope_roughness = if site.body == Body::Moon { LUNAR_SLOPE_ROUGHNESS } else { SLOPE_ROUGHNESS };
    let amplitude_m = |(steepness, sand): (&f32, &f32)| {
        let cells = PLAIN_ROUGHNESS + slope_roughness * steepness.min(STEEPEST_SLOPE);
        cells * (1.0 - BURIED_SHARE * sand) * site.cell_m() * site.strength
    };
    let amplitudes_m: Vec<f32> = slopes.steepness.iter().zip(sand).map(amplitude_m).collect();
    let noise = subdivide(&site.coarse_noise(site.octave, Stream::Roughness), COARSE, Interpolation::Cubic);
    for ((sample_m, noise), amplitude_m) in samples_m.iter_mut().zip(noise).zip(at_own_samples(&amplitudes_m)) {
        *sample_m += noise * amplitude_m;
    }
}
