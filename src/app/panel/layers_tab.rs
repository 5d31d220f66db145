//! The scene's vectors and layers, the topmost first. No change here reads a tile again.

use egui::{ComboBox, DragValue, Ui};

use super::{Readings, choice, row, slider};
use crate::plan::{LayerFacts, LayerLook};
use crate::scene::{Choice, Colormap, LayerSettings, Scene};

pub fn show(ui: &mut Ui, readings: &Readings, scene: &mut Scene) {
    if scene.layer.is_empty() && scene.vector.is_empty() {
        ui.weak("The scene has no [[layer]] and no [[vector]].");
    }
    for vector in scene.vector.iter_mut().rev() {
        ui.strong(vector.name());
        slider(ui, "width", &mut vector.width, 0.0..=12.0);
        slider(ui, "size", &mut vector.size, 0.0..=32.0);
        ui.separator();
    }
    for (facts, look) in readings.layers.iter().zip(LayerLook::all_of(readings.layers, &scene.layer, &scene.view)).rev()
    {
        let Some(index) = facts.scene_index else { continue };
        ui.push_id(index, |ui| show_layer(ui, facts, look.is_lit, &mut scene.layer[index]));
        ui.separator();
    }
}

fn show_layer(ui: &mut Ui, facts: &LayerFacts, mut is_lit: bool, layer: &mut LayerSettings) {
    ui.horizontal(|ui| {
        ui.strong(layer.name.as_ref().unwrap_or(&facts.name));
        if ui.checkbox(&mut is_lit, "lit").changed() {
            layer.lit = Some(is_lit);
        }
    });
    slider(ui, "opacity", &mut layer.opacity, 0.0..=1.0);
    choice(ui, "blend", &mut layer.blend);
    row(ui, "colormap", |ui| {
        let title = |colormap: Option<Colormap>| colormap.map_or("default".to_owned(), Choice::word);
        ComboBox::from_id_salt("colormap").selected_text(title(layer.colormap)).show_ui(ui, |ui| {
            for option in std::iter::once(None).chain(Colormap::ALL.iter().copied().map(Some)) {
                ui.selectable_value(&mut layer.colormap, option, title(option));
            }
        });
        if facts.holds_values || layer.colormap.is_some() {
            show_range(ui, facts, &mut layer.range);
        }
    });
}

fn show_range(ui: &mut Ui, facts: &LayerFacts, range: &mut Option<[f64; 2]>) {
    let step = (facts.range[1] - facts.range[0]) / 300.0;
    let mut ends = range.unwrap_or(facts.range);
    let mut has_changed = false;
    for end in &mut ends {
        has_changed |= ui.add(DragValue::new(end).speed(step).range(-1e30..=1e30)).changed();
    }
    if has_changed && ends[0] != ends[1] {
        *range = Some(ends);
    }
}
