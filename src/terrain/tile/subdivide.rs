//! Doubles the resolution of a quadrant of a tile.

use super::heights::{APRON, CELLS, SAMPLES};
use crate::scene::Interpolation;
/// Samples along the part of a parent that a child and its apron depend on.
pub const COARSE: usize = CELLS / 2 + 1 + 2 * APRON;

/// Where that part starts in the parent's samples.
pub fn quadrant_start(quadrant: usize) -> usize {
    let column = (quadrant & 1) * (CELLS / 2);
    let row = (quadrant >> 1) * (CELLS / 2);
    row * SAMPLES + column
}

/// Doubles the resolution of `COARSE` x `COARSE` samples whose rows lie `stride` apart.
///
/// Cubic is the four-point scheme of Dubuc (1986), whose limit is smooth. Under either scheme a
/// sample on a tile's edge depends on that edge alone, so neighbours agree on it, also across faces.
pub fn subdivide(coarse: &[f32], stride: usize, interpolation: Interpolation) -> Vec<f32> {
    let bulge = if interpolation == Interpolation::Cubic { 1.0 / 16.0 } else { 0.0 };
    let wide = double_columns(coarse, stride, bulge);
    double_rows(&wide, bulge)
}

/// The sample halfway from `b` to `c`, of four in a line.
#[inline]
fn middle(a: f32, b: f32, c: f32, d: f32, bulge: f32) -> f32 {
    (b + c) * 0.5 + ((b - a) + (c - d)) * bulge
}

/// Gives `COARSE` rows of `SAMPLES`. The first and last column only shape the curve.
fn double_columns(coarse: &[f32], stride: usize, bulge: f32) -> Vec<f32> {
    let mut wide = vec![0.0; COARSE * SAMPLES];
    for (y, wide_row) in wide.chunks_exact_mut(SAMPLES).enumerate() {
        let row = &coarse[y * stride..][..COARSE];
        for (pair, near) in wide_row.chunks_exact_mut(2).zip(row.windows(4)) {
            pair[0] = near[1];
            pair[1] = middle(near[0], near[1], near[2], near[3], bulge);
        }
        wide_row[SAMPLES - 1] = row[COARSE - 2];
    }
    wide
}

/// Gives `SAMPLES` rows. The first and last row of `wide` only shape the curve.
fn double_rows(wide: &[f32], bulge: f32) -> Vec<f32> {
    let row = |y: usize| &wide[y * SAMPLES..][..SAMPLES];
    let mut fine = Vec::with_capacity(SAMPLES * SAMPLES);
    for y in 1..COARSE - 2 {
        let [a, b, c, d] = [row(y - 1), row(y), row(y + 1), row(y + 2)];
        fine.extend_from_slice(b);
        fine.extend((0..SAMPLES).map(|x| middle(a[x], b[x], c[x], d[x], bulge)));
    }
    fine.extend_from_slice(row(COARSE - 2));
    fine
}
