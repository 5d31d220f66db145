//! Lays pictures on the terrain.

use anyhow::Result;

use super::Plan;
use super::overlays::COARSER;
use crate::geo::Georef;
use crate::import::blend::Blend;
use crate::import::inputs::Imagery;
use crate::import::layer::Layer;
use crate::import::layout::{level_with, place_on_globe};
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
            if self.layout.can_place(&color) {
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
        self.layout.check_body(&layer.raster, false, &mut self.notes)?;
        if layer.blend != Blend::Ground && self.points_on(&layer)?.is_empty() {
            let name = &layer.raster.name;
            self.notes.warn(format!("{name} lies outside the terrain, so none of it shows; check its coordinates"));
        }
        self.colors.push(layer);
        Ok(())
    }

    fn add_stretched_color(&mut self, mut color: Raster, survey: Survey) {
        let (placement, pixels_per_uv) = self.layout.stretch(&mut color, &mut self.notes);
        self.colors.push(Layer::new(color, survey, placement, level_with(pixels_per_uv), Blend::Ground));
    }
}
