//! Runs an import: plans it, builds both pyramids and writes the manifest.

use std::time::Duration;

use anyhow::Result;
use indicatif::{HumanBytes, ProgressBar, ProgressStyle};

use super::formats::{ColorFormat, HeightFormat, Lattice};
use super::placement::Placement;
use super::plan::Plan;
use super::pyramid::Pyramid;
use super::raster::Values;
use super::unused::settings_of;
use crate::output::PartialFile;
use crate::scene::{TerrainSettings, credits_of};
use crate::tiles::{CELLS, FileStamp, Level, Manifest, SAMPLES, Store, StoreWriter};

/// The file that a store is written into. The caller commits it.
pub struct Destination<'a> {
    pub file: &'a PartialFile,
    /// What messages call it.
    pub name: String,
    /// As the manifest has it.
    pub sealed_s: Option<u64>,
}

/// Without a destination, the store stays in memory.
pub fn import(terrain: &TerrainSettings, destination: Option<Destination>) -> Result<Store> {
    let plan = Plan::new(terrain, progress_bar("scanning"))?;
    let shape = plan.layout.shape;
    let heights = Pyramid::new(shape, &plan.heights, terrain.interpolation())?;
    let colors = Pyramid::new(shape, &plan.colors, terrain.interpolation())?;
    let name = destination.as_ref().map_or("memory", |to| &to.name).to_owned();
    // Real heights pack to about a byte a sample, and imagery to two.
    let bytes = (heights.tile_count() + 2 * colors.tile_count()) * (SAMPLES * SAMPLES) as u64;
    let tiles = heights.tile_count() + colors.tile_count();
    tracing::info!("importing {tiles} tiles, about {}, into {name}", HumanBytes(bytes));

    let progress = progress_bar("importing");
    progress.set_length(tiles);
    let writer = StoreWriter::create(destination.as_ref().map(|to| to.file.path()))?;
    let height_range_m = plan.height_range_m().map(f64::from);
    let lattice = height_lattice(&plan, height_range_m);
    let base_level = plan.heights[0].level;
    let format = HeightFormat::new(&writer, shape, &lattice, base_level);
    heights.build(&format, &progress)?;
    colors.build(&ColorFormat { writer: &writer }, &progress)?;

    let mut levels = format.levels();
    if plan.void_coverage > 0 {
        judge_by_islands(&mut levels, plan.heights[1].level);
    }
    let manifest = Manifest {
        shape,
        size: plan.layout.size,
        height_range_m,
        height_origin_m: lattice.origin_m,
        base_level,
        levels,
        stride_errors_m: format.stride_errors_m(),
        georef: plan.layout.plane_georef().cloned(),
        globe_georef: plan.layout.globe_georef.clone(),
        body_radius_m: plan.layout.body_radius_m,
        notes: plan.notes.notes,
        sources: plan.notes.sources,
        settings: settings_of(terrain),
        overlays: plan.overlays,
        void_coverage: plan.void_coverage,
        credits: credits_of(terrain.sources()),
        sealed_s: destination.as_ref().and_then(|to| to.sealed_s),
    };
    FileStamp::check_unchanged(&manifest.sources)?;
    let is_the_users = destination.is_some_and(|to| to.sealed_s.is_none());
    writer.finish(&if is_the_users { manifest.published() } else { manifest }, name)
}

/// On coarse levels an island is a few samples among many smooth ones, and the typical error would overlook it.
fn judge_by_islands(levels: &mut [Level], island_level: u8) {
    let coarse_count = usize::from(island_level).saturating_sub(2);
    for level in levels.iter_mut().take(coarse_count) {
        level.error_m = level.max_error_m;
    }
}

pub fn progress_bar(doing: &'static str) -> ProgressBar {
    let template = "{msg:9} {wide_bar} {percent:>3}%, {eta} left";
    let style = ProgressStyle::with_template(template).expect("the template is well formed");
    let bar = ProgressBar::no_length().with_style(style).with_message(doing);
    bar.enable_steady_tick(Duration::from_millis(250));
    bar
}

/// Steps are a power of two times a unit, which is the source's own where its codes can be kept as they are.
fn height_lattice(plan: &Plan, [low_m, high_m]: [f64; 2]) -> Lattice {
    let ground = &plan.heights[0];
    let has_codes = matches!(ground.raster.values, Values::Integers { .. });
    let keeps_codes = has_codes && matches!(ground.placement, Placement::Affine(_));
    let origin_m = if keeps_codes { ground.raster.offset } else { low_m.floor() };
    let unit_m = if keeps_codes { ground.raster.scale.abs() } else { 1.0 };
    let step_of_at_least = |length_m: f64| unit_m * (length_m / unit_m).log2().ceil().exp2();
    // With this step, any tile fits 16 bits.
    let widest_m = step_of_at_least((high_m - low_m).max(1e-3) / 65535.0);
    // With a finer one than this, a code would overflow.
    let farthest_m = (high_m - origin_m).abs().max((low_m - origin_m).abs());
    let finest_m = step_of_at_least(farthest_m / 1e9);

    let deepest_level = plan.heights[plan.heights.len() - 1].level;
    let step_m = |level: u8| {
        if keeps_codes && level == ground.level && plan.heights.len() == 1 {
            return unit_m;
        }
        // Slopes then round by under a part in 256.
        let cell_m = plan.layout.shape.root_size_m().min_element() / f64::from((CELLS as u32) << level);
        let step_m = widest_m.min(step_of_at_least(cell_m / 512.0)).max(finest_m);
        if keeps_codes { step_m.min(unit_m) } else { step_m }
    };
    Lattice { origin_m, steps_m: (0..=deepest_level).map(step_m).collect() }
}
