//! Joins the planner's thread to the renderer. The window, renders and benchmarks all run their frames through this.
//!
//! ```text
//! worker thread   | plan 1 | plan 2   | plan 3   |
//! frame thread             | record 1 | record 2 |
//! GPU                                 | draw 1   |
//! ```

pub mod gpu;
#[cfg(test)]
mod light_tests;
#[cfg(test)]
mod mesh_tests;
#[cfg(test)]
mod tests;

use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use glam::{DVec2, UVec2};

use crate::lod::{FrameRequest, Ground, Planned, PlannerSettings, Progress, Worker};
use crate::plan::Coverings;
use crate::render::{
    Destination, Distances, History, Overlay, Picture, Readback, Recorded, RenderSettings, Renderer, Shaders,
};
use crate::scene::Scene;
use crate::terrain::{Description, TileSource};
use crate::vulkan::Gpu;

/// What the CPU knows of a frame once it is submitted.
#[derive(Clone, Copy, Debug, Default)]
pub struct FrameStats {
    pub planning: Progress,
    pub recording: Recorded,
}

pub struct Engine {
    /// For its shaders, images and timings. Scenes and plans reach it through the engine, which tells the worker too.
    pub renderer: Renderer,
    worker: Worker,
    /// The plan that was received last, which is the one that gets drawn.
    current: Planned,
    /// Whether the GPU has yet to get that plan's tiles. They stay in the plan, so that the worker does the freeing.
    owes_tiles: bool,
    /// What the renderer's and the worker's settings were taken from.
    scene: Scene,
}

pub fn renderer_for(
    gpu: &Rc<Gpu>,
    source: &dyn TileSource,
    settings: &RenderSettings,
    shaders: Shaders,
) -> Result<Renderer> {
    let Description { terrain, layers, vectors, meshes, masks, .. } = source.description().clone();
    Renderer::new(gpu, terrain, Coverings { layers, vectors, meshes, masks }, settings, shaders)
}

/// Over twice what it takes to give light to the most tiles that can be resident.
pub const MOST_FRAMES_TO_LIGHT: usize = 300;

impl Engine {
    pub fn new(gpu: &Rc<Gpu>, source: Arc<dyn TileSource>, scene: &Scene) -> Result<Self> {
        Self::with_shaders(gpu, source, scene, Shaders::load(&RenderSettings::of(scene))?)
    }

    /// For many engines that must run the same shaders, whatever becomes of their files.
    pub fn with_shaders(gpu: &Rc<Gpu>, source: Arc<dyn TileSource>, scene: &Scene, shaders: Shaders) -> Result<Self> {
        let mut renderer = renderer_for(gpu, &*source, &RenderSettings::of(scene), shaders)?;
        let (worker, current) = Worker::new(source, &PlannerSettings::of(scene), renderer.tile_limits())?;
        Ok(Self { renderer, worker, current, owes_tiles: false, scene: scene.clone() })
    }

    pub fn headless(source: Arc<dyn TileSource>, scene: &Scene) -> Result<Self> {
        Self::new(&gpu::headless(&scene.gpu)?, source, scene)
    }

    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// Takes a scene for which [`Scene::needs_same_engine`] holds. Plan again before drawing.
    pub fn configure(&mut self, scene: &Scene) -> Result<()> {
        self.worker.configure(&PlannerSettings::of(scene))?;
        self.renderer.configure(&RenderSettings::of(scene))?;
        self.scene = scene.clone();
        Ok(())
    }

    /// Allocates the images and the tile slots of a first frame. Drawing does so too, but a timed frame should not have to.
    pub fn allocate_for(&mut self, request: &FrameRequest) -> Result<()> {
        self.renderer.allocate(request.lens.size_px, self.worker.slots_for(request)?)
    }

    /// Has the worker start on a frame. The current plan can be drawn meanwhile.
    pub fn request(&mut self, request: FrameRequest) -> Result<()> {
        self.worker.request(request)
    }

    /// Waits for the plan that was requested, which becomes the current one.
    pub fn receive(&mut self) -> Result<&Planned> {
        // A plan that was never drawn still owes the GPU its tiles.
        if self.owes_tiles && !self.current.plan.tiles.is_empty() {
            self.renderer.upload(&self.current.plan.tiles)?;
        }
        self.worker.receive(&mut self.current)?;
        self.owes_tiles = true;
        Ok(&self.current)
    }

    /// Requests and receives, where there is nothing to do in between.
    pub fn plan(&mut self, request: FrameRequest) -> Result<&Planned> {
        self.request(request)?;
        self.receive()
    }

    /// Has the worker stream tiles for the next frame, whose request should then hold them.
    pub fn stream_ahead(&mut self, request: FrameRequest) -> Result<()> {
        self.worker.stream_ahead(request)
    }

    pub fn current(&self) -> &Planned {
        &self.current
    }

    /// Waits until the worker is idle.
    pub fn ground(&mut self) -> Result<Ground<'_>> {
        self.worker.ground()
    }

    /// Draws the current plan as the next frame of a sequence, with the scene's antialiasing.
    pub fn draw(&mut self, overlay: Option<&Overlay>, destination: Destination) -> Result<FrameStats> {
        let (shift_px, history) = self.renderer.next_in_sequence();
        self.draw_through(shift_px, history, overlay, destination)
    }

    /// Draws the current plan on its own, through a lens that is moved by under a pixel. The worker is left to its job.
    pub fn draw_shifted(
        &mut self,
        shift_px: DVec2,
        overlay: Option<&Overlay>,
        destination: Destination,
    ) -> Result<FrameStats> {
        let keeps_light = self.scene().gpu.keep_light == Some(true);
        self.draw_through(shift_px, History { jitter_px: None, keeps_light }, overlay, destination)
    }

    fn draw_through(
        &mut self,
        shift_px: DVec2,
        history: History,
        overlay: Option<&Overlay>,
        destination: Destination,
    ) -> Result<FrameStats> {
        let plan = &mut self.current.plan;
        let recording = self.renderer.draw_shifted(plan, shift_px, history, self.owes_tiles, overlay, destination)?;
        self.owes_tiles = false;
        Ok(FrameStats { planning: self.current.progress, recording })
    }

    /// A place to draw frames of this size to, again and again.
    pub fn readback(&self, size_px: UVec2, distances: Distances) -> Result<Readback> {
        Readback::new(self.renderer.gpu(), size_px, distances)
    }

    /// Draws the current plan on its own, through the pixels' centres, and waits for the picture.
    pub fn draw_picture(&mut self, overlay: Option<&Overlay>) -> Result<(Picture, FrameStats)> {
        self.read_picture(overlay, Distances::OfAll)
    }

    /// The same, but its distances are those of the terrain alone.
    pub fn draw_picture_of_terrain(&mut self) -> Result<(Picture, FrameStats)> {
        self.read_picture(None, Distances::OfTerrain)
    }

    /// Draws the current plan as a new sequence until it stops changing. Unlike a picture, that runs every pass of a window.
    /// `None` if there is no such pass, so that any picture of the plan is that one.
    pub fn draw_steady_picture(&mut self) -> Result<Option<Picture>> {
        if !self.renderer.has_history() {
            return Ok(None);
        }
        let mut readback = self.readback(self.current.plan.view.lens.size_px, Distances::None)?;
        self.renderer.restart_sequence();
        let mut lit_frames = 0;
        for _ in 0..MOST_FRAMES_TO_LIGHT {
            self.draw(None, Destination::Readback(&mut readback))?;
            lit_frames = if self.renderer.is_lighting_tiles() { 0 } else { lit_frames + 1 };
            if lit_frames == self.renderer.blended_frames() {
                break;
            }
        }
        self.finish()?;
        readback.picture().map(Some)
    }

    fn read_picture(&mut self, overlay: Option<&Overlay>, distances: Distances) -> Result<(Picture, FrameStats)> {
        let mut readback = Readback::new(self.renderer.gpu(), self.current.plan.view.lens.size_px, distances)?;
        let stats = self.draw_shifted(DVec2::ZERO, overlay, Destination::Readback(&mut readback))?;
        self.finish()?;
        Ok((readback.picture()?, stats))
    }

    /// Waits until the GPU has room for another frame, and returns the milliseconds that took. Drawing waits too.
    pub fn wait_for_turn(&mut self) -> Result<f64> {
        let started = Instant::now();
        self.renderer.wait_for_turn()?;
        Ok(started.elapsed().as_secs_f64() * 1e3)
    }

    /// Waits for every frame in flight.
    pub fn finish(&mut self) -> Result<()> {
        self.renderer.finish()
    }
}
