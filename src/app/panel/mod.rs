//! The panel: what frames cost, and the settings that can change while running.

mod readings;
mod settings;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use egui::{Align2, CollapsingHeader, Color32, RichText};
use glam::DVec2;

pub use readings::Whereabouts;

use self::readings::FrameTime;
use crate::engine::FrameStats;
use crate::geo::places::{self, Place};
use crate::lod::Planned;
use crate::plan::Terrain;
use crate::render::look::Body;
use crate::scene::Scene;
use crate::vulkan::{Gpu, GpuFrame};

const GRAPH_FRAMES: usize = 240;
const NEWS_TIME: Duration = Duration::from_secs(4);
const KEYS: [(&str, &str); 14] = [
    ("left drag", "spin a globe, orbit a plane"),
    ("middle or Ctrl drag", "tilt a globe, slide a plane"),
    ("right drag", "look"),
    ("wheel", "zoom to the cursor"),
    ("W A S D, Q E", "fly; Shift is faster"),
    ("G", "walk or fly"),
    ("Home", "back to the start"),
    ("1 to 9", "view mode"),
    ("F", "freeze the selection"),
    ("P", "save the view as a scene"),
    ("R", "record a flight, and stop"),
    ("F12", "RenderDoc capture"),
    ("H", "hide this panel"),
    ("Esc", "quit"),
];

/// What the panel shows, besides the times that it keeps itself.
pub struct Readings<'a> {
    pub gpu: &'a Gpu,
    pub terrain: &'a Terrain,
    pub last_planned: &'a Planned,
    pub whereabouts: Whereabouts,
    pub is_loading: bool,
    pub is_recording: bool,
}

/// Where the user asked to go.
pub enum GoTo {
    Place(&'static Place),
    Coordinates(DVec2),
}

#[derive(Default)]
pub struct Panel {
    pub frozen: bool,
    /// Stays until its cause is cured or it is dismissed.
    pub error: Option<String>,
    news: Vec<(Instant, String)>,
    history: VecDeque<FrameTime>,
    cpu: FrameStats,
    gpu: GpuFrame,
    typed_coordinates: DVec2,
}

impl Panel {
    pub fn add_frame(&mut self, frame_ms: f64, cpu: FrameStats, gpu: Option<GpuFrame>) {
        self.cpu = cpu;
        self.gpu = gpu.unwrap_or(self.gpu);
        if self.history.len() == GRAPH_FRAMES {
            self.history.pop_front();
        }
        self.history.push_back(FrameTime { wall_ms: frame_ms, gpu_ms: self.gpu.total_ms() });
    }

    /// Logs it, and shows it for a few seconds.
    pub fn announce(&mut self, text: String) {
        tracing::info!("{text}");
        self.news.push((Instant::now(), text));
    }

    pub fn show(&mut self, context: &egui::Context, readings: &Readings, scene: &mut Scene) -> Option<GoTo> {
        self.show_messages(context, readings);
        if !scene.window.panel {
            return None;
        }
        let mut go_to = None;
        let window = egui::Window::new("tharsis")
            .default_pos([8.0, 8.0])
            .default_size([320.0, context.content_rect().height() - 70.0]);
        window.vscroll(true).show(context, |ui| {
            let section = |title, open| CollapsingHeader::new(title).default_open(open);
            ui.label(&readings.gpu.adapter.summary().name);
            readings::graph(ui, &self.history, GRAPH_FRAMES);
            section("Time", true).show(ui, |ui| readings::times(ui, &self.cpu, &self.gpu));
            section("Patches and tiles", true)
                .show(ui, |ui| readings::counts(ui, readings, &self.cpu, scene.streaming.memory_mb));
            section("Place", true).show(ui, |ui| {
                readings::place(ui, readings);
                go_to = self.show_go_to(ui, readings.terrain);
            });
            section("Level of detail", false).show(ui, |ui| {
                settings::lod(ui, scene, readings.terrain, &readings.last_planned.ranges);
                ui.checkbox(&mut self.frozen, "freeze the selection");
            });
            section("View and sun", false).show(ui, |ui| settings::view(ui, scene, readings.terrain));
            section("Keys", true)
                .show(ui, |ui| readings::table(ui, "keys", KEYS.map(|(key, action)| (key, action.to_owned()))));
        });
        go_to
    }

    fn show_messages(&mut self, context: &egui::Context, readings: &Readings) {
        self.news.retain(|(since, _)| since.elapsed() < NEWS_TIME);
        let mut lines: Vec<&str> = self.news.iter().map(|(_, text)| text.as_str()).collect();
        if readings.is_loading {
            lines.push("loading");
        }
        if readings.is_recording {
            lines.push("recording: R stops");
        }
        if self.frozen {
            lines.push("selection frozen: F resumes");
        }
        if lines.is_empty() && self.error.is_none() {
            return;
        }
        let window = egui::Window::new("messages").title_bar(false).auto_sized().anchor(Align2::RIGHT_TOP, [-8.0, 8.0]);
        window.show(context, |ui| {
            ui.set_max_width(560.0);
            for line in lines {
                ui.label(line);
            }
            if let Some(error) = &self.error {
                ui.label(RichText::new(error).monospace().color(Color32::LIGHT_RED));
                if ui.button("dismiss").clicked() {
                    self.error = None;
                }
            }
        });
    }

    fn show_go_to(&mut self, ui: &mut egui::Ui, terrain: &Terrain) -> Option<GoTo> {
        let extent_m = terrain.shape.extent_m();
        let ranges = if terrain.shape.is_globe() {
            [-180.0..=360.0, -90.0..=90.0]
        } else {
            [0.0..=extent_m.x, 0.0..=extent_m.y]
        };
        let mut go_to = None;
        ui.horizontal(|ui| {
            for (axis, range) in ranges.into_iter().enumerate() {
                ui.add(egui::DragValue::new(&mut self.typed_coordinates[axis]).range(range).max_decimals(4));
            }
            if ui.button("go").clicked() {
                go_to = Some(GoTo::Coordinates(self.typed_coordinates));
            }
            if Body::of(terrain) == Body::Mars {
                ui.menu_button("go to a place", |ui| {
                    egui::ScrollArea::vertical().show(ui, |ui| {
                        for place in places::MARS.iter() {
                            if ui.button(place.name).clicked() {
                                go_to = Some(GoTo::Place(place));
                            }
                        }
                    });
                });
            }
        });
        go_to
    }
}
