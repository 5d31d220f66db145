//! Two reports side by side.

use std::io::Write;

use anyhow::Result;
use serde_json::Value;

pub use super::plot::svg;
use super::report::{Report, Summary, Timings};

/// Half the spread of the repeats, as a share of their mean. It needs at least two.
fn noise(report: &Report, value: impl Fn(&Timings) -> Option<f64>) -> Option<f64> {
    let values: Vec<f64> = report.runs.iter().filter_map(value).collect();
    let (low, summary) = (values.iter().copied().fold(f64::INFINITY, f64::min), Summary::of(values.iter().copied())?);
    (values.len() > 1 && summary.mean > 0.0).then(|| (summary.max - low) / 2.0 / summary.mean)
}

/// How much slower `b` is than `a` in mean frame time, and the noise of the two together; both as shares.
pub fn slowdown(a: &Report, b: &Report) -> (f64, Option<f64>) {
    let [noise_a, noise_b] = [a, b].map(|report| noise(report, |run| Some(run.frame_ms.mean)));
    (b.timings.frame_ms.mean / a.timings.frame_ms.mean - 1.0, noise_a.zip(noise_b).map(|(a, b)| a + b))
}

pub fn print(out: &mut dyn Write, names: [&str; 2], a: &Report, b: &Report) -> Result<()> {
    for (letter, name, report) in [("A", names[0], a), ("B", names[1], b)] {
        writeln!(out, "{letter}: {name}, {} on {}", report.build, report.device)?;
        report.warnings.iter().try_for_each(|warning| writeln!(out, "   {warning}"))?;
    }
    differences("", &a.scene, &b.scene).iter().try_for_each(|line| writeln!(out, "{line}"))?;
    writeln!(out, "\n{:24}{:>11}{:>11}{:>8}{:>9}", "", "A", "B", "B/A", "noise")?;
    let mut row = |name: &str, a: f64, b: f64, decimals: usize, noise: Option<f64>| {
        let ratio = if a > 0.0 { format!("{:.2}", b / a) } else { "-".to_owned() };
        let noise = noise.map_or_else(|| "-".to_owned(), |share| format!("{:.1}%", share * 100.0));
        writeln!(out, "{name:24}{a:11.decimals$}{b:11.decimals$}{ratio:>8}{noise:>9}")
    };
    let statistics =
        [("mean", (|times| times.mean) as fn(Summary) -> f64), ("p50", |times| times.p50), ("p99", |times| times.p99)];
    for (name, _) in a.timings.named() {
        for (statistic, pick) in statistics.into_iter().take(if name == "frame" { 3 } else { 1 }) {
            let value = |timings: &Timings| {
                timings.named().into_iter().find(|(other, _)| *other == name).map(|(_, times)| pick(times))
            };
            if let Some((in_a, in_b)) = value(&a.timings).zip(value(&b.timings)) {
                row(
                    &format!("{name} {statistic} ms"),
                    in_a,
                    in_b,
                    3,
                    noise(a, value).zip(noise(b, value)).map(|(a, b)| a + b),
                )?;
            }
        }
    }
    row("triangles", a.triangles.mean, b.triangles.mean, 0, None)?;
    row("draws", a.draws.mean, b.draws.mean, 0, None)?;
    row("peak tile MB", (a.peak_tile_bytes >> 20) as f64, (b.peak_tile_bytes >> 20) as f64, 0, None)?;
    if let Some(((error_a, holes_a), (error_b, holes_b))) = a.quality().zip(b.quality()) {
        row("p99 error px", error_a, error_b, 2, None)?;
        row("holes", holes_a as f64, holes_b as f64, 0, None)?;
    }
    let (slowdown, noise) = slowdown(a, b);
    let doubt = match noise {
        None => "; bench --repeat 3 would show the noise",
        Some(noise) if slowdown.abs() <= noise => ", which is within the noise",
        Some(_) => "",
    };
    Ok(writeln!(
        out,
        "\nB takes {:.1}% {} time than A{doubt}",
        slowdown.abs() * 100.0,
        if slowdown > 0.0 { "more" } else { "less" }
    )?)
}

fn differences(key: &str, a: &Value, b: &Value) -> Vec<String> {
    match a {
        _ if a == b => Vec::new(),
        Value::Object(members) => members
            .iter()
            .flat_map(|(name, value)| differences(format!("{key}.{name}").trim_start_matches('.'), value, &b[name]))
            .collect(),
        _ if key == "path" => vec!["the paths differ".to_owned()],
        _ => vec![format!("{key}: {a} in A, {b} in B")],
    }
}
