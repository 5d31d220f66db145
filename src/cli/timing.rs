//! The options that `bench`, `sweep` and `capture` share, and the GPU and window that they ask for.

use std::path::PathBuf;
use std::rc::Rc;

use anyhow::Result;
use clap::builder::RangedU64ValueParser;

use crate::app::BenchWindow;
use crate::engine::{Engine, gpu};
use crate::render::Destination;
use crate::residency::Arrivals;
use crate::scene::Scene;
use crate::support::refuse;
use crate::tools::bench::{ArrivalLog, Bench, Method, Results, Script, Stopwatch, Trace, scene_for_report};
use crate::vulkan::Gpu;
use crate::world::World;

const DEFAULT_FPS: f64 = 60.0;
const MAX_TIMED_FRAMES: usize = 2_000_000;
/// A frame takes about 2 kB of a trace.
const MAX_TRACED_FRAMES: usize = 100_000;

#[derive(clap::Args)]
pub struct TimingArguments {
    /// Hold each pose of the path, loaded and warm, for this many frames
    #[arg(long, value_name = "FRAMES", value_parser = RangedU64ValueParser::<usize>::new().range(1..=1_000_000), conflicts_with_all = ["replay", "lockstep"])]
    pub still: Option<usize>,
    #[command(flatten)]
    pub script: ScriptArguments,
    /// Load tiles in step with the frames, so that every run draws the same
    #[arg(long, conflicts_with = "replay")]
    lockstep: bool,
    /// Untimed frames before the timed ones
    #[arg(long, value_name = "FRAMES", default_value_t = 20)]
    warmup: usize,
    /// Frames to draw again afterwards, to judge their error, holes and pixels [default: 6, or every pose of --still]
    #[arg(long, value_name = "N")]
    pub samples: Option<usize>,
    /// Draw into a window, with the scene's gpu.present_mode
    #[arg(long)]
    pub window: bool,
    /// Write a timeline of CPU threads, GPU passes and tile loads, for Perfetto
    #[arg(long, value_name = "OUT.json")]
    pub trace: Option<PathBuf>,
}

pub fn parse_repeats() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=1000)
}

impl TimingArguments {
    pub fn bench(&self, world: &World, gpu: &Rc<Gpu>) -> Result<Bench> {
        world.source.check_complete()?;
        let arrivals = if self.lockstep { Arrivals::Lockstep } else { Arrivals::Live };
        let method = Method { still: self.still, warmup: self.warmup, samples: self.samples };
        Bench::new(world, self.script.read(world, arrivals)?, method, gpu.clone())
    }

    /// Refuses to time too many frames in all.
    pub fn check_length(&self, frames: usize) -> Result<()> {
        if self.still.is_some() && self.script.fps != DEFAULT_FPS {
            tracing::warn!("--fps has no effect beside --still");
        }
        let limit = if self.trace.is_some() { MAX_TRACED_FRAMES } else { MAX_TIMED_FRAMES };
        if frames > limit {
            refuse!("that would time {frames} frames, over the limit of {limit}; lower --fps, --still or --repeat");
        }
        Ok(())
    }

    /// Opens the GPU, and the window if one is asked for, with a stopwatch that draws there.
    pub fn open_stopwatch(&self, scene: &Scene) -> Result<Stopwatch> {
        let trace = self.trace.clone().map(Trace::new);
        if !self.window {
            let draw = Box::new(|engine: &mut Engine| engine.draw(None, Destination::Nowhere));
            return Ok(Stopwatch { gpu: gpu::headless(&scene.gpu)?, draw, trace });
        }
        let mut window = BenchWindow::open(scene)?;
        Ok(Stopwatch { gpu: window.gpu()?, draw: Box::new(move |engine| window.draw(engine)), trace })
    }
}

/// What `bench` and `capture` must agree on for frame N to be the same frame.
#[derive(clap::Args)]
pub struct ScriptArguments {
    /// Frames for each second of the path
    #[arg(long, value_name = "N", default_value_t = DEFAULT_FPS, value_parser = super::values::parse_fps, conflicts_with = "replay")]
    pub fps: f64,
    /// Have tiles arrive in the frames that they did in this report
    #[arg(long, value_name = "REPORT.json")]
    pub replay: Option<PathBuf>,
    /// Replay this repeat of the report, from 0, which had one of its worst frames [default: the last]
    #[arg(long, value_name = "N", requires = "replay")]
    pub run: Option<usize>,
}

impl ScriptArguments {
    /// Without `--replay`, tiles arrive `otherwise`.
    pub fn read(&self, world: &World, otherwise: Arrivals<ArrivalLog>) -> Result<Script> {
        let Some(path) = &self.replay else { return Script::new(world, self.fps, otherwise) };
        let Results::Bench(report) = Results::read(path)? else {
            refuse!("{} is a sweep; replay a report from `tharsis bench --json`", path.display());
        };
        if !report.poses.is_empty() || super::values::parse_fps(&report.fps.to_string()).is_err() {
            refuse!(
                "{} has no arrivals to replay; make it with `tharsis bench --json`, without --still",
                path.display()
            );
        }
        let scene = scene_for_report(world)?;
        let sections = ["terrain", "lod", "streaming", "window", "camera", "path"];
        if sections.iter().any(|section| report.scene[section] != scene[section]) {
            tracing::warn!("{} is of other settings, so tiles may not arrive as they did", path.display());
        }
        let Some(arrivals) = report.arrivals_of(self.run) else {
            refuse!("{} keeps the arrivals of its last repeat, and of those with its worst frames", path.display());
        };
        Script::new(world, report.fps, Arrivals::Replay(arrivals.clone()))
    }
}
