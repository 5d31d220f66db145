//! `tharsis bench`

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;

use super::timing::{TimingArguments, parse_repeats};
use crate::scene::{SceneSource, published_assignment, published_name};
use crate::support::{check_writable, write_json};
use crate::tools::bench::{Row, Trace, WorstFrame, write_csv};
use crate::world::World;

const WORST_FRAMES: usize = 3;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scene: SceneSource,
    /// Write the report
    #[arg(long, value_name = "OUT")]
    json: Option<PathBuf>,
    /// Write a row for each frame
    #[arg(long, value_name = "OUT")]
    csv: Option<PathBuf>,
    /// Run it this many times, which shows the noise
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = parse_repeats())]
    repeat: usize,
    #[command(flatten)]
    timing: TimingArguments,
}

pub fn run(arguments: &Arguments, process_start: Instant, out: &mut dyn Write) -> Result<()> {
    let timing = &arguments.timing;
    let scene = arguments.scene.load()?;
    for output in [&arguments.json, &arguments.csv, &timing.trace].into_iter().flatten() {
        check_writable(output, arguments.scene.file.iter().chain(scene.files()))?;
    }
    // A first import and the driver's start take about as long as each other.
    let scene_to_open = scene.clone();
    let opening = std::thread::spawn(|| World::open(scene_to_open).inspect(World::warn_of_keys_for_pictures));
    let stopwatch = timing.open_stopwatch(&scene);
    let world = opening.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
    let mut stopwatch = stopwatch?;

    let mut bench = timing.benches(vec![world], arguments.repeat, &stopwatch.gpu)?.remove(0);
    bench.time_first_frame(&mut stopwatch, process_start)?;
    for _ in 0..arguments.repeat {
        bench.time_a_run(&mut stopwatch)?;
    }
    let (mut report, rows) = bench.finish()?;
    if timing.still.is_none() {
        report.worst_frames = worst_frames(arguments, &rows)?;
    }
    for warning in &report.warnings {
        tracing::warn!("{warning}");
    }
    if let Some(path) = &arguments.json {
        let mut published = report.clone();
        for worst in &mut published.worst_frames {
            worst.capture = capture_command(arguments, worst.frame, Audience::Anyone)?;
        }
        write_json(path, &published)?;
    }
    if let Some(path) = &arguments.csv {
        write_csv(path, &rows)?;
    }
    stopwatch.trace.map_or(Ok(()), Trace::write)?;
    report.print(out)
}

/// The slowest frames of the last run, which the report can replay. Overlap hides a slow frame, so its own cost counts.
fn worst_frames(arguments: &Arguments, rows: &[Row]) -> Result<Vec<WorstFrame>> {
    let mut ranked: Vec<&Row> = rows.iter().filter(|row| row.run + 1 == arguments.repeat).collect();
    ranked.sort_by(|a, b| b.own_cost_ms().total_cmp(&a.own_cost_ms()));
    let describe = |row: &Row| {
        let capture = capture_command(arguments, row.frame, Audience::User)?;
        Ok(WorstFrame { frame: row.frame, frame_ms: row.own_cost_ms(), gpu_ms: row.gpu.total_ms(), capture })
    };
    ranked.into_iter().take(WORST_FRAMES).map(describe).collect()
}

/// Who will read a command. No URL's secret is shown to either.
#[derive(Clone, Copy, PartialEq)]
enum Audience {
    User,
    /// A report may be published, so it names no folder outside the current one.
    Anyone,
}

/// The command that captures one frame of this benchmark.
fn capture_command(arguments: &Arguments, frame: usize, audience: Audience) -> Result<String> {
    let is_as_typed = |text: &str| audience == Audience::User && !text.contains("://");
    let file_argument = |path: &PathBuf| {
        let name = path.to_string_lossy();
        let shown = if is_as_typed(&name) { path.clone() } else { published_name(&name, Path::new("")).into() };
        super::values::path_argument(&shown)
    };
    let mut words = vec!["tharsis".to_owned(), "capture".to_owned()];
    words.extend(arguments.scene.file.as_ref().map(file_argument));
    let mut add_option = |name: &str, value: String| words.extend([name.to_owned(), value]);
    for assignment in &arguments.scene.overrides {
        add_option(
            "--set",
            if is_as_typed(assignment) { assignment.clone() } else { published_assignment(assignment)? },
        );
    }
    match arguments.json.as_ref().or(arguments.timing.script.replay.as_ref()) {
        Some(report) => add_option("--replay", file_argument(report)),
        None => add_option("--fps", arguments.timing.script.fps.to_string()),
    }
    add_option("--frame", frame.to_string());
    add_option("-o", format!("frame-{frame}.rdc"));
    super::values::shell_command(&words)
}
