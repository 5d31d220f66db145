//! What a store knows about itself. It is saved as JSON: a field may be added with a default, never changed.

use anyhow::{Result, ensure};
use glam::{DVec2, UVec2};
use serde::{Deserialize, Serialize};

use crate::constants::MAX_LAYERS;
use crate::formats::{MAX_SIDE_ON_DEMAND, Note, Regridding};
use crate::geo::{Crs, Ellipsoid, Georef, Locator, Shape};
use crate::plan::LayerFacts;
use crate::support::FileStamp;
use crate::terrain::stack::Placement;
use crate::terrain::{CELLS, MAX_TILE_LEVEL};

/// For stores that hold only typical errors. Maps of the Moon, Puget Sound and the Pyrenees measure 1.6 to 1.9.
/// A few sharp crests among smooth slopes measure 3 or more, and such a store is drawn too coarsely.
const TAIL_PER_TYPICAL: f64 = 2.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub shape: Shape,
    /// Columns and rows of the source.
    pub size: UVec2,
    pub height_range_m: [f64; 2],
    /// The height of code 0 on every level's lattice.
    pub height_origin_m: f64,
    /// Levels up to this one cover the whole terrain; deeper ones lie only under overlays.
    pub base_level: u8,
    pub levels: Vec<Level>,
    /// Typical distance to the root tiles' samples from triangles that use every 2nd, 4th, 8th and 16th.
    pub stride_errors_m: [f64; 4],
    /// Of a plane's samples, with row 0 in the south.
    pub georef: Option<Georef>,
    /// Of the source of a globe. Older stores have none.
    #[serde(default)]
    pub globe_georef: Option<Georef>,
    /// Of the body, where the source names one.
    pub body_radius_m: Option<f64>,
    /// What the heights count from, where the source states it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub datum: Option<crate::formats::Datum>,
    pub notes: Vec<Note>,
    /// The files that it was made from. Only a cached store has their folders, and the sidecars that would have counted.
    pub sources: Vec<FileStamp>,
    /// The keys of `[terrain]` that it was imported with.
    #[serde(default)]
    pub settings: serde_json::Value,
    /// The rasters whose measured samples it holds, from the bottom up. Stores of formats 1 and 2 have none.
    #[serde(default)]
    pub rasters: Vec<StoredRaster>,
    /// From the bottom up.
    #[serde(default)]
    pub layers: Vec<LayerFacts>,
    /// Coverage up to this marks no data, but only the slope from islands of data down to the ground between them.
    #[serde(default)]
    pub void_coverage: u8,
    /// Whom to thank for the data.
    #[serde(default)]
    pub credits: Vec<String>,
    /// For a cached store, the modification time that its file was given, in seconds since 1970.
    #[serde(default)]
    pub sealed_s: Option<u64>,
}

/// A raster of heights whose samples lie in the table `samples`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredRaster {
    pub size: UVec2,
    pub georef: Option<Georef>,
    /// No data lies outside. These are the lowest and the highest column and row.
    pub extent: [DVec2; 2],
    pub placement: Placement,
    pub root_samples: DVec2,
    /// Where the stored samples are not those of its grid: their columns and rows, and the way to them.
    pub regridded: Option<(UVec2, Regridding)>,
    /// The height of code 0.
    pub origin_m: f64,
    /// What an overlay's `offset` adds.
    pub offset_m: f32,
    /// The tile level that holds the blocks which have no PNG.
    pub level: u8,
    pub blocks: u64,
}

/// Measurements of one level of height tiles. "Typical" is a high percentile, see `mesh_error`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Level {
    pub tiles: u64,
    /// Every height of the level is a whole number of these above the origin.
    pub step_m: f64,
    /// Typical distance from this level's triangles to the samples of the next.
    pub error_m: f64,
    /// Greatest such distance.
    pub max_error_m: f64,
    /// Typical distance from two triangles to their bilinear cell.
    pub twist_m: f64,
    /// Typical distance from a cell's edge to a smooth curve through the samples.
    pub bend_m: f64,
    /// Greatest relief of any node 256, 128, ... 8 cells wide.
    pub relief_m: [f32; 6],
    /// Older stores have none.
    #[serde(default)]
    pub tail: Option<Tail>,
}

/// The 99th percentiles of the distances whose typical values a [`Level`] and a [`Manifest`] hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tail {
    pub error_m: f64,
    pub twist_m: f64,
    pub bend_m: f64,
    /// 0 below the root level.
    pub stride_errors_m: [f64; 4],
}

impl Level {
    /// As measured, or else estimated from the typical errors.
    pub fn tail_or_estimate(&self, typical_stride_errors_m: [f64; 4]) -> Tail {
        self.tail.unwrap_or_else(|| Tail {
            error_m: self.error_m * TAIL_PER_TYPICAL,
            twist_m: self.twist_m * TAIL_PER_TYPICAL,
            bend_m: self.bend_m * TAIL_PER_TYPICAL,
            stride_errors_m: typical_stride_errors_m.map(|error_m| error_m * TAIL_PER_TYPICAL),
        })
    }
}

impl Manifest {
    /// With no levels and no heights.
    pub fn blank(shape: Shape, size: UVec2) -> Self {
        Self {
            shape,
            size,
            height_range_m: [f64::INFINITY, f64::NEG_INFINITY],
            height_origin_m: 0.0,
            base_level: 0,
            levels: Vec::new(),
            stride_errors_m: [0.0; 4],
            georef: None,
            globe_georef: None,
            body_radius_m: None,
            datum: None,
            notes: Vec::new(),
            sources: Vec::new(),
            settings: serde_json::Value::Null,
            rasters: Vec::new(),
            layers: Vec::new(),
            void_coverage: 0,
            credits: Vec::new(),
            sealed_s: None,
        }
    }

    /// For a store that may be passed on: its sources keep their names, and lose their folders.
    pub fn published(mut self) -> Self {
        self.sources.retain(|file| file.bytes.is_some());
        for file in &mut self.sources {
            file.path = crate::scene::file_name_of(&file.path).into();
        }
        self
    }

    pub fn locator(&self) -> Locator<'_> {
        Locator { shape: self.shape, size: self.size, georef: self.georef.as_ref() }
    }

    /// Where the source's samples lie. On a plane, row 0 is in the south.
    pub fn source_grid(&self) -> Georef {
        if let Some(georef) = self.georef.as_ref().or(self.globe_georef.as_ref()) {
            return georef.clone();
        }
        if self.shape.is_globe() {
            return Georef::whole_globe(UVec2::new(2, 1) * ((CELLS as u32 * 2) << self.base_level), -180.0);
        }
        Georef::from_first_sample(DVec2::ZERO, self.locator().spacing_m(), self.size, Crs::Local)
    }

    /// `None` for a plane that lies on no body.
    pub fn ellipsoid(&self) -> Option<Ellipsoid> {
        Ellipsoid::of(&self.source_grid(), self.body_radius_m)
    }

    pub fn deepest_level(&self) -> u8 {
        self.levels.len() as u8 - 1
    }

    /// The longer side of a cell of a tile level.
    pub fn cell_size_m(&self, tile_level: i32) -> f64 {
        self.shape.root_size_m().max_element() / CELLS as f64 * 0.5f64.powi(tile_level)
    }

    /// Holds a manifest from a file to what the rest of the program takes for granted.
    pub fn check(&self) -> Result<()> {
        ensure!((1..=usize::from(MAX_TILE_LEVEL) + 1).contains(&self.levels.len()), "it has no levels, or too many");
        ensure!(self.base_level <= self.deepest_level(), "its base level is missing");
        let size = self.shape.root_size_m();
        ensure!(size.min_element() > 1e-6 && size.max_element() < 1e15, "its size is impossible");
        let extent = self.shape.extent_uv();
        ensure!(extent.min_element() > 1e-8 && extent.max_element() <= 1.0, "its extent is impossible");
        let is_possible = |grid: &Georef| grid.size.min_element() > 0 && grid.sample_to_crs.inverse().is_finite();
        ensure!(self.georef.iter().chain(&self.globe_georef).all(is_possible), "its georeferencing is impossible");
        for raster in &self.rasters {
            let sizes = std::iter::once(raster.size).chain(raster.regridded.as_ref().map(|(size, _)| *size));
            let fits = |size: UVec2| size.min_element() > 0 && u64::from(size.max_element()) <= MAX_SIDE_ON_DEMAND;
            let has_level = raster.level <= self.deepest_level() && raster.root_samples.min_element() > 0.0;
            let is_placed = raster.georef.iter().all(is_possible) && raster.extent[0].cmplt(raster.extent[1]).all();
            ensure!(sizes.into_iter().all(fits) && has_level && is_placed, "its rasters are impossible");
        }
        let has_levels = |layer: &LayerFacts| layer.deepest_level <= MAX_TILE_LEVEL && layer.tile_count < 1 << 40;
        ensure!(
            self.layers.len() <= MAX_LAYERS as usize && self.layers.iter().all(has_levels),
            "its layers are impossible"
        );
        let [low_m, high_m] = self.height_range_m;
        let heights_m = [low_m, high_m, self.height_origin_m];
        ensure!(low_m <= high_m && heights_m.iter().all(|height| height.abs() < 1e12), "its heights are impossible");

        let mut lengths_m = self.stride_errors_m.to_vec();
        for level in &self.levels {
            lengths_m.extend([level.step_m, level.error_m, level.max_error_m, level.twist_m, level.bend_m]);
            lengths_m.extend(level.relief_m.map(f64::from));
            if let Some(tail) = level.tail {
                lengths_m.extend([tail.error_m, tail.twist_m, tail.bend_m]);
                lengths_m.extend(tail.stride_errors_m);
            }
        }
        ensure!(lengths_m.iter().all(|length| (0.0..1e12).contains(length)), "its measurements are impossible");
        Ok(())
    }
}
