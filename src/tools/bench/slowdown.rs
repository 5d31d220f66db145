//! How much more time one benchmark takes than another, and how sure that is.
//!
//! Each repeat counts as one observation, since the frames within it are not independent. Repeats are compared as
//! logarithms by Student's t test, after those that something else must have disturbed are left out.

use distrs::StudentsT;
use serde::Serialize;

use super::{Report, Summary, Timings};

const CONFIDENCE: f64 = 0.95;

/// A repeat is an outlier if it is this many deviations slower than the median, and by this share too.
const OUTLIER_DEVIATIONS: f64 = 4.0;
const LEAST_OUTLIER_SHARE: f64 = 0.05;

/// The name of one figure of a [`Summary`], and how to read it.
pub type Statistic = (&'static str, fn(Summary) -> f64);

pub const MEAN: Statistic = ("mean", |times| times.mean);
pub const P50: Statistic = ("p50", |times| times.p50);
pub const P99: Statistic = ("p99", |times| times.p99);
pub const STATISTICS: [Statistic; 5] = [MEAN, P50, ("p95", |times| times.p95), P99, ("max", |times| times.max)];

/// One figure of one of the times in a report.
#[derive(Clone)]
pub struct Measure {
    /// As [`Timings::named`] has it.
    pub time: String,
    pub statistic: Statistic,
}

impl Measure {
    pub fn mean_frame() -> Self {
        Self { time: "frame".to_owned(), statistic: MEAN }
    }

    pub fn name(&self) -> String {
        format!("{} {}", self.time, self.statistic.0)
    }

    pub fn ms_in(&self, timings: &Timings) -> Option<f64> {
        timings.named().into_iter().find(|(name, _)| *name == self.time).map(|(_, times)| self.statistic.1(times))
    }

    /// Of each repeat. Where one of them took no time at all, the whole benchmark counts as one.
    fn logarithms(&self, report: &Report) -> Option<Vec<f64>> {
        let logarithm = |timings| self.ms_in(timings).filter(|&ms| ms > 0.0).map(f64::ln);
        let each: Option<Vec<f64>> = report.runs.iter().map(logarithm).collect();
        each.filter(|each| !each.is_empty()).or_else(|| Some(vec![logarithm(&report.timings)?]))
    }
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Slowdown {
    /// Negative if it takes less.
    pub share: f64,
    /// The 95% confidence interval of the share. `None` without a second repeat.
    pub interval: Option<[f64; 2]>,
    /// The repeats of both that were left out.
    pub outliers: usize,
}

impl Slowdown {
    /// `None` unless both took some time.
    pub fn between(baseline: &Report, other: &Report, measure: &Measure) -> Option<Self> {
        Some(Self::of_logarithms([measure.logarithms(baseline)?, measure.logarithms(other)?]))
    }

    fn of_logarithms(mut samples: [Vec<f64>; 2]) -> Self {
        let outliers = drop_outliers(&mut samples);
        let difference = mean(&samples[1]) - mean(&samples[0]);
        let ends = |margin: f64| [difference - margin, difference + margin].map(f64::exp_m1);
        Self { share: difference.exp_m1(), interval: margin_of(&samples).map(ends), outliers }
    }

    /// Whether the noise could be all of it.
    pub fn may_be_noise(self) -> bool {
        self.interval.is_some_and(|[low, high]| low <= 0.0 && high >= 0.0)
    }

    pub fn exceeds(self, percent: f64) -> bool {
        self.share > percent / 100.0 && !self.may_be_noise()
    }
}

/// How far the true mean frame time may lie from a benchmark's own, as a share. It takes two repeats.
pub fn noise(report: &Report) -> Option<f64> {
    let mut samples = [Measure::mean_frame().logarithms(report)?];
    drop_outliers(&mut samples);
    margin_of(&samples).map(f64::exp_m1)
}

/// Other work on the machine only ever slows a repeat, so the spread is judged by the faster ones. Returns how many went.
fn drop_outliers(samples: &mut [Vec<f64>]) -> usize {
    let mut squares = Vec::new();
    for sample in samples.iter_mut() {
        sample.sort_by(f64::total_cmp);
        squares.extend(sample[..sample.len() / 2].iter().map(|faster| (median(sample) - faster).powi(2)));
    }
    let deviation = if squares.is_empty() { 0.0 } else { mean(&squares).sqrt() };
    let most_over_median = (OUTLIER_DEVIATIONS * deviation).max(LEAST_OUTLIER_SHARE);
    let mut dropped = 0;
    for sample in samples {
        let limit = median(sample) + most_over_median;
        dropped += sample.extract_if(.., |own| *own > limit).count();
    }
    dropped
}

/// Half the confidence interval of one sample's mean, or of the difference of two, which share a variance.
fn margin_of(samples: &[Vec<f64>]) -> Option<f64> {
    let freedom: usize = samples.iter().map(|sample| sample.len() - 1).sum();
    if freedom == 0 {
        return None;
    }
    let squares_of = |sample: &Vec<f64>| {
        let middle = mean(sample);
        sample.iter().map(|own| (own - middle).powi(2)).sum::<f64>()
    };
    let pooled_variance = samples.iter().map(squares_of).sum::<f64>() / freedom as f64;
    let inverse_counts: f64 = samples.iter().map(|sample| 1.0 / sample.len() as f64).sum();
    let standard_error = (pooled_variance * inverse_counts).sqrt();
    let critical_t = StudentsT::ppf(0.5 + CONFIDENCE / 2.0, freedom as f64);
    Some(critical_t * standard_error)
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn median(sorted: &[f64]) -> f64 {
    sorted[sorted.len() / 2].midpoint(sorted[(sorted.len() - 1) / 2])
}

#[cfg(test)]
mod tests {
    use rand_distr::{Distribution, Normal, Uniform};
    use rand_pcg::Pcg32;

    use super::*;

    /// The share of pairs that the gate fails. One repeat in ten is an outlier, which takes 15 to 100% longer.
    fn failing_share(repeats: usize, noise: f64, slowdown: f64, allowed_percent: f64) -> f64 {
        const PAIRS: usize = 4000;
        let mut random = Pcg32::new(29, 1);
        let mut repeat = |share: f64| {
            let is_outlier = Uniform::new(0.0, 1.0).unwrap().sample(&mut random) < 0.1;
            let delay = if is_outlier { Uniform::new(1.15, 2.0).unwrap().sample(&mut random) } else { 1.0 };
            (Normal::new(1.0, noise).unwrap().sample(&mut random) * (1.0 + share) * delay).ln()
        };
        let mut pair = || [0.0, slowdown].map(|share| (0..repeats).map(|_| repeat(share)).collect());
        (0..PAIRS).filter(|_| Slowdown::of_logarithms(pair()).exceeds(allowed_percent)).count() as f64 / PAIRS as f64
    }

    #[test]
    fn the_gate_passes_equal_pairs_and_catches_a_tenth_more_time() {
        for (repeats, noise) in [(5, 0.005), (5, 0.02), (10, 0.02), (10, 0.04), (20, 0.05)] {
            let [strictly, at_five] = [0.0, 5.0].map(|percent| failing_share(repeats, noise, 0.0, percent));
            let caught = failing_share(repeats, noise, 0.1, 5.0);
            println!("{repeats} repeats, noise {noise}: fails {strictly} and {at_five}, catches {caught}");
            assert!(strictly < 0.05 && at_five < 0.05 && caught > 0.95);
        }
    }

    #[test]
    fn the_interval_is_that_of_a_table_of_t_and_narrows_with_repeats() {
        let interval = |copies: usize| {
            let sample = [-0.01, 0.0, 0.01].repeat(copies);
            Slowdown::of_logarithms([sample.clone(), sample]).interval.unwrap()[1].ln_1p()
        };
        // At 4 degrees of freedom, t is 2.776.
        assert!((interval(1) - 2.776 * 0.01 * (2.0f64 / 3.0).sqrt()).abs() < 1e-5);
        assert!(interval(4) < interval(1) / 2.0 && interval(16) < interval(4) / 2.0);
        assert!(Slowdown::of_logarithms([vec![0.0], vec![0.1]]).exceeds(5.0));
    }
}
