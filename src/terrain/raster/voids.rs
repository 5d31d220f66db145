//! Tells the voids that are filled from those that are too large for it.

use glam::{IVec2, UVec2};

use super::Grid;
use crate::geo::position_of;

/// An enclosed void of up to this many samples is filled, and drawn as ground.
const SMALL_VOID_SAMPLES: u64 = 1024;
/// Likewise, for one that reaches the raster's edge.
const SMALL_OPEN_VOID_SAMPLES: u64 = 16;
/// Stands for infinity in distances, which are interpolated.
const FAR: f32 = 1e9;

pub struct LargeVoids {
    pub samples: u64,
    /// From each coarse cell to the nearest large void, in cells.
    pub clearance: Grid,
}

/// Coarse cells with voids that touch each other.
struct Region {
    cells: Vec<usize>,
    reaches_edge: bool,
}

impl LargeVoids {
    /// `voids` counts the void samples in each cell of a coarse grid of `size`.
    pub fn find(voids: &[u32], size: UVec2, cell_side: u32) -> Self {
        let mut large = Self { samples: 0, clearance: Grid { size, values: vec![FAR; voids.len()] } };
        let mut seen = vec![false; voids.len()];
        for start in 0..voids.len() {
            if voids[start] == 0 || seen[start] {
                continue;
            }
            let region = flood(start, voids, size, &mut seen);
            let samples: u64 = region.cells.iter().map(|&cell| u64::from(voids[cell])).sum();
            let most_filled = if region.reaches_edge { SMALL_OPEN_VOID_SAMPLES } else { SMALL_VOID_SAMPLES };
            if samples <= most_filled {
                continue;
            }
            large.samples += samples;
            for cell in region.cells {
                let mostly_void = voids[cell] * 2 >= cell_side * cell_side;
                if mostly_void {
                    large.clearance.values[cell] = 0.0;
                }
            }
        }
        spread_distances(&mut large.clearance);
        large
    }
}

/// The index of the cell one `step` from cell `index`, unless that is off the grid.
fn beside(index: usize, step: IVec2, size: UVec2) -> Option<usize> {
    let at = position_of(index, size).checked_add_signed(step)?;
    at.cmplt(size).all().then(|| (at.y * size.x + at.x) as usize)
}

fn flood(start: usize, voids: &[u32], size: UVec2, seen: &mut [bool]) -> Region {
    let mut region = Region { cells: vec![start], reaches_edge: false };
    seen[start] = true;
    let mut visited = 0;
    while let Some(&cell) = region.cells.get(visited) {
        visited += 1;
        for step in [IVec2::X, IVec2::NEG_X, IVec2::Y, IVec2::NEG_Y] {
            let Some(next) = beside(cell, step, size) else {
                region.reaches_edge = true;
                continue;
            };
            if voids[next] > 0 && !seen[next] {
                seen[next] = true;
                region.cells.push(next);
            }
        }
    }
    region
}

/// A chamfer distance transform: one sweep each way, in which a cell learns from the neighbours already passed.
fn spread_distances(grid: &mut Grid) {
    const LATER: [IVec2; 4] = [IVec2::new(1, 0), IVec2::new(-1, 1), IVec2::new(0, 1), IVec2::new(1, 1)];
    let earlier = LATER.map(|step| -step);
    for index in 0..grid.values.len() {
        shorten(grid, index, earlier);
    }
    for index in (0..grid.values.len()).rev() {
        shorten(grid, index, LATER);
    }
}

fn shorten(grid: &mut Grid, index: usize, steps: [IVec2; 4]) {
    for step in steps {
        if let Some(neighbour) = beside(index, step, grid.size) {
            let through = grid.values[neighbour] + step.as_vec2().length();
            grid.values[index] = grid.values[index].min(through);
        }
    }
}
