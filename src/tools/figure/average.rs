//! Antialiasing: where a pixel's samples lie, and their average in linear light.

use std::sync::LazyLock;

use egui::ecolor::{Color32, gamma_u8_from_linear_f32, linear_f32_from_gamma_u8};
use glam::{DVec2, Vec4};
use rayon::prelude::*;

use crate::render::unmultiplied;

const GOLDEN_FRACTION: f64 = 0.618_034;
/// Equal spans of linear light. sRGB codes lie at least 1/3295 apart, so at most one starts within a span.
const SPANS: usize = 4096;

static SRGB: LazyLock<Srgb> = LazyLock::new(Srgb::new);

type Rgba = [u8; 4];
/// Red, green and blue in linear light, times alpha, and alpha.
type Light = [f32; 4];

/// How far each sample lies from the pixel's centre: a Fibonacci lattice whose mean is zero.
pub fn sample_shifts_px(count: u32) -> Vec<DVec2> {
    let spot = |index: f64| DVec2::new(index / f64::from(count), (index * GOLDEN_FRACTION).fract());
    let spots: Vec<DVec2> = (0..count).map(f64::from).map(spot).collect();
    let centre = spots.iter().sum::<DVec2>() / f64::from(count);
    spots.iter().map(|spot| spot - centre).collect()
}

/// The average of frames of one size, which come in batches. Rows are shared among the cores.
pub struct Average {
    width: usize,
    /// Of the batches so far. A single batch needs none, which saves most of the memory traffic.
    sums: Vec<Light>,
    summed_count: usize,
}

impl Average {
    pub fn new(width: usize) -> Self {
        Self { width, sums: Vec::new(), summed_count: 0 }
    }

    /// Takes a batch that is not the last.
    pub fn add(&mut self, batch: &[&[Rgba]]) {
        self.sums.resize(batch[0].len(), [0.0; 4]);
        self.sums.par_chunks_mut(self.width).enumerate().for_each(|(y, sums)| add_row(sums, batch, y));
        self.summed_count += batch.len();
    }

    /// Takes the last batch, and writes the average to `rows`.
    pub fn finish<'a>(self, batch: &[&[Rgba]], rows: impl IndexedParallelIterator<Item = &'a mut [Rgba]>) {
        let count = (self.summed_count + batch.len()) as f32;
        let blank_row = || vec![[0.0; 4]; self.width];
        rows.enumerate().for_each_init(blank_row, |sums, (y, row)| {
            if self.sums.is_empty() {
                sums.fill([0.0; 4]);
            } else {
                sums.copy_from_slice(&self.sums[y * self.width..][..self.width]);
            }
            add_row(sums, batch, y);
            for (pixel, &sum) in row.iter_mut().zip(sums.iter()) {
                *pixel = pixel_of(sum, count);
            }
        });
    }
}

fn add_row(sums: &mut [Light], batch: &[&[Rgba]], y: usize) {
    let width = sums.len();
    for frame in batch {
        for (sum, &pixel) in sums.iter_mut().zip(&frame[y * width..][..width]) {
            *sum = (Vec4::from(*sum) + Vec4::from(light_of(pixel))).into();
        }
    }
}

#[inline]
pub fn light_of(pixel: Rgba) -> Light {
    let linear = &SRGB.linear;
    if let [red, green, blue, u8::MAX] = pixel {
        return [linear[usize::from(red)], linear[usize::from(green)], linear[usize::from(blue)], 1.0];
    }
    let [red, green, blue, alpha] = unmultiplied(pixel);
    let share = f32::from(alpha) / 255.0;
    let [red, green, blue] = [red, green, blue].map(|code| linear[usize::from(code)] * share);
    [red, green, blue, share]
}

/// From the sum of so many lights.
#[inline]
pub fn pixel_of([red, green, blue, alpha]: Light, count: f32) -> Rgba {
    let srgb = &*SRGB;
    let [red, green, blue] = [red, green, blue].map(|sum| srgb.code(sum / alpha.max(f32::MIN_POSITIVE)));
    if alpha == count {
        [red, green, blue, u8::MAX]
    } else {
        Color32::from_rgba_unmultiplied(red, green, blue, (alpha / count * 255.0).round() as u8).to_array()
    }
}

/// The sRGB curve as tables, which give exactly what its formulas do.
struct Srgb {
    /// By code.
    linear: [f32; 256],
    /// By code: the least light that gets a higher one.
    ends: [f32; 256],
    /// By span: the code at its start.
    first_codes: [u8; SPANS],
}

impl Srgb {
    fn new() -> Self {
        Self {
            linear: std::array::from_fn(|code| linear_f32_from_gamma_u8(code as u8)),
            ends: std::array::from_fn(|code| least_light_above(code as u8)),
            first_codes: std::array::from_fn(|span| gamma_u8_from_linear_f32(span as f32 / SPANS as f32)),
        }
    }

    #[inline]
    fn code(&self, light: f32) -> u8 {
        let span = (light * SPANS as f32).min((SPANS - 1) as f32) as u16;
        let first_code = self.first_codes[usize::from(span)];
        first_code + u8::from(light >= self.ends[usize::from(first_code)])
    }
}

/// Bisects the bits of positive floats, which are in the same order as their values.
fn least_light_above(code: u8) -> f32 {
    let mut below = 0;
    let mut above = f32::INFINITY.to_bits();
    while above - below > 1 {
        let middle = u32::midpoint(below, above);
        if gamma_u8_from_linear_f32(f32::from_bits(middle)) > code {
            above = middle;
        } else {
            below = middle;
        }
    }
    f32::from_bits(above)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tables_give_what_the_formula_gives() {
        let spread = (0..=1.1f32.to_bits()).step_by(1009).map(f32::from_bits);
        let at_steps = SRGB.ends[..255].iter().flat_map(|end| [end.next_down(), *end, end.next_up()]);
        for light in spread.chain(at_steps) {
            assert_eq!(SRGB.code(light), gamma_u8_from_linear_f32(light), "{light}");
        }
    }

    #[test]
    fn frames_average_in_linear_light_however_they_are_batched() {
        let black_first: &[Rgba] = &[[0, 0, 0, 255], [10, 100, 200, 255]];
        let white_first: &[Rgba] = &[[255, 255, 255, 255], [10, 100, 200, 255]];
        let frames = [black_first, black_first, white_first, white_first];
        for early_count in 0..frames.len() {
            let mut average = Average::new(1);
            for frame in &frames[..early_count] {
                average.add(&[frame]);
            }
            let mut pixels = [[0; 4]; 2];
            average.finish(&frames[early_count..], pixels.par_chunks_mut(1));
            assert_eq!(pixels, [[188, 188, 188, 255], [10, 100, 200, 255]]);
        }
    }
}
