//! Opens every file that a scene's terrain names. None is scanned yet, so a wrong name fails at once.

use anyhow::Result;

use super::notes::Notes;
use super::raster::Raster;
use super::read::{self, Given, Options};
use crate::scene::{Offset, Overlay, TerrainSettings};

pub struct Elevation {
    pub source: Raster,
    /// The insets of the source's mosaic, and then `terrain.overlays`.
    pub overlays: Vec<OpenOverlay>,
}

pub struct OpenOverlay {
    pub raster: Raster,
    pub offset: Option<Offset>,
    pub feather_m: Option<f64>,
    /// Whether it is a part of `terrain.source`, too fine and small to set the grid of the whole.
    pub is_inset: bool,
}

pub struct Imagery {
    pub color: Option<Raster>,
    pub overlays: Vec<Raster>,
}

/// `terrain.crs` and `terrain.unit` correct the source. Other files may well be right, so there they only fill gaps.
pub fn options(terrain: &TerrainSettings, corrects: bool, body_radius_m: Option<f64>) -> Options<'_> {
    Options {
        terrain,
        on_demand: false,
        crs: terrain.crs.as_deref().map(|text| Given { text, key: "terrain.crs", corrects }),
        unit: terrain.unit.as_deref().map(|text| Given { text, key: "terrain.unit", corrects }),
        band: terrain.band.as_ref().filter(|_| corrects).map(|band| (band, "terrain.band")),
        height_range: None,
        body_radius_m,
    }
}

impl Elevation {
    pub fn open(terrain: &TerrainSettings, notes: &mut Notes) -> Result<Self> {
        let mut elevation = Self::of_source(terrain, false, notes)?;
        let body_radius_m = terrain.radius.or(elevation.source.radius_m());
        let options = overlay_options(terrain, body_radius_m);
        for overlay in terrain.overlays.iter() {
            elevation.overlays.extend(OpenOverlay::all_of(overlay, options, notes)?);
        }
        Ok(elevation)
    }

    /// Without `terrain.overlays`.
    pub fn of_source(terrain: &TerrainSettings, on_demand: bool, notes: &mut Notes) -> Result<Self> {
        if terrain.is_builtin() {
            return Ok(Self { source: read::mars_heights()?, overlays: Vec::new() });
        }
        let height_range = terrain.height_range;
        let options = Options { height_range, on_demand, ..options(terrain, true, terrain.radius) };
        let joined = read::elevation(&terrain.source, &options, notes)?;
        let inset = |raster| OpenOverlay { raster, offset: None, feather_m: Some(0.0), is_inset: true };
        Ok(Self { source: joined.whole, overlays: joined.insets.into_iter().map(inset).collect() })
    }
}

/// Over the built-in Mars, the keys can be meant for nothing but the overlays.
pub fn overlay_options(terrain: &TerrainSettings, body_radius_m: Option<f64>) -> Options<'_> {
    options(terrain, terrain.is_builtin(), body_radius_m)
}

impl OpenOverlay {
    /// A folder may give several.
    pub fn all_of(overlay: &Overlay, options: Options, notes: &mut Notes) -> Result<Vec<Self>> {
        let settings = overlay.settings();
        let own = |text, key| Given { text, key, corrects: true };
        let options = Options {
            crs: settings.crs.as_deref().map(|text| own(text, "the overlay's crs")).or(options.crs),
            unit: settings.unit.as_deref().map(|text| own(text, "the overlay's unit")).or(options.unit),
            band: settings.band.as_ref().map(|band| (band, "the overlay's band")).or(options.band),
            ..options
        };
        let joined = read::elevation(std::slice::from_ref(&settings.source), &options, notes)?;
        let open = |raster| Self { raster, offset: settings.offset, feather_m: settings.feather, is_inset: false };
        Ok(std::iter::once(joined.whole).chain(joined.insets).map(open).collect())
    }
}

impl Imagery {
    pub fn open(terrain: &TerrainSettings, body_radius_m: Option<f64>, notes: &mut Notes) -> Result<Self> {
        let options = options(terrain, false, body_radius_m);
        let color = match &terrain.color {
            Some(source) => Some(read::color(source, &options, notes)?),
            None if terrain.is_builtin() => Some(read::mars_color()?),
            None => None,
        };
        let mut overlays = Vec::new();
        for source in terrain.color_overlays.iter() {
            overlays.push(read::color(source, &options, notes)?);
        }
        Ok(Self { color, overlays })
    }
}
