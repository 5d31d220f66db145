//! `tharsis bench`

use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use clap::builder::RangedU64ValueParser;

use super::SceneArguments;
use crate::app::BenchWindow;
use crate::engine::{Engine, gpu};
use crate::error::refuse;
use crate::output::{check_writable, write_json};
use crate::profile::bench::Bench;
use crate::profile::report::{Report, Row, WorstFrame, write_csv};
use crate::profile::script::{ArrivalLog, Script};
use crate::render::Destination;
use crate::secrets::hidden;
use crate::tiles::Arrivals;
use crate::world::World;

const DEFAULT_FPS: f64 = 60.0;
const WORST_FRAMES: usize = 3;
const MAX_TIMED_FRAMES: usize = 2_000_000;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scene: SceneArguments,
    /// Write the report
    #[arg(long, value_name = "OUT")]
    json: Option<PathBuf>,
    /// Write a row for each frame
    #[arg(long, value_name = "OUT")]
    csv: Option<PathBuf>,
    /// Hold each pose of the path, loaded and warm, for this many frames
    #[arg(long, value_name = "FRAMES", value_parser = RangedU64ValueParser::<usize>::new().range(1..=1_000_000), conflicts_with_all = ["replay", "lockstep"])]
    still: Option<usize>,
    #[command(flatten)]
    script: ScriptArguments,
    /// Load tiles in step with the frames, so that every run draws the same
    #[arg(long, conflicts_with = "replay")]
    lockstep: bool,
    /// Untimed frames before the timed ones
    #[arg(long, value_name = "FRAMES", default_value_t = 20)]
    warmup: usize,
    /// Run it this many times, which shows the noise
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = RangedU64ValueParser::<usize>::new().range(1..=1000))]
    repeat: usize,
    /// Frames to draw again afterwards, to measure their error and holes
    #[arg(long, value_name = "N", default_value_t = 6)]
    samples: usize,
    /// Draw into a window, with the scene's gpu.present_mode
    #[arg(long)]
    window: bool,
}

/// What `bench` and `capture` must agree on for frame N to be the same frame.
#[derive(clap::Args)]
pub struct ScriptArguments {
    /// Frames for each second of the path
    #[arg(long, value_name = "N", default_value_t = DEFAULT_FPS, value_parser = super::parse_fps, conflicts_with = "replay")]
    fps: f64,
    /// Have tiles arrive in the frames that they did in this report
    #[arg(long, value_name = "REPORT.json")]
    replay: Option<PathBuf>,
}

impl ScriptArguments {
    /// Without `--replay`, tiles arrive `otherwise`.
    pub fn read(&self, world: &World, otherwise: Arrivals<ArrivalLog>) -> Result<Script> {
        let Some(path) = &self.replay else { return Script::new(world, self.fps, otherwise) };
        let report = Report::read(path)?;
        if !report.poses.is_empty() || super::parse_fps(&report.fps.to_string()).is_err() {
            refuse!(
                "{} has no arrivals to replay; make it with `tharsis bench --json`, without --still",
                path.display()
            );
        }
        let scene: serde_json::Value = serde_json::from_str(&hidden(&serde_json::to_string(&world.scene)?))?;
        let sections = ["terrain", "lod", "streaming", "window", "camera", "path"];
        if sections.iter().any(|section| report.scene[section] != scene[section]) {
            tracing::warn!("{} is of other settings, so tiles may not arrive as they did", path.display());
        }
        Script::new(world, report.fps, Arrivals::Replay(report.arrivals))
    }
}

pub fn run(arguments: &Arguments, process_start: Instant, out: &mut dyn Write) -> Result<()> {
    let scene = arguments.scene.source().load()?;
    for output in [&arguments.json, &arguments.csv].into_iter().flatten() {
        check_writable(output, arguments.scene.file.iter().chain(scene.files()))?;
    }
    if arguments.still.is_some() && arguments.script.fps != DEFAULT_FPS {
        tracing::warn!("--fps has no effect beside --still");
    }
    // A first import and the driver's start take about as long as each other.
    let gpu_settings = scene.gpu.clone();
    let opening = std::thread::spawn(|| World::open(scene));
    let headless = (!arguments.window).then(|| gpu::headless(&gpu_settings));
    let world = opening.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
    let arrivals = if arguments.lockstep { Arrivals::Lockstep } else { Arrivals::Live };
    let script = arguments.script.read(&world, arrivals)?;
    let frames_per_run = match arguments.still {
        Some(frames) => frames * script.keys(&world).len(),
        None => script.frame_count(),
    };
    let frames = frames_per_run * arguments.repeat;
    if frames > MAX_TIMED_FRAMES {
        refuse!(
            "that would time {frames} frames, over the limit of {MAX_TIMED_FRAMES}; lower --fps, --still or --repeat"
        );
    }
    let mut window = None;
    let gpu = match headless {
        Some(gpu) => gpu?,
        None => window.insert(BenchWindow::open(&world.scene)?).gpu()?,
    };
    let draw = &mut |engine: &mut Engine| match &mut window {
        Some(window) => window.draw(engine),
        None => engine.draw(None, Destination::Nowhere),
    };
    let Arguments { still, warmup, repeat: repeats, samples, .. } = *arguments;
    let (mut report, rows) =
        Bench { world: &world, gpu, script, draw, still, warmup, repeats, samples, process_start }.run()?;
    if still.is_none() {
        report.worst_frames = worst_frames(arguments, &rows)?;
    }
    for warning in &report.warnings {
        tracing::warn!("{warning}");
    }
    if let Some(path) = &arguments.json {
        write_json(path, &report)?;
    }
    if let Some(path) = &arguments.csv {
        write_csv(path, &rows)?;
    }
    report.print(out)
}

/// Of the last run, whose arrivals the report has. A frame's wall time shows the GPU work of an
/// earlier one, so frames are ranked by what each cost itself.
fn worst_frames(arguments: &Arguments, rows: &[Row]) -> Result<Vec<WorstFrame>> {
    let cost_ms = |row: &Row| {
        let cpu_ms = row.frame_ms - row.cpu.recording.wait_ms;
        cpu_ms.max(row.gpu.total_ms().unwrap_or(row.frame_ms))
    };
    let mut ranked: Vec<&Row> = rows.iter().filter(|row| row.run + 1 == arguments.repeat).collect();
    ranked.sort_by(|a, b| cost_ms(b).total_cmp(&cost_ms(a)));
    let describe = |row: &Row| {
        let capture = capture_command(arguments, row.frame)?;
        Ok(WorstFrame { frame: row.frame, frame_ms: cost_ms(row), gpu_ms: row.gpu.total_ms(), capture })
    };
    ranked.into_iter().take(WORST_FRAMES).map(describe).collect()
}

/// The command that captures one frame of this benchmark.
fn capture_command(arguments: &Arguments, frame: usize) -> Result<String> {
    let mut words = vec!["tharsis".to_owned(), "capture".to_owned()];
    words.extend(arguments.scene.file.as_deref().map(super::path_argument));
    let mut add_option = |name: &str, value: String| words.extend([name.to_owned(), value]);
    for assignment in &arguments.scene.overrides {
        add_option("--set", assignment.clone());
    }
    match arguments.json.as_ref().or(arguments.script.replay.as_ref()) {
        Some(report) => add_option("--replay", super::path_argument(report)),
        None => add_option("--fps", arguments.script.fps.to_string()),
    }
    add_option("--frame", frame.to_string());
    add_option("-o", format!("frame-{frame}.rdc"));
    super::shell_command(&words)
}
