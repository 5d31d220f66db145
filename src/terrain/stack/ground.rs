//! Adds the source to a stack: as the ground under everything, or as islands on an empty one.

use anyhow::Result;
use glam::{DAffine2, DVec2, UVec2};

use super::blend::Blend;
use super::contents::{Stack, is_remote};
use super::islands;
use super::islands::Island;
use super::placed::PlacedRaster;
use super::placement::Placement;
use crate::formats::{Raster, SHORE_SAMPLES, Values, sparse_boxes};
use crate::geo::SampleBox;
use crate::support::refuse;
use crate::terrain::raster::{Grid, RasterPyramid, Survey};
use crate::terrain::sampler::DrawnRaster;
use crate::terrain::tile::CELLS;
impl Stack<'_> {
    pub fn place_source(&self, source: Raster) -> Result<PlacedRaster> {
        let pyramid = RasterPyramid::new(source, self.terrain.source.iter().any(is_remote), &self.cache)?;
        let Some(plane) = &self.layout.plane else { return PlacedRaster::by_georef(pyramid, &self.layout) };
        let placement = Placement::Affine(plane.uv_to_source);
        Ok(PlacedRaster::over_everything(pyramid, self.layout.shape, placement, DVec2::splat(plane.span)))
    }

    pub fn add_source(&mut self, source: PlacedRaster) -> Result<()> {
        self.add_measured(&source)?;
        // Islands would lose the overviews.
        if let Some(boxes) = sparse_boxes(source.raster()).filter(|_| source.pyramid.overview_count() == 0) {
            self.add_sparse_source(&source, boxes)
        } else if source.has_edges() {
            self.add_island(source.clone(), vec![source.edges.grown(-0.5)])?;
            self.add_level_ground()
        } else {
            let survey = self.survey_heights(&source.pyramid)?;
            self.heights.push(DrawnRaster::new(source, survey, Blend::Ground));
            Ok(())
        }
    }

    fn add_sparse_source(&mut self, source: &PlacedRaster, boxes: Vec<SampleBox>) -> Result<()> {
        self.notes.used("terrain.nodata");
        let whole = source.raster();
        let islands = islands::cut(whole, boxes)?;
        if islands.is_empty() {
            refuse!("{} holds nothing but voids; check the file and terrain.nodata", whole.name);
        }
        self.notes.read(format!("{}: its data lies in {} islands, with nodata between", whole.name, islands.len()));
        let Placement::Affine(uv_to_source) = source.placement else {
            for Island { raster, boxes, .. } in islands {
                self.add_island(self.place(raster, false)?, boxes)?;
            }
            return self.add_level_ground();
        };
        let stride = source.root_samples.x / CELLS as f64;
        let guess = islands::ground_between(&islands, whole.size, stride)?;
        self.add_empty_ground(guess, DAffine2::from_scale(DVec2::splat(stride.recip())) * uv_to_source)?;
        for Island { raster, corner, boxes } in islands {
            let pyramid = RasterPyramid::new(raster, false, &self.cache)?;
            let placement = Placement::Affine(DAffine2::from_translation(-corner) * uv_to_source);
            self.add_island(PlacedRaster::new(pyramid, source.shape, placement, source.root_samples)?, boxes)?;
        }
        Ok(())
    }

    /// `boxes` hold its data. It slopes down outside them, so that its own rim is not bent.
    fn add_island(&mut self, mut placed: PlacedRaster, boxes: Vec<SampleBox>) -> Result<()> {
        let survey = self.survey_heights(&placed.pyramid)?;
        placed.reach = placed.reach_with_margin(SHORE_SAMPLES)?;
        self.heights.push(DrawnRaster::new(placed, survey, Blend::Island { boxes }));
        Ok(())
    }

    /// For a source that covers only parts of its globe. The rest is level with its lowest point.
    fn add_level_ground(&mut self) -> Result<()> {
        self.heights.sort_by_key(|island| island.placed.depth);
        let lowest_m = self.heights.iter().map(|island| island.survey.range[0]).fold(f32::INFINITY, f32::min);
        self.add_empty_ground(Grid::from_fn(UVec2::splat(2), |_| lowest_m), DAffine2::IDENTITY)
    }

    /// A ground of level 0 that holds no data, and is drawn as `guess`.
    fn add_empty_ground(&mut self, guess: Grid, uv_to_guess: DAffine2) -> Result<()> {
        let raster = Raster::new("the empty ground".to_owned(), guess.size, Values::Floats, |_, _| f64::NAN);
        let pyramid = RasterPyramid::new(raster, false, &self.cache)?;
        let placed =
            PlacedRaster::over_everything(pyramid, self.layout.shape, Placement::Affine(uv_to_guess), DVec2::ONE);
        self.heights.insert(0, DrawnRaster::new(placed, Survey::void(guess), Blend::Ground));
        Ok(())
    }
}
