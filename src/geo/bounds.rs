//! Boxes around nodes, and the frustum that culls them.

use glam::{BVec3, DMat3, DVec2, DVec3};

use super::{Node, Shape, View, cube, direction_of};

/// The corners of a node, and the middles of its two edges along `u`: parallels bulge between their ends.
const OUTLINE: [(f64, f64); 6] = [(0.0, 0.0), (0.5, 0.0), (1.0, 0.0), (0.0, 1.0), (0.5, 1.0), (1.0, 1.0)];

/// The ground that a node covers, from which a box follows for any range of heights.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    /// Rows: two axes along the ground, then up.
    to_local: DMat3,
    /// On a plane, the corners in metres with `z` = 0. On a globe, bounds on the node's unit directions.
    low: DVec3,
    high: DVec3,
    /// `None` on a plane.
    radius_m: Option<f64>,
}

/// A box that is axis-aligned after `to_local`.
#[derive(Clone, Copy, Debug)]
pub struct OrientedBox {
    pub to_local: DMat3,
    pub low: DVec3,
    pub high: DVec3,
}

impl Footprint {
    #[inline]
    pub fn new(shape: &Shape, node: Node) -> Self {
        if shape.is_globe() {
            return Self::on_globe(shape, node);
        }
        let corner_m = |share| {
            let uv = node.point(share).uv.min(shape.extent_uv());
            (uv * shape.root_size_m()).extend(0.0)
        };
        Self { to_local: DMat3::IDENTITY, low: corner_m(DVec2::ZERO), high: corner_m(DVec2::ONE), radius_m: None }
    }

    fn on_globe(shape: &Shape, node: Node) -> Self {
        let radius_m = shape.radius_m();
        let spans_a_hemisphere = matches!(shape, Shape::Equirectangular { .. }) && node.level < 2;
        if spans_a_hemisphere {
            return Self { to_local: DMat3::IDENTITY, low: DVec3::NEG_ONE, high: DVec3::ONE, radius_m };
        }
        let direction = |u, v| {
            let point = node.point(DVec2::new(u, v));
            match shape {
                Shape::Cube { .. } => cube::direction(point),
                _ => direction_of(shape.coordinates(point)),
            }
        };
        let up = direction(0.5, 0.5);
        let chord = direction(1.0, 0.5) - direction(0.0, 0.5);
        let along_u = chord.reject_from_normalized(up).normalize();
        let to_local = DMat3::from_cols(along_u, up.cross(along_u), up).transpose();

        // The node's middle is `Z` in these axes.
        let mut low = DVec3::Z;
        let mut high = DVec3::Z;
        for (u, v) in OUTLINE {
            let local = to_local * direction(u, v);
            // Seen from the centre the node is convex, so ratios to `z` peak on its outline.
            let ratios = local.truncate() / local.z;
            let bound = ratios.clamp(DVec2::NEG_ONE, DVec2::ONE).extend(local.z);
            low = low.min(bound);
            high = high.max(bound);
        }
        Self { to_local, low, high, radius_m }
    }

    /// A box that holds all of the node's ground from the one height to the other.
    pub fn between_heights(&self, [low_m, high_m]: [f64; 2]) -> OrientedBox {
        let to_local = self.to_local;
        let Some(radius_m) = self.radius_m else {
            return OrientedBox { to_local, low: self.low.with_z(low_m), high: self.high.with_z(high_m) };
        };
        let inner_radius_m = radius_m + low_m;
        let outer_radius_m = radius_m + high_m;
        // Where a bound is negative, it is lowest on the outer sphere.
        let low = (self.low * inner_radius_m).min(self.low * outer_radius_m);
        OrientedBox { to_local, low, high: self.high * outer_radius_m }
    }

    /// A lower bound on the squared distance from a point at height 0 to the node at height 0.
    pub fn ground_distance_m2(&self, ground_point: DVec3) -> f64 {
        let Some(radius_m) = self.radius_m else {
            return distance_to_box_m2(ground_point, self.low, self.high);
        };
        distance_to_box_m2(self.to_local * ground_point, self.low * radius_m, self.high * radius_m)
    }
}

#[inline]
fn distance_to_box_m2(point: DVec3, low: DVec3, high: DVec3) -> f64 {
    let nearest = point.max(low).min(high);
    point.distance_squared(nearest)
}

impl OrientedBox {
    /// 0 inside the box.
    pub fn distance_m(&self, world: DVec3) -> f64 {
        let local = self.to_local * world;
        local.distance(local.clamp(self.low, self.high))
    }

    /// In world space.
    pub fn centre(&self) -> DVec3 {
        self.to_local.transpose() * (self.low + self.high) * 0.5
    }

    /// In world space. Bit `n` of `index` picks the high side of axis `n`.
    pub fn corner(&self, index: usize) -> DVec3 {
        let high = BVec3::new(index & 1 != 0, index & 2 != 0, index & 4 != 0);
        self.to_local.transpose() * DVec3::select(high, self.high, self.low)
    }
}

/// The four side planes of a view. There is no far plane, and the sides meet at the eye.
#[derive(Clone, Copy, Debug)]
pub struct Frustum {
    eye: DVec3,
    inward_normals: [DVec3; 4],
}

impl Frustum {
    /// A mask with a bit for each plane.
    pub const ALL_PLANES: u8 = 0xF;

    pub fn new(view: &View) -> Self {
        let size = view.lens.size_px.as_dvec2();
        let corners_px = [DVec2::ZERO, size.with_y(0.0), size, size.with_x(0.0)];
        let [top_left, top_right, bottom_right, bottom_left] = corners_px.map(|pixel| view.ray(pixel));
        let inward_normals = [
            top_left.cross(top_right),
            top_right.cross(bottom_right),
            bottom_right.cross(bottom_left),
            bottom_left.cross(top_left),
        ];
        Self { eye: view.eye, inward_normals }
    }

    /// Tests against the `planes` that cut the box's parent. Returns those that cut the box, or `None`
    /// if it is outside.
    pub fn cut(&self, bounds: &OrientedBox, mut planes: u8) -> Option<u8> {
        if planes & Self::ALL_PLANES == 0 {
            return Some(planes);
        }
        let eye_to_centre = (bounds.low + bounds.high) * 0.5 - bounds.to_local * self.eye;
        let half_size = (bounds.high - bounds.low) * 0.5;
        for (side, normal) in self.inward_normals.iter().enumerate() {
            let plane = 1 << side;
            if planes & plane == 0 {
                continue;
            }
            let normal = bounds.to_local * *normal;
            // Both along the normal: how far inside the centre lies, and how far the box reaches from its centre.
            let inside = normal.dot(eye_to_centre);
            let reach = normal.abs().dot(half_size);
            if inside < -reach {
                return None;
            }
            if inside > reach {
                planes &= !plane;
            }
        }
        Some(planes)
    }
}
