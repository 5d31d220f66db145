//! How far a mesh with the cells of each tile level lies from the true surface.

use crate::constants::TILE_BITS;
use crate::scene::Interpolation;
use crate::terrain::{Description, Tail, invented_error_m, invented_relief_m};

/// Twist and bend are measured at their peak in a cell, and most of the cell has less. The share was fitted together
/// with `ranges::SHARE_OF_TAIL`.
const SHARE_OF_PEAK: f64 = 0.9;

/// The error that only 1% of the rough ground exceeds. A negative `level` strides through the root tiles, and one
/// past the deepest splits their cells.
pub fn tail_error_m(description: &Description, level: i32) -> f64 {
    if level < 0 {
        let stride_error_m = tail_of(description, 0).stride_errors_m[(-level - 1) as usize];
        return stride_error_m.hypot(tail_error_m(description, 0));
    }
    let terrain = &description.terrain;
    let mut against_finer_data_m = 0.0;
    if level < terrain.deepest_data_level.into() {
        // The errors of successive levels are nearly independent, so they add as squares.
        against_finer_data_m = tail_of(description, level).error_m.hypot(tail_error_m(description, level + 1));
    }
    let mut invented_m = 0.0;
    if level >= description.terrain.base_level.into() {
        invented_m = invented_error_m(&terrain.shape.faces, terrain.cell_size_m(level), terrain.detail);
    }
    against_finer_data_m.max(within_cells_m(description, level).hypot(invented_m))
}

/// Of a level that has data.
fn tail_of(description: &Description, level: i32) -> Tail {
    description.levels[level as usize].tail_or_estimate(description.stride_errors_m)
}

/// Between its finest samples the surface is curved, and each halving of the mesh quarters the error of that.
fn within_cells_m(description: &Description, level: i32) -> f64 {
    let mut worst_m: f64 = 0.0;
    for data_level in
        i32::from(description.terrain.base_level)..=level.min(description.terrain.deepest_data_level.into())
    {
        let measured = tail_of(description, data_level);
        let bend_m = if description.interpolation == Interpolation::Cubic { measured.bend_m } else { 0.0 };
        worst_m = worst_m.max(measured.twist_m.hypot(bend_m) * SHARE_OF_PEAK * 0.25f64.powi(level - data_level));
    }
    worst_m
}

/// No box that selection measures to, for a node `cells` wide at a tile level, is taller than this.
pub fn greatest_relief_m(description: &Description, level: i32, cells: u32) -> f64 {
    let terrain = &description.terrain;
    // The relief of such a node in the tiles of some level.
    let relief_in_m = |tile_level: i32| {
        let data_level = tile_level.clamp(0, terrain.deepest_data_level.into());
        let data_cells = f64::from(cells) * 2f64.powi(data_level - level);
        let reliefs_m = &description.levels[data_level as usize].relief_m;
        let depth_in_tile = (f64::from(TILE_BITS) - data_cells.log2()).clamp(0.0, (reliefs_m.len() - 1) as f64);
        // Inside a cell the slope is bounded, so relief shrinks with the node.
        f64::from(reliefs_m[depth_in_tile as usize]) * (2.0 * data_cells).min(1.0)
    };
    // The farthest that a level lies from the next.
    let gap_m = |tile_level: i32| {
        let measured = usize::try_from(tile_level).ok().and_then(|index| description.levels.get(index));
        measured.map_or(0.0, |measured| measured.max_error_m)
    };
    // A box holds the node's own level and the one on either side.
    let levels_in_box = [level - 1, level, level + 1, (level + 1).min(description.terrain.base_level.into())];
    let measured_m = levels_in_box.map(relief_in_m).into_iter().fold(0.0, f64::max);
    let node_size_m = terrain.cell_size_m(level) * f64::from(cells);
    let invented_m = invented_relief_m(node_size_m, terrain.detail);
    measured_m + gap_m(level - 1) + gap_m(level) + invented_m
}
