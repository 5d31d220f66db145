//! `tharsis compare`

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::error::refuse;
use crate::output::{check_writable, write_file};
use crate::profile::compare;
use crate::profile::report::Report;

#[derive(clap::Args)]
pub struct Arguments {
    /// The baseline
    #[arg(value_name = "A.json")]
    a: PathBuf,
    #[arg(value_name = "B.json")]
    b: PathBuf,
    /// Plot both runs' frame times
    #[arg(long, value_name = "OUT.svg")]
    svg: Option<PathBuf>,
    /// Exit with 1 if B's mean frame time is over this much above A's and the noise, or if B has more holes
    #[arg(long, value_name = "PERCENT")]
    fail_above: Option<f64>,
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    if arguments.fail_above.is_some_and(|percent| !(0.0..1e6).contains(&percent)) {
        refuse!("--fail-above must be a percentage of 0 or more");
    }
    let a = Report::read(&arguments.a)?;
    let b = Report::read(&arguments.b)?;
    let name_a = arguments.a.to_string_lossy();
    let name_b = arguments.b.to_string_lossy();
    let names: [&str; 2] = [&name_a, &name_b];
    if a.poses.is_empty() != b.poses.is_empty() {
        tracing::warn!("one report flies its path and the other holds its poses, so their times do not compare");
    }
    if let Some(path) = &arguments.svg {
        check_writable(path, [&arguments.a, &arguments.b])?;
        let plot = compare::svg(names, [&a, &b]);
        write_file(path, |file| Ok(file.write_all(plot.as_bytes())?))?;
    }
    compare::print(out, names, &a, &b)?;
    if let Some(percent) = arguments.fail_above {
        check_no_regression(&a, &b, percent)?;
    }
    Ok(())
}

fn check_no_regression(a: &Report, b: &Report, percent: f64) -> Result<()> {
    let (slowdown, noise) = compare::slowdown(a, b);
    let allowed = (percent / 100.0).max(noise.unwrap_or(0.0));
    ensure!(slowdown <= allowed, "regression: B takes {:.1}% more time, and {percent}% is allowed", slowdown * 100.0);
    if let (Some((_, holes_a)), Some((_, holes_b))) = (a.quality(), b.quality()) {
        ensure!(holes_b <= holes_a, "regression: B has more holes");
    }
    Ok(())
}
