//! Opens a scene's heights as a stack. Every road to tiles and numbers starts here.

use std::sync::Arc;

use anyhow::Result;

use super::contents::{OnFailure, Stack};
use super::inputs::open_source;
use super::layout::Layout;
use super::overlays::OpenOverlay;
use super::placed::PlacedRaster;
use super::split::Split;
use crate::formats::{Joined, Notes, protect_sources};
use crate::scene::TerrainSettings;
use crate::support::{FileStamp, Progress, refuse};
use crate::terrain::raster::RasterPyramid;
use crate::terrain::sampler::{DrawnRasters, GroundSource, MeasuredHeights, TileHeights};
use crate::terrain::store::{Manifest, Store, StoreSource, stored_raster};
use crate::terrain::tile::Refinement;
/// An import reads a striped file in bands, which must fit.
const IMPORT_CACHE_BYTES: usize = 160 << 20;
pub const ON_DEMAND_CACHE_BYTES: usize = 96 << 20;
/// Where nothing is drawn from a raster, it is scanned only if it has at most this many samples.
const MOST_SCANNED_TO_MEASURE: f64 = (1 << 26) as f64;

/// What a stack's rasters are wanted for.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    /// To be imported, with their colour.
    Baking,
    /// To be drawn as they are wanted.
    Drawing,
    /// To be drawn over the tiles of their source, which was imported.
    DrawingOverlays,
    Measuring,
}

impl<'a> Stack<'a> {
    /// Every file is opened before the source is scanned, so that a wrong name fails at once.
    pub fn open(terrain: &'a TerrainSettings, split: Split, purpose: Use, on_failure: OnFailure) -> Result<Self> {
        let mut notes = Notes::default();
        let opened = open_source(terrain, split.source, &mut notes);
        let Joined { mut whole, insets } = FileStamp::blame_changes(&notes.sources, opened)?;
        let layout = Layout::of(&mut whole, terrain, &mut notes)?;
        let cache_bytes = if purpose == Use::Baking { IMPORT_CACHE_BYTES } else { ON_DEMAND_CACHE_BYTES };
        let mut stack = Self { notes, on_failure, ..Self::new(terrain, layout, cache_bytes) };
        match purpose {
            Use::Baking => stack.progress = Progress::new("scanning"),
            Use::Measuring => stack.most_scanned = MOST_SCANNED_TO_MEASURE,
            Use::Drawing | Use::DrawingOverlays => {}
        }
        let added = stack.add_rasters(Joined { whole, insets }, split, purpose);
        stack.progress.finish();
        FileStamp::blame_changes(&stack.notes.sources, added)?;
        Ok(stack)
    }

    fn add_rasters(&mut self, Joined { whole, insets }: Joined, split: Split, purpose: Use) -> Result<()> {
        let source = self.place_source(whole)?;
        let overlays = self.open_overlays(insets, split.overlays)?;
        if purpose == Use::Baking {
            self.add_colors()?;
        }
        protect_sources(&self.notes.sources)?;
        // Only a coarser overlay needs to know where the imported source has its voids.
        if purpose == Use::DrawingOverlays && !overlays.iter().any(|overlay| overlay.placed.is_coarser_than(&source)) {
            self.most_scanned = 0.0;
        }
        self.add_source(source.clone())?;
        self.add_overlays(overlays, Some(&source), 0)
    }

    /// Of a store that the scene names, and of the overlays that lie over it.
    pub fn on_store(
        terrain: &'a TerrainSettings,
        store: &Arc<Store>,
        with_overlays: bool,
        on_failure: OnFailure,
    ) -> Result<Self> {
        let manifest = &store.manifest;
        let mut stack = Self { on_failure, ..Self::new(terrain, Layout::of_store(manifest), ON_DEMAND_CACHE_BYTES) };
        if manifest.rasters.is_empty() {
            let ground = GroundSource::Store(StoreSource::new(store.clone()));
            let no_rasters = Arc::new(DrawnRasters::new(manifest.shape, Vec::new()));
            let tiles = TileHeights::new(manifest.shape, ground, no_rasters, Refinement::NONE);
            stack.measured = MeasuredHeights::new(manifest.shape, Some(tiles));
        }
        for (number, saved) in manifest.rasters.iter().enumerate() {
            let pyramid = RasterPyramid::new(stored_raster(store, number), false, &stack.cache)?;
            let placed = PlacedRaster::new(pyramid, manifest.shape, saved.placement.clone(), saved.root_samples)?;
            stack.measured.add(PlacedRaster { offset_m: saved.offset_m, ..placed }, &stack.cache)?;
        }
        if with_overlays {
            let overlays = stack.open_overlays(Vec::new(), true)?;
            let source = stack.measured.rasters.first().map(|source| &source.placed);
            let is_coarser =
                |overlay: &&OpenOverlay| source.is_some_and(|source| overlay.placed.is_coarser_than(source));
            if let Some(overlay) = overlays.iter().find(is_coarser) {
                let name = &overlay.placed.raster().name;
                refuse!("{name} is coarser than {}, so it cannot lie over it; import the two together", store.name);
            }
            stack.add_overlays(overlays, None, manifest.base_level)?;
        }
        Ok(stack)
    }

    /// With no levels yet.
    pub fn manifest(&self) -> Manifest {
        let layout = &self.layout;
        Manifest {
            base_level: self.heights[0].placed.depth,
            georef: layout.plane_georef().cloned(),
            globe_georef: layout.globe_georef.clone(),
            body_radius_m: layout.body_radius_m,
            datum: layout.vertical.datum.clone(),
            ..Manifest::blank(layout.shape, layout.size)
        }
    }
}
