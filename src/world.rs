//! A scene with its terrain opened, and the cameras that the two give.

use std::sync::Arc;

use anyhow::Result;
use glam::{DVec2, DVec3, Vec3Swizzles};

use crate::error::refuse;
use crate::geo::places::{self, Place};
use crate::geo::{Flight, Keyframe, Lens, Pose, Shape};
use crate::import::open_terrain;
use crate::lod::{FrameRequest, Streaming};
use crate::scene::Scene;
use crate::tiles::{Manifest, Probe, Refinement, StoreSource};

#[derive(Clone)]
pub struct World {
    pub scene: Scene,
    pub source: Arc<StoreSource>,
}

/// A camera, and how far above the ground it must stay, if at all.
#[derive(Clone, Copy, Debug)]
pub struct Shot {
    pub pose: Pose,
    pub clearance_m: Option<f64>,
}

impl Shot {
    pub fn request(self, lens: Lens, streaming: Streaming) -> FrameRequest {
        FrameRequest { pose: self.pose, lens, clearance_m: self.clearance_m, streaming, frozen: false }
    }

    pub fn along(flight: &Flight, time_s: f64) -> Self {
        let (pose, clearance_m) = flight.at(time_s);
        Self { pose, clearance_m }
    }
}

impl World {
    pub fn open(scene: Scene) -> Result<Self> {
        let source = StoreSource::new(Arc::new(open_terrain(&scene.terrain)?), Refinement::of(&scene.terrain));
        let world = Self { scene, source: Arc::new(source) };
        world.check_against_terrain()?;
        world.warn_of_buried_poses();
        Ok(world)
    }

    pub fn manifest(&self) -> &Manifest {
        &self.source.store.manifest
    }

    pub fn shape(&self) -> Shape {
        self.manifest().shape
    }

    pub fn lens(&self) -> Lens {
        Lens::new(self.scene.window.size.into(), self.scene.camera.fov)
    }

    /// The terrain as it was measured, with nothing smoothed or invented.
    pub fn measured(&self) -> StoreSource {
        StoreSource::new(self.source.store.clone(), Refinement::NONE)
    }

    /// The least that a free camera stays above the ground.
    pub fn clearance_m(&self) -> f64 {
        (self.shape().extent_m().max_element() / 1000.0).min(1.0)
    }

    /// A pose is met exactly, even where that shows the terrain from below.
    fn warn_of_buried_poses(&self) {
        let measured = self.measured();
        let mut probe = Probe::new(&measured);
        for pose in self.scene.path.iter().filter(|pose| self.shape().covers(DVec3::from(pose.position).xy(), 0.0)) {
            let Ok(reading) = probe.read(self.shape().locate(DVec3::from(pose.position).xy())) else { continue };
            let depth_m = reading.height_m * self.scene.terrain.exaggeration - pose.position[2];
            if depth_m > 0.0 {
                return tracing::warn!(
                    "the path's pose at {} s lies {depth_m:.1} m under the ground; raise it",
                    pose.time
                );
            }
        }
    }

    fn check_against_terrain(&self) -> Result<()> {
        let Some(radius_m) = self.shape().radius_m() else { return Ok(()) };
        let keyed = self.scene.path.iter().map(|pose| ("a position of the path", pose.position));
        for (key, [lon, lat, height]) in
            keyed.chain(self.scene.camera.position.map(|position| ("camera.position", position)))
        {
            if lat.abs() > 90.0 || lon.abs() > 720.0 || height <= -radius_m {
                refuse!(
                    "{key} is [{lon}, {lat}, {height}], but on a globe it is [longitude, latitude, height], with latitude from -90 to 90"
                );
            }
        }
        if self.manifest().height_range_m[0] * self.scene.terrain.exaggeration <= -0.9 * radius_m {
            refuse!("terrain.exaggeration would push the lowest ground through the globe's centre; lower it");
        }
        Ok(())
    }

    /// `[camera]`, or else the path's first pose, or else a view of the whole terrain.
    pub fn opening_shot(&self) -> Result<Shot> {
        let camera = &self.scene.camera;
        let mut pose = match (camera.place.as_deref().and_then(places::find), camera.position) {
            (Some(place), _) => self.looking_at(place)?,
            (None, Some(position)) => {
                let position = DVec3::from(position);
                let from_orbit = self.shape().radius_m().is_some_and(|radius_m| position.z > 0.15 * radius_m);
                let ground_m = if camera.above_ground { self.ground_m(&self.source, position.xy())? } else { 0.0 };
                Pose {
                    position: position + DVec3::Z * ground_m,
                    heading_deg: 0.0,
                    pitch_deg: if from_orbit { -90.0 } else { 0.0 },
                }
            }
            (None, None) => match self.flight() {
                Some(flight) => return Ok(Shot::along(&flight, 0.0)),
                None => self.framing(),
            },
        };
        pose.heading_deg = camera.heading.unwrap_or(pose.heading_deg);
        pose.pitch_deg = camera.pitch.unwrap_or(pose.pitch_deg);
        Ok(Shot { pose, clearance_m: Some(self.clearance_m() / 2.0) })
    }

    pub fn flight(&self) -> Option<Flight> {
        let keys = self.scene.path.iter().map(|key| Keyframe {
            time_s: key.time,
            pose: Pose { position: key.position.into(), heading_deg: key.heading, pitch_deg: key.pitch },
        });
        let measured = self.measured();
        let mut probe = Probe::new(&measured);
        // A damaged tile is reported when it is drawn; here it only makes the pace less even.
        let ground_m = |position: DVec3| {
            probe
                .read(self.shape().locate(position.xy()))
                .map_or(0.0, |reading| reading.height_m * self.scene.terrain.exaggeration)
        };
        (!self.scene.path.is_empty()).then(|| Flight::new(self.shape(), keys.collect(), ground_m))
    }

    fn ground_m(&self, source: &StoreSource, coordinates: DVec2) -> Result<f64> {
        Ok(Probe::new(source).read(self.shape().locate(coordinates))?.height_m * self.scene.terrain.exaggeration)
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
        coordinates.map(|at| Ok(at.extend(self.ground_m(&self.measured(), at)?))).transpose()
    }

    /// From the south, with the place filling most of the view.
    pub fn looking_at(&self, place: &Place) -> Result<Pose> {
        let (Some(target), shape) = (self.position_of(place)?, self.shape()) else {
            refuse!("{} is not on this terrain", place.name)
        };
        let away = DVec3::new(0.0, -0.62, 0.78) * place.diameter_m.min(2.2e6)
            / (self.scene.camera.fov.to_radians() / 2.0).tan()
            * 0.62;
        let position = shape.position_of(shape.to_world(target) + shape.local_frame(target.xy()) * away);
        let towards = shape.local_frame(position.xy()).transpose()
            * (shape.to_world(target) - shape.to_world(position)).normalize();
        Ok(Pose {
            position,
            heading_deg: towards.x.atan2(towards.y).to_degrees(),
            pitch_deg: towards.z.asin().to_degrees(),
        })
    }

    fn framing(&self) -> Pose {
        let (lens, exaggeration) = (self.lens(), self.scene.terrain.exaggeration);
        let half_angle = (f64::from(lens.size_px.min_element()) / 2.0 / lens.focal_px).atan();
        let [low_m, high_m] = self.manifest().height_range_m.map(|height_m| height_m * exaggeration);
        if let Some(radius_m) = self.shape().radius_m() {
            // On Mars, this side has Valles Marineris and the Tharsis volcanoes.
            let height_m = (radius_m + high_m) / (0.9 * half_angle).sin() - radius_m;
            return Pose { position: DVec3::new(-82.0, -4.0, height_m), heading_deg: 0.0, pitch_deg: -90.0 };
        }
        let size = self.shape().extent_m().extend(high_m - low_m);
        let mut pose = Pose { position: DVec3::ZERO, heading_deg: 0.0, pitch_deg: -38.0 };
        // Back along the view until the map's corners are all in it.
        let (axes, tangents) = (pose.axes(&self.shape()), lens.principal_px / lens.focal_px * 0.94);
        let needed_m = (0..8).map(|corner| {
            let local = axes.transpose()
                * (size
                    * (DVec3::new(f64::from(corner & 1), f64::from(corner >> 1 & 1), f64::from(corner >> 2)) - 0.5));
            (local.xy().abs() / tangents).max_element() - local.z
        });
        pose.position = size / 2.0 + DVec3::Z * low_m - axes.z_axis * needed_m.fold(0.0, f64::max);
        pose
    }
}

/// The scene with its camera fixed at a pose.
pub fn scene_at(scene: &Scene, pose: Pose) -> Scene {
    let mut scene = Scene { path: Vec::new(), ..scene.clone() };
    let camera = &mut scene.camera;
    (camera.position, camera.heading, camera.pitch) =
        (Some(pose.position.into()), Some(pose.heading_deg), Some(pose.pitch_deg));
    (camera.place, camera.above_ground) = (None, false);
    scene
}
