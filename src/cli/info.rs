//! `tharsis info`

use std::io::Write;

use anyhow::Result;
use glam::DVec2;
use serde_json::{Value, json};

use super::SceneSource;
use crate::formats::NoteKind;
use crate::geo::{Body, Crs, Shape, mars24_sun_latitude_deg};
use crate::lod::Ranges;
use crate::plan::LayerLook;
use crate::render::look;
use crate::terrain::{Manifest, TileSource};
use crate::world::World;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scene: SceneSource,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let world = World::open(arguments.scene.load()?)?;
    let ranges = Ranges::for_scene(world.source.description(), &world.scene);
    if let Some(warning) = &ranges.warning {
        tracing::warn!("{warning}");
    }
    if arguments.json {
        return Ok(writeln!(out, "{:#}", as_json(&world, &ranges)?)?);
    }
    print_terrain(&world, out)?;
    print_levels(world.manifest(), &ranges, out)
}

fn shape_name(shape: &crate::geo::WorldShape) -> &'static str {
    match shape.map {
        Some(_) => "map",
        None if shape.is_globe() => "globe",
        None => "plane",
    }
}

/// `None` for a plane.
fn projection(shape: Shape) -> Option<&'static str> {
    match shape {
        Shape::Plane { .. } => None,
        Shape::Cube { .. } => Some("cube"),
        Shape::Equirectangular { .. } => Some("equirectangular"),
    }
}

/// Of a plane's south-west and north-east samples, if it lies on a body.
fn corners_deg(manifest: &Manifest) -> Option<[DVec2; 2]> {
    let georef = manifest.georef.as_ref().filter(|georef| georef.crs != Crs::Local)?;
    let mut corners = [DVec2::ZERO, manifest.size.as_dvec2() - 1.0];
    georef.to_lon_lat(&mut corners).ok()?;
    Some(corners)
}

/// Those that exist, without the sidecars that were only looked for.
fn sources(manifest: &Manifest) -> Vec<String> {
    let found = manifest.sources.iter().filter(|source| source.bytes.is_some());
    found.map(|source| source.path.to_string_lossy().into_owned()).collect()
}

fn notes(manifest: &Manifest, kind: NoteKind) -> Vec<String> {
    manifest.notes.iter().filter(|note| note.kind == kind).map(|note| note.text.clone()).collect()
}

pub fn as_json(world: &World, ranges: &Ranges) -> Result<Value> {
    let manifest = world.manifest();
    let is_plane = manifest.shape.radius_m().is_none();
    let mut levels = Vec::new();
    for (level, index) in manifest.levels.iter().zip(0..) {
        levels.push(json!({ "tiles": level.tiles, "cell": manifest.cell_size_m(index), "error": level.error_m }));
    }
    let mut lod = Vec::new();
    for band in &ranges.bands {
        lod.push(json!({ "end": band.end_m, "morph_start": band.morph_start_m }));
    }
    let mut warnings = notes(manifest, NoteKind::Warning);
    let named_store = world.source.stored_part.as_ref().filter(|terrain| terrain.is_store());
    if let Some((terrain, store)) = named_store.zip(world.source.store()) {
        warnings.extend(crate::terrain::keys_fixed_in_store(terrain, store));
    }
    warnings.extend(world.unused_keys());
    warnings.extend(ranges.warning.clone());
    Ok(json!({
        "shape": shape_name(world.shape()),
        "projection": projection(manifest.shape),
        "radius": world.shape().curve_radius_m(),
        "flattening": world.shape().body.map(|body| body.flattening),
        "size": manifest.size,
        "extent": is_plane.then(|| manifest.shape.extent_m()),
        "spacing": is_plane.then(|| manifest.locator().spacing_m()),
        "corners": corners_deg(manifest),
        "height_range": manifest.height_range_m,
        "sun": sun_json(world)?,
        "levels": levels,
        "lod": lod,
        "store": world.source.store().map(|store| &store.name),
        "on_demand": world.source.description().is_estimated(),
        "layers": world.layers().iter().filter(|layer| !layer.is_terrain_color).map(layer_json).collect::<Vec<_>>(),
        "credits": manifest.credits,
        "sources": sources(manifest),
        "read": notes(manifest, NoteKind::Read),
        "inferred": notes(manifest, NoteKind::Inferred),
        "assumed": notes(manifest, NoteKind::Assumed),
        "warnings": warnings,
    }))
}

fn sun_json(world: &World) -> Result<Value> {
    let sun = world.sun_for(world.opening_shot()?);
    let on_mars = world.terrain().known_body() == Some(Body::Mars);
    Ok(json!({
        "time": sun.time,
        "position": sun.beneath_deg,
        "planetographic_latitude": sun.time.filter(|_| on_mars).map(mars24_sun_latitude_deg),
        "azimuth": sun.azimuth_deg(),
        "elevation": sun.elevation_deg(),
    }))
}

fn layer_json(layer: &LayerLook) -> Value {
    json!({ "name": layer.name, "level": layer.deepest_level, "range": layer.holds_values.then_some(layer.range) })
}

fn print_terrain(world: &World, out: &mut dyn Write) -> Result<()> {
    let manifest = world.manifest();
    if let (Some(projection), Some(radius_m)) = (projection(manifest.shape), manifest.shape.radius_m()) {
        writeln!(out, "shape    globe of radius {radius_m} m, {projection}")?;
    } else {
        let [width_m, depth_m] = manifest.shape.extent_m().as_vec2().to_array();
        let [east_m, north_m] = manifest.locator().spacing_m().as_vec2().to_array();
        let name = shape_name(world.shape());
        writeln!(out, "shape    {name} of {width_m} x {depth_m} m, samples {east_m} x {north_m} m apart")?;
    }
    if let Some(body) = world.shape().body.filter(|body| body.flattening > 0.0 || !manifest.shape.is_globe()) {
        writeln!(out, "body     {} m to the equator, {:.0} m to the poles", body.radius_m, body.polar_radius_m())?;
    }
    writeln!(out, "size     {} x {} samples", manifest.size.x, manifest.size.y)?;
    if let Some([first, last]) = corners_deg(manifest) {
        writeln!(out, "corners  {:.5} E {:.5} N to {:.5} E {:.5} N", first.x, first.y, last.x, last.y)?;
    }
    let [low_m, high_m] = manifest.height_range_m.map(|height_m| height_m as f32);
    writeln!(out, "heights  {low_m} to {high_m} m")?;
    if let Some(time) = world.scene.sun.time
        && let Some(beneath) = look::beneath_sun_deg(&world.scene.sun, None, &world.terrain())
    {
        writeln!(out, "sun      over {:.3} E {:.3} N at {time}", beneath.x, beneath.y)?;
    }
    if world.source.description().is_estimated() {
        writeln!(out, "tiles    are made on demand, so the heights and errors here are estimates")?;
    }
    if let Some(store) = world.source.store() {
        writeln!(out, "store    {}", store.name)?;
    }
    for layer in world.layers().iter().filter(|layer| !layer.is_terrain_color) {
        let [low, high] = layer.range.map(|value| value as f32);
        let kind = if layer.holds_values { format!("values from {low} to {high}") } else { "a picture".to_owned() };
        writeln!(out, "layer    {}: {kind}, down to level {}", layer.name, layer.deepest_level)?;
    }
    for credit in &manifest.credits {
        writeln!(out, "credit   {credit}")?;
    }
    for source in sources(manifest) {
        writeln!(out, "source   {source}")?;
    }
    for note in notes(manifest, NoteKind::Read) {
        writeln!(out, "read     {note}")?;
    }
    for note in notes(manifest, NoteKind::Inferred) {
        writeln!(out, "inferred {note}")?;
    }
    for note in notes(manifest, NoteKind::Assumed) {
        writeln!(out, "assumed  {note}")?;
    }
    Ok(())
}

fn print_levels(manifest: &Manifest, ranges: &Ranges, out: &mut dyn Write) -> Result<()> {
    writeln!(out, "\nlevel    tiles       cell m      error m")?;
    for (level, index) in manifest.levels.iter().zip(0..) {
        let error_m = level.error_m.max(level.twist_m);
        writeln!(out, "{index:5}{:9}{:13.3}{error_m:13.3}", level.tiles, manifest.cell_size_m(index))?;
    }
    writeln!(out, "\n  LOD  morph start m          end m")?;
    for (lod, band) in ranges.bands.iter().enumerate() {
        writeln!(out, "{lod:5}{:15.2}{:15.2}", band.morph_start_m, band.end_m)?;
    }
    Ok(())
}
