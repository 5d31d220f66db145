//! A benchmark's JSON report. Fields may be added, with defaults; none may change.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{ArrivalLog, Row};
use crate::render::{PASS_NAMES, PassTimer};

pub const FORMAT_VERSION: u32 = 1;

/// How three of the warnings start. `compare` looks for these words in old reports too, so they must not change.
pub const DEBUG_BUILD: &str = "debug build";
pub const VALIDATION_ON: &str = "validation is on";
pub const WAITS_FOR_TILES: &str = "frames wait for their tiles";

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub mean: f64,
    pub p50: f64,
    pub p95: f64,
    pub p99: f64,
    pub max: f64,
}

/// The value that `share` of the sorted values do not exceed.
pub fn percentile(sorted: &[f64], share: f64) -> f64 {
    sorted[((sorted.len() as f64 * share).ceil() as usize).clamp(1, sorted.len()) - 1]
}

impl Summary {
    /// `None` if there are no values.
    pub fn of(values: impl Iterator<Item = f64>) -> Option<Self> {
        let mut sorted: Vec<f64> = values.collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let max = *sorted.last()?;
        let at = |share| percentile(&sorted, share);
        Some(Self {
            mean: sorted.iter().sum::<f64>() / sorted.len() as f64,
            p50: at(0.5),
            p95: at(0.95),
            p99: at(0.99),
            max,
        })
    }
}

/// Milliseconds a frame. What the GPU cannot time is absent.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Timings {
    pub frame_ms: Summary,
    pub gpu_ms: Option<Summary>,
    pub select_ms: Summary,
    pub record_ms: Summary,
    pub submit_ms: Summary,
    pub stream_ms: Summary,
    pub upload_ms: Summary,
    pub wait_ms: Summary,
    pub passes_ms: BTreeMap<String, Summary>,
}

impl Timings {
    pub fn of(rows: &[Row], timers: &[PassTimer]) -> Self {
        let cpu = |value: fn(&Row) -> f64| Summary::of(rows.iter().map(value)).unwrap_or_default();
        let mut passes_ms = BTreeMap::new();
        for PassTimer { key, name } in timers {
            if rows.iter().any(|row| row.gpu.pass_ms(key).is_some()) {
                // A pass that runs in some frames counts as nothing in the others, so that means add up.
                let times_ms = rows.iter().map(|row| row.gpu.pass_ms(key).unwrap_or(0.0));
                passes_ms.insert(name.to_owned(), Summary::of(times_ms).unwrap_or_default());
            }
        }
        Self {
            frame_ms: cpu(|row| row.frame_ms),
            gpu_ms: Summary::of(rows.iter().filter_map(|row| row.gpu.total_ms())),
            select_ms: cpu(|row| row.cpu.planning.select_ms),
            record_ms: cpu(|row| row.cpu.recording.record_ms),
            submit_ms: cpu(|row| row.cpu.recording.submit_ms),
            stream_ms: cpu(|row| row.cpu.planning.stream_ms),
            upload_ms: cpu(|row| row.cpu.recording.upload_ms),
            wait_ms: cpu(|row| row.cpu.recording.wait_ms),
            passes_ms,
        }
    }

    /// The rows of a table, in their order. The user's passes follow the built-in ones.
    pub fn named(&self) -> Vec<(String, Summary)> {
        let mut rows = vec![("frame".to_owned(), self.frame_ms)];
        rows.extend(self.gpu_ms.map(|summary| ("gpu".to_owned(), summary)));
        let users = self.passes_ms.keys().map(String::as_str).filter(|name| !PASS_NAMES.contains(name));
        for name in PASS_NAMES.into_iter().chain(users) {
            rows.extend(self.passes_ms.get(name).map(|&summary| (format!("gpu {name}"), summary)));
        }
        let on_cpu = [
            ("select", self.select_ms),
            ("record", self.record_ms),
            ("submit", self.submit_ms),
            ("stream", self.stream_ms),
            ("upload", self.upload_ms),
            ("wait", self.wait_ms),
        ];
        rows.extend(on_cpu.map(|(name, summary)| (format!("cpu {name}"), summary)));
        rows
    }
}

/// One pose of `bench --still`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PoseResult {
    pub time: f64,
    pub triangles: u64,
    pub draws: u32,
    pub wall_ms: f64,
    pub gpu_ms: Option<f64>,
}

/// A frame drawn again outside the timed runs, and read back.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sample {
    pub frame: usize,
    /// With the tiles that the frame had.
    pub p99_px: Option<f64>,
    /// With every tile that it wants.
    #[serde(default)]
    pub mesh_p99_px: Option<f64>,
    pub holes: usize,
    /// Equal for equal pixels.
    pub image_hash: String,
    /// Some of the pixels that it has with every tile. See `pixels.rs`.
    #[serde(default)]
    pub pixels: Option<String>,
    pub pipeline_statistics: BTreeMap<String, u64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct WorstFrame {
    /// The repeat, from 0.
    #[serde(default)]
    pub run: Option<usize>,
    pub frame: usize,
    pub frame_ms: f64,
    pub gpu_ms: Option<f64>,
    pub capture: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    pub format: u32,
    pub device: String,
    pub driver: String,
    pub build: String,
    /// Reasons not to trust the times.
    pub warnings: Vec<String>,
    /// As plain JSON, so that a report outlives changes to scenes.
    pub scene: serde_json::Value,
    /// The files that ran in place of built-in shaders, each with a hash of its text.
    #[serde(default)]
    pub shaders: BTreeMap<String, String>,
    pub fps: f64,
    /// From the start of the process until the GPU finished the first frame. In a sweep it is from the start of the trial,
    /// which reuses the pipelines of earlier ones.
    pub first_frame_ms: f64,
    #[serde(flatten)]
    pub timings: Timings,
    pub triangles: Summary,
    pub draws: Summary,
    pub peak_tile_bytes: u64,
    /// By purpose, at the end of the last run.
    #[serde(default)]
    pub gpu_memory_bytes: BTreeMap<String, u64>,
    /// Each repeat on its own.
    pub runs: Vec<Timings>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub poses: Vec<PoseResult>,
    pub samples: Vec<Sample>,
    pub worst_frames: Vec<WorstFrame>,
    /// These two are of the last run.
    pub frame_times_ms: Vec<f32>,
    pub arrivals: ArrivalLog,
    /// The arrivals of each earlier run that had one of the worst frames.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub earlier_arrivals: BTreeMap<String, ArrivalLog>,
}

impl Report {
    /// The arrivals of a run, by default the last. `None` if they were not kept.
    pub fn arrivals_of(&self, run: Option<usize>) -> Option<&ArrivalLog> {
        match run.filter(|run| run + 1 != self.runs.len()) {
            Some(run) => self.earlier_arrivals.get(&run.to_string()),
            None => Some(&self.arrivals),
        }
    }

    /// The p99 error of the worst sampled frame, with the tiles that it had.
    pub fn error_as_streamed_px(&self) -> Option<f64> {
        self.samples.iter().filter_map(|sample| sample.p99_px).reduce(f64::max)
    }

    /// The p99 error of the worst sampled frame, once its tiles have loaded.
    pub fn mesh_error_px(&self) -> Option<f64> {
        if !self.poses.is_empty() {
            // Held poses are always loaded, also in reports that lack the field.
            return self.error_as_streamed_px();
        }
        self.samples.iter().filter_map(|sample| sample.mesh_p99_px).reduce(f64::max)
    }

    /// The holes in all the sampled frames together.
    pub fn holes(&self) -> Option<usize> {
        self.samples.iter().map(|sample| sample.holes).reduce(|sum, holes| sum + holes)
    }

    pub fn print(&self, out: &mut dyn std::io::Write) -> Result<()> {
        writeln!(out, "{} ({}), {}", self.device, self.driver, self.build)?;
        writeln!(out, "{:16} {:>8} {:>8} {:>8} {:>8} {:>8}", "ms", "mean", "p50", "p95", "p99", "max")?;
        for (name, Summary { mean, p50, p95, p99, max }) in self.timings.named() {
            writeln!(out, "{name:16} {mean:8.3} {p50:8.3} {p95:8.3} {p99:8.3} {max:8.3}")?;
        }
        let megabytes = self.peak_tile_bytes as f64 / f64::from(1 << 20);
        writeln!(
            out,
            "{:.0} triangles and {:.0} draws a frame, {megabytes:.0} MB of tiles, first frame after {:.0} ms",
            self.triangles.mean, self.draws.mean, self.first_frame_ms
        )?;
        for pose in &self.poses {
            writeln!(out, "pose at {} s: {:.3} ms, {} triangles", pose.time, pose.wall_ms, pose.triangles)?;
        }
        self.print_memory(out)?;
        for (file, hash) in &self.shaders {
            writeln!(out, "with your {file} ({hash})")?;
        }
        self.print_quality(out)?;
        for worst in &self.worst_frames {
            writeln!(out, "frame {} took {:.3} ms: {}", worst.frame, worst.frame_ms, worst.capture)?;
        }
        Ok(())
    }

    fn print_memory(&self, out: &mut dyn std::io::Write) -> Result<()> {
        let mut purposes: Vec<_> = self.gpu_memory_bytes.iter().collect();
        purposes.sort_by_key(|&(_, bytes)| std::cmp::Reverse(bytes));
        let each: Vec<String> = purposes.iter().map(|&(name, bytes)| format!("{name} {}", bytes >> 20)).collect();
        let total_bytes: u64 = self.gpu_memory_bytes.values().sum();
        Ok(writeln!(out, "{} MB of GPU memory: {}", total_bytes >> 20, each.join(", "))?)
    }

    fn print_quality(&self, out: &mut dyn std::io::Write) -> Result<()> {
        let (Some(mesh_px), Some(holes)) = (self.mesh_error_px(), self.holes()) else { return Ok(()) };
        write!(out, "{} sampled frames: p99 error {mesh_px:.2} px at worst", self.samples.len())?;
        if self.poses.is_empty()
            && let Some(streamed_px) = self.error_as_streamed_px()
        {
            write!(out, " once loaded, {streamed_px:.2} px as streamed")?;
        }
        Ok(writeln!(out, ", {holes} holes")?)
    }
}
