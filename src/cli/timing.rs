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
use crate::tools::bench::{ArrivalLog, Bench, Method, Report, Script, Stopwatch, Trace};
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
    /// Frames to draw again afterwards, to measure their error and holes
    #[arg(long, value_name = "N", default_value_t = 6)]
    pub samples: usize,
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
    /// A benchmark of each world, unless `repeats` runs of them all would be too long.
    pub fn benches(&self, worlds: Vec<World>, repeats: usize, gpu: &Rc<Gpu>) -> Result<Vec<Bench>> {
        if self.still.is_some() && self.script.fps != DEFAULT_FPS {
            tracing::warn!("--fps has no effect beside --still");
        }
        let method = Method { still: self.still, warmup: self.warmup, samples: self.samples };
        let limit = if self.trace.is_some() { MAX_TRACED_FRAMES } else { MAX_TIMED_FRAMES };
        let mut frames = 0;
        let mut benches = Vec::new();
        for world in worlds {
            world.source.check_complete()?;
            let arrivals = if self.lockstep { Arrivals::Lockstep } else { Arrivals::Live };
            let script = self.script.read(&world, arrivals)?;
            let frames_per_run = match self.still {
                Some(held) => held * script.keys(&world).len(),
                None => script.frame_count(),
            };
            frames += frames_per_run * repeats;
            if frames > limit {
                refuse!("that would time {frames} frames, over the limit of {limit}; lower --fps, --still or --repeat");
            }
            benches.push(Bench::new(world, script, method, gpu.clone())?);
        }
        Ok(benches)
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
}

impl ScriptArguments {
    /// Without `--replay`, tiles arrive `otherwise`.
    pub fn read(&self, world: &World, otherwise: Arrivals<ArrivalLog>) -> Result<Script> {
        let Some(path) = &self.replay else { return Script::new(world, self.fps, otherwise) };
        let report = Report::read(path)?;
        if !report.poses.is_empty() || super::values::parse_fps(&report.fps.to_string()).is_err() {
            refuse!(
                "{} has no arrivals to replay; make it with `tharsis bench --json`, without --still",
                path.display()
            );
        }
        let scene = serde_json::to_value(world.scene.published(std::path::Path::new(""))?)?;
        let sections = ["terrain", "lod", "streaming", "window", "camera", "path"];
        if sections.iter().any(|section| report.scene[section] != scene[section]) {
            tracing::warn!("{} is of other settings, so tiles may not arrive as they did", path.display());
        }
        Script::new(world, report.fps, Arrivals::Replay(report.arrivals))
    }
}
