//! `tharsis bench`

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;

use super::timing::{TimingArguments, parse_repeats};
use crate::render::pass_timers;
use crate::scene::{SceneSource, published_assignment, published_name};
use crate::support::{check_writable, is_stream, write_json};
use crate::tools::bench::{Report, Trace, WorstFrame, write_csv};
use crate::world::World;

/// Without `--json`, the report goes to this file in the cache, for `capture` to replay.
pub const LAST_REPORT: &str = "last-bench.json";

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

    let mut bench = timing.bench(&world, &stopwatch.gpu)?;
    timing.check_length(bench.frames_per_run(&world) * arguments.repeat)?;
    bench.time_first_frame(&world, &mut stopwatch, process_start)?;
    for _ in 0..arguments.repeat {
        bench.time_a_run(&world, &mut stopwatch)?;
    }
    let (mut report, rows) = bench.finish(&world)?;
    for warning in &report.warnings {
        tracing::warn!("{warning}");
    }
    if let Some(path) = &arguments.json {
        add_commands(&mut report, arguments, Some(path), Audience::Anyone)?;
        write_json(path, &report)?;
    }
    let is_kept = arguments.json.as_deref().is_some_and(|path| !is_stream(path));
    let replay = if is_kept { arguments.json.clone() } else { keep_for_capture(&report, &world) };
    add_commands(&mut report, arguments, replay.as_ref(), Audience::User)?;
    if let Some(path) = &arguments.csv {
        write_csv(path, &rows, &pass_timers(&world.scene.pass))?;
    }
    stopwatch.trace.map_or(Ok(()), Trace::write)?;
    report.print(out)
}

/// Returns a file that holds a flight's arrivals. Without one, a capture loads its tiles in lockstep.
fn keep_for_capture(report: &Report, world: &World) -> Option<PathBuf> {
    if report.worst_frames.is_empty() {
        return None;
    }
    let folder = crate::terrain::cache_folder(&world.scene.streaming)?;
    let path = folder.join(LAST_REPORT);
    // It may just have been replayed.
    crate::support::release(&path);
    let written = std::fs::create_dir_all(folder).map_err(Into::into).and_then(|()| write_json(&path, report));
    written.inspect_err(|error| tracing::warn!("{error:#}; give --json to capture the very frames")).ok()?;
    Some(path)
}

fn add_commands(
    report: &mut Report,
    arguments: &Arguments,
    replay: Option<&PathBuf>,
    audience: Audience,
) -> Result<()> {
    for worst in &mut report.worst_frames {
        worst.capture = capture_command(arguments, worst, replay, audience)?;
    }
    Ok(())
}

/// Who will read a command. No URL's secret is shown to either.
#[derive(Clone, Copy, PartialEq)]
enum Audience {
    User,
    /// A report may be published, so it names no folder outside the current one.
    Anyone,
}

/// The command that captures one frame of this benchmark.
fn capture_command(
    arguments: &Arguments,
    worst: &WorstFrame,
    replay: Option<&PathBuf>,
    audience: Audience,
) -> Result<String> {
    let frame = worst.frame;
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
    match replay {
        Some(report) => add_option("--replay", file_argument(report)),
        None => add_option("--fps", arguments.timing.script.fps.to_string()),
    }
    if let Some(run) = worst.run.filter(|run| replay.is_some() && run + 1 < arguments.repeat) {
        add_option("--run", run.to_string());
    }
    add_option("--frame", frame.to_string());
    add_option("-o", format!("frame-{frame}.rdc"));
    super::values::shell_command(&words)
}
