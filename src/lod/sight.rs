//! What one frame's camera can see, and how far away it counts things to be.

use std::f64::consts::{PI, TAU};

use glam::{DVec2, DVec3, Vec3Swizzles};

use crate::geo::{Footprint, Frustum, Node, OrientedBox, Shape, View};
use crate::tiles::{MAX_TILE_LEVEL, ResidentTiles};

const HORIZON: u8 = Frustum::ALL_PLANES + 1;

/// The distance of the `error` and `screen` rules, which `lodDistance` in the shaders repeats.
///
/// It changes by at most a metre for each metre along the ground, whatever the relief and whatever has
/// loaded. That is what lets the range table rule out cracks.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Metric {
    /// Under the eye, at height 0.
    pub ground_point: DVec3,
    /// From the eye to the terrain.
    pub height_m: f64,
    pub floor_m: f64,
    /// How far away a pole counts at least, which bounds the nodes that crowd there; 0 on other shapes.
    pub pole_floor_m: f64,
}

impl Metric {
    pub fn distance_m(&self, footprint: &Footprint) -> f64 {
        (footprint.ground_distance_m2(self.ground_point) + self.height_m * self.height_m).sqrt()
    }

    pub fn lod_distance_m(&self, shape: &Shape, node: Node, footprint: &Footprint) -> f64 {
        self.distance_m(footprint).max(self.least_m(shape, node))
    }

    pub fn least_m(&self, shape: &Shape, node: Node) -> f64 {
        match shape {
            Shape::Equirectangular { radius_m } => {
                self.floor_m.max(self.pole_floor_m - radius_m * far_colatitude(node))
            }
            _ => self.floor_m,
        }
    }
}

/// The angle from the nearer pole to the far side of an equirectangular node.
pub fn far_colatitude(node: Node) -> f64 {
    (f64::from((node.y + 1).min((1 << node.level) - node.y)) * node.size_uv()).min(0.5) * PI
}

/// The distance from the eye to the terrain, from its height over a few places around it. It is
/// continuous in the eye's position and in every tile's fade, so ranges never jump.
pub fn height_over_terrain_m(shape: &Shape, tiles: &ResidentTiles, view: &View, exaggeration: f64) -> f64 {
    let over = |coordinates: DVec2| {
        (view.pose.position.z - tiles.height_m(shape.locate(coordinates), MAX_TILE_LEVEL.into()) * exaggeration).abs()
    };
    let (straight_down_m, frame) = (over(view.pose.position.xy()), shape.local_frame(view.pose.position.xy()));
    let around = (0..6).map(|index| {
        let aside = DVec2::from_angle(f64::from(index) * TAU / 6.0) * straight_down_m * 0.5;
        over(shape.position_of(view.eye + frame * aside.extend(0.0)).xy()).hypot(aside.length())
    });
    around.fold(straight_down_m, f64::min)
}

pub struct Sight {
    pub view: View,
    pub metric: Metric,
    pub exaggeration: f64,
    frustum: Option<Frustum>,
    /// A globe's radius, that of its lowest point, and the eye's distance to the horizon of that sphere.
    horizon: Option<[f64; 3]>,
}

impl Sight {
    pub fn new(
        shape: &Shape,
        tiles: &ResidentTiles,
        view: View,
        metric: Metric,
        exaggeration: f64,
        culling: bool,
    ) -> Self {
        let horizon = shape.radius_m().filter(|_| culling).map(|radius_m| {
            // Triangles sag under the sphere by up to a few pixels' worth.
            let sag_m = (metric.height_m * 0.01).min(radius_m * 0.01);
            let lowest_m = (radius_m + f64::from(tiles.height_range_m()[0]) * exaggeration - sag_m).max(0.0);
            [radius_m, lowest_m, tangent_m(view.eye.length(), lowest_m)]
        });
        Self { view, metric, exaggeration, frustum: culling.then(|| Frustum::new(&view)), horizon }
    }

    /// A bit for each limit of the view: the frustum's planes and the horizon.
    pub fn all_limits(&self) -> u8 {
        self.frustum.map_or(0, |_| Frustum::ALL_PLANES) | self.horizon.map_or(0, |_| HORIZON)
    }

    pub fn box_of(&self, footprint: &Footprint, bounds_m: [f32; 2]) -> OrientedBox {
        footprint.between_heights(bounds_m.map(|height_m| f64::from(height_m) * self.exaggeration))
    }

    /// `None` if the node cannot be seen; else those of its parent's `limits` that cross it too.
    pub fn cut(&self, footprint: &Footprint, bounds_m: [f32; 2], mut limits: u8) -> Option<u8> {
        let bounds = self.box_of(footprint, bounds_m);
        if let Some([radius_m, lowest_m, to_horizon_m]) = self.horizon.filter(|_| limits & HORIZON != 0) {
            let top_m = radius_m + f64::from(bounds_m[1]) * self.exaggeration;
            let distance_m = bounds.distance_m(self.view.eye);
            if distance_m > to_horizon_m + tangent_m(top_m, lowest_m) {
                return None;
            }
            if distance_m + bounds.low.distance(bounds.high) < to_horizon_m {
                limits &= !HORIZON;
            }
        }
        self.frustum.as_ref().map_or(Some(0), |frustum| frustum.cut(&bounds, limits))
    }
}

fn tangent_m(from_radius_m: f64, sphere_radius_m: f64) -> f64 {
    (from_radius_m * from_radius_m - sphere_radius_m * sphere_radius_m).max(0.0).sqrt()
}

/// Footprints on a globe take trigonometry and never change, so recent ones are kept.
pub struct Footprints {
    shape: Shape,
    known: Vec<(u64, Footprint)>,
}

impl Footprints {
    const BITS: u32 = 14;

    pub fn new(shape: Shape) -> Self {
        let places = if shape.radius_m().is_some() { 1 << Self::BITS } else { 0 };
        Self { shape, known: vec![(u64::MAX, Footprint::new(&shape, Node::root(0))); places] }
    }

    #[inline]
    pub fn get(&mut self, node: Node) -> Footprint {
        if self.known.is_empty() {
            return Footprint::new(&self.shape, node);
        }
        // Siblings are asked for together, so they lie together.
        let family = (node.packed() & !(1 | 1 << 28)).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - Self::BITS);
        let place = &mut self.known[family as usize & !3 | node.quadrant()];
        if place.0 != node.packed() {
            *place = (node.packed(), Footprint::new(&self.shape, node));
        }
        place.1
    }
}
