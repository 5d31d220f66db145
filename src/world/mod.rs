//! A scene with its terrain opened, and the cameras that the two give.

mod framing;
mod heights;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use glam::{DVec2, DVec3, Vec3Swizzles};

pub use heights::HeightReader;

use crate::error::{is_unavailable, refuse};
use crate::geo::places::{self, Place};
use crate::geo::{Flight, Keyframe, Lens, Pose, Shape};
use crate::import::{HeightProbe, Landscape, OnFailure, configure_network};
use crate::lod::{FrameRequest, Streaming};
use crate::plan::{LayerLook, Terrain};
use crate::scene::Scene;
use crate::tiles::{MAX_TILE_LEVEL, Manifest, Refinement, TileSource};

#[derive(Clone)]
pub struct World {
    pub scene: Scene,
    pub source: Arc<Landscape>,
    /// The heights under the scene's own cameras. They are read at the first use, so that the window never waits for
    /// them again.
    grounds_m: Arc<Mutex<HashMap<GroundKey, f64>>>,
}

#[derive(PartialEq, Eq, Hash)]
struct GroundKey {
    coordinate_bits: [u64; 2],
    is_as_drawn: bool,
}

/// A camera, and how far above the ground it must stay, if at all.
#[derive(Clone, Copy, Debug)]
pub struct Shot {
    pub pose: Pose,
    pub clearance_m: Option<f64>,
}

impl Shot {
    pub fn request(self, lens: Lens, streaming: Streaming) -> FrameRequest {
        FrameRequest { pose: self.pose, lens, clearance_m: self.clearance_m, streaming }
    }

    pub fn along(flight: &Flight, time_s: f64) -> Self {
        let (pose, clearance_m) = flight.at(time_s);
        Self { pose, clearance_m }
    }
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

    /// Of the scene's own window.
    pub fn lens(&self) -> Lens {
        Lens::new(self.scene.window.size.into(), self.scene.camera.fov)
    }

    /// Reads the terrain as it was measured, with nothing smoothed or invented.
    pub fn measured(&self) -> HeightProbe {
        self.source.probe(Refinement::NONE)
    }

    /// Reads the terrain as it is drawn from close by.
    pub fn as_drawn(&self) -> HeightProbe {
        self.source.probe(Refinement::of(&self.scene.terrain))
    }

    /// The least that a free camera stays above the ground.
    pub fn clearance_m(&self) -> f64 {
        (self.shape().extent_m().max_element() / 1000.0).min(1.0)
    }

    /// A warning for each key outside `[terrain]` that has no effect here.
    pub fn unused_keys(&self) -> Vec<String> {
        let is_mars = |radius_m: f64| (radius_m / crate::geo::MARS_RADIUS_M - 1.0).abs() < 0.01;
        let on_mars = self.manifest().body_radius_m.is_some_and(is_mars);
        crate::scene::unused_keys(&self.scene, self.shape().radius_m().is_some(), on_mars)
    }

    /// A pose is met exactly, even where that shows the terrain from below.
    fn warn_of_buried_poses(&self) {
        let mut probe = self.measured();
        for pose in self.scene.path.iter().filter(|pose| self.shape().covers(DVec3::from(pose.position).xy(), 0.0)) {
            let Ok(ground_m) = self.ground_m(&mut probe, DVec3::from(pose.position).xy(), false) else { return };
            let depth_m = ground_m - pose.position[2];
            if depth_m > 0.0 {
                return tracing::warn!(
                    "the path's pose at {} s lies {depth_m:.1} m under the ground; raise it",
                    pose.time
                );
            }
        }
    }

    /// Refuses keys that are possible in themselves, but not on this terrain.
    pub fn check_against_terrain(&self) -> Result<()> {
        let Some(radius_m) = self.shape().radius_m() else { return Ok(()) };
        let check = |key: &str, [lon, lat, height]: [f64; 3]| {
            if lat.abs() > 90.0 || lon.abs() > 720.0 || height <= -radius_m {
                refuse!(
                    "{key} is [{lon}, {lat}, {height}], but on a globe it is [longitude, latitude, height], with latitude from -90 to 90"
                );
            }
            Ok(())
        };
        for pose in &self.scene.path {
            check("a position of the path", pose.position)?;
        }
        if let Some(position) = self.scene.camera.position {
            check("camera.position", position)?;
        }
        if self.manifest().height_range_m[0] * self.scene.terrain.exaggeration <= -0.9 * radius_m {
            refuse!("terrain.exaggeration would push the lowest ground through the globe's centre; lower it");
        }
        Ok(())
    }

    /// `[camera]`, or else the path's first pose, or else a view of the whole terrain.
    pub fn opening_shot(&self) -> Result<Shot> {
        let camera = &self.scene.camera;
        let mut pose = if let Some(place) = camera.place.as_deref().and_then(places::find) {
            self.looking_at(place)?
        } else if let Some(position) = camera.position {
            self.standing_at(position.into())?
        } else if let Some(flight) = self.flight() {
            return Ok(Shot::along(&flight, 0.0));
        } else {
            self.overview()?
        };
        pose.heading_deg = camera.heading.unwrap_or(pose.heading_deg);
        pose.pitch_deg = camera.pitch.unwrap_or(pose.pitch_deg);
        Ok(Shot { pose, clearance_m: Some(self.clearance_m() / 2.0) })
    }

    /// Of all the data.
    fn overview(&self) -> Result<Pose> {
        let terrain = self.terrain();
        let exaggeration = self.scene.terrain.exaggeration;
        if terrain.shape.is_globe()
            && let Some(places) = self.source.measured_places()?
            && let Some(pose) = framing::region(&terrain, &places, self.scene.camera.fov, exaggeration)
        {
            return Ok(pose);
        }
        let lowest_m = terrain.height_range_m[0] * exaggeration;
        let bottom_m = crate::render::look::base_bottom_m(&self.scene, &terrain).unwrap_or(lowest_m);
        Ok(framing::whole(&terrain, self.lens(), exaggeration, bottom_m))
    }

    fn standing_at(&self, mut position: DVec3) -> Result<Pose> {
        let is_in_orbit = self.shape().radius_m().is_some_and(|radius_m| position.z > 0.15 * radius_m);
        if self.scene.camera.above_ground {
            position.z += self.ground_m(&mut self.as_drawn(), position.xy(), true)?;
        }
        Ok(Pose { position, heading_deg: 0.0, pitch_deg: if is_in_orbit { -90.0 } else { 0.0 } })
    }

    /// The scene's `[[path]]`, if it has one.
    pub fn flight(&self) -> Option<Flight> {
        let keys = self.scene.path.iter().map(|key| Keyframe {
            time_s: key.time,
            pose: Pose { position: key.position.into(), heading_deg: key.heading, pitch_deg: key.pitch },
        });
        let mut probe = self.measured();
        // A damaged tile is reported when it is drawn; here it only makes the pace less even.
        let ground_m = |position: DVec3| self.ground_m(&mut probe, position.xy(), false).unwrap_or(0.0);
        (!self.scene.path.is_empty()).then(|| Flight::new(self.shape(), keys.collect(), ground_m))
    }

    /// Exaggerated. `is_as_drawn` says which kind of probe it is.
    fn ground_m(&self, probe: &mut HeightProbe, coordinates: DVec2, is_as_drawn: bool) -> Result<f64> {
        let key = GroundKey { coordinate_bits: coordinates.to_array().map(f64::to_bits), is_as_drawn };
        let mut known = self.grounds_m.lock().unwrap_or_else(PoisonError::into_inner);
        let height_m = match known.get(&key) {
            Some(&height_m) => height_m,
            None => probe.read(self.shape().locate(coordinates), MAX_TILE_LEVEL)?.height_m,
        };
        known.insert(key, height_m);
        Ok(height_m * self.scene.terrain.exaggeration)
    }

    /// Where a longitude and latitude lie in this terrain's coordinates, if it knows.
    pub fn coordinates_of(&self, lon_lat_deg: DVec2) -> Result<Option<DVec2>> {
        let manifest = self.manifest();
        let Some(georef) = manifest.georef.as_ref().filter(|georef| georef.crs != crate::geo::Crs::Local) else {
            return Ok(manifest.shape.radius_m().map(|_| lon_lat_deg));
        };
        let mut point = [lon_lat_deg];
        georef.to_samples(&mut point)?;
        Ok(Some(point[0] * manifest.shape.extent_m() / (manifest.size.as_dvec2() - 1.0)))
    }

    /// The top of the ground at a place, in coordinates and exaggerated height.
    pub fn position_of(&self, place: &Place) -> Result<Option<DVec3>> {
        let coordinates = self.coordinates_of(place.lon_lat_deg)?.filter(|&at| self.shape().covers(at, 0.0));
        let Some(at) = coordinates else { return Ok(None) };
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

/// The scene with its camera fixed at a pose.
pub fn scene_at(scene: &Scene, pose: Pose) -> Scene {
    let mut scene = Scene { path: Vec::new(), ..scene.clone() };
    let camera = &mut scene.camera;
    camera.position = Some(pose.position.into());
    camera.heading = Some(pose.heading_deg);
    camera.pitch = Some(pose.pitch_deg);
    camera.place = None;
    camera.above_ground = false;
    scene
}
