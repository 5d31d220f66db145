//! Whether two benchmarks differ by more than their repeats do.

use super::report::{Report, Summary, Timings};

/// Half the spread of the repeats, as a share of their mean. It needs at least two.
pub fn noise(report: &Report, value: impl Fn(&Timings) -> Option<f64>) -> Option<f64> {
    let values: Vec<f64> = report.runs.iter().filter_map(value).collect();
    let summary = Summary::of(values.iter().copied())?;
    let least = values.iter().copied().fold(f64::INFINITY, f64::min);
    if values.len() > 1 && summary.mean > 0.0 { Some((summary.max - least) / 2.0 / summary.mean) } else { None }
}

pub fn noise_of_both(a: &Report, b: &Report, value: impl Fn(&Timings) -> Option<f64>) -> Option<f64> {
    Some(noise(a, &value)? + noise(b, &value)?)
}

pub fn mean_frame_ms(timings: &Timings) -> Option<f64> {
    Some(timings.frame_ms.mean)
}

/// How much more time one benchmark's frames take than another's.
#[derive(Clone, Copy)]
pub struct Slowdown {
    /// Negative if they take less.
    pub share: f64,
    /// Of the two together, as a share.
    pub noise: Option<f64>,
}

impl Slowdown {
    pub fn between(baseline: &Report, other: &Report) -> Self {
        let share = other.timings.frame_ms.mean / baseline.timings.frame_ms.mean - 1.0;
        Self { share, noise: noise_of_both(baseline, other, mean_frame_ms) }
    }
}
