//! A raster at every scale: its own overviews, and below those more that are averaged as they are needed.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use glam::{DVec2, UVec2, Vec4};

use super::blocks::{LevelReader, Texels, Tiling, color_of, value_of};
use crate::formats::net::CONNECTIONS_PER_HOST;
use crate::formats::{Raster, Reader, Storage};
use crate::geo::{Georef, SampleBox, position_of};
use crate::scene::Interpolation;
use crate::support::cancel::side_by_side;
use crate::support::{Memo, is_unavailable, refuse};

/// For the blocks that were averaged, which cost far more to make again than those that were read.
const AVERAGED_BYTES: usize = 160 << 20;
/// What a block is counted as beside its texels, so that tiny ones have a limit too.
const BYTES_BESIDE_TEXELS: usize = 256;
const MOST_FAILURES_KEPT: usize = 4096;
/// A first view needs all of the coarsest level that a server has.
const MOST_SAMPLES_FETCHED_WHOLE: f64 = (1 << 26) as f64;
/// Where the level that is wanted changes across a tile, two are mixed over this share of a level.
const BLEND_BAND: f64 = 0.1;
const NEGLIGIBLE_SHARE: f32 = 1e-6;

/// A pyramid's number, a level, and a block's column and row.
type BlockKey = (u64, usize, UVec2);

/// The blocks of all the rasters of a stack, within one budget.
pub struct BlockCache {
    read: Memo<BlockKey, Texels>,
    averaged: Memo<BlockKey, Texels>,
    /// Why each block that failed could not be fetched.
    failed: Memo<BlockKey, String>,
}

impl BlockCache {
    pub fn new(read_bytes: usize) -> Arc<Self> {
        let failed = Memo::new(MOST_FAILURES_KEPT);
        Arc::new(Self { read: Memo::new(read_bytes), averaged: Memo::new(AVERAGED_BYTES), failed })
    }

    pub fn clear(&self) {
        self.read.clear();
        self.averaged.clear();
    }
}

#[derive(Clone, Copy)]
pub struct Sampling<'a> {
    /// Of the full grid. Coarser levels are always linear.
    pub interpolation: Interpolation,
    /// Coarser levels make up for voids as far as this one. They make up for absent blocks in any case.
    pub last_fill_level: usize,
    /// With this, a block whose server fails counts as absent, and the first such failure is noted here.
    pub failure: Option<&'a OnceLock<String>>,
}

impl Sampling<'_> {
    /// Fills nothing, and lets no failure pass.
    pub const PLAIN: Self = Self { interpolation: Interpolation::Linear, last_fill_level: 0, failure: None };
}

#[derive(Clone, Copy)]
pub struct PyramidLevel {
    pub tiling: Tiling,
    /// A position on the full grid, times the first and plus the second, is one on this level.
    pub scale: DVec2,
    pub shift: DVec2,
}

pub struct RasterPyramid {
    pub raster: Raster,
    /// No data lies outside.
    pub extent: SampleBox,
    pub is_remote: bool,
    /// Finest first, down to a single sample.
    pub levels: Vec<PyramidLevel>,
    number: u64,
    cache: Arc<BlockCache>,
}

/// A position whose sample is not complete yet.
#[derive(Clone, Copy)]
struct Unsettled {
    index: usize,
    wanted_level: f64,
    share_left: f32,
}

impl RasterPyramid {
    pub fn new(raster: Raster, is_remote: bool, cache: &Arc<BlockCache>) -> Result<Arc<Self>> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let storage = raster.storage.clone().unwrap_or_default();
        let extent = storage.bounds.unwrap_or(raster.cells());
        let levels = levels_of(&raster, &storage);
        let coarsest_samples = extent.area() * levels[storage.overviews.len()].scale.element_product();
        let is_remote = is_remote && raster.storage.is_some();
        if is_remote && coarsest_samples > MOST_SAMPLES_FETCHED_WHOLE {
            refuse!(
                "{} has no coarse overview, so a first view would fetch {coarsest_samples:.0} samples; \
                 serve one COG (gdal_translate -of COG), or give a service its bounds",
                raster.name
            );
        }
        let number = COUNT.fetch_add(1, Ordering::Relaxed);
        Ok(Arc::new(Self { raster, extent, is_remote, levels, number, cache: cache.clone() }))
    }

    pub fn holds_values(&self) -> bool {
        self.raster.channels == 1
    }

    /// The levels below the full grid that its file or its service has.
    pub fn overview_count(&self) -> usize {
        self.raster.storage.as_ref().map_or(0, |storage| storage.overviews.len())
    }

    /// The coarsest level whose samples lie at most √2 cells apart, for cells so many samples wide. It is negative
    /// where the full grid is coarser than that.
    pub fn level_for(&self, cell_samples: f64) -> f64 {
        let widest = cell_samples * std::f64::consts::SQRT_2;
        let fine_enough = self.levels.iter().take_while(|level| level.scale.max_element() * widest >= 1.0).count();
        if fine_enough == 0 { widest.log2().floor() } else { fine_enough as f64 - 1.0 }
    }

    /// Interpolates the level that `level_at` gives for each position on the full grid. Each result is a
    /// [`Mix::sum`](super::blocks::Mix::sum), which is zero for a NaN position.
    pub fn sample(&self, positions: &[DVec2], level_at: impl Fn(DVec2) -> f64, how: Sampling) -> Result<Vec<Vec4>> {
        let coarsest = (self.levels.len() - 1) as f64;
        let wanted = || {
            let placed = positions.iter().enumerate().filter(|(_, position)| !position.x.is_nan());
            placed.map(|(index, &at)| Unsettled { index, wanted_level: level_at(at).min(coarsest), share_left: 1.0 })
        };
        let mut sums = vec![Vec4::ZERO; positions.len()];
        let Some(first) = wanted().map(|each| each.wanted_level as usize).min() else { return Ok(sums) };
        let mut unsettled = self.add_level(first, true, wanted, positions, &mut sums, how)?;
        for level in first + 1..self.levels.len() {
            let is_wanted = unsettled.iter().any(|each| each.wanted_level as usize == level);
            unsettled = self.add_level(level, is_wanted, || unsettled.iter().copied(), positions, &mut sums, how)?;
        }
        Ok(sums)
    }

    /// Linear on the full grid, for a local raster of values. It leaves NaN where [`RasterPyramid::sample`] is needed.
    pub fn plain_values(&self, positions: &[DVec2]) -> Result<Vec<f32>> {
        LevelReader::new(self.levels[0].tiling, &|key| self.block(0, key)).plain_values(positions)
    }

    /// Adds one level's share to the sums that it is due for, and returns those that are still unsettled.
    fn add_level<Samples: Iterator<Item = Unsettled>>(
        &self,
        level: usize,
        is_wanted: bool,
        samples: impl Fn() -> Samples,
        positions: &[DVec2],
        sums: &mut [Vec4],
        how: Sampling,
    ) -> Result<Vec<Unsettled>> {
        let PyramidLevel { tiling, scale, shift } = self.levels[level];
        let next_level = (level + 1) as f64;
        let interpolation = if level == 0 { how.interpolation } else { Interpolation::Linear };
        let on_level = |each: &Unsettled| positions[each.index] * scale + shift;
        let failed_now = Memo::new(usize::MAX);
        let load = |key| self.block_or_absence(level, key, is_wanted.then_some(&failed_now), how.failure);
        if self.is_remote && level <= self.overview_count() {
            let due = samples().filter(|each| each.wanted_level < next_level);
            self.fetch_together(level, tiling.keys_for(due.map(|each| on_level(&each)), interpolation), &load)?;
        }
        let mut reader = LevelReader::new(tiling, &load);
        let mut unsettled = Vec::new();
        for mut each in samples() {
            if each.wanted_level < next_level {
                let mix = reader.mix(on_level(&each), interpolation)?;
                let share = each.share_left * (((next_level - each.wanted_level) * BLEND_BAND.recip()) as f32).min(1.0);
                let lacking = if level < how.last_fill_level { 1.0 - mix.sum.w } else { mix.absent };
                sums[each.index] += mix.sum * share;
                each.share_left -= share * (1.0 - lacking);
            }
            if each.share_left > NEGLIGIBLE_SHARE {
                unsettled.push(each);
            }
        }
        Ok(unsettled)
    }

    /// A block that has failed is tried again only for the level that is wanted, and there once: `failed_now` lists
    /// those tries. Otherwise every tile would wait for each failing level above it.
    fn block_or_absence(
        &self,
        level: usize,
        key: UVec2,
        failed_now: Option<&Memo<UVec2, String>>,
        failure: Option<&OnceLock<String>>,
    ) -> Result<Arc<Texels>> {
        let Some(failure) = failure else { return self.block(level, key) };
        let cache_key = (self.number, level, key);
        let known = failed_now.map_or_else(|| self.cache.failed.peek(&cache_key), |failed| failed.peek(&key));
        let reason = match known {
            Some(reason) => reason.to_string(),
            None => match self.block(level, key) {
                Err(error) if is_unavailable(&error) => format!("{error:#}"),
                outcome => {
                    self.cache.failed.remove(&cache_key);
                    return outcome;
                }
            },
        };
        self.cache.failed.get(cache_key, || Ok(reason.clone()))?;
        failed_now.map(|failed| failed.get(key, || Ok(reason.clone()))).transpose()?;
        failure.get_or_init(|| reason);
        Ok(Arc::new(Texels::Absent))
    }

    /// Fetches blocks side by side, so that a tile waits for one round trip, not for one after another.
    fn fetch_together(
        &self,
        level: usize,
        mut keys: Vec<UVec2>,
        load: &(dyn Fn(UVec2) -> Result<Arc<Texels>> + Sync),
    ) -> Result<()> {
        keys.retain(|&key| self.cache.read.peek(&(self.number, level, key)).is_none());
        if keys.len() < 2 {
            return Ok(());
        }
        let shares: Vec<_> = keys.chunks(keys.len().div_ceil(CONNECTIONS_PER_HOST)).collect();
        side_by_side(&shares, |share| share.iter().try_for_each(|&key| load(key).map(drop))).map(drop)
    }

    fn block(&self, level: usize, key: UVec2) -> Result<Arc<Texels>> {
        let PyramidLevel { tiling, scale, shift } = self.levels[level];
        let (corner, size) = tiling.window(key);
        let cells = SampleBox::of_size(size).moved(corner.as_dvec2()).grown(0.5);
        let extent = SampleBox { low: self.extent.low * scale + shift, high: self.extent.high * scale + shift };
        // Bounds that run along a block's edge leave it out.
        if cells.intersection(extent).is_none_or(|common| common.extent().min_element() < 1e-3 * scale.x) {
            return Ok(Arc::new(Texels::Absent));
        }
        let cache_key = (self.number, level, key);
        let bytes = size_of::<f32>() * size.element_product() as usize + BYTES_BESIDE_TEXELS;
        match self.raster.level(level) {
            Some((_, reader)) => {
                self.cache.read.get_at_cost(cache_key, bytes, || self.read_block(reader, corner, size))
            }
            None => self.cache.averaged.get_at_cost(cache_key, bytes, || self.average_block(level, corner, size)),
        }
    }

    fn read_block(&self, reader: &dyn Reader, corner: UVec2, size: UVec2) -> Result<Texels> {
        if !reader.holds(corner)? {
            return Ok(Texels::Absent);
        }
        if self.holds_values() {
            return Ok(Texels::Values(self.raster.final_values(reader.read(0, corner, size)?)));
        }
        let scale = self.raster.scale as f32;
        let texel_of = |[red, green, blue, alpha]: [f32; 4]| {
            if self.raster.transparent_code == Some(red) && red == green && green == blue {
                return [0; 4];
            }
            [red * scale, green * scale, blue * scale, 255.0].map(|channel| (channel.min(255.0) * alpha + 0.5) as u8)
        };
        Ok(Texels::Colors(reader.read_colors(corner, size)?.into_iter().map(texel_of).collect()))
    }

    /// Each sample lies amid four of the level before.
    fn average_block(&self, level: usize, corner: UVec2, size: UVec2) -> Result<Texels> {
        let finer = self.levels[level - 1].tiling;
        let stretch = finer.size.as_dvec2() / self.levels[level].tiling.size.as_dvec2();
        let on_finer = |index| ((corner + position_of(index, size)).as_dvec2() + 0.5) * stretch - 0.5;
        let positions = || (0..size.element_product() as usize).map(on_finer);
        let load = |key| self.block(level - 1, key);
        if self.is_remote && level - 1 <= self.overview_count() {
            self.fetch_together(level - 1, finer.keys_for(positions(), Interpolation::Linear), &load)?;
        }
        let mut reader = LevelReader::new(finer, &load);
        let sums = positions().map(|position| Ok(reader.mix(position, Interpolation::Linear)?.sum));
        Ok(if self.holds_values() {
            Texels::Values(sums.map(|sum| sum.map(value_of)).collect::<Result<_>>()?)
        } else {
            Texels::Colors(sums.map(|sum| sum.map(color_of)).collect::<Result<_>>()?)
        })
    }
}

fn levels_of(raster: &Raster, storage: &Storage) -> Vec<PyramidLevel> {
    let wraps = raster.georef.as_ref().and_then(Georef::columns_per_turn) == Some(raster.size.x);
    let tiling = |size| Tiling { size, block_bits: storage.block_side.ilog2(), wraps };
    let mut levels = Vec::new();
    for size in std::iter::once(raster.size).chain(storage.overviews.iter().map(|overview| overview.size)) {
        let level = if storage.on_corners {
            let scale = (size - 1).as_dvec2() / (raster.size - 1).as_dvec2();
            PyramidLevel { tiling: tiling(size), scale, shift: DVec2::ZERO }
        } else {
            let scale = size.as_dvec2() / raster.size.as_dvec2();
            PyramidLevel { tiling: tiling(size), scale, shift: 0.5 * scale - 0.5 }
        };
        levels.push(level);
    }
    while let Some(finer) = levels.last().filter(|finer| finer.tiling.size != UVec2::ONE) {
        let size = (finer.tiling.size + 1) / 2;
        let ratio = size.as_dvec2() / finer.tiling.size.as_dvec2();
        let shift = (finer.shift + 0.5) * ratio - 0.5;
        levels.push(PyramidLevel { tiling: tiling(size), scale: finer.scale * ratio, shift });
    }
    levels
}
