//! Runs a benchmark: timed runs first, then a few frames again to judge them.

use std::rc::Rc;
use std::time::Instant;

use anyhow::Result;

use super::judge;
use super::report::{FORMAT_VERSION, PoseResult, Report, Row, Sample, Summary, Timings};
use super::script::{ArrivalLog, Script, Tiles};
use crate::lod::{FrameRequest, Pace, Streaming};
use crate::render::{Engine, FrameStats};
use crate::vulkan::{Gpu, GpuFrame, STATISTIC_NAMES};
use crate::world::World;

pub struct Bench<'a> {
    pub world: &'a World,
    pub gpu: Rc<Gpu>,
    pub script: Script,
    /// Draws what was last planned, headless or into a window.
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

        let mut rows = Vec::new();
        match self.still {
            Some(frames) => self.hold_poses(engine, frames, &mut report, &mut rows)?,
            None => self.fly(engine, &mut report, &mut rows)?,
        }
        let summary = |value: fn(&Row) -> f64| Summary::of(rows.iter().map(value)).unwrap_or_default();
        (report.triangles, report.draws) =
            (summary(|row| row.cpu.triangles as f64), summary(|row| row.cpu.draws.into()));
        report.peak_tile_bytes = rows.iter().map(|row| row.cpu.tiles.bytes).max().unwrap_or(0);
        report.timings = Timings::of(&rows);
        report.runs = rows.chunk_by(|a, b| a.run == b.run).map(Timings::of).collect();
        report.frame_times_ms =
            rows.iter().filter(|row| row.run + 1 == self.repeats).map(|row| row.frame_ms as f32).collect();
        Ok((report, rows))
    }

    fn cold_engine(&self) -> Result<Engine> {
        Engine::new(&self.gpu, self.world.source.clone(), &self.world.scene)
    }

    fn describe(&self) -> Result<Report> {
        let (adapter, scene) = (&self.gpu.adapter, &self.world.scene);
        let doubts = [
            (adapter.is_software(), "software renderer: these times say nothing about a GPU"),
            (cfg!(debug_assertions), "debug build: CPU times are too high; build with --release"),
            (scene.gpu.validation, "validation is on: all times are too high"),
            (
                !matches!(self.script.tiles, Tiles::Live),
                "frames wait for their tiles: frame and stream times include loading",
            ),
        ];
        Ok(Report {
            format: FORMAT_VERSION,
            device: adapter.name.clone(),
            driver: adapter.driver.clone(),
            build: format!(
                "tharsis {} {}",
                env!("CARGO_PKG_VERSION"),
                if cfg!(debug_assertions) { "debug" } else { "release" }
            ),
            warnings: doubts.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| text.to_owned()).collect(),
            scene: serde_json::to_value(scene)?,
            fps: self.script.fps,
            ..Report::default()
        })
    }

    fn fly(&mut self, mut engine: Engine, report: &mut Report, rows: &mut Vec<Row>) -> Result<()> {
        let frames = self.script.frame_count();
        // Warming up raises the GPU's clocks. Each run then starts with no tiles, as the window does.
        for _ in 0..self.warmup {
            engine.plan(self.script.request(0))?;
            (self.draw)(&mut engine)?;
        }
        drop(engine);
        for run in 0..self.repeats {
            report.arrivals.clear();
            let mut engine = self.cold_engine()?;
            engine.allocate_targets(self.script.lens.size_px)?;
            let frame = |script: &Script, frame| (frame, script.time_s(frame), script.request(frame));
            self.time_frames(&mut engine, run, frames, frame, &mut report.arrivals, rows)?;
        }

        self.script.tiles = Tiles::Replay(report.arrivals.clone());
        let (mut next, count) = (0, self.samples.min(frames));
        let mut engine = None;
        for frame in (1..=count).map(|sample| sample * frames / count - 1) {
            let engine = match &mut engine {
                Some(engine) => engine,
                None => engine.insert(self.cold_engine()?),
            };
            self.script.skip(engine, std::mem::replace(&mut next, frame + 1)..frame + 1)?;
            report.samples.push(self.sample(engine, frame)?);
        }
        Ok(())
    }

    fn hold_poses(
        &mut self,
        mut engine: Engine,
        frames: usize,
        report: &mut Report,
        rows: &mut Vec<Row>,
    ) -> Result<()> {
        let (poses, lens): (Vec<_>, _) = (self.script.poses(self.world).collect(), self.script.lens);
        report.poses = poses.iter().map(|&(time, _)| PoseResult { time, ..PoseResult::default() }).collect();
        for run in 0..self.repeats {
            for (index, &(time_s, shot)) in poses.iter().enumerate() {
                let held = shot.request(lens, Streaming::Step { elapsed_s: self.script.fps.recip(), pace: Pace::Live });
                engine.plan(shot.request(lens, Streaming::Settle))?;
                for _ in 0..self.warmup.min(frames).max(1) {
                    (self.draw)(&mut engine)?;
                    engine.plan(held.clone())?;
                }
                let (first, frame) = (rows.len(), |_: &Script, frame| (index * frames + frame, time_s, held.clone()));
                let wall_ms = self.time_frames(&mut engine, run, frames, frame, &mut ArrivalLog::new(), rows)?;
                let (pose, timed) = (&mut report.poses[index], &rows[first..]);
                pose.wall_ms += wall_ms / (frames * self.repeats) as f64;
                (pose.triangles, pose.draws) = (timed[0].cpu.triangles, timed[0].cpu.draws);
                pose.gpu_ms = Timings::of(timed).gpu_ms.map(|gpu_ms| gpu_ms.mean);
            }
        }
        for (index, &(_, shot)) in poses.iter().enumerate().take(self.samples) {
            engine.plan(shot.request(lens, Streaming::Settle))?;
            report.samples.push(self.sample(&mut engine, index * frames)?);
        }
        Ok(())
    }

    /// Starts with the GPU idle, and returns the milliseconds until it has finished the last frame.
    fn time_frames(
        &mut self,
        engine: &mut Engine,
        run: usize,
        count: usize,
        frame_at: impl Fn(&Script, usize) -> (usize, f64, FrameRequest),
        arrivals: &mut ArrivalLog,
        rows: &mut Vec<Row>,
    ) -> Result<f64> {
        engine.finish()?;
        engine.finished_frames().for_each(drop);
        rows.reserve(count);
        let first = rows.len();
        let collect = |engine: &mut Engine, rows: &mut [Row]| {
            engine.finished_frames().for_each(|gpu| rows[(gpu.frame - rows[0].cpu.frame) as usize].gpu = gpu)
        };
        let started = Instant::now();
        let mut last = started;
        for index in 0..count {
            let (frame, time_s, request) = frame_at(&self.script, index);
            for upload in engine.plan(request)?.cache.uploads.iter().filter(|upload| upload.node.level > 0) {
                arrivals.entry(frame).or_default().push(upload.node);
            }
            let (cpu, now) = ((self.draw)(engine)?, Instant::now());
            let frame_ms = (now - std::mem::replace(&mut last, now)).as_secs_f64() * 1e3;
            rows.push(Row { run, frame, time_s, frame_ms, cpu, gpu: GpuFrame::default() });
            collect(engine, &mut rows[first..]);
        }
        engine.finish()?;
        let wall_ms = started.elapsed().as_secs_f64() * 1e3;
        collect(engine, &mut rows[first..]);
        Ok(wall_ms)
    }

    fn sample(&self, engine: &mut Engine, frame: usize) -> Result<Sample> {
        engine.count_statistics = true;
        let (picture, _) = engine.draw_picture(None)?;
        let statistics = engine.finished_frames().last().and_then(|gpu| gpu.statistics);
        let score = judge::score(self.world, &engine.planner()?.plan.view, &picture)?;
        Ok(Sample {
            frame,
            p99_px: score.p99_px,
            holes: score.holes,
            image_hash: blake3::hash(picture.rgba.as_flattened()).to_hex()[..16].to_owned(),
            pipeline_statistics: STATISTIC_NAMES
                .into_iter()
                .map(str::to_owned)
                .zip(statistics.into_iter().flatten())
                .collect(),
        })
    }
}
