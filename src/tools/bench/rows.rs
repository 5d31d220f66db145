//! What is known of each timed frame, and the CSV of it.

use std::path::Path;

use anyhow::Result;

use crate::engine::FrameStats;
use crate::render::PassTimer;
use crate::vulkan::GpuFrame;

/// One timed frame.
#[derive(Clone, Copy)]
pub struct Row {
    pub run: usize,
    pub frame: usize,
    pub time_s: f64,
    /// From when the GPU finished the frame before until it finished this one.
    pub frame_ms: f64,
    /// From when the frame before was submitted until this one was.
    pub submit_interval_ms: f64,
    pub cpu: FrameStats,
    pub gpu: GpuFrame,
}

impl Row {
    /// What the frame would take among others like it: the CPU's or the GPU's time, whichever is longer.
    pub fn own_cost_ms(&self) -> f64 {
        let cpu_ms = self.submit_interval_ms - self.cpu.recording.wait_ms;
        cpu_ms.max(self.gpu.total_ms().unwrap_or(self.submit_interval_ms))
    }
}

/// A row for each frame.
pub fn write_csv(path: &Path, rows: &[Row], timers: &[PassTimer]) -> Result<()> {
    crate::support::write_file(path, |out| {
        let mut writer = csv::Writer::from_writer(out);
        for (index, row) in rows.iter().enumerate() {
            let (names, cells): (Vec<_>, Vec<_>) = columns(row, timers).into_iter().unzip();
            if index == 0 {
                writer.write_record(names)?;
            }
            writer.write_record(cells)?;
        }
        Ok(writer.flush()?)
    })
}

/// Each column's name, and its cell in this row. A time that was not taken is an empty cell.
fn columns(row: &Row, timers: &[PassTimer]) -> Vec<(String, String)> {
    let FrameStats { planning, recording } = row.cpu;
    let count = |name: &str, count: u64| (name.to_owned(), count.to_string());
    let time = |name: &str, time: Option<f64>| {
        (name.to_owned(), time.map_or_else(String::new, |time| format!("{:?}", time as f32)))
    };
    let mut columns = vec![
        count("run", row.run as u64),
        count("frame", row.frame as u64),
        time("time_s", Some(row.time_s)),
        time("frame_ms", Some(row.frame_ms)),
        time("select_ms", Some(planning.select_ms)),
        time("record_ms", Some(recording.record_ms)),
        time("submit_ms", Some(recording.submit_ms)),
        time("stream_ms", Some(planning.stream_ms)),
        time("upload_ms", Some(recording.upload_ms)),
        time("wait_ms", Some(recording.wait_ms)),
        time("gpu_ms", row.gpu.total_ms()),
    ];
    columns.extend(timers.iter().map(|PassTimer { key, name }| time(&format!("gpu_{name}_ms"), row.gpu.pass_ms(key))));
    columns.extend([
        count("triangles", recording.triangles),
        count("draws", recording.draws.into()),
        count("uploads", recording.uploads as u64),
        count("tiles_resident", planning.tiles.resident() as u64),
        count("tile_bytes", planning.tiles.bytes),
    ]);
    columns
}
