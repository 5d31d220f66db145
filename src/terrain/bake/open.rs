//! Where the rest of the program gets its stores.

use std::path::Path;

use anyhow::Result;

use super::Destination;
use super::cache::open_cached;
use super::whole::import;
use crate::formats::show_notes;
use crate::scene::{Scene, TerrainSettings};
use crate::support::{PartialFile, check_writable, has_extension, is_stream, protect, protect_store_source, refuse};
use crate::terrain::stack::check_files_are_in_store;
use crate::terrain::store::Store;
use crate::terrain::{Manifest, keys_fixed_in_store};

/// The store that a scene's terrain names, or the one that its sources give.
pub fn open_store(terrain: &TerrainSettings, cache_bytes: u64) -> Result<Store> {
    let store = if terrain.is_store() { open_named_store(terrain)? } else { open_cached(terrain, cache_bytes)? };
    show_notes(&store.manifest.notes);
    Ok(store)
}

fn open_named_store(terrain: &TerrainSettings) -> Result<Store> {
    let path = terrain.source[0].name();
    protect(path)?;
    let store = Store::open(path)?;
    check_files_are_in_store(terrain, &store)?;
    for warning in keys_fixed_in_store(terrain, &store) {
        tracing::warn!("{warning}");
    }
    for file in &store.manifest.sources {
        file.bytes.map_or(Ok(()), |bytes| protect_store_source(&file.path, bytes))?;
    }
    Ok(store)
}

/// What [`import_to_file`] wrote.
pub struct Imported {
    pub manifest: Manifest,
    pub bytes: u64,
}

pub fn import_to_file(scene: &Scene, destination: &Path) -> Result<Imported> {
    let terrain = &scene.terrain;
    if terrain.is_store() {
        let name = terrain.source[0].name().display();
        refuse!("{name} is a tile store already; import the files that it was made from");
    }
    check_writable(destination, scene.files())?;
    let imported = write_store(destination, |to| import(terrain, &scene.layer, Some(to)))?;
    show_notes(&imported.manifest.notes);
    Ok(imported)
}

/// The file gets its name only once `build` has filled it.
pub fn write_store(destination: &Path, build: impl FnOnce(Destination) -> Result<Store>) -> Result<Imported> {
    if !has_extension(destination, &["tiles"]) && !is_stream(destination) {
        refuse!("{} must end in .tiles, by which a store is known", destination.display());
    }
    let partial = PartialFile::create(destination)?;
    let name = destination.display().to_string();
    let manifest = build(Destination { file: &partial, name, sealed_s: None })?.manifest;
    let bytes = partial.path().metadata()?.len();
    partial.commit()?;
    Ok(Imported { manifest, bytes })
}
