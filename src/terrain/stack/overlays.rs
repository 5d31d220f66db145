//! Adds overlays to a stack, and checks that they agree with the ground beneath them.

use std::sync::Arc;

use anyhow::Result;
use glam::DVec2;

use super::blend::{Blend, usual_feather};
use super::contents::{MissingHeights, Stack, is_remote};
use super::inputs::open_overlay;
use super::placed::PlacedRaster;
use crate::formats::options::options_of;
use crate::formats::{Raster, Step, Values, median};
use crate::geo::FacePoint;
use crate::scene::{Offset, OffsetRule};
use crate::support::refuse;
use crate::terrain::raster::Survey;
use crate::terrain::sampler::{DrawnRaster, MeasuredHeights};
use crate::terrain::tile::CELLS;
/// An overlay that is open and checked, and waits for its place in the order.
pub struct OpenOverlay {
    pub placed: PlacedRaster,
    survey: Survey,
    offset: Option<Offset>,
    feather_m: Option<f64>,
}

impl Stack<'_> {
    /// `insets` are the parts of `terrain.source` that are too fine and small to set the grid of the whole.
    pub fn open_overlays(&mut self, insets: Vec<Raster>, on_demand: bool) -> Result<Vec<OpenOverlay>> {
        let terrain = self.terrain;
        let mut opened = Vec::new();
        for inset in insets {
            // The parts of a mosaic have been compared already.
            let is_remote = terrain.source.iter().any(is_remote);
            opened.push(self.check_overlay(inset, is_remote, Some(Offset::Metres(0.0)), Some(0.0))?);
        }
        // Over the built-in Mars, the keys can be meant for nothing but the overlays.
        let options = options_of(terrain, terrain.is_builtin(), self.layout.body_radius_m, on_demand);
        for overlay in terrain.overlays.iter() {
            let settings = overlay.settings();
            let failure = self.attempt(&settings.source, |stack| {
                for raster in open_overlay(overlay, options, &mut stack.notes)? {
                    opened.push(stack.check_overlay(
                        raster,
                        is_remote(&settings.source),
                        settings.offset,
                        settings.feather,
                    )?);
                }
                Ok(())
            })?;
            let bounds = settings.source.remote().and_then(|remote| remote.bounds);
            self.missing_heights.extend(failure.map(|reason| MissingHeights { reason, bounds }));
        }
        Ok(opened)
    }

    fn check_overlay(
        &mut self,
        mut raster: Raster,
        is_remote: bool,
        offset: Option<Offset>,
        feather_m: Option<f64>,
    ) -> Result<OpenOverlay> {
        if matches!(raster.values, Values::Codes { .. }) {
            refuse!("{} does not say what its codes are in metres; convert it to a GeoTIFF of heights", raster.name);
        }
        self.layout.check_body(&raster, true, &mut self.notes)?;
        // An offset is the user's own conversion.
        if offset.is_none() {
            let datum = self.layout.vertical.datum.as_ref();
            crate::formats::convert_datum(&mut raster, datum, crate::formats::OVERLAY_REMEDY, &mut self.notes)?;
        }
        let placed = self.place(raster, is_remote)?;
        Ok(OpenOverlay { survey: self.survey_heights(&placed.pyramid)?, placed, offset, feather_m })
    }

    /// Coarsest first, so that the finest wins. `source` is `None` over a store, whose tiles go down to `store_depth`.
    pub fn add_overlays(
        &mut self,
        mut overlays: Vec<OpenOverlay>,
        source: Option<&PlacedRaster>,
        store_depth: u8,
    ) -> Result<()> {
        overlays.sort_by(|a, b| a.placed.root_samples.max_element().total_cmp(&b.placed.root_samples.max_element()));
        // The empty ground between islands has one sample to a root tile, and hides nothing.
        let holds_data = |ground: &&DrawnRaster| ground.placed.root_samples != DVec2::ONE;
        let ground = self.heights.first().filter(holds_data).cloned().map(Arc::new);
        let mut coarser_count = 0;
        for OpenOverlay { mut placed, survey, offset, feather_m } in overlays {
            let source_spacing_m = source.map_or(self.layout.cell_size_m(store_depth), PlacedRaster::spacing_m);
            placed.offset_m = self.offset_of(&placed, offset, source_spacing_m)?;
            self.add_measured(&placed)?;

            let is_coarser = source.is_some_and(|source| placed.is_coarser_than(source));
            coarser_count += usize::from(is_coarser);
            let place = if is_coarser { coarser_count } else { self.heights.len() };
            let depth_beneath = place.checked_sub(1).map_or(store_depth, |beneath| self.heights[beneath].placed.depth);
            let usual = usual_feather(&placed, depth_beneath);
            let feather = feather_m.map_or(usual, |feather_m| (feather_m / placed.spacing_m()) as f32);
            if is_coarser {
                let name = &placed.raster().name;
                self.notes.read(format!("{name} is coarser than the source, so it shows only where that has no data"));
            }
            if source.is_some() {
                placed.depth = placed.depth.max(depth_beneath);
            }
            let hidden_by = ground.clone().filter(|_| is_coarser);
            self.heights.insert(
                place,
                DrawnRaster { hidden_by, ..DrawnRaster::new(placed, survey, Blend::Overlay { feather }) },
            );
        }
        Ok(())
    }

    fn offset_of(&mut self, overlay: &PlacedRaster, offset: Option<Offset>, source_spacing_m: f64) -> Result<f32> {
        let name = &overlay.raster().name;
        let places = overlay.spread_points()?;
        if places.is_empty() {
            refuse!("{name} lies outside the terrain; check its coordinates, or remove it from terrain.overlays");
        }
        let step = self.step_up_to(overlay, &places, source_spacing_m)?;
        self.layout.check_overlay(overlay.raster(), step.as_ref(), offset.is_some(), &mut self.notes)?;
        let offset_m = match (offset, step) {
            (None, _) => 0.0,
            (Some(Offset::Metres(offset_m)), _) => offset_m as f32,
            (Some(Offset::Rule(OffsetRule::Match)), Some(step)) => -step.median_m,
            (Some(Offset::Rule(OffsetRule::Match)), None) => {
                refuse!("{name} has no data beneath it to match; give its offset in metres")
            }
        };
        if offset_m != 0.0 {
            self.notes.read(format!("{name}: its offset adds {offset_m:+.2} m"));
        }
        Ok(offset_m)
    }

    /// From the heights so far to an overlay's. `None` if no place has both.
    fn step_up_to(&self, overlay: &PlacedRaster, places: &[DVec2], source_spacing_m: f64) -> Result<Option<Step>> {
        let shape = self.layout.shape;
        let extent_m = overlay.pyramid.extent.extent() * overlay.spacing_m();
        // Rasters on servers are then read from a few blocks.
        let rough_spacing_m = extent_m.max_element() / CELLS as f64;
        let mut alone = MeasuredHeights::new(shape, None);
        alone.add(overlay.clone(), &self.cache)?;
        let own_m = alone.roughly_at(places, rough_spacing_m)?;
        let beneath_m = self.measured.roughly_at(places, rough_spacing_m)?;

        let cell_uv = source_spacing_m / shape.root_size_m().y;
        let mut reliefs_m = vec![0.0; places.len()];
        for way in [DVec2::X, DVec2::NEG_X, DVec2::Y, DVec2::NEG_Y] {
            let beside = |&place: &DVec2| {
                let point = shape.locate(place);
                shape.coordinates(shape.wrap(FacePoint { uv: point.uv + way * cell_uv, ..point }))
            };
            let beside_m = self.measured.roughly_at(&places.iter().map(beside).collect::<Vec<_>>(), rough_spacing_m)?;
            for (relief_m, (beside_m, here_m)) in reliefs_m.iter_mut().zip(beside_m.into_iter().zip(&beneath_m)) {
                *relief_m = (beside_m - here_m).abs().max(*relief_m);
            }
        }
        // Over many cells, what each hides of the true ground averages out.
        let cells_across = (extent_m.element_product().sqrt() / source_spacing_m).max(1.0) as f32;
        let relief_m = median(reliefs_m).unwrap_or(0.0) * (2.0 / cells_across.sqrt()).min(2.0);
        let heights_m: Vec<[f32; 2]> = own_m.into_iter().zip(beneath_m).map(Into::into).collect();
        Ok(Step::of(&heights_m, source_spacing_m, relief_m))
    }
}
