//! Square blocks of one level of a raster, and interpolation across their borders.

use std::sync::Arc;

use anyhow::Result;
use glam::{DVec2, IVec2, UVec2, Vec2, Vec4};
use rustc_hash::FxHashSet;

use crate::scene::Interpolation;
/// A reader holds on to this many blocks, so that few samples take a lock.
const MOST_HELD: usize = 16;

pub enum Texels {
    /// The source lacks the block, so a coarser level stands in.
    Absent,
    /// NaN for a void.
    Values(Vec<f32>),
    /// sRGB, premultiplied by alpha.
    Colors(Vec<[u8; 4]>),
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
    #[inline(always)]
    fn cell_of(self, position: DVec2) -> (IVec2, Vec2) {
        // Shifted to be positive, where truncation is `floor` without a call.
        let shifted = position.max(DVec2::NEG_ONE).min(self.size.as_dvec2()) + 1.0;
        let cell = shifted.as_ivec2();
        (cell - 1, (shifted - cell.as_dvec2()).as_vec2())
    }

    /// The blocks that interpolating at the positions reads, in rows.
    pub fn keys_for(self, positions: impl Iterator<Item = DVec2>, interpolation: Interpolation) -> Vec<UVec2> {
        let margin = i32::from(interpolation == Interpolation::Cubic);
        let mut keys = FxHashSet::default();
        let mut last_corners = None;
        for position in positions {
            let (cell, _) = self.cell_of(position);
            let corners = [cell - margin, cell + 1 + margin].map(|at| self.inside(at) >> self.block_bits);
            if last_corners.replace(corners) != Some(corners) {
                let [first, last] = corners;
                keys.extend([first, last, first.with_x(last.x), first.with_y(last.y)]);
            }
        }
        let mut keys: Vec<UVec2> = keys.into_iter().collect();
        keys.sort_unstable_by_key(|key| (key.y, key.x));
        keys
    }
}

/// An interpolated sample.
#[derive(Clone, Copy, Default)]
pub struct Mix {
    /// Premultiplied by its `w`, the share that is data. A value is in `x`, and colours run to 255.
    pub sum: Vec4,
    /// The share that lies in absent blocks.
    pub absent: f32,
}

/// Neighbouring samples in rows, each as [`Mix::sum`].
type Square<const SIDE: usize> = [[Vec4; SIDE]; SIDE];

struct Block {
    corner: IVec2,
    size: IVec2,
    texels: Arc<Texels>,
}

/// Interpolates one level, and gets each block as a sample first needs it.
pub struct LevelReader<'a> {
    tiling: Tiling,
    load: &'a dyn Fn(UVec2) -> Result<Arc<Texels>>,
    /// The last one used is the first.
    held: Vec<Block>,
}

impl<'a> LevelReader<'a> {
    pub fn new(tiling: Tiling, load: &'a dyn Fn(UVec2) -> Result<Arc<Texels>>) -> Self {
        Self { tiling, load, held: Vec::new() }
    }

    /// Beside a void, it is linear whatever is asked.
    #[inline(always)]
    pub fn mix(&mut self, position: DVec2, interpolation: Interpolation) -> Result<Mix> {
        let (cell, share) = self.tiling.cell_of(position);
        if interpolation == Interpolation::Cubic
            && let Some(sum) = self.cubic(cell, share)?
        {
            return Ok(Mix { sum, absent: 0.0 });
        }
        let (near, absent) = match self.square_in_last_block(cell) {
            Some(near) => (near, 0.0),
            None => {
                let (near, absent) = self.square(cell)?;
                (near, bilinear(absent, share).x)
            }
        };
        Ok(Mix { sum: bilinear(near, share), absent })
    }

    /// What [`LevelReader::mix`] gives for linear values, a few times sooner. NaN wherever it would need more than one
    /// block, or would meet a void.
    pub fn plain_values(&mut self, positions: &[DVec2]) -> Result<Vec<f32>> {
        let mut found = vec![f32::NAN; positions.len()];
        let tiling = self.tiling;
        let mut index = 0;
        while let Some(&first) = positions.get(index) {
            let run_start = index;
            if !first.is_nan() {
                let block = self.block(tiling.inside(tiling.cell_of(first).0) >> tiling.block_bits)?;
                index += block.fill_run(&positions[index..], &mut found[index..]);
            }
            index = index.max(run_start + 1);
        }
        Ok(found)
    }

    fn cubic(&mut self, cell: IVec2, share: Vec2) -> Result<Option<Vec4>> {
        let near: [[Vec4; 4]; 4] = match self.square_in_last_block(cell - 1) {
            Some(near) => near,
            None => self.square(cell - 1)?.0,
        };
        let is_whole = near.as_flattened().iter().fold(true, |is_whole, texel| is_whole & (texel.w == 1.0));
        Ok(is_whole.then(|| catmull_rom(near.map(|row| catmull_rom(row, share.x)), share.y)))
    }

    /// Nearly every square is found this way.
    #[inline(always)]
    fn square_in_last_block<const SIDE: usize>(&self, first: IVec2) -> Option<Square<SIDE>> {
        let block = self.held.first()?;
        let within = first - block.corner;
        if within.min_element() < 0 || (block.size - within).min_element() < SIDE as i32 {
            return None;
        }
        let row_start = |y: usize| (within.y as usize + y) * block.size.x as usize + within.x as usize;
        let mut near = [[Vec4::ZERO; SIDE]; SIDE];
        for (y, row) in near.iter_mut().enumerate() {
            for (x, texel) in row.iter_mut().enumerate() {
                *texel = block.texels.at(row_start(y) + x)?;
            }
        }
        Some(near)
    }

    /// The samples from `first` on, and a second square that is 1 where they are absent.
    #[cold]
    fn square<const SIDE: usize>(&mut self, first: IVec2) -> Result<(Square<SIDE>, Square<SIDE>)> {
        let mut near = [[Vec4::ZERO; SIDE]; SIDE];
        let mut absent = near;
        for y in 0..SIDE {
            for x in 0..SIDE {
                let at = self.tiling.inside(first + IVec2::new(x as i32, y as i32));
                let block = self.block(at >> self.tiling.block_bits)?;
                let within = at.as_ivec2() - block.corner;
                match block.texels.at((within.y * block.size.x + within.x) as usize) {
                    Some(texel) => near[y][x] = texel,
                    None => absent[y][x] = Vec4::ONE,
                }
            }
        }
        Ok((near, absent))
    }

    fn block(&mut self, key: UVec2) -> Result<&Block> {
        let (corner, size) = self.tiling.window(key);
        match self.held.iter().position(|block| block.corner == corner.as_ivec2()) {
            Some(place) => self.held[..=place].rotate_right(1),
            None => {
                let block = Block { corner: corner.as_ivec2(), size: size.as_ivec2(), texels: (self.load)(key)? };
                self.held.truncate(MOST_HELD - 1);
                self.held.insert(0, block);
            }
        }
        Ok(&self.held[0])
    }
}

impl Block {
    /// Interpolates values for as long as the positions lie inside the block. Returns how many did.
    fn fill_run(&self, positions: &[DVec2], found: &mut [f32]) -> usize {
        let Texels::Values(values) = &*self.texels else { return 0 };
        let width = self.size.x as usize;
        let corner = self.corner.as_dvec2();
        let end = self.size.as_vec2() - 1.0;
        for (count, (position, value)) in positions.iter().zip(found).enumerate() {
            let within = (position - corner).as_vec2();
            if !(within.x >= 0.0 && within.y >= 0.0 && within.x < end.x && within.y < end.y) {
                return count;
            }
            let cell = IVec2::new(whole_part(within.x), whole_part(within.y));
            let share = within - cell.as_vec2();
            let near = &values[cell.y as usize * width + cell.x as usize..][..width + 2];
            let this_row = near[0] + (near[1] - near[0]) * share.x;
            let next_row = near[width] + (near[width + 1] - near[width]) * share.x;
            *value = this_row + (next_row - this_row) * share.y;
        }
        positions.len()
    }
}

impl Texels {
    /// As [`Mix::sum`]. `None` in an absent block.
    #[inline(always)]
    fn at(&self, index: usize) -> Option<Vec4> {
        match self {
            Self::Absent => None,
            Self::Values(values) if values[index].is_nan() => Some(Vec4::ZERO),
            Self::Values(values) => Some(Vec4::new(values[index], 0.0, 0.0, 1.0)),
            Self::Colors(colors) => Some(premultiplied(colors[index])),
        }
    }
}

/// Of a number from 0 to 2^22. A cast would also test for overflow; this sum leaves the answer in its low bits.
#[inline(always)]
fn whole_part(number: f32) -> i32 {
    const ROUNDER: f32 = (1 << 23) as f32;
    let nearest = number + ROUNDER;
    (nearest.to_bits() - ROUNDER.to_bits()) as i32 - i32::from(nearest - ROUNDER > number)
}

/// In this form, four equal samples give exactly their value.
#[inline(always)]
pub fn bilinear([[a, b], [c, d]]: [[Vec4; 2]; 2], share: Vec2) -> Vec4 {
    let this_row = a + (b - a) * share.x;
    let next_row = c + (d - c) * share.x;
    this_row + (next_row - this_row) * share.y
}

/// The curve through four even samples, `t` of the way from the second to the third.
#[inline(always)]
fn catmull_rom([before, start, end, after]: [Vec4; 4], t: f32) -> Vec4 {
    // Differences keep their precision where the heights are large.
    let before = before - start;
    let end = end - start;
    let after = after - start;
    start + 0.5 * t * (end - before + t * (2.0 * before + 4.0 * end - after + t * (after - before - 3.0 * end)))
}

/// The value of a [`Mix::sum`]. NaN where nothing was data.
#[inline]
pub fn value_of(sum: Vec4) -> f32 {
    sum.x / sum.w
}

/// The value of a [`Mix::sum`], or NaN where less than half of it was data.
#[inline]
pub fn value_or_void(sum: Vec4) -> f32 {
    if sum.w < 0.5 { f32::NAN } else { value_of(sum) }
}

/// The texel of a [`Mix::sum`] of colours.
#[inline]
pub fn color_of(sum: Vec4) -> [u8; 4] {
    (sum.with_w(sum.w * 255.0) + 0.5).to_array().map(|channel| channel as u8)
}

/// The reverse of [`color_of`].
#[inline(always)]
pub fn premultiplied(color: [u8; 4]) -> Vec4 {
    Vec4::from(color.map(f32::from)) / Vec4::new(1.0, 1.0, 1.0, 255.0)
}

/// A layer's texels from its sums. `None` if it is all transparent.
pub fn texels_of(sums: Vec<Vec4>, holds_values: bool) -> Option<Vec<[u8; 4]>> {
    let texel = |&sum: &Vec4| if holds_values { value_or_void(sum).to_le_bytes() } else { color_of(sum) };
    sums.iter().any(|sum| sum.w > 0.0).then(|| sums.iter().map(texel).collect())
}
