//! What a frozen selection was made for: its frustum, and a ring on the ground where each LOD ends.

mod frustum;
mod rings;
mod view;

use egui::{Align2, Color32, FontId, Painter, Stroke};
use glam::DVec3;

use self::frustum::Frustum;
use self::rings::Ring;
use self::view::GroundLine;
use super::color_key::distinct_color;
use super::drawing::{SHADE, project};
use super::edges::paint_edge;
use crate::geo::View;
use crate::lod::Ground;
use crate::plan::Terrain;

pub use view::FrozenView;

/// In points.
const LINE_WIDTH: f32 = 1.5;
const FONT: FontId = FontId::proportional(12.0);

/// Frozen tiles stay as they are, so the lines are laid on them once.
pub struct FrozenSelection {
    frustum: Frustum,
    rings: Vec<Ring>,
}

impl FrozenSelection {
    pub fn new(frozen_view: &FrozenView, ground: Ground) -> Self {
        Self { frustum: Frustum::new(frozen_view, ground), rings: Ring::all(frozen_view, ground) }
    }

    pub fn paint(&self, painter: &Painter, terrain: &Terrain, exaggeration: f64, view: &View) {
        let pen = Pen { painter, terrain, exaggeration, view };
        for ring in &self.rings {
            pen.draw_on_ground(&ring.line, distinct_color(ring.lod.into()));
        }
        pen.draw_on_ground(&self.frustum.footprint, Color32::WHITE);
        pen.draw(&self.frustum.edges, Color32::WHITE);

        // Coarsest first, as the fine rings are the ones that crowd.
        let mut taken: Vec<egui::Rect> = Vec::new();
        for ring in self.rings.iter().rev() {
            let Some(at) = ring.line.iter().find_map(|&position| pen.on_screen(position?)) else { continue };
            let text = painter.layout_no_wrap(format!("LOD {}", ring.lod), FONT, Color32::WHITE);
            let area = Align2::CENTER_CENTER.anchor_size(at, text.size()).expand(2.0);
            if taken.iter().all(|other| !other.intersects(area)) {
                painter.rect_filled(area, 2.0, SHADE);
                painter.galley(area.shrink(2.0).min, text, Color32::WHITE);
                taken.push(area);
            }
        }
    }
}

/// Its lines show through hills, but not through a whole globe.
struct Pen<'a> {
    painter: &'a Painter,
    terrain: &'a Terrain,
    exaggeration: f64,
    view: &'a View,
}

impl Pen<'_> {
    fn draw_on_ground(&self, line: &GroundLine, color: Color32) {
        let mut edges = Vec::new();
        for pair in line.windows(2) {
            if let [Some(from), Some(to)] = *pair {
                edges.push([self.in_world(from), self.in_world(to)]);
            }
        }
        self.draw(&edges, color);
    }

    /// A dark border keeps a line apart from ground of its own colour.
    fn draw(&self, edges: &[[DVec3; 2]], color: Color32) {
        for stroke in [Stroke::new(LINE_WIDTH + 2.0, SHADE), Stroke::new(LINE_WIDTH, color)] {
            for &edge in edges {
                if !edge.iter().all(|&end| self.is_behind_globe(end)) {
                    paint_edge(self.painter, self.view, edge, stroke);
                }
            }
        }
    }

    fn on_screen(&self, position: DVec3) -> Option<egui::Pos2> {
        let world = self.in_world(position);
        let point = project(self.painter, self.view, world)?;
        (self.painter.clip_rect().contains(point) && !self.is_behind_globe(world)).then_some(point)
    }

    fn in_world(&self, position: DVec3) -> DVec3 {
        self.terrain.shape.to_world(position.with_z(position.z * self.exaggeration))
    }

    /// Whether the line of sight passes under the lowest ground.
    fn is_behind_globe(&self, world: DVec3) -> bool {
        let shape = &self.terrain.shape;
        let Some(body) = shape.body.filter(|_| shape.is_globe()) else { return false };
        let sight = world - self.view.eye;
        let share_to_nearest = -self.view.eye.dot(sight) / sight.length_squared();
        let nearest_to_centre = self.view.eye + sight * share_to_nearest;
        let lowest_m = body.polar_radius_m() + self.terrain.height_range_m[0] * self.exaggeration;
        (0.0..1.0).contains(&share_to_nearest) && nearest_to_centre.length() < lowest_m
    }
}
