//! Lays finer elevation over the source, and checks that the two agree.

use anyhow::Result;
use glam::DVec2;

use super::Plan;
use crate::error::refuse;
use crate::geo::FacePoint;
use crate::import::blend::{Blend, usual_feather};
use crate::import::inputs::OpenOverlay;
use crate::import::layer::Layer;
use crate::import::raster::{Raster, Values};
use crate::import::sample_box::SampleBox;
use crate::import::step::{Step, median};
use crate::import::survey::Survey;
use crate::scene::{Interpolation, Offset, OffsetRule};
use crate::tiles::{CELLS, LaidOverlay};

/// An overlay is compared with the ground beneath at so many points each way.
const POINTS_ACROSS: u32 = 48;
/// A raster whose rows lie this many times further apart than another's is notably coarser.
pub const COARSER: f64 = 1.5;

impl Plan {
    /// Coarsest first, so that the finest wins.
    pub(super) fn add_overlays(&mut self, overlays: Vec<OpenOverlay>, source_spacing_m: DVec2) -> Result<()> {
        let mut queue = Vec::new();
        for (index, overlay) in overlays.into_iter().enumerate() {
            let spacing_m = self.layout.spacing_m(&overlay.raster)?;
            queue.push(Waiting { index, overlay, spacing_m });
        }
        queue.sort_by(|a, b| b.spacing_m.min_element().total_cmp(&a.spacing_m.min_element()));
        for Waiting { index, overlay, spacing_m } in queue {
            let name = &overlay.raster.name;
            if spacing_m.y > COARSER * source_spacing_m.y {
                self.notes.warn(format!(
                    "{name} has samples {:.3} m apart and replaces finer ones of the source, {:.3} m apart; \
                     to keep those, list both in terrain.source",
                    spacing_m.y, source_spacing_m.y
                ));
            }
            self.add_overlay(index, overlay)?;
        }
        Ok(())
    }

    fn add_overlay(&mut self, index: usize, overlay: OpenOverlay) -> Result<()> {
        let OpenOverlay { raster, offset, feather_m, is_inset } = overlay;
        let name = raster.name.clone();
        if matches!(raster.values, Values::Codes { .. }) {
            refuse!("{name} does not say what its codes are in metres; convert it to a GeoTIFF of heights");
        }
        self.layout.check_body(&raster, true, &mut self.notes)?;
        let survey = self.survey_heights(&raster, "what lies beneath shows")?;
        let level_beneath = self.heights[self.heights.len() - 1].level;
        let mut layer = self.overlay_layer(raster, survey, level_beneath, feather_m)?;
        let points = self.points_on(&layer)?;
        if points.is_empty() {
            refuse!("{name} lies outside the terrain; check its coordinates, or remove it from terrain.overlays");
        }
        let step = self.step_up_to(&layer, &points)?;
        let offset_m = match (offset, &step) {
            (None, _) => 0.0,
            (Some(Offset::Metres(offset_m)), _) => offset_m,
            (Some(Offset::Rule(OffsetRule::Match)), Some(step)) => f64::from(-step.median_m),
            (Some(Offset::Rule(OffsetRule::Match)), None) => {
                refuse!("{name} has no data beneath it to match; give its offset in metres")
            }
        };
        // The parts of a mosaic have been compared already.
        let is_settled = offset.is_some() || is_inset;
        self.layout.check_overlay(&layer.raster, step.as_ref(), is_settled, &mut self.notes)?;
        if offset.is_some() {
            layer.raise(offset_m);
            self.notes.read(format!("{name}: its offset adds {offset_m:+.2} m"));
        }
        if let Blend::Overlay { feather } = layer.blend {
            self.overlays.push(LaidOverlay { index, offset_m, feather_samples: feather });
        }
        self.heights.push(layer);
        Ok(())
    }

    /// A raster of heights or colours as a layer over those that reach down to `level_beneath`.
    pub(super) fn overlay_layer(
        &mut self,
        raster: Raster,
        survey: Survey,
        level_beneath: u8,
        feather_m: Option<f64>,
    ) -> Result<Layer> {
        let spacing_m = self.layout.spacing_m(&raster)?;
        let level = self.layout.level_for(spacing_m);
        let usual = usual_feather(raster.cells(), level, level_beneath);
        let feather = feather_m.map_or(usual, |feather_m| (feather_m / spacing_m.y) as f32);
        let placement = self.layout.placement(&raster)?;
        Ok(Layer::new(raster, survey, placement, level.max(level_beneath), Blend::Overlay { feather }))
    }

    /// Points of the terrain that are spread over what a layer shows of itself. None if it lies outside.
    pub(super) fn points_on(&self, layer: &Layer) -> Result<Vec<FacePoint>> {
        let shape = &self.layout.shape;
        let mut places: Vec<DVec2> = SampleBox::of_size(layer.raster.size).points(POINTS_ACROSS).collect();
        if let Some(georef) = &layer.raster.georef {
            georef.to_lon_lat(&mut places)?;
        }
        if let Some(plane) = self.layout.plane_georef() {
            plane.to_samples(&mut places)?;
            let spacing_m = shape.extent_m() / (plane.size.as_dvec2() - 1.0);
            for place in &mut places {
                *place *= spacing_m;
            }
            places.retain(|&place| shape.covers(place, 0.0));
            // The layer may be far larger than the plane.
            places.extend(SampleBox { low: DVec2::ZERO, high: shape.extent_m() }.points(POINTS_ACROSS));
        }
        places.retain(|place| place.is_finite());
        let points: Vec<FacePoint> = places.into_iter().map(|place| shape.locate(place)).collect();
        let positions = layer.placement.locate(shape, points.iter().copied())?;
        let weights = layer.blend.weights(&layer.raster, &layer.survey, &positions);
        let shown = points.into_iter().zip(weights).filter(|(_, weight)| *weight > 0.0);
        Ok(shown.map(|(point, _)| point).collect())
    }

    /// From the layers so far to `layer`. `None` if they have no data at the points.
    fn step_up_to(&self, layer: &Layer, points: &[FacePoint]) -> Result<Option<Step>> {
        let own_m = self.heights_at(std::slice::from_ref(layer), points)?;
        let beneath_m = self.heights_at(&self.heights, points)?;

        // The source's cells, since they are the coarsest that hold data.
        let source = self.heights.iter().find(|each| each.survey.holds_data()).unwrap_or(&self.heights[0]);
        let cell_uv = 1.0 / f64::from((CELLS as u32) << source.level);
        let mut reliefs_m = vec![0.0; points.len()];
        for way in [DVec2::X, DVec2::NEG_X, DVec2::Y, DVec2::NEG_Y] {
            let beside = |point: &FacePoint| FacePoint { uv: point.uv + way * cell_uv, ..*point };
            let beside_m = self.heights_at(&self.heights, &points.iter().map(beside).collect::<Vec<_>>())?;
            for (relief_m, rise_m) in reliefs_m.iter_mut().zip(differences(&beside_m, &beneath_m)) {
                *relief_m = rise_m.abs().max(*relief_m);
            }
        }
        // Over many cells, what each hides of the true ground averages out.
        let cell_m = self.layout.shape.root_size_m().y * cell_uv;
        let extent_m = self.layout.spacing_m(&layer.raster)? * layer.raster.size.as_dvec2();
        let cells_across = (extent_m.element_product().sqrt() / cell_m).max(1.0) as f32;
        let relief_m = median(reliefs_m).unwrap_or(0.0) * (2.0 / cells_across.sqrt()).min(2.0);
        let heights_m: Vec<[f32; 2]> = own_m.into_iter().zip(beneath_m).map(Into::into).collect();
        Ok(Step::of(&heights_m, cell_m, relief_m))
    }

    /// Of the topmost layer that has data at each point, or NaN.
    fn heights_at(&self, layers: &[Layer], points: &[FacePoint]) -> Result<Vec<f32>> {
        let mut heights_m = vec![f32::NAN; points.len()];
        for layer in layers {
            let positions = layer.placement.locate(&self.layout.shape, points.iter().copied())?;
            let found = layer.sample(&positions, Interpolation::Linear)?;
            let is_island = matches!(layer.blend, Blend::Island { .. });
            for (index, &weight) in found.weights.iter().enumerate() {
                let is_data = if is_island { weight == 1.0 } else { weight > 0.0 };
                if is_data {
                    heights_m[index] = found.channels[0][index];
                }
            }
        }
        Ok(heights_m)
    }
}

struct Waiting {
    index: usize,
    overlay: OpenOverlay,
    spacing_m: DVec2,
}

fn differences(these: &[f32], those: &[f32]) -> Vec<f32> {
    these.iter().zip(those).map(|(this, that)| this - that).collect()
}
