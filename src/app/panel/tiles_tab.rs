//! The tiles, and the GPU's memory.

use egui::{ProgressBar, Ui};

use super::{Readings, table};
use crate::scene::Scene;

pub fn show(ui: &mut Ui, readings: &Readings, scene: &Scene) {
    let tiles = readings.last_planned.progress.tiles;
    let used_mb = tiles.bytes >> 20;
    let budget_mb = scene.streaming.memory_mb;
    ui.add(ProgressBar::new(used_mb as f32 / budget_mb as f32).text(format!("tiles use {used_mb} of {budget_mb} MB")));
    let counts = [
        ("ready", tiles.ready),
        ("cached", tiles.cached),
        ("loading", tiles.loading),
        ("unloaded", tiles.unloaded),
        ("failed", tiles.failed),
    ];
    table(ui, "tiles", counts.map(|(state, count)| (state, count.to_string())));
    ui.separator();
    ui.strong(format!("{} MB of GPU memory", readings.gpu.allocated_bytes() >> 20));
    let purposes = readings.gpu.memory_by_purpose();
    table(ui, "memory", purposes.iter().map(|(purpose, bytes)| (purpose.as_str(), format!("{} MB", bytes >> 20))));
}
