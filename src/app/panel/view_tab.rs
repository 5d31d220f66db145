//! How the picture looks: the view mode, the lens, the style and the sun.

use egui::Ui;

use super::{Readings, SunControls, choice, slider};
use crate::app::action::MODE_KEYS;
use crate::plan::Terrain;
use crate::render::look;
use crate::scene::{Choice, Scene, ViewMode, WaterSettings};

const MODES_IN_A_ROW: usize = 4;
const MOST_EXAGGERATION: f64 = 50.0;

pub fn show(ui: &mut Ui, readings: &Readings, sun: &mut SunControls, scene: &mut Scene) {
    show_modes(ui, &mut scene.view.mode);
    ui.separator();
    slider(ui, "field of view", &mut scene.camera.fov, 1.0..=120.0);
    slider(ui, "exaggeration", &mut scene.terrain.exaggeration, 0.1..=most_exaggeration(readings.terrain));
    sun.show(ui, readings.terrain, &mut scene.sun);
    slider(ui, "exposure", &mut scene.view.exposure, -3.0..=3.0);
    slider(ui, "contours", &mut scene.view.contours, 0.0..=2000.0);
    choice(ui, "style", &mut scene.view.style);
    let mut atmosphere = look::atmosphere_of(scene, readings.terrain);
    if choice(ui, "atmosphere", &mut atmosphere) {
        scene.view.atmosphere = Some(atmosphere);
    }
    let mut antialiasing = scene.view.antialiasing();
    if choice(ui, "antialiasing", &mut antialiasing) {
        scene.view.antialiasing = Some(antialiasing);
    }
    ui.horizontal_wrapped(|ui| {
        ui.checkbox(&mut scene.view.shadows, "shadows");
        ui.checkbox(&mut scene.view.occlusion, "occlusion");
        ui.checkbox(&mut scene.view.materials, "materials");
        if !readings.terrain.shape.is_globe() {
            ui.checkbox(&mut scene.view.base, "base");
        }
        ui.checkbox(&mut scene.view.labels, "labels");
        ui.checkbox(&mut scene.view.legend, "legend");
        ui.checkbox(&mut scene.view.color_key, "color_key");
        ui.checkbox(&mut scene.view.scale_bar, "scale_bar");
        ui.checkbox(&mut scene.view.numbers, "numbers");
        ui.checkbox(&mut scene.view.lit, "lit");
        ui.checkbox(&mut scene.view.fit_ramp, "fit_ramp");
    });
    show_water(ui, readings.terrain, &mut scene.water);
}

fn show_water(ui: &mut Ui, terrain: &Terrain, water: &mut Option<WaterSettings>) {
    let [lowest_m, highest_m] = terrain.height_range_m;
    ui.horizontal(|ui| {
        let mut has_water = water.is_some();
        if ui.checkbox(&mut has_water, "water").changed() {
            *water = has_water.then(|| WaterSettings { level: lowest_m.max(0.0), ..WaterSettings::default() });
        }
        if let Some(water) = water {
            slider(ui, "level", &mut water.level, lowest_m..=highest_m);
        }
    });
}

/// A button for each view mode, with its key.
fn show_modes(ui: &mut Ui, mode: &mut ViewMode) {
    egui::Grid::new("modes").spacing([2.0, 2.0]).show(ui, |ui| {
        for keys in MODE_KEYS.chunks(MODES_IN_A_ROW) {
            for &(_, label, option) in keys {
                ui.selectable_value(mode, option, format!("{label} {}", option.word()));
            }
            ui.end_row();
        }
    });
}

/// Beyond this, the lowest ground would near a globe's centre.
fn most_exaggeration(terrain: &Terrain) -> f64 {
    let Some(radius_m) = terrain.shape.radius_m() else { return MOST_EXAGGERATION };
    let deepest_m = (-terrain.height_range_m[0]).max(1.0);
    (0.8 * radius_m / deepest_m).min(MOST_EXAGGERATION)
}
