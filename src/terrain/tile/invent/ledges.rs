//! Level beds of rock, which weather a slope into benches and scarps. Each octave has beds half as thick.

use std::ops::Range;

use super::{Site, Slopes, Stream, at_own_samples, ramp};

/// The sizes of cell that get ledges.
const LEDGE_CELLS_M: Range<f32> = 0.5..500.0;
/// Beds on gentle slopes are this many cells thick. Steep slopes get twice that, so that their steps span enough cells.
const THIN_BED_CELLS: f32 = 1.6;
/// A bench is flatter by up to this share of the slope, and a scarp is steeper by as much.
const RELIEF: f32 = 0.85;
/// Stepped and smooth stretches alternate over about this many times the cell.
const PATCH_CELLS: f64 = 32.0;

pub fn add(samples_m: &mut [f32], site: &Site, slopes: &Slopes, sand: &[f32]) {
    if !LEDGE_CELLS_M.contains(&site.cell_m()) {
        return;
    }
    let patches = site.coarse_noise(site.octave.nearest_to(site.octave.cell_m * PATCH_CELLS), Stream::Ledges);
    let relief =
        |(patch, sand): (&f32, &f32)| RELIEF * ramp(-0.45, 0.25, *patch) * (1.0 - sand) * site.strength.min(1.0);
    let reliefs: Vec<f32> = patches.iter().zip(sand).map(relief).collect();
    let thin_m = THIN_BED_CELLS * site.cell_m();
    let steepness = at_own_samples(&slopes.steepness);
    for ((sample_m, relief), slope) in samples_m.iter_mut().zip(at_own_samples(&reliefs)).zip(steepness) {
        let is_steep = ramp(0.25, 0.45, slope);
        let thin_share = ramp(0.04, 0.10, slope) * (1.0 - is_steep);
        let thick_share = is_steep * ramp(1.2, 0.7, slope);
        *sample_m += relief * (thin_share * step_m(*sample_m, thin_m) + thick_share * step_m(*sample_m, 2.0 * thin_m));
    }
}

/// What turns a slope into steps of one thickness. Its rate of change runs from -1 on a bench to 1 on a scarp.
#[inline]
fn step_m(height_m: f32, thickness_m: f32) -> f32 {
    let beds = height_m / thickness_m;
    // Adding this rounds to a whole number. `round` is a call on most CPUs, and would keep the loop from vectorising.
    const ROUNDER: f32 = 1.5 * (1 << 23) as f32;
    let from_scarp = beds - ((beds + ROUNDER) - ROUNDER);
    from_scarp * (1.0 - 2.0 * from_scarp.abs()) * thickness_m
}
