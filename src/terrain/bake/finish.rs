//! What a store of the user's gets beside its tiles: the measured samples and the layers.

use anyhow::Result;
use glam::{DAffine2, DVec2, UVec2};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::formats::{Note, NoteKind, Regridding, Values};
use crate::geo::{Node, position_of};
use crate::plan::LayerFacts;
use crate::scene::{Interpolation, LayerSettings, Source};
use crate::support::PartialFile;
use crate::terrain::raster::{PyramidLevel, RasterPyramid, Sampling, Tiling, value_or_void};
use crate::terrain::sampler::{MeasuredHeights, MeasuredRaster};
use crate::terrain::stack::PlacedRaster;
use crate::terrain::store::{BLOCK_SIDE, Manifest, StoreWriter, StoredRaster, TileSamples, codec, encode_block};

/// About 20 GB.
pub const MAX_SAVED_TILES: u64 = 100_000;

/// The file that a store is written into. The caller commits it.
pub struct Destination<'a> {
    pub file: &'a PartialFile,
    /// What messages call it.
    pub name: String,
    /// As the manifest has it.
    pub sealed_s: Option<u64>,
}

/// For a store of a region: the positions on a raster that a tile level's part of the region needs.
pub type PositionsInRegion<'a> = &'a (dyn Fn(&PlacedRaster, u8, &mut dyn FnMut(Vec<DVec2>)) -> Result<()> + Sync);

/// Call once the height tiles are written. A raster that is finer than those is saved at their level.
pub fn save_samples(
    writer: &StoreWriter,
    manifest: &mut Manifest,
    measured: &MeasuredHeights,
    region: Option<PositionsInRegion>,
) -> Result<()> {
    // Over a store of an earlier format, only the tiles have all the heights.
    for raster in measured.rasters.iter().filter(|_| measured.old_store.is_none()) {
        let MeasuredRaster { placed, samples, .. } = raster;
        let level = placed.depth.min(manifest.deepest_level());
        let may_shrink = level < placed.depth && raster.regridding.is_none();
        let overview = if may_shrink { samples.level_for(placed.cell_samples(level)) as usize } else { 0 };
        let PyramidLevel { tiling, scale, shift } = samples.levels[overview];
        let tiling = Tiling { block_bits: BLOCK_SIDE.ilog2(), ..tiling };
        let to_overview = DAffine2::from_scale_angle_translation(scale, 0.0, shift);
        let regridding = raster.regridding.clone().or((overview > 0).then_some(Regridding::Affine(to_overview)));
        if overview > 0 {
            let text = format!(
                "{} is saved with samples {:.0} times as far apart, which are averages",
                samples.raster.name,
                scale.y.recip()
            );
            manifest.notes.push(Note { kind: NoteKind::Warning, text });
        }
        let has_codes = overview == 0 && matches!(samples.raster.values, Values::Integers { .. });
        let level_step_m = manifest.levels[usize::from(level)].step_m;
        let step_m = if has_codes { samples.raster.scale.abs() } else { level_step_m };
        let mut saved = StoredRaster {
            size: placed.raster().size,
            georef: placed.raster().georef.clone(),
            extent: [placed.pyramid.extent.low, placed.pyramid.extent.high],
            placement: placed.placement.clone(),
            root_samples: placed.root_samples,
            regridded: regridding.map(|regridding| (tiling.size, regridding)),
            origin_m: if has_codes {
                samples.raster.offset
            } else {
                manifest.height_origin_m - f64::from(placed.offset_m.round())
            },
            offset_m: placed.offset_m,
            level,
            blocks: 0,
        };

        let mut blocks = FxHashSet::default();
        match region {
            Some(visit) => visit(placed, level, &mut |positions| {
                let on_raster = raster.positions_of(positions).into_iter().filter(|position| !position.is_nan());
                blocks
                    .extend(tiling.keys_for(on_raster.map(|position| position * scale + shift), Interpolation::Linear));
            })?,
            None => blocks.extend(blocks_with_data(samples, to_overview, tiling)),
        }
        let mut blocks: Vec<UVec2> = blocks.into_iter().collect();
        blocks.sort_unstable_by_key(|block| (block.y, block.x));
        let in_tiles = TileSamples::of(&saved);
        let save = |&block: &UVec2| {
            let (corner, size) = tiling.window(block);
            let heights_m = read_block(samples, overview, corner, size)?;
            let in_tiles_m =
                in_tiles.as_ref().map(|tiles| tiles.read(&writer.tables, manifest, corner, size)).transpose()?;
            let row = encode_block(&heights_m, size, saved.origin_m, step_m, in_tiles_m)?;
            if let Some(row) = &row {
                writer.put_samples(manifest.rasters.len(), block, row)?;
            }
            Ok(u64::from(row.is_some()))
        };
        // Handed out in order, so that a striped file is read once.
        saved.blocks = blocks.iter().par_bridge().map(save).sum::<Result<u64>>()?;
        manifest.rasters.push(saved);
    }
    Ok(())
}

fn blocks_with_data(samples: &RasterPyramid, to_overview: DAffine2, tiling: Tiling) -> Vec<UVec2> {
    let mut blocks = Vec::new();
    for own in samples.raster.reader.data_boxes().unwrap_or_else(|| vec![samples.extent]) {
        let block_at = |at| to_overview.transform_point2(at).round().as_uvec2().min(tiling.size - 1) / BLOCK_SIDE;
        let count = block_at(own.high) - block_at(own.low) + 1;
        blocks.extend((0..count.element_product() as usize).map(|index| block_at(own.low) + position_of(index, count)));
    }
    blocks
}

fn read_block(samples: &RasterPyramid, level: usize, corner: UVec2, size: UVec2) -> Result<Vec<f32>> {
    if level == 0 && samples.raster.storage.is_none() {
        return samples.raster.read(0, corner, size);
    }
    // A service may lack the block, and a coarser one then stands in.
    let PyramidLevel { scale, shift, .. } = samples.levels[level];
    let on_full_grid = |index| ((corner + position_of(index, size)).as_dvec2() - shift) / scale;
    let within = |at: DVec2| if samples.extent.grown(scale.x.recip()).contains(at) { at } else { DVec2::NAN };
    let positions: Vec<DVec2> = (0..size.element_product() as usize).map(on_full_grid).map(within).collect();
    let sums = samples.sample(&positions, |_| level as f64, Sampling::PLAIN)?;
    Ok(sums.into_iter().map(value_or_void).collect())
}

pub fn put_layer(writer: &StoreWriter, layer: usize, node: Node, texels: Option<&[[u8; 4]]>) -> Result<()> {
    writer.put_layer(layer, node, texels.map(|texels| codec::encode_color(texels.as_flattened())).transpose()?)
}

/// A layer as a manifest lists it: with the keys that say how it looks, and not where it came from.
pub fn saved_facts(facts: &LayerFacts, settings: &[LayerSettings], tile_count: u64, deepest_level: u8) -> LayerFacts {
    let in_scene =
        facts.scene_index.map(|index| LayerSettings { source: Source::default(), ..settings[index].clone() });
    LayerFacts {
        scene_index: None,
        saved_settings: in_scene.or(facts.saved_settings.clone()),
        tile_count,
        deepest_level: facts.deepest_level.min(deepest_level),
        ..facts.clone()
    }
}
