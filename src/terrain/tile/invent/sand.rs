//! Sand gathers in hollows, and the wind heaps it into dunes and ripples.

use glam::DVec3;

use super::{Site, Stream, at_own_samples, craters, ramp};
use crate::geo::Body;
use crate::terrain::tile::subdivide::COARSE;

/// Coarser cells show no sand.
const LARGEST_SANDY_CELL_M: f64 = 90.0;
/// The octaves of roughness whose hollows fill, by their cells, and how much each counts.
const HOLLOWS: [(f64, f32); 3] = [(320.0, 0.4), (40.0, 0.35), (2.5, 0.25)];
/// Sand starts where those lie this low, and covers all from the second number down.
const SHORE: [f32; 2] = [-0.17, -0.3];

/// The cells of the octaves that get waves: dunes, ridges and ripples.
const WAVE_CELLS_M: [f64; 3] = [5.0, 0.32, 0.04];
const WAVE_LENGTH_CELLS: f64 = 9.0;
/// From trough to crest.
const WAVE_HEIGHT_CELLS: f32 = 0.55;
/// The share of a wave that faces the wind.
const WINDWARD_SHARE: f32 = 0.65;
/// How many lengths a crest wanders, so that crests bend and fork.
const WANDER: f32 = 0.8;
/// One direction in space for the whole terrain.
pub const WIND: DVec3 = DVec3::new(0.36, -0.48, 0.8);

/// At the parent's samples, from 0 for none to 1.
pub fn shares(site: &Site) -> Vec<f32> {
    if site.octave.cell_m > LARGEST_SANDY_CELL_M || site.body == Body::Moon {
        return vec![0.0; COARSE * COARSE];
    }
    let mut hollows = HOLLOWS.map(|(cell_m, weight)| (site.octave.nearest_to(cell_m), weight)).to_vec();
    hollows.retain(|(octave, _)| octave.level <= site.octave.level);
    let heights = site.sum_of_noise(&hollows, Stream::Roughness, |place| place);
    let sand = heights.into_iter().map(|height| ramp(SHORE[0], SHORE[1], height));
    sand.zip(craters::sand_on_floors(site)).map(|(in_hollows, on_floors)| in_hollows.max(on_floors)).collect()
}

/// `sand` is at the tile's own samples.
pub fn add_waves(samples_m: &mut [f32], site: &Site, sand: &[f32]) {
    let octave = site.octave;
    if !WAVE_CELLS_M.iter().any(|&cell_m| octave.nearest_to(cell_m).level == octave.level) {
        return;
    }
    let wanders = at_own_samples(&site.coarse_noise(octave.nearest_to(4.0 * octave.cell_m), Stream::Waves));
    let waves_per_m = WIND / (WAVE_LENGTH_CELLS * octave.cell_m);
    let height_m = WAVE_HEIGHT_CELLS * site.cell_m() * site.strength;
    for (index, sample_m) in samples_m.iter_mut().enumerate().filter(|(index, _)| sand[*index] > 0.0) {
        let waves = site.own.all[index].dot(waves_per_m) + f64::from(WANDER * wanders[index]);
        let along = (waves - waves.floor()) as f32;
        let rise = (along / WINDWARD_SHARE).min((1.0 - along) / (1.0 - WINDWARD_SHARE));
        // Troughs are round, and crests are sharp.
        *sample_m += (rise * rise - 1.0 / 3.0) * height_m * sand[index];
    }
}
