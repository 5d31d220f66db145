//! Decides the terrain's shape, and where and at which level each raster lies on it.

use anyhow::Result;
use glam::{DAffine2, DMat2, DVec2, UVec2};
use indicatif::ProgressBar;

use super::layer::Layer;
use super::notes::Notes;
use super::placement::Placement;
use super::raster::{Raster, Values};
use super::read;
use super::survey::Survey;
use crate::error::refuse;
use crate::geo::{Crs, Georef, MARS_RADIUS_M, Shape};
use crate::scene::{Interpolation, Projection, TerrainSettings, TerrainShape};
use crate::tiles::{CELLS, MAX_TILE_LEVEL};

/// Values that mean "no data" so often that, untagged, they are worth a warning.
const USUAL_MARKERS: [f64; 7] = [-999.0, -9999.0, -99999.0, -999999.0, -32767.0, -32768.0, 32767.0];
const MAX_HEIGHT_M: f32 = 1e8;

pub struct Plan {
    pub shape: Shape,
    pub size: UVec2,
    /// Of a plane's samples, with row 0 in the south.
    pub georef: Option<Georef>,
    pub body_radius_m: Option<f64>,
    /// From the bottom up. The first of the heights lies under everything.
    pub heights: Vec<Layer>,
    pub colors: Vec<Layer>,
    pub notes: Notes,
}

impl Plan {
    pub fn new(terrain: &TerrainSettings, progress: &ProgressBar) -> Result<Self> {
        let mut notes = Notes::default();
        let source = if terrain.is_builtin() { read::mars_heights()? } else { read::source(terrain, &mut notes)? };
        // Every file is opened before any is scanned, so a wrong name fails at once.
        let overlays = terrain
            .overlays
            .iter()
            .map(|path| read::elevation(path, terrain, None, &mut notes))
            .collect::<Result<Vec<_>>>()?;
        let color = match &terrain.color {
            Some(path) => Some(read::color(path, &mut notes)?),
            None => terrain.is_builtin().then(read::mars_color).transpose()?,
        };
        let color_overlays =
            terrain.color_overlays.iter().map(|path| read::color(path, &mut notes)).collect::<Result<Vec<_>>>()?;
        let rasters = overlays.iter().chain(&color).chain(&color_overlays).chain([&source]);
        progress.set_length(rasters.map(|raster| raster.size.as_u64vec2().element_product()).sum());

        let mut plan = Self::with_source(source, terrain, notes, progress)?;
        for overlay in plan.coarsest_first(overlays)? {
            let survey = plan.survey_heights(&overlay, progress)?;
            plan.add_overlay(overlay, survey)?;
        }
        if let Some(color) = color {
            plan.add_color(color, terrain.color_west, progress)?;
        }
        for overlay in plan.coarsest_first(color_overlays)? {
            let survey = Survey::new(&overlay, progress)?;
            let layer = plan.overlay(overlay, survey, plan.colors.last().map_or(0, |beneath| beneath.level))?;
            plan.colors.push(layer);
        }
        Ok(plan)
    }

    fn with_source(
        mut source: Raster,
        terrain: &TerrainSettings,
        mut notes: Notes,
        progress: &ProgressBar,
    ) -> Result<Self> {
        let whole_body = source.georef.as_ref().is_some_and(Georef::covers_globe);
        let on_globe = terrain.shape.map_or(whole_body, |shape| shape == TerrainShape::Globe);
        let mut body_radius_m = terrain.radius.or(source.georef.as_ref().and_then(|georef| georef.radius_m));
        if body_radius_m.is_none()
            && (on_globe || source.georef.as_ref().is_some_and(|georef| georef.crs == Crs::Degrees))
        {
            notes.assumed(format!("radius {MARS_RADIUS_M} m, that of Mars (terrain.radius)"));
            body_radius_m = Some(MARS_RADIUS_M);
        }
        let radius_m = body_radius_m.unwrap_or(MARS_RADIUS_M);
        let (shape, plane) = match (on_globe, terrain.projection) {
            (true, Some(Projection::Equirectangular)) => (Shape::Equirectangular { radius_m }, None),
            (true, _) => (Shape::Cube { radius_m }, None),
            (false, _) => plane_of(&source, terrain, radius_m, &mut notes)
                .map(|(shape, level, flip)| (shape, Some((level, flip))))?,
        };
        if let Values::Codes { .. } = source.values {
            let rough_m = if on_globe { radius_m / 200.0 } else { shape.extent_m().max_element() / 8.0 };
            let decade = 10f64.powf(rough_m.log10().floor());
            let high_m = ((rough_m / decade).round() * decade * 1e6).round() / 1e6;
            notes.assumed(format!(
                "height_range [0, {high_m}] m, in proportion to the terrain's size (terrain.height_range)"
            ));
            read::apply_height_range(&mut source, [0.0, high_m])?;
        }
        let georef = source
            .georef
            .clone()
            .zip(plane)
            .map(|(own, (_, flip))| Georef { sample_to_crs: own.sample_to_crs * flip, ..own });
        let mut plan =
            Self { shape, size: source.size, georef, body_radius_m, heights: Vec::new(), colors: Vec::new(), notes };
        let survey = plan.survey_heights(&source, progress)?;
        if let Some((level, flip)) = plane {
            let placement =
                Placement::Affine(flip * DAffine2::from_scale(DVec2::splat(f64::from((CELLS as u32) << level))));
            // A plane's own edges do not wrap, even where its map does.
            plan.heights.push(Layer::new(Raster { georef: None, ..source }, survey, placement, level, None));
            return Ok(plan);
        }
        if radius_m + f64::from(survey.range[0]) < radius_m * 0.1 {
            refuse!(
                "{} goes down to {} m, too deep for a radius of {radius_m} m; check terrain.radius and terrain.nodata",
                source.name,
                survey.range[0]
            );
        }
        plan.place_on_globe(&mut source, -180.0)?;
        if source.georef.as_ref().is_some_and(Georef::covers_globe) {
            let level = plan.level_of(&source)?;
            let placement = plan.placement(&source);
            plan.heights.push(Layer::new(source, survey, placement, level, None));
        } else {
            plan.heights.push(bare_globe(survey.range[0]));
            plan.add_overlay(source, survey)?;
        }
        Ok(plan)
    }

    fn survey_heights(&mut self, raster: &Raster, progress: &ProgressBar) -> Result<Survey> {
        let (survey, name) = (Survey::new(raster, progress)?, &raster.name);
        let [low, high] = survey.range;
        if low < -MAX_HEIGHT_M || high > MAX_HEIGHT_M {
            refuse!(
                "{name} has heights from {low:e} to {high:e} m, past the limit of {MAX_HEIGHT_M:e}; check terrain.nodata and terrain.byte_order"
            );
        }
        if let Some(marker) = USUAL_MARKERS
            .into_iter()
            .find(|marker| survey.range.contains(&((marker * raster.scale + raster.offset) as f32)))
            && !matches!(raster.values, Values::Integers { low, .. } if low > marker || low == 0.0)
        {
            self.notes.warn(format!(
                "{name} holds {marker}, which usually marks a void; if it does, set terrain.nodata = {marker}"
            ));
        }
        if matches!(raster.values, Values::Integers { high: 255.0, .. }) {
            self.notes.warn(format!(
                "{name} has 8-bit heights in steps of {} m, which show as terraces; 16 bits would not",
                raster.scale as f32
            ));
        }
        if survey.small_void_samples > 0 {
            self.notes.read(format!("{name}: filled {} samples in small voids", survey.small_void_samples));
        }
        if survey.large_void_samples > 0 {
            let shown = if self.heights.is_empty() {
                "they are drawn smooth and probe as nodata"
            } else {
                "what lies beneath shows"
            };
            self.notes.read(format!("{name}: {} samples lie in large voids, where {shown}", survey.large_void_samples));
        }
        Ok(survey)
    }

    /// Takes a plain picture to show the whole globe.
    fn place_on_globe(&mut self, raster: &mut Raster, west_deg: f64) -> Result<()> {
        let (name, size) = (&raster.name, raster.size);
        if raster.georef.as_ref().is_none_or(|georef| georef.crs == Crs::Local) {
            if size.x.abs_diff(2 * size.y) > 1 {
                refuse!(
                    "{name} is {} x {} and does not say where it lies; a plain map of a globe is twice as wide as high",
                    size.x,
                    size.y
                );
            }
            self.notes.assumed(format!("{name} covers the globe eastward from longitude {west_deg}, north up"));
            raster.georef = Some(Georef::whole_globe(size, west_deg));
        }
        Ok(())
    }

    fn add_color(&mut self, mut color: Raster, west_deg: f64, progress: &ProgressBar) -> Result<()> {
        let survey = Survey::new(&color, progress)?;
        if self.shape.radius_m().is_some() {
            self.place_on_globe(&mut color, west_deg)?;
        }
        let layer = if self.shape.radius_m().is_none() && (color.georef.is_none() || self.georef.is_none()) {
            // A pixel for each sample, or else edge to edge.
            let (size, on_samples) = (color.size.as_dvec2(), color.size == self.size);
            let (span, margin) = if on_samples { (size - 1.0, 0.0) } else { (size, 0.5) };
            let scale = span / self.shape.extent_uv();
            let affine = DAffine2::from_mat2_translation(
                DMat2::from_diagonal(scale * DVec2::new(1.0, -1.0)),
                DVec2::new(-margin, span.y - margin),
            );
            Layer::new(Raster { georef: None, ..color }, survey, Placement::Affine(affine), level_for(scale), None)
        } else {
            let level = self.level_of(&color)?;
            let placement = self.placement(&color);
            let whole = color.georef.as_ref().is_some_and(Georef::covers_globe);
            Layer::new(color, survey, placement, level, (!whole).then_some(0.25))
        };
        self.colors.push(layer);
        Ok(())
    }

    fn add_overlay(&mut self, raster: Raster, survey: Survey) -> Result<()> {
        let layer = self.overlay(raster, survey, self.heights[self.heights.len() - 1].level)?;
        let name = &layer.raster.name;
        if matches!(layer.raster.values, Values::Codes { .. }) {
            refuse!("{name} does not say what its codes are in metres; convert it to a GeoTIFF of heights");
        }
        match self.median_offset_m(&layer)? {
            Some(offset_m) => {
                self.notes.read(format!("{name}: median height difference from what lies beneath is {offset_m:+.2} m"))
            }
            None => {
                refuse!("{name} lies outside the terrain; check its coordinates, or remove it from terrain.overlays")
            }
        }
        self.heights.push(layer);
        Ok(())
    }

    fn overlay(&mut self, raster: Raster, survey: Survey, level_beneath: u8) -> Result<Layer> {
        let level = self.level_of(&raster)?;
        if let Some((own_m, body_m)) = raster.georef.as_ref().and_then(|georef| georef.radius_m).zip(self.body_radius_m)
            && (own_m / body_m - 1.0).abs() > 0.02
        {
            self.notes
                .warn(format!("{} is for a body of radius {own_m} m, and the terrain's is {body_m} m", raster.name));
        }
        // Wide enough to hide a step that the coarser data cannot explain, without eating the overlay.
        let samples_beneath = 2f32.powi(i32::from(level) - i32::from(level_beneath));
        let feather = (8.0 * samples_beneath).min(raster.size.min_element() as f32 / 10.0).max(1.0);
        let placement = self.placement(&raster);
        Ok(Layer::new(raster, survey, placement, level.max(level_beneath), Some(feather)))
    }

    fn placement(&self, raster: &Raster) -> Placement {
        let raster = raster.georef.clone().expect("a raster's level is found first, which needs its place");
        let Some(plane) = self.georef.clone() else { return Placement::OnGlobe { raster } };
        let span = f64::from((CELLS as u32) << self.heights[0].level);
        Placement::OnPlane { uv_to_plane: DAffine2::from_scale(DVec2::splat(span)), plane, raster }
    }

    fn coarsest_first(&self, rasters: Vec<Raster>) -> Result<Vec<Raster>> {
        let mut measured = rasters
            .into_iter()
            .map(|raster| Ok((self.samples_across(&raster)?.max_element(), raster)))
            .collect::<Result<Vec<_>>>()?;
        measured.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(measured.into_iter().map(|(_, raster)| raster).collect())
    }

    fn level_of(&self, raster: &Raster) -> Result<u8> {
        self.samples_across(raster).map(level_for)
    }

    /// How many of the raster's samples would span a root.
    fn samples_across(&self, raster: &Raster) -> Result<DVec2> {
        let on_earth = |georef: &Georef| georef.crs != Crs::Local;
        let terrain_placed = self.shape.radius_m().map(|_| true).or(self.georef.as_ref().map(on_earth));
        let Some(georef) = raster.georef.as_ref().filter(|georef| Some(on_earth(georef)) == terrain_placed) else {
            refuse!(
                "{} and terrain.source must both say where they lie, to be laid over each other; georeference them",
                raster.name
            );
        };
        let radius_m = self.body_radius_m.unwrap_or(MARS_RADIUS_M);
        // Columns of degrees crowd towards the poles without holding more detail.
        let on_globe_in_degrees = georef.crs == Crs::Degrees && self.georef.is_none();
        Ok(self.shape.root_size_m()
            / if on_globe_in_degrees { georef.step() * radius_m.to_radians() } else { georef.spacing_m(radius_m) })
    }

    fn median_offset_m(&self, overlay: &Layer) -> Result<Option<f32>> {
        const SIDE: u32 = 48;
        let grid = || (0..SIDE * SIDE).map(|at| (UVec2::new(at % SIDE, at / SIDE).as_dvec2() + 0.5) / f64::from(SIDE));
        let mut places: Vec<DVec2> = grid().map(|share| share * (overlay.raster.size.as_dvec2() - 1.0)).collect();
        overlay.raster.georef.as_ref().map_or(Ok(()), |georef| georef.to_lon_lat(&mut places))?;
        if let Some(plane) = &self.georef {
            plane.to_samples(&mut places)?;
            places.iter_mut().for_each(|place| *place *= self.shape.extent_m() / (self.size.as_dvec2() - 1.0));
            // The overlay may be far larger than the plane.
            places.extend(grid().map(|share| share * self.shape.extent_m()));
        }
        let points = || places.iter().filter(|place| place.is_finite()).map(|&place| self.shape.locate(place));
        let heights_of = |layer: &Layer| {
            Ok::<_, anyhow::Error>(
                layer
                    .sample(&layer.placement.locate(&self.shape, points())?, Interpolation::Linear)?
                    .channels
                    .remove(0),
            )
        };
        let (own_m, mut offsets_m) = (heights_of(overlay)?, vec![f32::NAN; points().count()]);
        for layer in &self.heights {
            for ((offset_m, own_m), beneath_m) in offsets_m.iter_mut().zip(&own_m).zip(heights_of(layer)?) {
                *offset_m = if beneath_m.is_nan() { *offset_m } else { own_m - beneath_m };
            }
        }
        offsets_m.retain(|offset_m| !offset_m.is_nan());
        offsets_m.sort_unstable_by(f32::total_cmp);
        Ok(offsets_m.get(offsets_m.len() / 2).copied())
    }
}

/// The first level whose cells are no larger than those of a raster with so many samples across a root.
fn level_for(samples_across: DVec2) -> u8 {
    ((samples_across.max_element() / CELLS as f64).log2() - 0.01).ceil().clamp(0.0, MAX_TILE_LEVEL.into()) as u8
}

/// The shape, the level that holds every sample, and the map from east and north samples to the file's.
fn plane_of(
    source: &Raster,
    terrain: &TerrainSettings,
    radius_m: f64,
    notes: &mut Notes,
) -> Result<(Shape, u8, DAffine2)> {
    let spacing_m = match (&source.georef, terrain.spacing) {
        (Some(georef), given) => {
            let own_m = georef.spacing_m(radius_m);
            notes.read(format!("spacing {:.4} m east and {:.4} m north", own_m.x, own_m.y));
            if given.is_some_and(|given| (given / own_m.y - 1.0).abs() > 1e-3) {
                notes.warn(format!("terrain.spacing is not used, because {} gives its own", source.name));
            }
            own_m
        }
        (None, Some(given)) => DVec2::splat(given),
        (None, None) => {
            notes.assumed("spacing 1 m between samples (terrain.spacing)".to_owned());
            DVec2::ONE
        }
    };
    if spacing_m.min_element() < 1e-5 || spacing_m.max_element() > 1e7 || !spacing_m.is_finite() {
        refuse!("{} has an impossible spacing of {spacing_m} m; check its coordinates", source.name);
    }
    let cells = source.size - 1;
    let span = cells.max_element().next_power_of_two().max(CELLS as u32);
    let shape =
        Shape::Plane { root_size_m: spacing_m * f64::from(span), extent_uv: cells.as_dvec2() / f64::from(span) };
    let steps = source
        .georef
        .as_ref()
        .map_or(DMat2::from_diagonal(DVec2::new(1.0, -1.0)), |georef| georef.sample_to_crs.matrix2);
    let east = if steps.x_axis.x < 0.0 { -1.0 } else { 1.0 };
    let signs = DVec2::new(east, east * steps.determinant().signum());
    let flip = DAffine2::from_mat2_translation(DMat2::from_diagonal(signs), (1.0 - signs) / 2.0 * cells.as_dvec2());
    Ok((shape, (span / CELLS as u32).ilog2() as u8, flip))
}

/// A level sphere with no data, under a source that covers only part of its globe.
fn bare_globe(height_m: f32) -> Layer {
    let size = UVec2::splat(2);
    let raster = Raster::new("a bare globe".to_owned(), size, Values::Floats, |_, _| f64::NAN);
    Layer::new(raster, Survey::void(size, height_m), Placement::Affine(DAffine2::IDENTITY), 0, None)
}
