//! A terrain's shape as it is drawn: a plane lies flat or on its body, and a globe has its body's flattening.
//!
//! Tiles know nothing of this, so one store serves either way.

use glam::{DMat3, DVec2, DVec3, Vec3Swizzles};

use super::ellipsoid::{Ellipsoid, frame_under};
use super::georef::Georef;
use super::map_fit::MapFit;
use super::shape::{Shape, east_north_up};

/// A *map* is a plane that lies on its body. Its coordinates are still the plane's metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WorldShape {
    pub faces: Shape,
    /// `None` for a plane that lies flat. Otherwise world space is the body's.
    pub body: Option<Ellipsoid>,
    pub map: Option<MapFit>,
}

impl std::ops::Deref for WorldShape {
    type Target = Shape;

    fn deref(&self) -> &Shape {
        &self.faces
    }
}

impl WorldShape {
    /// A flat plane, or a sphere.
    pub const fn plain(faces: Shape) -> Self {
        let body = match faces {
            Shape::Plane { .. } => None,
            Shape::Cube { radius_m } | Shape::Equirectangular { radius_m } => Some(Ellipsoid::sphere(radius_m)),
        };
        Self { faces, body, map: None }
    }

    /// `None` if the plane's projection is too wide or too torn to be followed.
    pub fn map(faces: Shape, georef: &Georef, body: Ellipsoid) -> Option<Self> {
        let cells = (georef.size - 1).as_dvec2();
        let normals_at = |mut places: Vec<DVec2>| {
            places.iter_mut().for_each(|place| *place = (*place + 1.0) / 2.0 * cells);
            georef.to_lon_lat(&mut places).ok()?;
            places.into_iter().map(|place| place.is_finite().then(|| body.normal_at(place))).collect()
        };
        Some(Self { faces, body: Some(body), map: Some(MapFit::new(cells, normals_at)?) })
    }

    /// Of the curve of the ground, at the equator. `None` where it lies flat.
    pub fn curve_radius_m(&self) -> Option<f64> {
        self.body.map(|body| body.radius_m)
    }

    /// From a map's coordinates to those of its fit.
    pub fn place_in_fit(&self, coordinates: DVec2) -> DVec2 {
        coordinates / self.extent_m() * 2.0 - 1.0
    }

    pub fn up_at(&self, coordinates: DVec2) -> DVec3 {
        match (&self.map, &self.body) {
            (Some(map), _) => map.normal(self.place_in_fit(coordinates)),
            (None, Some(body)) => body.normal_at(coordinates),
            (None, None) => DVec3::Z,
        }
    }

    /// From coordinates and height to world space.
    #[expect(clippy::wrong_self_convention, reason = "a map's fit is too large to copy for each point")]
    pub fn to_world(&self, position: DVec3) -> DVec3 {
        self.body.map_or(position, |body| body.point(self.up_at(position.xy()), position.z))
    }

    /// From world space to coordinates and height.
    pub fn position_of(&self, world: DVec3) -> DVec3 {
        let Some(body) = &self.body else { return world };
        let (normal, height_m) = body.normal_and_height_m(world);
        let coordinates = match &self.map {
            Some(map) => (map.place_of(normal) + 1.0) / 2.0 * self.extent_m(),
            None => body.lon_lat_at(normal),
        };
        coordinates.extend(height_m)
    }

    /// Columns east, north and up. At a globe's pole, north continues the meridian of the given longitude.
    pub fn local_frame(&self, coordinates: DVec2) -> DMat3 {
        let up = self.up_at(coordinates);
        if self.is_globe() {
            let east = east_north_up(coordinates).x_axis;
            return DMat3::from_cols(east, up.cross(east), up);
        }
        if self.map.is_some() { frame_under(up) } else { DMat3::IDENTITY }
    }

    /// As [`WorldShape::local_frame`], but on a map its first column runs along the rows.
    pub fn grid_frame(&self, coordinates: DVec2) -> DMat3 {
        if self.map.is_none() {
            return self.local_frame(coordinates);
        }
        let up = self.up_at(coordinates);
        let beside = self.up_at(coordinates + DVec2::X * 1e-3 * self.extent_m().x);
        let along_row = (beside - up).reject_from_normalized(up).normalize_or(frame_under(up).x_axis);
        DMat3::from_cols(along_row, up.cross(along_row), up)
    }
}
