//! What a frame costs, and the ways to draw and present it.

use egui::{Button, Ui};

use super::{Readings, choice, milliseconds, row, table, unset_checkbox};
use crate::engine::FrameStats;
use crate::render::pass_timers;
use crate::scene::{Choice, GpuSettings, PresentMode, Rasterizer, Scene, Shading};
use crate::vulkan::GpuFrame;

/// The last frame of which each is known.
#[derive(Default)]
pub struct FrameTab {
    pub cpu: FrameStats,
    pub gpu: GpuFrame,
}

impl FrameTab {
    pub fn show(&self, ui: &mut Ui, readings: &Readings, scene: &mut Scene) {
        show_vsync(ui, &mut scene.gpu.present_mode, readings.present_modes);
        show_ways_to_draw(ui, &mut scene.gpu);
        ui.horizontal(|ui| {
            ui.checkbox(&mut scene.window.continuous, "keep drawing, to time it");
            unset_checkbox(ui, "keep_light", &mut scene.gpu.keep_light, true);
        });
        ui.separator();
        self.show_times(ui, scene);
        ui.separator();
        let recording = &self.cpu.recording;
        let size_px = readings.last_planned.plan.view.lens.size_px;
        let rows = [
            ("drawn", format!("{} triangles, {} draws", recording.triangles, recording.draws)),
            ("size", format!("{} \u{d7} {}", size_px.x, size_px.y)),
            ("device", readings.gpu.adapter.summary().name.clone()),
        ];
        table(ui, "drawn", rows);
    }

    fn show_times(&self, ui: &mut Ui, scene: &Scene) {
        let Self { cpu, gpu } = self;
        let mut on_gpu = vec![("GPU", "ms".to_owned())];
        let timers = pass_timers(&scene.pass);
        on_gpu.extend(
            timers.iter().filter_map(|timer| Some((timer.name.as_str(), milliseconds(gpu.pass_ms(timer.key)?)))),
        );
        let on_cpu = [
            ("CPU", "ms".to_owned()),
            ("stream", milliseconds(cpu.planning.stream_ms)),
            ("select", milliseconds(cpu.planning.select_ms)),
            ("upload", milliseconds(cpu.recording.upload_ms)),
            ("record", milliseconds(cpu.recording.record_ms)),
            ("submit", milliseconds(cpu.recording.submit_ms)),
            ("wait", milliseconds(cpu.recording.wait_ms)),
        ];
        ui.columns_const(|[left, right]| {
            table(left, "gpu", on_gpu);
            table(right, "cpu", on_cpu);
        });
    }
}

fn show_vsync(ui: &mut Ui, chosen: &mut PresentMode, offered: &[PresentMode]) {
    row(ui, "vsync", |ui| {
        for &mode in PresentMode::ALL {
            let title = match mode {
                PresentMode::Fifo => "on (fifo)",
                PresentMode::Mailbox => "mailbox",
                PresentMode::Immediate => "off (immediate)",
            };
            let button = ui.add_enabled(offered.contains(&mode), Button::selectable(*chosen == mode, title));
            if button.on_disabled_hover_text("this display lacks it").clicked() {
                *chosen = mode;
            }
        }
    });
}

/// Forward shading needs the hardware's fragments, so the later choice undoes the earlier one.
fn show_ways_to_draw(ui: &mut Ui, gpu: &mut GpuSettings) {
    if choice(ui, "rasterizer", &mut gpu.rasterizer) && gpu.rasterizer != Rasterizer::Hardware {
        gpu.shading = Shading::Compute;
    }
    if choice(ui, "shading", &mut gpu.shading) && gpu.shading == Shading::Forward {
        gpu.rasterizer = Rasterizer::Hardware;
    }
}
