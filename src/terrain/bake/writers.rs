//! How the two kinds of tile, heights and colour, go into the store and come back.

use std::sync::Mutex;

use anyhow::Result;
use glam::IVec2;

use super::reduce::{self, Planes, last_sample};
use crate::geo::{Node, Shape};
use crate::support::lock;
use crate::terrain::store::codec::{TILE_SIZE, nearest_code};
use crate::terrain::store::{HeightRow, Level, StoreWriter, codec};
use crate::terrain::tile::crests::{crest_codes, crest_unit_m, with_crests_m};
use crate::terrain::tile::{APRON, Errors, Measured, STRIDES};
use crate::terrain::{CELLS, Heights, Tail};

/// What baking needs to know about a kind of tile.
pub trait Format: Sync {
    const CHANNELS: usize;
    /// With those that are not filtered, but that [`Format::put`] wants of the finer tiles.
    const KEPT_CHANNELS: usize = Self::CHANNELS;
    /// One coarse sample from the five fine ones around it.
    fn filter(near: [f32; 5]) -> f32;
    /// `finer` is the window that the tile was filtered from, if any.
    fn put(&self, node: Node, tile: Planes, finer: Option<&Planes>) -> Result<()>;
    fn get(&self, node: Node) -> Result<Option<Planes>>;
}

#[inline]
fn to_byte(share: f32) -> u8 {
    // Any coverage at all must survive as some.
    (share * 255.0).ceil() as u8
}

#[inline]
fn to_share(byte: u8) -> f32 {
    f32::from(byte) / 255.0
}

/// The heights that tiles may hold. A level's tiles all round to one lattice, so they agree at their edges.
pub struct Lattice {
    pub origin_m: f64,
    /// For each level.
    pub steps_m: Vec<f64>,
}

/// What was measured on the tiles of one level so far.
#[derive(Clone, Default)]
struct Tally {
    tiles: u64,
    error: Errors,
    twist: Errors,
    bend: Errors,
    strides: [Errors; 4],
    relief_m: [f32; 6],
}

/// Writes height tiles, and measures them as they pass.
pub struct HeightFormat<'a> {
    writer: &'a StoreWriter,
    shape: Shape,
    lattice: &'a Lattice,
    base_level: u8,
    tallies: Mutex<Vec<Tally>>,
}

impl<'a> HeightFormat<'a> {
    pub fn new(writer: &'a StoreWriter, shape: Shape, lattice: &'a Lattice, base_level: u8) -> Self {
        let tallies = Mutex::new(vec![Tally::default(); lattice.steps_m.len()]);
        Self { writer, shape, lattice, base_level, tallies }
    }

    /// The measurements of the levels that have tiles.
    pub fn levels(&self) -> Vec<Level> {
        let mut levels = Vec::new();
        for (tally, &step_m) in lock(&self.tallies).iter().zip(&self.lattice.steps_m) {
            if tally.tiles == 0 {
                break;
            }
            levels.push(Level {
                tiles: tally.tiles,
                step_m,
                error_m: tally.error.typical_m(),
                max_error_m: tally.error.max_m.into(),
                twist_m: tally.twist.typical_m(),
                bend_m: tally.bend.typical_m(),
                relief_m: tally.relief_m,
                tail: Some(Tail {
                    error_m: tally.error.tail_m(),
                    twist_m: tally.twist.tail_m(),
                    bend_m: tally.bend.tail_m(),
                    stride_errors_m: tally.strides.each_ref().map(Errors::tail_m),
                }),
            });
        }
        levels
    }

    /// The typical error of each of the [`STRIDES`].
    pub fn stride_errors_m(&self) -> [f64; 4] {
        lock(&self.tallies)[0].strides.each_ref().map(Errors::typical_m)
    }

    fn step_m(&self, node: Node) -> f64 {
        self.lattice.steps_m[usize::from(node.level)]
    }

    fn measure(&self, node: Node, heights: &Heights, finer: Option<&Planes>) {
        let inside = last_sample(&self.shape, node.level) - node.xy().as_ivec2() * CELLS as i32;
        let cells = inside.min(IVec2::splat(CELLS as i32)).as_usizevec2();
        let whole_tiles = (self.shape.roots().count() as u64) << (2 * node.level);
        let row_step = match node.level {
            0..=2 => 1,
            // Millions of samples are still measured.
            level if level <= self.base_level && whole_tiles >= 4096 => 41,
            level if level <= self.base_level && whole_tiles >= 1024 => 11,
            3..=4 => 3,
            _ => 11,
        };
        let measured = Measured { samples_m: heights.samples_m(), cells, row_step };
        let error = finer.map(|window| measured.against_finer(window));
        // Coarser levels are never drawn magnified for long.
        let magnified = node.level >= self.base_level;
        let twist = magnified.then(|| measured.twist());
        let bend = magnified.then(|| measured.bend());
        let strides = (node.level == 0).then(|| STRIDES.map(|stride| measured.against_stride(stride)));

        let tally = &mut lock(&self.tallies)[usize::from(node.level)];
        tally.tiles += 1;
        for (of_level, of_tile) in [(&mut tally.error, error), (&mut tally.twist, twist), (&mut tally.bend, bend)] {
            if let Some(of_tile) = of_tile {
                of_level.merge(&of_tile);
            }
        }
        for (of_level, of_tile) in tally.strides.iter_mut().zip(strides.iter().flatten()) {
            of_level.merge(of_tile);
        }
        for (of_level, of_tile) in tally.relief_m.iter_mut().zip(heights.greatest_reliefs_m()) {
            *of_level = of_level.max(of_tile);
        }
    }
}

impl Format for HeightFormat<'_> {
    const CHANNELS: usize = 1;
    /// The second has the heights with their crests.
    const KEPT_CHANNELS: usize = 2;

    #[inline]
    fn filter(near: [f32; 5]) -> f32 {
        reduce::fit_lines(near)
    }

    fn put(&self, node: Node, mut tile: Planes, finer: Option<&Planes>) -> Result<()> {
        let origin_m = self.lattice.origin_m;
        let step_m = self.step_m(node);
        let steps_per_m = step_m.recip();
        let mut samples_m = tile.channels.remove(0);
        let code_of = |&height_m: &f32| nearest_code((f64::from(height_m) - origin_m) * steps_per_m);
        let codes: Vec<i32> = samples_m.iter().map(code_of).collect();

        // What is measured is what a reader of the store will get.
        for (height_m, &code) in samples_m.iter_mut().zip(&codes) {
            *height_m = (origin_m + step_m * f64::from(code)) as f32;
        }
        let unit_m = crest_unit_m(&self.shape, node.level);
        let margin = reduce::WINDOW_MARGIN - 2 * APRON;
        if let Some(codes) = finer.and_then(|finer| crest_codes(&samples_m, &finer.channels[1], margin, unit_m)) {
            self.writer.put_crests(node, &codec::encode_coverage(&codes, TILE_SIZE)?)?;
        }
        let heights = Heights::new(samples_m);
        self.measure(node, &heights, finer);

        let (lowest_code, png) = codec::encode_heights(&codes, TILE_SIZE)?;
        let mut coverage = None;
        if let Some(shares) = tile.coverage {
            let bytes: Vec<u8> = shares.into_iter().map(to_byte).collect();
            coverage = Some(codec::encode_coverage(&bytes, TILE_SIZE)?);
        }
        let bounds_m = heights.bounds_m(node.level, node);
        self.writer.put_heights(node, &HeightRow { bounds_m, lowest_code, coverage, png })
    }

    fn get(&self, node: Node) -> Result<Option<Planes>> {
        let Some(row) = self.writer.tables.heights(node)? else { return Ok(None) };
        let (samples_m, coverage) = row.decode(self.lattice.origin_m, self.step_m(node))?;
        let coverage = coverage.map(|bytes| bytes.into_iter().map(to_share).collect());
        let codes = self.writer.tables.crests(node)?;
        let raised_m = codes.map(|codes| with_crests_m(&samples_m, &codes, crest_unit_m(&self.shape, node.level)));
        Ok(Some(Planes { channels: [samples_m].into_iter().chain(raised_m).collect(), coverage }))
    }
}

/// Colour tiles need nothing but the store. Their coverage is their alpha.
impl Format for StoreWriter {
    const CHANNELS: usize = 3;

    #[inline]
    fn filter(near: [f32; 5]) -> f32 {
        reduce::tent(near)
    }

    fn put(&self, node: Node, tile: Planes, _finer: Option<&Planes>) -> Result<()> {
        let mut pixels = vec![[u8::MAX; 4]; tile.channels[0].len()];
        for (channel, values) in tile.channels.iter().enumerate() {
            for (pixel, value) in pixels.iter_mut().zip(values) {
                pixel[channel] = (value + 0.5) as u8;
            }
        }
        for (pixel, &share) in pixels.iter_mut().zip(tile.coverage.iter().flatten()) {
            pixel[3] = to_byte(share);
        }
        self.put_color(node, &codec::encode_color(pixels.as_flattened())?)
    }

    fn get(&self, node: Node) -> Result<Option<Planes>> {
        let Some(png) = self.tables.color(node)? else { return Ok(None) };
        let rgba = codec::decode_color(&png)?;
        let (pixels, _) = rgba.as_chunks::<4>();
        let mut channels = Vec::new();
        for channel in 0..Self::CHANNELS {
            let value_of = |pixel: &[u8; 4]| if pixel[3] == 0 { f32::NAN } else { pixel[channel].into() };
            channels.push(pixels.iter().map(value_of).collect());
        }
        let is_partial = pixels.iter().any(|pixel| pixel[3] < u8::MAX);
        let coverage = is_partial.then(|| pixels.iter().map(|pixel| to_share(pixel[3])).collect());
        Ok(Some(Planes { channels, coverage }))
    }
}
