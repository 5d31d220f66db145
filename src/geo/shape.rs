//! The three projections: how faces lie in the world.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use glam::{DMat3, DVec2, DVec3, IVec2, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use super::{Node, cube};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FacePoint {
    pub face: u8,
    pub uv: DVec2,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "projection", rename_all = "snake_case")]
pub enum Shape {
    /// The data fills the root from its south-west corner as far as `extent_uv`.
    Plane {
        root_size_m: DVec2,
        extent_uv: DVec2,
    },
    Cube {
        radius_m: f64,
    },
    /// One face, from 180 W and the south pole.
    Equirectangular {
        radius_m: f64,
    },
}

impl Shape {
    pub fn radius_m(&self) -> Option<f64> {
        match *self {
            Self::Plane { .. } => None,
            Self::Cube { radius_m } | Self::Equirectangular { radius_m } => Some(radius_m),
        }
    }

    pub fn roots(&self) -> impl Iterator<Item = Node> + use<> {
        (0..if matches!(self, Self::Cube { .. }) { 6 } else { 1 }).map(Node::root)
    }

    pub fn extent_uv(&self) -> DVec2 {
        if let Self::Plane { extent_uv, .. } = self { *extent_uv } else { DVec2::ONE }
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
        node.point(DVec2::ZERO).uv.cmplt(self.extent_uv()).all()
    }

    /// The node of a level that holds a point. The far edge of a plane belongs to the last node inside it.
    pub fn node_at(&self, point: FacePoint, level: u8) -> Node {
        Node::containing(FacePoint { uv: point.uv.min(self.extent_uv() * (1.0 - f64::EPSILON)), ..point }, level)
    }

    /// Whether coordinates lie on the terrain, to within `margin_m` on a plane.
    pub fn covers(&self, coordinates: DVec2, margin_m: f64) -> bool {
        self.radius_m().is_some()
            || coordinates.min_element() >= -margin_m && (coordinates - self.extent_m()).max_element() <= margin_m
    }

    /// How many nodes of a level lie along each axis of a face.
    pub fn nodes_across(&self, level: u8) -> glam::UVec2 {
        (self.extent_uv() * f64::from(1u32 << level)).ceil().as_uvec2()
    }

    #[cfg(test)]
    pub fn nodes(&self, level: u8) -> impl Iterator<Item = Node> + use<> {
        let across = self.nodes_across(level);
        self.roots().flat_map(move |root| {
            (0..across.y).flat_map(move |y| (0..across.x).map(move |x| Node { level, face: root.face, x, y }))
        })
    }

    /// The node of the same level one `step` away, across seams and cube edges.
    pub fn neighbour(&self, node: Node, step: IVec2) -> Option<Node> {
        if let Some(at) = node.xy().checked_add_signed(step).filter(|at| at.max_element() >> node.level == 0) {
            return Some(Node { x: at.x, y: at.y, ..node }).filter(|&found| self.contains(found));
        }
        let mut centre = node.point(step.as_dvec2() + 0.5);
        match self {
            Self::Plane { .. } => return None,
            Self::Cube { .. } => centre = cube::fold(centre)?,
            Self::Equirectangular { .. } => centre.uv.x = centre.uv.x.rem_euclid(1.0),
        }
        (0.0..1.0).contains(&centre.uv.y).then(|| Node::containing(centre, node.level))
    }

    /// The up to eight nodes that touch this one.
    pub fn neighbours(&self, node: Node) -> impl Iterator<Item = Node> {
        let steps = (0..9).filter(|&index| index != 4).map(|index| IVec2::new(index % 3 - 1, index / 3 - 1));
        steps.filter_map(move |step| self.neighbour(node, step))
    }

    /// Brings a point that lies a little off its face back onto the terrain. Points that are one
    /// place on the equirectangular seam or at a pole come out equal.
    pub fn wrap(&self, point: FacePoint) -> FacePoint {
        let FacePoint { face, mut uv } = point;
        match self {
            Self::Plane { extent_uv, .. } => uv = uv.clamp(DVec2::ZERO, *extent_uv),
            Self::Cube { .. } if uv.clamp(DVec2::ZERO, DVec2::ONE) == uv => {}
            Self::Cube { .. } => return cube::locate(cube::direction(point)),
            Self::Equirectangular { .. } => {
                if !(0.0..=1.0).contains(&uv.y) {
                    uv = DVec2::new(uv.x + 0.5, if uv.y < 0.0 { -uv.y } else { 2.0 - uv.y });
                }
                uv.x = if uv.y == 0.0 || uv.y == 1.0 { 0.0 } else { uv.x.rem_euclid(1.0) };
            }
        }
        FacePoint { face, uv }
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
                DVec2::new((coordinates.x / 360.0 + 0.5).rem_euclid(1.0), (coordinates.y / 180.0 + 0.5).clamp(0.0, 1.0))
            }
        };
        FacePoint { face: 0, uv }
    }

    /// From coordinates and height to world space.
    pub fn to_world(self, position: DVec3) -> DVec3 {
        self.radius_m().map_or(position, |radius_m| direction_of(position.xy()) * (radius_m + position.z))
    }

    /// From world space to coordinates and height.
    pub fn position_of(&self, world: DVec3) -> DVec3 {
        self.radius_m().map_or(world, |radius_m| lon_lat_of(world).extend(world.length() - radius_m))
    }

    /// Columns east, north and up. At a pole, north continues the meridian of the given longitude.
    pub fn local_frame(&self, coordinates: DVec2) -> DMat3 {
        if self.radius_m().is_none() {
            return DMat3::IDENTITY;
        }
        let (sin_lon, cos_lon) = coordinates.x.to_radians().sin_cos();
        let (east, up) = (DVec3::new(-sin_lon, cos_lon, 0.0), direction_of(coordinates));
        DMat3::from_cols(east, up.cross(east), up)
    }
}

pub fn direction_of(lon_lat_deg: DVec2) -> DVec3 {
    let (sin_lon, cos_lon) = lon_lat_deg.x.to_radians().sin_cos();
    let (sin_lat, cos_lat) = lon_lat_deg.y.to_radians().sin_cos();
    DVec3::new(cos_lat * cos_lon, cos_lat * sin_lon, sin_lat)
}

pub fn lon_lat_of(direction: DVec3) -> DVec2 {
    DVec2::new(direction.y.atan2(direction.x), direction.z.atan2(direction.xy().length())).map(f64::to_degrees)
}
