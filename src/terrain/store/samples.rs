//! A raster's measured samples in a store, in blocks. A block that a plane's tiles hold already is not stored twice.

use std::sync::Arc;

use anyhow::Result;
use glam::{DAffine2, DVec2, UVec2};

use super::codec::nearest_code;
use super::tables::{SampleRow, Tables};
use super::{Manifest, Store, StoredRaster, codec};
use crate::formats::{FileGrid, Raster, Reader, Storage, Values};
use crate::geo::{Node, SampleBox, position_of};
use crate::support::{Memo, bad_input};
use crate::terrain::stack::Placement;
use crate::terrain::tile::{CELLS, sample_index};
/// The side of a block, which is that of a raster with no storage of its own.
pub const BLOCK_SIDE: u32 = 256;
/// A block meets at most four tiles.
const KEPT_TILES: usize = 16;

/// The height tiles of one level, read as the samples of a raster that lies on their lattice.
pub struct TileSamples {
    /// From the raster's columns and rows to the level's samples.
    to_level: DAffine2,
    level: u8,
    tiles: Memo<Node, Option<Vec<f32>>>,
}

impl TileSamples {
    /// `None` unless the raster's samples are those of its tile level.
    pub fn of(raster: &StoredRaster) -> Option<Self> {
        let Placement::Affine(uv_to_raster) = raster.placement else { return None };
        let to_level =
            DAffine2::from_scale(DVec2::splat(f64::from((CELLS as u32) << raster.level))) * uv_to_raster.inverse();
        let is_whole = to_level.to_cols_array().iter().all(|number| (number - number.round()).abs() < 1e-9);
        (is_whole && raster.regridded.is_none()).then(|| Self {
            to_level,
            level: raster.level,
            tiles: Memo::new(KEPT_TILES),
        })
    }

    /// NaN where no tile is stored.
    pub fn read(&self, tables: &Tables, manifest: &Manifest, corner: UVec2, size: UVec2) -> Result<Vec<f32>> {
        let step_m = manifest.levels[usize::from(self.level)].step_m;
        let decode =
            |node| tables.heights(node)?.map(|row| Ok(row.decode(manifest.height_origin_m, step_m)?.0)).transpose();
        let last_tile = manifest.shape.nodes_across(self.level) - 1;
        let mut held: Option<(UVec2, Arc<Option<Vec<f32>>>)> = None;
        let mut heights_m = Vec::with_capacity(size.element_product() as usize);
        for index in 0..size.element_product() as usize {
            let at = (self.to_level.transform_point2((corner + position_of(index, size)).as_dvec2()) + 0.5).as_uvec2();
            let tile = (at / CELLS as u32).min(last_tile);
            let node = Node { level: self.level, face: 0, x: tile.x, y: tile.y };
            let (_, samples_m) = match held.take().filter(|(kept, _)| *kept == tile) {
                Some(same) => held.insert(same),
                None => held.insert((tile, self.tiles.get(node, || decode(node))?)),
            };
            let within = (at - tile * CELLS as u32).min(UVec2::splat(CELLS as u32)).as_usizevec2();
            heights_m.push(Option::as_ref(samples_m).map_or(f32::NAN, |all| all[sample_index(within.x, within.y)]));
        }
        Ok(heights_m)
    }
}

/// Packs a block as whole steps above `origin_m`. `None` if it is all voids.
///
/// `in_tiles_m` is what the tiles have there, if they may have the same. The step is doubled while that loses nothing.
pub fn encode_block(
    heights_m: &[f32],
    size: UVec2,
    origin_m: f64,
    step_m: f64,
    in_tiles_m: Option<Vec<f32>>,
) -> Result<Option<SampleRow>> {
    let Some(&first_m) = heights_m.iter().find(|height_m| !height_m.is_nan()) else { return Ok(None) };
    let mut row = SampleRow::default();
    let mut filled_m = std::borrow::Cow::from(heights_m);
    // Unlike `any`, a fold vectorises.
    if heights_m.iter().fold(false, |found, height_m| found | height_m.is_nan()) {
        let marks: Vec<u8> = heights_m.iter().map(|height_m| u8::from(height_m.is_nan())).collect();
        row.voids = Some(codec::encode_coverage(&marks, size)?);
        // A void that repeats the sample before it packs to nothing.
        let mut before_m = first_m;
        for height_m in filled_m.to_mut() {
            before_m = if height_m.is_nan() { before_m } else { *height_m };
            *height_m = before_m;
        }
    }
    let agrees = |(own_m, tile_m): (&f32, f32)| own_m.is_nan() || f64::from((own_m - tile_m).abs()) <= 0.51 * step_m;
    if in_tiles_m.is_some_and(|tiles_m| heights_m.iter().zip(tiles_m).all(agrees)) {
        return Ok(Some(row));
    }
    let steps_per_m = step_m.recip();
    let mut codes: Vec<i32> =
        filled_m.iter().map(|&height_m| nearest_code((f64::from(height_m) - origin_m) * steps_per_m)).collect();
    let unused_bits = codes.iter().fold(1 << 20, |bits, code| bits | code).trailing_zeros();
    codes.iter_mut().for_each(|code| *code >>= unused_bits);
    let (lowest_code, png) = codec::encode_heights(&codes, size)?;
    Ok(Some(SampleRow { step_m: step_m * f64::from(1 << unused_bits), lowest_code, png: Some(png), ..row }))
}

/// Reads whole blocks, which is all that a [`RasterPyramid`](crate::terrain::raster::RasterPyramid) asks for.
struct BlockReader {
    store: Arc<Store>,
    number: usize,
    in_tiles: Option<TileSamples>,
}

/// One of the rasters that the store's manifest lists.
pub fn stored_raster(store: &Arc<Store>, number: usize) -> Raster {
    let saved = &store.manifest.rasters[number];
    let reader = BlockReader { store: store.clone(), number, in_tiles: TileSamples::of(saved) };
    let mut raster = Raster::new(store.name.clone(), saved.size, Values::Floats, reader);
    let [low, high] = saved.extent;
    raster.georef = saved.georef.clone();
    raster.storage =
        Some(Storage { bounds: Some(SampleBox { low, high }), block_side: BLOCK_SIDE, ..Storage::default() });
    raster.file_grid =
        saved.regridded.clone().map(|(size, regridding)| FileGrid { size, reader: raster.reader.clone(), regridding });
    raster
}

impl BlockReader {
    fn heights_m(&self, corner: UVec2, size: UVec2) -> Result<Vec<f32>> {
        let Store { tables, manifest, .. } = &*self.store;
        let saved = &manifest.rasters[self.number];
        let Some(row) = tables.samples(self.number, corner / BLOCK_SIDE)? else {
            return Ok(vec![f32::NAN; size.element_product() as usize]);
        };
        let mut heights_m = match (&row.png, &self.in_tiles) {
            (Some(png), _) => codec::decode_heights(png, size, saved.origin_m, row.step_m, row.lowest_code)?,
            (None, Some(tiles)) => tiles.read(tables, manifest, corner, size)?,
            (None, None) => anyhow::bail!("it has no heights"),
        };
        let marks = row.voids.map(|png| codec::decode_coverage(&png, size)).transpose()?;
        for (height_m, _) in heights_m.iter_mut().zip(marks.unwrap_or_default()).filter(|(_, mark)| *mark > 0) {
            *height_m = f32::NAN;
        }
        Ok(heights_m)
    }
}

impl Reader for BlockReader {
    fn read(&self, _channel: usize, corner: UVec2, size: UVec2) -> Result<Vec<f64>> {
        let damaged = |error| {
            bad_input!("the samples at {corner} in {} are damaged: {error}; import its source again", self.store.name)
        };
        Ok(self.heights_m(corner, size).map_err(damaged)?.into_iter().map(f64::from).collect())
    }
}
