//! The panel's measurements.

use std::collections::VecDeque;

use egui::{Align2, Color32, FontId, Ui, pos2, vec2};
use glam::{DVec2, DVec3};

use super::Readings;
use crate::engine::FrameStats;
use crate::geo::{Lens, Pose, View};
use crate::lod::Ground;
use crate::render::PASS_NAMES;
use crate::vulkan::GpuFrame;

const WALL: Color32 = Color32::from_rgb(240, 170, 90);
const GPU: Color32 = Color32::from_rgb(110, 190, 240);

#[derive(Clone, Copy, Default)]
pub struct FrameTime {
    pub wall_ms: f64,
    pub gpu_ms: Option<f64>,
}

/// Where the camera and the cursor are. It is read off the ground before the worker takes that away to plan.
#[derive(Clone, Copy)]
pub struct Whereabouts {
    pose: Pose,
    clearance_m: f64,
    /// Coordinates, and the height before exaggeration.
    under_cursor: Option<DVec3>,
}

impl Whereabouts {
    pub fn find(ground: Ground, pose: Pose, lens: Lens, cursor: Option<DVec2>) -> Self {
        let view = View::new(&ground.shape, pose, lens);
        let picked = cursor.and_then(|cursor| ground.pick(&view, cursor));
        let exaggeration = DVec3::new(1.0, 1.0, ground.exaggeration);
        let under_cursor = picked.map(|point| ground.shape.position_of(point) / exaggeration);
        Self { pose, clearance_m: ground.clearance_m(pose.position), under_cursor }
    }
}

pub fn table<'a>(ui: &mut Ui, name: &str, rows: impl IntoIterator<Item = (&'a str, String)>) {
    egui::Grid::new(name).num_columns(2).spacing([10.0, 1.0]).min_row_height(14.0).show(ui, |ui| {
        for (name, value) in rows {
            ui.label(name);
            ui.add(egui::Label::new(egui::RichText::new(value).color(Color32::LIGHT_GRAY)).wrap());
            ui.end_row();
        }
    });
}

/// `frames` fill the width.
pub fn graph(ui: &mut Ui, history: &VecDeque<FrameTime>, frames: usize) {
    let (response, painter) = ui.allocate_painter(vec2(ui.available_width(), 64.0), egui::Sense::hover());
    let area = response.rect;
    painter.rect_filled(area, 2.0, Color32::from_black_alpha(160));
    let top_ms = history.iter().map(|time| time.wall_ms * 1.3).fold(0.1, f64::max);
    let point = |frame: usize, ms: f64| {
        let x = area.left() + area.width() * frame as f32 / frames as f32;
        pos2(x, area.bottom() - area.height() * (ms / top_ms) as f32)
    };
    let mut wall_line = Vec::new();
    let mut gpu_line = Vec::new();
    for (frame, time) in history.iter().enumerate() {
        wall_line.push(point(frame, time.wall_ms));
        gpu_line.extend(time.gpu_ms.map(|ms| point(frame, ms)));
    }
    painter.line(wall_line, (1.0, WALL));
    painter.line(gpu_line, (1.0, GPU));

    let last = history.back().copied().unwrap_or_default();
    let wall = format!("frame {:.2} ms", last.wall_ms);
    let gpu = last.gpu_ms.map_or_else(|| "no GPU timestamps".to_owned(), |ms| format!("GPU {ms:.2} ms"));
    painter.text(area.left_top() + vec2(4.0, 2.0), Align2::LEFT_TOP, wall, FontId::monospace(11.0), WALL);
    painter.text(area.right_top() + vec2(-4.0, 2.0), Align2::RIGHT_TOP, gpu, FontId::monospace(11.0), GPU);
}

pub fn times(ui: &mut Ui, cpu: &FrameStats, gpu: &GpuFrame) {
    let text = |ms: Option<f64>| match ms {
        None => "-".to_owned(),
        Some(ms) if ms < 10.0 => format!("{ms:.3}"),
        Some(ms) => format!("{ms:.0}"),
    };
    let mut on_gpu = vec![("GPU", "ms".to_owned())];
    on_gpu.extend(PASS_NAMES.map(|name| (name, text(gpu.pass_ms(name)))));
    let on_cpu = [
        ("CPU", "ms".to_owned()),
        ("stream", text(Some(cpu.planning.stream_ms))),
        ("select", text(Some(cpu.planning.select_ms))),
        ("upload", text(Some(cpu.recording.upload_ms))),
        ("record", text(Some(cpu.recording.record_ms))),
        ("submit", text(Some(cpu.recording.submit_ms))),
        ("wait", text(Some(cpu.recording.wait_ms))),
    ];
    ui.columns_const(|[left, right]| {
        table(left, "gpu", on_gpu);
        table(right, "cpu", on_cpu);
    });
}

pub fn counts(ui: &mut Ui, readings: &Readings, cpu: &FrameStats, budget_mb: u32) {
    let patches = &readings.last_planned.plan.selection.patches;
    let tiles = cpu.planning.tiles;
    let by_lod: Vec<_> =
        patches.chunk_by(|a, b| a.lod == b.lod).map(|nodes| format!("{}:{}", nodes[0].lod, nodes.len())).collect();
    let rows = [
        ("drawn", format!("{} triangles, {} draws", cpu.recording.triangles, cpu.recording.draws)),
        ("LOD:nodes", by_lod.join("  ")),
        (
            "tiles",
            format!(
                "{} ready, {} cached, {} loading, {} unloaded, {} failed",
                tiles.ready, tiles.cached, tiles.loading, tiles.unloaded, tiles.failed
            ),
        ),
        ("allocated", format!("{} MB on the GPU in all", readings.gpu.allocated_bytes() >> 20)),
    ];
    table(ui, "counts", rows);
    let used_mb = tiles.bytes >> 20;
    ui.add(
        egui::ProgressBar::new(used_mb as f32 / budget_mb as f32)
            .text(format!("tiles use {used_mb} of {budget_mb} MB")),
    );
}

pub fn place(ui: &mut Ui, readings: &Readings) {
    let Whereabouts { pose, clearance_m, under_cursor } = readings.whereabouts;
    let text = |at: DVec3| {
        if readings.terrain.shape.is_globe() {
            format!("{:.4}\u{b0} E  {:.4}\u{b0} N  {:.1} m", at.x, at.y, at.z)
        } else {
            format!("{:.1} E  {:.1} N  {:.1} m", at.x, at.y, at.z)
        }
    };
    let Pose { heading_deg, pitch_deg, .. } = pose;
    let rows = [
        ("camera", text(pose.position)),
        ("", format!("{clearance_m:.1} m up, heading {heading_deg:.0}\u{b0}, pitch {pitch_deg:.0}\u{b0}")),
        ("cursor", under_cursor.map_or_else(|| "-".to_owned(), text)),
    ];
    table(ui, "place", rows);
}
