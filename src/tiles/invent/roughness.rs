//! Smooth noise, two cells from one random value to the next.

use glam::IVec2;

use super::random::{self, ROUGHNESS_STREAM};
use super::site::Site;
use super::slopes::Slopes;
use crate::scene::Interpolation;
use crate::tiles::derive::{COARSE, subdivide};

/// An octave's height on level ground, in cells.
const PLAIN_ROUGHNESS: f32 = 0.022;
/// What each unit of slope adds to that: cliffs are rougher than plains.
const SLOPE_ROUGHNESS: f32 = 0.30;
/// Steeper ground gets no rougher.
const STEEPEST_SLOPE: f32 = 0.55;

pub fn add(samples_m: &mut [f32], site: &Site, parent_slopes: &Slopes, strength: f32) {
    let window = site.parent_window();
    let mut noise = vec![0.0; COARSE * COARSE];
    let mut amplitude_m = vec![0.0; COARSE * COARSE];
    for y in 0..COARSE {
        let scale_m = strength * site.shorter_side_m(window.first.y + y as i32, window.span);
        for x in 0..COARSE {
            let index = y * COARSE + x;
            let place = site.shared_place(window.first + IVec2::new(x as i32, y as i32), window.span);
            noise[index] = random::share(place, site.node.level, ROUGHNESS_STREAM) * 2.0 - 1.0;
            let slope = parent_slopes.uphill(index).length().min(STEEPEST_SLOPE);
            amplitude_m[index] = scale_m * (PLAIN_ROUGHNESS + SLOPE_ROUGHNESS * slope);
        }
    }
    let noise = subdivide(&noise, COARSE, Interpolation::Cubic);
    let amplitude_m = subdivide(&amplitude_m, COARSE, Interpolation::Linear);
    for ((sample_m, noise), amplitude_m) in samples_m.iter_mut().zip(noise).zip(amplitude_m) {
        *sample_m += noise * amplitude_m;
    }
}
