//! The three projections: how faces lie in the world.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use glam::{DMat3, DVec2, DVec3, IVec2, UVec2, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use super::node::FacePoint;
use super::{Node, cube};

/// From a node to the eight around it, row by row.
const NEIGHBOUR_STEPS: [IVec2; 8] = [
    IVec2::new(-1, -1),
    IVec2::new(0, -1),
    IVec2::new(1, -1),
    IVec2::new(-1, 0),
    IVec2::new(1, 0),
    IVec2::new(-1, 1),
    IVec2::new(0, 1),
    IVec2::new(1, 1),
];

/// The surface that heights are measured from, and how quadtrees cover it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "projection", rename_all = "snake_case")]
pub enum Shape {
    /// The data fills the root from its south-west corner as far as `extent_uv`.
    Plane { root_size_m: DVec2, extent_uv: DVec2 },
    /// Six faces; see [`cube`].
    Cube { radius_m: f64 },
    /// One face, from 180 W and the south pole.
    Equirectangular { radius_m: f64 },
}

impl Shape {
    pub fn is_globe(&self) -> bool {
        !matches!(self, Self::Plane { .. })
    }

    /// `None` for a plane.
    pub fn radius_m(&self) -> Option<f64> {
        match *self {
            Self::Plane { .. } => None,
            Self::Cube { radius_m } | Self::Equirectangular { radius_m } => Some(radius_m),
        }
    }

    pub fn roots(&self) -> impl Iterator<Item = Node> + use<> {
        let faces = if matches!(self, Self::Cube { .. }) { 6 } else { 1 };
        (0..faces).map(Node::root)
    }

    /// How much of a root the terrain fills.
    pub fn extent_uv(&self) -> DVec2 {
        match *self {
            Self::Plane { extent_uv, .. } => extent_uv,
            Self::Cube { .. } | Self::Equirectangular { .. } => DVec2::ONE,
        }
    }

    /// Lengths of a root along u and v, through its middle.
    pub fn root_size_m(&self) -> DVec2 {
        match *self {
            Self::Plane { root_size_m, .. } => root_size_m,
            Self::Cube { radius_m } => DVec2::splat(radius_m * FRAC_PI_2),
            Self::Equirectangular { radius_m } => radius_m * DVec2::new(TAU, PI),
        }
    }

    /// A plane's width and depth, or a face's.
    pub fn extent_m(&self) -> DVec2 {
        self.root_size_m() * self.extent_uv()
    }

    /// Whether any of the terrain lies in the node.
    pub fn contains(&self, node: Node) -> bool {
        let first_corner = node.point(DVec2::ZERO).uv;
        first_corner.cmplt(self.extent_uv()).all()
    }

    /// The node of a level that holds a point. The far edge of a plane belongs to the last node inside it.
    pub fn node_at(&self, point: FacePoint, level: u8) -> Node {
        let just_inside = self.extent_uv() * (1.0 - f64::EPSILON);
        let uv = point.uv.min(just_inside);
        Node::containing(FacePoint { face: point.face, uv }, level)
    }

    /// Whether coordinates lie on the terrain, to within `margin_m` on a plane.
    pub fn covers(&self, coordinates: DVec2, margin_m: f64) -> bool {
        if self.is_globe() {
            return true;
        }
        let past_far_edges_m = coordinates - self.extent_m();
        coordinates.min_element() >= -margin_m && past_far_edges_m.max_element() <= margin_m
    }

    /// How many nodes of a level lie along each axis of a face.
    pub fn nodes_across(&self, level: u8) -> UVec2 {
        (self.extent_uv() * f64::from(1u32 << level)).ceil().as_uvec2()
    }

    pub fn nodes(&self, level: u8) -> impl Iterator<Item = Node> + use<> {
        let across = self.nodes_across(level);
        let mut nodes = Vec::new();
        for root in self.roots() {
            for y in 0..across.y {
                for x in 0..across.x {
                    nodes.push(Node { level, face: root.face, x, y });
                }
            }
        }
        nodes.into_iter()
    }

    /// The node of the same level one `step` away, across seams and cube edges.
    pub fn neighbour(&self, node: Node, step: IVec2) -> Option<Node> {
        let side = 1 << node.level;
        let on_same_face = node.xy().checked_add_signed(step).filter(|at| at.max_element() < side);
        if let Some(at) = on_same_face {
            let found = Node { x: at.x, y: at.y, ..node };
            return self.contains(found).then_some(found);
        }
        let mut centre = node.point(step.as_dvec2() + 0.5);
        match self {
            Self::Plane { .. } => return None,
            Self::Cube { .. } => centre = cube::fold(centre)?,
            Self::Equirectangular { .. } => centre.uv.x = centre.uv.x.rem_euclid(1.0),
        }
        let past_a_pole = !(0.0..1.0).contains(&centre.uv.y);
        if past_a_pole {
            return None;
        }
        Some(Node::containing(centre, node.level))
    }

    /// The up to eight nodes that touch this one.
    pub fn neighbours(&self, node: Node) -> impl Iterator<Item = Node> {
        NEIGHBOUR_STEPS.into_iter().filter_map(move |step| self.neighbour(node, step))
    }

    /// Brings a point that lies a little off its face back onto the terrain. Points that are one
    /// place on the equirectangular seam or at a pole come out equal.
    pub fn wrap(&self, point: FacePoint) -> FacePoint {
        match self {
            Self::Plane { extent_uv, .. } => FacePoint { uv: point.uv.clamp(DVec2::ZERO, *extent_uv), ..point },
            Self::Cube { .. } => {
                let on_its_face = point.uv.clamp(DVec2::ZERO, DVec2::ONE) == point.uv;
                if on_its_face { point } else { cube::locate(cube::direction(point)) }
            }
            Self::Equirectangular { .. } => FacePoint { uv: wrap_equirectangular(point.uv), ..point },
        }
    }

    /// East and north in metres on a plane; longitude and latitude in degrees on a globe.
    pub fn coordinates(&self, point: FacePoint) -> DVec2 {
        match self {
            Self::Plane { root_size_m, .. } => point.uv * *root_size_m,
            Self::Cube { .. } => lon_lat_of(cube::direction(point)),
            Self::Equirectangular { .. } => (point.uv - 0.5) * DVec2::new(360.0, 180.0),
        }
    }

    /// The nearest point of the terrain to [`Shape::coordinates`].
    pub fn locate(&self, coordinates: DVec2) -> FacePoint {
        let uv = match self {
            Self::Plane { root_size_m, extent_uv } => (coordinates / *root_size_m).clamp(DVec2::ZERO, *extent_uv),
            Self::Cube { .. } => return cube::locate(direction_of(coordinates)),
            Self::Equirectangular { .. } => {
                let u = (coordinates.x / 360.0 + 0.5).rem_euclid(1.0);
                let v = (coordinates.y / 180.0 + 0.5).clamp(0.0, 1.0);
                DVec2::new(u, v)
            }
        };
        FacePoint { face: 0, uv }
    }

    /// The place of coordinates on a flat plane or a sphere, where tiles and rasters measure how near they are.
    pub fn plain_point(&self, coordinates: DVec2) -> DVec3 {
        self.radius_m().map_or(coordinates.extend(0.0), |radius_m| direction_of(coordinates) * radius_m)
    }

    /// The coordinates under a point of the space of [`Shape::plain_point`].
    pub fn coordinates_under(&self, point: DVec3) -> DVec2 {
        if self.is_globe() { lon_lat_of(point) } else { point.xy() }
    }
}

/// As columns, on a globe.
pub fn east_north_up(lon_lat_deg: DVec2) -> DMat3 {
    let (sin_lon, cos_lon) = lon_lat_deg.x.to_radians().sin_cos();
    let east = DVec3::new(-sin_lon, cos_lon, 0.0);
    let up = direction_of(lon_lat_deg);
    DMat3::from_cols(east, up.cross(east), up)
}

fn wrap_equirectangular(mut uv: DVec2) -> DVec2 {
    let past_a_pole = !(0.0..=1.0).contains(&uv.y);
    if past_a_pole {
        // It comes back along the opposite meridian.
        uv.x += 0.5;
        uv.y = if uv.y < 0.0 { -uv.y } else { 2.0 - uv.y };
    }
    let at_a_pole = uv.y == 0.0 || uv.y == 1.0;
    uv.x = if at_a_pole { 0.0 } else { uv.x.rem_euclid(1.0) };
    uv
}

/// The unit vector from a globe's centre, in world space.
pub fn direction_of(lon_lat_deg: DVec2) -> DVec3 {
    let (sin_lon, cos_lon) = lon_lat_deg.x.to_radians().sin_cos();
    let (sin_lat, cos_lat) = lon_lat_deg.y.to_radians().sin_cos();
    DVec3::new(cos_lat * cos_lon, cos_lat * sin_lon, sin_lat)
}

/// In degrees, for a vector of any length.
pub fn lon_lat_of(direction: DVec3) -> DVec2 {
    let lon = direction.y.atan2(direction.x);
    let lat = direction.z.atan2(direction.xy().length());
    DVec2::new(lon.to_degrees(), lat.to_degrees())
}
