//! The benchmarks of many combinations of settings, ranked by time against error.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use super::Report;
use super::compare::number_or_dash;
use super::pixels::changed_share;
use super::slowdown::{Measure, Slowdown, noise};

const FORMAT_VERSION: u32 = 1;
const CSV_COLUMNS: [&str; 7] =
    ["settings", "frame_ms", "noise", "p99_error_px", "p99_error_as_streamed_px", "holes", "best"];
/// Times and errors that differ by less than this share count as equal, however steady the repeats were.
const LEAST_DIFFERENCE: f64 = 0.02;

#[derive(Serialize)]
pub struct Sweep {
    format: u32,
    pub device: String,
    pub warnings: Vec<String>,
    pub runs: Vec<Run>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<Skipped>,
}

/// What became of one combination: its report, or why it has none.
pub struct Outcome {
    pub settings: Vec<Setting>,
    pub report: Result<Report, String>,
}

/// A combination that could not be run.
#[derive(Serialize)]
pub struct Skipped {
    number: usize,
    /// As `--set` takes them.
    assignments: String,
    /// It may name the user's folders, so it is only printed.
    #[serde(skip)]
    reason: String,
}

/// One combination, over all its repeats.
#[derive(Serialize)]
pub struct Run {
    /// From 1.
    pub number: usize,
    /// The keys that were varied.
    settings: BTreeMap<String, Value>,
    /// The same, as `--set` takes them.
    #[serde(skip)]
    assignments: String,
    /// The mean time of a frame.
    pub frame_ms: f64,
    /// Half the 95% interval of that, as a share.
    noise: Option<f64>,
    /// The mesh's error, in the worst sampled frame.
    pub p99_error_px: Option<f64>,
    p99_error_as_streamed_px: Option<f64>,
    holes: Option<usize>,
    /// The share of pixels that differ from the first run's.
    changed_pixel_share: Option<f64>,
    /// No other lacks holes where it has some, or is clearly better in time or error without being clearly worse in the other.
    pub best: bool,
    report: Report,
}

/// A key, and the text of one value for it.
#[derive(Clone)]
pub struct Setting {
    pub key: String,
    pub value: String,
}

impl Setting {
    pub fn assignment(&self) -> String {
        format!("{}={}", self.key, self.value)
    }

    pub fn assignments(settings: &[Self]) -> String {
        settings.iter().map(Self::assignment).collect::<Vec<_>>().join(" ")
    }

    /// With no secret in its value, and no folder outside the current one.
    pub fn published(&self) -> Self {
        let value = match crate::scene::published_assignment(&self.assignment()) {
            Ok(assignment) => assignment[self.key.len() + 1..].to_owned(),
            // No scene takes it, so which of its parts name a file is not known.
            Err(_) if self.value.contains(['/', '\\']) => crate::support::WITHHELD.to_owned(),
            Err(_) => self.value.clone(),
        };
        Self { key: self.key.clone(), value }
    }
}

/// How a cost that is `share` above its rival's compares with it.
fn compare_cost(share: f64) -> Ordering {
    if share.abs() > LEAST_DIFFERENCE { share.total_cmp(&0.0) } else { Ordering::Equal }
}

impl Run {
    fn new(number: usize, settings: &[Setting], report: Report) -> Self {
        let in_scene = |setting: &Setting| {
            let pointer = format!("/{}", setting.key.replace('.', "/"));
            let value = report.scene.pointer(&pointer).cloned();
            (setting.key.clone(), value.unwrap_or_else(|| setting.value.as_str().into()))
        };
        Self {
            number,
            settings: settings.iter().map(in_scene).collect(),
            assignments: Setting::assignments(settings),
            frame_ms: report.timings.frame_ms.mean,
            noise: noise(&report),
            p99_error_px: report.mesh_error_px(),
            p99_error_as_streamed_px: report.error_as_streamed_px(),
            holes: report.holes(),
            changed_pixel_share: None,
            best: false,
            report,
        }
    }

    pub fn summary(&self) -> String {
        let holes = self.holes.filter(|&holes| holes > 0).map_or(String::new(), |holes| format!(" and {holes} holes"));
        format!(
            "{:.3} ms at {} px{holes} with {}",
            self.frame_ms,
            number_or_dash(self.p99_error_px, 2),
            self.assignments
        )
    }

    /// How this run's time and its error compare with a rival's.
    fn standings_against(&self, rival: &Self) -> [Ordering; 2] {
        let slowdown = Slowdown::between(&rival.report, &self.report, &Measure::mean_frame());
        let sure = slowdown.filter(|slowdown| !slowdown.may_be_noise());
        let in_time = compare_cost(sure.map_or(0.0, |slowdown| slowdown.share));
        let in_error = match (self.p99_error_px, rival.p99_error_px) {
            (Some(own_px), Some(rival_px)) => compare_cost(own_px / rival_px - 1.0),
            _ => Ordering::Equal,
        };
        [in_time, in_error]
    }

    fn has_holes(&self) -> bool {
        self.holes.is_some_and(|holes| holes > 0)
    }

    /// No gain in time or error makes up for holes.
    fn beats(&self, rival: &Self) -> bool {
        if self.has_holes() != rival.has_holes() {
            return rival.has_holes();
        }
        let standings = self.standings_against(rival);
        standings.contains(&Ordering::Less) && !standings.contains(&Ordering::Greater)
    }
}

impl Sweep {
    /// At least one has a report.
    pub fn new(outcomes: Vec<Outcome>) -> Self {
        let mut runs = Vec::new();
        let mut skipped = Vec::new();
        for (number, Outcome { settings, report }) in (1..).zip(outcomes) {
            match report {
                Ok(report) => runs.push(Run::new(number, &settings, report)),
                Err(reason) => skipped.push(Skipped { number, assignments: Setting::assignments(&settings), reason }),
            }
        }
        let mut warnings: Vec<String> = runs.iter().flat_map(|run| run.report.warnings.clone()).collect();
        warnings.sort();
        warnings.dedup();
        for index in 0..runs.len() {
            runs[index].best = !runs.iter().any(|rival| rival.beats(&runs[index]));
            runs[index].changed_pixel_share = changed_share(&runs[0].report, &runs[index].report);
        }
        Self { format: FORMAT_VERSION, device: runs[0].report.device.clone(), warnings, runs, skipped }
    }

    /// The runs that no other beats, least error first.
    pub fn best(&self) -> Vec<&Run> {
        let mut best: Vec<&Run> = self.runs.iter().filter(|run| run.best).collect();
        best.sort_by(|a, b| a.p99_error_px.unwrap_or(0.0).total_cmp(&b.p99_error_px.unwrap_or(0.0)));
        best
    }

    fn shows_a_difference(&self) -> bool {
        let differs_from_any = |run: &Run| {
            self.runs.iter().any(|rival| run.beats(rival) || run.standings_against(rival) != [Ordering::Equal; 2])
        };
        self.runs.iter().any(differs_from_any)
    }

    pub fn print(&self, out: &mut dyn Write) -> Result<()> {
        writeln!(out, "{}", self.device)?;
        writeln!(
            out,
            "{:5} {:>8} {:>7} {:>8} {:>9} {:>6} {:>8} {:>10}  settings",
            "", "ms", "noise", "p99 px", "streamed", "holes", "changed", "triangles"
        )?;
        let percent = |share: Option<f64>| share.map_or("-".to_owned(), |share| format!("{:.1}%", share * 100.0));
        for run in &self.runs {
            let star = if run.best { '*' } else { ' ' };
            write!(out, "{:3} {star} {:8.3} {:>7}", run.number, run.frame_ms, percent(run.noise))?;
            write!(out, " {:>8}", number_or_dash(run.p99_error_px, 2))?;
            write!(out, " {:>9}", number_or_dash(run.p99_error_as_streamed_px, 2))?;
            write!(out, " {:>6}", number_or_dash(run.holes.map(|holes| holes as f64), 0))?;
            write!(out, " {:>8}", percent(run.changed_pixel_share))?;
            writeln!(out, " {:10.0}  {}", run.report.triangles.mean, run.assignments)?;
        }
        for Skipped { number, assignments, reason } in &self.skipped {
            writeln!(out, "{number:3}   skipped {assignments}: {}", reason.lines().next().unwrap_or_default())?;
        }
        if !self.shows_a_difference() {
            return Ok(writeln!(out, "\nThere is no difference beyond the noise.")?);
        }
        writeln!(out, "\nThe best trade-offs:")?;
        for run in self.best() {
            writeln!(out, "{:3}: {}", run.number, run.summary())?;
        }
        Ok(())
    }

    /// A row for each combination. The settings share a cell, which starts with a key and so is never a formula.
    pub fn write_csv(&self, path: &Path) -> Result<()> {
        crate::support::write_file(path, |out| {
            let mut writer = csv::Writer::from_writer(out);
            writer.write_record(CSV_COLUMNS)?;
            for run in &self.runs {
                let Run { assignments, frame_ms, noise, p99_error_px, p99_error_as_streamed_px, holes, best, .. } = run;
                let row = (assignments, frame_ms, noise, p99_error_px, p99_error_as_streamed_px, holes, best);
                writer.serialize(row)?;
            }
            Ok(writer.flush()?)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tools::bench::report::{Sample, Summary, Timings};

    /// Each has the mean times of two repeats, and an error.
    fn sweep(results: &[([f64; 2], f64)]) -> Sweep {
        let timings = |mean: f64| Timings { frame_ms: Summary { mean, ..Summary::default() }, ..Timings::default() };
        let result = |&(times_ms, error_px): &([f64; 2], f64)| {
            let report = Report {
                timings: timings((times_ms[0] + times_ms[1]) / 2.0),
                runs: times_ms.map(timings).into(),
                samples: vec![Sample { mesh_p99_px: Some(error_px), ..Sample::default() }],
                ..Report::default()
            };
            Outcome { settings: Vec::new(), report: Ok(report) }
        };
        Sweep::new(results.iter().map(result).collect())
    }

    #[test]
    fn the_best_are_those_that_nothing_clearly_beats() {
        let fast = ([1.0, 1.0], 2.0);
        let exact = ([3.0, 3.0], 0.5);
        let slower_for_no_visible_gain = ([9.0, 9.0], 0.499);
        let coarser_for_no_gain = ([0.9, 1.05], 3.0);
        let sweep = sweep(&[fast, slower_for_no_visible_gain, exact, coarser_for_no_gain]);
        assert_eq!(sweep.best().iter().map(|run| run.number).collect::<Vec<_>>(), [3, 1]);
        assert!(sweep.shows_a_difference());
    }

    #[test]
    fn times_within_the_noise_are_no_difference() {
        assert!(!sweep(&[([1.0, 1.2], 1.0), ([1.1, 1.3], 1.0)]).shows_a_difference());
        assert!(sweep(&[([1.0, 1.02], 1.0), ([1.1, 1.12], 1.0)]).shows_a_difference());
    }
}
