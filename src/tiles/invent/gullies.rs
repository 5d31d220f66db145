//! Spurs and gullies that run straight downhill. The next octave runs down their sides, so they branch.
//!
//! The ground is cut into square plots. A zigzag wave of random phase spreads across the slope from each
//! corner of a plot, and a sample blends the four waves around it.

use glam::{IVec2, Vec2, Vec4};

use super::random::{self, GULLY_STREAM};
use super::site::{Site, Window};
use super::slopes::Slopes;
use crate::tiles::{APRON, CELLS, SAMPLES};

/// The slope of a gully's sides, as a share of the slope that it runs down.
const SIDE_STEEPNESS: f32 = 0.8;
const SPACING_CELLS: f32 = 5.5;
const PLOT_CELLS: i32 = 8;
/// Corners along a side of a tile, with one more plot at each end for the apron.
const CORNERS: usize = CELLS / PLOT_CELLS as usize + 3;

/// Gullies fade in smaller cells than this, because up close a slope is scree.
const SMALLEST_FULL_CELL_M: f32 = 60.0;
/// They also fade in larger cells than this, because far off the real shapes must still show.
const LARGEST_FULL_CELL_M: f32 = 800.0;

/// Plains have no gullies: they start at this slope, and grow at this rate.
const GENTLEST_SLOPE: f32 = 0.05;
const FADE_IN_RATE: f32 = 1.5;
/// Cliffs get no steeper: gullies shrink at this rate, to end at this slope.
const FADE_OUT_RATE: f32 = 0.6;
const STEEPEST_SLOPE: f32 = 0.85;
/// Two faces of a cube would not agree on the way downhill, so gullies fade over this many cells to an edge.
const EDGE_FADE_CELLS: f32 = 2.0;

pub fn add(samples_m: &mut [f32], site: &Site, parent_slopes: &Slopes, strength: f32) {
    let strength = strength * share_for_cell_size(site.cell_m.y);
    let window = site.own_window();
    let on_cube = site.is_on_cube();
    let phases = corner_phases(site);
    let slopes = parent_slopes.subdivided();
    for y in 0..SAMPLES {
        let row = y as i32 - APRON as i32;
        let cell_m = site.shorter_side_m(window.first.y + row, window.span);
        // A zigzag rises from its middle to its crest in a quarter of its length.
        let scale_m = strength * cell_m * SIDE_STEEPNESS * SPACING_CELLS / 4.0;
        for x in 0..SAMPLES {
            let index = y * SAMPLES + x;
            let at = IVec2::new(x as i32 - APRON as i32, row);
            let uphill = slopes.uphill(index);
            let slope = uphill.length();
            let mut steepness = faded_slope(slope);
            if on_cube {
                steepness *= share_near_face_edge(window, at);
            }
            if steepness <= 0.0 {
                continue;
            }
            let waves_per_cell = uphill.perp() / (slope * SPACING_CELLS);
            samples_m[index] += blended_zigzag(&phases, at, waves_per_cell) * steepness * scale_m;
        }
    }
}

fn share_for_cell_size(cell_m: f32) -> f32 {
    let up_close = (cell_m / SMALLEST_FULL_CELL_M).sqrt();
    let far_off = LARGEST_FULL_CELL_M / cell_m;
    up_close.min(far_off).min(1.0)
}

/// The slope itself, but less on plains and cliffs. It is negative where there are no gullies.
#[inline]
fn faded_slope(slope: f32) -> f32 {
    let on_plains = FADE_IN_RATE * (slope - GENTLEST_SLOPE);
    let on_cliffs = FADE_OUT_RATE * (STEEPEST_SLOPE - slope);
    on_plains.min(slope).min(on_cliffs)
}

#[inline]
fn share_near_face_edge(window: Window, at: IVec2) -> f32 {
    let on_face = window.first + at;
    let cells_to_edge = on_face.min(window.span - on_face).min_element();
    (cells_to_edge as f32 / EDGE_FADE_CELLS).clamp(0.0, 1.0)
}

/// `CORNERS` x `CORNERS` phases from 0 to 1, starting one plot before the tile.
fn corner_phases(site: &Site) -> Vec<f32> {
    let window = site.own_window();
    let first_corner = window.first / PLOT_CELLS - 1;
    let plots_across_face = window.span / PLOT_CELLS;
    let mut phases = Vec::with_capacity(CORNERS * CORNERS);
    for y in 0..CORNERS as i32 {
        for x in 0..CORNERS as i32 {
            let place = site.shared_place(first_corner + IVec2::new(x, y), plots_across_face);
            phases.push(random::share(place, site.node.level, GULLY_STREAM));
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
