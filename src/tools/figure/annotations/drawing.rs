//! What several annotations draw with.

use egui::{Color32, Painter, Pos2};
use glam::DVec3;

use crate::geo::View;

/// Behind white text.
pub const SHADE: Color32 = Color32::from_black_alpha(200);

/// From world space to egui's points.
pub fn project(painter: &Painter, view: &View, world: DVec3) -> Option<Pos2> {
    let point = view.project(world)?.as_vec2() / painter.pixels_per_point();
    Some(Pos2::new(point.x, point.y))
}
