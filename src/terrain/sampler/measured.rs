//! Heights as they were measured: from the finest raster that has data, with nothing filled, feathered or invented.

use std::sync::Arc;

use anyhow::Result;
use glam::{DVec2, DVec3};

use super::tile_heights::TileHeights;
use crate::formats::{FileGrid, Raster, Regridding};
use crate::geo::{FacePoint, Shape};
use crate::terrain::raster::{BlockCache, RasterPyramid, Sampling, value_of};
use crate::terrain::stack::{PlacedRaster, RasterIndex};
use crate::terrain::tile::MAX_TILE_LEVEL;
/// A position this close to a sample is that sample, but for the rounding of coordinates.
const SNAP: f64 = 1e-6;
/// Rasters are looked up for so many points at a time.
const POINTS_AT_A_TIME: usize = 4096;
/// A local raster of up to this many samples is read in full even for a rough answer.
const FEW_SAMPLES: f64 = (1 << 24) as f64;

#[derive(Clone)]
pub struct MeasuredRaster {
    pub placed: PlacedRaster,
    /// The samples that are read. They are those of `placed`, unless there is a `regridding` that leads to them.
    pub samples: Arc<RasterPyramid>,
    pub regridding: Option<Regridding>,
}

#[derive(Clone, Copy)]
pub struct MeasuredHeight {
    /// NaN where nothing was measured.
    pub height_m: f32,
    /// Which raster gave it, counting from 1 at the bottom. It is 0 for an old store's tiles, and for no height.
    pub raster: u32,
}

impl MeasuredHeight {
    pub const VOID: Self = Self { height_m: f32::NAN, raster: 0 };
}

pub struct MeasuredHeights {
    shape: Shape,
    /// From the bottom up.
    pub rasters: Vec<MeasuredRaster>,
    index: RasterIndex,
    /// A store of format 1 or 2 has only its tiles. They lie beneath the rasters.
    pub old_store: Option<TileHeights>,
}

impl MeasuredHeights {
    pub fn new(shape: Shape, old_store: Option<TileHeights>) -> Self {
        Self { shape, rasters: Vec::new(), index: RasterIndex::default(), old_store }
    }

    /// Puts a raster over the others, but beneath any that is notably finer.
    pub fn add(&mut self, placed: PlacedRaster, cache: &Arc<BlockCache>) -> Result<()> {
        let mut own = MeasuredRaster { samples: placed.pyramid.clone(), regridding: None, placed };
        if let Some(FileGrid { size, reader, regridding }) = own.placed.raster().file_grid.clone() {
            let in_file = Raster { size, reader, georef: None, storage: None, ..own.placed.raster().clone() };
            own.samples = RasterPyramid::new(in_file, false, cache)?;
            own.regridding = Some(regridding);
        }
        let finer = self.rasters.iter().position(|other| own.placed.is_coarser_than(&other.placed));
        self.rasters.insert(finer.unwrap_or(self.rasters.len()), own);
        self.index = RasterIndex::of(self.rasters.iter().map(|each| each.placed.reach));
        Ok(())
    }

    /// At coordinates that lie on the terrain, bilinear between samples. NaN where the nearest sample is a void.
    pub fn at(&self, coordinates: &[DVec2]) -> Result<Vec<MeasuredHeight>> {
        self.read(coordinates, 0.0)
    }

    /// The same, except that a large raster may answer from an overview whose samples lie up to `spacing_m` apart.
    pub fn roughly_at(&self, coordinates: &[DVec2], spacing_m: f64) -> Result<Vec<f32>> {
        Ok(self.read(coordinates, spacing_m)?.into_iter().map(|measured| measured.height_m).collect())
    }

    fn read(&self, coordinates: &[DVec2], spacing_m: f64) -> Result<Vec<MeasuredHeight>> {
        let mut all = vec![MeasuredHeight::VOID; coordinates.len()];
        for (places, found) in coordinates.chunks(POINTS_AT_A_TIME).zip(all.chunks_mut(POINTS_AT_A_TIME)) {
            let in_world: Vec<DVec3> = places.iter().map(|&place| self.shape.plain_point(place)).collect();
            for index in self.index.around(&in_world).into_iter().rev() {
                let raster = &self.rasters[index];
                let reach = raster.placed.reach;
                let is_open =
                    |&at: &usize| found[at].height_m.is_nan() && in_world[at].distance(reach.centre) <= reach.radius_m;
                let open: Vec<usize> = (0..places.len()).filter(is_open).collect();
                let found_m = raster.heights_m(open.iter().map(|&at| self.shape.locate(places[at])), spacing_m)?;
                for (at, height_m) in open.into_iter().zip(found_m).filter(|(_, height_m)| !height_m.is_nan()) {
                    found[at] = MeasuredHeight { height_m, raster: index as u32 + 1 };
                }
            }
        }
        let Some(tiles) = &self.old_store else { return Ok(all) };
        for (&place, found) in coordinates.iter().zip(&mut all).filter(|(_, found)| found.height_m.is_nan()) {
            let point = self.shape.locate(place);
            if tiles.has_data_at(point)? {
                found.height_m = tiles.height_m(point, MAX_TILE_LEVEL)? as f32;
            }
        }
        Ok(all)
    }
}

impl MeasuredRaster {
    /// Columns and rows among `samples`. NaN off the raster.
    pub fn positions_of(&self, mut on_grid: Vec<DVec2>) -> Vec<DVec2> {
        let snapped = |along: f64| if (along - along.round()).abs() < SNAP { along.round() } else { along };
        for position in &mut on_grid {
            let in_file = self.regridding.as_ref().map_or(*position, |regridding| regridding.to_file(*position));
            *position = if self.placed.inside_by(*position) < -SNAP { DVec2::NAN } else { in_file.map(snapped) };
        }
        on_grid
    }

    fn heights_m(&self, points: impl Iterator<Item = FacePoint>, spacing_m: f64) -> Result<Vec<f32>> {
        let samples = &self.samples;
        let positions = self.positions_of(self.placed.placement.locate(&self.placed.shape, points)?);
        let is_large = samples.is_remote || samples.extent.area() > FEW_SAMPLES;
        let coarsest_level = if is_large { samples.overview_count() as f64 } else { 0.0 };
        let level = samples.level_for(spacing_m / self.placed.spacing_m()).clamp(0.0, coarsest_level);
        let sums = samples.sample(&positions, |_| level, Sampling::PLAIN)?;
        let mut heights_m: Vec<f32> = sums.iter().map(|&sum| value_of(sum) + self.placed.offset_m).collect();

        let beside_voids: Vec<usize> = (0..sums.len()).filter(|&at| sums[at].w > 0.0 && sums[at].w < 1.0).collect();
        let nearest: Vec<DVec2> = beside_voids.iter().map(|&at| positions[at].round()).collect();
        for (at, of_nearest) in beside_voids.into_iter().zip(samples.sample(&nearest, |_| level, Sampling::PLAIN)?) {
            if of_nearest.w < 0.5 {
                heights_m[at] = f32::NAN;
            }
        }
        Ok(heights_m)
    }
}
