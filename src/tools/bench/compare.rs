//! Reports side by side, as text. The first is the baseline.

use std::io::Write;

use anyhow::Result;

use super::pixels::changed_share;
use super::slowdown::{MEAN, Measure, P50, P99, Slowdown, Statistic};
use super::{Report, Timings, differences};

/// What the table calls each report.
pub const LETTERS: [char; crate::tools::chart::COLORS.len()] = ['A', 'B', 'C', 'D', 'E', 'F', 'G', 'H'];

#[derive(Clone)]
pub struct Named {
    pub name: String,
    pub report: Report,
}

/// One line of the table.
struct Row {
    name: String,
    decimals: usize,
    /// One for each report.
    values: Vec<Option<f64>>,
    /// One for each but the baseline.
    ratios: Vec<Ratio>,
}

#[derive(Clone, Copy, Default)]
struct Ratio {
    value: Option<f64>,
    interval: Option<[f64; 2]>,
}

/// Writes where each report comes from, how their scenes differ, a table and a verdict.
pub fn print(out: &mut dyn Write, reports: &[Named]) -> Result<()> {
    for (Named { name, report }, letter) in reports.iter().zip(LETTERS) {
        writeln!(out, "{letter}: {name}, {} on {}", report.build, report.device)?;
        for warning in &report.warnings {
            writeln!(out, "   {warning}")?;
        }
        for (file, hash) in &report.shaders {
            writeln!(out, "   with its own {file} ({hash})")?;
        }
    }
    let reports: Vec<&Report> = reports.iter().map(|named| &named.report).collect();
    for (key, values) in differences::in_scenes(&reports) {
        let each: Vec<String> =
            values.iter().zip(LETTERS).map(|(value, letter)| format!("{value} in {letter}")).collect();
        if key == "path" { writeln!(out, "the paths differ")? } else { writeln!(out, "{key}: {}", each.join(", "))? }
    }

    print_heading(out, &LETTERS[..reports.len()])?;
    for row in time_rows(&reports).iter().chain(&work_and_quality_rows(&reports)) {
        print_row(out, row)?;
    }
    writeln!(out)?;
    for (report, letter) in reports.iter().zip(LETTERS).skip(1) {
        print_verdict(out, letter, reports[0], report)?;
    }
    Ok(())
}

/// Some statistics of the frame's time, and some of every other time that any of the reports has.
pub(super) fn measures_of(reports: &[&Report], of_frame: &[Statistic], of_others: &[Statistic]) -> Vec<Measure> {
    let mut all = Timings::default();
    for report in reports {
        all.gpu_ms = all.gpu_ms.or(report.timings.gpu_ms);
        all.passes_ms.extend(report.timings.passes_ms.clone());
    }
    let mut measures = Vec::new();
    for (time, _) in all.named() {
        let statistics = if time == "frame" { of_frame } else { of_others };
        measures.extend(statistics.iter().map(|&statistic| Measure { time: time.clone(), statistic }));
    }
    measures
}

fn time_rows(reports: &[&Report]) -> Vec<Row> {
    let row = |measure: Measure| {
        let ratio = |report: &&Report| {
            let Some(slowdown) = Slowdown::between(reports[0], report, &measure) else { return Ratio::default() };
            Ratio {
                value: Some(1.0 + slowdown.share),
                interval: slowdown.interval.map(|ends| ends.map(|end| 1.0 + end)),
            }
        };
        Row {
            name: format!("{} ms", measure.name()),
            decimals: 3,
            values: reports.iter().map(|report| measure.ms_in(&report.timings)).collect(),
            ratios: reports[1..].iter().map(ratio).collect(),
        }
    };
    measures_of(reports, &[MEAN, P50, P99], &[MEAN]).into_iter().map(row).collect()
}

fn work_and_quality_rows(reports: &[&Report]) -> Vec<Row> {
    let row = |name: &str, decimals: usize, value: &dyn Fn(&Report) -> Option<f64>| {
        let values: Vec<_> = reports.iter().map(|report| value(report)).collect();
        let baseline = values[0].filter(|&value| value > 0.0);
        let ratio =
            |value: &Option<f64>| Ratio { value: value.zip(baseline).map(|(own, base)| own / base), interval: None };
        Row { name: name.to_owned(), decimals, ratios: values[1..].iter().map(ratio).collect(), values }
    };
    vec![
        row("triangles", 0, &|report| Some(report.triangles.mean)),
        row("draws", 0, &|report| Some(report.draws.mean)),
        row("peak tile MB", 0, &|report| Some((report.peak_tile_bytes >> 20) as f64)),
        row("p99 error of the mesh px", 2, &Report::mesh_error_px),
        row("p99 error px", 2, &Report::error_as_streamed_px),
        row("holes", 0, &|report| report.holes().map(|holes| holes as f64)),
        row("pixels changed %", 2, &|report| changed_share(reports[0], report).map(|share| share * 100.0)),
    ]
}

fn print_heading(out: &mut dyn Write, letters: &[char]) -> Result<()> {
    write!(out, "\n{:24}", "")?;
    for letter in letters {
        write!(out, " {letter:>10}")?;
    }
    for letter in &letters[1..] {
        write!(out, " {:>7} {:>15}", format!("{letter}/A"), "95% interval")?;
    }
    Ok(writeln!(out)?)
}

fn print_row(out: &mut dyn Write, row: &Row) -> Result<()> {
    if row.values.iter().all(Option::is_none) {
        return Ok(());
    }
    write!(out, "{:24}", row.name)?;
    for &value in &row.values {
        write!(out, " {:>10}", number_or_dash(value, row.decimals))?;
    }
    for Ratio { value, interval } in &row.ratios {
        let interval = interval.map_or("-".to_owned(), |[low, high]| format!("{low:.3} to {high:.3}"));
        write!(out, " {:>7} {interval:>15}", number_or_dash(*value, 2))?;
    }
    Ok(writeln!(out)?)
}

pub fn number_or_dash(value: Option<f64>, decimals: usize) -> String {
    value.map_or("-".to_owned(), |value| format!("{value:.decimals$}"))
}

fn print_verdict(out: &mut dyn Write, letter: char, baseline: &Report, other: &Report) -> Result<()> {
    let Some(slowdown) = Slowdown::between(baseline, other, &Measure::mean_frame()) else { return Ok(()) };
    let more_or_less = if slowdown.share > 0.0 { "more" } else { "less" };
    write!(out, "{letter} takes {:.1}% {more_or_less} time than A", slowdown.share.abs() * 100.0)?;
    if slowdown.may_be_noise() {
        write!(out, ", which is within the noise")?;
    }
    if let Some(share) = changed_share(baseline, other).filter(|&share| share > 0.0) {
        write!(out, ", and draws another picture: {:.2}% of its pixels differ", share * 100.0)?;
    }
    match (slowdown.interval, slowdown.outliers) {
        (None, _) => write!(out, "; bench --repeat 5 would show the noise")?,
        (_, 0) => {}
        (_, outliers) => write!(out, "; slow repeats left out: {outliers}")?,
    }
    let unlike = [differences::in_work(baseline, other), differences::in_conditions(baseline, other)].concat();
    if !unlike.is_empty() {
        write!(out, "; but they differ in {}", unlike.join(", "))?;
    }
    Ok(writeln!(out)?)
}
