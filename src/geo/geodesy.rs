//! Distances, bearings and areas between the coordinates that users give: geodesics on a body, and else straight lines.

use geographiclib_rs::{DirectGeodesic, Geodesic, InverseGeodesic, PolygonArea, Winding};
use glam::DVec2;

use super::georef::scale_tangents_of_latitude;
use super::{Ellipsoid, Georef};

pub struct Geodesy {
    /// `None` on a plane that lies on no body.
    ellipsoid: Option<Geodesic>,
    /// Multiplies the tangent of a geodetic latitude to give ours. It is 1 on Earth, where ours are geodetic.
    latitude_factor: f64,
}

/// The shortest way from one point to another.
#[derive(Clone, Copy, Debug)]
pub struct Course {
    pub length_m: f64,
    /// At its start, clockwise from north.
    pub bearing_deg: f64,
}

impl Course {
    /// Metres east and north on a map that keeps distances and bearings from the start.
    pub fn offset_m(self) -> DVec2 {
        let (east, north) = self.bearing_deg.to_radians().sin_cos();
        DVec2::new(east, north) * self.length_m
    }

    pub fn of_offset(offset_m: DVec2) -> Self {
        Self { length_m: offset_m.length(), bearing_deg: offset_m.x.atan2(offset_m.y).to_degrees().rem_euclid(360.0) }
    }
}

impl Geodesy {
    pub fn of(source: &Georef, body_radius_m: Option<f64>) -> Self {
        let body = Ellipsoid::of(source, body_radius_m);
        Self {
            ellipsoid: body.map(|body| Geodesic::new(body.radius_m, body.flattening)),
            latitude_factor: body.map_or(1.0, |body| body.latitude_factor()),
        }
    }

    /// At the equator.
    pub fn radius_m(&self) -> Option<f64> {
        self.ellipsoid.as_ref().map(Geodesic::equatorial_radius)
    }

    pub fn course(&self, from: DVec2, to: DVec2) -> Course {
        let Some(ellipsoid) = &self.ellipsoid else { return Course::of_offset(to - from) };
        let from = self.geodetic(from);
        let to = self.geodetic(to);
        let (length_m, bearing_deg, _bearing_at_end, _arc): (f64, f64, f64, f64) =
            ellipsoid.inverse(from.y, from.x, to.y, to.x);
        Course { length_m, bearing_deg: bearing_deg.rem_euclid(360.0) }
    }

    /// Where a course ends. Its longitude lies within half a turn of the start's.
    pub fn follow(&self, from: DVec2, course: Course) -> DVec2 {
        let Some(ellipsoid) = &self.ellipsoid else { return from + course.offset_m() };
        let (latitude, eastward): (f64, f64) =
            ellipsoid.direct(self.geodetic(from).y, 0.0, course.bearing_deg, course.length_m);
        with_tangent_times(DVec2::new(from.x + eastward, latitude), self.latitude_factor)
    }

    /// Of the smaller side of an outline.
    pub fn area_m2(&self, corners: &[DVec2]) -> f64 {
        let Some(ellipsoid) = &self.ellipsoid else {
            let fan = corners.windows(2).map(|edge| (edge[0] - corners[0]).perp_dot(edge[1] - corners[0]));
            return fan.sum::<f64>().abs() / 2.0;
        };
        let mut polygon = PolygonArea::new(ellipsoid, Winding::CounterClockwise);
        for corner in corners.iter().map(|&corner| self.geodetic(corner)) {
            polygon.add_point(corner.y, corner.x);
        }
        let (_perimeter_m, signed_area_m2, _count) = polygon.compute(true);
        signed_area_m2.abs()
    }

    fn geodetic(&self, lon_lat_deg: DVec2) -> DVec2 {
        with_tangent_times(lon_lat_deg, self.latitude_factor.recip())
    }
}

fn with_tangent_times(lon_lat_deg: DVec2, factor: f64) -> DVec2 {
    let mut points = [lon_lat_deg];
    if factor != 1.0 {
        scale_tangents_of_latitude(&mut points, factor);
    }
    points[0]
}
