//! The names of the features of Mars.

use egui::{Align2, Color32, FontId, Painter, Rect, Stroke, vec2};
use glam::{DVec3, Vec3Swizzles};

use super::{SHADE, project};
use crate::geo::View;
use crate::geo::places::{self, Place};
use crate::world::World;

/// A place is named once it is this many points across.
const SMALLEST_NAMED: f64 = 16.0;

#[derive(Default)]
pub struct Labels {
    /// Each place on the terrain, with where it stands in world space.
    located: Vec<(&'static Place, DVec3)>,
    /// The exaggeration that they were located for.
    located_for: Option<f64>,
}

impl Labels {
    pub fn paint(&mut self, painter: &Painter, world: &World, view: &View) {
        self.locate(world);
        let shape = world.shape();
        let mut taken: Vec<Rect> = Vec::new();
        for &(place, at) in &self.located {
            let to_eye = view.eye - at;
            let up = shape.local_frame(shape.position_of(at).xy()).z_axis;
            let faces_eye = up.dot(to_eye.normalize()) > -0.02;
            let size = place.diameter_m / to_eye.length() * view.lens.focal_px / f64::from(painter.pixels_per_point());
            let Some(point) = project(painter, view, at) else { continue };
            if !faces_eye || size <= SMALLEST_NAMED || !painter.clip_rect().contains(point) {
                continue;
            }
            let text = painter.layout_no_wrap(place.name.to_owned(), FontId::proportional(14.0), Color32::WHITE);
            let area = Align2::LEFT_CENTER.anchor_size(point + vec2(7.0, 0.0), text.size());
            if taken.iter().any(|other| other.intersects(area.expand(4.0))) {
                continue;
            }
            painter.circle(point, 2.5, Color32::WHITE, Stroke::new(1.0, Color32::BLACK));
            for outline in [vec2(1.0, 0.0), vec2(-1.0, 0.0), vec2(0.0, 1.0), vec2(0.0, -1.0)] {
                painter.galley_with_override_text_color(area.min + outline, text.clone(), SHADE);
            }
            painter.galley(area.min, text, Color32::WHITE);
            taken.push(area);
        }
    }

    fn locate(&mut self, world: &World) {
        let exaggeration = Some(world.scene.terrain.exaggeration);
        if self.located_for == exaggeration {
            return;
        }
        self.located_for = exaggeration;
        self.located.clear();
        for place in places::MARS.iter() {
            if let Ok(Some(position)) = world.position_of(place) {
                self.located.push((place, world.shape().to_world(position)));
            }
        }
    }
}
