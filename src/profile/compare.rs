//! Two reports side by side.

use std::io::Write;

use anyhow::Result;
use serde_json::Value;

pub use super::plot::svg;
use super::report::{Report, Summary, Timings};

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
    a: f64,
    b: f64,
    decimals: usize,
    noise: Option<f64>,
}

/// Half the spread of the repeats, as a share of their mean. It needs at least two.
fn noise(report: &Report, value: impl Fn(&Timings) -> Option<f64>) -> Option<f64> {
    let values: Vec<f64> = report.runs.iter().filter_map(value).collect();
    let summary = Summary::of(values.iter().copied())?;
    let least = values.iter().copied().fold(f64::INFINITY, f64::min);
    if values.len() > 1 && summary.mean > 0.0 { Some((summary.max - least) / 2.0 / summary.mean) } else { None }
}

fn noise_of_both(a: &Report, b: &Report, value: impl Fn(&Timings) -> Option<f64>) -> Option<f64> {
    Some(noise(a, &value)? + noise(b, &value)?)
}

/// How much slower `b` is than `a` in mean frame time, and the noise of the two together; both as shares.
pub fn slowdown(a: &Report, b: &Report) -> (f64, Option<f64>) {
    let slowdown = b.timings.frame_ms.mean / a.timings.frame_ms.mean - 1.0;
    let noise = noise_of_both(a, b, |run| Some(run.frame_ms.mean));
    (slowdown, noise)
}

/// Writes where each report comes from, how their scenes differ, a table and a verdict.
pub fn print(out: &mut dyn Write, names: [&str; 2], a: &Report, b: &Report) -> Result<()> {
    print_origin(out, "A", names[0], a)?;
    print_origin(out, "B", names[1], b)?;
    print_differences(out, "", &a.scene, &b.scene)?;
    writeln!(out, "\n{:24}{:>11}{:>11}{:>8}{:>9}", "", "A", "B", "B/A", "noise")?;
    for row in time_rows(a, b).into_iter().chain(work_and_quality_rows(a, b)) {
        print_row(out, row)?;
    }
    print_verdict(out, a, b)
}

fn print_origin(out: &mut dyn Write, letter: &str, name: &str, report: &Report) -> Result<()> {
    writeln!(out, "{letter}: {name}, {} on {}", report.build, report.device)?;
    for warning in &report.warnings {
        writeln!(out, "   {warning}")?;
    }
    Ok(())
}

/// A line for each setting under the dotted `key` that differs.
fn print_differences(out: &mut dyn Write, key: &str, a: &Value, b: &Value) -> Result<()> {
    if a == b {
        return Ok(());
    }
    if let Value::Object(members) = a {
        for (name, in_a) in members {
            let member_key = format!("{key}.{name}");
            print_differences(out, member_key.trim_start_matches('.'), in_a, &b[name])?;
        }
    } else if key == "path" {
        writeln!(out, "the paths differ")?;
    } else {
        writeln!(out, "{key}: {a} in A, {b} in B")?;
    }
    Ok(())
}

/// The times that both reports have.
fn time_rows(a: &Report, b: &Report) -> Vec<Row> {
    let mut rows = Vec::new();
    for (name, _) in a.timings.named() {
        let statistics: &[Statistic] = if name == "frame" { &[MEAN, P50, P99] } else { &[MEAN] };
        for statistic in statistics {
            let value = |timings: &Timings| times_named(timings, &name).map(statistic.of);
            let (Some(in_a), Some(in_b)) = (value(&a.timings), value(&b.timings)) else {
                continue;
            };
            let noise = noise_of_both(a, b, value);
            rows.push(Row { name: format!("{name} {} ms", statistic.name), a: in_a, b: in_b, decimals: 3, noise });
        }
    }
    rows
}

fn times_named(timings: &Timings, wanted: &str) -> Option<Summary> {
    let (_, times) = timings.named().into_iter().find(|(name, _)| name == wanted)?;
    Some(times)
}

fn work_and_quality_rows(a: &Report, b: &Report) -> Vec<Row> {
    let count = |name: &str, a: f64, b: f64| Row { name: name.to_owned(), a, b, decimals: 0, noise: None };
    let megabytes = |report: &Report| (report.peak_tile_bytes >> 20) as f64;
    let mut rows = vec![
        count("triangles", a.triangles.mean, b.triangles.mean),
        count("draws", a.draws.mean, b.draws.mean),
        count("peak tile MB", megabytes(a), megabytes(b)),
    ];
    if let (Some((error_a, holes_a)), Some((error_b, holes_b))) = (a.quality(), b.quality()) {
        rows.push(Row { name: "p99 error px".to_owned(), a: error_a, b: error_b, decimals: 2, noise: None });
        rows.push(count("holes", holes_a as f64, holes_b as f64));
    }
    rows
}

fn print_row(out: &mut dyn Write, row: Row) -> Result<()> {
    let Row { name, a, b, decimals, noise } = row;
    let ratio = if a > 0.0 { format!("{:.2}", b / a) } else { "-".to_owned() };
    let noise = match noise {
        Some(share) => format!("{:.1}%", share * 100.0),
        None => "-".to_owned(),
    };
    writeln!(out, "{name:24}{a:11.decimals$}{b:11.decimals$}{ratio:>8}{noise:>9}")?;
    Ok(())
}

fn print_verdict(out: &mut dyn Write, a: &Report, b: &Report) -> Result<()> {
    let (slowdown, noise) = slowdown(a, b);
    let percent = slowdown.abs() * 100.0;
    let more_or_less = if slowdown > 0.0 { "more" } else { "less" };
    let doubt = match noise {
        None => "; bench --repeat 3 would show the noise",
        Some(noise) if slowdown.abs() <= noise => ", which is within the noise",
        Some(_) => "",
    };
    writeln!(out, "\nB takes {percent:.1}% {more_or_less} time than A{doubt}")?;
    Ok(())
}
