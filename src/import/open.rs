//! Where the rest of the program gets its stores.

use std::path::Path;

use anyhow::Result;

use super::build::{Destination, import};
use super::cache::open_cached;
use super::unused::keys_fixed_in_store;
use crate::error::refuse;
use crate::output::{PartialFile, check_writable, is_stream, protect};
use crate::scene::{TerrainSettings, has_extension};
use crate::tiles::{Manifest, Note, NoteKind, Store, warn_of_lost_tiles};

/// The store that a scene's terrain names, or the one that its sources give.
pub fn open_terrain(terrain: &TerrainSettings) -> Result<Store> {
    let store = if terrain.is_store() {
        let path = terrain.source[0].name();
        protect(path)?;
        let store = Store::open(path)?;
        for warning in keys_fixed_in_store(terrain, &store) {
            tracing::warn!("{warning}");
        }
        store
    } else {
        open_cached(terrain)?
    };
    for file in &store.manifest.sources {
        protect(&file.path)?;
    }
    warn_of_lost_tiles(&store);
    show_notes(&store.manifest.notes);
    Ok(store)
}

/// What [`import_to_file`] wrote.
pub struct Imported {
    pub manifest: Manifest,
    pub bytes: u64,
}

pub fn import_to_file(terrain: &TerrainSettings, destination: &Path) -> Result<Imported> {
    if terrain.is_store() {
        let name = terrain.source[0].name().display();
        refuse!("{name} is a tile store already; import the files that it was made from");
    }
    check_writable(destination, terrain.files())?;
    let imported = write_store(destination, |to| import(terrain, Some(to)))?;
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

pub fn show_notes(notes: &[Note]) {
    for note in notes {
        match note.kind {
            NoteKind::Read => {}
            NoteKind::Assumed => tracing::info!("assumed {}", note.text),
            NoteKind::Warning => tracing::warn!("{}", note.text),
        }
    }
}
