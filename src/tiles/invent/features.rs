//! Craters and rocks: round features, at most one to each square plot of a tile.

use std::ops::Range;

use glam::{IVec2, Vec2};

use super::random::{self, CRATER_STREAMS, ROCK_STREAMS};
use super::site::Site;
use crate::geo::Node;
use crate::tiles::{APRON, CELLS, sample_index};

/// The sizes of cell that get craters. Larger craters would be mistaken for real ones.
const CRATER_CELLS_M: Range<f32> = 0.5..1400.0;
const CRATER_PLOT_CELLS: usize = 32;
/// A small, fresh crater's depth, in radii.
const CRATER_DEPTH_RADII: f32 = 0.34;
/// The rim's height, in depths.
const RIM_HEIGHT: f32 = 0.25;
/// How far the rim's outer slope runs, and so how far from its centre a crater ends; both in radii.
const RIM_WIDTH_RADII: f32 = 0.7;
const CRATER_REACH_RADII: f32 = 1.7;

/// The sizes of cell that get rocks.
const ROCK_CELLS_M: Range<f32> = 0.0..0.7;
const ROCK_PLOT_CELLS: usize = 16;
/// In cells of this size or less, every plot has a rock.
const ROCKS_EVERYWHERE_CELL_M: f32 = 0.035;

pub fn add_craters(samples_m: &mut [f32], site: &Site, strength: f32) {
    let cell = Cell::of(site);
    if !CRATER_CELLS_M.contains(&cell.size_m) {
        return;
    }
    // Large craters outlast small ones.
    let chance = (0.1 + cell.size_m / 200.0).min(0.5);
    scatter(site.node, CRATER_PLOT_CELLS, CRATER_STREAMS, chance, |feature| {
        let radius_cells = 3.0 + 5.0 * feature.width * feature.width;
        let bowl_depth_m = CRATER_DEPTH_RADII * radius_cells * cell.size_m;
        // Large craters slump, and most have partly filled.
        let slumped_depth_m = 9.0 * (radius_cells * cell.size_m).sqrt();
        let freshness = 0.12 + 0.88 * feature.height.powi(3);
        let depth_m = bowl_depth_m.min(slumped_depth_m) * freshness;
        let profile_m = |share: f32| crater_profile(share * CRATER_REACH_RADII) * depth_m * strength;
        feature.stamp(samples_m, radius_cells * CRATER_REACH_RADII, cell.stretch, profile_m);
    });
}

/// A bowl of depth 1 inside a raised rim.
fn crater_profile(distance_radii: f32) -> f32 {
    if distance_radii < 1.0 {
        return distance_radii.powf(2.5) - 1.0 + RIM_HEIGHT;
    }
    let up_the_rim = (CRATER_REACH_RADII - distance_radii) / RIM_WIDTH_RADII;
    RIM_HEIGHT * up_the_rim.powi(2)
}

pub fn add_rocks(samples_m: &mut [f32], site: &Site, strength: f32) {
    let cell = Cell::of(site);
    if !ROCK_CELLS_M.contains(&cell.size_m) {
        return;
    }
    let chance = (ROCKS_EVERYWHERE_CELL_M / cell.size_m).powf(1.2);
    // Several rounds, so that rocks can cluster.
    for streams in ROCK_STREAMS {
        scatter(site.node, ROCK_PLOT_CELLS, streams, chance, |feature| {
            let radius_cells = 1.2 + 3.0 * feature.width.powi(4);
            let height_radii = 0.2 + 0.4 * feature.height;
            let height_m = radius_cells * cell.size_m * height_radii * strength;
            // The lower bits of the two random shares serve as two more, which make the rock oval.
            let squash = Vec2::new((feature.width * 64.0).fract(), (feature.height * 64.0).fract());
            let stretch = cell.stretch * (1.0 + 0.5 * squash);
            let profile_m = |share: f32| (1.0 - share.powi(4)) * height_m;
            feature.stamp(samples_m, radius_cells, stretch, profile_m);
        });
    }
}

/// The cell that features are measured in.
struct Cell {
    /// Its shorter side.
    size_m: f32,
    /// Both sides over the shorter one. It keeps features round on the ground.
    stretch: Vec2,
}

impl Cell {
    fn of(site: &Site) -> Self {
        let sides_m = site.middle_cell_m();
        let size_m = sides_m.min_element();
        Self { size_m, stretch: sides_m / size_m }
    }
}

/// A plot, and the random shares from 0 to 1 that place and shape its feature.
struct Feature {
    /// In cells from the tile's corner.
    plot_corner: Vec2,
    plot_cells: f32,
    place: Vec2,
    width: f32,
    height: f32,
}

/// Gives a `chance` of the tile's plots one feature each.
fn scatter(node: Node, plot_cells: usize, first_stream: u32, chance: f32, mut add: impl FnMut(Feature)) {
    let plots_across = (CELLS / plot_cells) as i32;
    for y in 0..plots_across {
        for x in 0..plots_across {
            let plot = IVec2::new(x, y);
            let on_face = node.xy().as_ivec2() * plots_across + plot;
            let place = [on_face.x, on_face.y, node.face.into()];
            let draw = |number: u32| random::share(place, node.level, first_stream + number);
            if draw(0) < chance {
                add(Feature {
                    plot_corner: plot.as_vec2() * plot_cells as f32,
                    plot_cells: plot_cells as f32,
                    place: Vec2::new(draw(1), draw(2)),
                    width: draw(3),
                    height: draw(4),
                });
            }
        }
    }
}

impl Feature {
    /// Keeps the feature inside its plot, and so out of every neighbour's apron.
    fn centre(&self, reach_cells: f32) -> Vec2 {
        let margin = reach_cells + APRON as f32;
        let room = self.plot_cells - 2.0 * margin;
        self.plot_corner + margin + self.place * room
    }

    /// Adds a round `profile_m`, a function of the share of the reach from the centre.
    fn stamp(&self, samples_m: &mut [f32], reach_cells: f32, stretch: Vec2, profile_m: impl Fn(f32) -> f32) {
        let centre = self.centre(reach_cells);
        let low = (centre - reach_cells).ceil().as_uvec2();
        let high = (centre + reach_cells).floor().as_uvec2();
        for y in low.y..=high.y {
            for x in low.x..=high.x {
                let offset = Vec2::new(x as f32, y as f32) - centre;
                let share = (offset * stretch).length() / reach_cells;
                if share < 1.0 {
                    samples_m[sample_index(x as usize, y as usize)] += profile_m(share);
                }
            }
        }
    }
}
