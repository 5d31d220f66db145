//! How the two kinds of tile, heights and colour, go into the store and come back.

use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use glam::IVec2;

use super::measure::{Errors, Measured};
use super::reduce::{self, Planes, last_sample};
use crate::geo::{Node, Shape};
use crate::tiles::{CELLS, HeightRow, Heights, Level, StoreWriter, codec};

pub trait Format: Sync {
    const CHANNELS: usize;
    fn filter(near: [f32; 5]) -> f32;
    /// `finer` is the window that the tile was filtered from, if any.
    fn put(&self, node: Node, tile: Planes, finer: Option<&Planes>) -> Result<()>;
    fn get(&self, node: Node) -> Result<Option<Planes>>;
}

fn to_byte(share: f32) -> u8 {
    // Any coverage at all must survive as some.
    (share * 255.0).ceil() as u8
}

fn to_share(byte: u8) -> f32 {
    f32::from(byte) / 255.0
}

#[derive(Clone, Default)]
struct Tally {
    tiles: u64,
    error: Errors,
    twist: Errors,
    bend: Errors,
    strides: [Errors; 4],
    relief_m: [f32; 6],
}

pub struct HeightFormat<'a> {
    writer: &'a StoreWriter,
    shape: Shape,
    origin_m: f64,
    steps_m: Vec<f64>,
    base_level: u8,
    tallies: Mutex<Vec<Tally>>,
}

impl<'a> HeightFormat<'a> {
    pub fn new(writer: &'a StoreWriter, shape: Shape, origin_m: f64, steps_m: Vec<f64>, base_level: u8) -> Self {
        Self {
            writer,
            shape,
            origin_m,
            base_level,
            tallies: Mutex::new(vec![Tally::default(); steps_m.len()]),
            steps_m,
        }
    }

    /// The levels that have tiles, and the errors of strides through the roots.
    pub fn finish(self) -> (Vec<Level>, [f64; 4]) {
        let tallies = self.tallies.into_inner().unwrap_or_else(PoisonError::into_inner);
        let levels =
            tallies.iter().zip(self.steps_m).take_while(|(tally, _)| tally.tiles > 0).map(|(tally, step_m)| Level {
                tiles: tally.tiles,
                step_m,
                error_m: tally.error.typical_m(),
                max_error_m: tally.error.max_m.into(),
                twist_m: tally.twist.typical_m(),
                bend_m: tally.bend.typical_m(),
                relief_m: tally.relief_m,
            });
        (levels.collect(), tallies[0].strides.each_ref().map(Errors::typical_m))
    }

    fn measure(&self, node: Node, heights: &Heights, finer: Option<&Planes>) {
        let inside = last_sample(&self.shape, node.level) - node.xy().as_ivec2() * CELLS as i32;
        let cells = inside.min(IVec2::splat(CELLS as i32)).as_usizevec2();
        let row_step = if node.level > 4 {
            11
        } else if node.level > 2 {
            3
        } else {
            1
        };
        let measured = Measured { samples_m: heights.samples_m(), cells, row_step };
        let error = finer.map(|window| measured.against_finer(window));
        // Coarser levels are never drawn magnified for long.
        let inside_cells = (node.level >= self.base_level).then(|| (measured.twist(), measured.bend()));
        let strides = (node.level == 0).then(|| [2, 4, 8, 16].map(|stride| measured.against_stride(stride)));

        let tally = &mut self.tallies.lock().unwrap_or_else(PoisonError::into_inner)[usize::from(node.level)];
        tally.tiles += 1;
        error.inspect(|error| tally.error.merge(error));
        if let Some((twist, bend)) = inside_cells {
            tally.twist.merge(&twist);
            tally.bend.merge(&bend);
        }
        tally.strides.iter_mut().zip(strides.iter().flatten()).for_each(|(all, tile)| all.merge(tile));
        tally.relief_m.iter_mut().zip(heights.greatest_reliefs_m()).for_each(|(all, tile)| *all = all.max(tile));
    }
}

impl Format for HeightFormat<'_> {
    const CHANNELS: usize = 1;

    fn filter(near: [f32; 5]) -> f32 {
        reduce::fit_lines(near)
    }

    fn put(&self, node: Node, mut tile: Planes, finer: Option<&Planes>) -> Result<()> {
        let step_m = self.steps_m[usize::from(node.level)];
        let mut samples_m = tile.channels.remove(0);
        // Adding this leaves the nearest whole number in a double's low bits, with no call to `round`.
        const ROUNDER: f64 = (3u64 << 51) as f64;
        let codes: Vec<i32> = samples_m
            .iter()
            .map(|&height| ((f64::from(height) - self.origin_m) * step_m.recip() + ROUNDER).to_bits() as i32)
            .collect();
        samples_m
            .iter_mut()
            .zip(&codes)
            .for_each(|(height, &code)| *height = (self.origin_m + step_m * f64::from(code)) as f32);
        let heights = Heights::new(samples_m);
        self.measure(node, &heights, finer);

        let (lowest_code, png) = codec::encode_heights(&codes)?;
        let coverage = tile
            .coverage
            .map(|shares| codec::encode_coverage(&shares.into_iter().map(to_byte).collect::<Vec<_>>()))
            .transpose()?;
        self.writer
            .put_heights(node, &HeightRow { bounds_m: heights.bounds_m(node.level, node), lowest_code, coverage, png })
    }

    fn get(&self, node: Node) -> Result<Option<Planes>> {
        let Some(row) = self.writer.tables.heights(node)? else { return Ok(None) };
        let (samples_m, coverage) = row.decode(self.origin_m, self.steps_m[usize::from(node.level)])?;
        Ok(Some(Planes {
            channels: vec![samples_m],
            coverage: coverage.map(|bytes| bytes.into_iter().map(to_share).collect()),
        }))
    }
}

pub struct ColorFormat<'a>(pub &'a StoreWriter);

impl Format for ColorFormat<'_> {
    const CHANNELS: usize = 3;

    fn filter(near: [f32; 5]) -> f32 {
        reduce::tent(near)
    }

    fn put(&self, node: Node, tile: Planes, _finer: Option<&Planes>) -> Result<()> {
        let alpha = |at: usize| tile.coverage.as_ref().map_or(u8::MAX, |shares| to_byte(shares[at]));
        let pixel = |at: usize| {
            std::array::from_fn(|channel| {
                tile.channels.get(channel).map_or_else(|| alpha(at), |values| (values[at] + 0.5) as u8)
            })
        };
        let rgba: Vec<[u8; 4]> = (0..tile.channels[0].len()).map(pixel).collect();
        self.0.put_color(node, &codec::encode_color(rgba.as_flattened())?)
    }

    fn get(&self, node: Node) -> Result<Option<Planes>> {
        let Some(png) = self.0.tables.color(node)? else { return Ok(None) };
        let rgba = codec::decode_color(&png)?;
        let pixels = || rgba.as_chunks::<4>().0.iter();
        let channel = |channel: usize| {
            pixels().map(|pixel| if pixel[3] == 0 { f32::NAN } else { pixel[channel].into() }).collect()
        };
        let coverage =
            pixels().any(|pixel| pixel[3] < u8::MAX).then(|| pixels().map(|pixel| to_share(pixel[3])).collect());
        Ok(Some(Planes { channels: (0..3).map(channel).collect(), coverage }))
    }
}
