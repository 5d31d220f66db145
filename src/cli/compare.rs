//! `tharsis compare`

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::json;

use crate::scene::published_name;
use crate::support::{check_writable, refuse, write_file, write_json};
use crate::tools::bench::compare::{LETTERS, Named};
use crate::tools::bench::{Gate, Results, SweptReport, compare, plot};

const FORMAT_VERSION: u32 = 1;

#[derive(clap::Args)]
pub struct Arguments {
    /// The baseline, and then up to seven others. Sweeps are matched run by run, and SWEEP.json#3 is one run of a sweep
    #[arg(value_name = "REPORT.json", required = true)]
    reports: Vec<PathBuf>,
    /// Plot the frame times of each
    #[arg(long, value_name = "OUT.svg")]
    svg: Option<PathBuf>,
    /// Write every figure and verdict
    #[arg(long, value_name = "OUT")]
    json: Option<PathBuf>,
    /// Exit with 1 if a time is over this much above the baseline's, and not by noise
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    fail_above: Option<f64>,
    /// The time for --fail-above, such as p99, shade or shade.p95; it may be repeated
    #[arg(long, value_name = "TIME", default_value = "frame", requires = "fail_above")]
    gate_on: Vec<String>,
    /// Exit with 1 if a mesh's p99 error is over this much above the baseline's
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    fail_error_above: Option<f64>,
    /// Exit with 1 if over this much of a sampled frame's pixels differ from the baseline's
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    fail_image_above: Option<f64>,
    /// Gate reports of other terrains, paths, sizes, effects or GPUs too
    #[arg(long)]
    allow_unlike: bool,
}

fn parse_percent(text: &str) -> Result<f64, &'static str> {
    let percent = text.trim_end_matches('%').parse().ok();
    percent.filter(|percent| (0.0..1e6).contains(percent)).ok_or("expected a percentage of 0 or more")
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let gate = Gate {
        most_slowdown: arguments.fail_above,
        times: arguments.gate_on.clone(),
        most_error_gain: arguments.fail_error_above,
        most_changed_pixels: arguments.fail_image_above,
        allows_unlike: arguments.allow_unlike,
    };
    let tables = tables_of(&arguments.reports)?;
    if arguments.svg.is_some() && tables.len() > 1 {
        refuse!("--svg plots one table; name a run of each sweep, as in sweep.json#1");
    }
    for output in arguments.svg.iter().chain(&arguments.json) {
        check_writable(output, [])?;
    }
    let mut verdicts = Vec::new();
    for reports in &tables {
        check_comparable(reports)?;
        for (other, letter) in reports.iter().zip(LETTERS).skip(1) {
            let called = if tables.len() > 1 { other.name.clone() } else { letter.to_string() };
            verdicts.push(gate.judge(&reports[0], other, &called)?);
        }
    }
    let regressions: Vec<&str> = verdicts.iter().flat_map(|verdict| &verdict.regressions).map(String::as_str).collect();

    if let Some(path) = &arguments.svg {
        write_file(path, |file| Ok(file.write_all(plot::frame_times(&tables[0]).as_bytes())?))?;
    }
    if let Some(path) = &arguments.json {
        let passed = regressions.is_empty();
        write_json(path, &json!({ "format": FORMAT_VERSION, "passed": passed, "comparisons": verdicts }))?;
    }
    for (index, reports) in tables.iter().enumerate() {
        write!(out, "{}", if index > 0 { "\n" } else { "" })?;
        compare::print(out, reports)?;
    }
    ensure!(regressions.is_empty(), "regression: {}", regressions.join("; "));
    Ok(())
}

fn check_comparable(reports: &[Named]) -> Result<()> {
    if reports.len() < 2 {
        refuse!("compare takes two reports or more, or a sweep");
    }
    if reports.len() > LETTERS.len() {
        refuse!("compare takes at most {} reports; name some runs of a sweep, as in sweep.json#1", LETTERS.len());
    }
    if reports.iter().any(|other| other.report.poses.is_empty() != reports[0].report.poses.is_empty()) {
        refuse!("one report flies its path and another holds its poses; run both with --still, or both without");
    }
    Ok(())
}

/// Several sweeps give a table for each run of the first. Anything else gives one.
fn tables_of(paths: &[PathBuf]) -> Result<Vec<Vec<Named>>> {
    let files: Vec<(String, Results)> = paths.iter().map(|path| read(path)).collect::<Result<_>>()?;
    let named =
        |file: &str, run: &SweptReport| Named { name: format!("{file}#{}", run.number), report: run.report.clone() };
    let sweeps: Vec<(&String, &Vec<SweptReport>)> =
        files.iter().filter_map(|(name, file)| Some((name, file.runs()?))).collect();
    if sweeps.len() < files.len().max(2) {
        let mut reports = Vec::new();
        for (name, file) in &files {
            match file {
                Results::Bench(report) => reports.push(Named { name: name.clone(), report: (**report).clone() }),
                Results::Sweep(runs) => reports.extend(runs.iter().map(|run| named(name, run))),
            }
        }
        return Ok(vec![reports]);
    }
    let mut tables = Vec::new();
    for SweptReport { settings, .. } in sweeps[0].1 {
        let mut table = Vec::new();
        for (name, runs) in &sweeps {
            let Some(run) = runs.iter().find(|run| run.settings == *settings) else {
                refuse!(
                    "{name} has no run with {}; sweep both alike, or name runs as in sweep.json#1",
                    json!(settings)
                );
            };
            table.push(named(name, run));
        }
        tables.push(table);
    }
    Ok(tables)
}

/// A file that has a `#` in its own name is taken as it is.
fn read(path: &Path) -> Result<(String, Results)> {
    let text = path.to_string_lossy();
    let name = published_name(&text, Path::new(""));
    let numbered = text.rsplit_once('#').and_then(|(file, number)| Some((file, number.parse::<usize>().ok()?)));
    let Some((file, number)) = numbered.filter(|_| !path.exists()) else { return Ok((name, Results::read(path)?)) };
    let results = Results::read(Path::new(file))?;
    match results.runs().into_iter().flatten().find(|run| run.number == number) {
        Some(run) => Ok((name, Results::Bench(Box::new(run.report.clone())))),
        None => refuse!("{file} is no sweep with a run {number}"),
    }
}
