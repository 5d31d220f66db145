//! A terrain with all that draws it. The window, renders and benchmarks all run their frames through this.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;

use super::camera_block::camera_block;
use super::depth_band::DepthBand;
use super::frame::{Destination, Frame};
use super::look::look_block;
use super::overlay::{Overlay, OverlayMesh};
use super::renderer::Renderer;
use super::targets::{Picture, Readback};
use crate::lod::{FrameRequest, Patch, Planner, Worker};
use crate::scene::Scene;
use crate::tiles::{StoreSource, TileCounts};
use crate::vulkan::{Gpu, GpuFrame, Pass};

/// What the CPU knows of a frame once it is submitted.
#[derive(Clone, Copy, Debug, Default)]
pub struct FrameStats {
    pub frame: u64,
    /// Deciding on tiles, and on patches; both on the worker thread.
    pub stream_ms: f64,
    pub select_ms: f64,
    /// Waiting for the GPU to free a frame in flight.
    pub wait_ms: f64,
    pub upload_ms: f64,
    pub record_ms: f64,
    /// The driver's time in `vkQueueSubmit2`.
    pub submit_ms: f64,
    pub draws: u32,
    pub triangles: u64,
    pub uploads: usize,
    pub tiles: TileCounts,
}

pub struct Engine {
    renderer: Renderer,
    worker: Worker,
    scene: Scene,
    frames_drawn: u64,
    wait_ms: f64,
    /// Whether frames gather pipeline statistics, which can slow them.
    pub count_statistics: bool,
}

fn ms_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1e3
}

impl Engine {
    pub fn new(gpu: &Rc<Gpu>, source: Arc<StoreSource>, scene: &Scene) -> Result<Self> {
        let planner = Planner::new(source, scene, gpu.adapter.limits.max_image_array_layers)?;
        let renderer = Renderer::new(gpu, scene, &planner)?;
        Ok(Self {
            renderer,
            worker: Worker::new(planner)?,
            scene: scene.clone(),
            frames_drawn: 0,
            wait_ms: 0.0,
            count_statistics: false,
        })
    }

    pub fn headless(source: Arc<StoreSource>, scene: &Scene) -> Result<Self> {
        Self::new(&Gpu::headless(&scene.gpu)?, source, scene)
    }

    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// Takes a scene with the same terrain, streaming and GPU.
    pub fn configure(&mut self, scene: &Scene) -> Result<()> {
        let planner = self.worker.planner()?;
        planner.configure(scene);
        self.renderer.configure(scene, planner)?;
        self.scene = scene.clone();
        Ok(())
    }

    #[cfg(feature = "shader-reload")]
    pub fn reload_shaders(&mut self) -> Result<()> {
        self.renderer.reload_shaders()
    }

    pub fn planner(&mut self) -> Result<&Planner> {
        Ok(self.worker.planner()?)
    }

    /// Waits for a frame in flight to be free, and returns which.
    pub fn wait_for_slot(&mut self) -> Result<usize> {
        profiling::scope!("wait");
        let started = Instant::now();
        let slot = self.renderer.frames.wait_for_slot()?;
        self.wait_ms += ms_since(started);
        Ok(slot)
    }

    /// Counts the time that `wait` takes as waiting.
    pub fn waiting<T>(&mut self, wait: impl FnOnce() -> T) -> T {
        let (started, outcome) = (Instant::now(), wait());
        self.wait_ms += ms_since(started);
        outcome
    }

    /// Makes every frame's images now, so that no timed frame has to.
    pub fn allocate_targets(&mut self, size_px: glam::UVec2) -> Result<()> {
        self.finish()?;
        (0..self.renderer.slots.len()).try_for_each(|slot| self.renderer.fit_targets(slot, size_px))
    }

    /// Has the worker plan a frame, and meanwhile waits for the GPU.
    pub fn plan(&mut self, request: FrameRequest) -> Result<&Planner> {
        self.worker.begin(request)?;
        self.wait_for_slot()?;
        self.planner()
    }

    /// Does the uploads that do not fit in the frame itself, as after settling, and returns the frame's slot.
    pub fn prepare(&mut self, overlay: Option<&Overlay>) -> Result<usize> {
        let (renderer, planner) = (&mut self.renderer, self.worker.planner()?);
        while planner.cache.uploads.len() > renderer.shared.tiles.uploads_per_frame {
            let (slot, commands) = (renderer.frames.wait_for_slot()?, renderer.frames.begin(false)?);
            renderer.shared.tiles.upload(&commands, slot, &mut planner.cache);
            renderer.frames.submit(commands, None, None)?;
        }
        overlay.map_or(Ok(()), |overlay| renderer.use_atlas(overlay))?;
        self.wait_for_slot()
    }

    /// Draws what was last planned.
    pub fn draw(&mut self, overlay: Option<&Overlay>, destination: Destination) -> Result<FrameStats> {
        let overlay = overlay.filter(|overlay| !overlay.is_empty());
        let index = self.prepare(overlay)?;
        profiling::scope!("record");
        let (renderer, planner) = (&mut self.renderer, self.worker.planner()?);
        renderer.fit_targets(index, planner.plan.view.lens.size_px)?;

        let started = Instant::now();
        let slot = &mut renderer.slots[index];
        let band = match renderer.pipelines.variant.reuses_depth {
            true => DepthBand::next(planner, slot.targets.last_depth.map(|(band, _)| band)),
            false => DepthBand::whole(planner),
        };
        slot.camera.bytes().copy_from_slice(bytemuck::bytes_of(&camera_block(planner, band)));
        slot.look.bytes().copy_from_slice(bytemuck::bytes_of(&look_block(&self.scene, planner, renderer.air)));
        if let Some(overlay) = overlay {
            slot.overlay = Some(OverlayMesh::fill(&renderer.gpu, slot.overlay.take(), overlay)?);
        }
        let commands = renderer.frames.begin(self.count_statistics)?;
        let (uploads, uploading) = (planner.cache.uploads.len(), Instant::now());
        if !renderer.shared.tiles.is_current(&planner.cache) {
            commands.pass(Pass::Upload, || renderer.shared.tiles.upload(&commands, index, &mut planner.cache));
        }
        let upload_ms = ms_since(uploading);
        let depth_usage =
            Frame { renderer, commands: &commands, slot: index, planner, band }.record(overlay, destination);
        renderer.slots[index].targets.last_depth = Some((band, depth_usage));
        let (record_ms, submitting) = (ms_since(started) - upload_ms, Instant::now());
        let window = if let Destination::Window(image) = destination { Some(image) } else { None };
        renderer.frames.submit(commands, Some(self.frames_drawn), window)?;
        let submit_ms = ms_since(submitting);

        profiling::finish_frame!();
        self.frames_drawn += 1;
        let quadrants: u64 = planner.plan.patches.iter().map(|patch| u64::from(patch.quadrants.count_ones())).sum();
        Ok(FrameStats {
            frame: self.frames_drawn - 1,
            stream_ms: planner.plan.stream_ms,
            select_ms: planner.plan.select_ms,
            wait_ms: std::mem::take(&mut self.wait_ms),
            upload_ms,
            record_ms,
            submit_ms,
            draws: planner.plan.patches.iter().map(Patch::draws).sum(),
            triangles: quadrants * u64::from(renderer.grid.triangles_per_quadrant()),
            uploads,
            tiles: planner.cache.counts(),
        })
    }

    /// Draws what was last planned, and waits for the picture.
    pub fn draw_picture(&mut self, overlay: Option<&Overlay>) -> Result<(Picture, FrameStats)> {
        let (lens, slot) =
            (self.worker.planner()?.plan.view.lens, self.prepare(overlay.filter(|overlay| !overlay.is_empty()))?);
        let buffers = Readback::new(&self.renderer.gpu, lens.size_px)?;
        let stats = self.draw(overlay, Destination::Readback(&buffers))?;
        self.finish()?;
        let (band, _) = self.renderer.slots[slot].targets.last_depth.expect("this slot has just drawn");
        Ok((buffers.into_picture(&lens, band), stats))
    }

    /// Waits for every frame in flight.
    pub fn finish(&mut self) -> Result<()> {
        self.renderer.frames.wait_for_all()
    }

    /// The GPU's timings of the frames that have finished since the last call.
    pub fn finished_frames(&mut self) -> impl Iterator<Item = GpuFrame> {
        self.renderer.frames.finished.drain(..)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geo::{Lens, Pose};
    use crate::lod::{Pace, Streaming};
    use crate::tiles::Refinement;

    #[test]
    fn a_steady_frame_allocates_nothing_on_a_plane_or_a_globe() {
        for store in 0..3 {
            let mut engine =
                Engine::headless(crate::lod::tests::source(store, Refinement::NONE), &Scene::default()).unwrap();
            // The camera sways, so that every frame gathers its tiles and patches anew.
            let request = |frame: u32| FrameRequest {
                pose: Pose {
                    position: [40.0, 30.0, 900.0].into(),
                    heading_deg: f64::from(frame % 2),
                    pitch_deg: -40.0,
                },
                lens: Lens::new([96, 54].into(), 60.0),
                clearance_m: Some(1.0),
                streaming: Streaming::Step { elapsed_s: 0.2, pace: Pace::Lockstep },
                frozen: false,
            };
            let mut run = |frames: u32| {
                for frame in 0..frames {
                    // Only this thread's allocations are counted, so it does the worker's job once too.
                    engine.worker.planner().unwrap().plan_frame(&request(frame + 1));
                    engine.plan(request(frame)).unwrap();
                    assert!(engine.draw(None, Destination::Nowhere).unwrap().triangles > 0);
                }
            };
            run(10);
            assert_eq!(allocation_counter::measure(|| run(4)).count_total, 0, "store {store}");
        }
    }
}
