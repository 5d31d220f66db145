//! Spurs and gullies that run straight down steep walls. The next octave runs down their sides, so they branch.
//!
//! The ground is cut into square plots. A zigzag wave of random phase spreads across the slope from each
//! corner of a plot, and a sample blends the four waves around it.

use std::ops::Range;

use glam::{IVec2, Vec2, Vec4};

use super::{Site, Slopes, Stream, at_own_samples};
use crate::geo::Shape;
use crate::terrain::tile::{APRON, CELLS, SAMPLES};

/// The sizes of cell that get gullies. Up close a slope is scree, and far off the real shapes must still show.
const GULLY_CELLS_M: Range<f32> = 30.0..1400.0;
/// They are fullest in cells of this size, and fade both ways.
const FULLEST_CELL_M: f32 = 500.0;
/// The slope of a gully's sides, as a share of the slope that it runs down.
const SIDE_STEEPNESS: f32 = 0.7;
const SPACING_CELLS: f32 = 6.0;
const PLOT_CELLS: i32 = 8;
/// Corners along a side of a tile, with one more plot at each end for the apron.
const CORNERS: usize = CELLS / PLOT_CELLS as usize + 3;

/// The flanks of volcanoes and mounds have no gullies: they start at this slope, and grow at this rate.
const GENTLEST_SLOPE: f32 = 0.17;
const FADE_IN_RATE: f32 = 2.0;
/// Cliffs get no steeper: gullies shrink at this rate, to end at this slope.
const FADE_OUT_RATE: f32 = 0.6;
const STEEPEST_SLOPE: f32 = 0.85;
/// Two faces would not agree on the way downhill, so gullies fade over this many cells to an edge or a pole.
const EDGE_FADE_CELLS: f32 = 2.0;

pub fn add(samples_m: &mut [f32], site: &Site, slopes: &Slopes) {
    let cell_m = site.cell_m();
    if !GULLY_CELLS_M.contains(&cell_m) {
        return;
    }
    let fullness = (cell_m / FULLEST_CELL_M).sqrt().min(FULLEST_CELL_M / cell_m);
    // A zigzag rises from its middle to its crest in a quarter of its length.
    let scale_m = site.strength * fullness * cell_m * SIDE_STEEPNESS * SPACING_CELLS / 4.0;
    let phases = corner_phases(site);
    let steepness = at_own_samples(&slopes.steepness);
    let [along_x_m, along_y_m] = slopes.along_contour_m.each_ref().map(|metres| at_own_samples(metres));
    for (index, sample_m) in samples_m.iter_mut().enumerate() {
        let at = IVec2::new((index % SAMPLES) as i32, (index / SAMPLES) as i32);
        let share = faded_slope(steepness[index]).max(0.0) * share_near_edge(site, at);
        if share > 0.0 {
            let waves_per_cell = Vec2::new(along_x_m[index], along_y_m[index]) / (SPACING_CELLS * cell_m);
            *sample_m += blended_zigzag(&phases, at - APRON as i32, waves_per_cell) * share * scale_m;
        }
    }
}

/// The slope itself, but less on gentle ground and cliffs. It is negative where there are no gullies.
#[inline]
fn faded_slope(slope: f32) -> f32 {
    let on_gentle_ground = FADE_IN_RATE * (slope - GENTLEST_SLOPE);
    let on_cliffs = FADE_OUT_RATE * (STEEPEST_SLOPE - slope);
    on_gentle_ground.min(slope).min(on_cliffs)
}

/// `at` counts the apron.
#[inline]
fn share_near_edge(site: &Site, at: IVec2) -> f32 {
    let window = site.own.window;
    let on_face = window.first + at;
    let to_edges = on_face.min(window.span - on_face).abs();
    let cells_to_edge = match site.shape {
        Shape::Plane { .. } => return 1.0,
        Shape::Cube { .. } => to_edges.min_element(),
        Shape::Equirectangular { .. } => to_edges.y,
    };
    (cells_to_edge as f32 / EDGE_FADE_CELLS).min(1.0)
}

/// `CORNERS` x `CORNERS` phases from 0 to 1, starting one plot before the tile.
fn corner_phases(site: &Site) -> Vec<f32> {
    let window = site.own.window;
    let first_corner = (window.first + APRON as i32) / PLOT_CELLS - 1;
    let seed = site.octave.seed(Stream::Gullies);
    let mut phases = Vec::with_capacity(CORNERS * CORNERS);
    for y in 0..CORNERS as i32 {
        for x in 0..CORNERS as i32 {
            // The two sides of the equirectangular seam are one place.
            let corner = (first_corner + IVec2::new(x, y)).rem_euclid(IVec2::splat(window.span / PLOT_CELLS));
            phases.push(seed.at(corner.extend(0)).share());
        }
    }
    phases
}

/// The wave's height, about -1 to 1, at a sample counted from the tile's corner.
#[inline]
fn blended_zigzag(phases: &[f32], at: IVec2, waves_per_cell: Vec2) -> f32 {
    let from_first_corner = at + PLOT_CELLS;
    let plot = from_first_corner / PLOT_CELLS;
    let within = (from_first_corner % PLOT_CELLS).as_vec2();
    let side = PLOT_CELLS as f32;

    // One lane for each corner of the plot: south-west, south-east, north-west and north-east.
    let south = plot.y as usize * CORNERS + plot.x as usize;
    let north = south + CORNERS;
    let phase = Vec4::new(phases[south], phases[south + 1], phases[north], phases[north + 1]);
    let offset_x = within.x - Vec4::new(0.0, side, 0.0, side);
    let offset_y = within.y - Vec4::new(0.0, 0.0, side, side);

    let waves = phase + offset_x * waves_per_cell.x + offset_y * waves_per_cell.y;
    let zigzag = (waves - waves.floor() - 0.5).abs() * 4.0 - 1.0;
    let weights = (1.0 - offset_x.abs() / side) * (1.0 - offset_y.abs() / side);
    // Unrelated waves add as squares, so this keeps the middle of a plot as rough as its corners.
    zigzag.dot(weights) / weights.length()
}
