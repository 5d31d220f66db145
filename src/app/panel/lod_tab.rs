//! The keys of `[lod]`, and the patches that they select.

use egui::Ui;

use super::{Readings, choice, row, slider, table, unset_checkbox};
use crate::app::Action;
use crate::constants::GRID_CELLS;
use crate::lod::PlannerSettings;
use crate::scene::{LodSettings, RangeRule, Scene};

pub fn show(ui: &mut Ui, readings: &Readings, scene: &mut Scene, actions: &mut Vec<Action>) {
    let culls_hidden = PlannerSettings::of(scene).culls_hidden;
    let lod = &mut scene.lod;
    show_rule(ui, readings, lod);
    slider(ui, "morph_start_ratio", &mut lod.morph_start_ratio, 0.1..=0.95);
    slider(ui, "texel_pixels", &mut lod.texel_pixels, 0.5..=8.0);
    row(ui, "grid", |ui| {
        ui.selectable_value(&mut lod.grid, None, "auto");
        for cells in GRID_CELLS {
            ui.selectable_value(&mut lod.grid, Some(cells), cells.to_string());
        }
    });
    ui.horizontal_wrapped(|ui| {
        ui.checkbox(&mut lod.morph, "morph");
        ui.checkbox(&mut lod.widen, "widen");
        ui.checkbox(&mut lod.skirts, "skirts");
        ui.checkbox(&mut lod.culling, "culling");
        ui.checkbox(&mut lod.local, "local");
        unset_checkbox(ui, "cull_hidden", &mut lod.cull_hidden, culls_hidden);
    });
    let mut is_frozen = readings.is_frozen;
    if ui.checkbox(&mut is_frozen, "freeze the selection (F)").changed() {
        actions.push(Action::ToggleFreeze);
    }
    if let Some(warning) = &readings.last_planned.ranges.warning {
        ui.colored_label(ui.visuals().warn_fg_color, warning);
    }
    ui.separator();
    let patches = &readings.last_planned.plan.selection.patches;
    let by_lod: Vec<_> =
        patches.chunk_by(|a, b| a.lod == b.lod).map(|nodes| format!("{}:{}", nodes[0].lod, nodes.len())).collect();
    table(ui, "patches", [("LOD:patches", by_lod.join("  "))]);
}

fn show_rule(ui: &mut Ui, readings: &Readings, lod: &mut LodSettings) {
    choice(ui, "ranges", &mut lod.ranges);
    match lod.ranges {
        RangeRule::Error => {
            slider(ui, "pixel_error", &mut lod.pixel_error, 0.25..=32.0);
        }
        RangeRule::Screen => {
            slider(ui, "cell_pixels", &mut lod.cell_pixels, 2.0..=100.0);
        }
        RangeRule::Distance => {
            let deepest_level = readings.last_planned.ranges.deepest_level();
            let leaf_m = readings.terrain.shape.root_size_m().max_element() * 0.5f64.powi(deepest_level.into());
            let mut base_m = lod.base_distance.unwrap_or(leaf_m);
            if slider(ui, "base_distance", &mut base_m, leaf_m / 4.0..=leaf_m * 16.0) {
                lod.base_distance = Some(base_m);
            }
            slider(ui, "multiplier", &mut lod.multiplier, 1.0..=3.0);
        }
    }
}
