//! Boxes around nodes, and the frustum that culls them.

use glam::{DMat3, DVec2, DVec3};

use super::{Node, Shape, View};

/// The ground that a node covers, from which a box follows for any range of heights.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    /// Rows: two axes along the ground, then up.
    to_local: DMat3,
    /// On a plane, the corners in metres with `z` = 0. On a globe, bounds on the node's unit directions.
    low: DVec3,
    high: DVec3,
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
        if shape.radius_m().is_none() {
            let corner = |share| (node.point(share).uv.min(shape.extent_uv()) * shape.root_size_m()).extend(0.0);
            return Self {
                to_local: DMat3::IDENTITY,
                low: corner(DVec2::ZERO),
                high: corner(DVec2::ONE),
                radius_m: None,
            };
        }
        Self::on_globe(shape, node)
    }

    fn on_globe(shape: &Shape, node: Node) -> Self {
        let radius_m = shape.radius_m();
        if matches!(shape, Shape::Equirectangular { .. }) && node.level < 2 {
            return Self { to_local: DMat3::IDENTITY, low: DVec3::NEG_ONE, high: DVec3::ONE, radius_m };
        }
        let direction = |u, v| match shape {
            Shape::Cube { .. } => super::cube::direction(node.point(DVec2::new(u, v))),
            _ => super::direction_of(shape.coordinates(node.point(DVec2::new(u, v)))),
        };
        let up = direction(0.5, 0.5);
        let along_u = (direction(1.0, 0.5) - direction(0.0, 0.5)).reject_from_normalized(up).normalize();
        let to_local = DMat3::from_cols(along_u, up.cross(along_u), up).transpose();
        let (mut low, mut high) = (DVec3::Z, DVec3::Z);
        // Parallels bulge between their ends, so their middles count too.
        for (u, v) in [(0.0, 0.0), (0.5, 0.0), (1.0, 0.0), (0.0, 1.0), (0.5, 1.0), (1.0, 1.0)] {
            let local = to_local * direction(u, v);
            // Seen from the centre the node is convex, so ratios to `z` peak on its outline.
            let bound = (local.truncate() / local.z).clamp(DVec2::NEG_ONE, DVec2::ONE).extend(local.z);
            (low, high) = (low.min(bound), high.max(bound));
        }
        Self { to_local, low, high, radius_m }
    }

    pub fn between_heights(&self, [low_m, high_m]: [f64; 2]) -> OrientedBox {
        let (low, high) = match self.radius_m {
            None => (self.low.with_z(low_m), self.high.with_z(high_m)),
            Some(radius_m) => {
                let (inner, outer) = (self.low * (radius_m + low_m), self.low * (radius_m + high_m));
                (inner.min(outer), self.high * (radius_m + high_m))
            }
        };
        OrientedBox { to_local: self.to_local, low, high }
    }

    /// A lower bound on the squared distance from a point at height 0 to the node at height 0.
    pub fn ground_distance_m2(&self, ground_point: DVec3) -> f64 {
        let (local, scale) =
            self.radius_m.map_or((ground_point, 1.0), |radius_m| (self.to_local * ground_point, radius_m));
        local.distance_squared(local.max(self.low * scale).min(self.high * scale))
    }
}

impl OrientedBox {
    pub fn distance_m(&self, world: DVec3) -> f64 {
        let local = self.to_local * world;
        local.distance(local.clamp(self.low, self.high))
    }

    pub fn centre(&self) -> DVec3 {
        self.to_local.transpose() * (self.low + self.high) * 0.5
    }

    /// Bit `n` of `index` picks the high side of axis `n`.
    pub fn corner(&self, index: usize) -> DVec3 {
        let high = glam::BVec3::new(index & 1 != 0, index & 2 != 0, index & 4 != 0);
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
        let corners = [DVec2::ZERO, size.with_y(0.0), size, size.with_x(0.0)].map(|pixel| view.ray(pixel));
        Self { eye: view.eye, inward_normals: std::array::from_fn(|side| corners[side].cross(corners[(side + 1) % 4])) }
    }

    /// Tests against the `planes` that cut the box's parent. Returns those that cut the box, or `None`
    /// if it is outside.
    pub fn cut(&self, bounds: &OrientedBox, mut planes: u8) -> Option<u8> {
        if planes & Self::ALL_PLANES == 0 {
            return Some(planes);
        }
        let centre = (bounds.low + bounds.high) * 0.5 - bounds.to_local * self.eye;
        let half = (bounds.high - bounds.low) * 0.5;
        for (side, normal) in self.inward_normals.iter().enumerate() {
            if planes & 1 << side != 0 {
                let normal = bounds.to_local * *normal;
                let (inside, reach) = (normal.dot(centre), normal.abs().dot(half));
                if inside < -reach {
                    return None;
                }
                if inside > reach {
                    planes &= !(1 << side);
                }
            }
        }
        Some(planes)
    }
}
