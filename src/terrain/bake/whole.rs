//! Imports a whole terrain: every sample is read, and every level's error is measured.

use anyhow::Result;
use indicatif::HumanBytes;

use super::levels::TileLevels;
use super::{Destination, HeightFormat, Lattice, MAX_SAVED_TILES, put_layer, save_samples, saved_facts};
use crate::formats::{Values, protect_sources};
use crate::geo::Node;
use crate::scene::{LayerSettings, TerrainSettings, credits_of};
use crate::support::{FileStamp, Progress, refuse};
use crate::terrain::sampler::{DrawnRasters, LayerSampler, check_layer_count};
use crate::terrain::stack::{Blend, Placement, SHORE_COVERAGE, Split, Stack, Use, settings_of, warn_of_unused_keys};
use crate::terrain::store::{Level, Store, StoreWriter};
use crate::terrain::{CELLS, MAX_TILE_LEVEL, Manifest, OnFailure, SAMPLES};

/// Without a destination, the store stays in memory. Only a store of the user's gets `layers` and the samples.
pub fn import(terrain: &TerrainSettings, layers: &[LayerSettings], destination: Option<Destination>) -> Result<Store> {
    let mut stack = Stack::open(terrain, Split::default(), Use::Baking, OnFailure::Fail)?;
    stack.add_scene_layers(layers)?;
    check_layer_tiles(&stack.layers)?;
    warn_of_unused_keys(terrain, &mut stack.notes);
    stack.notes.add_pending();
    protect_sources(&stack.notes.sources)?;
    let mut manifest = stack.manifest();
    let shape = manifest.shape;
    let heights = DrawnRasters::new(shape, std::mem::take(&mut stack.heights));
    let colors = DrawnRasters::new(shape, std::mem::take(&mut stack.colors));
    let height_levels = TileLevels::new(shape, &heights, terrain.interpolation())?;
    let color_levels = TileLevels::new(shape, &colors, terrain.interpolation())?;
    let name = destination.as_ref().map_or("memory", |to| &to.name).to_owned();
    // Real heights pack to about a byte a sample, and imagery to two.
    let bytes = (height_levels.tile_count() + 2 * color_levels.tile_count()) * (SAMPLES * SAMPLES) as u64;
    let tiles = height_levels.tile_count() + color_levels.tile_count();
    tracing::info!("importing {tiles} tiles, about {}, into {name}", HumanBytes(bytes));

    let progress = Progress::new("importing");
    progress.add_work(tiles);
    let writer = StoreWriter::create(destination.as_ref().map(|to| to.file.path()))?;
    manifest.height_range_m = heights.range_m().map(f64::from);
    let lattice = height_lattice(&heights, manifest.height_range_m);
    let format = HeightFormat::new(&writer, shape, &lattice, manifest.base_level);
    let built = height_levels.build(&format, &stack.cache, &progress);
    let built = built.and_then(|()| color_levels.build(&writer, &stack.cache, &progress));
    FileStamp::blame_changes(&stack.notes.sources, built)?;

    manifest.height_origin_m = lattice.origin_m;
    manifest.levels = format.levels();
    manifest.stride_errors_m = format.stride_errors_m();
    if let Some(island) = heights.all.iter().find(|each| matches!(each.blend, Blend::Island { .. })) {
        manifest.void_coverage = SHORE_COVERAGE;
        judge_by_islands(&mut manifest.levels, island.placed.depth);
    }
    manifest.notes = stack.notes.notes;
    manifest.sources = stack.notes.sources;
    manifest.settings = settings_of(terrain);
    manifest.credits = credits_of(terrain.sources().chain(layers.iter().map(|layer| &layer.source)));
    manifest.sealed_s = destination.as_ref().and_then(|to| to.sealed_s);
    let is_the_users = destination.is_some_and(|to| to.sealed_s.is_none());
    if is_the_users {
        let saved = save_samples(&writer, &mut manifest, &stack.measured, None);
        FileStamp::blame_changes(&manifest.sources, saved)?;
        for layer in &stack.layers {
            save_layer(&writer, &mut manifest, layer, layers)?;
        }
    }
    FileStamp::check_unchanged(&manifest.sources)?;
    writer.finish(&if is_the_users { manifest.published() } else { manifest }, name)
}

fn check_layer_tiles(layers: &[LayerSampler]) -> Result<()> {
    check_layer_count(layers.len())?;
    if let Some(layer) = layers.iter().find(|layer| layer.facts.tile_count > MAX_SAVED_TILES) {
        refuse!("the layer {} is too large to save whole; give `tharsis import` --bounds or --level", layer.facts.name);
    }
    Ok(())
}

fn save_layer(
    writer: &StoreWriter,
    manifest: &mut Manifest,
    layer: &LayerSampler,
    settings: &[LayerSettings],
) -> Result<()> {
    use rayon::prelude::*;
    let shape = manifest.shape;
    let mut nodes: Vec<Node> = shape.roots().collect();
    let mut tile_count = 0;
    while !nodes.is_empty() {
        nodes.par_iter().try_for_each(|&node| {
            put_layer(writer, manifest.layers.len(), node, layer.texels(node, None)?.as_deref())
        })?;
        tile_count += nodes.len() as u64;
        let children = nodes.into_iter().flat_map(Node::children);
        nodes = children.filter(|&child| shape.contains(child) && layer.may_cover(child)).collect();
    }
    manifest.layers.push(saved_facts(&layer.facts, settings, tile_count, MAX_TILE_LEVEL));
    Ok(())
}

/// On coarse levels an island is a few samples among many smooth ones, and the typical error would overlook it.
fn judge_by_islands(levels: &mut [Level], island_level: u8) {
    let coarse_count = usize::from(island_level).saturating_sub(2);
    for level in levels.iter_mut().take(coarse_count) {
        level.error_m = level.max_error_m;
    }
}

/// Steps are a power of two times a unit, which is the source's own where its codes can be kept as they are.
fn height_lattice(heights: &DrawnRasters, [low_m, high_m]: [f64; 2]) -> Lattice {
    let ground = &heights.all[0].placed;
    let has_codes = matches!(ground.raster().values, Values::Integers { .. });
    let keeps_codes = has_codes && matches!(ground.placement, Placement::Affine(_));
    let origin_m = if keeps_codes { ground.raster().offset } else { low_m.floor() };
    let unit_m = if keeps_codes { ground.raster().scale.abs() } else { 1.0 };
    let step_of_at_least = |length_m: f64| unit_m * (length_m / unit_m).log2().ceil().exp2();
    // With this step, any tile fits 16 bits.
    let widest_m = step_of_at_least((high_m - low_m).max(1e-3) / 65535.0);
    // With a finer one than this, a code would overflow.
    let farthest_m = (high_m - origin_m).abs().max((low_m - origin_m).abs());
    let finest_m = step_of_at_least(farthest_m / 1e9);

    let step_m = |level: u8| {
        if keeps_codes && level == ground.depth && heights.all.len() == 1 {
            return unit_m;
        }
        // Slopes then round by under a part in 256.
        let cell_m = ground.shape.root_size_m().min_element() / f64::from((CELLS as u32) << level);
        let step_m = widest_m.min(step_of_at_least(cell_m / 512.0)).max(finest_m);
        if keeps_codes { step_m.min(unit_m) } else { step_m }
    };
    Lattice { origin_m, steps_m: (0..=heights.depth().unwrap_or(0)).map(step_m).collect() }
}
