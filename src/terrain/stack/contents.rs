//! What a stack holds. The files beside this one each add one kind of raster to it.

use std::sync::Arc;

use anyhow::Result;
use glam::DVec2;

use super::input_checks::check_heights;
use super::layout::Layout;
use super::placed::PlacedRaster;
use crate::formats;
use crate::formats::{Notes, Raster};
use crate::scene::{Source, TerrainSettings};
use crate::support::{Progress, hidden, unavailable};
use crate::terrain::raster::{BlockCache, RasterPyramid, Survey};
use crate::terrain::sampler::{DrawnRaster, LayerSampler, MeasuredHeights};
/// What to do about an overlay or a picture that cannot be opened.
#[derive(Clone, Copy, PartialEq)]
pub enum OnFailure {
    Fail,
    /// With a warning. It holds only for URLs.
    LeaveOut,
}

/// Heights that the scene names, and that are left out because their server failed.
#[derive(Clone)]
pub struct MissingHeights {
    pub reason: String,
    /// West, south, east and north in degrees, where they are known to lie.
    pub bounds: Option<[f64; 4]>,
}

impl MissingHeights {
    pub fn may_lie_at(&self, lon_lat_deg: DVec2) -> bool {
        self.bounds.is_none_or(|[west, south, east, north]| {
            (lon_lat_deg.x - west).rem_euclid(360.0) <= east - west && (south..=north).contains(&lon_lat_deg.y)
        })
    }

    pub fn error(&self) -> anyhow::Error {
        unavailable!("no figure can be given while heights are missing. {}", self.reason)
    }
}

/// A scene's rasters, each list from the bottom up.
pub struct Stack<'a> {
    pub terrain: &'a TerrainSettings,
    pub layout: Layout,
    /// The first lies under everything, unless a store's tiles do.
    pub heights: Vec<DrawnRaster>,
    /// The same heights, for measuring.
    pub measured: MeasuredHeights,
    /// The pictures that are baked into colour tiles.
    pub colors: Vec<DrawnRaster>,
    /// The pictures that are laid over the tiles as they are drawn.
    pub layers: Vec<LayerSampler>,
    pub notes: Notes,
    pub missing_heights: Vec<MissingHeights>,
    pub cache: Arc<BlockCache>,
    pub on_failure: OnFailure,
    /// A raster of more samples than this is surveyed at a glance.
    pub most_scanned: f64,
    pub progress: Progress,
}

impl<'a> Stack<'a> {
    /// With no rasters yet. Its blocks may take `cache_bytes`.
    pub fn new(terrain: &'a TerrainSettings, layout: Layout, cache_bytes: usize) -> Self {
        Self {
            terrain,
            measured: MeasuredHeights::new(layout.shape, None),
            layout,
            heights: Vec::new(),
            colors: Vec::new(),
            layers: Vec::new(),
            notes: Notes::default(),
            missing_heights: Vec::new(),
            cache: BlockCache::new(cache_bytes),
            on_failure: OnFailure::Fail,
            most_scanned: f64::INFINITY,
            progress: Progress::hidden(),
        }
    }

    /// Places a raster by its own georeferencing.
    pub fn place(&self, raster: Raster, is_remote: bool) -> Result<PlacedRaster> {
        PlacedRaster::by_georef(RasterPyramid::new(raster, is_remote, &self.cache)?, &self.layout)
    }

    /// Checks a raster's heights, and notes its voids.
    pub fn survey_heights(&mut self, pyramid: &RasterPyramid) -> Result<Survey> {
        let has_overviews = pyramid.is_remote || pyramid.overview_count() > 0;
        let is_glance = !has_overviews && pyramid.extent.area() > self.most_scanned;
        let survey = if is_glance { Survey::at_a_glance(pyramid)? } else { Survey::of(pyramid, &self.progress)? };
        check_heights(&pyramid.raster, survey.range, &self.layout)?;
        let Survey { small_void_samples: small, large_void_samples: large, .. } = survey;
        let is_exact = !is_glance && !has_overviews;
        if small + large > 0 || !is_exact {
            self.notes.used("terrain.nodata");
        }
        let name = &pyramid.raster.name;
        if is_exact && small > 0 {
            self.notes.read(format!("{name}: filled {small} samples in small voids, for drawing only"));
        }
        if is_exact && large > 0 {
            self.notes.read(format!("{name}: {large} samples lie in large voids"));
        }
        Ok(survey)
    }

    /// Has measuring read a raster, or the files that it is a resampling of.
    pub fn add_measured(&mut self, placed: &PlacedRaster) -> Result<()> {
        for part in &placed.raster().unresampled {
            let own = self.place(part.clone(), placed.pyramid.is_remote)?;
            self.measured.add(PlacedRaster { offset_m: placed.offset_m, ..own }, &self.cache)?;
        }
        if placed.raster().unresampled.is_empty() {
            self.measured.add(placed.clone(), &self.cache)?;
        }
        Ok(())
    }

    /// Returns the failure, if the source was left out for one.
    pub fn attempt(&mut self, source: &Source, add: impl FnOnce(&mut Self) -> Result<()>) -> Result<Option<String>> {
        match add(self) {
            Err(error) if self.on_failure == OnFailure::LeaveOut && source.remote().is_some() => {
                let failure = hidden(&format!("{error:#}"));
                self.notes.warn(format!("{failure}. Drawing without it."));
                Ok(Some(failure))
            }
            outcome => outcome.map(|()| None),
        }
    }
}

pub fn is_remote(source: &Source) -> bool {
    source.remote().is_some() || source.file().is_some_and(|path| formats::is_service_description(path))
}
