//! Finds the keys of `[terrain]` that are set and have no effect.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;

use crate::formats::Notes;
use crate::geo::Shape;
use crate::scene::{Projection, TerrainSettings, TerrainShape};
use crate::support::refuse;
use crate::terrain::store::{Manifest, Store};

/// The keys that only some files use, and why they might not.
const CONDITIONAL_KEYS: [(&str, &str); 11] = [
    ("band", "no file has bands to choose from"),
    ("projection", "the terrain is a plane"),
    ("crs", "no file has coordinates that it would apply to"),
    ("unit", "no file has heights that it would apply to; terrain.height_range is always in metres"),
    ("encoding", "no elevation file is a colour picture"),
    ("spacing", "the source gives its own, or is a globe"),
    ("height_range", "the source holds no codes"),
    ("size", "no file is a RAW file"),
    ("byte_order", "no file is a RAW file"),
    ("nodata", "no sample has that value"),
    ("color_west", "terrain.color is not a plain picture on a globe"),
];

/// The keys and their values as a manifest keeps them, with no secrets and no folders.
pub fn settings_of(terrain: &TerrainSettings) -> Value {
    serde_json::to_value(terrain.with_bare_names()).unwrap_or_default()
}

fn is_set(settings: &Value, key: &str) -> bool {
    // Scenes that the first releases saved give this order for any file.
    let is_usual_order = key == "byte_order" && settings[key] == "little";
    settings[key] != settings_of(&TerrainSettings::default())[key] && !is_usual_order
}

/// Call once every file has been read.
pub fn warn_of_unused_keys(terrain: &TerrainSettings, notes: &mut Notes) {
    let settings = settings_of(terrain);
    for (key, reason) in CONDITIONAL_KEYS {
        if is_set(&settings, key) && !notes.has_used(&format!("terrain.{key}")) {
            notes.warn(format!("terrain.{key} is not used, because {reason}"));
        }
    }
}

/// Refuses overlays and pictures that a store was not imported with, since its heights would be given without them.
pub fn check_files_are_in_store(terrain: &TerrainSettings, store: &Store) -> Result<()> {
    let sources = &store.manifest.sources;
    let was_imported = |path: &PathBuf| sources.iter().any(|own| own.path.file_name() == path.file_name());
    if let Some(path) = terrain.files().skip(1).find(|path| !was_imported(path)) {
        refuse!(
            "{} is not in {}, which is already cut into tiles; set terrain.on_demand = true to lay it over the store",
            path.display(),
            store.name
        );
    }
    Ok(())
}

/// Warnings for what a scene asks of a store that was imported otherwise.
pub fn keys_fixed_in_store(terrain: &TerrainSettings, store: &Store) -> Vec<String> {
    let Store { manifest, name, .. } = store;
    let mut warnings = Vec::new();
    let settings = settings_of(terrain);
    let keys = CONDITIONAL_KEYS.map(|(key, _)| key).into_iter().chain(["shape", "radius"]);
    let mut fixed: Vec<&str> = keys.filter(|key| is_set(&settings, key) && !agrees(terrain, manifest, key)).collect();
    let adjusts = |overlay: &Value| !overlay["offset"].is_null() || !overlay["feather"].is_null();
    let overlays = &settings["overlays"];
    let has_adjustments = adjusts(overlays) || overlays.as_array().is_some_and(|list| list.iter().any(adjusts));
    // Stores of the first releases hold the folders too.
    let imported = serde_json::from_value(manifest.settings.clone()).map(|imported| settings_of(&imported));
    if has_adjustments && *overlays != imported.unwrap_or_default()["overlays"] {
        fixed.push("overlays");
    }
    for key in fixed {
        warnings
            .push(format!("terrain.{key} has no effect: it is fixed in {name}; import its source again to change it"));
    }
    warnings
}

fn agrees(terrain: &TerrainSettings, manifest: &Manifest, key: &str) -> bool {
    match (key, manifest.shape) {
        ("shape", shape) => (terrain.shape == Some(TerrainShape::Globe)) == shape.radius_m().is_some(),
        ("radius", _) => terrain.radius == manifest.body_radius_m,
        ("projection", Shape::Cube { .. }) => terrain.projection == Some(Projection::Cube),
        ("projection", Shape::Equirectangular { .. }) => terrain.projection == Some(Projection::Equirectangular),
        ("projection", Shape::Plane { .. }) => false,
        _ => settings_of(terrain)[key] == manifest.settings[key],
    }
}
