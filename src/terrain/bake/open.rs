//! Where stores come from and go: a file that the user names, or the cache, which keeps an import while nothing changes.

use std::ffi::OsStr;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::Result;

use super::Destination;
use super::whole::import;
use crate::formats::{net, protect_sources, show_notes};
use crate::scene::{OneOrMany, Scene, StreamingSettings, TerrainSettings};
use crate::support::{
    FileStamp, PartialFile, check_writable, has_extension, is_stream, protect, protect_store_source, refuse, release,
};
use crate::terrain::stack::check_files_are_in_store;
use crate::terrain::store::Store;
use crate::terrain::{Manifest, keys_fixed_in_store};

/// Raise it when the same sources would give other tiles or notes, so that caches are made again.
const IMPORTER_REVISION: u32 = 11;

pub fn cache_folder(streaming: &StreamingSettings) -> Option<PathBuf> {
    streaming.cache_folder.clone().or_else(|| dirs::cache_dir().map(|folder| folder.join("tharsis")))
}

pub fn network_for(streaming: &StreamingSettings) -> Arc<net::Network> {
    net::Network::new(net::Settings {
        folder: cache_folder(streaming),
        disk_bytes: u64::from(streaming.disk_mb) << 20,
        offline: streaming.offline,
        timeout: Duration::from_secs_f64(streaming.timeout_seconds),
    })
}

/// Opens the cached store, and imports it first if need be. An array has no file to tell a change by, and is not cached.
fn open_cached(terrain: &TerrainSettings, streaming: &StreamingSettings) -> Result<Store> {
    let has_array = terrain.source.iter().any(|source| source.array().is_some());
    let Some(folder) = cache_folder(streaming).filter(|_| !has_array) else { return import(terrain, &[], None) };
    let budget_bytes = u64::from(streaming.imports_mb) << 20;
    let path = folder.join(cache_name(terrain));
    let mut store = match Store::open(&path) {
        Ok(store) if is_sealed(&store, &path) && store.manifest.sources.iter().all(FileStamp::is_current) => store,
        stale => {
            drop(stale);
            // If this fails, so does the next step.
            std::fs::create_dir_all(&folder).ok();
            release(&path);
            prune(&folder, budget_bytes);
            let imported = PartialFile::create(&path).ok().map(|partial| import_and_seal(terrain, partial, &path));
            match imported {
                Some(Ok(store)) => store,
                Some(Err(error)) if !is_failed_write(&error) => return Err(error),
                _ => {
                    tracing::warn!("cannot write to the cache in {}, so the tiles stay in memory", folder.display());
                    return import(terrain, &[], None);
                }
            }
        }
    };
    protect(&path)?;
    protect_sources(&store.manifest.sources)?;
    // Many file systems do not note reads themselves.
    File::open(&path).and_then(|file| file.set_times(std::fs::FileTimes::new().set_accessed(SystemTime::now()))).ok();
    store.cached_at = Some(path);
    Ok(store)
}

/// Deletes the stores whose sources have changed or gone, and then those that were used longest ago.
fn prune(folder: &Path, budget_bytes: u64) {
    let paths = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let stores = paths.filter(|path| has_extension(path, &["tiles"]));
    let mut stores: Vec<_> = stores.filter_map(|path| Some((path.metadata().ok()?, path))).collect();
    stores.sort_by_key(|(found, _)| std::cmp::Reverse(found.accessed().ok()));
    let mut kept_bytes = 0;
    for (found, path) in stores {
        // Only a cached store is sealed, so a store that the user put here stays.
        let manifest = Store::open(&path).ok().map(|store| store.manifest);
        let Some(manifest) = manifest.filter(|manifest| manifest.sealed_s.is_some()) else { continue };
        if manifest.sources.iter().all(FileStamp::is_current) && kept_bytes + found.len() <= budget_bytes {
            kept_bytes += found.len();
            // Looking at a store is no use of it.
            let times = found.accessed().map(|time| std::fs::FileTimes::new().set_accessed(time));
            times.and_then(|times| File::open(&path)?.set_times(times)).ok();
        } else {
            // Another process may have seen to it, or on Windows may have it open.
            std::fs::remove_file(&path).ok();
        }
    }
}

/// A failure to read a source is bad input or a server's, and is neither of these.
fn is_failed_write(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| cause.is::<rusqlite::Error>() || cause.is::<std::io::Error>())
}

/// The store's file is given a modification time that its manifest holds too. Any later write to the file breaks
/// that seal, which is far cheaper to notice than a damaged tile.
fn import_and_seal(terrain: &TerrainSettings, partial: PartialFile, path: &Path) -> Result<Store> {
    // In the past, so that no write can land on it; and even, for file systems that keep only even seconds.
    let now_s = SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs();
    let sealed_s = now_s / 2 * 2 - 2;
    let name = path.display().to_string();
    import(terrain, &[], Some(Destination { file: &partial, name, sealed_s: Some(sealed_s) }))?;
    // Where times cannot be set, the store is merely imported each time.
    File::options().write(true).open(partial.path())?.set_modified(time_of(sealed_s)).ok();
    partial.commit()?;
    Store::open(path)
}

fn is_sealed(store: &Store, path: &Path) -> bool {
    let modified = path.metadata().and_then(|found| found.modified()).ok();
    modified.is_some() && modified == store.manifest.sealed_s.map(time_of)
}

fn time_of(seconds: u64) -> SystemTime {
    UNIX_EPOCH.checked_add(Duration::from_secs(seconds)).unwrap_or(UNIX_EPOCH)
}

/// One name for each set of the settings that shape tiles. A changed source replaces its old store.
fn cache_name(terrain: &TerrainSettings) -> String {
    let shaping = TerrainSettings {
        // As they are named, links unresolved: two links to one file may have different sidecars.
        source: OneOrMany::Many(if terrain.builtin() == Some(crate::geo::Body::Mars) {
            Vec::new()
        } else {
            terrain.source.to_vec()
        }),
        interpolation: Some(terrain.interpolation()),
        exaggeration: 1.0,
        detail: None,
        ..terrain.clone()
    };
    let key = format!("{IMPORTER_REVISION} {} {shaping:?}", env!("CARGO_PKG_VERSION"));
    let hash = blake3::hash(key.as_bytes()).to_hex();
    let stem = match terrain.builtin() {
        Some(body) => format!("{body:?}").to_lowercase().into(),
        None => terrain.source[0].file().and_then(|path| path.file_stem()).map_or("url".into(), OsStr::to_string_lossy),
    };
    format!("{stem:.40}-{hash:.16}.tiles")
}

/// The store that a scene's terrain names, or the one that its sources give.
pub fn open_store(terrain: &TerrainSettings, streaming: &StreamingSettings) -> Result<Store> {
    let store = if terrain.is_store() { open_named_store(terrain)? } else { open_cached(terrain, streaming)? };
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
