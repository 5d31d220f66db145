//! A scene with its terrain opened, and the cameras that the two give.

mod cameras;
mod framing;
mod heights;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use glam::DVec3;

pub use cameras::Shot;
pub use heights::HeightReader;

use self::cameras::GroundKey;
use crate::error::{is_unavailable, refuse};
use crate::geo::places::Place;
use crate::geo::{Locator, Pose, Shape};
use crate::import::{HeightProbe, Landscape, OnFailure, configure_network};
use crate::plan::{LayerLook, Terrain};
use crate::scene::{Scene, Setting};
use crate::tiles::{Manifest, Refinement, TileSource};

#[derive(Clone)]
pub struct World {
    pub scene: Scene,
    pub source: Arc<Landscape>,
    /// The heights under the scene's own cameras. They are read at the first use, so that the window never waits for
    /// them again.
    grounds_m: Arc<Mutex<HashMap<GroundKey, f64>>>,
}

impl World {
    /// Imports the terrain first, unless it is a store or is cached.
    pub fn open(scene: Scene) -> Result<Self> {
        configure_network(&scene.streaming);
        let world = if scene.is_mars_online() {
            Self::open_online_mars(&scene)?
        } else {
            Self::new(Landscape::open(&scene, OnFailure::Fail)?, scene)
        };
        world.check_against_terrain()?;
        world.warn_of_buried_poses();
        for warning in world.unused_keys() {
            tracing::warn!("{warning}");
        }
        Ok(world)
    }

    pub fn new(source: Landscape, scene: Scene) -> Self {
        Self { scene, source: Arc::new(source), grounds_m: Arc::default() }
    }

    /// The same terrain, under a scene for which [`Scene::needs_same_engine`] holds.
    pub fn with_scene(&self, scene: Scene) -> Self {
        Self { scene, ..self.clone() }
    }

    fn open_online_mars(scene: &Scene) -> Result<Self> {
        let online = scene.with_online_mars();
        match Landscape::open(&online, OnFailure::LeaveOut) {
            Ok(source) => Ok(Self::new(source, online)),
            Err(error) if is_unavailable(&error) => {
                let builtin = scene.with_builtin_mars();
                let mut source = Landscape::open(&builtin, OnFailure::Fail)?;
                source.warn(format!("Mars cannot be reached online, so this is the built-in Mars: {error:#}"));
                Ok(Self::new(source, builtin))
            }
            Err(error) => Err(error),
        }
    }

    pub fn manifest(&self) -> &Manifest {
        &self.source.manifest
    }

    pub fn layers(&self) -> Vec<LayerLook> {
        LayerLook::all_of(&self.source.description().layers, &self.scene)
    }

    pub fn terrain(&self) -> Terrain {
        self.source.description().terrain
    }

    pub fn shape(&self) -> Shape {
        self.manifest().shape
    }

    pub fn locator(&self) -> Locator<'_> {
        self.manifest().locator()
    }

    /// Reads the terrain as it was measured, with nothing smoothed or invented.
    pub fn measured(&self) -> HeightProbe {
        self.source.probe(Refinement::NONE)
    }

    /// Reads the terrain as it is drawn from close by.
    pub fn as_drawn(&self) -> HeightProbe {
        self.source.probe(Refinement::of(&self.scene.terrain))
    }

    /// A warning for each key outside `[terrain]` that has no effect here.
    pub fn unused_keys(&self) -> Vec<String> {
        let setting = Setting { on_globe: self.shape().is_globe(), body: self.terrain().known_body() };
        crate::scene::unused_keys(&self.scene, setting)
    }

    /// Refuses keys that are possible in themselves, but not on this terrain.
    pub fn check_against_terrain(&self) -> Result<()> {
        self.check_cameras()?;
        let lowest_m = self.manifest().height_range_m[0] * self.scene.terrain.exaggeration;
        if self.shape().radius_m().is_some_and(|radius_m| lowest_m <= -0.9 * radius_m) {
            refuse!("terrain.exaggeration would push the lowest ground through the globe's centre; lower it");
        }
        Ok(())
    }

    /// The top of the ground at a place, in coordinates and exaggerated height.
    pub fn position_of(&self, place: &Place) -> Result<Option<DVec3>> {
        let at = self.locator().point_to_terrain(place.lon_lat_deg)?;
        if !self.locator().is_on_a_body() || !self.shape().covers(at, 0.0) {
            return Ok(None);
        }
        let height_m = match self.source.rough_height_m(self.shape().locate(at)) {
            Some(rough_m) => rough_m * self.scene.terrain.exaggeration,
            None => self.ground_m(&mut self.measured(), at, false)?,
        };
        Ok(Some(at.extend(height_m)))
    }

    /// From the south, with the place filling most of the view.
    pub fn looking_at(&self, place: &Place) -> Result<Pose> {
        let Some(target) = self.position_of(place)? else { refuse!("{} is not on this terrain", place.name) };
        Ok(framing::feature(&self.shape(), target, place.diameter_m, self.scene.camera.fov))
    }
}
