//! Finished pictures: of any size, antialiased, annotated, and saved with the scene that makes them.

mod annotations;
mod average;
pub mod files;
#[cfg(feature = "cli")]
pub mod film;
mod fonts;
mod piece;
#[cfg(feature = "cli")]
pub mod video;

use std::sync::Arc;

use anyhow::{Result, anyhow};
use glam::{DVec2, UVec2};

pub use annotations::{Annotations, FrozenSelection, FrozenView, Viewpoint, paint_edge};

pub use fonts::{add_fonts_for, in_visual_order};

use self::average::{Average, sample_shifts_px};
use self::piece::Piece;
use crate::engine::{Engine, FrameStats};
use crate::geo::View;
use crate::lod::{FrameRequest, Streaming};
use crate::render::{Destination, Distances, Overlay, Picture, Readback};
use crate::scene::{Antialiasing, Scene};
use crate::terrain::TileSource;
use crate::world::{Shot, World};

/// Samples that are drawn before any is read. Each needs a readback, so this bounds their memory.
const BATCH_SAMPLES: usize = 8;
/// Annotations grow with the picture, whose shorter side is this many of egui's points.
const SHORTER_SIDE_POINTS: f32 = 800.0;
/// Smaller text cannot be read.
const LEAST_PIXELS_PER_POINT: f32 = 0.8;

pub struct Figure {
    pub picture: Picture,
    /// After any lift above the ground.
    pub shot: Shot,
    /// Draws and triangles are summed over the pieces; tiles are those of the last.
    pub stats: FrameStats,
    /// Why a tile is missing from it, if one is.
    failure: Option<Arc<str>>,
}

impl Figure {
    /// Fails if a tile did.
    pub fn check_tiles(&self) -> Result<()> {
        self.failure.as_ref().map_or(Ok(()), |failure| Err(anyhow!("{failure}")))
    }
}

pub struct OffscreenRenderer {
    world: Arc<World>,
    pub engine: Engine,
    pieces: Vec<Piece>,
    sample_shifts_px: Vec<DVec2>,
    /// One for each sample of a batch. They are used again until a piece has another size.
    readbacks: Vec<Readback>,
    /// For the frame through the pixels' centres.
    centres: Option<Readback>,
    annotations: Annotations,
    context: egui::Context,
    overlay: Overlay,
}

/// What the engine draws pictures with. Its camera comes with each request.
fn scene_for_pictures(world: &World) -> Scene {
    // A picture is the plain average of its samples, whatever was drawn before it.
    let mut scene = Scene { camera: Default::default(), path: Vec::new(), ..world.scene.clone() };
    scene.view.antialiasing = Some(Antialiasing::None);
    scene.gpu.keep_light.get_or_insert(false);
    // Each piece would have ranges of its own, and silhouettes would step where two meet.
    scene.lod.local &= Piece::all_of(world.lens().size_px).len() == 1;
    scene
}

impl OffscreenRenderer {
    pub fn new(world: &World) -> Result<Self> {
        let context = egui::Context::default();
        add_fonts_for(world, &context);
        Ok(Self {
            world: Arc::new(world.clone()),
            engine: Engine::headless(world.source.clone(), &scene_for_pictures(world))?,
            pieces: Piece::all_of(world.lens().size_px),
            sample_shifts_px: sample_shifts_px(world.scene.view.samples()),
            readbacks: Vec::new(),
            centres: None,
            annotations: Annotations::default(),
            context,
            overlay: Overlay::default(),
        })
    }

    /// Whether it can go on to another world, and keep its GPU and its tiles.
    pub fn suits(&self, world: &World) -> bool {
        let [own, other] = [&self.world.scene, &world.scene];
        Arc::ptr_eq(&self.world.source, &world.source)
            && own.needs_same_engine(other)
            && (own.gpu.device == other.gpu.device && own.gpu.validation == other.gpu.validation)
    }

    /// Takes a world that it [suits](OffscreenRenderer::suits).
    pub fn set_world(&mut self, world: World) -> Result<()> {
        let scene = scene_for_pictures(&world);
        if scene != *self.engine.scene() {
            self.engine.configure(&scene)?;
            self.overlay.clear();
        }
        self.pieces = Piece::all_of(world.lens().size_px);
        self.sample_shifts_px = sample_shifts_px(scene.view.samples());
        self.world = Arc::new(world);
        Ok(())
    }

    /// Waits for every tile. Without `with_distances`, the picture has none.
    pub fn settled(&mut self, shot: Shot, with_distances: bool) -> Result<Figure> {
        self.start(shot)?;
        self.finish(shot, None, with_distances)
    }

    /// Draws what was last planned as it is, one sample a pixel.
    pub fn as_planned(&mut self, shot: Shot) -> Result<Figure> {
        let shot = Shot { pose: self.engine.current().plan.view.pose, ..shot };
        self.survey(shot)?;
        self.annotate(shot, UVec2::ZERO);
        let (picture, stats) = self.engine.draw_picture(Some(&self.overlay))?;
        Ok(Figure { picture, shot, stats, failure: self.engine.current().failure.clone() })
    }

    /// Has the worker start on a shot's tiles, and returns at once.
    fn start(&mut self, shot: Shot) -> Result<()> {
        if !self.needs_overview() {
            return self.request(shot, self.pieces[0]);
        }
        let whole = shot.request(self.world.lens(), Streaming::Settle);
        self.engine.request(FrameRequest { lens: Piece::shrunk_to_one(whole.lens), ..whole })
    }

    /// Annotations must be the same in every piece, so they are found on the ground of one coarser plan of the whole.
    fn needs_overview(&self) -> bool {
        self.pieces.len() > 1 && Annotations::need_ground(&self.world)
    }

    /// Places the annotations on the ground of the plan that was received last.
    fn survey(&mut self, shot: Shot) -> Result<()> {
        let world = &*self.world;
        let view = View::new(world.shape(), self.engine.current().plan.view.pose, shot.lens(world.lens()));
        let pixels_per_point = pixels_per_point(view.lens.size_px).into();
        let viewpoint = Viewpoint { world, ground: self.engine.ground()?, view: &view, pixels_per_point };
        self.annotations.survey(viewpoint);
        self.annotations.find_scale(viewpoint);
        self.engine.renderer.fitted_ramp_m = self.annotations.fitted_ramp_m();
        Ok(())
    }

    /// Draws the shot that was started, and starts `next_shot` as soon as the worker is free.
    fn finish(&mut self, shot: Shot, next_shot: Option<Shot>, with_distances: bool) -> Result<Figure> {
        let picture = Picture::blank(self.world.lens().size_px, with_distances);
        let mut figure = Figure { picture, shot, stats: FrameStats::default(), failure: None };
        if self.needs_overview() {
            self.engine.receive()?;
            self.survey(shot)?;
            self.request(shot, self.pieces[0])?;
        }
        for index in 0..self.pieces.len() {
            let planned = self.engine.receive()?;
            figure.shot.pose = planned.plan.view.pose;
            figure.failure = figure.failure.or(planned.failure.clone());
            if self.pieces.len() == 1 {
                self.survey(shot)?;
            }
            if let Some(&next_piece) = self.pieces.get(index + 1) {
                self.request(shot, next_piece)?;
            } else if let Some(next_shot) = next_shot {
                self.start(next_shot)?;
            }
            let piece = self.pieces[index];
            self.annotate(figure.shot, piece.corner_px);
            let stats = self.draw_piece(piece, &mut figure.picture, with_distances)?;
            figure.stats.planning = stats.planning;
            figure.stats.recording.draws += stats.recording.draws;
            figure.stats.recording.triangles += stats.recording.triangles;
        }
        // An import has been checked already, and is not read again.
        let description = self.world.source.description();
        if description.is_estimated || !description.layers.is_empty() {
            self.world.source.check_unchanged()?;
        }
        Ok(figure)
    }

    fn request(&mut self, shot: Shot, piece: Piece) -> Result<()> {
        let whole = shot.request(self.world.lens(), Streaming::Settle);
        self.engine.request(FrameRequest { lens: piece.lens(whole.lens), ..whole })
    }

    /// Draws the current plan into its place in the picture.
    fn draw_piece(&mut self, piece: Piece, whole: &mut Picture, with_distances: bool) -> Result<FrameStats> {
        if !with_distances {
            return self.draw_antialiased(piece, whole);
        }
        // Distances are those through the pixels' centres.
        let kept = self.centres.take().filter(|centres| centres.size_px() == piece.size_px);
        let mut centres = kept.map_or_else(|| self.engine.readback(piece.size_px, Distances::OfAll), Ok)?;
        let stats = self.engine.draw_shifted(DVec2::ZERO, Some(&self.overlay), Destination::Readback(&mut centres))?;
        if self.sample_shifts_px.len() == 1 {
            piece.paste(centres.rgba()?, &mut whole.rgba);
        } else {
            self.draw_antialiased(piece, whole)?;
        }
        piece.paste(&centres.distances_m()?, &mut whole.distance_m);
        self.centres = Some(centres);
        Ok(stats)
    }

    /// Averages frames that are each moved by less than a pixel, straight from where the GPU put them.
    fn draw_antialiased(&mut self, piece: Piece, whole: &mut Picture) -> Result<FrameStats> {
        self.readbacks.retain(|readback| readback.size_px() == piece.size_px);
        while self.readbacks.len() < self.sample_shifts_px.len().min(BATCH_SAMPLES) {
            self.readbacks.push(self.engine.readback(piece.size_px, Distances::None)?);
        }
        let mut average = Average::new(piece.size_px.x as usize);
        let mut stats = FrameStats::default();
        let mut batches = self.sample_shifts_px.chunks(BATCH_SAMPLES).peekable();
        while let Some(shifts_px) = batches.next() {
            let readbacks = &mut self.readbacks[..shifts_px.len()];
            for (&shift_px, readback) in shifts_px.iter().zip(readbacks.iter_mut()) {
                stats = self.engine.draw_shifted(shift_px, Some(&self.overlay), Destination::Readback(readback))?;
            }
            let batch: Vec<_> = readbacks.iter_mut().map(Readback::rgba).collect::<Result<_>>()?;
            if batches.peek().is_none() {
                average.finish(&batch, piece.rows_in(&mut whole.rgba));
                break;
            }
            average.add(&batch);
        }
        Ok(stats)
    }

    /// Lays the annotations out over the whole picture, for the piece whose top left corner is `corner_px`.
    fn annotate(&mut self, shot: Shot, corner_px: UVec2) {
        let world = &*self.world;
        if !Annotations::any_in(world) {
            return;
        }
        let plan = &self.engine.current().plan;
        let view = View::new(world.shape(), shot.pose, shot.lens(world.lens()));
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
