//! Between the coordinates that users give and the terrain's own.
//!
//! *Given* coordinates are longitude and latitude wherever the terrain lies on a body, and else metres from its
//! south-west sample. They differ from the terrain's own only on a georeferenced plane.

use anyhow::Result;
use glam::{DMat3, DVec2, UVec2};

use super::{Crs, Georef, Shape, east_north_up};
use crate::support::refuse;

#[derive(Clone, Copy)]
pub struct Locator<'a> {
    pub shape: Shape,
    /// Columns and rows of the source.
    pub size: UVec2,
    /// Of a plane's samples.
    pub georef: Option<&'a Georef>,
}

impl Locator<'_> {
    pub fn is_on_a_body(&self) -> bool {
        self.shape.is_globe() || self.plane_on_a_body().is_some()
    }

    fn plane_on_a_body(&self) -> Option<&Georef> {
        self.georef.filter(|georef| georef.crs != Crs::Local)
    }

    /// Between the samples of a plane.
    pub fn spacing_m(&self) -> DVec2 {
        self.shape.extent_m() / (self.size.as_dvec2() - 1.0)
    }

    /// From given coordinates. They may lie off a plane, or be NaN.
    pub fn to_terrain(self, points: &mut [DVec2]) -> Result<()> {
        self.plane_on_a_body().map_or(Ok(()), |georef| self.through(georef, points))
    }

    /// The same, except on a plane whose file has metres of its own, where the points are in those.
    pub fn file_to_terrain(self, points: &mut [DVec2]) -> Result<()> {
        self.georef.map_or(Ok(()), |georef| self.through(georef, points))
    }

    fn through(&self, georef: &Georef, points: &mut [DVec2]) -> Result<()> {
        georef.to_samples(points)?;
        for point in points {
            *point *= self.spacing_m();
        }
        Ok(())
    }

    pub fn to_given(self, points: &mut [DVec2]) -> Result<()> {
        self.plane_on_a_body().map_or(Ok(()), |georef| self.back_through(georef, points))
    }

    /// The inverse of [`Locator::file_to_terrain`].
    pub fn terrain_to_file(self, points: &mut [DVec2]) -> Result<()> {
        self.georef.map_or(Ok(()), |georef| self.back_through(georef, points))
    }

    fn back_through(&self, georef: &Georef, points: &mut [DVec2]) -> Result<()> {
        for point in points.iter_mut() {
            *point /= self.spacing_m();
        }
        georef.to_lon_lat(points)
    }

    pub fn point_to_terrain(self, given: DVec2) -> Result<DVec2> {
        let mut points = [given];
        self.to_terrain(&mut points)?;
        Ok(points[0])
    }

    pub fn point_to_given(self, coordinates: DVec2) -> Result<DVec2> {
        let mut points = [coordinates];
        self.to_given(&mut points)?;
        Ok(points[0])
    }

    /// Refuses metres where degrees are due. `option` is what messages call the point.
    pub fn check_given(&self, option: &str, given: DVec2) -> Result<()> {
        if self.is_on_a_body() && (given.y.abs() > 90.0 || given.x.abs() > 720.0) {
            refuse!(
                "{option} {},{}: this terrain is georeferenced, so give longitude and then latitude, in degrees",
                given.x,
                given.y
            );
        }
        Ok(())
    }

    /// Whether a height is known for the terrain's coordinates. A georeferenced sample stands for the cell around it.
    pub fn has_cell_at(&self, coordinates: DVec2) -> bool {
        let margin_m = self.spacing_m().max_element() * if self.georef.is_some() { 0.5 } else { 1e-6 };
        coordinates.is_finite() && self.shape.covers(coordinates, margin_m)
    }

    /// Turns directions of the body, as a globe has them, into world space at the terrain's coordinates.
    pub fn body_to_world(&self, coordinates: DVec2) -> Option<DMat3> {
        if self.shape.is_globe() {
            return Some(DMat3::IDENTITY);
        }
        let along_row = self.plane_on_a_body()?.ground_steps_m(coordinates / self.spacing_m(), 1.0).ok()?.x_axis;
        let lon_lat_deg = self.point_to_given(coordinates).ok()?;
        let turn = DMat3::from_rotation_z(-along_row.to_angle()) * east_north_up(lon_lat_deg).transpose();
        turn.is_finite().then_some(turn)
    }
}
