//! From a camera to the tiles and patches of a frame, with no GPU.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::DMat4;

use super::{Camera, Error, Terrain};
use crate::lod::{Planned, PlannerSettings, Streaming, Worker};
use crate::plan::{TileChanges, TileLimits};
use crate::residency::Arrivals;
use crate::world::World;

/// Whether a plan waits for its tiles. See [`Planner`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loading {
    /// It has what has loaded so far, and new tiles fade in.
    Stream {
        /// Since the last plan.
        elapsed_seconds: f64,
    },
    /// It waits for them all, and depends on its camera alone.
    Wait,
}

/// Chooses each frame's tiles and patches, on a thread of its own.
///
/// ```
/// use tharsis::{Camera, HeightArray, Loading, Planner, Settings, Terrain, TileLimits};
///
/// let level = HeightArray { heights: vec![0.0; 9], size: [3, 3], transform: None };
/// let terrain = Terrain::from_array(level, &Settings::new().set("terrain.spacing", 100))?;
/// let mut planner = Planner::new(&terrain, TileLimits::default())?;
/// let plan = planner.plan(&Camera::at([100.0, 0.0, 50.0]).pitch(-30.0), Loading::Wait)?;
/// assert!(plan.is_complete() && plan.patch_count() > 0);
/// # Ok::<(), tharsis::Error>(())
/// ```
pub struct Planner {
    pub(super) world: Arc<World>,
    worker: Worker,
    is_planning: bool,
    pub(super) current: Planned,
    /// Whether the current plan has tiles that no renderer has uploaded yet.
    pub(super) owes_tiles: bool,
    /// Tells it from other planners.
    pub(super) id: u64,
    /// Whether a renderer has taken it as its own.
    pub(super) has_renderer: bool,
}

/// One frame, ready for [`Renderer::record`](crate::Renderer::record). It need not be drawn.
pub struct Plan<'a>(pub(super) &'a mut Planner);

impl Planner {
    /// `limits` are [those of the renderer](crate::Renderer::tile_limits) that will draw its plans.
    pub fn new(terrain: &Terrain, limits: TileLimits) -> Result<Self, Error> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let world = terrain.to_draw()?;
        let (worker, current) = Worker::new(world.source.clone(), &PlannerSettings::of(&world.scene), limits)?;
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Ok(Self { world, worker, is_planning: false, current, owes_tiles: false, id, has_renderer: false })
    }

    /// Takes the settings of a terrain that [`Terrain::with`] made from its own, and that reads the same files.
    pub fn configure(&mut self, terrain: &Terrain) -> Result<(), Error> {
        let world = same_terrain(&self.world, terrain)?;
        self.worker.configure(&PlannerSettings::of(&world.scene))?;
        self.world = world;
        Ok(())
    }

    /// Starts on a frame and returns at once, so that the caller can do other work until [`Planner::receive`].
    pub fn request(&mut self, camera: &Camera, loading: Loading) -> Result<(), Error> {
        let (world, shot) = camera.shot_in(&self.world)?;
        if !world.scene.optics().is_pinhole() {
            return Err(Error::Input("a plan needs square pixels and no distortion; Offscreen draws those".to_owned()));
        }
        let streaming = match loading {
            Loading::Wait => Streaming::Settle,
            Loading::Stream { elapsed_seconds } => {
                Streaming::Step { elapsed_s: elapsed_seconds.max(0.0), arrivals: Arrivals::Live }
            }
        };
        if self.is_planning {
            self.receive()?;
        }
        self.worker.request(shot.request(world.lens(), streaming))?;
        self.is_planning = true;
        Ok(())
    }

    /// Waits for the plan that was requested last.
    pub fn receive(&mut self) -> Result<Plan<'_>, Error> {
        if !std::mem::take(&mut self.is_planning) {
            return Err(Error::Input("no plan was requested; call Planner::request first".to_owned()));
        }
        let mut owed =
            if self.owes_tiles { std::mem::take(&mut self.current.plan.tiles) } else { TileChanges::default() };
        self.worker.receive(&mut self.current)?;
        self.current.plan.tiles.take_over(&mut owed);
        self.owes_tiles = true;
        Ok(Plan(self))
    }

    /// Requests and receives.
    pub fn plan(&mut self, camera: &Camera, loading: Loading) -> Result<Plan<'_>, Error> {
        self.request(camera, loading)?;
        self.receive()
    }
}

impl Plan<'_> {
    /// Whether nothing is left to load or to fade in.
    pub fn is_complete(&self) -> bool {
        self.0.current.progress.is_settled
    }

    /// Why a tile that the view wants is missing, if one is. Coarser ground shows in its place.
    pub fn failure(&self) -> Option<String> {
        self.0.current.failure.as_deref().map(crate::support::hidden)
    }

    /// Each patch is one draw, or one for each of its quadrants.
    pub fn patch_count(&self) -> usize {
        self.0.current.plan.selection.patches.len()
    }

    /// The columns of the matrix from world space to Vulkan's clip space, for meshes that are to sort with the ground.
    ///
    /// Depth is `near` over the distance along the view's axis, so nearer is greater and the sky is 0. A planet is too
    /// large for `f32`: multiply this by [`Terrain::frame_at`] in `f64`, and round only the product.
    pub fn view_projection(&self, near: f64) -> [[f64; 4]; 4] {
        let view = &self.0.current.plan.view;
        (view.clip_matrix(near) * DMat4::from_translation(-view.eye)).to_cols_array_2d()
    }
}

/// The world of `terrain`, if it has the tiles of `own`.
pub(super) fn same_terrain(own: &World, terrain: &Terrain) -> Result<Arc<World>, Error> {
    let world = terrain.to_draw()?;
    if !Arc::ptr_eq(&own.source, &world.source) {
        return Err(Error::Input(
            "those settings change what is read, so they need a new planner and renderer".to_owned(),
        ));
    }
    Ok(world)
}
