//! Reports side by side, and whether they differ by more than their repeats do. The first is the baseline.

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::Result;
use serde_json::Value;

use super::{Report, Summary, Timings};

/// What the table calls each report.
pub const LETTERS: [char; crate::tools::chart::COLORS.len()] = ['A', 'B', 'C', 'D', 'E', 'F', 'G', 'H'];

pub struct Named {
    pub name: String,
    pub report: Report,
}

/// The name of one figure of a [`Summary`], and how to read it.
type Statistic = (&'static str, fn(Summary) -> f64);

const STATISTICS: [Statistic; 3] =
    [("mean", |times| times.mean), ("p50", |times| times.p50), ("p99", |times| times.p99)];

/// One line of the table.
struct Row {
    name: String,
    decimals: usize,
    /// One for each report.
    cells: Vec<Cell>,
}

struct Cell {
    value: Option<f64>,
    /// The noise of this value and of the baseline's, summed.
    noise: Option<f64>,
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
    let scenes: Vec<&Value> = reports.iter().map(|report| &report.scene).collect();
    print_differences(out, "", &scenes)?;

    print_heading(out, &LETTERS[..reports.len()])?;
    for row in time_rows(&reports).iter().chain(&work_and_quality_rows(&reports)) {
        print_row(out, row)?;
    }
    writeln!(out)?;
    for (report, letter) in reports.iter().zip(LETTERS).skip(1) {
        print_verdict(out, letter, Slowdown::between(reports[0], report))?;
    }
    Ok(())
}

/// A line for each setting under the dotted `key` that differs.
fn print_differences(out: &mut dyn Write, key: &str, values: &[&Value]) -> Result<()> {
    if values.iter().all(|value| *value == values[0]) {
        return Ok(());
    }
    if values.iter().all(|value| value.is_object()) {
        let names: BTreeSet<&String> =
            values.iter().filter_map(|value| value.as_object()).flat_map(|table| table.keys()).collect();
        for name in names {
            let members: Vec<&Value> = values.iter().map(|value| &value[name]).collect();
            print_differences(out, format!("{key}.{name}").trim_start_matches('.'), &members)?;
        }
    } else if key == "path" {
        writeln!(out, "the paths differ")?;
    } else {
        let each: Vec<String> =
            values.iter().zip(LETTERS).map(|(value, letter)| format!("{value} in {letter}")).collect();
        writeln!(out, "{key}: {}", each.join(", "))?;
    }
    Ok(())
}

/// The times that any report has.
fn time_rows(reports: &[&Report]) -> Vec<Row> {
    let mut rows = Vec::new();
    for name in Timings::names() {
        let statistics = if name == "frame" { &STATISTICS[..] } else { &STATISTICS[..1] };
        for (statistic, of) in statistics {
            let times = |timings: &Timings| timings.named().into_iter().find(|(own, _)| *own == name);
            let value = |timings: &Timings| times(timings).map(|(_, times)| of(times));
            let cell = |report: &&Report| Cell {
                value: value(&report.timings),
                noise: noise_of_both(reports[0], report, value),
            };
            let cells = reports.iter().map(cell).collect();
            rows.push(Row { name: format!("{name} {statistic} ms"), decimals: 3, cells });
        }
    }
    rows
}

fn work_and_quality_rows(reports: &[&Report]) -> Vec<Row> {
    let row = |name: &str, decimals: usize, value: fn(&Report) -> Option<f64>| {
        let cells = reports.iter().map(|report| Cell { value: value(report), noise: None }).collect();
        Row { name: name.to_owned(), decimals, cells }
    };
    vec![
        row("triangles", 0, |report| Some(report.triangles.mean)),
        row("draws", 0, |report| Some(report.draws.mean)),
        row("peak tile MB", 0, |report| Some((report.peak_tile_bytes >> 20) as f64)),
        row("p99 error of the mesh px", 2, Report::mesh_error_px),
        row("p99 error px", 2, Report::error_as_streamed_px),
        row("holes", 0, |report| report.holes().map(|holes| holes as f64)),
    ]
}

fn print_heading(out: &mut dyn Write, letters: &[char]) -> Result<()> {
    write!(out, "\n{:24}", "")?;
    for letter in letters {
        write!(out, "{letter:>11}")?;
    }
    for letter in &letters[1..] {
        write!(out, "{:>8}{:>9}", format!("{letter}/A"), "noise")?;
    }
    Ok(writeln!(out)?)
}

fn print_row(out: &mut dyn Write, row: &Row) -> Result<()> {
    if row.cells.iter().all(|cell| cell.value.is_none()) {
        return Ok(());
    }
    write!(out, "{:24}", row.name)?;
    for cell in &row.cells {
        write!(out, "{:>11}", number_or_dash(cell.value, row.decimals))?;
    }
    let baseline = row.cells[0].value.filter(|&value| value > 0.0);
    for cell in &row.cells[1..] {
        let ratio = cell.value.zip(baseline).map(|(value, baseline)| value / baseline);
        write!(out, "{:>8}{:>9}", number_or_dash(ratio, 2), percent_or_dash(cell.noise))?;
    }
    Ok(writeln!(out)?)
}

pub fn number_or_dash(value: Option<f64>, decimals: usize) -> String {
    value.map_or("-".to_owned(), |value| format!("{value:.decimals$}"))
}

pub fn percent_or_dash(share: Option<f64>) -> String {
    share.map_or("-".to_owned(), |share| format!("{:.1}%", share * 100.0))
}

fn print_verdict(out: &mut dyn Write, letter: char, slowdown: Slowdown) -> Result<()> {
    let percent = slowdown.share.abs() * 100.0;
    let more_or_less = if slowdown.share > 0.0 { "more" } else { "less" };
    let doubt = match slowdown.noise {
        None => "; bench --repeat 3 would show the noise",
        Some(noise) if slowdown.share.abs() <= noise => ", which is within the noise",
        Some(_) => "",
    };
    Ok(writeln!(out, "{letter} takes {percent:.1}% {more_or_less} time than A{doubt}")?)
}

/// Half the spread of the repeats, as a share of their mean. It needs at least two.
pub fn noise(report: &Report, value: impl Fn(&Timings) -> Option<f64>) -> Option<f64> {
    let values: Vec<f64> = report.runs.iter().filter_map(value).collect();
    let summary = Summary::of(values.iter().copied())?;
    let least = values.iter().copied().fold(f64::INFINITY, f64::min);
    if values.len() > 1 && summary.mean > 0.0 { Some((summary.max - least) / 2.0 / summary.mean) } else { None }
}

fn noise_of_both(a: &Report, b: &Report, value: impl Fn(&Timings) -> Option<f64>) -> Option<f64> {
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
    /// The noise of the two benchmarks, summed, as a share.
    pub noise: Option<f64>,
}

impl Slowdown {
    pub fn between(baseline: &Report, other: &Report) -> Self {
        let share = other.timings.frame_ms.mean / baseline.timings.frame_ms.mean - 1.0;
        Self { share, noise: noise_of_both(baseline, other, mean_frame_ms) }
    }
}
