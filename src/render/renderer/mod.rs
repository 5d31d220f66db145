//! Owns everything on the GPU, remakes what a change of settings or of size outdates, and submits frames.

mod inputs;
#[cfg(test)]
pub mod tests;

use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use glam::{DVec2, UVec2};

use self::inputs::Inputs;
use super::Overlay;
use super::air::{Air, AirTables};
use super::blocks::{Camera, Layer, Look, Material};
use super::depth_band::DepthBand;
use super::frame::Frame;
use super::grid::{Grid, draws_of};
use super::look::to_sun;
use super::passes::{Destination, HostOutput, Passes, Staged, jitter_px};
use super::shaders::Shaders;
use super::variant::Variant;
use crate::constants::HISTORY_FRAMES;
use crate::plan::{
    Coverings, FramePlan, LayerFacts, LayerLook, Terrain, TileChanges, TileLimits, TileSlots, Upload, VectorGeometry,
};
use crate::render::RenderSettings;
use crate::scene::Rasterizer;
use crate::support::zones::zone;
use crate::vulkan::{ClockReading, Commands, Frames, Gpu, GpuFrame, HostFormats};

/// What it took to record and submit a frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct Recorded {
    /// The number that its GPU timings come back under.
    pub frame: u64,
    /// Waiting for the GPU to finish an earlier frame.
    pub wait_ms: f64,
    pub upload_ms: f64,
    pub record_ms: f64,
    /// The driver's time in `vkQueueSubmit2`.
    pub submit_ms: f64,
    /// Or dispatches, of patches.
    pub draws: u32,
    pub triangles: u64,
    pub uploads: usize,
}

/// What a frame takes from those before it.
#[derive(Clone, Copy)]
pub struct History {
    /// How far the plan's lens was moved for antialiasing. With `None`, the frame is not blended with earlier ones.
    pub jitter_px: Option<DVec2>,
    /// Whether it uses and adds to the light that tiles keep.
    pub keeps_light: bool,
}

pub struct Renderer {
    frames: Frames,
    terrain: Terrain,
    layer_facts: Vec<LayerFacts>,
    /// What the scene makes of those.
    layers: Vec<LayerLook>,
    vectors: Arc<VectorGeometry>,
    settings: RenderSettings,
    shaders: Shaders,
    inputs: Inputs,
    passes: Passes,
    /// Pictures and measured radiance are drawn in turn, so the passes of the other kind are kept.
    spare_passes: Option<Passes>,
    frames_drawn: u64,
    frames_jittered: u64,
    plans_drawn: u64,
    /// Whether frames gather pipeline statistics, which can slow them.
    pub counts_statistics: bool,
    /// The ends of the height ramp, where it was fitted to the view.
    pub fitted_ramp_m: Option<[f64; 2]>,
}

impl Renderer {
    pub fn new(
        gpu: &Rc<Gpu>,
        terrain: Terrain,
        coverings: Coverings,
        settings: &RenderSettings,
        shaders: Shaders,
    ) -> Result<Self> {
        let layers = LayerLook::all_of(&coverings.layers, &settings.layer, &settings.view);
        let mut frames = Frames::new(gpu, settings.gpu.frames_in_flight as usize)?;
        let air = Air::of(settings, &terrain);
        let inputs = Inputs::new(&mut frames, &terrain, &coverings, settings, air)?;
        let Coverings { layers: layer_facts, vectors, .. } = coverings;
        let variant = Variant::new(settings, &terrain, &layers, air.is_some(), &gpu.adapter);
        let passes = Passes::new(&mut frames, &shaders, variant, &vectors)?;
        let settings = settings.clone();
        Ok(Self {
            frames,
            terrain,
            layer_facts,
            layers,
            vectors,
            settings,
            shaders,
            inputs,
            passes,
            spare_passes: None,
            frames_drawn: 0,
            frames_jittered: 0,
            plans_drawn: 0,
            counts_statistics: false,
            fitted_ramp_m: None,
        })
    }

    /// Whether the last frame worked out the light of any tile, so that the next may look different.
    pub fn is_lighting_tiles(&self) -> bool {
        !self.inputs.light.jobs.is_empty()
    }

    pub fn gpu(&self) -> &Rc<Gpu> {
        self.frames.gpu()
    }

    /// What the planner must keep its tiles within.
    pub fn tile_limits(&mut self) -> TileLimits {
        let limits = self.inputs.tiles.limits(&self.frames);
        TileLimits { height_bytes: limits.height_bytes + self.inputs.light.bytes_a_height_slot(), ..limits }
    }

    /// For a renderer on a host's device.
    pub fn host_output(&mut self, formats: HostFormats) -> Result<HostOutput> {
        HostOutput::new(self.frames.gpu(), &self.shaders, &self.passes.variant, formats)
    }

    /// For a renderer on a host's device, which hands frames over and notes when they have finished.
    pub fn host_frames(&mut self) -> &mut Frames {
        &mut self.frames
    }

    /// Takes a scene with the same terrain, materials, streaming, shaders and frames in flight.
    pub fn configure(&mut self, settings: &RenderSettings) -> Result<()> {
        let air = Air::of(settings, &self.terrain);
        if air != self.inputs.air.air {
            self.inputs.air = AirTables::new(&mut self.frames, air)?;
        }
        self.layers = LayerLook::all_of(&self.layer_facts, &settings.layer, &settings.view);
        let variant = Variant::new(settings, &self.terrain, &self.layers, air.is_some(), &self.gpu().adapter);
        if variant != self.passes.variant {
            let passes = match self.spare_passes.take().filter(|spare| spare.variant == variant) {
                Some(spare) => spare,
                None => Passes::new(&mut self.frames, &self.shaders, variant, &self.vectors)?,
            };
            let old = std::mem::replace(&mut self.passes, passes);
            self.spare_passes = (old.variant.is_physical != variant.is_physical).then_some(old);
            self.inputs.light.forget_all();
        }
        self.forget_air_and_cascades();
        self.settings = settings.clone();
        Ok(())
    }

    /// On an error the old shaders stay.
    pub fn reload_shaders(&mut self) -> Result<()> {
        let shaders = Shaders::load(&self.settings)?;
        self.passes = Passes::new(&mut self.frames, &shaders, self.passes.variant, &self.vectors)?;
        self.inputs.light.forget_all();
        self.spare_passes = None;
        self.shaders = shaders;
        Ok(())
    }

    /// Makes all that frames of a size need, with so many tiles.
    pub fn allocate(&mut self, size: UVec2, slots: TileSlots) -> Result<()> {
        self.start_uploads(&TileChanges { slots, ..TileChanges::default() })?;
        if self.passes.variant.keeps_light {
            self.reserve_kept_light()?;
        }
        self.resize(size)?;
        self.finish()
    }

    fn reserve_kept_light(&mut self) -> Result<()> {
        self.passes.add_lean_shading(self.frames.gpu(), &self.shaders)?;
        self.inputs.light.reserve(&mut self.frames)
    }

    fn resize(&mut self, size: UVec2) -> Result<()> {
        if self.passes.size() != Some(size) {
            self.passes.resize(self.frames.gpu(), size)?;
        }
        Ok(())
    }

    /// Brings the tiles up to date without drawing, for a plan that is passed over.
    pub fn upload(&mut self, changes: &TileChanges) -> Result<()> {
        let last_uploads = self.start_uploads(changes)?;
        self.inputs.tiles.submit(&mut self.frames, last_uploads, &changes.pages)
    }

    /// Makes room for the tiles, and submits those that do not fit in one frame. Returns the rest.
    fn start_uploads<'a>(&mut self, changes: &'a TileChanges) -> Result<&'a [Upload]> {
        self.inputs.tiles.reserve(&mut self.frames, changes.slots)?;
        self.inputs.light.note(changes);
        self.inputs.tiles.submit_surplus(&mut self.frames, &changes.uploads)
    }

    /// Has the frames from now on take no light from those before, and move their lenses as the first ones did.
    pub fn restart_sequence(&mut self) {
        self.frames_jittered = 0;
        self.inputs.light.forget_all();
        self.forget_air_and_cascades();
    }

    fn forget_air_and_cascades(&mut self) {
        self.inputs.meshes.cascades.forget();
        if let Some(atmosphere) = &mut self.passes.atmosphere {
            atmosphere.forget_tables();
        }
    }

    /// Whether the frames of a sequence take anything from those before.
    pub fn has_history(&self) -> bool {
        self.passes.variant.is_antialiased || self.passes.variant.keeps_light
    }

    /// How many frames of a sequence one picture is blended from.
    pub fn blended_frames(&self) -> u32 {
        if self.passes.variant.is_antialiased { HISTORY_FRAMES } else { 1 }
    }

    /// How far to move the lens for the next frame of a sequence, and what that frame takes from those before it.
    pub fn next_in_sequence(&mut self) -> (DVec2, History) {
        self.frames_jittered += 1;
        let jitter_px = self.passes.variant.is_antialiased.then(|| jitter_px(self.frames_jittered));
        (jitter_px.unwrap_or_default(), History { jitter_px, keeps_light: true })
    }

    /// Draws through a lens that is moved by under a pixel. `owes_tiles` is false once the GPU has had the plan's tiles.
    pub fn draw_shifted(
        &mut self,
        plan: &mut FramePlan,
        shift_px: DVec2,
        history: History,
        owes_tiles: bool,
        overlay: Option<&Overlay>,
        destination: Destination,
    ) -> Result<Recorded> {
        self.plans_drawn += u64::from(owes_tiles);
        let lens = plan.view.lens;
        plan.view.lens = lens.crop(shift_px, lens.size_px);
        let changes = if owes_tiles { &plan.tiles } else { &TileChanges::default() };
        let recorded = self.draw(plan, history, changes, overlay, destination);
        plan.view.lens = lens;
        recorded
    }

    fn draw(
        &mut self,
        plan: &FramePlan,
        history: History,
        changes: &TileChanges,
        overlay: Option<&Overlay>,
        destination: Destination,
    ) -> Result<Recorded> {
        let uploads = self.start_uploads(changes)?;
        let history = History { keeps_light: history.keeps_light && self.passes.variant.keeps_light, ..history };
        if history.keeps_light {
            self.reserve_kept_light()?;
        }
        let overlay = overlay.filter(|overlay| !overlay.is_empty());
        if let Some(overlay) = overlay {
            self.passes.overlay.update_atlas(&mut self.frames, overlay)?;
        }
        self.resize(plan.view.lens.size_px)?;
        if destination.wants_truth() {
            self.passes.add_truth(&mut self.frames, &self.shaders)?;
        }

        let mut clock = Stopwatch::start();
        let staged = self.inputs.tiles.stage(uploads, &changes.pages)?;
        let upload_ms = clock.lap_ms();
        let turn = self.wait_for_turn()?;
        let wait_ms = clock.lap_ms();

        let commands = self.record(plan, history, turn, staged, overlay, destination)?;
        let record_ms = clock.lap_ms();
        self.frames.submit(commands, Some(self.frames_drawn))?;
        let submit_ms = clock.lap_ms();
        profiling::finish_frame!();

        let patches = &plan.selection.patches;
        let quadrants: u64 = patches.iter().map(|patch| u64::from(patch.quadrants.count_ones())).sum();
        let grid = Grid { cells: plan.selection.grid, has_skirts: self.passes.variant.has_skirts };
        let recorded = Recorded {
            frame: self.frames_drawn,
            wait_ms,
            upload_ms,
            record_ms,
            submit_ms,
            draws: match self.passes.variant.rasterizer {
                Rasterizer::Batched => 1,
                Rasterizer::Hardware | Rasterizer::Compute => patches.iter().flat_map(draws_of).count() as u32,
            },
            triangles: quadrants * u64::from(grid.triangles_per_quadrant()),
            uploads: uploads.len(),
        };
        self.frames_drawn += 1;
        self.passes.frames_drawn += 1;
        Ok(recorded)
    }

    fn record(
        &mut self,
        plan: &FramePlan,
        History { jitter_px, keeps_light }: History,
        turn: usize,
        staged: Staged,
        overlay: Option<&Overlay>,
        destination: Destination,
    ) -> Result<Commands> {
        zone!("record");
        let (band, look) = self.write_blocks(plan, turn)?;
        if let Some(atmosphere) = &mut self.passes.atmosphere {
            atmosphere.prepare(look.vantage(), keeps_light);
        }
        self.passes.prepare(turn, plan, &self.terrain, &self.settings, jitter_px)?;
        let to_sun = || to_sun(&self.settings.sun, plan.sun_time, &self.terrain, &plan.view.pose).as_vec3();
        self.inputs.users.prepare(turn, &self.settings.shader)?;
        self.inputs.light.prepare(turn, plan, keeps_light.then(to_sun))?;
        if let Some(meshes) = &mut self.passes.meshes {
            if !keeps_light {
                self.inputs.meshes.cascades.forget();
            }
            let casts_shadows = self.passes.variant.has_shadows;
            self.inputs.meshes.prepare(turn, plan, &self.terrain, &self.settings, casts_shadows)?;
            meshes.prepare(turn, plan, &self.inputs.meshes.library)?;
        }
        if let Some(overlay) = overlay {
            self.passes.overlay.update_mesh(turn, overlay)?;
        }
        let mut commands = self.frames.begin(self.counts_statistics)?;
        self.inputs.tiles.record(&mut commands, staged);
        let frame = Frame {
            plan,
            plan_number: self.plans_drawn,
            terrain: &self.terrain,
            settings: &self.settings,
            is_jittered: jitter_px.is_some(),
            shows_stars: self.passes.variant.has_stars() && look.are_stars_bright(),
            turn,
            band,
            samplers: &self.inputs.samplers,
            meshes: &self.inputs.meshes,
            light: &self.inputs.light,
            shared: &self.inputs.bindings(turn),
        };
        self.passes.record(&mut commands, &frame, overlay, destination);
        Ok(commands)
    }

    /// Waits until the next frame can be recorded, and returns its turn.
    pub fn wait_for_turn(&mut self) -> Result<usize> {
        self.frames.wait_for_turn()
    }

    /// Waits for every frame in flight.
    pub fn finish(&mut self) -> Result<()> {
        self.frames.wait_for_all()
    }

    /// The GPU's timings of the frames that have been seen to finish since the last call.
    pub fn take_timings(&mut self) -> impl Iterator<Item = GpuFrame> {
        self.frames.take_timings()
    }

    pub fn read_clocks(&mut self) -> Result<Option<ClockReading>> {
        self.frames.read_clocks()
    }

    /// Returns the frame's band of depths, and its look.
    fn write_blocks(&mut self, plan: &FramePlan, turn: usize) -> Result<(DepthBand, Look)> {
        let variant = &self.passes.variant;
        let shape = &self.terrain.shape;
        let turn = &mut self.inputs.turns[turn];
        let band = if variant.reuses_depth {
            DepthBand::next(self.passes.last_band, plan, shape, variant.has_skirts)
        } else {
            DepthBand::whole(shape)
        };
        self.passes.last_band = Some(band);
        turn.camera.write(0, &[Camera::new(plan, &self.terrain, variant, band, self.passes.frames_drawn)])?;
        let look =
            Look::new(&self.settings, plan, &self.terrain, &self.layers, self.inputs.air.air, self.fitted_ramp_m);
        turn.look.write(0, &[look])?;
        for (index, look) in self.layers.iter().enumerate() {
            turn.layers.write(index * size_of::<Layer>(), &[Layer::new(look, self.settings.view.style)])?;
        }
        for (index, (settings, layout)) in self.settings.material.iter().zip(&self.inputs.materials.layouts).enumerate()
        {
            let material = Material::new(settings, layout, plan.view.eye, self.terrain.height_range_m);
            turn.materials.write(index * size_of::<Material>(), &[material])?;
        }
        Ok((band, look))
    }
}

struct Stopwatch {
    lap_start: Instant,
}

impl Stopwatch {
    fn start() -> Self {
        Self { lap_start: Instant::now() }
    }

    fn lap_ms(&mut self) -> f64 {
        let now = Instant::now();
        let lap = now - self.lap_start;
        self.lap_start = now;
        lap.as_secs_f64() * 1e3
    }
}
