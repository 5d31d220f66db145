//! Opens the files of heights that a scene names, each with the keys that apply to it.

use anyhow::Result;

use crate::formats;
use crate::formats::options::options_of;
use crate::formats::{Given, Joined, Notes, Options, Raster};
use crate::scene::{Overlay, TerrainSettings};
pub fn open_source(terrain: &TerrainSettings, on_demand: bool, notes: &mut Notes) -> Result<Joined> {
    if let Some(body) = terrain.builtin() {
        return Ok(Joined { whole: formats::builtin_heights(body)?, insets: Vec::new() });
    }
    let options =
        Options { height_range: terrain.height_range, ..options_of(terrain, true, terrain.radius, on_demand) };
    formats::elevation(&terrain.source, &options, notes)
}

/// A folder may give several rasters. `options` are those that an overlay's own keys override.
pub fn open_overlay(overlay: &Overlay, options: Options, notes: &mut Notes) -> Result<Vec<Raster>> {
    let settings = overlay.settings();
    let own = |text, key| Given { text, key, corrects: true };
    let options = Options {
        crs: settings.crs.as_deref().map(|text| own(text, "the overlay's crs")).or(options.crs),
        unit: settings.unit.as_deref().map(|text| own(text, "the overlay's unit")).or(options.unit),
        band: settings.band.as_ref().map(|band| (band, "the overlay's band")).or(options.band),
        ..options
    };
    let joined = formats::elevation(std::slice::from_ref(&settings.source), &options, notes)?;
    Ok(std::iter::once(joined.whole).chain(joined.insets).collect())
}
