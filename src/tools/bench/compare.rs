//! Reports side by side. The first is the baseline.

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::Result;
use serde_json::Value;

use super::noise::{Slowdown, noise_of_both};
use super::report::{Report, Summary, Timings};

/// What the table calls each report.
pub const LETTERS: [char; crate::tools::chart::COLORS.len()] = ['A', 'B', 'C', 'D', 'E', 'F', 'G', 'H'];

pub struct Named {
    pub name: String,
    pub report: Report,
}

/// One figure of a [`Summary`].
struct Statistic {
    name: &'static str,
    of: fn(Summary) -> f64,
}

const MEAN: Statistic = Statistic { name: "mean", of: |times| times.mean };
const P50: Statistic = Statistic { name: "p50", of: |times| times.p50 };
const P99: Statistic = Statistic { name: "p99", of: |times| times.p99 };

/// One line of the table.
struct Row {
    name: String,
    decimals: usize,
    /// One for each report.
    cells: Vec<Cell>,
}

struct Cell {
    value: Option<f64>,
    /// Of this value and the baseline's together.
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
        let statistics: &[Statistic] = if name == "frame" { &[MEAN, P50, P99] } else { &[MEAN] };
        for statistic in statistics {
            let value = |timings: &Timings| times_named(timings, &name).map(statistic.of);
            let cell = |report: &&Report| Cell {
                value: value(&report.timings),
                noise: noise_of_both(reports[0], report, value),
            };
            let cells = reports.iter().map(cell).collect();
            rows.push(Row { name: format!("{name} {} ms", statistic.name), decimals: 3, cells });
        }
    }
    rows
}

fn times_named(timings: &Timings, wanted: &str) -> Option<Summary> {
    let (_, times) = timings.named().into_iter().find(|(name, _)| name == wanted)?;
    Some(times)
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
