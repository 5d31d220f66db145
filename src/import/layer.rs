//! A raster placed on the terrain, and resampled into tiles.
//!
//! A sample's value depends on its place alone, never on the tile that asks, so shared samples are identical.

use std::sync::Arc;

use anyhow::Result;
use glam::{DVec2, IVec2, UVec2, Vec2};

use super::blend::{self, Blend};
use super::fill::Grid;
use super::memo::Memo;
use super::placement::Placement;
use super::raster::Raster;
use super::sample_box::SampleBox;
use super::survey::Survey;
use crate::geo::{Node, Shape};
use crate::scene::Interpolation;

const BLOCK_BITS: i32 = 8;
/// A block has one sample before it and two after, so that a cubic's samples lie in one block.
const BLOCK_SIDE: usize = (1 << BLOCK_BITS) + 3;
const BLOCK_CACHE_BYTES: usize = 200 << 20;
/// Data this far round a block shapes the filling of its voids.
const FILL_MARGIN: usize = 31;
const FILL_HALVINGS: u32 = 3;

/// A square of a raster with its voids filled, for each channel.
type Block = Vec<Vec<f32>>;

pub struct Layer {
    pub raster: Raster,
    pub survey: Survey,
    pub placement: Placement,
    /// The first tile level that is as fine as the raster.
    pub level: u8,
    pub blend: Blend,
    blocks: Memo<IVec2, Block>,
}

/// A layer's values at some positions.
pub struct Resampled {
    /// NaN where an overlay has no weight.
    pub channels: Vec<Vec<f32>>,
    /// For an overlay its feathered weight; for the ground, whether there is data.
    pub weights: Vec<f32>,
}

impl Layer {
    pub fn new(raster: Raster, survey: Survey, placement: Placement, level: u8, blend: Blend) -> Self {
        let block_bytes = BLOCK_SIDE * BLOCK_SIDE * size_of::<f32>() * raster.channels;
        let blocks = Memo::new(BLOCK_CACHE_BYTES / block_bytes);
        Self { raster, survey, placement, level, blend, blocks }
    }

    pub fn release_memory(&self) {
        self.blocks.clear();
    }

    /// Adds to every height.
    pub fn raise(&mut self, by_m: f64) {
        self.raster.offset += by_m;
        self.survey.raise(by_m as f32);
        self.blocks.clear();
    }

    /// False only if the tile and its apron hold none of the layer.
    pub fn may_touch(&self, shape: &Shape, node: Node) -> Result<bool> {
        let bends = !matches!(self.placement, Placement::Affine(_));
        // Tiles this large bend too much in a map's coordinates to be bounded by a few points.
        if self.blend == Blend::Ground || bends && node.level < 3 {
            return Ok(true);
        }
        // The points reach 2% past each edge, and so past the apron.
        let shares = SampleBox { low: DVec2::splat(-0.02), high: DVec2::splat(1.02) }.points(if bends { 9 } else { 2 });
        let found = self.placement.locate(shape, shares.map(|share| node.point(share)))?;
        let Some(bounds) = SampleBox::around(&found) else { return Ok(false) };
        // The tile may bulge between the points.
        let bounds = bounds.grown_by(bounds.extent() * 0.05);
        Ok(match &self.blend {
            Blend::Island { boxes } => !blend::boxes_reaching(boxes, bounds).is_empty(),
            _ => self.survey.has_data_in(bounds),
        })
    }

    /// The layer's part of a tile.
    pub fn resample(&self, shape: &Shape, node: Node, interpolation: Interpolation) -> Result<Resampled> {
        self.sample(&self.placement.locate_tile(shape, node)?, interpolation)
    }

    /// `positions` are columns and rows of the raster.
    pub fn sample(&self, positions: &[DVec2], interpolation: Interpolation) -> Result<Resampled> {
        let is_overlay = self.blend != Blend::Ground;
        let weights = self.blend.weights(&self.raster, &self.survey, positions);
        let mut channels = vec![vec![f32::NAN; positions.len()]; self.raster.channels];
        let mut block_key = IVec2::MIN;
        let mut block = Arc::default();
        let limit = self.raster.size.as_dvec2();
        for (index, position) in positions.iter().enumerate() {
            if is_overlay && weights[index] == 0.0 {
                continue;
            }
            // Shifted to be positive, where truncation is `floor` without a call.
            let shifted = position.clamp(DVec2::NEG_ONE, limit) + 1.0;
            let cell = shifted.as_ivec2();
            let share = (shifted - cell.as_dvec2()).as_vec2();
            if cell >> BLOCK_BITS != block_key {
                block_key = cell >> BLOCK_BITS;
                block = self.blocks.get(block_key, || self.read_block(block_key))?;
            }
            let within = (cell - (block_key << BLOCK_BITS)).as_usizevec2();
            for (channel, values) in channels.iter_mut().zip(block.iter()) {
                let near = &values[within.y * BLOCK_SIDE + within.x..][..3 * BLOCK_SIDE + 4];
                channel[index] = match interpolation {
                    Interpolation::Linear => bilinear(near, share),
                    Interpolation::Cubic => bicubic(near, share),
                };
            }
        }
        Ok(Resampled { channels, weights })
    }

    fn read_block(&self, key: IVec2) -> Result<Block> {
        // One for the shift in `sample`, one for the cubic's reach.
        let corner = (key << BLOCK_BITS) - 2;
        (0..self.raster.channels).map(|channel| self.read_filled(channel, corner)).collect()
    }

    fn read_filled(&self, channel: usize, corner: IVec2) -> Result<Vec<f32>> {
        let values = self.raster.read_padded(channel, corner, UVec2::splat(BLOCK_SIDE as u32))?;
        // Unlike `any`, a fold vectorises.
        let has_voids = values.iter().fold(false, |found, value| found | value.is_nan());
        if !has_voids {
            return Ok(values);
        }
        let wide_corner = corner - FILL_MARGIN as i32;
        let wide_side = BLOCK_SIDE + 2 * FILL_MARGIN;
        let size = UVec2::splat(wide_side as u32);
        let mut wide = Grid { size, values: self.raster.read_padded(channel, wide_corner, size)? };
        wide.fill(FILL_HALVINGS, &|at| self.survey.guess(channel, wide_corner.as_dvec2() + at.as_dvec2()));
        let rows = wide.values.chunks_exact(wide_side).skip(FILL_MARGIN).take(BLOCK_SIDE);
        Ok(rows.flat_map(|row| &row[FILL_MARGIN..][..BLOCK_SIDE]).copied().collect())
    }
}

/// `near` starts at the first of the 4 x 4 samples of a block around the cell.
#[inline(always)]
fn bilinear(near: &[f32], share: Vec2) -> f32 {
    let along_row = |first: usize| near[first] + (near[first + 1] - near[first]) * share.x;
    let this_row = along_row(BLOCK_SIDE + 1);
    let next_row = along_row(2 * BLOCK_SIDE + 1);
    this_row + (next_row - this_row) * share.y
}

#[inline(always)]
fn bicubic(near: &[f32], share: Vec2) -> f32 {
    let along_row = |row: usize| {
        let first = row * BLOCK_SIDE;
        catmull_rom([near[first], near[first + 1], near[first + 2], near[first + 3]], share.x)
    };
    catmull_rom([along_row(0), along_row(1), along_row(2), along_row(3)], share.y)
}

/// The curve through four even samples, `t` of the way from the second to the third.
fn catmull_rom([before, start, end, after]: [f32; 4], t: f32) -> f32 {
    // Differences keep their precision where the heights are large.
    let before = before - start;
    let end = end - start;
    let after = after - start;
    start + 0.5 * t * (end - before + t * (2.0 * before + 4.0 * end - after + t * (after - before - 3.0 * end)))
}
