//! `tharsis compare`

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::support::{check_writable, refuse, write_file};
use crate::tools::bench::compare::{LETTERS, Named, Slowdown};
use crate::tools::bench::{Report, compare, plot};

#[derive(clap::Args)]
pub struct Arguments {
    /// The baseline, and then up to seven others
    #[arg(value_name = "REPORT.json", required = true, num_args = 2..)]
    reports: Vec<PathBuf>,
    /// Plot the frame times of each
    #[arg(long, value_name = "OUT.svg")]
    svg: Option<PathBuf>,
    /// Exit with 1 if a mean frame time is over this much above the baseline's and the noise, or if there are more holes
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    fail_above: Option<f64>,
    /// Exit with 1 if a mesh's p99 error is over this much above the baseline's, or if there are more holes
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    fail_error_above: Option<f64>,
}

fn parse_percent(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|percent| (0.0..1e6).contains(percent)).ok_or("expected a percentage of 0 or more")
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    if arguments.reports.len() > LETTERS.len() {
        refuse!("compare takes at most {} reports; `tharsis sweep` ranks more settings", LETTERS.len());
    }
    let mut reports = Vec::new();
    for path in &arguments.reports {
        let name = crate::scene::published_name(&path.to_string_lossy(), std::path::Path::new(""));
        reports.push(Named { name, report: Report::read(path)? });
    }
    let baseline = &reports[0];
    if reports.iter().any(|other| other.report.poses.is_empty() != baseline.report.poses.is_empty()) {
        refuse!("one report flies its path and another holds its poses; run both with --still, or both without");
    }
    if let Some(path) = &arguments.svg {
        check_writable(path, &arguments.reports)?;
        let plot = plot::frame_times(&reports);
        write_file(path, |file| Ok(file.write_all(plot.as_bytes())?))?;
    }
    compare::print(out, &reports)?;

    for (other, letter) in reports.iter().zip(LETTERS).skip(1) {
        if let Some(percent) = arguments.fail_above {
            check_time(&baseline.report, &other.report, letter, percent)?;
        }
        if let Some(percent) = arguments.fail_error_above {
            check_error(baseline, other, letter, percent)?;
        }
        if arguments.fail_above.is_some() || arguments.fail_error_above.is_some() {
            check_holes(&baseline.report, &other.report, letter)?;
        }
    }
    Ok(())
}

fn check_time(baseline: &Report, other: &Report, letter: char, percent: f64) -> Result<()> {
    let Slowdown { share, noise } = Slowdown::between(baseline, other);
    let allowed = (percent / 100.0).max(noise.unwrap_or(0.0));
    ensure!(share <= allowed, "regression: {letter} takes {:.1}% more time, and {percent}% is allowed", share * 100.0);
    Ok(())
}

fn check_error(baseline: &Named, other: &Named, letter: char, percent: f64) -> Result<()> {
    let error_px = |named: &Named| match named.report.mesh_error_px() {
        Some(error_px) => Ok(error_px),
        None => refuse!("{} has no error of the mesh; run `tharsis bench` again, with --samples above 0", named.name),
    };
    let baseline_px = error_px(baseline)?;
    let other_px = error_px(other)?;
    ensure!(
        other_px <= baseline_px * (1.0 + percent / 100.0),
        "regression: {letter} has an error of {other_px:.2} px against {baseline_px:.2}, and {percent}% more is allowed"
    );
    Ok(())
}

fn check_holes(baseline: &Report, other: &Report, letter: char) -> Result<()> {
    if let (Some(baseline_holes), Some(other_holes)) = (baseline.holes(), other.holes()) {
        ensure!(other_holes <= baseline_holes, "regression: {letter} has more holes");
    }
    Ok(())
}
