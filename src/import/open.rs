//! Where the rest of the program gets its stores.

use std::path::Path;

use anyhow::Result;

use super::build::{Destination, import};
use super::cache::open_cached;
use super::unused::keys_fixed_in_store;
use crate::error::refuse;
use crate::output::{PartialFile, check_writable, is_stream, protect};
use crate::scene::{TerrainSettings, has_extension};
use crate::tiles::{Manifest, NoteKind, Store};

/// The store that a scene's terrain names, or the one that its sources give.
pub fn open_terrain(terrain: &TerrainSettings) -> Result<Store> {
    let store = if terrain.is_store() {
        protect(&terrain.source[0])?;
        let store = Store::open(&terrain.source[0])?;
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
    show_notes(&store.manifest);
    Ok(store)
}

/// What [`import_to_file`] wrote.
pub struct Imported {
    pub manifest: Manifest,
    pub bytes: u64,
}

pub fn import_to_file(terrain: &TerrainSettings, destination: &Path) -> Result<Imported> {
    if !has_extension(destination, &["tiles"]) && !is_stream(destination) {
        refuse!("{} must end in .tiles, by which a store is known", destination.display());
    }
    if terrain.is_store() {
        refuse!("{} is a tile store already; import the files that it was made from", terrain.source[0].display());
    }
    check_writable(destination, terrain.files())?;
    let partial = PartialFile::create(destination)?;
    let name = destination.display().to_string();
    let manifest = import(terrain, Some(Destination { file: &partial, name, sealed_s: None }))?.manifest;
    let bytes = partial.path().metadata()?.len();
    partial.commit()?;
    show_notes(&manifest);
    Ok(Imported { manifest, bytes })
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
