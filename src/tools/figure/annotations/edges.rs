//! Straight lines through world space.

use egui::{Painter, Stroke};
use glam::DVec3;

use super::drawing::project;
use crate::geo::View;

/// An edge that passes behind the eye is cut a little in front of it.
pub fn paint_edge(painter: &Painter, view: &View, [from, to]: [DVec3; 2], stroke: Stroke) {
    let depth_m = |point: DVec3| (point - view.eye).dot(view.axes.z_axis);
    let nearest_m = 0.01 * depth_m(from).max(depth_m(to));
    if nearest_m <= 0.0 {
        return;
    }
    let cut = |end: DVec3, other: DVec3| {
        let short_m = nearest_m - depth_m(end);
        if short_m > 0.0 { end.lerp(other, short_m / (depth_m(other) - depth_m(end))) } else { end }
    };
    if let Some(start) = project(painter, view, cut(from, to))
        && let Some(end) = project(painter, view, cut(to, from))
    {
        painter.line_segment([start, end], stroke);
    }
}
