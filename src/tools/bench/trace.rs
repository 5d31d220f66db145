//! CPU zones and GPU passes on one clock, in Chrome's trace format, which Perfetto reads.

use std::path::PathBuf;
use std::thread::Thread;
use std::time::Instant;

use anyhow::Result;
use serde::Serialize;

use super::Row;
use crate::engine::Engine;
use crate::render::{PassTimer, pass_timers};
use crate::support::zones;
use crate::vulkan::ClockReading;

const PROCESS: u32 = 1;
/// The GPU's queue is shown as a thread. The real ones are numbered after it.
const GPU_TRACK: usize = 1;

pub struct Trace {
    destination: PathBuf,
    began: Instant,
    spans: Vec<Event>,
    /// In the order of their tracks.
    threads: Vec<Thread>,
    clocks_at_start: Option<ClockReading>,
}

impl Trace {
    pub fn new(destination: PathBuf) -> Self {
        Self { destination, began: Instant::now(), spans: Vec::new(), threads: Vec::new(), clocks_at_start: None }
    }

    pub(super) fn start_stretch(&mut self, engine: &mut Engine) -> Result<()> {
        self.clocks_at_start = engine.renderer.read_clocks()?;
        zones::start_recording();
        Ok(())
    }

    pub(super) fn end_stretch(&mut self, engine: &mut Engine, rows: &[Row]) -> Result<()> {
        for zone in zones::stop_recording() {
            let track = self.track_of(&zone.thread);
            let start_ns = self.since_beginning_ns(zone.start);
            let end_ns = self.since_beginning_ns(zone.end);
            self.spans.push(Event::span(zone.name, &zone.subject, track, start_ns..end_ns));
        }
        if let (Some(first), Some(last)) = (self.clocks_at_start, engine.renderer.read_clocks()?) {
            self.add_gpu_passes(rows, &pass_timers(&engine.scene().pass), first, last);
        }
        Ok(())
    }

    /// The two clocks drift apart, so frames are placed between a reading before them and one after.
    fn add_gpu_passes(&mut self, rows: &[Row], timers: &[PassTimer], first: ClockReading, last: ClockReading) {
        let first_ns = self.since_beginning_ns(first.cpu);
        let cpu_span_ns = self.since_beginning_ns(last.cpu) - first_ns;
        let mut now_ns = first_ns;
        for row in rows {
            let Some(start_ms) = row.gpu.start_ms else { continue };
            let share = (start_ms - first.gpu_ms) / (last.gpu_ms - first.gpu_ms);
            now_ns = now_ns.max(first_ns + (share * cpu_span_ns as f64) as i64);
            for pass in row.gpu.passes() {
                let end_ns = now_ns + (pass.ms * 1e6).round() as i64;
                let name = timers.iter().find(|timer| timer.key == pass.name).map_or(pass.name, |timer| &timer.name);
                self.spans.push(Event::span(name, &format!("frame {}", row.frame), GPU_TRACK, now_ns..end_ns));
                now_ns = end_ns;
            }
        }
    }

    fn since_beginning_ns(&self, moment: Instant) -> i64 {
        (moment - self.began).as_nanos() as i64
    }

    fn track_of(&mut self, thread: &Thread) -> usize {
        let index = self.threads.iter().position(|known| known.id() == thread.id()).unwrap_or(self.threads.len());
        if index == self.threads.len() {
            self.threads.push(thread.clone());
        }
        GPU_TRACK + 1 + index
    }

    pub fn write(self) -> Result<()> {
        let mut events = vec![Event::name_of("process_name", GPU_TRACK, "tharsis")];
        let thread_names = self.threads.iter().map(|thread| thread.name().unwrap_or("thread"));
        for (index, name) in std::iter::once("GPU").chain(thread_names).enumerate() {
            events.push(Event::name_of("thread_name", GPU_TRACK + index, name));
        }
        events.extend(self.spans);
        let file = TraceFile { trace_events: events, display_time_unit: "ms" };
        crate::support::write_file(&self.destination, |out| Ok(serde_json::to_writer(out, &file)?))
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TraceFile {
    trace_events: Vec<Event>,
    display_time_unit: &'static str,
}

/// The fields have the format's own names, and its times are in microseconds.
#[derive(Serialize)]
struct Event {
    name: String,
    /// The category.
    cat: &'static str,
    /// The kind: "X" for a span, and "M" for metadata.
    ph: &'static str,
    pid: u32,
    tid: usize,
    ts: f64,
    dur: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    args: Option<Argument>,
}

/// An event's one argument, which is written as a table of one key.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Argument {
    Name(String),
    Of(String),
}

impl Event {
    fn name_of(what: &'static str, tid: usize, name: &str) -> Self {
        let args = Some(Argument::Name(name.to_owned()));
        Self { name: what.to_owned(), cat: "__metadata", ph: "M", pid: PROCESS, tid, ts: 0.0, dur: 0.0, args }
    }

    /// Times are whole nanoseconds since the trace began, so that passes which touch do not overlap by rounding.
    fn span(name: &str, subject: &str, tid: usize, ns: std::ops::Range<i64>) -> Self {
        let cat = if tid == GPU_TRACK { "gpu" } else { "cpu" };
        let ts = ns.start as f64 / 1e3;
        let dur = (ns.end - ns.start) as f64 / 1e3;
        let args = (!subject.is_empty()).then(|| Argument::Of(subject.to_owned()));
        Self { name: name.to_owned(), cat, ph: "X", pid: PROCESS, tid, ts, dur, args }
    }
}
