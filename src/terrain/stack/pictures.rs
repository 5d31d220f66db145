//! Adds the colour, its overlays and the scene's layers to a stack.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::blend::{Blend, usual_feather};
use super::contents::{Stack, is_remote};
use super::layout::place_on_globe;
use super::placed::PlacedRaster;
use crate::formats;
use crate::formats::options::options_of;
use crate::formats::{Options, Raster};
use crate::plan::LayerFacts;
use crate::scene::{LayerSettings, Source};
use crate::support::{host_of, shown_url};
use crate::terrain::raster::{RasterPyramid, Survey};
use crate::terrain::sampler::{DrawnRaster, LayerSampler};
/// In samples: just enough to smooth the edge of a picture that covers only part of the terrain.
const EDGE_FEATHER: f32 = 0.25;

/// What a picture is in the scene.
#[derive(Clone, Copy)]
pub enum Role<'a> {
    Color,
    ColorOverlay,
    /// With its place in the scene.
    Layer(usize, &'a LayerSettings),
}

impl Stack<'_> {
    /// Opens the colour and its overlays, to be baked into tiles.
    pub fn add_colors(&mut self) -> Result<()> {
        let terrain = self.terrain;
        let color = match &terrain.color {
            Some(source) => Some(self.open_picture(source, Role::Color, false)?),
            None => terrain.builtin().map(|body| self.place(formats::builtin_color(body)?, false)).transpose()?,
        };
        let open = |source| self.open_picture(source, Role::ColorOverlay, false);
        let mut overlays = terrain.color_overlays.iter().map(open).collect::<Result<Vec<_>>>()?;
        overlays.sort_by(|a, b| a.cell_samples(0).total_cmp(&b.cell_samples(0)));
        if let Some(color) = color {
            let blend = if color.has_edges() { Blend::Overlay { feather: EDGE_FEATHER } } else { Blend::Ground };
            let survey = Survey::of(&color.pyramid, &self.progress)?;
            self.colors.push(DrawnRaster::new(color, survey, blend));
        }
        let color = self.colors.first().cloned().map(Arc::new);
        for mut overlay in overlays {
            let hidden_by = color.clone().filter(|color| overlay.is_coarser_than(&color.placed));
            if hidden_by.is_some() {
                self.warn_of_hidden_picture(&overlay);
            }
            let depth_beneath = self.colors.last().map_or(0, |beneath| beneath.placed.depth);
            let blend = Blend::Overlay { feather: usual_feather(&overlay, depth_beneath) };
            overlay.depth = overlay.depth.max(depth_beneath);
            let survey = Survey::of(&overlay.pyramid, &self.progress)?;
            self.colors.push(DrawnRaster { hidden_by, ..DrawnRaster::new(overlay, survey, blend) });
        }
        Ok(())
    }

    /// Opens the colour, its overlays or both as layers.
    pub fn add_colors_as_layers(&mut self, with_color: bool) -> Result<()> {
        let terrain = self.terrain;
        for source in terrain.color.iter().filter(|_| with_color) {
            self.add_layer(source, Role::Color)?;
        }
        let color = self.layers.first().map(|color| color.placed.clone());
        for source in terrain.color_overlays.iter() {
            self.add_layer(source, Role::ColorOverlay)?;
        }
        let is_hidden = |layer: &LayerSampler| color.as_ref().is_some_and(|color| layer.placed.is_coarser_than(color));
        let is_color = |layer: &LayerSampler| {
            color.as_ref().is_some_and(|color| Arc::ptr_eq(&color.pyramid, &layer.placed.pyramid))
        };
        let rank = |layer: &LayerSampler| (!is_hidden(layer), !is_color(layer), layer.placed.cell_samples(0).to_bits());
        self.layers.sort_by_key(rank);
        if let Some(hidden) = self.layers.first().filter(|layer| is_hidden(layer)) {
            self.warn_of_hidden_picture(&hidden.placed.clone());
        }
        Ok(())
    }

    fn warn_of_hidden_picture(&mut self, picture: &PlacedRaster) {
        let name = &picture.raster().name;
        self.notes.warn(format!("{name} is coarser than terrain.color, which hides it; a [[layer]] would lie on top"));
    }

    pub fn add_scene_layers(&mut self, layers: &[LayerSettings]) -> Result<()> {
        layers
            .iter()
            .enumerate()
            .try_for_each(|(index, layer)| self.add_layer(&layer.source, Role::Layer(index, layer)))
    }

    fn add_layer(&mut self, source: &Source, role: Role) -> Result<()> {
        let add = |stack: &mut Self| {
            let placed = stack.open_picture(source, role, true)?;
            let holds_values = placed.pyramid.holds_values();
            let range = if holds_values { Survey::of(&placed.pyramid, &stack.progress)?.range } else { [0.0, 255.0] };
            let facts = LayerFacts {
                scene_index: if let Role::Layer(index, _) = role { Some(index) } else { None },
                saved_settings: None,
                name: short_name(source),
                holds_values,
                unit: placed.raster().vertical.unit.as_ref().map(|unit| format!("{unit:.40}")),
                product: placed.raster().vertical.product.clone(),
                range: range.map(f64::from),
                deepest_level: placed.depth,
                tile_count: placed.reach.count_down_to(placed.depth),
            };
            let has_own_edge = source.file().is_some_and(|path| formats::pixels_with_alpha(path).is_some());
            let is_feathered = matches!(role, Role::ColorOverlay) && !has_own_edge;
            let depth_beneath = stack.layers.last().map_or(0, |beneath| beneath.placed.depth);
            let feather = if is_feathered { usual_feather(&placed, depth_beneath) } else { 0.0 };
            let layer = LayerSampler { placed, feather, facts };
            // So that a source that is down is found now, and the first frame need not wait.
            for root in stack.layout.shape.roots().filter(|_| layer.placed.pyramid.is_remote) {
                layer.texels(root, None)?;
            }
            stack.layers.push(layer);
            Ok(())
        };
        self.attempt(source, add).map(drop)
    }

    fn open_picture(&mut self, source: &Source, role: Role, on_demand: bool) -> Result<PlacedRaster> {
        let options = options_of(self.terrain, false, self.layout.body_radius_m, on_demand);
        let raster = match role {
            Role::Layer(_, layer) => {
                let options = Options { band: layer.band.as_ref().map(|band| (band, "layer.band")), ..options };
                let mut raster = formats::layer(source, &options, &mut self.notes)?;
                raster.transparent_code = layer.nodata.map(|code| code as f32);
                raster.nodata.extend(layer.nodata.filter(|_| raster.channels == 1));
                raster
            }
            Role::Color | Role::ColorOverlay => formats::color(source, &options, &mut self.notes)?,
        };
        self.place_picture(raster, role, is_remote(source))
    }

    /// A picture that does not say where it lies covers the whole terrain, unless it is an overlay.
    pub fn place_picture(&mut self, mut raster: Raster, role: Role, is_remote: bool) -> Result<PlacedRaster> {
        let may_be_plain = !matches!(role, Role::ColorOverlay);
        let west_deg = if matches!(role, Role::Color) { self.terrain.color_west } else { -180.0 };
        if may_be_plain && self.layout.plane.is_none() && place_on_globe(&mut raster, west_deg, &mut self.notes)? {
            self.notes.used("terrain.color_west");
        }
        if may_be_plain && !self.layout.can_place(&raster) {
            let (placement, root_samples) = self.layout.stretch(&mut raster, &mut self.notes);
            let pyramid = RasterPyramid::new(raster, is_remote, &self.cache)?;
            return Ok(PlacedRaster::over_everything(pyramid, self.layout.shape, placement, root_samples));
        }
        self.layout.check_body(&raster, false, &mut self.notes)?;
        let placed = self.place(raster, is_remote)?;
        if placed.spread_points()?.is_empty() {
            let name = &placed.raster().name;
            self.notes.warn(format!("{name} lies outside the terrain, so none of it shows; check its coordinates"));
        }
        Ok(placed)
    }
}

/// A file's name, or a service's host.
fn short_name(source: &Source) -> String {
    let name = shown_url(&source.name().to_string_lossy());
    match source.remote() {
        Some(remote) if remote.is_service() => host_of(&name).to_owned(),
        _ => Path::new(&name).file_name().map_or(name.clone(), |file| file.to_string_lossy().into_owned()),
    }
}
