//! The box that each patch is culled by.

use egui::{Painter, Stroke};

use super::color_key::distinct_color;
use super::edges::paint_edge;
use crate::geo::{Footprint, View, WorldShape};
use crate::plan::FramePlan;

pub fn paint(painter: &Painter, shape: &WorldShape, plan: &FramePlan, view: &View) {
    // Far to near, so that near boxes lie on top.
    for patch in plan.selection.patches.iter().rev() {
        let heights_m = patch.bounds_m.map(|height_m| f64::from(height_m) * plan.exaggeration);
        let bounds = Footprint::new(shape, patch.node).between_heights(heights_m);
        let stroke = Stroke::new(1.0, distinct_color(patch.lod.into()));
        // An edge joins two corners whose numbers differ in one bit.
        for corner in 0..8 {
            for axis in [1, 2, 4].into_iter().filter(|axis| corner & axis == 0) {
                paint_edge(painter, view, [bounds.corner(corner), bounds.corner(corner | axis)], stroke);
            }
        }
    }
}
