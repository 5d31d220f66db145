//! From radiance to a sensor's counts: blur, exposure, noise and a bit depth.

use glam::Vec3;
use rand_distr::{Distribution, Poisson, StandardNormal};
use rand_pcg::Pcg64;
use rayon::prelude::*;

use crate::geo::Pose;
use crate::scene::SensorSettings;
use crate::world::{Shot, World};

/// The blur is cut off at so many deviations.
const BLUR_REACH: f64 = 4.0;

/// Red, green and blue each have a sensor of their own.
pub fn counts(
    sensor: &SensorSettings,
    radiance: &[[f32; 3]],
    width: usize,
    world: &World,
    shot: Shot,
) -> Vec<[u16; 3]> {
    let along_rows = blurred(radiance, width, sensor.blur, false);
    let radiance = blurred(&along_rows, width, sensor.blur, true);
    let sunlight = (world.terrain().body().sun_distance_au(None) / world.sun_for(shot).distance_au).powi(2);
    let electrons_per_unit = sensor.exposure * sunlight * sensor.full_well;
    let highest = f64::from((1u32 << sensor.bits) - 1);
    let seed = seed_of(sensor, shot);

    let mut counts = vec![[0; 3]; radiance.len()];
    counts.par_chunks_mut(width).zip(radiance.par_chunks(width)).enumerate().for_each(|(row, (counts, radiance))| {
        let mut random = Pcg64::new(seed, row as u128);
        for (count, &light) in counts.as_flattened_mut().iter_mut().zip(radiance.as_flattened()) {
            let mean = f64::from(light) * electrons_per_unit;
            let arrivals = Poisson::new(mean).ok().filter(|_| sensor.shot_noise);
            let electrons = arrivals.map_or(mean, |arrivals| arrivals.sample(&mut random));
            let deviations: f64 = StandardNormal.sample(&mut random);
            let share = (electrons + sensor.read_noise * deviations) / sensor.full_well;
            *count = (share.clamp(0.0, 1.0) * highest).round() as u16;
        }
    });
    counts
}

/// Scaled so that the highest count is the highest of 16 bits.
pub fn widened(count: u16, bits: u32) -> u16 {
    (f64::from(count) * f64::from(u16::MAX) / f64::from((1u32 << bits) - 1)).round() as u16
}

/// A pose has the same noise alone as in a table, and no two poses share theirs.
fn seed_of(sensor: &SensorSettings, shot: Shot) -> u128 {
    let Pose { position, heading_deg, pitch_deg, roll_deg } = shot.pose;
    let numbers =
        [position.x, position.y, position.z, heading_deg, pitch_deg, roll_deg, shot.time_s, sensor.seed.into()];
    let mut hasher = blake3::Hasher::new();
    // Adding zero takes the sign off a zero.
    hasher.update(numbers.map(|number| (number + 0.0).to_le_bytes()).as_flattened());
    hasher.update(shot.sun_time.map(|time| time.to_string()).unwrap_or_default().as_bytes());
    u128::from_le_bytes(hasher.finalize().as_bytes().as_chunks().0[0])
}

/// Along the rows, or down the columns. Edges repeat.
fn blurred(pixels: &[[f32; 3]], width: usize, deviation_px: f64, is_down: bool) -> Vec<[f32; 3]> {
    let reach = (BLUR_REACH * deviation_px).ceil() as isize;
    let bell = |step: isize| if step == 0 { 1.0 } else { (-0.5 * (step as f64 / deviation_px).powi(2)).exp() as f32 };
    let weights: Vec<f32> = (-reach..=reach).map(bell).collect();
    let whole: f32 = weights.iter().sum();
    let (stride, length) = if is_down { (width, pixels.len() / width) } else { (1, width) };
    let blurred_at = |index: usize| {
        let place = index / stride % length;
        let at = |step: isize| index - place * stride + place.saturating_add_signed(step).min(length - 1) * stride;
        let sum: Vec3 =
            (-reach..=reach).zip(&weights).map(|(step, weight)| Vec3::from(pixels[at(step)]) * weight).sum();
        (sum / whole).into()
    };
    (0..pixels.len()).into_par_iter().map(blurred_at).collect()
}
