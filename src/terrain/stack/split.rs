//! Decides which of a terrain's rasters are imported into a store, and which are read on demand.

use crate::formats;
use crate::scene::{OneOrMany, Overlay, Source, TerrainSettings};

/// A local file of this size is read on demand, if it has overviews.
const LARGE_FILE_BYTES: u64 = 256 << 20;
/// A store keeps no partial alpha, so a picture that has alpha is read on demand. Past this size, reading it at every
/// start would take too long.
const MOST_PIXELS_WITH_ALPHA: u64 = 1 << 25;

/// What is read on demand. Whatever lies over such a raster must be too.
#[derive(Clone, Copy, Default)]
pub struct Split {
    pub source: bool,
    pub overlays: bool,
    pub color: bool,
    pub color_overlays: bool,
}

impl Split {
    pub fn of(terrain: &TerrainSettings) -> Self {
        let is_wanted = |source: &Source| terrain.on_demand.unwrap_or_else(|| is_usually_on_demand(source));
        let is_wanted_picture = |source: &Source| is_wanted(source) || terrain.on_demand.is_none() && has_alpha(source);
        let can_be_on_demand = !terrain.is_builtin() && !terrain.is_store();
        let is_remote = terrain.source.iter().any(|source| source.remote().is_some());
        // A local mosaic has no overviews, whatever its parts have.
        let is_one = terrain.source.len() == 1 || is_remote || terrain.on_demand.is_some();
        let source = can_be_on_demand && is_one && terrain.source.iter().any(is_wanted);
        let color = source || terrain.color.iter().any(is_wanted_picture);
        Self {
            source,
            overlays: source || terrain.overlays.iter().map(Overlay::source).any(is_wanted),
            color,
            color_overlays: color || terrain.color_overlays.iter().any(is_wanted_picture),
        }
    }

    /// The terrain less all that is read on demand. `None` if that leaves nothing.
    pub fn stored_part(self, terrain: &TerrainSettings) -> Option<TerrainSettings> {
        let mut stored = terrain.clone();
        if self.overlays {
            stored.overlays = OneOrMany::default();
            // Over the built-in Mars, these are meant for the overlays.
            if terrain.is_builtin() {
                stored = TerrainSettings { crs: None, unit: None, band: None, encoding: None, nodata: None, ..stored };
            }
        }
        if self.color {
            stored.color = None;
            stored.color_west = TerrainSettings::default().color_west;
        }
        if self.color_overlays {
            stored.color_overlays = OneOrMany::default();
        }
        (!self.source).then_some(stored)
    }
}

fn is_usually_on_demand(source: &Source) -> bool {
    let Some(path) = source.file() else { return source.remote().is_some() };
    let is_large = path.metadata().is_ok_and(|found| found.is_file() && found.len() >= LARGE_FILE_BYTES);
    formats::is_service_description(path) || is_large && formats::has_overviews(path)
}

fn has_alpha(source: &Source) -> bool {
    source
        .file()
        .and_then(|path| formats::pixels_with_alpha(path))
        .is_some_and(|pixels| pixels <= MOST_PIXELS_WITH_ALPHA)
}
