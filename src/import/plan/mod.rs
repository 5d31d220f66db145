//! Scans the rasters and stacks them as layers: where each lies, at which level, and how it meets those beneath.

mod colors;
mod overlays;

use std::sync::Arc;

use anyhow::Result;
use glam::{DAffine2, DVec2, UVec2};
use indicatif::ProgressBar;

use super::blend::{Blend, SHORE_COVERAGE};
use super::fill::Grid;
use super::inputs::{Elevation, Imagery};
use super::islands::{self, Island};
use super::layer::Layer;
use super::layout::{Layout, level_with};
use super::notes::{Notes, protect_sources};
use super::placement::Placement;
use super::raster::{Raster, Values};
use super::sample_box::SampleBox;
use super::survey::Survey;
use super::{doubts, unused};
use crate::error::refuse;
use crate::geo::Georef;
use crate::scene::TerrainSettings;
use crate::tiles::{CELLS, LaidOverlay, NO_BOUNDS, union};

pub struct Plan {
    pub layout: Layout,
    /// From the bottom up. The first of the heights lies under everything.
    pub heights: Vec<Layer>,
    pub colors: Vec<Layer>,
    pub overlays: Vec<LaidOverlay>,
    /// As the manifest has it.
    pub void_coverage: u8,
    pub notes: Notes,
    progress: ProgressBar,
}

impl Plan {
    pub fn new(terrain: &TerrainSettings, progress: ProgressBar) -> Result<Self> {
        let mut notes = Notes::default();
        let Elevation { mut source, overlays } = Elevation::open(terrain, &mut notes)?;
        let layout = Layout::of(&mut source, terrain, &mut notes)?;
        let imagery = Imagery::open(terrain, layout.body_radius_m, &mut notes)?;
        protect_sources(&notes.sources)?;
        let others = overlays.iter().map(|overlay| &overlay.raster).chain(&imagery.color).chain(&imagery.overlays);
        progress.set_length(others.map(sample_count).sum());

        let source_spacing_m = match &layout.plane {
            Some(plane) => layout.shape.root_size_m() / plane.span,
            None => layout.spacing_m(&source)?,
        };
        let mut plan = Self {
            layout,
            heights: Vec::new(),
            colors: Vec::new(),
            overlays: Vec::new(),
            void_coverage: 0,
            notes,
            progress,
        };
        plan.add_source(source)?;
        plan.add_overlays(overlays, source_spacing_m)?;
        plan.add_imagery(imagery, terrain.color_west)?;
        unused::warn_of_unused_keys(terrain, &mut plan.notes);
        plan.notes.add_pending();
        plan.progress.finish_and_clear();
        Ok(plan)
    }

    /// The lowest and highest height of any layer.
    pub fn height_range_m(&self) -> [f32; 2] {
        self.heights.iter().map(|layer| layer.survey.range).fold(NO_BOUNDS, union)
    }

    fn add_source(&mut self, source: Raster) -> Result<()> {
        let fills_terrain = self.layout.plane.is_some() || source.georef.as_ref().is_some_and(Georef::covers_globe);
        if let Some(boxes) = islands::sparse_boxes(&source) {
            self.add_sparse_source(source, boxes)?;
        } else if fills_terrain {
            self.progress.inc_length(sample_count(&source));
            let survey = self.survey_heights(&source, "they are drawn smooth and probe as nodata")?;
            let level = match &self.layout.plane {
                Some(plane) => level_with(DVec2::splat(plane.span)),
                None => self.layout.level_for(self.layout.spacing_m(&source)?),
            };
            let placement = self.layout.source_placement(&source)?;
            self.heights.push(Layer::new(source, survey, placement, level, Blend::Ground));
        } else {
            self.add_to_bare_globe(vec![source])?;
        }
        Ok(())
    }

    fn add_sparse_source(&mut self, source: Raster, boxes: Vec<SampleBox>) -> Result<()> {
        self.notes.used("terrain.nodata");
        let source = Arc::new(source);
        let islands = islands::cut(&source, boxes)?;
        if islands.is_empty() {
            refuse!("{} holds nothing but voids; check the file and terrain.nodata", source.name);
        }
        self.notes.read(format!("{}: its data lies in {} islands, with nodata between", source.name, islands.len()));
        let Some(plane) = &self.layout.plane else {
            return self.add_to_bare_globe(islands.into_iter().map(|island| island.raster).collect());
        };
        let uv_to_source = plane.uv_to_source;
        let level = level_with(DVec2::splat(plane.span));
        let stride = plane.span / CELLS as f64;
        let ground = islands::ground_between(&islands, source.size, stride)?;
        self.heights.push(empty_ground(ground, DAffine2::from_scale(DVec2::splat(stride.recip())) * uv_to_source));
        self.void_coverage = SHORE_COVERAGE;
        for Island { raster, corner, boxes } in islands {
            self.progress.inc_length(sample_count(&raster));
            let survey = self.survey_heights(&raster, "they are drawn smooth and probe as nodata")?;
            let placement = Placement::Affine(DAffine2::from_translation(-corner) * uv_to_source);
            self.heights.push(Layer::new(raster, survey, placement, level, Blend::Island { boxes }));
        }
        Ok(())
    }

    /// For a source that covers only parts of its globe. The rest is level with its lowest point.
    fn add_to_bare_globe(&mut self, parts: Vec<Raster>) -> Result<()> {
        for raster in parts {
            self.progress.inc_length(sample_count(&raster));
            let survey = self.survey_heights(&raster, "they are drawn level and probe as nodata")?;
            let layer = self.overlay_layer(raster, survey, 0, None)?;
            self.heights.push(layer);
        }
        self.heights.sort_by_key(|layer| layer.level);
        let [lowest_m, _] = self.height_range_m();
        let level_ground = Grid::from_fn(UVec2::splat(2), |_| lowest_m);
        self.heights.insert(0, empty_ground(level_ground, DAffine2::IDENTITY));
        Ok(())
    }

    /// `in_large_voids` tells the user what becomes of those.
    fn survey_heights(&mut self, raster: &Raster, in_large_voids: &str) -> Result<Survey> {
        let survey = Survey::new(raster, &self.progress)?;
        doubts::check_heights(raster, survey.range, &self.layout)?;
        let name = &raster.name;
        let Survey { small_void_samples, large_void_samples, .. } = survey;
        if small_void_samples + large_void_samples > 0 {
            self.notes.used("terrain.nodata");
        }
        if small_void_samples > 0 {
            self.notes.read(format!("{name}: filled {small_void_samples} samples in small voids"));
        }
        if large_void_samples > 0 {
            self.notes.read(format!("{name}: {large_void_samples} samples lie in large voids, where {in_large_voids}"));
        }
        Ok(survey)
    }
}

fn sample_count(raster: &Raster) -> u64 {
    raster.size.as_u64vec2().element_product()
}

/// A ground of level 0 that holds no data, and is drawn as `guess`.
fn empty_ground(guess: Grid, uv_to_guess: DAffine2) -> Layer {
    let raster = Raster::new("the empty ground".to_owned(), guess.size, Values::Floats, |_, _| f64::NAN);
    Layer::new(raster, Survey::void(guess), Placement::Affine(uv_to_guess), 0, Blend::Ground)
}
