//! Square blocks of one level of a raster, and interpolation across their borders.

use std::sync::Arc;

use glam::{DVec2, DVec4, IVec2, UVec2};

use crate::scene::Interpolation;

pub enum Texels {
    /// The source lacks the block, so a coarser level stands in.
    Absent,
    /// NaN for a void.
    Values(Vec<f32>),
    /// sRGB, premultiplied by alpha.
    Colors(Vec<[u8; 4]>),
}

pub struct Block {
    pub columns: u32,
    pub texels: Texels,
}

/// How one level is cut into blocks.
#[derive(Clone, Copy)]
pub struct Tiling {
    pub size: UVec2,
    pub block_bits: u32,
    /// Whether its first column follows its last.
    pub wraps: bool,
}

impl Tiling {
    /// The corner and size of a block.
    pub fn window(self, key: UVec2) -> (UVec2, UVec2) {
        let corner = key << self.block_bits;
        (corner, (self.size - corner).min(UVec2::splat(1 << self.block_bits)))
    }

    /// The sample that stands for one off the grid.
    #[inline]
    fn inside(self, mut at: IVec2) -> UVec2 {
        let size = self.size.as_ivec2();
        if self.wraps && !(0..size.x).contains(&at.x) {
            at.x = at.x.rem_euclid(size.x);
        }
        at.clamp(IVec2::ZERO, size - 1).as_uvec2()
    }

    /// The sample at or before a position, and the share of the way to the next.
    #[inline]
    fn cell_of(self, position: DVec2) -> (IVec2, DVec2) {
        // Shifted to be positive, where truncation is `floor` without a call.
        let shifted = position.clamp(DVec2::NEG_ONE, self.size.as_dvec2()) + 1.0;
        let cell = shifted.as_ivec2();
        (cell - 1, shifted - cell.as_dvec2())
    }

    /// The blocks that interpolating at the positions reads.
    pub fn keys_for(self, positions: &[DVec2], interpolation: Interpolation) -> Vec<UVec2> {
        let margin = i32::from(interpolation == Interpolation::Cubic);
        let mut keys = Vec::new();
        let mut last_corners = None;
        for &position in positions {
            let (cell, _) = self.cell_of(position);
            let first = self.inside(cell - margin) >> self.block_bits;
            let last = self.inside(cell + 1 + margin) >> self.block_bits;
            if last_corners == Some([first, last]) {
                continue;
            }
            last_corners = Some([first, last]);
            // The final block of a row may be one sample wide, and so lie between the two.
            let between = [self.inside(cell) >> self.block_bits, self.inside(cell + 1) >> self.block_bits];
            for x in [first.x, between[0].x, between[1].x, last.x] {
                for key in [UVec2::new(x, first.y), UVec2::new(x, last.y)] {
                    if !keys.contains(&key) {
                        keys.push(key);
                    }
                }
            }
        }
        keys
    }
}

/// An interpolated sample.
#[derive(Clone, Copy, Default)]
pub struct Mix {
    /// Premultiplied by its `w`, the share that is data. A value is in `x`, and colours run to 255.
    pub sum: DVec4,
    /// The share that lies in absent blocks.
    pub absent: f64,
}

/// The blocks for some positions, held so that reading them takes no lock.
pub struct Held {
    tiling: Tiling,
    keys: Vec<UVec2>,
    blocks: Vec<Arc<Block>>,
    last_used: usize,
}

impl Held {
    pub fn new(tiling: Tiling, keys: Vec<UVec2>, blocks: Vec<Arc<Block>>) -> Self {
        Self { tiling, keys, blocks, last_used: 0 }
    }

    /// Beside a void, it is linear whatever is asked.
    #[inline]
    pub fn mix(&mut self, position: DVec2, interpolation: Interpolation) -> Mix {
        let (cell, share) = self.tiling.cell_of(position);
        if interpolation == Interpolation::Cubic
            && let Some(sum) = self.cubic(cell, share)
        {
            return Mix { sum, absent: 0.0 };
        }
        let mut mix = Mix::default();
        for (y, row_weight) in [(0, 1.0 - share.y), (1, share.y)] {
            for (x, column_weight) in [(0, 1.0 - share.x), (1, share.x)] {
                match self.texel(cell + IVec2::new(x, y)) {
                    Some(texel) => mix.sum += texel * (row_weight * column_weight),
                    None => mix.absent += row_weight * column_weight,
                }
            }
        }
        mix
    }

    fn cubic(&mut self, cell: IVec2, share: DVec2) -> Option<DVec4> {
        let column_weights = catmull_rom_weights(share.x);
        let mut sum = DVec4::ZERO;
        for (y, row_weight) in (-1..).zip(catmull_rom_weights(share.y)) {
            for (x, column_weight) in (-1..).zip(column_weights) {
                let texel = self.texel(cell + IVec2::new(x, y)).filter(|texel| texel.w == 1.0)?;
                sum += texel * (row_weight * column_weight);
            }
        }
        Some(sum)
    }

    /// `None` in an absent block.
    #[inline]
    fn texel(&mut self, at: IVec2) -> Option<DVec4> {
        let at = self.tiling.inside(at);
        let key = at >> self.tiling.block_bits;
        if self.keys[self.last_used] != key {
            self.last_used = self.keys.iter().position(|&held| held == key).expect("`keys_for` listed it");
        }
        let block = &self.blocks[self.last_used];
        let within = at - (key << self.tiling.block_bits);
        let index = (within.y * block.columns + within.x) as usize;
        match &block.texels {
            Texels::Absent => None,
            Texels::Values(values) if values[index].is_nan() => Some(DVec4::ZERO),
            Texels::Values(values) => Some(DVec4::new(values[index].into(), 0.0, 0.0, 1.0)),
            Texels::Colors(colors) => {
                let [red, green, blue, alpha] = colors[index];
                Some(DVec4::new(red.into(), green.into(), blue.into(), f64::from(alpha) * (1.0 / 255.0)))
            }
        }
    }
}

/// Of four even samples, `t` of the way from the second to the third.
fn catmull_rom_weights(t: f64) -> [f64; 4] {
    let rest = 1.0 - t;
    let outer = -0.5 * t * rest;
    [outer * rest, 1.0 + t * t * (1.5 * t - 2.5), 1.0 + rest * rest * (1.5 * rest - 2.5), outer * t]
}

/// NaN where nothing was data.
pub fn value_of(sum: DVec4) -> f32 {
    (sum.x / sum.w) as f32
}

pub fn color_of(sum: DVec4) -> [u8; 4] {
    (sum.with_w(sum.w * 255.0) + 0.5).to_array().map(|channel| channel as u8)
}
