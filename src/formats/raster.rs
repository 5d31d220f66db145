//! A grid of values from any kind of file, read a window at a time.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use glam::{DAffine2, DVec2, UVec2, Vec2Swizzles};
use serde::{Deserialize, Serialize};

use crate::geo::{Georef, SampleBox};
use crate::support::refuse;

pub const MAX_SIDE: u64 = 1 << 22;
/// Sixteen times the global Mars mosaic at 200 m.
pub const MAX_SAMPLES: u64 = 1 << 36;
/// For a raster that is read on demand. It is finer than the deepest tiles.
pub const MAX_SIDE_ON_DEMAND: u64 = 1 << 30;

/// A file's values as they are stored, with NaN where the file itself marks a void.
pub trait Reader: Send + Sync {
    /// The window lies inside the grid. Row 0 is the file's first.
    fn read(&self, channel: usize, corner: UVec2, size: UVec2) -> Result<Vec<f64>>;

    /// Of a picture: red, green and blue as they are stored, and alpha from 0 to 1.
    fn read_colors(&self, corner: UVec2, size: UVec2) -> Result<Vec<[f32; 4]>> {
        Ok(colors_of(&[self.read(0, corner, size)?, self.read(1, corner, size)?, self.read(2, corner, size)?]))
    }

    /// False if a service lacks the tile that holds this sample. A coarser level then stands in.
    fn holds(&self, _sample: UVec2) -> Result<bool> {
        Ok(true)
    }

    /// Boxes that hold all the data, if the reader can tell without reading it.
    fn data_boxes(&self) -> Option<Vec<SampleBox>> {
        None
    }
}

/// Joins three channels into colours, which are opaque but for the voids.
pub fn colors_of([reds, greens, blues]: &[Vec<f64>; 3]) -> Vec<[f32; 4]> {
    let color_at = |index: usize| {
        let is_void = reds[index].is_nan();
        if is_void { [0.0; 4] } else { [reds[index] as f32, greens[index] as f32, blues[index] as f32, 1.0] }
    };
    (0..reds.len()).map(color_at).collect()
}

impl<F: Fn(usize, UVec2) -> f64 + Send + Sync> Reader for F {
    fn read(&self, channel: usize, corner: UVec2, size: UVec2) -> Result<Vec<f64>> {
        Ok(map_window(corner, size, |at| self(channel, at)))
    }
}

/// The value at each sample of a window, row by row.
pub fn map_window<T>(corner: UVec2, size: UVec2, value_at: impl Fn(UVec2) -> T) -> Vec<T> {
    let mut values = Vec::with_capacity(size.element_product() as usize);
    for y in corner.y..corner.y + size.y {
        values.extend((corner.x..corner.x + size.x).map(|x| value_at(UVec2::new(x, y))));
    }
    values
}

/// What kind of numbers a file stores.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Values {
    /// Whole numbers from `low` to `high`, which are metres after the file's own scale.
    Integers {
        low: f64,
        high: f64,
    },
    /// Whole numbers from 0 to `high` that say nothing about metres.
    Codes {
        high: f64,
    },
    /// Floats from 0 to 1, which span `terrain.height_range`.
    Shares,
    Floats,
}

/// What a file says about its heights.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Vertical {
    /// In the file's own words.
    pub unit: Option<String>,
    /// Whether the values are depths.
    pub downward: bool,
    /// The surface that they count from.
    pub datum: Option<Datum>,
    /// What an export of ours says that it holds, as `--what` names it.
    pub product: Option<String>,
    /// Whether the map's coordinates are in feet, so that heights of no unit may be too.
    pub map_in_feet: bool,
    /// Whether the file or the scene gives the unit of the map's coordinates.
    pub has_map_unit: bool,
    /// Whether the values were distances from the body's centre.
    pub were_radii: bool,
    /// Whether only its format's custom puts it on Earth.
    pub is_on_earth_by_custom: bool,
    /// Stored values that often mark voids and might be ground here, each with its height in metres.
    pub doubtful_markers: Vec<(f64, f32)>,
}

/// A surface that heights count from. It is stated by a 3D or compound system, by values that are radii, or by the built-in Mars.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Datum {
    /// On Earth, where PROJ knows the geoids and the ellipsoids.
    System {
        name: String,
        wkt: String,
    },
    Ellipsoid {
        radius_m: f64,
        flattening: f64,
    },
    /// The level surface of Mars that MOLA's heights count from.
    Areoid,
}

impl Datum {
    pub fn name(&self) -> String {
        match self {
            Self::System { name, .. } => name.clone(),
            Self::Ellipsoid { radius_m, flattening: 0.0 } => format!("a sphere of {radius_m} m"),
            Self::Ellipsoid { radius_m, flattening } => {
                format!("an ellipsoid of {radius_m} by {:.0} m", radius_m * (1.0 - flattening))
            }
            Self::Areoid => "the areoid".to_owned(),
        }
    }
}

/// A value that no tag names as a void, and that is too far from all the ground to be anything else.
#[derive(Clone)]
pub struct InferredMarker {
    pub value: f64,
    /// Set when a sample has it.
    pub is_met: Arc<AtomicBool>,
}

/// How a raster is kept, where it was opened to be read on demand.
#[derive(Clone)]
pub struct Storage {
    /// The same ground with fewer samples, finest first.
    pub overviews: Vec<Overview>,
    /// The side of the squares that are cheapest to read, a power of two.
    pub block_side: u32,
    /// Whether all levels share their first and last samples, rather than the edges of their cells.
    pub on_corners: bool,
    /// No data lies outside.
    pub bounds: Option<SampleBox>,
}

#[derive(Clone)]
pub struct Overview {
    pub size: UVec2,
    pub reader: Arc<dyn Reader>,
}

impl Default for Storage {
    fn default() -> Self {
        Self { overviews: Vec::new(), block_side: 256, on_corners: false, bounds: None }
    }
}

/// A clone shares its reader.
#[derive(Clone)]
pub struct Raster {
    /// What messages call it.
    pub name: String,
    pub size: UVec2,
    /// 1 for heights, 3 for colour.
    pub channels: usize,
    pub georef: Option<Georef>,
    pub values: Values,
    pub vertical: Vertical,
    /// Metres, or sRGB from 0 to 255, are `value * scale + offset`.
    pub scale: f64,
    pub offset: f64,
    /// Stored values that mark voids.
    pub nodata: Vec<f64>,
    pub inferred_markers: Vec<InferredMarker>,
    /// A colour with this in every channel is transparent.
    pub transparent_code: Option<f32>,
    pub reader: Arc<dyn Reader>,
    pub storage: Option<Storage>,
    /// For a mosaic of files on several grids: a raster for each grid, from the bottom up. Measuring reads those.
    pub unresampled: Vec<Raster>,
    pub file_grid: Option<FileGrid>,
}

/// Refuses a grid that is too small to be a terrain, or past the limits.
pub fn check_size(name: &str, columns: u64, rows: u64, max_samples: u64) -> Result<UVec2> {
    if columns.min(rows) < 2 {
        refuse!("{name} is {columns} x {rows} samples; a terrain needs at least 2 x 2");
    }
    let max_side = if max_samples > MAX_SAMPLES { MAX_SIDE_ON_DEMAND } else { MAX_SIDE };
    if columns.max(rows) > max_side || columns * rows > max_samples {
        refuse!(
            "{name} claims {columns} x {rows} samples; \
             the limit for its format is {max_samples} in all and {max_side} a side"
        );
    }
    Ok(UVec2::new(columns as u32, rows as u32))
}

impl Raster {
    pub fn new(name: String, size: UVec2, values: Values, reader: impl Reader + 'static) -> Self {
        Self {
            name,
            size,
            channels: 1,
            georef: None,
            values,
            vertical: Vertical::default(),
            scale: 1.0,
            offset: 0.0,
            nodata: Vec::new(),
            inferred_markers: Vec::new(),
            transparent_code: None,
            reader: Arc::new(reader),
            storage: None,
            unresampled: Vec::new(),
            file_grid: None,
        }
    }

    /// The size and reader of the full grid, which is level 0, or of an overview.
    pub fn level(&self, level: usize) -> Option<(UVec2, &dyn Reader)> {
        let Some(index) = level.checked_sub(1) else { return Some((self.size, &*self.reader)) };
        let overview = self.storage.as_ref()?.overviews.get(index)?;
        Some((overview.size, &*overview.reader))
    }

    /// The body's radius, if the file names one.
    pub fn radius_m(&self) -> Option<f64> {
        self.georef.as_ref()?.radius_m
    }

    /// Final values, with NaN for every kind of void.
    pub fn read(&self, channel: usize, corner: UVec2, size: UVec2) -> Result<Vec<f32>> {
        Ok(self.final_values(self.reader.read(channel, corner, size)?))
    }

    /// Scales the stored values of the full grid or of an overview, and makes every kind of void NaN.
    pub fn final_values(&self, mut values: Vec<f64>) -> Vec<f32> {
        for &nodata in &self.nodata {
            // A marker written in decimal matches a float file's only after the same rounding.
            let rounded = f64::from(nodata as f32);
            for value in &mut values {
                *value = if *value == nodata || *value == rounded { f64::NAN } else { *value };
            }
        }
        self.void_inferred_markers(&mut values);
        values.into_iter().map(|value| self.scaled(value)).collect()
    }

    fn void_inferred_markers(&self, values: &mut [f64]) {
        if self.inferred_markers.is_empty() {
            return;
        }
        // Most windows hold none, and a fold tells that in vectors.
        let least = self.inferred_markers.iter().map(|marker| marker.value.abs()).fold(f64::INFINITY, f64::min);
        if !values.iter().fold(false, |found, value| found | (value.abs() >= least)) {
            return;
        }
        for marker in &self.inferred_markers {
            for value in values.iter_mut().filter(|value| **value == marker.value) {
                *value = f64::NAN;
                marker.is_met.store(true, Ordering::Relaxed);
            }
        }
    }

    /// The box that the raster's cells fill, which reach half a step past its samples.
    pub fn cells(&self) -> SampleBox {
        SampleBox::of_size(self.size).grown(0.5)
    }

    /// Some of the final values, sorted. Unless it is read on demand, none means that it holds nothing but voids.
    pub fn some_values(&self) -> Result<Vec<f32>> {
        let mut values = match &self.storage {
            Some(storage) => self.middle_of_coarsest(storage)?,
            None => self.some_rows()?,
        };
        values.retain(|value| !value.is_nan());
        values.sort_unstable_by(f32::total_cmp);
        Ok(values)
    }

    /// The values of the coarsest level's middle block, which will be wanted anyway.
    fn middle_of_coarsest(&self, storage: &Storage) -> Result<Vec<f32>> {
        let (size, reader) = self.level(storage.overviews.len()).expect("that is the last level");
        let bounds = storage.bounds.unwrap_or(self.cells());
        let middle = ((bounds.low + bounds.high) / 2.0 / self.size.as_dvec2() * size.as_dvec2()).as_uvec2();
        let corner = middle / storage.block_side * storage.block_side;
        Ok(self.final_values(reader.read(0, corner, (size - corner).min(UVec2::splat(storage.block_side)))?))
    }

    fn some_rows(&self) -> Result<Vec<f32>> {
        let mut values = Vec::new();
        // Whole rows of a wide, tiled file would be slow to read.
        let columns = self.size.x.min(2048);
        for eighth in 0..8 {
            let row = self.size.y * (2 * eighth + 1) / 16;
            let column = (self.size.x - columns) / 7 * (3 * eighth % 8);
            values.extend(self.read(0, UVec2::new(column, row), UVec2::new(columns, 1))?);
        }
        if values.iter().all(|value| value.is_nan()) { self.first_data() } else { Ok(values) }
    }

    /// The values of the first row that has any.
    fn first_data(&self) -> Result<Vec<f32>> {
        let boxes = self.reader.data_boxes().unwrap_or_else(|| vec![SampleBox::of_size(self.size)]);
        for (corner, size) in boxes.iter().filter_map(|within| within.window_in(self.size)) {
            for row in 0..size.y {
                let mut values = self.read(0, corner + UVec2::Y * row, UVec2::new(size.x, 1))?;
                values.retain(|value| !value.is_nan());
                if !values.is_empty() {
                    return Ok(values);
                }
            }
        }
        Ok(Vec::new())
    }

    #[inline]
    pub(super) fn scaled(&self, value: f64) -> f32 {
        // Infinities and the ends of the float range, which ISIS and ArcGIS use as markers, are no heights.
        if value.abs() < 1e30 { (value * self.scale + self.offset) as f32 } else { f32::NAN }
    }

    /// Bilinear at positions that lie on the grid and close together. NaN beside a void, and for a NaN position.
    pub fn resample(&self, channel: usize, positions: &[DVec2]) -> Result<Vec<f64>> {
        let Some(bounds) = SampleBox::around(positions) else { return Ok(vec![f64::NAN; positions.len()]) };
        let first = bounds.low.as_uvec2();
        let extent = bounds.high.ceil().as_uvec2() - first + 1;
        let window = self.read(channel, first, extent)?;
        let at = |x: f64, y: f64| f64::from(window[((y as u32 - first.y) * extent.x + x as u32 - first.x) as usize]);
        let interpolate = |point: DVec2| {
            let along_row = |y: f64| at(point.x, y) + (at(point.x.ceil(), y) - at(point.x, y)) * point.x.fract();
            along_row(point.y) + (along_row(point.y.ceil()) - along_row(point.y)) * point.y.fract()
        };
        Ok(positions.iter().map(|&point| if point.is_finite() { interpolate(point) } else { f64::NAN }).collect())
    }

    /// The same for one position, which is moved onto the grid.
    pub fn height_at(&self, position: DVec2) -> Result<f32> {
        Ok(self.resample(0, &[SampleBox::of_size(self.size).nearest_to(position)])?[0] as f32)
    }
}

/// A smaller raster costs little however empty it is.
const LEAST_SPARSE_SAMPLES: f64 = 4e6;

/// The share of a raster that its data and their shores may fill, for islands to pay.
const MOST_FILLED: f64 = 0.25;

/// The boxes that hold a raster's data, if they leave most of it empty.
pub fn sparse_boxes(raster: &Raster) -> Option<Vec<SampleBox>> {
    let area = raster.cells().area();
    if area < LEAST_SPARSE_SAMPLES {
        return None;
    }
    let boxes = raster.reader.data_boxes()?;
    let filled: f64 = boxes.iter().map(|each| each.grown(SHORE_SAMPLES).area()).sum();
    (!boxes.is_empty() && filled < MOST_FILLED * area).then_some(boxes)
}

/// Samples over which an island slopes down to the ground around it.
pub const SHORE_SAMPLES: f64 = 64.0;

/// The file's own samples, where a raster is a resampling of them.
#[derive(Clone)]
pub struct FileGrid {
    pub size: UVec2,
    pub reader: Arc<dyn Reader>,
    pub regridding: Regridding,
}

/// Leads from a raster's even grid to the samples that its file really has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Regridding {
    /// The samples are those of an overview.
    Affine(DAffine2),
    /// Each axis lists where the file's samples lie along the even grid, in rising order.
    Axes { east: Vec<f64>, north: Vec<f64>, transposed: bool },
}

impl Regridding {
    /// From a position on the even grid to the file's column and row.
    pub fn to_file(&self, position: DVec2) -> DVec2 {
        match self {
            Self::Affine(to_file) => to_file.transform_point2(position),
            Self::Axes { east, north, transposed } => {
                let found = DVec2::new(position_among(east, position.x), position_among(north, position.y));
                if *transposed { found.yx() } else { found }
            }
        }
    }
}

fn position_among(places: &[f64], wanted: f64) -> f64 {
    if places.len() < 2 {
        return 0.0;
    }
    let before = places.partition_point(|&place| place <= wanted).clamp(1, places.len() - 1) - 1;
    before as f64 + ((wanted - places[before]) / (places[before + 1] - places[before])).clamp(0.0, 1.0)
}
