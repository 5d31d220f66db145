//! The panel's measurements.

use std::collections::VecDeque;

use egui::{Align2, Color32, FontId, Ui, pos2, vec2};
use glam::DVec3;

use super::Readings;
use crate::render::FrameStats;
use crate::vulkan::{GpuFrame, PASS_NAMES};

const WALL: Color32 = Color32::from_rgb(240, 170, 90);
const GPU: Color32 = Color32::from_rgb(110, 190, 240);

pub fn table<'a>(ui: &mut Ui, name: &str, rows: impl IntoIterator<Item = (&'a str, String)>) {
    egui::Grid::new(name).num_columns(2).spacing([10.0, 1.0]).min_row_height(14.0).show(ui, |ui| {
        for (name, value) in rows {
            ui.label(name);
            ui.add(egui::Label::new(egui::RichText::new(value).color(Color32::LIGHT_GRAY)).wrap());
            ui.end_row();
        }
    });
}

pub fn graph(ui: &mut Ui, history: &VecDeque<(f32, Option<f32>)>, frames: usize) {
    let (response, painter) = ui.allocate_painter(vec2(ui.available_width(), 64.0), egui::Sense::hover());
    let (area, top_ms) = (response.rect, history.iter().map(|(wall_ms, _)| wall_ms * 1.3).fold(0.1, f32::max));
    painter.rect_filled(area, 2.0, Color32::from_black_alpha(160));
    let point = |frame: usize, ms: f32| {
        pos2(area.left() + area.width() * frame as f32 / frames as f32, area.bottom() - area.height() * ms / top_ms)
    };
    painter.line(history.iter().enumerate().map(|(frame, (wall_ms, _))| point(frame, *wall_ms)).collect(), (1.0, WALL));
    painter.line(
        history.iter().enumerate().filter_map(|(frame, (_, gpu_ms))| Some(point(frame, (*gpu_ms)?))).collect(),
        (1.0, GPU),
    );
    let (wall_ms, gpu_ms) = history.back().copied().unwrap_or_default();
    painter.text(
        area.left_top() + vec2(4.0, 2.0),
        Align2::LEFT_TOP,
        format!("frame {wall_ms:.2} ms"),
        FontId::monospace(11.0),
        WALL,
    );
    let gpu = gpu_ms.map_or_else(|| "no GPU timestamps".to_owned(), |ms| format!("GPU {ms:.2} ms"));
    painter.text(area.right_top() + vec2(-4.0, 2.0), Align2::RIGHT_TOP, gpu, FontId::monospace(11.0), GPU);
}

pub fn times(ui: &mut Ui, cpu: &FrameStats, gpu: &GpuFrame) {
    let text =
        |ms: Option<f64>| ms.map_or_else(|| "-".to_owned(), |ms| format!("{ms:.*}", if ms < 10.0 { 3 } else { 0 }));
    let on_cpu = [
        ("stream", cpu.stream_ms),
        ("select", cpu.select_ms),
        ("upload", cpu.upload_ms),
        ("record", cpu.record_ms),
        ("submit", cpu.submit_ms),
        ("wait", cpu.wait_ms),
    ];
    ui.columns_const(|[left, right]| {
        table(
            left,
            "gpu",
            [("GPU", "ms".to_owned())].into_iter().chain(PASS_NAMES.into_iter().zip(gpu.pass_ms.map(text))),
        );
        table(
            right,
            "cpu",
            [("CPU", "ms".to_owned())].into_iter().chain(on_cpu.map(|(name, ms)| (name, text(Some(ms))))),
        );
    });
}

pub fn counts(ui: &mut Ui, readings: &Readings, cpu: &FrameStats, budget_mb: u32) {
    let (patches, tiles) = (&readings.planner.plan.patches, cpu.tiles);
    let by_lod: Vec<_> =
        patches.chunk_by(|a, b| a.lod == b.lod).map(|nodes| format!("{}:{}", nodes[0].lod, nodes.len())).collect();
    let rows = [
        ("drawn", format!("{} triangles, {} draws", cpu.triangles, cpu.draws)),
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
    let (planner, view) = (readings.planner, &readings.planner.plan.view);
    let text = |at: DVec3| match planner.shape.radius_m() {
        Some(_) => format!("{:.4}\u{b0} E  {:.4}\u{b0} N  {:.1} m", at.x, at.y, at.z),
        None => format!("{:.1} E  {:.1} N  {:.1} m", at.x, at.y, at.z),
    };
    let picked = readings.cursor.and_then(|cursor| planner.pick(view, cursor));
    let under_cursor =
        picked.map(|point| planner.shape.position_of(point) / DVec3::new(1.0, 1.0, planner.exaggeration));
    let above_m = view.pose.position.z - planner.ground_m(view.pose.position.truncate());
    let rows = [
        ("camera", text(view.pose.position)),
        (
            "",
            format!(
                "{above_m:.1} m up, heading {:.0}\u{b0}, pitch {:.0}\u{b0}",
                view.pose.heading_deg, view.pose.pitch_deg
            ),
        ),
        ("cursor", under_cursor.map_or_else(|| "-".to_owned(), text)),
    ];
    table(ui, "place", rows);
}
