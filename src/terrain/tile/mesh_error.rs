//! Measures how far each level's triangles lie from finer data. The `error` range rule rests on this.

use glam::USizeVec2;

use super::heights::{CELLS, SAMPLES, sample_index};
use crate::terrain::bake::reduce::{Planes, WINDOW, WINDOW_MARGIN};

/// The share of errors that the "typical" one exceeds.
const TYPICAL_SHARE: f64 = 0.95;
/// The share that the "tail" exceeds, which is the share of pixels that `lod.pixel_error` speaks for.
const TAIL_SHARE: f64 = 0.99;
/// Errors are weighted by the mean of their block, which has this many samples a side.
const BLOCK: usize = 32;
/// Keeps a float's exponent and four bits more, so bins are 4% wide.
const BIN_SHIFT: u32 = 19;
/// Enough for every float without a sign.
const BINS: usize = 1 << (31 - BIN_SHIFT);
/// Merged weights count whole steps, with this many to the metre.
const WEIGHT_STEPS: f64 = 16.0;

/// Errors, each weighted by the mean error around it. Sea or plains added to a map then change nothing,
/// and the result holds for a view that shows only the rough parts.
#[derive(Clone)]
pub struct Errors {
    /// A histogram, indexed by the leading bits of an error.
    weights: Vec<f64>,
    pub max_m: f32,
}

impl Default for Errors {
    fn default() -> Self {
        Self { weights: vec![0.0; BINS], max_m: 0.0 }
    }
}

impl Errors {
    /// Gathers `error_m(x, y)` over `size` samples, on every `row_step`th row.
    pub fn gather(size: USizeVec2, row_step: usize, error_m: impl Fn(usize, usize) -> f32) -> Self {
        let mut errors = Self::default();
        let mut block_m = Vec::with_capacity(BLOCK * BLOCK);
        for bottom in (0..size.y).step_by(BLOCK) {
            let top = (bottom + BLOCK).min(size.y);
            for left in (0..size.x).step_by(BLOCK) {
                let right = (left + BLOCK).min(size.x);
                block_m.clear();
                for y in (bottom..top).step_by(row_step) {
                    for x in left..right {
                        let size_m = error_m(x, y).abs();
                        // Also leaves out NaN, which marks missing data.
                        if size_m > 0.0 {
                            block_m.push(size_m);
                        }
                    }
                }
                errors.add_block(&block_m);
            }
        }
        errors
    }

    fn add_block(&mut self, block_m: &[f32]) {
        let weight = f64::from(block_m.iter().sum::<f32>());
        for &error_m in block_m {
            let bin = (error_m.to_bits() >> BIN_SHIFT) as usize;
            self.weights[bin] += weight;
            self.max_m = self.max_m.max(error_m);
        }
    }

    /// Adds one tile's errors to those of its level.
    pub fn merge(&mut self, other: &Self) {
        for (sum, weight) in self.weights.iter_mut().zip(&other.weights) {
            // Whole numbers add exactly, so the order in which threads finish changes nothing.
            *sum += (weight * WEIGHT_STEPS).ceil();
        }
        self.max_m = self.max_m.max(other.max_m);
    }

    /// The sum of all errors, each weighted. It ranks places by their roughness.
    pub fn weight(&self) -> f64 {
        self.weights.iter().sum()
    }

    pub fn typical_m(&self) -> f64 {
        self.percentile_m(TYPICAL_SHARE)
    }

    pub fn tail_m(&self) -> f64 {
        self.percentile_m(TAIL_SHARE)
    }

    /// The error that `share` of the weight lies under.
    fn percentile_m(&self, share: f64) -> f64 {
        let next_bin = self.percentile_bin(share) as u32 + 1;
        let top_of_bin_m = f32::from_bits(next_bin << BIN_SHIFT);
        f64::from(top_of_bin_m.min(self.max_m))
    }

    fn percentile_bin(&self, share: f64) -> usize {
        let mut weight_left = self.weights.iter().sum::<f64>() * share;
        for (bin, weight) in self.weights.iter().enumerate() {
            weight_left -= weight;
            if weight_left <= 0.0 {
                return bin;
            }
        }
        0
    }
}

/// The heights at a cell's corners, named by their x and y.
pub struct Cell {
    pub h00: f32,
    pub h10: f32,
    pub h01: f32,
    pub h11: f32,
}

impl Cell {
    /// The cell that starts at sample `x`, `y` and is `stride` samples wide.
    #[inline]
    fn at(samples_m: &[f32], x: usize, y: usize, stride: usize) -> Self {
        let south = sample_index(x, y);
        let north = south + stride * SAMPLES;
        Self {
            h00: samples_m[south],
            h10: samples_m[south + stride],
            h01: samples_m[north],
            h11: samples_m[north + stride],
        }
    }

    /// The height of its two triangles, whose diagonal runs from its first corner as the patch grid's does.
    #[inline]
    pub fn triangles_m(self, x: f32, y: f32) -> f32 {
        let Self { h00, h10, h01, h11 } = self;
        if x > y { h00 + (h10 - h00) * x + (h11 - h10) * y } else { h00 + (h01 - h00) * y + (h11 - h01) * x }
    }

    /// From its two triangles to its bilinear surface, at its middle.
    #[inline]
    pub fn twist_m(self) -> f32 {
        (self.h00 - self.h10 - self.h01 + self.h11) / 4.0
    }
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
        Errors::gather(self.cells * 2, self.row_step, |x, y| {
            window.channels[0][(y + WINDOW_MARGIN) * WINDOW + x + WINDOW_MARGIN] - self.between_samples_m(x, y)
        })
    }

    /// The height of the triangles at column `x` and row `y` of the next level.
    #[inline]
    pub fn between_samples_m(&self, x: usize, y: usize) -> f32 {
        Cell::at(self.samples_m, x / 2, y / 2, 1).triangles_m((x % 2) as f32 * 0.5, (y % 2) as f32 * 0.5)
    }

    /// From triangles that use every `stride`th sample to all the samples.
    pub fn against_stride(&self, stride: usize) -> Errors {
        let samples = (self.cells + 1).min(USizeVec2::splat(CELLS));
        Errors::gather(samples, 1, |x, y| {
            let within_x = x % stride;
            let within_y = y % stride;
            let cell = Cell::at(self.samples_m, x - within_x, y - within_y, stride);
            let coarse_m = cell.triangles_m(within_x as f32 / stride as f32, within_y as f32 / stride as f32);
            self.samples_m[sample_index(x, y)] - coarse_m
        })
    }

    /// From each cell's two triangles to its bilinear surface, at its middle.
    pub fn twist(&self) -> Errors {
        Errors::gather(self.cells, self.row_step, |x, y| Cell::at(self.samples_m, x, y, 1).twist_m())
    }

    /// From straight edges to a smooth curve through the samples: a parabola leaves its chord by an eighth of
    /// its second difference.
    pub fn bend(&self) -> Errors {
        let heights = self.samples_m;
        Errors::gather(self.cells, self.row_step, |x, y| {
            let at = sample_index(x, y);
            let around = heights[at - 1] + heights[at + 1] + heights[at - SAMPLES] + heights[at + SAMPLES];
            (around - 4.0 * heights[at]) / 8.0
        })
    }
}

/// The steps through a root's samples whose errors are measured.
pub const STRIDES: [usize; 4] = [2, 4, 8, 16];
