//! Times frames that follow one another.
//!
//! The CPU runs some frames ahead of the GPU, so the first submissions follow each other at once, whatever they cost.
//! A frame's time is therefore taken where frames come out: between the GPU's timestamps of their ends.

use std::rc::Rc;
use std::time::Instant;

use anyhow::Result;

use super::{ArrivalLog, Row, Trace};
use crate::engine::{Engine, FrameStats};
use crate::lod::FrameRequest;
use crate::support::zones::zone;
use crate::vulkan::{Gpu, GpuFrame};

/// One frame to time.
pub struct Cue {
    pub frame: usize,
    pub time_s: f64,
    pub request: FrameRequest,
}

/// Frames that were timed one after another.
pub struct Stretch {
    pub rows: Vec<Row>,
    pub arrivals: ArrivalLog,
    /// From an idle GPU until it had finished the last of them.
    pub wall_ms: f64,
}

/// Draws the engine's current plan, headless or into a window.
type Draw = Box<dyn FnMut(&mut Engine) -> Result<FrameStats>>;

pub struct Stopwatch {
    pub gpu: Rc<Gpu>,
    pub draw: Draw,
    pub trace: Option<Trace>,
}

impl Stopwatch {
    /// `cues` has at least one frame.
    pub fn time(&mut self, engine: &mut Engine, run: usize, cues: impl Iterator<Item = Cue>) -> Result<Stretch> {
        engine.finish()?;
        engine.renderer.take_timings().for_each(drop);
        if let Some(trace) = &mut self.trace {
            trace.start_stretch(engine)?;
        }
        let mut rows = Vec::with_capacity(cues.size_hint().0);
        let mut arrivals = ArrivalLog::new();
        let mut cues = cues.peekable();
        let started = Instant::now();
        let mut last_submitted = started;
        if let Some(first) = cues.peek() {
            engine.request(first.request.clone())?;
        }
        // Each frame is planned while the one before it is recorded.
        while let Some(Cue { frame, time_s, .. }) = cues.next() {
            zone!("frame", frame);
            let uploads = &engine.receive()?.plan.tiles.uploads;
            // The roots are always there.
            for upload in uploads.iter().filter(|upload| upload.node.level > 0) {
                arrivals.entry(frame).or_default().push(upload.node);
            }
            if let Some(next) = cues.peek() {
                engine.request(next.request.clone())?;
            }
            let cpu = (self.draw)(engine)?;
            let now = Instant::now();
            let submit_interval_ms = (now - last_submitted).as_secs_f64() * 1e3;
            last_submitted = now;
            let gpu = GpuFrame::default();
            rows.push(Row { run, frame, time_s, frame_ms: submit_interval_ms, submit_interval_ms, cpu, gpu });
            add_gpu_timings(engine, &mut rows);
        }
        engine.finish()?;
        let wall_ms = started.elapsed().as_secs_f64() * 1e3;
        add_gpu_timings(engine, &mut rows);
        if let Some(trace) = &mut self.trace {
            trace.end_stretch(engine, &rows)?;
        }
        take_frame_times_from_the_gpu(&mut rows);
        Ok(Stretch { rows, arrivals, wall_ms })
    }
}

/// Timings come back a few frames late, under the number of their frame.
fn add_gpu_timings(engine: &mut Engine, rows: &mut [Row]) {
    let first_frame = rows[0].cpu.recording.frame;
    for gpu in engine.renderer.take_timings() {
        rows[(gpu.frame - first_frame) as usize].gpu = gpu;
    }
}

/// Without timestamps, the intervals between submissions stay.
fn take_frame_times_from_the_gpu(rows: &mut [Row]) {
    let mut last_end_ms = None;
    for row in rows {
        let Some(end_ms) = row.gpu.end_ms() else { continue };
        row.frame_ms = match last_end_ms {
            Some(last_end_ms) => end_ms - last_end_ms,
            None => row.own_cost_ms(),
        };
        last_end_ms = Some(end_ms);
    }
}
