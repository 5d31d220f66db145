//! The lines on the ground where the LODs end.

use std::f64::consts::{PI, TAU};

use glam::{DVec2, DVec3, Vec3Swizzles};

use super::FrozenView;
use super::view::GroundLine;
use crate::lod::Ground;
use crate::scene::RangeRule;

const BEARINGS: u32 = 128;
/// Each doubles the precision of a point of a ring.
const HALVINGS: u32 = 16;

pub struct Ring {
    pub lod: u8,
    /// It starts straight ahead of the frozen camera.
    pub line: GroundLine,
}

impl Ring {
    pub fn all(frozen_view: &FrozenView, ground: Ground) -> Vec<Self> {
        let survey = Survey { frozen_view, ground };
        let ahead = frozen_view.view.pose.heading_deg.to_radians();
        let mut rings = Vec::new();
        for (lod, &end_m) in (0..).zip(&frozen_view.range_ends_m) {
            let bearings = (0..=BEARINGS).map(|step| ahead + TAU * f64::from(step) / f64::from(BEARINGS));
            rings.push(Self { lod, line: bearings.map(|bearing| survey.point_at_range(bearing, end_m)).collect() });
        }
        rings
    }
}

/// Measures outwards from under the frozen eye. Bearings are radians clockwise from north.
struct Survey<'a> {
    frozen_view: &'a FrozenView,
    ground: Ground<'a>,
}

impl Survey<'_> {
    /// `None` if all the ground that way is nearer, or all is farther, or the point lies off the map.
    fn point_at_range(&self, bearing: f64, range_m: f64) -> Option<DVec3> {
        let shape = &self.ground.shape;
        let is_in_range = |along_m| self.lod_distance_m(self.coordinates(bearing, along_m)) < range_m;
        let to_antipode_m = shape.curve_radius_m().map_or(f64::INFINITY, |radius_m| PI * radius_m);
        let mut inside_m = 0.0;
        // An arc is never twice as long as its chord.
        let mut outside_m = to_antipode_m.min(2.0 * range_m);
        if !is_in_range(inside_m) || is_in_range(outside_m) {
            return None;
        }
        for _ in 0..HALVINGS {
            let middle_m = (inside_m + outside_m) / 2.0;
            if is_in_range(middle_m) {
                inside_m = middle_m;
            } else {
                outside_m = middle_m;
            }
        }
        let coordinates = self.coordinates(bearing, outside_m);
        let height_m = self.ground.height_m(coordinates) / self.ground.exaggeration;
        shape.covers(coordinates, 0.0).then_some(coordinates.extend(height_m))
    }

    fn coordinates(&self, bearing: f64, along_m: f64) -> DVec2 {
        let shape = &self.ground.shape;
        let centre = self.frozen_view.metric.ground_point;
        let to_world = shape.local_frame(self.frozen_view.view.pose.position.xy());
        let way = to_world * DVec3::new(bearing.sin(), bearing.cos(), 0.0);
        let Some(radius_m) = shape.curve_radius_m() else { return (centre + way * along_m).xy() };
        let (sin, cos) = (along_m / radius_m).sin_cos();
        shape.position_of(centre + (to_world.z_axis * (cos - 1.0) + way * sin) * radius_m).xy()
    }

    /// As `lodDistance` in `shaders/terrain/vertex.glsl`, but for the floor at an equirectangular globe's poles.
    fn lod_distance_m(&self, coordinates: DVec2) -> f64 {
        let FrozenView { view, metric, rule, .. } = self.frozen_view;
        let at_height = |height_m| self.ground.shape.to_world(coordinates.extend(height_m));
        let distance_m = match rule {
            RangeRule::Distance => at_height(self.ground.height_m(coordinates)).distance(view.eye),
            RangeRule::Error | RangeRule::Screen => at_height(0.0).distance(metric.ground_point).hypot(metric.height_m),
        };
        distance_m.max(metric.floor_m)
    }
}
