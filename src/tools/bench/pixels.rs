//! Some pixels of each sampled frame, which a report keeps so that two can tell how much of their pictures differs.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::Report;
use crate::render::Picture;

/// With this many pixels, the 95% interval of a share reaches at most 0.8 percentage points each way.
const MOST_KEPT: usize = 1 << 14;

/// Dither and rounding move a channel by up to so many codes.
const UNSEEN_CODES: u8 = 2;

/// Red, green and blue of one pixel from each of so many equal runs, in base64.
pub fn kept_pixels(picture: &Picture) -> String {
    let count = picture.rgba.len();
    let kept = count.min(MOST_KEPT);
    let mut bytes = Vec::with_capacity(3 * kept);
    for run in 0..kept {
        let [start, end] = [run, run + 1].map(|run| run * count / kept);
        // The same place in every run could miss whole columns.
        let share = (run as f64 * std::f64::consts::GOLDEN_RATIO).fract();
        bytes.extend(&picture.rgba[start + (share * (end - start) as f64) as usize][..3]);
    }
    BASE64_STANDARD.encode(bytes)
}

/// The share of pixels that differ, in the sampled frame where most do. `None` unless both kept those of the same frames.
pub fn changed_share(baseline: &Report, other: &Report) -> Option<f64> {
    if baseline.samples.len() != other.samples.len() {
        return None;
    }
    let mut worst = None;
    // Poses may be held for more frames in one of them.
    let are_poses = !baseline.poses.is_empty();
    for (one, two) in baseline.samples.iter().zip(&other.samples) {
        let before = BASE64_STANDARD.decode(one.pixels.as_ref()?).ok()?;
        let after = BASE64_STANDARD.decode(two.pixels.as_ref()?).ok()?;
        let is_same_frame = are_poses || one.frame == two.frame;
        if !is_same_frame || before.len() != after.len() || before.len() < 3 {
            return None;
        }
        let differs = |(old, new): &(&[u8], &[u8])| old.iter().zip(*new).any(|(a, b)| a.abs_diff(*b) > UNSEEN_CODES);
        let changed = before.chunks(3).zip(after.chunks(3)).filter(differs).count();
        let share = changed as f64 / (before.len() / 3) as f64;
        worst = Some(share.max(worst.unwrap_or(0.0)));
    }
    worst
}
