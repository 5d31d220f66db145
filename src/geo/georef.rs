//! Where a grid of samples lies on its body.

use anyhow::Result;
use glam::{DAffine2, DMat2, DVec2, UVec2};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Crs {
    /// Longitude and latitude.
    Degrees,
    /// A map projection that only GDAL can undo.
    Projected { wkt: String, metres_per_unit: f64 },
    /// Metres east and north of an unknown origin.
    Local,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Georef {
    /// From column and row, with samples at whole numbers, to the coordinates of `crs`.
    pub sample_to_crs: DAffine2,
    pub size: UVec2,
    pub crs: Crs,
    pub radius_m: Option<f64>,
}

impl Georef {
    pub fn from_first_sample(first: DVec2, step: DVec2, size: UVec2, crs: Crs) -> Self {
        let sample_to_crs = DAffine2::from_mat2_translation(DMat2::from_diagonal(step), first);
        Self { sample_to_crs, size, crs, radius_m: None }
    }

    /// A plain picture of a whole globe: point-registered if it has the extra row and column.
    pub fn whole_globe(size: UVec2, west_deg: f64) -> Self {
        let on_points = size.x + 1 == 2 * size.y;
        let step = DVec2::new(360.0, -180.0) / (size - u32::from(on_points)).as_dvec2();
        let first = DVec2::new(west_deg, 90.0) + if on_points { DVec2::ZERO } else { step / 2.0 };
        Self::from_first_sample(first, step, size, Crs::Degrees)
    }

    /// Lengths of a step along a row and down a column, in the units of the CRS.
    pub fn step(&self) -> DVec2 {
        DVec2::new(self.sample_to_crs.x_axis.length(), self.sample_to_crs.y_axis.length())
    }

    /// Columns to a full turn, if the grid goes all the way round.
    pub fn columns_per_turn(&self) -> Option<u32> {
        let columns = 360.0 / self.step().x;
        (self.crs == Crs::Degrees && f64::from(self.size.x) > columns - 0.5).then(|| (columns.round() as u32).max(1))
    }

    pub fn covers_globe(&self) -> bool {
        self.columns_per_turn().is_some() && self.step().y * (f64::from(self.size.y) + 2.0) > 179.0
    }

    /// Metres between samples at the middle of the grid.
    pub fn spacing_m(&self, radius_m: f64) -> DVec2 {
        self.step()
            * match &self.crs {
                Crs::Degrees => DVec2::new(self.centre().y.to_radians().cos(), 1.0) * radius_m.to_radians(),
                Crs::Projected { metres_per_unit, .. } => DVec2::splat(*metres_per_unit),
                Crs::Local => DVec2::ONE,
            }
    }

    pub fn centre(&self) -> DVec2 {
        self.sample_to_crs.transform_point2((self.size.as_dvec2() - 1.0) / 2.0)
    }

    /// Turns columns and rows into longitudes and latitudes (or local metres); NaN where there are none.
    pub fn to_lon_lat(&self, points: &mut [DVec2]) -> Result<()> {
        points.iter_mut().for_each(|point| *point = self.sample_to_crs.transform_point2(*point));
        self.reproject(points, false)
    }

    /// The inverse of [`Georef::to_lon_lat`], for either convention of longitude.
    pub fn to_samples(&self, points: &mut [DVec2]) -> Result<()> {
        self.reproject(points, true)?;
        let (crs_to_sample, centre) = (self.sample_to_crs.inverse(), self.centre());
        for point in points {
            if self.crs == Crs::Degrees {
                point.x -= ((point.x - centre.x) / 360.0).round() * 360.0;
            }
            *point = crs_to_sample.transform_point2(*point);
        }
        Ok(())
    }

    fn reproject(&self, points: &mut [DVec2], from_lon_lat: bool) -> Result<()> {
        match &self.crs {
            Crs::Projected { wkt, .. } => reproject(wkt, points, from_lon_lat),
            Crs::Degrees | Crs::Local => Ok(()),
        }
    }
}

#[cfg(feature = "gdal")]
fn reproject(wkt: &str, points: &mut [DVec2], from_lon_lat: bool) -> Result<()> {
    use std::cell::RefCell;
    use std::collections::hash_map::{Entry, HashMap};

    use gdal::spatial_ref::{AxisMappingStrategy, CoordTransform, SpatialRef};

    thread_local! {
        // Transforms are slow to make and cannot be shared between threads.
        static TRANSFORMS: RefCell<HashMap<String, [CoordTransform; 2]>> = RefCell::default();
    }
    TRANSFORMS.with_borrow_mut(|transforms| {
        let pair = match transforms.entry(wkt.to_owned()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                let mut map = SpatialRef::from_wkt(wkt)?;
                let mut degrees = map.geog_cs()?;
                map.set_axis_mapping_strategy(AxisMappingStrategy::TraditionalGisOrder);
                degrees.set_axis_mapping_strategy(AxisMappingStrategy::TraditionalGisOrder);
                unknown.insert([CoordTransform::new(&map, &degrees)?, CoordTransform::new(&degrees, &map)?])
            }
        };
        for point in points {
            let (mut x, mut y) = ([point.x], [point.y]);
            let done = pair[usize::from(from_lon_lat)].transform_coords(&mut x, &mut y, &mut []);
            *point =
                Some(DVec2::new(x[0], y[0])).filter(|found| done.is_ok() && found.is_finite()).unwrap_or(DVec2::NAN);
        }
        Ok(())
    })
}

#[cfg(not(feature = "gdal"))]
fn reproject(_wkt: &str, _points: &mut [DVec2], _from_lon_lat: bool) -> Result<()> {
    crate::error::refuse!("this terrain is in a map projection, which needs a build with the `gdal` feature")
}
