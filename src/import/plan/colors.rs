//! Lays pictures on the terrain.

use anyhow::Result;
use glam::{DAffine2, DMat2, DVec2};

use super::Plan;
use super::overlays::COARSER;
use crate::geo::Georef;
use crate::import::blend::Blend;
use crate::import::inputs::Imagery;
use crate::import::layer::Layer;
use crate::import::layout::{level_with, place_on_globe};
use crate::import::placement::Placement;
use crate::import::raster::Raster;
use crate::import::survey::Survey;

/// In samples: just enough to smooth the edge of a picture that covers only part of the terrain.
const EDGE_FEATHER: f32 = 0.25;

impl Plan {
    pub(super) fn add_imagery(&mut self, imagery: Imagery, west_deg: f64) -> Result<()> {
        let mut color_spacing_m = None;
        if let Some(mut color) = imagery.color {
            if self.layout.plane.is_none() && place_on_globe(&mut color, west_deg, &mut self.notes)? {
                self.notes.used("terrain.color_west");
            }
            let survey = Survey::new(&color, &self.progress)?;
            let is_placed =
                color.georef.is_some() && (self.layout.plane.is_none() || self.layout.plane_georef().is_some());
            if is_placed {
                color_spacing_m = Some(self.layout.spacing_m(&color)?);
                self.add_placed_color(color, survey)?;
            } else {
                self.add_stretched_color(color, survey);
            }
        }

        let mut queue = Vec::new();
        for overlay in imagery.overlays {
            queue.push((self.layout.spacing_m(&overlay)?, overlay));
        }
        queue.sort_by(|(a, _), (b, _)| b.min_element().total_cmp(&a.min_element()));
        for (spacing_m, overlay) in queue {
            if color_spacing_m.is_some_and(|beneath_m| spacing_m.y > COARSER * beneath_m.y) {
                self.notes.warn(format!("{} is coarser than terrain.color, and hides it", overlay.name));
            }
            let survey = Survey::new(&overlay, &self.progress)?;
            let level_beneath = self.colors.last().map_or(0, |beneath| beneath.level);
            let layer = self.overlay_layer(overlay, survey, level_beneath, None)?;
            self.push_color(layer)?;
        }
        Ok(())
    }

    fn add_placed_color(&mut self, color: Raster, survey: Survey) -> Result<()> {
        let level = self.layout.level_for(self.layout.spacing_m(&color)?);
        let placement = self.layout.placement(&color)?;
        let is_whole = color.georef.as_ref().is_some_and(Georef::covers_globe);
        let blend = if is_whole { Blend::Ground } else { Blend::Overlay { feather: EDGE_FEATHER } };
        self.push_color(Layer::new(color, survey, placement, level, blend))
    }

    fn push_color(&mut self, layer: Layer) -> Result<()> {
        if layer.blend != Blend::Ground && self.points_on(&layer)?.is_empty() {
            let name = &layer.raster.name;
            self.notes.warn(format!("{name} lies outside the terrain, so none of it shows; check its coordinates"));
        }
        self.colors.push(layer);
        Ok(())
    }

    /// Over the whole of a plane: a pixel for each sample, or else edge to edge.
    fn add_stretched_color(&mut self, mut color: Raster, survey: Survey) {
        if color.georef.take().is_some() {
            let name = &color.name;
            self.notes.assumed(format!("{name} covers the terrain, since terrain.source does not say where it lies"));
        }
        let on_samples = color.size == self.layout.size;
        let margin = if on_samples { 0.0 } else { 0.5 };
        let span = color.size.as_dvec2() - 1.0 + 2.0 * margin;
        let pixels_per_uv = span / self.layout.shape.extent_uv();
        let north_up = DMat2::from_diagonal(pixels_per_uv * DVec2::new(1.0, -1.0));
        let placement =
            Placement::Affine(DAffine2::from_mat2_translation(north_up, DVec2::new(-margin, span.y - margin)));
        self.colors.push(Layer::new(color, survey, placement, level_with(pixels_per_uv), Blend::Ground));
    }
}
