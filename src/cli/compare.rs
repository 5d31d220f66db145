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
    let (a, b) = (Report::read(&arguments.a)?, Report::read(&arguments.b)?);
    let names = [&arguments.a, &arguments.b].map(|path| path.to_string_lossy());
    let names = [&*names[0], &*names[1]];
    if a.poses.is_empty() != b.poses.is_empty() {
        tracing::warn!("one report flies its path and the other holds its poses, so their times do not compare");
    }
    if let Some(path) = &arguments.svg {
        check_writable(path, [&arguments.a, &arguments.b])?;
        write_file(path, |out| Ok(out.write_all(compare::svg(names, [&a, &b]).as_bytes())?))?;
    }
    compare::print(out, names, &a, &b)?;
    if let Some(percent) = arguments.fail_above {
        let (slowdown, noise) = compare::slowdown(&a, &b);
        ensure!(
            slowdown <= (percent / 100.0).max(noise.unwrap_or(0.0)),
            "regression: B takes {:.1}% more time, and {percent}% is allowed",
            slowdown * 100.0
        );
        ensure!(a.quality().zip(b.quality()).is_none_or(|(a, b)| b.1 <= a.1), "regression: B has more holes");
    }
    Ok(())
}
