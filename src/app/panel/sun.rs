//! The sun: by its angles, or by the time.

use egui::{Slider, Ui};

use super::{TextField, slider};
use crate::geo::{Body, DAY_S, Time};
use crate::plan::Terrain;
use crate::scene::SunSettings;

/// Where the time starts, if the scene has none: the landing of Perseverance.
const FIRST_TIME: &str = "2021-02-18T20:55:00Z";
const HOUR_S: f64 = 3600.0;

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
