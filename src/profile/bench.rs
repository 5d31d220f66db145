//! Runs a benchmark: timed runs first, then a few frames again to judge them.

use std::rc::Rc;
use std::time::Instant;

use anyhow::Result;

use super::judge;
use super::report::{FORMAT_VERSION, PoseResult, Report, Row, Sample, Summary, Timings};
use super::script::{ArrivalLog, Script};
use crate::engine::{Engine, FrameStats};
use crate::geo::Keyframe;
use crate::lod::{FrameRequest, Streaming};
use crate::tiles::Arrivals;
use crate::vulkan::{Gpu, GpuFrame, STATISTIC_NAMES};
use crate::world::{Shot, World};

/// One frame to time.
struct Cue {
    frame: usize,
    time_s: f64,
    request: FrameRequest,
}

/// Frames that were timed one after another.
struct Stretch {
    rows: Vec<Row>,
    arrivals: ArrivalLog,
    /// From an idle GPU until it had finished the last of them.
    wall_ms: f64,
}

pub struct Bench<'a> {
    pub world: &'a World,
    pub gpu: Rc<Gpu>,
    pub script: Script,
    /// Draws the engine's current plan, headless or into a window.
    pub draw: &'a mut dyn FnMut(&mut Engine) -> Result<FrameStats>,
    /// Frames to hold each pose for, in place of flying.
    pub still: Option<usize>,
    pub warmup: usize,
    pub repeats: usize,
    pub samples: usize,
    pub process_start: Instant,
}

impl Bench<'_> {
    pub fn run(mut self) -> Result<(Report, Vec<Row>)> {
        let mut engine = self.cold_engine()?;
        engine.plan(self.script.request(0))?;
        (self.draw)(&mut engine)?;
        engine.finish()?;
        let mut report =
            Report { first_frame_ms: self.process_start.elapsed().as_secs_f64() * 1e3, ..self.describe()? };

        let rows = match self.still {
            Some(frames) => self.hold_poses(engine, frames, &mut report)?,
            None => self.fly(engine, &mut report)?,
        };
        let summary = |value: fn(&Row) -> f64| Summary::of(rows.iter().map(value)).unwrap_or_default();
        report.triangles = summary(|row| row.cpu.recording.triangles as f64);
        report.draws = summary(|row| row.cpu.recording.draws.into());
        report.peak_tile_bytes = rows.iter().map(|row| row.cpu.planning.tiles.bytes).max().unwrap_or(0);
        report.timings = Timings::of(&rows);
        report.runs = rows.chunk_by(|a, b| a.run == b.run).map(Timings::of).collect();
        let last_run = rows.iter().filter(|row| row.run + 1 == self.repeats);
        report.frame_times_ms = last_run.map(|row| row.frame_ms as f32).collect();
        Ok((report, rows))
    }

    fn cold_engine(&self) -> Result<Engine> {
        Engine::new(&self.gpu, self.world.source.clone(), &self.world.scene)
    }

    fn describe(&self) -> Result<Report> {
        let adapter = &self.gpu.adapter;
        let scene = &self.world.scene;
        let mut warnings = Vec::new();
        if adapter.is_software() {
            warnings.push("software renderer: these times say nothing about a GPU");
        }
        if cfg!(debug_assertions) {
            warnings.push("debug build: CPU times are too high; build with --release");
        }
        if scene.gpu.validation {
            warnings.push("validation is on: all times are too high");
        }
        if !matches!(self.script.arrivals, Arrivals::Live) {
            warnings.push("frames wait for their tiles: frame and stream times include loading");
        }
        let profile = if cfg!(debug_assertions) { "debug" } else { "release" };
        Ok(Report {
            format: FORMAT_VERSION,
            device: adapter.summary().name.clone(),
            driver: adapter.summary().driver.clone(),
            build: format!("tharsis {} {profile}", env!("CARGO_PKG_VERSION")),
            warnings: warnings.into_iter().map(str::to_owned).collect(),
            scene: serde_json::to_value(scene)?,
            fps: self.script.fps,
            ..Report::default()
        })
    }

    fn fly(&mut self, mut engine: Engine, report: &mut Report) -> Result<Vec<Row>> {
        // Warming up raises the GPU's clocks. Each run then starts with no tiles, as the window does.
        for _ in 0..self.warmup {
            engine.plan(self.script.request(0))?;
            (self.draw)(&mut engine)?;
        }
        drop(engine);
        let frames = self.script.frame_count();
        let mut rows = Vec::new();
        for run in 0..self.repeats {
            let mut engine = self.cold_engine()?;
            engine.resize(self.script.lens.size_px)?;
            let cue =
                |script: &Script, frame| Cue { frame, time_s: script.time_s(frame), request: script.request(frame) };
            let stretch = self.time_frames(&mut engine, run, frames, cue)?;
            rows.extend(stretch.rows);
            report.arrivals = stretch.arrivals;
        }

        let sample_count = self.samples.min(frames);
        if sample_count > 0 {
            self.script.arrivals = Arrivals::Replay(report.arrivals.clone());
            let mut engine = self.cold_engine()?;
            let mut frames_planned = 0;
            for sample in 1..=sample_count {
                let end = sample * frames / sample_count;
                self.script.skip(&mut engine, frames_planned..end)?;
                frames_planned = end;
                report.samples.push(self.sample(&mut engine, end - 1)?);
            }
        }
        Ok(rows)
    }

    fn hold_poses(&mut self, mut engine: Engine, frames: usize, report: &mut Report) -> Result<Vec<Row>> {
        let keys = self.script.keys(self.world);
        let lens = self.script.lens;
        let request = |key: &Keyframe, streaming| Shot { pose: key.pose, clearance_m: None }.request(lens, streaming);
        report.poses = keys.iter().map(|key| PoseResult { time: key.time_s, ..PoseResult::default() }).collect();
        let mut rows = Vec::new();
        for run in 0..self.repeats {
            for (index, key) in keys.iter().enumerate() {
                let held =
                    request(key, Streaming::Step { elapsed_s: self.script.fps.recip(), arrivals: Arrivals::Live });
                engine.plan(request(key, Streaming::Settle))?;
                for _ in 0..self.warmup.min(frames).max(1) {
                    (self.draw)(&mut engine)?;
                    engine.plan(held.clone())?;
                }
                let cue = |_: &Script, frame| Cue {
                    frame: index * frames + frame,
                    time_s: key.time_s,
                    request: held.clone(),
                };
                let stretch = self.time_frames(&mut engine, run, frames, cue)?;
                let pose = &mut report.poses[index];
                pose.wall_ms += stretch.wall_ms / (frames * self.repeats) as f64;
                pose.triangles = stretch.rows[0].cpu.recording.triangles;
                pose.draws = stretch.rows[0].cpu.recording.draws;
                pose.gpu_ms = Timings::of(&stretch.rows).gpu_ms.map(|gpu_ms| gpu_ms.mean);
                rows.extend(stretch.rows);
            }
        }
        for (index, key) in keys.iter().enumerate().take(self.samples) {
            engine.plan(request(key, Streaming::Settle))?;
            report.samples.push(self.sample(&mut engine, index * frames)?);
        }
        Ok(rows)
    }

    /// Each frame is planned while the one before it is recorded.
    fn time_frames(
        &mut self,
        engine: &mut Engine,
        run: usize,
        count: usize,
        cue_of: impl Fn(&Script, usize) -> Cue,
    ) -> Result<Stretch> {
        engine.finish()?;
        engine.take_timings().for_each(drop);
        let mut stretch = Stretch { rows: Vec::with_capacity(count), arrivals: ArrivalLog::new(), wall_ms: 0.0 };
        let started = Instant::now();
        let mut last_submitted = started;
        let mut next = cue_of(&self.script, 0);
        engine.request(next.request.clone())?;
        for index in 0..count {
            let Cue { frame, time_s, .. } = next;
            let uploads = &engine.receive()?.plan.tiles.uploads;
            // The roots are always there.
            for upload in uploads.iter().filter(|upload| upload.node.level > 0) {
                stretch.arrivals.entry(frame).or_default().push(upload.node);
            }
            if index + 1 < count {
                next = cue_of(&self.script, index + 1);
                engine.request(next.request.clone())?;
            }
            let cpu = (self.draw)(engine)?;
            let now = Instant::now();
            let frame_ms = (now - last_submitted).as_secs_f64() * 1e3;
            last_submitted = now;
            stretch.rows.push(Row { run, frame, time_s, frame_ms, cpu, gpu: GpuFrame::default() });
            add_gpu_timings(engine, &mut stretch.rows);
        }
        engine.finish()?;
        stretch.wall_ms = started.elapsed().as_secs_f64() * 1e3;
        add_gpu_timings(engine, &mut stretch.rows);
        Ok(stretch)
    }

    /// Draws the current plan, and judges it.
    fn sample(&self, engine: &mut Engine, frame: usize) -> Result<Sample> {
        if let Some(failure) = &engine.current().failure {
            anyhow::bail!("{failure}");
        }
        engine.count_statistics();
        let (picture, _) = engine.draw_picture(None)?;
        let statistics = engine.take_timings().last().and_then(|gpu| gpu.statistics);
        let score = judge::score(self.world, &engine.current().plan.view, &picture)?;
        let names = STATISTIC_NAMES.map(str::to_owned);
        Ok(Sample {
            frame,
            p99_px: score.p99_px,
            holes: score.holes,
            image_hash: blake3::hash(picture.rgba.as_flattened()).to_hex()[..16].to_owned(),
            pipeline_statistics: statistics.map(|counts| names.into_iter().zip(counts).collect()).unwrap_or_default(),
        })
    }
}

/// Timings come back a few frames late, under the number of their frame.
fn add_gpu_timings(engine: &mut Engine, rows: &mut [Row]) {
    let first_frame = rows[0].cpu.recording.frame;
    for gpu in engine.take_timings() {
        rows[(gpu.frame - first_frame) as usize].gpu = gpu;
    }
}
