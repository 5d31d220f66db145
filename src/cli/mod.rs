//! The command line: one file a command.

mod bench;
mod cache;
mod capture;
mod compare;
mod devices;
mod film;
mod import;
mod info;
mod log;
mod probe;
mod render;
mod scene_arguments;
mod shaders;
mod sweep;
mod timing;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use glam::DVec2;

use self::scene_arguments::SceneArguments;
use crate::engine::gpu::explain_failure;
use crate::scene::Scene;
use crate::vulkan::{Instance, renderdoc};

/// Draws terrain and planets with CDLOD on Vulkan. Without a command, it opens the window.
#[derive(Parser)]
#[command(name = "tharsis", version, args_conflicts_with_subcommands = true)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    scene: SceneArguments,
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
pub fn run() -> ExitCode {
    let started = Instant::now();
    let arguments = Arguments::parse();
    log::start();
    #[cfg(feature = "tracy")]
    let _client = profiling::tracy_client::Client::start();
    let interrupted = ctrlc::set_handler(|| {
        crate::output::remove_unfinished();
        std::process::exit(130);
    });
    interrupted.unwrap_or_else(|error| tracing::debug!("no Ctrl-C handler: {error}"));

    let outcome = std::panic::catch_unwind(move || {
        let status = dispatch(arguments, started)?;
        Instance::check_validation()?;
        Ok(status)
    });
    ExitCode::from(match outcome {
        Ok(Ok(status)) => status,
        Ok(Err(error)) => report(&error),
        Err(_panic) => report(&anyhow::anyhow!("tharsis stopped on a bug; please report the message above")),
    })
}

/// Tells the user, and returns the exit status.
fn report(error: &anyhow::Error) -> u8 {
    // Whoever reads the output has all they want.
    let io_error = error.downcast_ref::<std::io::Error>();
    if io_error.is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe) {
        return 0;
    }
    match explain_failure(error) {
        Some(explanation) => tracing::error!("{explanation}"),
        None => tracing::error!("{error:#}"),
    }
    if crate::error::is_bad_input(error) { 2 } else { 1 }
}

fn dispatch(arguments: Arguments, started: Instant) -> Result<u8> {
    let wants_renderdoc = match &arguments.command {
        Some(command) => matches!(command, Command::Capture(_)),
        None => arguments.renderdoc || arguments.scene.source().load()?.gpu.capture_frame.is_some(),
    };
    if wants_renderdoc && !renderdoc::is_requested() {
        return renderdoc::relaunch();
    }
    let out = &mut std::io::stdout();
    match arguments.command {
        None => crate::app::run(arguments.scene.source(), arguments.exit_after)?,
        Some(Command::Render(arguments)) => render::run(&arguments, out)?,
        Some(Command::Bench(arguments)) => bench::run(&arguments, started, out)?,
        Some(Command::Sweep(arguments)) => sweep::run(&arguments, out)?,
        Some(Command::Compare(arguments)) => compare::run(&arguments, out)?,
        Some(Command::Capture(arguments)) => capture::run(&arguments, out)?,
        Some(Command::Shaders { folder }) => shaders::run(&folder, out)?,
        Some(Command::Import(arguments)) => import::run(&arguments, out)?,
        Some(Command::Info(arguments)) => info::run(&arguments, out)?,
        Some(Command::Probe(arguments)) => probe::run(&arguments, out)?,
        Some(Command::Devices) => devices::run(out)?,
        Some(Command::Cache(arguments)) => cache::run(&arguments, out)?,
        Some(Command::Scene { picture }) => write!(out, "{}", crate::figure::files::scene_in_png(&picture)?)?,
        Some(Command::Schema) => writeln!(out, "{:#}", schemars::schema_for!(Scene).as_value())?,
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "tharsis", &mut script);
            out.write_all(&script)?;
        }
    }
    Ok(0)
}

fn parse_fps(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|fps| (0.001..=1000.0).contains(fps))
        .ok_or_else(|| "expected a number from 0.001 to 1000".to_owned())
}

fn parse_point(text: &str) -> Result<DVec2, &'static str> {
    const EXPECTED: &str = "expected two numbers with a comma between, as in 137.4,-4.6";
    let number = |text: &str| text.trim().parse().ok().filter(|number: &f64| number.is_finite()).ok_or(EXPECTED);
    let (x, y) = text.split_once(',').ok_or(EXPECTED)?;
    Ok(DVec2::new(number(x)?, number(y)?))
}

fn parse_bounds(text: &str) -> Result<[f64; 4], &'static str> {
    const EXPECTED: &str = "expected west,south,east,north, as in 137,-5.5,138,-4.5";
    let number = |text: &str| text.trim().parse().ok().filter(|number: &f64| number.is_finite()).ok_or(EXPECTED);
    let numbers: Vec<f64> = text.split(',').map(number).collect::<Result<_, _>>()?;
    match numbers[..] {
        [west, south, east, north] if south < north && west != east => Ok([west, south, east, north]),
        _ => Err(EXPECTED),
    }
}

/// A command for the user to paste into a POSIX shell.
fn shell_command(words: &[String]) -> Result<String> {
    let shown: Vec<String> = words.iter().map(|word| crate::secrets::hidden(word)).collect();
    Ok(shlex::try_join(shown.iter().map(String::as_str))?)
}

/// A path as an argument that cannot be taken for an option.
fn path_argument(path: &std::path::Path) -> String {
    let text = path.to_string_lossy();
    if text.starts_with('-') { format!("./{text}") } else { text.into_owned() }
}
