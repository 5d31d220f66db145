//! The box that each patch is culled by.

use egui::ecolor::Hsva;
use egui::{Painter, Stroke};
use glam::DVec3;

use super::project;
use crate::geo::{Footprint, Shape, View};
use crate::plan::FramePlan;

pub fn paint(painter: &Painter, shape: &Shape, plan: &FramePlan, view: &View) {
    // Far to near, so that near boxes lie on top.
    for patch in plan.selection.patches.iter().rev() {
        let heights_m = patch.bounds_m.map(|height_m| f64::from(height_m) * plan.exaggeration);
        let bounds = Footprint::new(shape, patch.node).between_heights(heights_m);
        let hue = f32::from(patch.lod) * 0.38 % 1.0;
        let stroke = Stroke::new(1.0, Hsva::new(hue, 0.85, 1.0, 0.8));
        // An edge joins two corners whose numbers differ in one bit.
        for corner in 0..8 {
            for axis in [1, 2, 4].into_iter().filter(|axis| corner & axis == 0) {
                paint_edge(painter, view, [bounds.corner(corner), bounds.corner(corner | axis)], stroke);
            }
        }
    }
}

/// An edge that passes behind the eye is cut a little in front of it.
fn paint_edge(painter: &Painter, view: &View, [from, to]: [DVec3; 2], stroke: Stroke) {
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
