//! Decides how a terrain lies in world space.

use anyhow::Result;

use crate::formats::Notes;
use crate::geo::{Ellipsoid, WorldShape};
use crate::scene::{TerrainSettings, TerrainShape};
use crate::support::refuse;
use crate::terrain::store::Manifest;

/// A georeferenced plane is a map, unless the scene or the store says `"plane"`.
pub fn world_shape_of(manifest: &Manifest, terrain: &TerrainSettings, notes: &mut Notes) -> Result<WorldShape> {
    let plain = WorldShape::plain(manifest.shape);
    let source = manifest.source_grid();
    let body = manifest.ellipsoid();
    if let Some(radius_m) = manifest.shape.radius_m() {
        // A source that names no body is a sphere, even with Earth's radius.
        let body = body.filter(|_| source.radius_m.is_some()).map(|body| Ellipsoid { radius_m, ..body });
        return Ok(WorldShape { body: body.or(plain.body), ..plain });
    }
    let imported_as = serde_json::from_value(manifest.settings["shape"].clone()).ok();
    let asked = terrain.shape.or(imported_as.filter(|_| terrain.is_store()));
    if asked == Some(TerrainShape::Plane) {
        return Ok(plain);
    }
    let too_wide = "its projection is too wide or too torn to be drawn as a map, or needs the `gdal` feature";
    match (body.map(|body| WorldShape::map(manifest.shape, &source, body)), asked) {
        (Some(Some(map)), _) => return Ok(map),
        (None, Some(TerrainShape::Map)) => {
            refuse!("terrain.shape is \"map\", but the source does not say where on a body it lies; set terrain.crs")
        }
        (Some(None), Some(TerrainShape::Map)) => refuse!("{too_wide}; set terrain.shape to \"globe\" or \"plane\""),
        (Some(None), _) => {
            notes.warn(format!("the source is drawn flat, as {too_wide}; terrain.shape = \"globe\" draws it true"))
        }
        (None, _) => {}
    }
    Ok(plain)
}
