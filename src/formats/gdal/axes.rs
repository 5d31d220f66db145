//! The coordinate variables of a netCDF grid. GDAL uses them only if they are even and have the names it expects,
//! and leaves their unit unsaid.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use gdal::cpl::CslStringList;
use gdal::raster::{Dimension, Group};
use gdal::spatial_ref::SpatialRef;
use gdal::{Dataset, DatasetOptions, GdalOpenFlags, Metadata};
use glam::{DVec2, UVec2};

use crate::formats::raster::{MAX_SIDE, map_window};
use crate::formats::{FileGrid, Notes, Raster, Reader, Regridding, Values};
use crate::geo::{Crs, Georef};
use crate::scene::metres_per;

/// Coordinates that were rounded to 32 bits stray from their grid by up to this share of a step.
const EVEN_TOLERANCE: f64 = 0.1;
/// An uneven axis is resampled at its finest step, but to at most this many times its samples.
const MOST_GROWTH: f64 = 4.0;

#[derive(Clone, Copy, PartialEq)]
pub enum AxisUnit {
    Degrees,
    Metres(f64),
    Unsaid,
}

pub struct Axes {
    pub east: Axis,
    pub north: Axis,
    /// Whether the file's rows run north, so that its columns are rows.
    pub transposed: bool,
    pub unit: AxisUnit,
}

pub struct Axis {
    /// In the file's order, rising or falling.
    coordinates: Vec<f64>,
    /// Its name, units and descriptions, in lower case.
    description: String,
    units: String,
}

impl Axes {
    /// `None` for another format, for a grid without them, and where GDAL's own reading is complete.
    pub fn of(dataset: &Dataset, file: &Path) -> Option<Self> {
        if dataset.driver().short_name() != "netCDF" {
            return None;
        }
        let variable = dataset.rasterband(1).ok()?.metadata_item("NETCDF_VARNAME", "")?;
        let options = DatasetOptions { open_flags: GdalOpenFlags::GDAL_OF_MULTIDIM_RASTER, ..Default::default() };
        let arrays = Dataset::open_ex(file, options).ok()?;
        let root = arrays.root_group().ok()?;
        let array = root.open_md_array(&variable, CslStringList::new()).ok()?;
        let dimensions = array.dimensions().ok()?;
        let [.., of_rows, of_columns] = &dimensions[..] else { return None };
        if (of_columns.size(), of_rows.size()) != dataset.raster_size() {
            return None;
        }
        let down = Axis::read(&root, of_rows)?;
        let across = Axis::read(&root, of_columns)?;
        let transposed =
            (down.is_longitude() || down.is_called("x")) && (across.is_latitude() || across.is_called("y"));
        let (east, north) = if transposed { (down, across) } else { (across, down) };
        let unit = match metres_per(&east.units) {
            Some(metres) => AxisUnit::Metres(metres),
            None if east.is_longitude() && north.is_latitude() => AxisUnit::Degrees,
            None if east.units.starts_with("deg") && north.units.starts_with("deg") => AxisUnit::Degrees,
            None => AxisUnit::Unsaid,
        };
        let axes = Self { east, north, transposed, unit };
        let gdal_knows = dataset.geo_transform().is_ok() && dataset.spatial_ref().is_ok() && axes.is_plain();
        (!gdal_knows).then_some(axes)
    }

    /// Whether the file's samples are the grid's as they stand.
    pub fn is_plain(&self) -> bool {
        !self.transposed && self.east.is_even() && self.north.is_even()
    }

    /// The columns and rows of the even grid.
    pub fn size(&self) -> UVec2 {
        UVec2::new(self.east.even_count(), self.north.even_count())
    }

    /// The even grid: in degrees, in the unit of `crs`, or else in metres.
    pub fn grid(&self, crs: Option<&SpatialRef>) -> Georef {
        let map_unit_m = crs.filter(|crs| crs.is_projected()).map_or(1.0, SpatialRef::linear_units);
        let factor = if let AxisUnit::Metres(metres) = self.unit { metres / map_unit_m } else { 1.0 };
        let first = DVec2::new(self.east.coordinates[0], self.north.coordinates[0]);
        let step = DVec2::new(self.east.even_step(), self.north.even_step());
        Georef::from_first_sample(first * factor, step * factor, self.size(), Crs::Local)
    }
}

impl Axis {
    fn read(root: &Group, dimension: &Dimension) -> Option<Self> {
        let variable = root.open_md_array(&dimension.name(), CslStringList::new()).ok()?;
        let count = dimension.size();
        if variable.num_dimensions() != 1 || !(2..=MAX_SIDE as usize).contains(&count) {
            return None;
        }
        let units = variable.unit().to_lowercase();
        let mut words = vec![dimension.name(), units.clone()];
        for key in ["long_name", "standard_name"] {
            words.extend(variable.attribute(key).map(|attribute| attribute.read_as_string()));
        }
        let coordinates = variable.read_as::<f64>(vec![0], vec![count]).ok()?;
        let mut axis = Self { coordinates, description: words.join(" ").to_lowercase(), units };
        if axis.is_longitude() {
            axis.unwrap_date_line();
        }
        let rises = axis.coordinates.windows(2).all(|pair| pair[0] < pair[1]);
        let falls = axis.coordinates.windows(2).all(|pair| pair[0] > pair[1]);
        (axis.span().is_finite() && (rises || falls)).then_some(axis)
    }

    fn unwrap_date_line(&mut self) {
        let coordinates = &mut self.coordinates;
        if coordinates.len() == 2 {
            return;
        }
        for index in 1..coordinates.len() {
            coordinates[index] -= ((coordinates[index] - coordinates[index - 1]) / 360.0).round() * 360.0;
        }
    }

    fn is_called(&self, name: &str) -> bool {
        self.description.split(' ').next() == Some(name)
    }

    fn is_longitude(&self) -> bool {
        let says = |word| self.description.contains(word);
        metres_per(&self.units).is_none()
            && (self.is_called("lon") || ["longitude", "degrees_e", "degree_e"].into_iter().any(says))
    }

    fn is_latitude(&self) -> bool {
        self.is_called("lat")
            || ["latitude", "degrees_n", "degree_n"].iter().any(|word| self.description.contains(word))
    }

    fn span(&self) -> f64 {
        self.coordinates[self.coordinates.len() - 1] - self.coordinates[0]
    }

    pub fn is_even(&self) -> bool {
        let step = self.span() / (self.coordinates.len() - 1) as f64;
        let stray = |(index, coordinate): (usize, &f64)| (coordinate - self.coordinates[0]) / step - index as f64;
        self.coordinates.iter().enumerate().map(stray).all(|steps| steps.abs() < EVEN_TOLERANCE)
    }

    fn even_count(&self) -> u32 {
        let count = self.coordinates.len() as f64;
        if self.is_even() {
            return count as u32;
        }
        let gaps = self.coordinates.windows(2).map(|pair| (pair[1] - pair[0]).abs());
        let finest = gaps.fold(f64::INFINITY, f64::min);
        ((self.span().abs() / finest).round() + 1.0).min(MOST_GROWTH * count).min(MAX_SIDE as f64) as u32
    }

    fn even_step(&self) -> f64 {
        self.span() / f64::from(self.even_count() - 1)
    }

    /// Where each of the file's samples lies on the even axis.
    pub fn places(&self) -> Vec<f64> {
        if self.is_even() {
            return (0..self.even_count()).map(f64::from).collect();
        }
        let step = self.even_step();
        self.coordinates.iter().map(|coordinate| (coordinate - self.coordinates[0]) / step).collect()
    }
}

/// Reads a grid whose axes are uneven or transposed as if they were even, and ran east and north.
struct Regridded {
    /// With its voids marked and its values unscaled.
    stored: Raster,
    regridding: Regridding,
}

/// The raster's `georef` is that of the even grid already.
pub fn onto_even_axes(mut stored: Raster, axes: Axes, notes: &mut Notes) -> Raster {
    if axes.is_plain() {
        return stored;
    }
    let size = axes.size();
    let regridding =
        Regridding::Axes { east: axes.east.places(), north: axes.north.places(), transposed: axes.transposed };
    let file_grid = FileGrid { size: stored.size, reader: stored.reader.clone(), regridding: regridding.clone() };
    let mut even = Raster { size, storage: None, georef: stored.georef.take(), ..stored.clone() };
    if !axes.east.is_even() || !axes.north.is_even() {
        notes.read(format!("{} has an uneven axis, and is drawn as {} x {} even samples", even.name, size.x, size.y));
        even.values = Values::Floats;
        even.file_grid = Some(file_grid);
    }
    even.reader = Arc::new(Regridded { stored: Raster { scale: 1.0, offset: 0.0, ..stored }, regridding });
    even
}

impl Reader for Regridded {
    fn read(&self, channel: usize, corner: UVec2, size: UVec2) -> Result<Vec<f64>> {
        let positions = map_window(corner, size, |at| self.regridding.to_file(at.as_dvec2()));
        self.stored.resample(channel, &positions)
    }
}
