//! A raster's own values between its samples.

use anyhow::Result;
use glam::{DVec2, UVec2};

use super::raster::Raster;
use super::sample_box::SampleBox;

/// A position this close to a sample is that sample, but for the rounding of coordinates.
const SNAP: f64 = 1e-6;
/// One window is read for several positions if it has at most this many samples for each.
const MOST_SAMPLES_A_POSITION: f64 = 32.0;

impl Raster {
    /// At a column and row, bilinear between samples. NaN if the nearest sample is a void.
    pub fn height_at(&self, sample: DVec2) -> Result<f32> {
        Ok(self.heights_at(&[sample])?[0])
    }

    /// The same for many. It is quickest where each lies near the one before.
    pub fn heights_at(&self, samples: &[DVec2]) -> Result<Vec<f32>> {
        let snapped = |along: f64| if (along - along.round()).abs() < SNAP { along.round() } else { along };
        let positions: Vec<DVec2> = samples.iter().map(|sample| sample.map(snapped)).collect();
        let mut heights_m = vec![f32::NAN; samples.len()];
        self.interpolate(&positions, &mut heights_m)?;
        for (height_m, &sample) in heights_m.iter_mut().zip(samples) {
            if let Some(value) = self.reader.original_at(sample)? {
                *height_m = self.scaled(value);
            }
        }
        Ok(heights_m)
    }

    fn interpolate(&self, positions: &[DVec2], heights_m: &mut [f32]) -> Result<()> {
        let Some(bounds) = SampleBox::around(positions) else { return Ok(()) };
        let corner = bounds.low.floor();
        let size = bounds.high.floor() - corner + 2.0;
        if size.element_product() > MOST_SAMPLES_A_POSITION * positions.len() as f64 {
            let half = positions.len() / 2;
            self.interpolate(&positions[..half], &mut heights_m[..half])?;
            return self.interpolate(&positions[half..], &mut heights_m[half..]);
        }
        let size: UVec2 = size.as_uvec2();
        let window = self.read_padded(0, corner.as_ivec2(), size)?;
        let width = size.x as usize;
        for (height_m, position) in heights_m.iter_mut().zip(positions).filter(|(_, position)| position.is_finite()) {
            let cell = (position.floor() - corner).as_usizevec2();
            let first = cell.y * width + cell.x;
            let near = [window[first], window[first + 1], window[first + width], window[first + width + 1]];
            *height_m = bilinear(near, position - position.floor());
        }
        Ok(())
    }
}

/// Voids that are not the nearest sample are left out.
fn bilinear(near: [f32; 4], share: DVec2) -> f32 {
    let nearest = share.round().as_usizevec2();
    if near[2 * nearest.y + nearest.x].is_nan() {
        return f32::NAN;
    }
    let rest = 1.0 - share;
    let weights = [rest.x * rest.y, share.x * rest.y, rest.x * share.y, share.x * share.y];
    let mut sum = 0.0;
    let mut known_weight = 0.0;
    for (value, weight) in near.into_iter().zip(weights) {
        if !value.is_nan() {
            sum += f64::from(value) * weight;
            known_weight += weight;
        }
    }
    (sum / known_weight) as f32
}
