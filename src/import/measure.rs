//! Measures how far each level's triangles lie from finer data. The `error` range rule rests on this.

use glam::USizeVec2;

use super::reduce::{Planes, WINDOW, WINDOW_MARGIN};
use crate::tiles::{CELLS, SAMPLES, sample_index};

/// The share of errors that the "typical" one exceeds.
const TYPICAL_SHARE: f64 = 0.95;
/// Errors are weighted by the mean of their block, which has this many samples a side.
const BLOCK: usize = 32;
/// Keeps a float's exponent and four bits more, so bins are 4% wide.
const BIN_SHIFT: u32 = 19;

/// Errors, each weighted by the mean error around it. Sea or plains added to a map then change nothing,
/// and the result holds for a view that shows only the rough parts.
#[derive(Clone)]
pub struct Errors {
    weights: Vec<f64>,
    pub max_m: f32,
}

impl Default for Errors {
    fn default() -> Self {
        Self { weights: vec![0.0; 1 << (31 - BIN_SHIFT)], max_m: 0.0 }
    }
}

impl Errors {
    /// Adds `error_m(x, y)` over `size` samples, on every `row_step`th row. NaN is left out.
    fn add(&mut self, size: USizeVec2, row_step: usize, error_m: impl Fn(usize, usize) -> f32) {
        let mut block = Vec::with_capacity(BLOCK * BLOCK);
        for (left, bottom) in (0..size.y).step_by(BLOCK).flat_map(|y| (0..size.x).step_by(BLOCK).map(move |x| (x, y))) {
            block.clear();
            for y in (bottom..(bottom + BLOCK).min(size.y)).step_by(row_step) {
                block.extend(
                    (left..(left + BLOCK).min(size.x)).map(|x| error_m(x, y).abs()).filter(|error| *error > 0.0),
                );
            }
            let weight = f64::from(block.iter().sum::<f32>());
            for error in &block {
                self.weights[(error.to_bits() >> BIN_SHIFT) as usize] += weight;
                self.max_m = self.max_m.max(*error);
            }
        }
    }

    pub fn merge(&mut self, other: &Self) {
        // Whole numbers add exactly, so the order in which threads finish changes nothing.
        self.weights.iter_mut().zip(&other.weights).for_each(|(sum, weight)| *sum += (weight * 16.0).ceil());
        self.max_m = self.max_m.max(other.max_m);
    }

    pub fn typical_m(&self) -> f64 {
        let mut left = self.weights.iter().sum::<f64>() * TYPICAL_SHARE;
        let bin = self.weights.iter().position(|weight| {
            left -= weight;
            left <= 0.0
        });
        f32::from_bits((bin.unwrap_or(0) as u32 + 1) << BIN_SHIFT).min(self.max_m).into()
    }
}

/// The two triangles of a cell, whose diagonal runs from its first corner as the patch grid's does.
fn triangles([h00, h10, h01, h11]: [f32; 4], x: f32, y: f32) -> f32 {
    if x > y { h00 + (h10 - h00) * x + (h11 - h10) * y } else { h00 + (h01 - h00) * y + (h11 - h01) * x }
}

fn cell(samples_m: &[f32], x: usize, y: usize, stride: usize) -> [f32; 4] {
    let at = sample_index(x, y);
    [at, at + stride, at + stride * SAMPLES, at + stride * (SAMPLES + 1)].map(|at| samples_m[at])
}

/// One tile's samples, of which `cells` each way lie inside the terrain.
pub struct Measured<'a> {
    pub samples_m: &'a [f32],
    pub cells: USizeVec2,
    /// Large levels are measured on some of their rows. Odd, so that rows of both kinds count.
    pub row_step: usize,
}

impl Measured<'_> {
    /// From the triangles to the next level's samples, where it has any.
    pub fn against_finer(&self, window: &Planes) -> Errors {
        let mut errors = Errors::default();
        errors.add(self.cells * 2, self.row_step, |x, y| {
            let at = (y + WINDOW_MARGIN) * WINDOW + x + WINDOW_MARGIN;
            let coarse_m = triangles(cell(self.samples_m, x / 2, y / 2, 1), (x % 2) as f32 * 0.5, (y % 2) as f32 * 0.5);
            window.channels[0][at] - coarse_m
        });
        errors
    }

    /// From triangles that use every `stride`th sample to all the samples.
    pub fn against_stride(&self, stride: usize) -> Errors {
        let mut errors = Errors::default();
        errors.add((self.cells + 1).min(USizeVec2::splat(CELLS)), 1, |x, y| {
            let corners = cell(self.samples_m, x - x % stride, y - y % stride, stride);
            self.samples_m[sample_index(x, y)]
                - triangles(corners, (x % stride) as f32 / stride as f32, (y % stride) as f32 / stride as f32)
        });
        errors
    }

    pub fn twist(&self) -> Errors {
        let mut errors = Errors::default();
        errors.add(self.cells, self.row_step, |x, y| {
            let [h00, h10, h01, h11] = cell(self.samples_m, x, y, 1);
            (h00 - h10 - h01 + h11) / 4.0
        });
        errors
    }

    pub fn bend(&self) -> Errors {
        let mut errors = Errors::default();
        errors.add(self.cells, self.row_step, |x, y| {
            let (at, h) = (sample_index(x, y), self.samples_m);
            (h[at - 1] + h[at + 1] + h[at - SAMPLES] + h[at + SAMPLES] - 4.0 * h[at]) / 8.0
        });
        errors
    }
}
