//! One scene's benchmark: timed runs first, then a few frames again to judge them.

use std::rc::Rc;
use std::time::Instant;

use anyhow::Result;

use super::judge::Score;
use super::pixels::kept_pixels;
use super::report::{DEBUG_BUILD, FORMAT_VERSION, PoseResult, Sample, VALIDATION_ON, WAITS_FOR_TILES};
use super::{ArrivalLog, Cue, Report, Row, Script, Stopwatch, Summary, Timings, WorstFrame, judge};
use crate::engine::{Engine, MOST_FRAMES_TO_LIGHT};
use crate::lod::{FrameRequest, PlannerSettings, Streaming};
use crate::render::{Picture, RenderSettings, Shaders, pass_timers};
use crate::residency::Arrivals;
use crate::vulkan::{Gpu, STATISTIC_NAMES, SharedPipelines};
use crate::world::World;

const USUAL_FLIGHT_SAMPLES: usize = 6;
const WORST_FRAMES: usize = 3;

#[derive(Clone, Copy)]
pub struct Method {
    /// Frames to hold each pose for, in place of flying.
    pub still: Option<usize>,
    pub warmup: usize,
    /// By default a few frames of a flight, and every pose that is held.
    pub samples: Option<usize>,
}

/// Each call takes the world that it was made with, or one that was opened anew from the same scene. So a sweep need not
/// keep the terrains of all its benchmarks open.
pub struct Bench {
    script: Script,
    method: Method,
    gpu: Rc<Gpu>,
    /// Read once, so that every run has the same.
    shaders: Shaders,
    /// Spares each run's engine the compiling.
    _pipelines: Rc<SharedPipelines>,
    report: Report,
    rows: Vec<Row>,
    /// One for each run so far.
    arrivals: Vec<ArrivalLog>,
}

impl Bench {
    pub fn new(world: &World, script: Script, method: Method, gpu: Rc<Gpu>) -> Result<Self> {
        let shaders = Shaders::load(&RenderSettings::of(&world.scene))?;
        let report = Report { shaders: shaders.changed_files.clone(), ..describe(world, &script, &gpu)? };
        let _pipelines = SharedPipelines::of(&gpu);
        Ok(Self { script, method, gpu, shaders, _pipelines, report, rows: Vec::new(), arrivals: Vec::new() })
    }

    pub fn frames_per_run(&self, world: &World) -> usize {
        self.method.still.map_or(self.script.frame_count(), |held| held * self.script.keys(world).len())
    }

    /// Draws the first frame as soon as it can be drawn, and notes how long after `since` that was.
    pub fn time_first_frame(&mut self, world: &World, stopwatch: &mut Stopwatch, since: Instant) -> Result<()> {
        let mut engine = self.cold_engine(world)?;
        engine.plan(self.script.request(0))?;
        (stopwatch.draw)(&mut engine)?;
        engine.finish()?;
        self.report.first_frame_ms = since.elapsed().as_secs_f64() * 1e3;
        Ok(())
    }

    /// Runs share nothing but the GPU and its pipelines, so those of several benchmarks can take turns.
    pub fn time_a_run(&mut self, world: &World, stopwatch: &mut Stopwatch) -> Result<()> {
        let arrivals = match self.method.still {
            Some(frames) => self.hold_poses(world, stopwatch, frames).map(|()| ArrivalLog::new()),
            None => self.fly(world, stopwatch),
        };
        self.arrivals.push(arrivals?);
        Ok(())
    }

    /// Judges the sampled frames and sums up the runs. The caller adds the capture command of each worst frame.
    pub fn finish(mut self, world: &World) -> Result<(Report, Vec<Row>)> {
        let last_run = self.arrivals.len() - 1;
        self.report.arrivals = self.arrivals.pop().expect("a run has been timed");
        match self.method.still {
            Some(frames) => self.report.samples = self.judge_poses(world, frames)?,
            None => {
                self.report.samples = self.judge_flight(world)?;
                self.note_worst_frames();
            }
        }
        let Self { mut report, rows, .. } = self;
        let timers = pass_timers(&world.scene.pass);
        let summary = |value: fn(&Row) -> f64| Summary::of(rows.iter().map(value)).unwrap_or_default();
        report.triangles = summary(|row| row.cpu.recording.triangles as f64);
        report.draws = summary(|row| row.cpu.recording.draws.into());
        report.peak_tile_bytes = rows.iter().map(|row| row.cpu.planning.tiles.bytes).max().unwrap_or(0);
        report.timings = Timings::of(&rows, &timers);
        report.runs = rows.chunk_by(|a, b| a.run == b.run).map(|run| Timings::of(run, &timers)).collect();
        report.frame_times_ms = rows.iter().filter(|row| row.run == last_run).map(|row| row.frame_ms as f32).collect();
        Ok((report, rows))
    }

    /// Of all runs, with each frame only once. Overlap hides a slow frame, so its own cost counts.
    fn note_worst_frames(&mut self) {
        let mut ranked: Vec<&Row> = self.rows.iter().collect();
        ranked.sort_by(|a, b| b.own_cost_ms().total_cmp(&a.own_cost_ms()));
        let Report { worst_frames, earlier_arrivals, .. } = &mut self.report;
        for row in ranked {
            if worst_frames.len() == WORST_FRAMES {
                break;
            }
            if worst_frames.iter().all(|worse| worse.frame != row.frame) {
                worst_frames.push(WorstFrame {
                    run: Some(row.run),
                    frame: row.frame,
                    frame_ms: row.own_cost_ms(),
                    gpu_ms: row.gpu.total_ms(),
                    capture: String::new(),
                });
                earlier_arrivals.extend(self.arrivals.get(row.run).map(|log| (row.run.to_string(), log.clone())));
            }
        }
    }

    fn cold_engine(&self, world: &World) -> Result<Engine> {
        Engine::with_shaders(&self.gpu, world.source.clone(), &world.scene, self.shaders.clone())
    }

    fn fly(&mut self, world: &World, stopwatch: &mut Stopwatch) -> Result<ArrivalLog> {
        // Warming up raises the GPU's clocks. The run then starts with no tiles, as the window does.
        if self.method.warmup > 0 {
            let mut engine = self.cold_engine(world)?;
            for _ in 0..self.method.warmup {
                engine.plan(self.script.request(0))?;
                (stopwatch.draw)(&mut engine)?;
            }
        }
        let mut engine = self.cold_engine(world)?;
        engine.allocate_for(&self.script.request(0))?;
        let script = &self.script;
        let cue = |frame| Cue { frame, time_s: script.time_s(frame), request: script.request(frame) };
        let stretch = stopwatch.time(&mut engine, self.arrivals.len(), (0..script.frame_count()).map(cue))?;
        self.rows.extend(stretch.rows);
        self.note_memory();
        Ok(stretch.arrivals)
    }

    fn hold_poses(&mut self, world: &World, stopwatch: &mut Stopwatch, frames: usize) -> Result<()> {
        let run = self.arrivals.len();
        let keys = self.script.keys(world);
        self.report.poses.resize(keys.len(), PoseResult::default());
        let mut engine = self.cold_engine(world)?;
        engine.allocate_for(&self.script.request(0))?;
        for (index, key) in keys.iter().enumerate() {
            let step = Streaming::Step { elapsed_s: self.script.fps.recip(), arrivals: Arrivals::Live };
            let held = self.script.request_at(key.time_s, step);
            engine.plan(self.script.request_at(key.time_s, Streaming::Settle))?;
            self.warm_up(&mut engine, stopwatch, &held, frames)?;
            let cue = |frame| Cue { frame: index * frames + frame, time_s: key.time_s, request: held.clone() };
            let stretch = stopwatch.time(&mut engine, run, (0..frames).map(cue))?;

            let mean_with = |mean_so_far: f64, new: f64| mean_so_far + (new - mean_so_far) / (run + 1) as f64;
            let pose = &mut self.report.poses[index];
            pose.time = key.time_s;
            pose.triangles = stretch.rows[0].cpu.recording.triangles;
            pose.draws = stretch.rows[0].cpu.recording.draws;
            pose.wall_ms = mean_with(pose.wall_ms, stretch.wall_ms / frames as f64);
            if let Some(gpu_ms) = Timings::of(&stretch.rows, &[]).gpu_ms {
                pose.gpu_ms = Some(mean_with(pose.gpu_ms.unwrap_or(0.0), gpu_ms.mean));
            }
            self.rows.extend(stretch.rows);
        }
        self.note_memory();
        Ok(())
    }

    /// Draws until the warm-up is over and the tiles have their light. A pose that is held briefly gets a brief warm-up.
    fn warm_up(
        &self,
        engine: &mut Engine,
        stopwatch: &mut Stopwatch,
        held: &FrameRequest,
        frames: usize,
    ) -> Result<()> {
        let least_frames = self.method.warmup.min(frames);
        for drawn in 1..=least_frames.max(MOST_FRAMES_TO_LIGHT) {
            (stopwatch.draw)(engine)?;
            engine.plan(held.clone())?;
            if drawn >= least_frames && !engine.renderer.is_lighting_tiles() {
                break;
            }
        }
        Ok(())
    }

    /// Call while the run's engine lives.
    fn note_memory(&mut self) {
        self.report.gpu_memory_bytes = self.gpu.memory_by_purpose().into_iter().collect();
    }

    /// Fewer samples than poses are spread evenly over them.
    fn judge_poses(&self, world: &World, frames: usize) -> Result<Vec<Sample>> {
        let keys = self.script.keys(world);
        let count = self.method.samples.unwrap_or(keys.len()).min(keys.len());
        let mut samples = Vec::new();
        if count == 0 {
            return Ok(samples);
        }
        let mut engine = self.cold_engine(world)?;
        for index in (0..count).map(|number| number * keys.len() / count) {
            engine.plan(self.script.request_at(keys[index].time_s, Streaming::Settle))?;
            let (picture, sample) = sample(world, &mut engine, index * frames)?;
            let pixels = Some(kept_pixels(&engine.draw_steady_picture()?.unwrap_or(picture)));
            samples.push(Sample { mesh_p99_px: sample.p99_px, pixels, ..sample });
        }
        Ok(samples)
    }

    /// Each sampled frame is drawn as it was in the last run, and then with all its tiles.
    fn judge_flight(&mut self, world: &World) -> Result<Vec<Sample>> {
        let frames = self.script.frame_count();
        let count = self.method.samples.unwrap_or(USUAL_FLIGHT_SAMPLES).min(frames);
        let mut samples = Vec::new();
        if count == 0 {
            return Ok(samples);
        }
        self.script.arrivals = Arrivals::Replay(self.report.arrivals.clone());
        let mut engine = self.cold_engine(world)?;
        let mut frames_planned = 0;
        for number in 1..=count {
            let end = number * frames / count;
            self.script.skip(&mut engine, frames_planned..end)?;
            frames_planned = end;
            let (_, sample) = sample(world, &mut engine, end - 1)?;
            samples.push(sample);
        }
        for sample in &mut samples {
            engine.plan(FrameRequest { streaming: Streaming::Settle, ..self.script.request(sample.frame) })?;
            let (picture, score) = draw_and_judge(world, &mut engine)?;
            sample.mesh_p99_px = score.p99_px;
            sample.pixels = Some(kept_pixels(&engine.draw_steady_picture()?.unwrap_or(picture)));
        }
        Ok(samples)
    }
}

fn sample(world: &World, engine: &mut Engine, frame: usize) -> Result<(Picture, Sample)> {
    engine.renderer.counts_statistics = true;
    let (picture, score) = draw_and_judge(world, engine)?;
    let statistics = engine.renderer.take_timings().last().and_then(|gpu| gpu.statistics);
    let names = STATISTIC_NAMES.map(str::to_owned);
    let sample = Sample {
        frame,
        p99_px: score.p99_px,
        mesh_p99_px: None,
        holes: score.holes,
        image_hash: blake3::hash(picture.rgba.as_flattened()).to_hex()[..16].to_owned(),
        pixels: None,
        pipeline_statistics: statistics.map(|counts| names.into_iter().zip(counts).collect()).unwrap_or_default(),
    };
    Ok((picture, sample))
}

/// Draws the engine's current plan, and measures its error and holes.
fn draw_and_judge(world: &World, engine: &mut Engine) -> Result<(Picture, Score)> {
    if let Some(failure) = &engine.current().failure {
        anyhow::bail!("{failure}");
    }
    let (picture, _) = engine.draw_picture_of_terrain()?;
    let score = judge::score(world, engine, &picture)?;
    Ok((picture, score))
}

/// The scene as a report states it. Its grid is filled in, since the default depends on the terrain and the size.
pub fn scene_for_report(world: &World) -> Result<serde_json::Value> {
    let mut scene = world.scene.clone();
    scene.lod.grid = Some(PlannerSettings::of(&scene).grid_on(world.shape()));
    Ok(serde_json::to_value(scene.published(std::path::Path::new(""))?)?)
}

/// A report with no figures yet.
fn describe(world: &World, script: &Script, gpu: &Gpu) -> Result<Report> {
    let adapter = &gpu.adapter;
    let mut warnings = Vec::new();
    if adapter.is_software() {
        warnings.push("software renderer: these times say nothing about a GPU".to_owned());
    }
    if !adapter.has_timestamps() {
        warnings.push(
            "the GPU has no timestamps: frame times are those between submissions, so trust only their mean".to_owned(),
        );
    }
    if cfg!(debug_assertions) {
        warnings.push(format!("{DEBUG_BUILD}: CPU times are too high; build with --release"));
    }
    if world.scene.gpu.validation {
        warnings.push(format!("{VALIDATION_ON}: all times are too high"));
    }
    if world.scene.view.samples.is_some_and(|samples| samples > 1) {
        warnings
            .push("view.samples is for `render`: these frames have one sample each, and view.antialiasing".to_owned());
    }
    if !matches!(script.arrivals, Arrivals::Live) {
        warnings.push(format!("{WAITS_FOR_TILES}: frame and stream times include loading"));
    }
    let profile = if cfg!(debug_assertions) { "debug" } else { "release" };
    Ok(Report {
        format: FORMAT_VERSION,
        device: adapter.summary().name.clone(),
        driver: adapter.summary().driver.clone(),
        build: format!("tharsis {} {profile}", env!("CARGO_PKG_VERSION")),
        warnings,
        scene: scene_for_report(world)?,
        fps: script.fps,
        ..Report::default()
    })
}
