//! `tharsis info`

use std::io::Write;

use anyhow::Result;
use serde_json::json;

use super::SceneArguments;
use crate::geo::{Crs, Shape};
use crate::lod::Ranges;
use crate::tiles::{NoteKind, TileSource};
use crate::world::World;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scene: SceneArguments,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let world = World::open(arguments.scene.source().load()?)?;
    let (manifest, ranges) = (world.manifest(), Ranges::for_scene(world.source.description(), &world.scene));
    ranges.warning.iter().for_each(|warning| tracing::warn!("{warning}"));
    let notes = |kind| {
        manifest.notes.iter().filter(move |note| note.kind == kind).map(|note| note.text.as_str()).collect::<Vec<_>>()
    };
    let (shape, projection) = match manifest.shape {
        Shape::Plane { .. } => ("plane", None),
        Shape::Cube { .. } => ("globe", Some("cube")),
        Shape::Equirectangular { .. } => ("globe", Some("equirectangular")),
    };
    let extent_m = projection.is_none().then(|| manifest.shape.extent_m());
    let spacing_m = extent_m.map(|extent_m| extent_m / (manifest.size.as_dvec2() - 1.0));
    let corners_deg = manifest.georef.as_ref().filter(|georef| georef.crs != Crs::Local).and_then(|georef| {
        let mut corners = [glam::DVec2::ZERO, manifest.size.as_dvec2() - 1.0];
        georef.to_lon_lat(&mut corners).ok().map(|()| corners)
    });
    let sources: Vec<_> = manifest
        .sources
        .iter()
        .filter(|source| source.bytes.is_some())
        .map(|source| source.path.to_string_lossy())
        .collect();
    let cell_m = |level: usize| manifest.cell_size_m(level as i32);

    if arguments.json {
        let levels = manifest
            .levels
            .iter()
            .enumerate()
            .map(|(index, level)| json!({ "tiles": level.tiles, "cell": cell_m(index), "error": level.error_m }));
        let lod = ranges.bands.iter().map(|band| json!({ "end": band.end_m, "morph_start": band.morph_start_m }));
        let json = json!({
            "shape": shape, "projection": projection, "radius": manifest.shape.radius_m(), "size": manifest.size,
            "extent": extent_m, "spacing": spacing_m, "corners": corners_deg, "height_range": manifest.height_range_m,
            "levels": levels.collect::<Vec<_>>(), "lod": lod.collect::<Vec<_>>(), "store": world.source.store.name, "sources": sources,
            "read": notes(NoteKind::Read), "assumed": notes(NoteKind::Assumed),
            "warnings": notes(NoteKind::Warning).into_iter().chain(ranges.warning.as_deref()).collect::<Vec<_>>(),
        });
        return Ok(writeln!(out, "{json:#}")?);
    }

    match (projection.zip(manifest.shape.radius_m()), extent_m.zip(spacing_m)) {
        (Some((projection, radius_m)), _) => writeln!(out, "shape    globe of radius {radius_m} m, {projection}")?,
        (_, Some((extent, spacing))) => writeln!(
            out,
            "shape    plane of {} x {} m, samples {} x {} m apart",
            extent.x as f32, extent.y as f32, spacing.x as f32, spacing.y as f32
        )?,
        _ => {}
    }
    writeln!(out, "size     {} x {} samples", manifest.size.x, manifest.size.y)?;
    if let Some([first, last]) = corners_deg {
        writeln!(out, "corners  {:.5} E {:.5} N to {:.5} E {:.5} N", first.x, first.y, last.x, last.y)?;
    }
    writeln!(out, "heights  {} to {} m", manifest.height_range_m[0] as f32, manifest.height_range_m[1] as f32)?;
    writeln!(out, "store    {}", world.source.store.name)?;
    sources.iter().try_for_each(|source| writeln!(out, "source   {source}"))?;
    notes(NoteKind::Read).iter().try_for_each(|note| writeln!(out, "read     {note}"))?;
    notes(NoteKind::Assumed).iter().try_for_each(|note| writeln!(out, "assumed  {note}"))?;
    writeln!(out, "\nlevel    tiles       cell m      error m")?;
    for (index, level) in manifest.levels.iter().enumerate() {
        writeln!(out, "{index:5}{:9}{:13.3}{:13.3}", level.tiles, cell_m(index), level.error_m.max(level.twist_m))?;
    }
    writeln!(out, "\n  LOD  morph start m          end m")?;
    Ok(ranges
        .bands
        .iter()
        .enumerate()
        .try_for_each(|(lod, band)| writeln!(out, "{lod:5}{:15.2}{:15.2}", band.morph_start_m, band.end_m))?)
}
