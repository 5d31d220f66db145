//! Where a grid of samples lies on its body.
//!
//! Longitude runs east. Latitude is that of WGS 84 on Earth, and planetocentric on every other body.

use anyhow::Result;
use glam::{DAffine2, DMat2, DVec2, DVec3, UVec2};
use serde::{Deserialize, Serialize};

use super::reproject::{Towards, reproject};

/// The coordinates that a grid is regular in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Crs {
    /// Longitude and latitude.
    Degrees,
    /// Angles that only PROJ can turn into those, as on another datum or round a rotated pole.
    Geographic { wkt: String, units_per_turn: f64 },
    /// A map projection that only PROJ can undo.
    Projected { wkt: String, metres_per_unit: f64 },
    /// Longitude, and the y of Mercator's map of a sphere in the same degrees. Only tile services use it.
    Mercator,
    /// Metres east and north of an unknown origin.
    Local,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Georef {
    /// From column and row, with samples at whole numbers, to the coordinates of `crs`.
    pub sample_to_crs: DAffine2,
    pub size: UVec2,
    pub crs: Crs,
    /// At the equator.
    pub radius_m: Option<f64>,
    /// Of the ellipsoid whose normals give the latitudes of `crs`.
    #[serde(default)]
    pub flattening: f64,
    /// Whether those latitudes must still be made planetocentric.
    #[serde(default)]
    pub planetographic: bool,
    /// Where the file's own system was turned into plain degrees.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub named: Option<NamedSystem>,
}

/// A coordinate system as a file named it, so that exports can name the same.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NamedSystem {
    pub wkt: String,
    pub from_degrees: DAffine2,
    /// Of its ellipsoid, whichever kind its latitudes are.
    pub flattening: f64,
}

impl Georef {
    pub fn new(sample_to_crs: DAffine2, size: UVec2, crs: Crs) -> Self {
        Self { sample_to_crs, size, crs, radius_m: None, flattening: 0.0, planetographic: false, named: None }
    }

    pub fn from_first_sample(first: DVec2, step: DVec2, size: UVec2, crs: Crs) -> Self {
        Self::new(DAffine2::from_mat2_translation(DMat2::from_diagonal(step), first), size, crs)
    }

    /// A plain picture of a whole globe: point-registered if it has the extra row and column.
    pub fn whole_globe(size: UVec2, west_deg: f64) -> Self {
        let on_points = size.x + 1 == 2 * size.y;
        let cells = if on_points { size - 1 } else { size };
        let step = DVec2::new(360.0, -180.0) / cells.as_dvec2();
        let corner = DVec2::new(west_deg, 90.0);
        let first = if on_points { corner } else { corner + step / 2.0 };
        Self::from_first_sample(first, step, size, Crs::Degrees)
    }

    /// The same grid, from sample `first` on and `size` large.
    pub fn window(&self, first: DVec2, size: UVec2) -> Self {
        Self { sample_to_crs: self.sample_to_crs * DAffine2::from_translation(first), size, ..self.clone() }
    }

    /// From columns and rows to the coordinates that the file had.
    pub fn sample_to_map(&self) -> DAffine2 {
        self.named.as_ref().map_or(DAffine2::IDENTITY, |named| named.from_degrees) * self.sample_to_crs
    }

    /// Lengths of a step along a row and down a column, in the units of the CRS.
    pub fn step(&self) -> DVec2 {
        DVec2::new(self.sample_to_crs.x_axis.length(), self.sample_to_crs.y_axis.length())
    }

    /// `None` unless the coordinates are angles.
    pub fn units_per_turn(&self) -> Option<f64> {
        match self.crs {
            Crs::Degrees | Crs::Mercator => Some(360.0),
            Crs::Geographic { units_per_turn, .. } => Some(units_per_turn),
            Crs::Projected { .. } | Crs::Local => None,
        }
    }

    /// A step down a column, in the map's own metres or in those of a meridian.
    pub fn row_spacing_m(&self, radius_m: f64) -> f64 {
        let metres_per_unit = match (&self.crs, self.units_per_turn()) {
            (Crs::Projected { metres_per_unit, .. }, _) => *metres_per_unit,
            (_, Some(turn)) => std::f64::consts::TAU * radius_m / turn,
            (_, None) => 1.0,
        };
        self.step().y * metres_per_unit
    }

    /// Columns to a full turn, if the grid goes all the way round.
    pub fn columns_per_turn(&self) -> Option<u32> {
        let columns = self.units_per_turn()? / self.step().x;
        let goes_round = f64::from(self.size.x) > columns - 0.5;
        goes_round.then(|| (columns.round() as u32).max(1))
    }

    /// A grid may lack a row at each pole, and a degree more.
    pub fn covers_globe(&self) -> bool {
        let Some(turn) = self.units_per_turn() else { return false };
        let height_deg = self.step().y * (f64::from(self.size.y) + 2.0) * 360.0 / turn;
        self.columns_per_turn().is_some() && height_deg > 179.0
    }

    /// Whether the coordinates of its samples could be longitudes and latitudes.
    pub fn fits_degrees(&self) -> bool {
        let last = self.size.as_dvec2() - 1.0;
        let corners = [DVec2::ZERO, last.with_x(0.0), last.with_y(0.0), last];
        let fits = |corner: DVec2| corner.x.abs() <= 360.001 && corner.y.abs() <= 90.001;
        corners.into_iter().all(|corner| fits(self.sample_to_crs.transform_point2(corner)))
    }

    /// Whether a row of a grid of angles lies within a step of a pole.
    pub fn is_polar_row(&self, row: u32) -> bool {
        let Some(turn) = self.units_per_turn() else { return false };
        let latitude = self.sample_to_crs.transform_point2(DVec2::new(0.0, row.into())).y;
        latitude.abs() + self.step().y * 1.001 >= turn / 4.0
    }

    pub fn middle_sample(&self) -> DVec2 {
        (self.size.as_dvec2() - 1.0) / 2.0
    }

    /// A step along a row and one down a column, as metres east and north on the ground at `sample`.
    /// NaN where the map shows no ground.
    pub fn ground_steps_m(&self, sample: DVec2, radius_m: f64) -> Result<DMat2> {
        /// Short enough for a chord to be its arc, and long enough for PROJ's rounding not to count.
        const REACH: f64 = 1.0 / 16.0;
        if self.crs == Crs::Local {
            return Ok(self.sample_to_crs.matrix2);
        }
        let around = [DVec2::ZERO, DVec2::NEG_X, DVec2::X, DVec2::NEG_Y, DVec2::Y];
        let mut points = around.map(|step| sample + step * REACH);
        self.to_geodetic(&mut points)?;
        let longitude = points[0].x.to_radians();
        let east = DVec3::new(-longitude.sin(), longitude.cos(), 0.0);
        let north = super::direction_of(points[0]).cross(east);
        let step_m = |from: DVec2, to: DVec2| {
            let chord_m = (self.on_ellipsoid(to) - self.on_ellipsoid(from)) * radius_m / (2.0 * REACH);
            DVec2::new(chord_m.dot(east), chord_m.dot(north))
        };
        Ok(DMat2::from_cols(step_m(points[1], points[2]), step_m(points[3], points[4])))
    }

    /// Metres on the ground between samples, at the middle of the grid.
    pub fn spacing_m(&self, radius_m: f64) -> Result<DVec2> {
        let steps_m = self.ground_steps_m(self.middle_sample(), radius_m)?;
        Ok(DVec2::new(steps_m.x_axis.length(), steps_m.y_axis.length()))
    }

    /// From the body's centre, in equatorial radii.
    fn on_ellipsoid(&self, geodetic_deg: DVec2) -> DVec3 {
        let normal = super::direction_of(geodetic_deg);
        let stretched = normal * DVec3::new(1.0, 1.0, self.axis_ratio_squared());
        stretched / stretched.dot(normal).sqrt()
    }

    fn axis_ratio_squared(&self) -> f64 {
        (1.0 - self.flattening).powi(2)
    }

    /// Turns columns and rows into longitudes and latitudes (or local metres); NaN where there are none.
    pub fn to_lon_lat(&self, points: &mut [DVec2]) -> Result<()> {
        self.to_geodetic(points)?;
        if self.planetographic {
            scale_tangents_of_latitude(points, self.axis_ratio_squared());
        }
        Ok(())
    }

    fn to_geodetic(&self, points: &mut [DVec2]) -> Result<()> {
        for point in points.iter_mut() {
            *point = self.sample_to_crs.transform_point2(*point);
        }
        self.reproject(points, Towards::Degrees)
    }

    /// The inverse of [`Georef::to_lon_lat`], for either convention of longitude.
    pub fn to_samples(&self, points: &mut [DVec2]) -> Result<()> {
        if self.planetographic {
            scale_tangents_of_latitude(points, self.axis_ratio_squared().recip());
        }
        self.reproject(points, Towards::Map)?;
        self.crs_to_samples(points);
        Ok(())
    }

    /// Longitudes are taken on the turn that lies nearest the grid's middle.
    fn crs_to_samples(&self, points: &mut [DVec2]) {
        let crs_to_sample = self.sample_to_crs.inverse();
        let middle = self.sample_to_crs.transform_point2(self.middle_sample());
        let turn = self.units_per_turn();
        for point in points {
            if let Some(turn) = turn {
                point.x -= ((point.x - middle.x) / turn).round() * turn;
            }
            *point = crs_to_sample.transform_point2(*point);
        }
    }

    /// To the columns and rows of another grid of the same map, but for any whole turns of longitude.
    pub fn affine_to(&self, other: &Self) -> Option<DAffine2> {
        let is_same_map = self.crs == other.crs && self.planetographic == other.planetographic;
        is_same_map.then(|| other.sample_to_crs.inverse() * self.sample_to_crs)
    }

    /// From its columns and rows to those of another grid.
    pub fn convert_to(&self, other: &Self, points: &mut [DVec2]) -> Result<()> {
        if self.affine_to(other).is_none() {
            self.to_lon_lat(points)?;
            return other.to_samples(points);
        }
        points.iter_mut().for_each(|point| *point = self.sample_to_crs.transform_point2(*point));
        other.crs_to_samples(points);
        Ok(())
    }

    fn reproject(&self, points: &mut [DVec2], towards: Towards) -> Result<()> {
        match &self.crs {
            Crs::Projected { wkt, .. } | Crs::Geographic { wkt, .. } => reproject(wkt, points, towards),
            Crs::Mercator => {
                for point in points {
                    point.y = mercator_y(point.y, towards);
                }
                Ok(())
            }
            Crs::Degrees | Crs::Local => Ok(()),
        }
    }
}

/// From a latitude to the map's y, or back.
fn mercator_y(from_deg: f64, towards: Towards) -> f64 {
    let from = from_deg.to_radians();
    let to = if towards == Towards::Map { from.tan().asinh() } else { from.sinh().atan() };
    to.to_degrees()
}

/// Whether a map's unit is the foot, either the international one or the US survey's.
pub fn is_foot(metres_per_unit: f64) -> bool {
    (metres_per_unit - 0.3048).abs() < 1e-3
}

/// The tangent of a planetocentric latitude is (polar radius / equatorial radius)^2 times the planetographic one's.
pub fn scale_tangents_of_latitude(points: &mut [DVec2], factor: f64) {
    for point in points {
        let (sin, cos) = point.y.to_radians().sin_cos();
        point.y = (sin * factor).atan2(cos).to_degrees();
    }
}
