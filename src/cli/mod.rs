//! The command line: one file a command.

mod bench;
mod cache;
mod capture;
mod compare;
mod devices;
pub mod export;
mod film;
mod horizon;
mod import;
pub mod info;
mod log;
mod measure;
pub mod poses;
mod probe;
mod profile;
mod render;
mod shaders;
pub mod study;
mod sweep;
mod tables;
mod timing;
mod values;

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::Error;
use crate::scene::{Scene, SceneSource};
use crate::vulkan::{Instance, renderdoc};

/// What a shell reports of a process that SIGINT ended.
const INTERRUPTED_STATUS: i32 = 130;

/// Draws terrain and planets with CDLOD on Vulkan. Without a command, it opens the window.
#[derive(Parser)]
#[command(name = "tharsis", version, args_conflicts_with_subcommands = true)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    scene: SceneSource,
    /// Close the window after this many frames
    #[arg(long, value_name = "FRAMES")]
    exit_after: Option<u64>,
    /// Run under RenderDoc, so that F12 captures a frame
    #[arg(long)]
    renderdoc: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Draw one frame, or a film's frames, with no window
    Render(render::Arguments),
    /// Time the scene's path, or its poses
    Bench(bench::Arguments),
    /// Benchmark every combination of some settings, and rank them by time and error
    Sweep(sweep::Arguments),
    /// Show benchmarks side by side
    Compare(compare::Arguments),
    /// Take a RenderDoc capture of one frame of the benchmark
    Capture(capture::Arguments),
    /// Write the built-in GLSL to a folder, to edit and to name as gpu.shaders
    Shaders {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Build a tile store from elevation files, or from a scene's [terrain]
    Import(import::Arguments),
    /// Describe a terrain and its LOD ranges
    Info(info::Arguments),
    /// Print heights in metres
    Probe(probe::Arguments),
    /// Give the heights along a line, as a table or a chart
    Profile(profile::Arguments),
    /// Give the area, heights and volumes inside a polygon, or inside each of a file's
    Measure(measure::Arguments),
    /// Give the skyline round a place, as a table or as a chart with the sun's track
    Horizon(horizon::Arguments),
    /// Write heights, slopes, shadows, sunlight, a viewshed or the picture as a GeoTIFF, or a mesh as glTF
    Export(export::Arguments),
    /// List the GPUs, and why any is unusable
    Devices,
    /// Show where imported terrain is cached, or empty the cache
    Cache(cache::Arguments),
    /// Print the scene that a picture from `tharsis render` carries
    Scene { picture: PathBuf },
    /// Print the JSON Schema of scenes, for editors
    Schema,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

/// Runs the `tharsis` command with this process's arguments.
///
/// The status is 0 for success, 2 for bad usage or input, and 1 for anything else.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     tharsis::run()
/// }
/// ```
pub fn run() -> ExitCode {
    ExitCode::from(run_with(std::env::args_os().collect()))
}

/// The command has the process to itself: its log, its terminal, its Ctrl-C and its GDAL.
pub fn run_with(words: Vec<OsString>) -> u8 {
    let started = Instant::now();
    let arguments = Arguments::parse_from(words);
    log::start();
    crate::support::show_progress();
    #[cfg(feature = "gdal")]
    crate::formats::configure_gdal_for_process();
    crate::support::prepare_sqlite();
    #[cfg(feature = "tracy")]
    let _client = profiling::tracy_client::Client::start();
    let interrupted = ctrlc::set_handler(|| {
        crate::support::remove_unfinished();
        std::process::exit(INTERRUPTED_STATUS);
    });
    interrupted.unwrap_or_else(|error| tracing::debug!("no Ctrl-C handler: {error}"));

    let outcome = std::panic::catch_unwind(move || {
        let status = dispatch(arguments, started)?;
        Instance::check_validation()?;
        Ok(status)
    });
    crate::support::remove_scratch();
    match outcome {
        Ok(Ok(status)) => status,
        Ok(Err(error)) => report(error),
        Err(_panic) => report(anyhow::anyhow!("tharsis stopped on a bug; please report the message above")),
    }
}

/// Tells the user, and returns the exit status.
fn report(error: anyhow::Error) -> u8 {
    let error = Error::from(error);
    tracing::error!("{error}");
    if matches!(error, Error::Input(_)) { 2 } else { 1 }
}

fn dispatch(arguments: Arguments, started: Instant) -> Result<u8> {
    let wants_renderdoc = match &arguments.command {
        Some(command) => matches!(command, Command::Capture(_)),
        None => arguments.renderdoc || arguments.scene.load()?.gpu.capture_frame.is_some(),
    };
    if wants_renderdoc && !renderdoc::is_requested() {
        return renderdoc::relaunch();
    }
    let out = &mut crate::support::UntilUnread(std::io::stdout());
    match arguments.command {
        None => crate::app::run(arguments.scene, arguments.exit_after)?,
        Some(Command::Render(arguments)) => render::run(&arguments, out)?,
        Some(Command::Bench(arguments)) => bench::run(&arguments, started, out)?,
        Some(Command::Sweep(arguments)) => sweep::run(&arguments, out)?,
        Some(Command::Compare(arguments)) => compare::run(&arguments, out)?,
        Some(Command::Capture(arguments)) => capture::run(&arguments, out)?,
        Some(Command::Shaders { folder }) => shaders::run(&folder, out)?,
        Some(Command::Import(arguments)) => import::run(&arguments, out)?,
        Some(Command::Info(arguments)) => info::run(&arguments, out)?,
        Some(Command::Probe(arguments)) => probe::run(&arguments, out)?,
        Some(Command::Profile(arguments)) => profile::run(&arguments, out)?,
        Some(Command::Measure(arguments)) => measure::run(&arguments, out)?,
        Some(Command::Horizon(arguments)) => horizon::run(&arguments, out)?,
        Some(Command::Export(arguments)) => export::run(&arguments, out)?,
        Some(Command::Devices) => devices::run(out)?,
        Some(Command::Cache(arguments)) => cache::run(&arguments, out)?,
        Some(Command::Scene { picture }) => write!(out, "{}", crate::tools::figure::files::scene_in_png(&picture)?)?,
        Some(Command::Schema) => writeln!(out, "{:#}", schemars::schema_for!(Scene).as_value())?,
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "tharsis", &mut script);
            out.write_all(&script)?;
        }
    }
    Ok(0)
}
