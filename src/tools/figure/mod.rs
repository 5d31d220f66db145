//! Finished pictures: of any size, antialiased, annotated, and saved with the scene that makes them.

mod annotations;
mod average;
mod channel;
#[cfg(feature = "cli")]
pub mod data_set;
mod drawn_camera;
pub mod files;
#[cfg(feature = "cli")]
pub mod film;
mod fonts;
mod piece;
mod samples;
mod sensor;
mod setup;
#[cfg(feature = "cli")]
pub mod video;
mod warp;

use std::sync::Arc;

use anyhow::{Result, anyhow};
use glam::UVec2;

pub use annotations::{Annotations, FrozenSelection, FrozenView, Viewpoint, paint_edge};
pub use channel::{Channel, check_channels};
pub use drawn_camera::{DrawnCamera, DrawnSun};
pub use fonts::{add_fonts_for, in_visual_order};

use self::piece::Piece;
use self::samples::{Samples, blank_picture};
use self::setup::Setup;
use crate::engine::{Engine, FrameStats};
use crate::lod::{FrameRequest, Streaming};
use crate::render::{Overlay, Picture};
use crate::terrain::TileSource;
use crate::world::{Shot, World};

/// Annotations grow with the picture, whose shorter side is this many of egui's points.
const SHORTER_SIDE_POINTS: f32 = 800.0;
/// Smaller text cannot be read.
const LEAST_PIXELS_PER_POINT: f32 = 0.8;

pub struct Figure {
    pub picture: Picture,
    /// These two are empty unless they were asked for, or the colours came from a sensor.
    pub position: Vec<[f64; 3]>,
    pub counts: Vec<[u16; 3]>,
    /// After any lift above the ground.
    pub shot: Shot,
    /// Draws and triangles are summed over the pieces; tiles are those of the last.
    pub stats: FrameStats,
    /// Why a tile is missing from it, if one is.
    failure: Option<Arc<str>>,
}

impl Figure {
    fn new(picture: Picture, shot: Shot) -> Self {
        Self { picture, position: Vec::new(), counts: Vec::new(), shot, stats: FrameStats::default(), failure: None }
    }

    /// Fails if a tile did.
    pub fn check_tiles(&self) -> Result<()> {
        self.failure.as_ref().map_or(Ok(()), |failure| Err(anyhow!("{failure}")))
    }
}

pub struct OffscreenRenderer {
    setup: Setup,
    pub engine: Engine,
    samples: Samples,
    annotations: Annotations,
    context: egui::Context,
    overlay: Overlay,
}

impl OffscreenRenderer {
    pub fn new(world: &World) -> Result<Self> {
        let context = egui::Context::default();
        add_fonts_for(world, &context);
        let setup = Setup::new(world.clone(), None)?;
        Ok(Self {
            engine: Engine::headless(world.source.clone(), &setup.scene)?,
            setup,
            samples: Samples::default(),
            annotations: Annotations::default(),
            context,
            overlay: Overlay::default(),
        })
    }

    /// Whether it can go on to another world, and keep its GPU and its tiles.
    pub fn suits(&self, world: &World) -> bool {
        let [own, other] = [&self.setup.world.scene, &world.scene];
        Arc::ptr_eq(&self.setup.world.source, &world.source)
            && own.needs_same_engine(other)
            && (own.gpu.device == other.gpu.device && own.gpu.validation == other.gpu.validation)
    }

    /// Takes a world that it [suits](OffscreenRenderer::suits).
    pub fn set_world(&mut self, world: World) -> Result<()> {
        self.setup = Setup::new(world, self.setup.warp.clone())?;
        if self.setup.scene != *self.engine.scene() {
            self.engine.configure(&self.setup.scene)?;
            self.overlay.clear();
        }
        Ok(())
    }

    /// Waits for every tile. The channels have passed [`check_channels`].
    pub fn settled(&mut self, shot: Shot, channels: &[Channel]) -> Result<Figure> {
        self.start(shot)?;
        self.finish(shot, None, channels)
    }

    /// For the whole of what the GPU draws, in one piece.
    pub fn request_for(&self, shot: Shot, streaming: Streaming) -> FrameRequest {
        shot.request(self.setup.lens, streaming)
    }

    /// Draws what was last planned as it is, one sample a pixel.
    pub fn as_planned(&mut self, shot: Shot) -> Result<Figure> {
        let shot = Shot { pose: self.engine.current().plan.view.pose, ..shot };
        self.survey(shot)?;
        self.annotate(shot, UVec2::ZERO);
        let (picture, stats) = self.engine.draw_picture(Some(&self.overlay))?;
        let failure = self.engine.current().failure.clone();
        self.developed(Figure { stats, failure, ..Figure::new(picture, shot) }, &[])
    }

    /// Has the worker start on a shot's tiles, and returns at once.
    fn start(&mut self, shot: Shot) -> Result<()> {
        if !self.needs_overview() {
            return self.request(shot, self.setup.pieces[0]);
        }
        let whole = self.request_for(shot, Streaming::Settle);
        self.engine.request(FrameRequest { lens: Piece::shrunk_to_one(whole.lens), ..whole })
    }

    /// Annotations must be the same in every piece, so they are found on the ground of one coarser plan of the whole.
    fn needs_overview(&self) -> bool {
        self.setup.pieces.len() > 1 && Annotations::need_ground(&self.setup.annotated)
    }

    /// Places the annotations on the ground of the plan that was received last.
    fn survey(&mut self, shot: Shot) -> Result<()> {
        let view = self.setup.view_of(Shot { pose: self.engine.current().plan.view.pose, ..shot });
        let pixels_per_point = pixels_per_point(view.lens.size_px).into();
        let world = &self.setup.annotated;
        let viewpoint = Viewpoint { world, ground: self.engine.ground()?, view: &view, pixels_per_point };
        self.annotations.survey(viewpoint);
        self.annotations.find_scale(viewpoint);
        self.engine.renderer.fitted_ramp_m = self.annotations.fitted_ramp_m();
        Ok(())
    }

    /// Draws the shot that was started, and starts `next_shot` as soon as the worker is free.
    fn finish(&mut self, shot: Shot, next_shot: Option<Shot>, channels: &[Channel]) -> Result<Figure> {
        let has_sensor = self.setup.scene.sensor.is_some();
        let mut figure = Figure::new(blank_picture(self.setup.lens.size_px, channels, has_sensor), shot);
        if self.needs_overview() {
            self.engine.receive()?;
            self.survey(shot)?;
            self.request(shot, self.setup.pieces[0])?;
        }
        for index in 0..self.setup.pieces.len() {
            let planned = self.engine.receive()?;
            figure.shot.pose = planned.plan.view.pose;
            figure.failure = figure.failure.or(planned.failure.clone());
            if self.setup.pieces.len() == 1 {
                self.survey(shot)?;
            }
            if let Some(&next_piece) = self.setup.pieces.get(index + 1) {
                self.request(shot, next_piece)?;
            } else if let Some(next_shot) = next_shot {
                self.start(next_shot)?;
            }
            let piece = self.setup.pieces[index];
            self.annotate(figure.shot, piece.corner_px);
            let physical = &self.setup.physical;
            let stats = self.samples.draw(&mut self.engine, &self.overlay, physical, piece, &mut figure.picture)?;
            figure.stats.planning = stats.planning;
            figure.stats.recording.draws += stats.recording.draws;
            figure.stats.recording.triangles += stats.recording.triangles;
        }
        // An import has been checked already, and is not read again.
        let source = &self.setup.world.source;
        if source.description().is_estimated() || !source.description().layers.is_empty() {
            source.check_unchanged()?;
        }
        self.developed(figure, channels)
    }

    /// Takes what the GPU drew through the camera's distortion and its sensor.
    fn developed(&self, mut figure: Figure, channels: &[Channel]) -> Result<Figure> {
        let Setup { world, warp, .. } = &self.setup;
        if let Some(warp) = warp {
            figure.picture = warp.apply(&figure.picture);
        }
        let picture = &mut figure.picture;
        if channels.contains(&Channel::Position) {
            figure.position = self.setup.positions(figure.shot, &picture.distance_m)?;
        }
        let radiance = std::mem::take(&mut picture.mean_radiance);
        if let Some(settings) = world.scene.sensor.as_ref().filter(|_| !radiance.is_empty()) {
            let shot = Shot { sun_time: figure.shot.sun_time.or(world.scene.sun.time), ..figure.shot };
            figure.counts = sensor::counts(settings, &radiance, picture.size.x as usize, world, shot);
            let shown = |count: u16| (sensor::widened(count, settings.bits) >> 8) as u8;
            let pixel = |&[red, green, blue]: &[u16; 3]| [shown(red), shown(green), shown(blue), u8::MAX];
            picture.rgba = figure.counts.iter().map(pixel).collect();
        }
        Ok(figure)
    }

    fn request(&mut self, shot: Shot, piece: Piece) -> Result<()> {
        let whole = self.request_for(shot, Streaming::Settle);
        self.engine.request(FrameRequest { lens: piece.lens(whole.lens), ..whole })
    }

    /// Lays the annotations out over the whole picture, for the piece whose top left corner is `corner_px`.
    fn annotate(&mut self, shot: Shot, corner_px: UVec2) {
        let world = &self.setup.annotated;
        if !Annotations::any_in(world) {
            return;
        }
        let plan = &self.engine.current().plan;
        let view = self.setup.view_of(shot);
        let size_px = view.lens.size_px;
        let input = egui_input(size_px, pixels_per_point(size_px));
        let mut output = self.context.run_ui(input, |ui| self.annotations.paint(ui.painter(), world, plan, &view));
        self.overlay.update(&self.context, &mut output, corner_px.as_vec2());
    }
}

fn pixels_per_point(size_px: UVec2) -> f32 {
    (size_px.min_element() as f32 / SHORTER_SIDE_POINTS).max(LEAST_PIXELS_PER_POINT)
}

/// Tells egui of a screen as large as the picture.
pub fn egui_input(size_px: UVec2, pixels_per_point: f32) -> egui::RawInput {
    let size_points = size_px.as_vec2() / pixels_per_point;
    let screen = egui::Rect::from_min_size(egui::Pos2::ZERO, size_points.to_array().into());
    let mut input = egui::RawInput { screen_rect: Some(screen), ..Default::default() };
    input.viewports.entry(egui::ViewportId::ROOT).or_default().native_pixels_per_point = Some(pixels_per_point);
    input
}
