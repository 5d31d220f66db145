//! Opens the rasters that are read on demand, and lays them on the terrain.

use std::sync::Arc;

use anyhow::Result;
use glam::DVec2;

use super::blocks::value_of;
use super::drape::Drape;
use super::laid::Laid;
use super::relief::{Ground, Inset, Relief, Surface};
use super::sheet::{Fill, Sampling, Sheet};
use super::sketch::Sketch;
use crate::error::refuse;
use crate::geo::FacePoint;
use crate::import::blend::usual_feather;
use crate::import::doubts;
use crate::import::inputs::{self, Elevation, OpenOverlay};
use crate::import::layout::{Layout, place_on_globe};
use crate::import::notes::Notes;
use crate::import::raster::{Raster, Values};
use crate::import::read::{self, Options};
use crate::import::step::Step;
use crate::plan::LayerFacts;
use crate::scene::{Interpolation, LayerSettings, Offset, OffsetRule, Source, TerrainSettings};
use crate::secrets::hidden;
use crate::tiles::{CELLS, Refinement, Store};

/// An overlay is compared with the ground beneath at so many points each way.
const POINTS_ACROSS: u32 = 32;
/// The ground beneath may hide relief of about this share of its cell. It is a guess, and only moves a warning.
const HIDDEN_RELIEF_PER_CELL: f64 = 0.02;

/// What to do about an overlay or a picture that cannot be opened.
#[derive(Clone, Copy, PartialEq)]
pub enum OnFailure {
    Fail,
    /// With a warning. It holds only for URLs.
    LeaveOut,
}

/// Heights that the scene names, and that are left out because their server failed.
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
        crate::error::unavailable!("no figure can be given while heights are missing. {}", self.reason)
    }
}

/// The rasters so far.
pub struct Stack<'a> {
    pub terrain: &'a TerrainSettings,
    on_failure: OnFailure,
    pub layout: Layout,
    pub ground: Ground,
    pub insets: Vec<Inset>,
    pub drapes: Vec<(Drape, LayerFacts)>,
    pub notes: Notes,
    pub missing_heights: Vec<MissingHeights>,
}

/// What a picture is laid as.
#[derive(Clone, Copy)]
pub enum Role<'a> {
    Color,
    ColorOverlay,
    /// With its place in the scene.
    Layer(usize, &'a LayerSettings),
}

fn is_remote(source: &Source) -> bool {
    source.file().is_none_or(|path| read::is_service_description(path))
}

impl<'a> Stack<'a> {
    pub fn on_store(terrain: &'a TerrainSettings, store: Arc<Store>, on_failure: OnFailure) -> Self {
        Self::new(terrain, Layout::of_store(&store.manifest), Ground::Store(store), Notes::default(), on_failure)
    }

    pub fn on_source(terrain: &'a TerrainSettings, on_failure: OnFailure) -> Result<Self> {
        let mut notes = Notes::default();
        let Elevation { mut source, overlays: parts } = Elevation::of_source(terrain, true, &mut notes)?;
        let layout = Layout::of(&mut source, terrain, &mut notes)?;
        let is_remote = terrain.source.iter().any(is_remote);
        let sheet = Sheet::new(source, is_remote, None)?;
        let laid = match &layout.plane {
            Some(plane) => {
                let placement = layout.source_placement(&sheet.raster)?;
                Laid::over_everything(sheet, layout.shape, placement, DVec2::splat(plane.span))
            }
            None => Laid::placed(sheet, &layout)?,
        };
        let surface = surface_of(laid, &layout, &mut notes)?;
        let mut stack = Self::new(terrain, layout, Ground::Sheet(surface.clone()), notes, on_failure);
        if surface.laid.has_edges() {
            stack.ground = Ground::Level(surface.sketch.range[0]);
            let feather = usual_feather(surface.laid.sheet.extent, surface.laid.depth, 0);
            stack.insets.push(Inset { surface, offset_m: 0.0, feather });
        }
        for part in parts {
            let surface = stack.open_surface(part.raster, is_remote)?;
            stack.insets.push(Inset { surface, offset_m: 0.0, feather: 0.0 });
        }
        Ok(stack)
    }

    fn new(terrain: &'a TerrainSettings, layout: Layout, ground: Ground, notes: Notes, on_failure: OnFailure) -> Self {
        Self {
            terrain,
            on_failure,
            layout,
            ground,
            insets: Vec::new(),
            drapes: Vec::new(),
            notes,
            missing_heights: Vec::new(),
        }
    }

    /// Coarsest first, so that the finest wins.
    pub fn add_overlays(&mut self) -> Result<()> {
        let options = Options { on_demand: true, ..inputs::overlay_options(self.terrain, self.layout.body_radius_m) };
        let mut queue = Vec::new();
        for overlay in self.terrain.overlays.iter() {
            let failure = self.attempt(overlay.source(), |stack| {
                for OpenOverlay { raster, offset, feather_m, .. } in
                    OpenOverlay::all_of(overlay, options, &mut stack.notes)?
                {
                    queue.push((stack.open_surface(raster, is_remote(overlay.source()))?, offset, feather_m));
                }
                Ok(())
            })?;
            let bounds = overlay.source().remote().and_then(|remote| remote.bounds);
            self.missing_heights.extend(failure.map(|reason| MissingHeights { reason, bounds }));
        }
        queue.sort_by(|(a, ..), (b, ..)| a.laid.cell_samples(0).total_cmp(&b.laid.cell_samples(0)));
        for (surface, offset, feather_m) in queue {
            let laid = &surface.laid;
            let feather = match feather_m {
                Some(feather_m) => (feather_m / self.layout.spacing_m(&laid.sheet.raster)?.y) as f32,
                None => usual_feather(laid.sheet.extent, laid.depth, self.depth_so_far()),
            };
            let offset_m = self.offset_of(&surface, offset)?;
            self.insets.push(Inset { surface, offset_m, feather });
        }
        Ok(())
    }

    pub fn add_picture(&mut self, source: &Source, role: Role) -> Result<()> {
        self.attempt(source, |stack| {
            let drape = stack.open_drape(source, role)?;
            let sheet = &drape.laid.sheet;
            let range = if sheet.holds_values() { Sketch::of(sheet)?.range.map(f64::from) } else { [0.0, 255.0] };
            let facts = LayerFacts {
                scene_index: if let Role::Layer(index, _) = role { Some(index) } else { None },
                name: short_name(source),
                holds_values: sheet.holds_values(),
                range,
                deepest_level: drape.laid.depth,
                tile_count: drape.laid.reach.count_down_to(drape.laid.depth),
            };
            // So that a source that is down is found now, and the first frame need not wait.
            for root in stack.layout.shape.roots().filter(|_| sheet.is_remote) {
                drape.texels(&stack.layout.shape, root)?;
            }
            stack.drapes.push((drape, facts));
            Ok(())
        })?;
        Ok(())
    }

    /// Returns the failure, if the source was left out for one.
    fn attempt(&mut self, source: &Source, add: impl FnOnce(&mut Self) -> Result<()>) -> Result<Option<String>> {
        match add(self) {
            Err(error) if self.on_failure == OnFailure::LeaveOut && source.remote().is_some() => {
                let failure = hidden(&format!("{error:#}"));
                self.notes.warn(format!("{failure}. Drawing without it."));
                Ok(Some(failure))
            }
            outcome => outcome.map(|()| None),
        }
    }

    fn open_drape(&mut self, source: &Source, role: Role) -> Result<Drape> {
        let options = Options { on_demand: true, ..inputs::options(self.terrain, false, self.layout.body_radius_m) };
        let (mut raster, nodata) = match role {
            Role::Layer(_, layer) => {
                let options = Options { band: layer.band.as_ref().map(|band| (band, "layer.band")), ..options };
                (read::layer(source, &options, &mut self.notes)?, layer.nodata)
            }
            Role::Color | Role::ColorOverlay => (read::color(source, &options, &mut self.notes)?, None),
        };
        let may_be_plain = !matches!(role, Role::ColorOverlay);
        let west_deg = if matches!(role, Role::Color) { self.terrain.color_west } else { -180.0 };
        if may_be_plain && self.layout.plane.is_none() && place_on_globe(&mut raster, west_deg, &mut self.notes)? {
            self.notes.used("terrain.color_west");
        }
        if may_be_plain && !self.layout.can_place(&raster) {
            let (placement, root_samples) = self.layout.stretch(&mut raster, &mut self.notes);
            let sheet = Sheet::new(raster, is_remote(source), nodata)?;
            return Ok(Drape {
                laid: Laid::over_everything(sheet, self.layout.shape, placement, root_samples),
                feather: 0.0,
            });
        }
        self.layout.check_body(&raster, false, &mut self.notes)?;
        let laid = Laid::placed(Sheet::new(raster, is_remote(source), nodata)?, &self.layout)?;
        if self.points_on(&laid)?.is_empty() {
            let name = &laid.sheet.raster.name;
            self.notes.warn(format!("{name} lies outside the terrain, so none of it shows; check its coordinates"));
        }
        let has_own_edge = source.file().is_some_and(|path| read::pixels_with_alpha(path).is_some());
        let is_feathered = matches!(role, Role::ColorOverlay) && !has_own_edge;
        let depth_beneath = self.drapes.last().map_or(0, |(beneath, _)| beneath.laid.depth);
        let feather = if is_feathered { usual_feather(laid.sheet.extent, laid.depth, depth_beneath) } else { 0.0 };
        Ok(Drape { laid, feather })
    }

    fn open_surface(&mut self, raster: Raster, is_remote: bool) -> Result<Arc<Surface>> {
        if matches!(raster.values, Values::Codes { .. }) {
            refuse!("{} does not say what its codes are in metres; convert it to a GeoTIFF of heights", raster.name);
        }
        self.layout.check_body(&raster, true, &mut self.notes)?;
        let laid = Laid::placed(Sheet::new(raster, is_remote, None)?, &self.layout)?;
        surface_of(laid, &self.layout, &mut self.notes)
    }

    fn depth_so_far(&self) -> u8 {
        self.insets.iter().map(|inset| inset.surface.laid.depth).fold(self.ground.base_level(), u8::max)
    }

    /// Points of the terrain that are spread over a sheet. None if it lies outside.
    fn points_on(&self, laid: &Laid) -> Result<Vec<FacePoint>> {
        let shape = &self.layout.shape;
        let mut places = laid.placement.coordinates_of(shape, laid.sheet.extent.points(POINTS_ACROSS).collect())?;
        places.retain(|&place| place.is_finite() && shape.covers(place, 0.0));
        let mut points: Vec<FacePoint> = places.into_iter().map(|place| shape.locate(place)).collect();
        // The sheet may be far larger than a plane.
        let middle = FacePoint { face: 0, uv: shape.extent_uv() / 2.0 };
        if !shape.is_globe() && laid.inside_by(laid.placement.locate(shape, std::iter::once(middle))?[0]) > 0.0 {
            points.push(middle);
        }
        Ok(points)
    }

    fn offset_of(&mut self, surface: &Surface, offset: Option<Offset>) -> Result<f32> {
        let name = &surface.laid.sheet.raster.name;
        let points = self.points_on(&surface.laid)?;
        if points.is_empty() {
            refuse!("{name} lies outside the terrain; check its coordinates, or remove it from terrain.overlays");
        }
        let step = self.step_up_to(&surface.laid, &points)?;
        self.layout.check_overlay(&surface.laid.sheet.raster, step.as_ref(), offset.is_some(), &mut self.notes)?;
        match (offset, step) {
            (None, _) => Ok(0.0),
            (Some(Offset::Metres(offset_m)), _) => Ok(offset_m as f32),
            (Some(Offset::Rule(OffsetRule::Match)), Some(step)) => Ok(-step.median_m),
            (Some(Offset::Rule(OffsetRule::Match)), None) => {
                refuse!("{name} has no data beneath it to match; give its offset in metres")
            }
        }
    }

    /// Measured on a level at which the overlay lies in a few tiles.
    fn step_up_to(&self, laid: &Laid, points: &[FacePoint]) -> Result<Option<Step>> {
        let shape = self.layout.shape;
        let tiles_across_at_root = laid.sheet.extent.extent().max_element() / laid.cell_samples(0) / CELLS as f64;
        let level = ((-tiles_across_at_root.log2()) as u8).min(self.depth_so_far());
        let positions = laid.placement.locate(&shape, points.iter().copied())?;
        let how = Sampling { fill: Fill::AbsentBlocks, interpolation: Interpolation::Linear };
        let beneath = Relief::new(shape, self.ground.clone(), self.insets.clone(), Refinement::NONE);
        let mut heights_m = Vec::new();
        for (&point, sum) in points.iter().zip(laid.sample(&positions, level, how)?).filter(|(_, sum)| sum.w > 0.5) {
            heights_m.push([value_of(sum), beneath.height_m(point, level)? as f32]);
        }
        let cell_m = shape.root_size_m().y / f64::from((CELLS as u32) << level);
        Ok(Step::of(&heights_m, cell_m, (cell_m * HIDDEN_RELIEF_PER_CELL) as f32))
    }
}

fn surface_of(laid: Laid, layout: &Layout, notes: &mut Notes) -> Result<Arc<Surface>> {
    let sketch = Sketch::of(&laid.sheet)?;
    doubts::check_heights(&laid.sheet.raster, sketch.range, layout)?;
    // Whether any sample has that value is never known.
    notes.used("terrain.nodata");
    Ok(Arc::new(Surface { laid, sketch }))
}

/// A file's name, or a service's host.
fn short_name(source: &Source) -> String {
    let name = crate::secrets::shown_url(&source.name().to_string_lossy());
    match source.remote() {
        Some(remote) if remote.is_service() => crate::secrets::host_of(&name).to_owned(),
        _ => std::path::Path::new(&name).file_name().map_or(name.clone(), |file| file.to_string_lossy().into_owned()),
    }
}
