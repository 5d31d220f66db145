//! A benchmark's JSON report and its CSV. Fields may be added, with defaults; none may change.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::script::ArrivalLog;
use crate::error::{ReadingFile, bad_input, refuse};
use crate::render::FrameStats;
use crate::vulkan::{GpuFrame, PASS_NAMES};

pub const FORMAT_VERSION: u32 = 1;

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
    pub fn of(values: impl Iterator<Item = f64>) -> Option<Self> {
        let mut sorted: Vec<f64> = values.collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let (at, max) = (|share| percentile(&sorted, share), *sorted.last()?);
        Some(Self {
            mean: sorted.iter().sum::<f64>() / sorted.len() as f64,
            p50: at(0.5),
            p95: at(0.95),
            p99: at(0.99),
            max,
        })
    }
}

/// One timed frame.
#[derive(Clone, Copy)]
pub struct Row {
    pub run: usize,
    pub frame: usize,
    pub time_s: f64,
    pub frame_ms: f64,
    pub cpu: FrameStats,
    pub gpu: GpuFrame,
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
    pub fn of(rows: &[Row]) -> Self {
        let cpu = |value: fn(&Row) -> f64| Summary::of(rows.iter().map(value)).unwrap_or_default();
        // A pass that runs in some frames counts as nothing in the others, so that means add up.
        let pass = |pass: usize| {
            Summary::of(rows.iter().map(|row| row.gpu.pass_ms[pass].unwrap_or(0.0)))
                .filter(|_| rows.iter().any(|row| row.gpu.pass_ms[pass].is_some()))
        };
        Self {
            frame_ms: cpu(|row| row.frame_ms),
            gpu_ms: Summary::of(rows.iter().filter_map(|row| row.gpu.total_ms())),
            select_ms: cpu(|row| row.cpu.select_ms),
            record_ms: cpu(|row| row.cpu.record_ms),
            submit_ms: cpu(|row| row.cpu.submit_ms),
            stream_ms: cpu(|row| row.cpu.stream_ms),
            upload_ms: cpu(|row| row.cpu.upload_ms),
            wait_ms: cpu(|row| row.cpu.wait_ms),
            passes_ms: PASS_NAMES
                .iter()
                .enumerate()
                .filter_map(|(index, name)| Some((name.to_string(), pass(index)?)))
                .collect(),
        }
    }

    pub fn named(&self) -> Vec<(String, Summary)> {
        let cpu = [
            ("select", self.select_ms),
            ("record", self.record_ms),
            ("submit", self.submit_ms),
            ("stream", self.stream_ms),
            ("upload", self.upload_ms),
            ("wait", self.wait_ms),
        ];
        let whole = [("frame", Some(self.frame_ms)), ("gpu", self.gpu_ms)]
            .into_iter()
            .filter_map(|(name, summary)| Some((name.to_owned(), summary?)));
        let passes = PASS_NAMES.iter().filter_map(|name| Some((format!("gpu {name}"), *self.passes_ms.get(*name)?)));
        whole.chain(passes).chain(cpu.map(|(name, summary)| (format!("cpu {name}"), summary))).collect()
    }
}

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
    pub p99_px: Option<f64>,
    pub holes: usize,
    /// Equal for equal pixels.
    pub image_hash: String,
    pub pipeline_statistics: BTreeMap<String, u64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct WorstFrame {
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
    pub fps: f64,
    /// From the start of the process until the GPU finished the first frame.
    pub first_frame_ms: f64,
    #[serde(flatten)]
    pub timings: Timings,
    pub triangles: Summary,
    pub draws: Summary,
    pub peak_tile_bytes: u64,
    /// Each repeat on its own.
    pub runs: Vec<Timings>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub poses: Vec<PoseResult>,
    pub samples: Vec<Sample>,
    pub worst_frames: Vec<WorstFrame>,
    /// These two are of the last run.
    pub frame_times_ms: Vec<f32>,
    pub arrivals: ArrivalLog,
}

impl Report {
    pub fn read(path: &Path) -> Result<Self> {
        let not_a_report =
            |error| bad_input!("{} is not a report from `tharsis bench --json`: {error}", path.display());
        let file = std::io::BufReader::new(std::fs::File::open(path).reading(path)?);
        let json: serde_json::Value = serde_json::from_reader(file).map_err(not_a_report)?;
        if let Some(format) = json["format"].as_u64().filter(|&format| format > FORMAT_VERSION.into()) {
            refuse!(
                "{} has report format {format}, and this tharsis reads up to {FORMAT_VERSION}; upgrade tharsis",
                path.display()
            );
        }
        serde_json::from_value(json).map_err(not_a_report)
    }

    /// The worst error and the sum of holes over the sampled frames.
    pub fn quality(&self) -> Option<(f64, usize)> {
        let worst_px = self.samples.iter().filter_map(|sample| sample.p99_px).reduce(f64::max)?;
        Some((worst_px, self.samples.iter().map(|sample| sample.holes).sum()))
    }

    pub fn print(&self, out: &mut dyn std::io::Write) -> Result<()> {
        writeln!(out, "{} ({}), {}", self.device, self.driver, self.build)?;
        writeln!(out, "{:16}{:>9}{:>9}{:>9}{:>9}{:>9}", "ms", "mean", "p50", "p95", "p99", "max")?;
        for (name, Summary { mean, p50, p95, p99, max }) in self.timings.named() {
            writeln!(out, "{name:16}{mean:9.3}{p50:9.3}{p95:9.3}{p99:9.3}{max:9.3}")?;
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
        if let Some((p99_px, holes)) = self.quality() {
            writeln!(out, "{} sampled frames: p99 error {p99_px:.2} px at worst, {holes} holes", self.samples.len())?;
        }
        for worst in &self.worst_frames {
            writeln!(out, "frame {} took {:.3} ms: {}", worst.frame, worst.frame_ms, worst.capture)?;
        }
        Ok(())
    }
}

pub fn write_csv(path: &Path, rows: &[Row]) -> Result<()> {
    crate::output::write_file(path, |out| {
        let mut writer = csv::Writer::from_writer(out);
        let times = [
            "time_s",
            "frame_ms",
            "select_ms",
            "record_ms",
            "submit_ms",
            "stream_ms",
            "upload_ms",
            "wait_ms",
            "gpu_ms",
        ];
        let counts = ["triangles", "draws", "uploads", "tiles_resident", "tile_bytes"];
        let passes = PASS_NAMES.map(|pass| format!("gpu_{pass}_ms"));
        writer.write_record(
            ["run", "frame"].into_iter().chain(times).chain(passes.iter().map(String::as_str)).chain(counts),
        )?;
        for Row { run, frame, time_s, frame_ms, cpu, gpu } in rows {
            let times = [
                *time_s,
                *frame_ms,
                cpu.select_ms,
                cpu.record_ms,
                cpu.submit_ms,
                cpu.stream_ms,
                cpu.upload_ms,
                cpu.wait_ms,
            ]
            .map(Some);
            let times: Vec<_> = times
                .into_iter()
                .chain([gpu.total_ms()])
                .chain(gpu.pass_ms)
                .map(|time| time.map(|time| time as f32))
                .collect();
            writer.serialize((
                run,
                frame,
                times,
                cpu.triangles,
                cpu.draws,
                cpu.uploads,
                cpu.tiles.resident(),
                cpu.tiles.bytes,
            ))?;
        }
        Ok(writer.flush()?)
    })
}
