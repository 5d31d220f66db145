//! How far a mesh with the cells of each tile level lies from the true surface.

use crate::scene::Interpolation;
use crate::tiles::{Manifest, Refinement, invented_error_m};

/// Twist and bend are measured at their peak in a cell; most of the cell has less.
const SHARE_OF_PEAK: f64 = 0.6;

/// The typical error in metres. A negative `level` strides through the root tiles, and one past the
/// deepest splits their cells.
pub fn typical_error_m(manifest: &Manifest, refinement: Refinement, level: i32) -> f64 {
    if level < 0 {
        return manifest.stride_errors_m[(-level - 1) as usize].hypot(typical_error_m(manifest, refinement, 0));
    }
    let stored = (i32::from(manifest.base_level)..=level).zip(&manifest.levels[manifest.base_level.into()..]);
    let within_cells_m = stored.map(|(coarser, measured)| {
        let bend_m = if refinement.interpolation == Interpolation::Cubic { measured.bend_m } else { 0.0 };
        measured.twist_m.hypot(bend_m) * SHARE_OF_PEAK * 0.25f64.powi(level - coarser)
    });
    let within_cells_m = within_cells_m.fold(0.0, f64::max);
    let invented_m = if level < manifest.base_level.into() {
        0.0
    } else {
        invented_error_m(manifest.cell_size_m(level), refinement.detail)
    };
    // The errors of successive levels are nearly independent, so they add as squares.
    let finer_m = match manifest.levels.get(level as usize) {
        Some(measured) if level < manifest.deepest_level().into() => {
            measured.error_m.hypot(typical_error_m(manifest, refinement, level + 1))
        }
        _ => 0.0,
    };
    finer_m.max(within_cells_m.hypot(invented_m))
}

/// No box that selection measures to, for a node `cells` wide at a tile level, is taller than this.
pub fn greatest_relief_m(manifest: &Manifest, refinement: Refinement, level: i32, cells: u32) -> f64 {
    // A box holds the node's own level and the one on either side.
    let relief_m = |of_level: i32| {
        let stored = of_level.clamp(0, manifest.deepest_level().into());
        let own_cells = f64::from(cells) * 2f64.powi(stored - level);
        let measured = &manifest.levels[stored as usize].relief_m;
        let depth = (8.0 - own_cells.log2()).clamp(0.0, 5.0) as usize;
        // Inside a cell the slope is bounded, so relief shrinks with the node.
        f64::from(measured[depth]) * (2.0 * own_cells).min(1.0)
    };
    let apart_m = |of_level: i32| {
        usize::try_from(of_level)
            .ok()
            .and_then(|at| manifest.levels.get(at))
            .map_or(0.0, |measured| measured.max_error_m)
    };
    let invented_m = 8.0 * invented_error_m(manifest.cell_size_m(level) * f64::from(cells), refinement.detail);
    let base = i32::from(manifest.base_level);
    let own_m = [level - 1, level, level + 1, (level + 1).min(base)].map(relief_m).into_iter().fold(0.0, f64::max);
    own_m + apart_m(level - 1) + apart_m(level) + invented_m
}
