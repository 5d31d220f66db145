//! How large invented relief is, for those who must know before any of it is made.

use super::site::body_of;
use crate::geo::{Body, Shape};

/// The error of triangles with cells of one size, as a share of that size.
struct Knot {
    cell_m: f64,
    error_cells: f64,
}

/// Fitted to the 99th percentile on the canyon walls and crater fields of the built-in Mars, finest first. Whatever
/// changes the relief changes these, and a test notices.
const KNOTS: [Knot; 9] = [
    // Nothing finer is invented, and only the curves of ripples are left.
    Knot { cell_m: 0.01, error_cells: 0.03 },
    // Ripples and roughness.
    Knot { cell_m: 0.08, error_cells: 0.09 },
    Knot { cell_m: 0.32, error_cells: 0.17 },
    // Ledges.
    Knot { cell_m: 1.3, error_cells: 0.31 },
    Knot { cell_m: 10.0, error_cells: 0.32 },
    // Gullies and craters at their fullest.
    Knot { cell_m: 160.0, error_cells: 0.32 },
    Knot { cell_m: 650.0, error_cells: 0.27 },
    // Both fade out.
    Knot { cell_m: 2600.0, error_cells: 0.11 },
    Knot { cell_m: 10_000.0, error_cells: 0.05 },
];

/// Fitted to the judge's errors in views of the built-in Moon, which is covered in craters of every size.
const LUNAR_KNOTS: [Knot; 7] = [
    Knot { cell_m: 0.01, error_cells: 0.03 },
    Knot { cell_m: 0.02, error_cells: 0.1 },
    Knot { cell_m: 0.08, error_cells: 0.45 },
    Knot { cell_m: 0.16, error_cells: 0.54 },
    Knot { cell_m: 650.0, error_cells: 0.54 },
    Knot { cell_m: 2600.0, error_cells: 0.11 },
    Knot { cell_m: 10_000.0, error_cells: 0.05 },
];

/// All the invented relief in a node spans this share of its size at most. It is a generous estimate.
const RELIEF_PER_SIZE: f64 = 0.64;

/// How far a level's triangles lie from all the relief that is invented below it; 1% of rough ground lies farther.
pub fn invented_error_m(shape: &Shape, cell_m: f64, strength: f64) -> f64 {
    let knots: &[Knot] = if body_of(shape) == Body::Moon { &LUNAR_KNOTS } else { &KNOTS };
    cell_m * strength * error_cells(knots, cell_m)
}

/// From the lowest to the highest point of what is invented in a node.
pub fn invented_relief_m(node_size_m: f64, strength: f64) -> f64 {
    node_size_m * strength * RELIEF_PER_SIZE
}

/// Between knots it changes by the same amount with each halving of the cell; past the ends it stays.
fn error_cells(knots: &[Knot], cell_m: f64) -> f64 {
    let passed = knots.partition_point(|knot| knot.cell_m <= cell_m).clamp(1, knots.len() - 1);
    let finer = &knots[passed - 1];
    let coarser = &knots[passed];
    let share = (cell_m / finer.cell_m).log2() / (coarser.cell_m / finer.cell_m).log2();
    finer.error_cells + (coarser.error_cells - finer.error_cells) * share.clamp(0.0, 1.0)
}

#[cfg(test)]
mod tests {
    use glam::DVec2;

    use super::super::add_relief;
    use super::*;
    use crate::geo::Node;
    use crate::scene::Interpolation;
    use crate::terrain::tile::heights::{CELLS, SAMPLES, sample_index};
    use crate::terrain::tile::subdivide::quadrant_start;
    use crate::terrain::tile::subdivide::subdivide;

    /// As on the built-in Mars, where its data ends.
    const ROOT_CELL_M: f64 = 10_419.0;
    const OCTAVES: u8 = 18;
    const WALL_SLOPE: f64 = 0.15;

    /// The 99th percentile of the distance from a tile's samples to its parent's triangles.
    fn octave_error_m(samples_m: &[f32], under_tile_m: &[f32]) -> f64 {
        let mut errors_m = Vec::new();
        for y in 0..CELLS {
            for x in 0..CELLS {
                // Each sample lies on a corner of a triangle, or halfway along an edge.
                let from_m = under_tile_m[sample_index(x / 2, y / 2)];
                let to_m = under_tile_m[sample_index(x.div_ceil(2), y.div_ceil(2))];
                errors_m.push((samples_m[sample_index(x, y)] - (from_m + to_m) / 2.0).abs());
            }
        }
        errors_m.sort_unstable_by(f32::total_cmp);
        errors_m[errors_m.len() * 99 / 100].into()
    }

    #[test]
    fn the_stated_error_follows_each_octave_on_a_canyon_wall() {
        let shape = Shape::Plane { root_size_m: DVec2::splat(ROOT_CELL_M * CELLS as f64), extent_uv: DVec2::ONE };
        let wall_m = |index: usize| ((index % SAMPLES) as f64 * ROOT_CELL_M * WALL_SLOPE) as f32;
        let mut parent_m: Vec<f32> = (0..SAMPLES * SAMPLES).map(wall_m).collect();
        let mut node = Node::root(0);
        let mut cell_m = ROOT_CELL_M;
        for _ in 0..OCTAVES {
            node = node.child(0);
            let under_tile_m = &parent_m[quadrant_start(node.quadrant())..];
            let mut samples_m = subdivide(under_tile_m, SAMPLES, Interpolation::Cubic);
            let refinement = crate::terrain::Refinement { interpolation: Interpolation::Cubic, detail: 1.0 };
            add_relief(&mut samples_m, &parent_m, &shape, node, refinement, 0);

            // The stated error also holds the finer octaves, and steeper walls.
            let share = octave_error_m(&samples_m, under_tile_m) / invented_error_m(&shape, cell_m, 1.0);
            assert!((0.2..1.2).contains(&share), "under cells of {cell_m} m, an octave has {share} of it");
            parent_m = samples_m;
            cell_m /= 2.0;
        }
    }
}
