//! How the picture looks: the view mode, the lens, the style and the sun.

use egui::{Slider, Ui};

use super::{Readings, TextField, choice, slider, unset_checkbox};
use crate::app::action::MODE_KEYS;
use crate::geo::{Body, DAY_S, HOUR_S, Time};
use crate::plan::Terrain;
use crate::render::{look, reflectance_of};
use crate::scene::{Atmosphere, Choice, Scene, SunSettings, ViewMode, WaterSettings};

const MODES_IN_A_ROW: usize = 4;
const MOST_EXAGGERATION: f64 = 50.0;
/// Where the time starts, if the scene has none: the landing of Perseverance.
const FIRST_TIME: &str = "2021-02-18T20:55:00Z";
const LEAST_TIME_SPAN_S: f64 = 10.0;

pub fn show(ui: &mut Ui, readings: &Readings, sun: &mut SunControls, scene: &mut Scene) {
    show_modes(ui, &mut scene.view.mode);
    ui.separator();
    slider(ui, "field of view", &mut scene.camera.fov, 1.0..=120.0);
    slider(ui, "exaggeration", &mut scene.terrain.exaggeration, 0.1..=most_exaggeration(readings.terrain));
    sun.show(ui, readings.terrain, &mut scene.sun);
    slider(ui, "exposure", &mut scene.view.exposure, -3.0..=3.0);
    slider(ui, "contours", &mut scene.view.contours, 0.0..=2000.0);
    choice(ui, "style", &mut scene.view.style);
    let mut atmosphere = look::atmosphere_of(&scene.view, readings.terrain);
    if choice(ui, "atmosphere", &mut atmosphere) {
        scene.view.atmosphere = Some(atmosphere);
    }
    let mut reflectance = reflectance_of(&scene.view, readings.terrain.body());
    if choice(ui, "reflectance", &mut reflectance) {
        scene.view.reflectance = Some(reflectance);
    }
    let mut antialiasing = scene.view.antialiasing();
    if choice(ui, "antialiasing", &mut antialiasing) {
        scene.view.antialiasing = Some(antialiasing);
    }
    ui.horizontal_wrapped(|ui| {
        ui.checkbox(&mut scene.view.shadows, "shadows");
        ui.checkbox(&mut scene.view.occlusion, "occlusion");
        if atmosphere == Atmosphere::None {
            unset_checkbox(ui, "bounce", &mut scene.view.bounce, false);
        }
        ui.checkbox(&mut scene.view.materials, "materials");
        if !readings.terrain.shape.is_globe() {
            ui.checkbox(&mut scene.view.base, "base");
        }
        ui.checkbox(&mut scene.view.labels, "labels");
        ui.checkbox(&mut scene.view.legend, "legend");
        ui.checkbox(&mut scene.view.color_key, "color_key");
        ui.checkbox(&mut scene.view.scale_bar, "scale_bar");
        ui.checkbox(&mut scene.view.numbers, "numbers");
        let is_lit = scene.view.is_lit();
        unset_checkbox(ui, "lit", &mut scene.view.lit, is_lit);
        ui.checkbox(&mut scene.view.fit_ramp, "fit_ramp");
        ui.checkbox(&mut scene.view.stars, "stars");
        if readings.terrain.detail > 0.0 {
            ui.checkbox(&mut scene.view.rocks, "rocks");
        }
    });
    show_water(ui, readings.terrain, &mut scene.water);
    // With a path of its own, the camera's player sets the time.
    let last_s = scene.model.iter().filter_map(|model| model.path.last()).map(|pose| pose.time).reduce(f64::max);
    if readings.playhead.is_none() && (last_s.is_some() || scene.water.is_some() || !scene.shader.is_empty()) {
        slider(ui, "time", &mut scene.view.time, 0.0..=last_s.unwrap_or(0.0).max(LEAST_TIME_SPAN_S));
    }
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

/// Places the sun by its angles, or by the time.
#[derive(Default)]
pub struct SunControls {
    /// The time at the middle of both sliders, and where each stands.
    middle: Option<Time>,
    hours: f64,
    days: f64,
    typed: TextField,
    complaint: Option<String>,
}

impl SunControls {
    pub fn show(&mut self, ui: &mut Ui, terrain: &Terrain, sun: &mut SunSettings) {
        let Some(day_and_year) = terrain.known_body().and_then(Body::day_and_year) else {
            return show_angles(ui, sun);
        };
        let mut is_timed = sun.time.is_some();
        if ui.checkbox(&mut is_timed, "sun by time").changed() {
            sun.time = if is_timed { self.middle.or(FIRST_TIME.parse().ok()) } else { None };
        }
        match &mut sun.time {
            Some(time) => self.show_time(ui, time, day_and_year),
            None => show_angles(ui, sun),
        }
    }

    fn show_time(&mut self, ui: &mut Ui, time: &mut Time, [day_days, year_days]: [f64; 2]) {
        let day_s = day_days * DAY_S;
        // Whole days of the body keep the hour, so the two sliders do not disturb each other.
        let shown = |controls: &Self| Some(controls.middle?.after(controls.hours * HOUR_S + controls.days * day_s));
        if shown(self) != Some(*time) {
            self.middle = Some(*time);
            self.hours = 0.0;
            self.days = 0.0;
        }
        let half_day_hours = day_s / HOUR_S / 2.0;
        let half_year = (year_days / day_days / 2.0).round();
        ui.add(Slider::new(&mut self.hours, -half_day_hours..=half_day_hours).max_decimals(2).text("hours later"));
        ui.add(Slider::new(&mut self.days, -half_year..=half_year).integer().text("local days later"));
        *time = shown(self).unwrap_or(*time);

        if self.typed.show(ui, &format!("{time}, or type another")) {
            let parsed = std::mem::take(&mut self.typed.text).parse();
            self.complaint = parsed.clone().err();
            *time = parsed.unwrap_or(*time);
        }
        if let Some(complaint) = &self.complaint {
            ui.weak(complaint);
        }
    }
}

fn show_angles(ui: &mut Ui, sun: &mut SunSettings) {
    let has_turned = slider(ui, "sun azimuth", &mut sun.azimuth, 0.0..=360.0);
    let has_risen = slider(ui, "sun elevation", &mut sun.elevation, -10.0..=90.0);
    if has_turned || has_risen {
        sun.position = None;
    }
}
