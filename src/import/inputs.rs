//! Opens every file that a scene's terrain names. None is scanned yet, so a wrong name fails at once.

use anyhow::Result;

use super::notes::Notes;
use super::raster::Raster;
use super::read::{self, Given, Options};
use crate::scene::{Offset, TerrainSettings};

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
fn options(terrain: &TerrainSettings, corrects: bool, body_radius_m: Option<f64>) -> Options<'_> {
    Options {
        terrain,
        crs: terrain.crs.as_deref().map(|text| Given { text, key: "terrain.crs", corrects }),
        unit: terrain.unit.as_deref().map(|text| Given { text, key: "terrain.unit", corrects }),
        height_range: None,
        body_radius_m,
    }
}

impl Elevation {
    pub fn open(terrain: &TerrainSettings, notes: &mut Notes) -> Result<Self> {
        let mut elevation = if terrain.is_builtin() {
            Self { source: read::mars_heights()?, overlays: Vec::new() }
        } else {
            let options = Options { height_range: terrain.height_range, ..options(terrain, true, terrain.radius) };
            let joined = read::elevation(&terrain.source, &options, notes)?;
            let inset = |raster| OpenOverlay { raster, offset: None, feather_m: Some(0.0), is_inset: true };
            Self { source: joined.whole, overlays: joined.insets.into_iter().map(inset).collect() }
        };
        let body_radius_m = terrain.radius.or(elevation.source.radius_m());
        for overlay in terrain.overlays.iter() {
            let settings = overlay.settings();
            // Over the built-in Mars, the keys can be meant for nothing but the overlays.
            let mut options = options(terrain, terrain.is_builtin(), body_radius_m);
            if let Some(text) = &settings.crs {
                options.crs = Some(Given { text, key: "the overlay's crs", corrects: true });
            }
            if let Some(text) = &settings.unit {
                options.unit = Some(Given { text, key: "the overlay's unit", corrects: true });
            }
            let joined = read::elevation(std::slice::from_ref(&settings.source), &options, notes)?;
            for raster in std::iter::once(joined.whole).chain(joined.insets) {
                let feather_m = settings.feather;
                elevation.overlays.push(OpenOverlay { raster, offset: settings.offset, feather_m, is_inset: false });
            }
        }
        Ok(elevation)
    }
}

impl Imagery {
    pub fn open(terrain: &TerrainSettings, body_radius_m: Option<f64>, notes: &mut Notes) -> Result<Self> {
        let options = options(terrain, false, body_radius_m);
        let color = match &terrain.color {
            Some(path) => Some(read::color(path, &options, notes)?),
            None if terrain.is_builtin() => Some(read::mars_color()?),
            None => None,
        };
        let mut overlays = Vec::new();
        for path in terrain.color_overlays.iter() {
            overlays.push(read::color(path, &options, notes)?);
        }
        Ok(Self { color, overlays })
    }
}
