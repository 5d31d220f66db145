//! Boxes around nodes, and the frustum that culls them.

use glam::{BVec3, DMat3, DVec2, DVec3, Vec2, Vec3};

use super::{Ellipsoid, Node, Shape, View, WorldShape, cube};

/// The corners of a node and the middles of its edges, in their order round it.
const OUTLINE: [(f64, f64); 8] =
    [(0.0, 0.0), (0.5, 0.0), (1.0, 0.0), (1.0, 0.5), (1.0, 1.0), (0.5, 1.0), (0.0, 1.0), (0.0, 0.5)];
const BOX_CORNERS: [Vec2; 4] = [Vec2::NEG_ONE, Vec2::new(1.0, -1.0), Vec2::ONE, Vec2::new(-1.0, 1.0)];

/// A node that reaches further round its body than a cube's face does is bounded by the whole body.
const LEAST_COSINE_TO_OUTLINE: f64 = 0.55;

/// The ground that a node covers, from which a box follows for any range of heights.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    /// Rows: two axes along the ground, then up.
    to_local: DMat3,
    /// On a plane, the corners in metres with `z` = 0. On a globe, bounds on the node's unit directions.
    low: DVec3,
    high: DVec3,
    /// Of the sphere that touches the body there. `None` on a flat plane.
    radius_m: Option<f64>,
    /// Of that sphere, after `to_local`.
    centre: DVec3,
    /// Where the node's corners lie in its box, from -1 to 1 each way, in their order round it.
    pub corners: [Vec2; 4],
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
    pub fn new(shape: &WorldShape, node: Node) -> Self {
        if let Some(body) = &shape.body {
            return Self::on_body(shape, body, node);
        }
        let corner_m = |share| shape.coordinates(shape.wrap(node.point(share))).extend(0.0);
        let [low, high] = [DVec2::ZERO, DVec2::ONE].map(corner_m);
        Self { to_local: DMat3::IDENTITY, low, high, radius_m: None, centre: DVec3::ZERO, corners: BOX_CORNERS }
    }

    fn on_body(shape: &WorldShape, body: &Ellipsoid, node: Node) -> Self {
        // A map may end inside the node.
        let first = node.point(DVec2::ZERO).uv;
        let filled = ((shape.extent_uv() - first) / node.size_uv()).min(DVec2::ONE);
        let normal = |u, v| {
            let point = node.point(DVec2::new(u, v) * filled);
            match shape.faces {
                Shape::Cube { .. } if !body.is_planetocentric => cube::direction(point),
                _ => shape.up_at(shape.coordinates(point)),
            }
        };
        let up = normal(0.5, 0.5);
        let outline = OUTLINE.map(|(u, v)| normal(u, v));
        if outline.iter().any(|normal| normal.dot(up) < LEAST_COSINE_TO_OUTLINE) {
            let radius_m = Some(body.radius_m);
            return Self {
                to_local: DMat3::IDENTITY,
                low: DVec3::NEG_ONE,
                high: DVec3::ONE,
                radius_m,
                centre: DVec3::ZERO,
                corners: [Vec2::ZERO; 4],
            };
        }
        let along_u = (outline[3] - outline[7]).reject_from_normalized(up).normalize_or(up.any_orthonormal_vector());
        let to_local = DMat3::from_cols(along_u, up.cross(along_u), up).transpose();
        let radius_m = body.prime_radius_m(up);
        let centre = body.on_axis(up);
        let outline = outline.map(|normal| to_local * (body.point(normal, 0.0) - centre) / radius_m);

        // The node's middle is `Z` in these axes.
        let mut low = DVec3::Z;
        let mut high = DVec3::Z;
        // Seen from the centre a globe's node is convex, so ratios to `z` peak on its outline.
        let ratios = outline.map(|local| local.truncate() / local.z);
        for (local, ratios) in outline.into_iter().zip(ratios) {
            let bound = ratios.clamp(DVec2::NEG_ONE, DVec2::ONE).extend(local.z);
            low = low.min(bound);
            high = high.max(bound);
        }
        if shape.map.is_some() {
            // A map's edges may bulge anywhere, by up to a quarter of what they do at their middles.
            let bulge = |first: usize| (ratios[first].midpoint(ratios[(first + 2) % 8]) - ratios[first + 1]).length();
            let margin = [0, 2, 4, 6].map(bulge).into_iter().fold(0.0, f64::max) / 4.0;
            low -= DVec3::new(margin, margin, margin * (high - low).length());
            high += DVec3::new(margin, margin, 0.0);
        }
        let in_box = |place: usize| ((2.0 * outline[place] - low - high) / (high - low)).truncate().as_vec2();
        Self {
            to_local,
            low,
            high,
            radius_m: Some(radius_m),
            centre: to_local * centre,
            corners: [0, 2, 4, 6].map(in_box),
        }
    }

    /// The length of the diagonal of its box at height 0.
    pub fn diagonal_m(&self) -> f64 {
        self.low.distance(self.high) * self.radius_m.unwrap_or(1.0)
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
        OrientedBox { to_local, low: low + self.centre, high: self.high * outer_radius_m + self.centre }
    }

    /// A lower bound on the squared distance from a point at height 0 to the node at height 0.
    pub fn ground_distance_m2(&self, ground_point: DVec3) -> f64 {
        let Some(radius_m) = self.radius_m else {
            return distance_to_box_m2(ground_point, self.low, self.high);
        };
        distance_to_box_m2(self.to_local * ground_point - self.centre, self.low * radius_m, self.high * radius_m)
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

    /// They point inwards.
    pub fn unit_normals(&self) -> [Vec3; 4] {
        self.inward_normals.map(|normal| normal.normalize().as_vec3())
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
