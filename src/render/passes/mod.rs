//! The passes of a frame. Each is one file, which owns its name, its pipelines, its bindings and its images.
//!
//! ```text
//! upload -> shadows -> casters -> terrain -> shade -> bounce -> meshes -> scenery -> atmosphere
//! tiles     their light cascades  depth      radiance (in place) (in place) (in place) its tables
//!
//!        -> resolve -> vectors -> antialias -> overlay -> truth -> output
//!           picture    (in place) picture      (in place) normals and labels
//! ```
//!
//! The user's own passes may follow shade, meshes, scenery, atmosphere and resolve.

mod antialias;
mod atmosphere;
mod bounce;
mod compute_terrain;
mod cull;
mod forward;
mod meshes;
mod output;
mod overdraw;
mod overlay;
mod patch_draws;
mod resolve;
mod scenery;
mod shade;
mod shadows;
mod terrain;
mod truth;
mod upload;
mod user;
mod vectors;

use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use glam::{DVec2, UVec2};

pub use antialias::jitter_px;
pub use output::{Destination, HostOutput};
pub use upload::{Staged, UploadPass};

use self::antialias::AntialiasPass;
use self::atmosphere::AtmospherePass;
use self::bounce::BouncePass;
use self::compute_terrain::ComputeTerrainPass;
use self::forward::ForwardPass;
use self::meshes::MeshesPass;
use self::overdraw::OverdrawPass;
use self::overlay::OverlayPass;
use self::resolve::ResolvePass;
use self::scenery::SceneryPass;
use self::shade::ShadePass;
use self::shadows::ShadowPass;
use self::terrain::TerrainPass;
use self::truth::TruthPass;
use self::user::UserPasses;
use self::vectors::VectorsPass;
use super::Overlay;
use super::depth_band::DepthBand;
use super::frame::{Frame, Setup};
use super::shaders::Shaders;
use super::variant::Variant;
use crate::plan::{FramePlan, Terrain, VectorGeometry};
use crate::render::RenderSettings;
use crate::scene::{PassPlace, PassSettings, Rasterizer};
use crate::vulkan::{Commands, Compiler, Frames, Gpu, Image, Usage};

/// In their order. Captures and reports both go by these.
pub const PASS_NAMES: [&str; 15] = [
    upload::NAME,
    shadows::NAME,
    meshes::CASTERS_NAME,
    terrain::NAME,
    shade::NAME,
    bounce::NAME,
    meshes::NAME,
    scenery::NAME,
    atmosphere::NAME,
    resolve::NAME,
    vectors::NAME,
    antialias::NAME,
    overlay::NAME,
    truth::NAME,
    output::NAME,
];

/// A pass as the GPU's timings know it, and as users do.
#[derive(Clone)]
pub struct PassTimer {
    pub key: &'static str,
    pub name: String,
}

/// The built-in passes in their order, and then the user's.
pub fn pass_timers(users: &[PassSettings]) -> Vec<PassTimer> {
    let built_in = PASS_NAMES.map(|key| PassTimer { key, name: key.to_owned() });
    let users = users.iter().zip(user::TIMER_KEYS).map(|(pass, key)| PassTimer { key, name: pass.name() });
    built_in.into_iter().chain(users).collect()
}

/// The two ways from patches to depth and radiance.
enum Shading {
    Compute { terrain: Rasteriser, shade: ShadePass },
    Forward(ForwardPass),
}

/// All but the upload, whose tiles outlive a change of settings.
pub struct Passes {
    pub variant: Variant,
    /// Of the images, once there are any.
    size: Option<UVec2>,
    /// What the last frame left in the depth image.
    pub last_band: Option<DepthBand>,
    pub frames_drawn: u64,
    shadows: Option<ShadowPass>,
    shading: Shading,
    bounce: Option<BouncePass>,
    pub meshes: Option<MeshesPass>,
    scenery: Option<SceneryPass>,
    pub atmosphere: Option<AtmospherePass>,
    resolve: Option<ResolvePass>,
    overdraw: Option<OverdrawPass>,
    vectors: Option<VectorsPass>,
    antialias: Option<AntialiasPass>,
    pub overlay: OverlayPass,
    truth: Option<TruthPass>,
    users: UserPasses,
}

impl Passes {
    pub fn record(&self, commands: &mut Commands, frame: &Frame, overlay: Option<&Overlay>, destination: Destination) {
        if let Some(shadows) = &self.shadows {
            shadows.record(commands, frame);
        }
        commands.barrier(&[frame.light.tiles.image.to(Usage::ShaderRead)]);
        let meshes = self.meshes.as_ref().filter(|_| !frame.plan.meshes.is_empty());
        if let Some(meshes) = meshes {
            meshes.record_casters(commands, frame);
        }
        commands.barrier(&[frame.meshes.shadow_maps.to(Usage::ShaderRead)]);

        let (terrain_depth, shaded) = match &self.shading {
            Shading::Compute { terrain, shade } => {
                let depth = terrain.record(commands, frame);
                (depth, shade.record(commands, frame, depth))
            }
            Shading::Forward(forward) => forward.record(commands, frame),
        };
        if let Some(bounce) = &self.bounce {
            bounce.record(commands, frame, terrain_depth, shaded);
        }
        self.users.record(commands, frame, PassPlace::Shade, terrain_depth, shaded);
        let solid_depth = meshes.map_or(terrain_depth, |meshes| meshes.record(commands, frame, terrain_depth, shaded));
        self.users.record(commands, frame, PassPlace::Meshes, solid_depth, shaded);

        // Water mirrors the sky, and the air then veils the water.
        let sky_view = self.atmosphere.as_ref().map(|atmosphere| atmosphere.record_tables(commands, frame));
        let depth = match &self.scenery {
            Some(scenery) => scenery.record(commands, frame, solid_depth, sky_view, shaded),
            None => solid_depth,
        };
        self.users.record(commands, frame, PassPlace::Scenery, depth, shaded);
        let air_tables = self.atmosphere.as_ref().and_then(|air| air.record_veil(commands, frame, depth, shaded));
        self.users.record(commands, frame, PassPlace::Atmosphere, depth, shaded);
        let mut picture = match &self.resolve {
            Some(resolve) => resolve.record(commands, frame, depth, shaded, air_tables),
            None => shaded,
        };
        self.users.record(commands, frame, PassPlace::Resolve, depth, picture);
        if let Some(overdraw) = &self.overdraw {
            overdraw.record(commands, frame, picture);
        }
        if let Some(vectors) = &self.vectors {
            vectors.record(commands, frame, solid_depth, picture);
        }
        if let Some(antialias) = self.antialias.as_ref().filter(|_| frame.is_jittered) {
            picture = antialias.record(commands, frame, depth, picture);
        }
        if let Some(overlay) = overlay {
            self.overlay.record(commands, frame, overlay, picture);
        }
        let mut finished = output::Finished { picture, shaded, truth: None, terrain_depth, solid_depth, depth };
        if let Some(truth) = self.truth.as_ref().filter(|_| destination.wants_truth()) {
            finished.truth = Some(truth.record(commands, frame, &finished, meshes));
        }
        output::record(commands, frame, finished, destination);
    }

    /// Makes what only frames that keep light use.
    pub fn add_lean_shading(&mut self, gpu: &Rc<Gpu>, shaders: &Shaders) -> Result<()> {
        match &mut self.shading {
            Shading::Compute { shade, .. } => shade.add_lean_pipeline(gpu, shaders, self.variant),
            Shading::Forward(_) => Ok(()),
        }
    }

    pub fn add_truth(&mut self, frames: &mut Frames, shaders: &Shaders) -> Result<()> {
        if self.truth.is_none() {
            let mut setup = Setup { compiler: Compiler::new(frames.gpu()), frames, shaders, variant: self.variant };
            let mut truth = TruthPass::new(&mut setup)?;
            setup.compiler.finish()?;
            self.size.iter().try_for_each(|&size| truth.resize(frames.gpu(), size))?;
            self.truth = Some(truth);
        }
        Ok(())
    }

    pub fn new(
        frames: &mut Frames,
        shaders: &Shaders,
        variant: Variant,
        geometry: &Arc<VectorGeometry>,
    ) -> Result<Self> {
        let mut setup = Setup { compiler: Compiler::new(frames.gpu()), frames, shaders, variant };
        let shading = if variant.is_forward {
            Shading::Forward(ForwardPass::new(&mut setup)?)
        } else {
            Shading::Compute { terrain: Rasteriser::new(&mut setup)?, shade: ShadePass::new(&mut setup)? }
        };
        let shadows = variant.keeps_light.then(|| ShadowPass::new(&mut setup)).transpose()?;
        let bounce = variant.has_bounce.then(|| BouncePass::new(&mut setup)).transpose()?;
        let meshes = variant.has_meshes.then(|| MeshesPass::new(&mut setup)).transpose()?;
        let scenery = variant.has_scenery.then(|| SceneryPass::new(&mut setup)).transpose()?;
        let atmosphere = variant.has_air.then(|| AtmospherePass::new(&mut setup)).transpose()?;
        let resolve = variant.is_hdr.then(|| ResolvePass::new(&mut setup)).transpose()?;
        let overdraw = variant.shows_overdraw.then(|| OverdrawPass::new(&mut setup)).transpose()?;
        let has_vectors = !geometry.contents.is_empty();
        let vectors = has_vectors.then(|| VectorsPass::new(&mut setup, geometry.clone())).transpose()?;
        let antialias = variant.is_antialiased.then(|| AntialiasPass::new(&mut setup)).transpose()?;
        let overlay = OverlayPass::new(&mut setup)?;
        let users = UserPasses::new(&mut setup)?;
        setup.compiler.finish()?;
        Ok(Self {
            variant,
            size: None,
            last_band: None,
            frames_drawn: 0,
            truth: None,
            shadows,
            shading,
            bounce,
            meshes,
            scenery,
            atmosphere,
            resolve,
            overdraw,
            vectors,
            antialias,
            overlay,
            users,
        })
    }

    /// Writes what a frame's commands will read from the CPU's memory.
    pub fn prepare(
        &mut self,
        turn: usize,
        plan: &FramePlan,
        terrain: &Terrain,
        settings: &RenderSettings,
        jitter_px: Option<DVec2>,
    ) -> Result<()> {
        if let Some(vectors) = &mut self.vectors {
            vectors.prepare(turn, &settings.vector)?;
        }
        if let Some((antialias, jitter_px)) = self.antialias.as_mut().zip(jitter_px) {
            antialias.prepare(turn, plan.view, jitter_px)?;
        }
        match &mut self.shading {
            Shading::Compute { terrain: Rasteriser::Compute(pass), .. } => pass.prepare(turn, plan, terrain),
            Shading::Compute { terrain: Rasteriser::Hardware(pass), .. } => pass.prepare(turn, plan, terrain),
            Shading::Forward(_) => Ok(()),
        }
    }

    pub fn size(&self) -> Option<UVec2> {
        self.size
    }

    pub fn resize(&mut self, gpu: &Rc<Gpu>, size: UVec2) -> Result<()> {
        self.size = None;
        self.last_band = None;
        if let Some(bounce) = &mut self.bounce {
            bounce.resize(gpu, size)?;
        }
        if let Some(truth) = &mut self.truth {
            truth.resize(gpu, size)?;
        }
        match &mut self.shading {
            Shading::Compute { terrain, shade } => {
                terrain.resize(gpu, size)?;
                shade.resize(gpu, size)?;
            }
            Shading::Forward(forward) => forward.resize(gpu, size)?,
        }
        if let Some(meshes) = &mut self.meshes {
            meshes.resize(gpu, size)?;
        }
        if let Some(scenery) = &mut self.scenery {
            scenery.resize(gpu, size)?;
        }
        if let Some(resolve) = &mut self.resolve {
            resolve.resize(gpu, size)?;
        }
        if let Some(overdraw) = &mut self.overdraw {
            overdraw.resize(gpu, size)?;
        }
        if let Some(vectors) = &mut self.vectors {
            vectors.resize(gpu, size)?;
        }
        if let Some(antialias) = &mut self.antialias {
            antialias.resize(gpu, size)?;
        }
        self.users.resize(gpu, size)?;
        self.size = Some(size);
        Ok(())
    }
}

/// The two ways from patches to depth alone.
enum Rasteriser {
    Hardware(TerrainPass),
    Compute(ComputeTerrainPass),
}

impl Rasteriser {
    fn new(setup: &mut Setup) -> Result<Self> {
        Ok(match setup.variant.rasterizer {
            Rasterizer::Hardware => Self::Hardware(TerrainPass::new(setup)?),
            Rasterizer::Compute | Rasterizer::Batched => Self::Compute(ComputeTerrainPass::new(setup)?),
        })
    }

    fn resize(&mut self, gpu: &Rc<Gpu>, size: UVec2) -> Result<()> {
        match self {
            Self::Hardware(pass) => pass.resize(gpu, size),
            Self::Compute(pass) => pass.resize(gpu, size),
        }
    }

    fn record(&self, commands: &mut Commands, frame: &Frame) -> &Image {
        match self {
            Self::Hardware(pass) => pass.record(commands, frame),
            Self::Compute(pass) => pass.record(commands, frame),
        }
    }
}
