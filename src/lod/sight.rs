//! What one frame's camera can see, and how far away it counts things to be.

use super::{Ground, Ranges};
use crate::geo::{Footprint, Frustum, OrientedBox, Shape, View};
use crate::plan::Metric;
use crate::scene::{LodSettings, RangeRule};

/// Equirectangular patches go no deeper than this at a pole: 128 of them round it.
const POLAR_LEVEL: u8 = 7;

/// A bit for each limit of the view that may cross a node: the frustum's planes, and then the horizon.
pub type Limits = u8;
const HORIZON: Limits = Frustum::ALL_PLANES + 1;

pub struct Sight {
    pub view: View,
    pub metric: Metric,
    exaggeration: f64,
    /// Both are `None` with culling off.
    frustum: Option<Frustum>,
    horizon: Option<Horizon>,
}

/// The sphere through a globe's lowest point hides all that lies behind it.
#[derive(Clone, Copy)]
struct Horizon {
    /// Of height 0.
    globe_radius_m: f64,
    hiding_radius_m: f64,
    /// From the eye to where its line of sight touches that sphere.
    distance_m: f64,
}

impl Sight {
    pub fn new(view: View, ground: Ground, ranges: &Ranges, settings: &LodSettings) -> Self {
        let shape = ground.shape;
        let height_m = ground.distance_from_m(&view);
        let poles_crowd = matches!(shape.faces, Shape::Equirectangular { .. }) && ranges.deepest_level() > POLAR_LEVEL;
        let metric = Metric {
            ground_point: shape.to_world(view.pose.position.with_z(0.0)),
            height_m,
            floor_m: if settings.ranges == RangeRule::Error { ranges.floor_m(height_m) } else { 0.0 },
            pole_floor_m: if poles_crowd { ranges.band_of(POLAR_LEVEL + 1).end_m } else { 0.0 },
        };
        let mut sight = Self { view, metric, exaggeration: ground.exaggeration, frustum: None, horizon: None };
        if settings.culling {
            sight.frustum = Some(Frustum::new(&view));
            sight.horizon = Horizon::new(&view, ground, height_m);
        }
        sight
    }

    /// The limits to test a root against.
    pub fn all_limits(&self) -> Limits {
        let planes = if self.frustum.is_some() { Frustum::ALL_PLANES } else { 0 };
        let horizon = if self.horizon.is_some() { HORIZON } else { 0 };
        planes | horizon
    }

    /// The box of a node whose heights, before exaggeration, lie within `bounds_m`.
    pub fn box_of(&self, footprint: &Footprint, bounds_m: [f32; 2]) -> OrientedBox {
        footprint.between_heights(bounds_m.map(|height_m| f64::from(height_m) * self.exaggeration))
    }

    /// Whether any of a box lies in the frustum.
    pub fn may_see(&self, bounds: &OrientedBox) -> bool {
        self.frustum.is_none_or(|frustum| frustum.cut(bounds, Frustum::ALL_PLANES).is_some())
    }

    /// `None` if the node cannot be seen; else those of its parent's `limits` that cross it too.
    pub fn cut(&self, footprint: &Footprint, bounds_m: [f32; 2], mut limits: Limits) -> Option<Limits> {
        let bounds = self.box_of(footprint, bounds_m);
        if let Some(horizon) = self.horizon
            && limits & HORIZON != 0
        {
            let top_radius_m = horizon.globe_radius_m + f64::from(bounds_m[1]) * self.exaggeration;
            let nearest_m = bounds.distance_m(self.view.eye);
            let farthest_m = nearest_m + bounds.low.distance(bounds.high);
            if nearest_m > horizon.distance_m + tangent_m(top_radius_m, horizon.hiding_radius_m) {
                return None;
            }
            if farthest_m < horizon.distance_m {
                limits &= !HORIZON;
            }
        }
        match &self.frustum {
            Some(frustum) => frustum.cut(&bounds, limits),
            None => Some(0),
        }
    }
}

impl Horizon {
    /// `None` but on a globe. Beyond a map's edges there is no ground to hide anything.
    fn new(view: &View, ground: Ground, eye_height_m: f64) -> Option<Self> {
        let globe_radius_m = ground.shape.radius_m()?;
        let lowest_m = f64::from(ground.tiles.height_range_m()[0]) * ground.exaggeration;
        // Triangles sag under the sphere by up to a few pixels' worth.
        let sag_m = (eye_height_m * 0.01).min(globe_radius_m * 0.01);
        let hiding_radius_m = (ground.shape.body?.polar_radius_m() + lowest_m - sag_m).max(0.0);
        Some(Self { globe_radius_m, hiding_radius_m, distance_m: tangent_m(view.eye.length(), hiding_radius_m) })
    }
}

/// The length of a tangent to a sphere, from a point `from_radius_m` from its centre.
fn tangent_m(from_radius_m: f64, sphere_radius_m: f64) -> f64 {
    (from_radius_m * from_radius_m - sphere_radius_m * sphere_radius_m).max(0.0).sqrt()
}
