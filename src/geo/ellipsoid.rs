//! The ellipsoid that a body's heights count from. Its space has z through the north pole and x through longitude 0.

use glam::{DMat3, DVec2, DVec3};

use super::georef::{Crs, Georef};
use super::reproject::is_earth;
use super::shape::{direction_of, lon_lat_of};

pub const WGS84_RADIUS_M: f64 = 6_378_137.0;
pub const WGS84_FLATTENING: f64 = 1.0 / 298.257_223_563;
/// Nearer to a pole than this many radians, rounding would decide where north is.
const AT_A_POLE: f64 = 1e-9;
/// Enough for a body that is half as tall as it is wide.
const MOST_ITERATIONS: u32 = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ellipsoid {
    /// At the equator.
    pub radius_m: f64,
    pub flattening: f64,
    /// Whether latitudes are angles at the centre, as on every body but Earth. Otherwise they are those of the normals.
    pub is_planetocentric: bool,
}

impl Ellipsoid {
    pub const WGS84: Self = Self { radius_m: WGS84_RADIUS_M, flattening: WGS84_FLATTENING, is_planetocentric: false };
    pub const fn sphere(radius_m: f64) -> Self {
        Self { radius_m, flattening: 0.0, is_planetocentric: false }
    }

    /// `None` for a grid that lies on no body. On Earth it is WGS 84, unless the source names a sphere.
    pub fn of(source: &Georef, body_radius_m: Option<f64>) -> Option<Self> {
        let radius_m = body_radius_m.or(source.radius_m).unwrap_or(super::MARS_RADIUS_M);
        let flattening = source.named.as_ref().map_or(0.0, |named| named.flattening).max(source.flattening);
        let names_a_sphere = source.radius_m.is_some() && flattening == 0.0;
        let ellipsoid = if is_earth(radius_m) && !names_a_sphere {
            Self::WGS84
        } else {
            Self { radius_m, flattening, is_planetocentric: flattening > 0.0 }
        };
        (source.crs != Crs::Local).then_some(ellipsoid)
    }

    pub fn polar_radius_m(&self) -> f64 {
        self.radius_m * (1.0 - self.flattening)
    }

    pub fn eccentricity_squared(&self) -> f64 {
        self.flattening * (2.0 - self.flattening)
    }

    /// Multiplies the tangent of a normal's latitude to give that of the latitude which users give.
    pub fn latitude_factor(&self) -> f64 {
        if self.is_planetocentric { 1.0 - self.eccentricity_squared() } else { 1.0 }
    }

    /// Scales the body's space so that the ellipsoid becomes a sphere of its equator's radius.
    pub fn to_sphere(self) -> DVec3 {
        DVec3::new(1.0, 1.0, (1.0 - self.flattening).recip())
    }

    /// The unit vector straight up.
    pub fn normal_at(&self, lon_lat_deg: DVec2) -> DVec3 {
        let direction = direction_of(lon_lat_deg);
        if self.is_planetocentric {
            direction.with_z(direction.z / self.latitude_factor()).normalize()
        } else {
            direction
        }
    }

    pub fn lon_lat_at(&self, normal: DVec3) -> DVec2 {
        lon_lat_of(normal.with_z(normal.z * self.latitude_factor()))
    }

    /// From the surface along its normal to the axis. It is the radius of curvature from east to west.
    pub fn prime_radius_m(&self, normal: DVec3) -> f64 {
        self.radius_m / (1.0 - self.eccentricity_squared() * normal.z * normal.z).sqrt()
    }

    /// Where a normal meets the axis.
    pub fn on_axis(&self, normal: DVec3) -> DVec3 {
        DVec3::NEG_Z * (self.eccentricity_squared() * self.prime_radius_m(normal) * normal.z)
    }

    pub fn point(&self, normal: DVec3, height_m: f64) -> DVec3 {
        self.on_axis(normal) + normal * (self.prime_radius_m(normal) + height_m)
    }

    /// The inverse of [`Ellipsoid::point`].
    pub fn normal_and_height_m(&self, point: DVec3) -> (DVec3, f64) {
        let mut on_axis = DVec3::ZERO;
        let mut normal = DVec3::X;
        for _ in 0..MOST_ITERATIONS {
            normal = (point - on_axis).normalize_or(DVec3::X);
            let before = std::mem::replace(&mut on_axis, self.on_axis(normal));
            if (on_axis.z - before.z).abs() < 1e-15 * self.radius_m {
                break;
            }
        }
        (normal, point.distance(on_axis) - self.prime_radius_m(normal))
    }
}

/// Columns east, north and up. At a pole, north runs along the meridian 0.
pub fn frame_under(up: DVec3) -> DMat3 {
    let east = DVec3::Z.cross(up);
    let east = if east.length() > AT_A_POLE { east } else { DVec3::Y.reject_from_normalized(up) }.normalize();
    DMat3::from_cols(east, up.cross(east), up)
}
