//! The panel: what frames cost, and the settings that can change while running.

mod readings;
mod settings;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use egui::{Align2, CollapsingHeader, Color32, RichText};
use glam::DVec2;

use crate::geo::places::{self, Place};
use crate::lod::Planner;
use crate::render::FrameStats;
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

pub struct Readings<'a> {
    pub gpu: &'a Gpu,
    pub planner: &'a Planner,
    pub cursor: Option<DVec2>,
    pub loading: bool,
    pub recording: bool,
}

/// Where the user asked to go.
pub enum Destination {
    Place(&'static Place),
    Coordinates(DVec2),
}

#[derive(Default)]
pub struct Panel {
    pub frozen: bool,
    /// Stays until its cause is cured or it is dismissed.
    pub error: Option<String>,
    news: Option<(Instant, String)>,
    /// Wall and GPU milliseconds of recent frames.
    history: VecDeque<(f32, Option<f32>)>,
    cpu: FrameStats,
    gpu: GpuFrame,
    go_to: DVec2,
}

impl Panel {
    pub fn add_frame(&mut self, frame_ms: f64, cpu: FrameStats, gpu: Option<GpuFrame>) {
        (self.cpu, self.gpu) = (cpu, gpu.unwrap_or(self.gpu));
        if self.history.len() == GRAPH_FRAMES {
            self.history.pop_front();
        }
        self.history.push_back((frame_ms as f32, self.gpu.total_ms().map(|ms| ms as f32)));
    }

    pub fn announce(&mut self, text: String) {
        tracing::info!("{text}");
        self.news = Some((Instant::now(), text));
    }

    pub fn show(&mut self, context: &egui::Context, readings: &Readings, scene: &mut Scene) -> Option<Destination> {
        self.show_messages(context, readings);
        if !scene.window.panel {
            return None;
        }
        let mut destination = None;
        let window = egui::Window::new("tharsis")
            .default_pos([8.0, 8.0])
            .default_size([320.0, context.content_rect().height() - 70.0]);
        window.vscroll(true).show(context, |ui| {
            let section = |title, open| CollapsingHeader::new(title).default_open(open);
            ui.label(&readings.gpu.adapter.name);
            readings::graph(ui, &self.history, GRAPH_FRAMES);
            section("Time", true).show(ui, |ui| readings::times(ui, &self.cpu, &self.gpu));
            section("Patches and tiles", true)
                .show(ui, |ui| readings::counts(ui, readings, &self.cpu, scene.streaming.memory_mb));
            section("Place", true).show(ui, |ui| {
                readings::place(ui, readings);
                destination = self.show_go_to(ui, readings.planner);
            });
            section("Level of detail", false).show(ui, |ui| {
                settings::lod(ui, scene, readings.planner);
                ui.checkbox(&mut self.frozen, "freeze the selection");
            });
            section("View and sun", false).show(ui, |ui| settings::view(ui, scene, readings.planner));
            section("Keys", true)
                .show(ui, |ui| readings::table(ui, "keys", KEYS.map(|(key, action)| (key, action.to_owned()))));
        });
        destination
    }

    fn show_messages(&mut self, context: &egui::Context, readings: &Readings) {
        let news = self.news.as_ref().filter(|(since, _)| since.elapsed() < NEWS_TIME).map(|(_, text)| text.as_str());
        let states = [
            (readings.loading, "loading"),
            (readings.recording, "recording: R stops"),
            (self.frozen, "selection frozen: F resumes"),
        ];
        let lines: Vec<&str> =
            news.into_iter().chain(states.into_iter().filter(|(on, _)| *on).map(|(_, text)| text)).collect();
        if lines.is_empty() && self.error.is_none() {
            return;
        }
        egui::Window::new("messages").title_bar(false).auto_sized().anchor(Align2::RIGHT_TOP, [-8.0, 8.0]).show(
            context,
            |ui| {
                ui.set_max_width(560.0);
                lines.into_iter().for_each(|line| drop(ui.label(line)));
                if let Some(error) = &self.error {
                    ui.label(RichText::new(error).monospace().color(Color32::LIGHT_RED));
                    self.error.take_if(|_| ui.button("dismiss").clicked());
                }
            },
        );
    }

    fn show_go_to(&mut self, ui: &mut egui::Ui, planner: &Planner) -> Option<Destination> {
        let mut destination = None;
        let (low, high) = if planner.shape.radius_m().is_some() {
            (DVec2::new(-180.0, -90.0), DVec2::new(360.0, 90.0))
        } else {
            (DVec2::ZERO, planner.shape.extent_m())
        };
        ui.horizontal(|ui| {
            for axis in 0..2 {
                ui.add(egui::DragValue::new(&mut self.go_to[axis]).range(low[axis]..=high[axis]).max_decimals(4));
            }
            destination = ui.button("go").clicked().then_some(Destination::Coordinates(self.go_to));
            if Body::of(&planner.source.store.manifest) == Body::Mars {
                ui.menu_button("go to a place", |ui| {
                    egui::ScrollArea::vertical().show(ui, |ui| {
                        let clicked = places::MARS
                            .iter()
                            .filter(|place| ui.button(place.name).clicked())
                            .fold(None, |_, place| Some(place));
                        destination = clicked.map(Destination::Place);
                    });
                });
            }
        });
        destination
    }
}
