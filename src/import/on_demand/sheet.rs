//! A raster at every scale: its own overviews, and below those more that are averaged as they are needed.

use std::sync::Arc;

use anyhow::Result;
use glam::{DVec2, DVec4, UVec2};

use super::blocks::{Block, Held, Texels, Tiling, color_of, value_of};
use crate::cancel::Token;
use crate::error::refuse;
use crate::geo::Georef;
use crate::import::fill::position_of;
use crate::import::memo::Memo;
use crate::import::raster::{Raster, Reader, Storage};
use crate::import::sample_box::SampleBox;
use crate::net::CONNECTIONS_PER_HOST;
use crate::scene::Interpolation;

/// For the blocks that were read, and for those that were averaged, which cost far more to make again.
const READ_BYTES: usize = 48 << 20;
const AVERAGED_BYTES: usize = 160 << 20;
/// A first view needs all of the coarsest level that a server has.
const MOST_SAMPLES_FETCHED_WHOLE: f64 = (1 << 26) as f64;
/// Where the level that is wanted changes across a tile, two are mixed over this share of a level.
const BLEND_BAND: f64 = 0.1;
const NEGLIGIBLE_SHARE: f64 = 1e-9;

/// What a coarser level is asked to make up for.
#[derive(Clone, Copy, PartialEq)]
pub enum Fill {
    Nothing,
    AbsentBlocks,
    /// Also voids, which so become a smooth guess.
    Everything,
}

#[derive(Clone, Copy)]
pub struct Sampling {
    pub fill: Fill,
    /// Of the full grid. Coarser levels are always linear.
    pub interpolation: Interpolation,
}

struct Level {
    tiling: Tiling,
    /// A position on the full grid, times the first and plus the second, is one on this level.
    scale: DVec2,
    shift: DVec2,
}

pub struct Sheet {
    pub raster: Raster,
    /// No data lies outside.
    pub extent: SampleBox,
    pub is_remote: bool,
    /// Finest first, down to a single sample.
    levels: Vec<Level>,
    /// A colour with this in every channel is transparent.
    transparent: Option<f32>,
    read: Memo<(usize, UVec2), Block>,
    averaged: Memo<(usize, UVec2), Block>,
}

/// A position whose sample is not complete yet.
struct Open {
    index: usize,
    wanted_level: f64,
    share_left: f64,
}

impl Sheet {
    pub fn new(mut raster: Raster, is_remote: bool, nodata: Option<f64>) -> Result<Self> {
        raster.nodata.extend(nodata.filter(|_| raster.channels == 1));
        let usual = Storage::default();
        let storage = raster.storage.as_ref().unwrap_or(&usual);
        let extent = storage.bounds.unwrap_or(raster.cells());
        let levels = levels_of(&raster, storage);
        let coarsest_samples = extent.area() * levels[storage.overviews.len()].scale.element_product();
        if is_remote && coarsest_samples > MOST_SAMPLES_FETCHED_WHOLE {
            refuse!(
                "{} has no coarse overview, so a first view would fetch {coarsest_samples:.0} samples; \
                 serve one COG (gdal_translate -of COG), or give a service its bounds",
                raster.name
            );
        }
        let block_bytes = size_of::<f32>() * storage.block_side.pow(2) as usize;
        let read = Memo::new(READ_BYTES / block_bytes);
        let averaged = Memo::new(AVERAGED_BYTES / block_bytes);
        let transparent = nodata.map(|nodata| nodata as f32);
        Ok(Self { raster, extent, is_remote, levels, transparent, read, averaged })
    }

    pub fn holds_values(&self) -> bool {
        self.raster.channels == 1
    }

    /// The coarsest level whose samples lie at most √2 cells apart, for cells so many samples wide. It is negative
    /// where the full grid is coarser than that.
    pub fn level_for(&self, cell_samples: f64) -> f64 {
        let widest = cell_samples * std::f64::consts::SQRT_2;
        let fine_enough = self.levels.iter().take_while(|level| level.scale.max_element() * widest >= 1.0).count();
        if fine_enough == 0 { widest.log2().floor() } else { fine_enough as f64 - 1.0 }
    }

    /// As [`Mix::sum`](super::blocks::Mix::sum), at positions on the full grid. A NaN position gives nothing.
    pub fn sample(&self, positions: &[DVec2], level_at: impl Fn(DVec2) -> f64, how: Sampling) -> Result<Vec<DVec4>> {
        let coarsest = self.levels.len() - 1;
        let mut sums = vec![DVec4::ZERO; positions.len()];
        let mut open = Vec::with_capacity(positions.len());
        for (index, &position) in positions.iter().enumerate().filter(|(_, position)| !position.is_nan()) {
            open.push(Open { index, wanted_level: level_at(position).min(coarsest as f64), share_left: 1.0 });
        }
        let finest_wanted = open.iter().map(|each| each.wanted_level as usize).min().unwrap_or(coarsest);
        for (number, level) in self.levels.iter().enumerate().skip(finest_wanted) {
            let next_number = (number + 1) as f64;
            let is_due = |each: &Open| each.wanted_level < next_number;
            let due = open.iter().filter(|each| is_due(each));
            let on_level: Vec<DVec2> = due.map(|each| positions[each.index] * level.scale + level.shift).collect();
            let interpolation = if number == 0 { how.interpolation } else { Interpolation::Linear };
            let mut held = self.hold(number, &on_level, interpolation)?;
            for (each, position) in open.iter_mut().filter(|each| is_due(each)).zip(on_level) {
                let mix = held.mix(position, interpolation);
                let share = each.share_left * ((next_number - each.wanted_level) * BLEND_BAND.recip()).min(1.0);
                let unsettled = match how.fill {
                    Fill::Nothing => 0.0,
                    Fill::AbsentBlocks => mix.absent,
                    Fill::Everything => 1.0 - mix.sum.w,
                };
                sums[each.index] += mix.sum * share;
                each.share_left -= share * (1.0 - unsettled);
            }
            open.retain(|each| each.share_left > NEGLIGIBLE_SHARE);
        }
        Ok(sums)
    }

    fn hold(&self, level: usize, positions: &[DVec2], interpolation: Interpolation) -> Result<Held> {
        let tiling = self.levels[level].tiling;
        let keys = tiling.keys_for(positions, interpolation);
        if self.is_remote && self.raster.level(level).is_some() {
            self.fetch_together(level, &keys)?;
        }
        let blocks = keys.iter().map(|&key| self.block(level, key)).collect::<Result<_>>()?;
        Ok(Held::new(tiling, keys, blocks))
    }

    /// So that a tile waits for one round trip, not for one after another.
    fn fetch_together(&self, level: usize, keys: &[UVec2]) -> Result<()> {
        let missing: Vec<UVec2> = keys.iter().copied().filter(|&key| !self.read.has(&(level, key))).collect();
        if missing.len() < 2 {
            return Ok(());
        }
        let token = Token::current();
        let fetch = &|share: &[UVec2]| {
            token.adopt();
            share.iter().try_for_each(|&key| self.block(level, key).map(drop))
        };
        std::thread::scope(|scope| {
            let shares = missing.chunks(missing.len().div_ceil(CONNECTIONS_PER_HOST));
            let spawn =
                |share| std::thread::Builder::new().name("fetch".to_owned()).spawn_scoped(scope, move || fetch(share));
            let threads = shares.map(spawn).collect::<Result<Vec<_>, _>>()?;
            let join = |thread: std::thread::ScopedJoinHandle<_>| thread.join();
            threads
                .into_iter()
                .map(join)
                .try_for_each(|ended| ended.unwrap_or_else(|bug| std::panic::resume_unwind(bug)))
        })
    }

    fn block(&self, level: usize, key: UVec2) -> Result<Arc<Block>> {
        let Level { tiling, scale, shift } = self.levels[level];
        let (corner, size) = tiling.window(key);
        let cells = SampleBox::of_size(size).moved(corner.as_dvec2()).grown(0.5);
        let extent = SampleBox { low: self.extent.low * scale + shift, high: self.extent.high * scale + shift };
        let with = |texels| Block { columns: size.x, texels };
        // Bounds that run along a block's edge leave it out.
        if cells.intersection(extent).is_none_or(|common| common.extent().min_element() < 1e-3 * scale.x) {
            return Ok(Arc::new(with(Texels::Absent)));
        }
        match self.raster.level(level) {
            Some((_, reader)) => self.read.get((level, key), || self.read_block(reader, corner, size).map(with)),
            None => self.averaged.get((level, key), || self.average_block(level, corner, size).map(with)),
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
        let premultiplied = |[red, green, blue, alpha]: [f32; 4]| {
            if self.transparent.is_some_and(|marker| [red, green, blue] == [marker; 3]) {
                return [0; 4];
            }
            [red * scale, green * scale, blue * scale, 255.0].map(|channel| (channel.min(255.0) * alpha + 0.5) as u8)
        };
        Ok(Texels::Colors(reader.read_colors(corner, size)?.into_iter().map(premultiplied).collect()))
    }

    /// Each sample lies amid four of the level before.
    fn average_block(&self, level: usize, corner: UVec2, size: UVec2) -> Result<Texels> {
        let stretch = self.levels[level - 1].tiling.size.as_dvec2() / self.levels[level].tiling.size.as_dvec2();
        let on_finer = |index| ((corner + position_of(index, size)).as_dvec2() + 0.5) * stretch - 0.5;
        let positions: Vec<DVec2> = (0..size.element_product() as usize).map(on_finer).collect();
        let mut held = self.hold(level - 1, &positions, Interpolation::Linear)?;
        let sums = positions.into_iter().map(|position| held.mix(position, Interpolation::Linear).sum);
        Ok(if self.holds_values() {
            Texels::Values(sums.map(value_of).collect())
        } else {
            Texels::Colors(sums.map(color_of).collect())
        })
    }
}

fn levels_of(raster: &Raster, storage: &Storage) -> Vec<Level> {
    let wraps = raster.georef.as_ref().and_then(Georef::columns_per_turn) == Some(raster.size.x);
    let tiling = |size| Tiling { size, block_bits: storage.block_side.ilog2(), wraps };
    let mut levels = Vec::new();
    for size in std::iter::once(raster.size).chain(storage.overviews.iter().map(|overview| overview.size)) {
        let level = if storage.on_corners {
            let scale = (size - 1).as_dvec2() / (raster.size - 1).as_dvec2();
            Level { tiling: tiling(size), scale, shift: DVec2::ZERO }
        } else {
            let scale = size.as_dvec2() / raster.size.as_dvec2();
            Level { tiling: tiling(size), scale, shift: 0.5 * scale - 0.5 }
        };
        levels.push(level);
    }
    while let Some(finer) = levels.last().filter(|finer| finer.tiling.size != UVec2::ONE) {
        let size = (finer.tiling.size + 1) / 2;
        let ratio = size.as_dvec2() / finer.tiling.size.as_dvec2();
        levels.push(Level {
            tiling: tiling(size),
            scale: finer.scale * ratio,
            shift: (finer.shift + 0.5) * ratio - 0.5,
        });
    }
    levels
}
