//! The panel: a graph of frame times over one tab at a time. Each tab is a file.
//!
//! Controls edit the scene, so saving a view saves them too. All else that they want done is an [`Action`].

mod file_tab;
mod frame_tab;
mod go_tab;
mod graph;
mod layers_tab;
mod lod_tab;
mod messages;
mod readings;
mod ruler_tab;
mod shader_tab;
mod tiles_tab;
mod view_tab;
mod widgets;

use egui::{Align2, Color32, Ui};

pub use readings::{Readings, Whereabouts};

use self::frame_tab::FrameTab;
use self::graph::Graph;
use self::messages::{MARGIN, Messages};
use self::view_tab::SunControls;
use self::widgets::{TextField, choice, milliseconds, row, slider, table, unset_checkbox};
use super::action::{Action, Field, KEY_HELP};
use crate::engine::FrameStats;
use crate::scene::Scene;
use crate::vulkan::GpuFrame;

/// These are in egui's points.
const WIDTH: f32 = 356.0;
const SLIDER_WIDTH: f32 = 140.0;

#[derive(Clone, Copy, Default, PartialEq)]
enum Tab {
    #[default]
    Frame,
    Tiles,
    Lod,
    View,
    Layers,
    Go,
    File,
    Keys,
    Ruler,
    Shader,
}

const TABS: &[(Tab, &str)] = &[
    (Tab::Frame, "Frame"),
    (Tab::Tiles, "Tiles"),
    (Tab::Lod, "LOD"),
    (Tab::View, "View"),
    (Tab::Layers, "Layers"),
    (Tab::Go, "Go"),
    (Tab::File, "File"),
    (Tab::Keys, "Keys"),
    (Tab::Ruler, "Ruler"),
    (Tab::Shader, "Shader"),
];

#[derive(Default)]
pub struct Panel {
    /// Stays until its cause is cured or it is dismissed.
    pub error: Option<String>,
    messages: Messages,
    graph: Graph,
    tab: Tab,
    frame_tab: FrameTab,
    sun: SunControls,
    place_field: TextField,
    file_field: TextField,
}

impl Panel {
    /// A frame after a rest has no time of its own.
    pub fn add_frame(&mut self, frame_ms: Option<f64>, cpu: FrameStats, gpu: Option<GpuFrame>) {
        self.frame_tab.cpu = cpu;
        self.frame_tab.gpu = gpu.unwrap_or(self.frame_tab.gpu);
        if let Some(frame_ms) = frame_ms {
            self.graph.add(frame_ms, self.frame_tab.gpu.total_ms());
        }
    }

    /// Logs a piece of news, and shows it for a few seconds.
    pub fn announce(&mut self, text: String) {
        tracing::info!("{text}");
        self.messages.add(crate::support::hidden(&text));
    }

    pub fn is_on_ruler(&self) -> bool {
        self.tab == Tab::Ruler
    }

    pub fn turn_to_ruler(&mut self) {
        self.tab = Tab::Ruler;
    }

    pub fn put_cursor_into(&mut self, field: Field) {
        match field {
            Field::Place => {
                self.tab = Tab::Go;
                self.place_field.wants_cursor = true;
            }
            Field::File => {
                self.tab = Tab::File;
                self.file_field.wants_cursor = true;
            }
        }
    }

    pub fn show(&mut self, context: &egui::Context, readings: &Readings, scene: &mut Scene, actions: &mut Vec<Action>) {
        let mut taken_width = 0.0;
        if scene.window.panel {
            let area = egui::Area::new("panel".into()).anchor(Align2::LEFT_TOP, [MARGIN, MARGIN]).constrain(false);
            let shown = area.fade_in(false).show(context, |ui| {
                egui::Frame::popup(ui.style()).show(ui, |ui| self.show_contents(ui, readings, scene, actions));
            });
            taken_width = shown.response.rect.right();
        }
        self.messages.show(context, taken_width + MARGIN, readings, &mut self.error);
    }

    fn show_contents(&mut self, ui: &mut Ui, readings: &Readings, scene: &mut Scene, actions: &mut Vec<Action>) {
        ui.set_width(WIDTH);
        ui.spacing_mut().slider_width = SLIDER_WIDTH;
        ui.visuals_mut().weak_text_color = Some(Color32::from_gray(120));
        self.graph.show(ui);
        ui.add_space(2.0);
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 3.0;
            for &(tab, title) in TABS.iter().filter(|(tab, _)| *tab != Tab::Shader || !scene.shader.params.is_empty()) {
                ui.selectable_value(&mut self.tab, tab, title);
            }
        });
        ui.separator();
        // An area offers only the room that it took in the frame before, so both limits are set.
        let room = (ui.ctx().content_rect().bottom() - ui.cursor().top() - 2.0 * MARGIN).max(0.0);
        let scroll = egui::ScrollArea::vertical().id_salt(self.tab as u8).max_height(room).min_scrolled_height(room);
        scroll.auto_shrink([false, true]).show(ui, |ui| match self.tab {
            Tab::Frame => self.frame_tab.show(ui, readings, scene),
            Tab::Tiles => tiles_tab::show(ui, readings, scene),
            Tab::Lod => lod_tab::show(ui, readings, scene, actions),
            Tab::View => view_tab::show(ui, readings, &mut self.sun, scene),
            Tab::Layers => layers_tab::show(ui, readings, scene),
            Tab::Go => go_tab::show(ui, &mut self.place_field, readings, actions),
            Tab::File => file_tab::show(ui, &mut self.file_field, readings, scene, actions),
            Tab::Ruler => ruler_tab::show(ui, readings.ruler, actions),
            Tab::Shader => shader_tab::show(ui, readings, scene),
            Tab::Keys => table(ui, "keys", KEY_HELP.iter().map(|&(key, effect)| (key, effect.to_owned()))),
        });
    }
}
