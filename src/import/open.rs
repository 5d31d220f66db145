//! Runs an import, or finds that the cache has it already.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::{HumanBytes, ProgressBar, ProgressStyle};

use super::formats::{ColorFormat, HeightFormat, Lattice};
use super::placement::Placement;
use super::plan::Plan;
use super::pyramid::Pyramid;
use super::raster::Values;
use crate::error::refuse;
use crate::output::PartialFile;
use crate::scene::{Paths, Projection, TerrainSettings, TerrainShape, has_extension};
use crate::tiles::{FileStamp, Manifest, NO_BOUNDS, NoteKind, SAMPLES, Store, StoreWriter, union};

/// Raise it when the same sources would give other tiles, so that caches are made again.
const IMPORTER_REVISION: u32 = 1;

pub fn cache_folder() -> Option<PathBuf> {
    dirs::cache_dir().map(|folder| folder.join("tharsis"))
}

/// The store that a scene's terrain names, or the one that its sources give.
pub fn open_terrain(terrain: &TerrainSettings) -> Result<Store> {
    let store = match &terrain.source[..] {
        [path] if terrain.is_store() => {
            let store = Store::open(path)?;
            warn_of_unused_keys(terrain, &store);
            store
        }
        _ => open_cached(terrain)?,
    };
    show_notes(&store.manifest);
    Ok(store)
}

pub fn import_to_file(terrain: &TerrainSettings, destination: &Path) -> Result<Store> {
    if !has_extension(destination, &["tiles"]) {
        refuse!("{} must end in .tiles, by which a store is known", destination.display());
    }
    if let Some(store) = terrain.source.iter().find(|path| has_extension(path, &["tiles"])) {
        refuse!("{} is a tile store already; import the files that it was made from", store.display());
    }
    let store = import(terrain, Some((PartialFile::create(destination)?, destination)))?;
    show_notes(&store.manifest);
    Ok(store)
}

fn show_notes(manifest: &Manifest) {
    for note in &manifest.notes {
        match note.kind {
            NoteKind::Read => {}
            NoteKind::Assumed => tracing::info!("assumed {}", note.text),
            NoteKind::Warning => tracing::warn!("{}", note.text),
        }
    }
}

fn warn_of_unused_keys(terrain: &TerrainSettings, store: &Store) {
    let (shape, name) = (store.manifest.shape, &store.name);
    let imported =
        |path: &PathBuf| store.manifest.sources.iter().any(|source| source.path.file_name() == path.file_name());
    for path in terrain.files().skip(1).filter(|path| !imported(path)) {
        tracing::warn!(
            "{} is not used: {name} is already cut into tiles; import the scene with its original source",
            path.display()
        );
    }
    let other_shape = terrain.shape.is_some_and(|wanted| (wanted == TerrainShape::Globe) != shape.radius_m().is_some());
    let other_projection = terrain
        .projection
        .is_some_and(|wanted| (wanted == Projection::Cube) != matches!(shape, crate::geo::Shape::Cube { .. }));
    if other_shape
        || other_projection
        || terrain.radius.zip(shape.radius_m()).is_some_and(|(wanted, own)| wanted != own)
    {
        tracing::warn!(
            "terrain.shape, projection and radius are fixed in {name}; import its source again to change them"
        );
    }
}

fn open_cached(terrain: &TerrainSettings) -> Result<Store> {
    let Some(path) = cache_folder().map(|folder| folder.join(cache_name(terrain))) else {
        return import(terrain, None);
    };
    if let Ok(store) = Store::open(&path)
        && store.manifest.sources.iter().all(FileStamp::is_current)
    {
        return Ok(store);
    }
    let folder = path.parent().context("a cached store lies in a folder")?;
    match std::fs::create_dir_all(folder).map_err(Into::into).and_then(|()| PartialFile::create(&path)) {
        Ok(partial) => import(terrain, Some((partial, &path))),
        Err(_) => {
            tracing::warn!("cannot write to the cache in {}, so the tiles stay in memory", folder.display());
            import(terrain, None)
        }
    }
}

/// One name for each set of the settings that shape tiles. A changed source replaces its old store.
fn cache_name(terrain: &TerrainSettings) -> String {
    let real = |paths: &[PathBuf]| {
        Paths::Many(paths.iter().map(|path| path.canonicalize().unwrap_or_else(|_| path.clone())).collect())
    };
    let shaping = TerrainSettings {
        source: real(&terrain.source),
        projection: terrain.projection.or(Some(Projection::Cube)),
        interpolation: Some(terrain.interpolation()),
        exaggeration: 1.0,
        detail: None,
        ..terrain.clone()
    };
    let hash = blake3::hash(format!("{IMPORTER_REVISION} {} {shaping:?}", env!("CARGO_PKG_VERSION")).as_bytes());
    let stem = terrain
        .source
        .first()
        .filter(|_| !terrain.is_builtin())
        .and_then(|path| path.file_stem())
        .map_or("mars".into(), |stem| stem.to_string_lossy());
    format!("{stem:.40}-{:.16}.tiles", hash.to_hex())
}

fn progress_bar(doing: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg:9} {wide_bar} {percent:>3}%, {eta} left")
        .expect("the template is well formed");
    let bar = ProgressBar::no_length().with_style(style).with_message(doing);
    bar.enable_steady_tick(Duration::from_millis(250));
    bar
}

/// Without a file, the store stays in memory.
pub fn import(terrain: &TerrainSettings, file: Option<(PartialFile, &Path)>) -> Result<Store> {
    let plan = Plan::new(terrain, &progress_bar("scanning"))?;
    let heights = Pyramid::new(plan.shape, &plan.heights, terrain.interpolation())?;
    let colors = Pyramid::new(plan.shape, &plan.colors, terrain.interpolation())?;
    let name = file.as_ref().map_or_else(|| "memory".to_owned(), |(_, path)| path.display().to_string());
    // Real heights pack to about a byte a sample, and imagery to two.
    let bytes = (heights.tile_count() + 2 * colors.tile_count()) * (SAMPLES * SAMPLES) as u64;
    let tiles = heights.tile_count() + colors.tile_count();
    tracing::info!("importing {tiles} tiles, about {}, into {name}", HumanBytes(bytes));

    let progress = progress_bar("importing");
    progress.set_length(tiles);
    let writer = StoreWriter::create(file.as_ref().map(|(partial, _)| partial.path()))?;
    let height_range_m = plan.heights.iter().map(|layer| layer.survey.range).fold(NO_BOUNDS, union).map(f64::from);
    let lattice = height_lattice(&plan, height_range_m);
    let base_level = plan.heights[0].level;
    let format = HeightFormat::new(&writer, plan.shape, &lattice, base_level);
    heights.build(&format, &progress)?;
    colors.build(&ColorFormat { writer: &writer }, &progress)?;

    let Plan { shape, size, georef, body_radius_m, notes, .. } = plan;
    let (notes, sources) = (notes.notes, notes.sources);
    let manifest = Manifest {
        shape,
        size,
        height_range_m,
        height_origin_m: lattice.origin_m,
        base_level,
        levels: format.levels(),
        stride_errors_m: format.stride_errors_m(),
        georef,
        body_radius_m,
        notes,
        sources,
    };
    let store = writer.finish(&manifest, name)?;
    let Some((partial, path)) = file else { return Ok(store) };
    drop(store);
    partial.commit()?;
    Store::open(path)
}

fn height_lattice(plan: &Plan, [low_m, high_m]: [f64; 2]) -> Lattice {
    let ground = &plan.heights[0];
    let keeps_codes =
        matches!((ground.raster.values, &ground.placement), (Values::Integers { .. }, Placement::Affine(_)));
    let (origin_m, unit_m) =
        if keeps_codes { (ground.raster.offset, ground.raster.scale.abs()) } else { (low_m.floor(), 1.0) };
    let at_least = |length_m: f64| unit_m * (length_m / unit_m).log2().ceil().exp2();
    // Any tile of this step fits 16 bits; any finer than the last would overflow a code.
    let (widest_m, finest_m) = (
        at_least((high_m - low_m).max(1e-3) / 65535.0),
        at_least((high_m - origin_m).abs().max((low_m - origin_m).abs()) / 1e9),
    );
    let steps_m = (0..=plan.heights[plan.heights.len() - 1].level).map(|level| {
        if keeps_codes && level == ground.level && plan.heights.len() == 1 {
            return unit_m;
        }
        // Slopes then round by under a part in 256.
        let cell_m = plan.shape.root_size_m().min_element() / f64::from(256u32 << level);
        let step_m = widest_m.min(at_least(cell_m / 512.0)).max(finest_m);
        if keeps_codes { step_m.min(unit_m) } else { step_m }
    });
    Lattice { origin_m, steps_m: steps_m.collect() }
}
