//! Clicks on the ground, the ruler, and what annotations need of the ground.

use std::time::{Duration, Instant};

use anyhow::Result;
use glam::{DVec2, Vec3Swizzles};
use winit::event::ElementState;

use super::Viewer;
use crate::app::RulerEdit;
use crate::geo::{Lens, View};
use crate::support::{write_file, write_numbered};
use crate::tools::figure::Viewpoint;

/// A survey takes milliseconds, so most frames go by the last one.
const SURVEY_EVERY: Duration = Duration::from_millis(250);

/// A press and a release farther apart than this are a drag.
const MOST_CLICK_PX: f64 = 3.0;
const DOUBLE_CLICK_TIME: Duration = Duration::from_millis(500);

impl Viewer {
    fn is_measuring(&self) -> bool {
        self.world.scene.window.panel && self.panel.is_on_ruler()
    }

    pub(super) fn start_measuring(&mut self) {
        if self.is_measuring() {
            self.ruler.edit(RulerEdit::SetPolygon(!self.ruler.is_polygon));
        }
        self.world.scene.window.panel = true;
        self.panel.turn_to_ruler();
    }

    /// While measuring, a click of the left button on the ground adds a corner. Otherwise a double click flies there.
    pub(super) fn handle_button(&mut self, state: ElementState, lens: Lens) -> Result<()> {
        if state.is_pressed() {
            self.pressed_at = self.controls.cursor;
            return Ok(());
        }
        let Some((pressed_at, pixel)) = self.pressed_at.take().zip(self.controls.cursor) else { return Ok(()) };
        if pixel.distance(pressed_at) > MOST_CLICK_PX || self.is_under_panel(pixel) || self.dialog.is_open() {
            return Ok(());
        }
        let is_same_place = |last: DVec2| last.distance(pixel) <= 2.0 * MOST_CLICK_PX;
        let last_click = self.last_click.replace((Instant::now(), pixel));
        let is_double =
            last_click.is_some_and(|(then, last)| then.elapsed() < DOUBLE_CLICK_TIME && is_same_place(last));
        let is_measuring = self.is_measuring();
        let ground = self.engine.ground()?;
        let view = View::new(ground.shape, self.controls.pose, lens);
        if is_measuring && let Some(point) = ground.pick(&view, pixel) {
            self.ruler.edit(RulerEdit::Add(ground.shape.position_of(point).xy()));
        } else if is_double && let Some(point) = ground.pick_with_models(&view, pixel) {
            self.controls.glide_to(point);
        }
        Ok(())
    }

    /// Whether egui takes a click goes by where the cursor was in the last frame, so it is asked anew.
    fn is_under_panel(&self, pixel: DVec2) -> bool {
        let context = self.egui.egui_ctx();
        let point = pixel.as_vec2() / context.pixels_per_point();
        context.layer_id_at(egui::pos2(point.x, point.y)).is_some_and(|layer| layer.order != egui::Order::Background)
    }

    /// A measurement that is wanted before it is made is saved once it is.
    pub(super) fn follow_ruler(&mut self) -> Result<()> {
        self.ruler.follow(&self.world)?;
        if self.ruler.is_busy() || !std::mem::take(&mut self.wants_measurement_saved) {
            return Ok(());
        }
        self.save_measurement()
    }

    pub(super) fn save_measurement(&mut self) -> Result<()> {
        let Some(Ok(measurement)) = &self.ruler.outcome else {
            self.panel.announce("there is no measurement to save; M starts one".to_owned());
            return Ok(());
        };
        let write = |out: &mut dyn std::io::Write| measurement.write_geojson(&self.world, out);
        let path = write_numbered("measurement", "geojson", |path| write_file(path, write))?;
        self.ruler.is_saved = true;
        self.panel.announce(format!("saved {}", path.display()));
        Ok(())
    }

    /// Call before the worker takes the ground away to plan.
    pub(super) fn survey(&mut self, lens: Lens) -> Result<()> {
        let ground = self.engine.ground()?;
        self.ruler.drape_on(ground);
        let view = View::new(ground.shape, self.controls.pose, lens);
        let pixels_per_point = self.egui.egui_ctx().pixels_per_point().into();
        let viewpoint = Viewpoint { world: &self.world, ground, view: &view, pixels_per_point };
        self.annotations.find_scale(viewpoint);
        if self.surveyed.is_none_or(|surveyed| surveyed.elapsed() >= SURVEY_EVERY) {
            self.annotations.survey(viewpoint);
            self.surveyed = Some(Instant::now());
        }
        self.engine.renderer.fitted_ramp_m = self.annotations.fitted_ramp_m();
        Ok(())
    }
}
