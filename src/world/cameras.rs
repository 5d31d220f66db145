//! The cameras that a scene gives on its terrain.

use anyhow::Result;
use glam::{DQuat, DVec2, DVec3, Vec3Swizzles};

use super::framing;
use super::opened::World;
use crate::geo::{Flight, Keyframe, Lens, Pose, Time};
use crate::lod::{FrameRequest, Streaming};
use crate::scene::{LONGEST_PATH_S, PathPose, Scene, Target};
use crate::support::refuse;
use crate::terrain::MAX_TILE_LEVEL;

/// How well a path must know its poses' heights over the ground.
const CLEARANCE_ERROR_SHARE: f64 = 0.02;

/// A camera at one moment.
#[derive(Clone, Copy, Debug)]
pub struct Shot {
    pub pose: Pose,
    /// How far above the ground it must stay, if at all.
    pub clearance_m: Option<f64>,
    /// These two are the path's, where it has them.
    pub fov_deg: Option<f64>,
    pub sun_time: Option<Time>,
    /// On the clock of the paths, which also moves the waves.
    pub time_s: f64,
}

impl Shot {
    pub fn along(flight: &Flight, time_s: f64) -> Self {
        let (pose, clearance_m) = flight.at(time_s);
        Self { pose, clearance_m, fov_deg: flight.fov_deg_at(time_s), sun_time: flight.sun_time_at(time_s), time_s }
    }

    /// The scene's lens, with the shot's field of view.
    pub fn lens(self, of_scene: Lens) -> Lens {
        self.fov_deg.map_or(of_scene, |fov_deg| Lens::new(of_scene.size_px, fov_deg))
    }

    pub fn request(self, of_scene: Lens, streaming: Streaming) -> FrameRequest {
        let Self { pose, clearance_m, sun_time, time_s, .. } = self;
        FrameRequest { pose, lens: self.lens(of_scene), clearance_m, sun_time, time_s, streaming }
    }

    /// The scene with its camera fixed here.
    pub fn fixed_in(self, world: &World) -> Scene {
        let scene = &world.scene;
        let mut scene = Scene { path: Vec::new(), ..scene.clone() };
        scene.sun.time = self.sun_time.or(scene.sun.time);
        scene.view.time = self.time_s;
        // The models' positions are written as the camera's is.
        for model in &mut scene.model {
            let on_path = model.path.iter_mut().map(|pose| &mut pose.position);
            for position in model.position.iter_mut().chain(on_path) {
                let (Target::OnGround([x, y]) | Target::AtHeight([x, y, _])) = position;
                [*x, *y] = world.placed([*x, *y, 0.0]).map_or([*x, *y], |placed| placed.xy().into());
            }
        }
        let camera = &mut scene.camera;
        camera.fov = self.fov_deg.unwrap_or(camera.fov);
        camera.position = Some(self.pose.position.into());
        camera.heading = Some(self.pose.heading_deg);
        camera.pitch = Some(self.pose.pitch_deg);
        camera.roll = Some(self.pose.roll_deg).filter(|roll_deg| *roll_deg != 0.0);
        camera.orientation = None;
        camera.target = None;
        camera.place = None;
        camera.in_degrees = false;
        camera.above_ground = false;
        scene
    }
}

impl World {
    /// Of the scene's own window, with no distortion.
    pub fn lens(&self) -> Lens {
        self.scene.optics().lens()
    }

    /// At the scene's own time, and exactly there.
    pub fn shot_at(&self, pose: Pose) -> Shot {
        Shot { pose, clearance_m: None, fov_deg: None, sun_time: None, time_s: self.scene.view.time }
    }

    /// The least that a free camera stays above the ground.
    pub fn clearance_m(&self) -> f64 {
        (self.shape().extent_m().max_element() / 1000.0).min(1.0)
    }

    /// `[camera]`, or else the path's first pose, or else a view of the whole terrain.
    pub fn opening_shot(&self) -> Result<Shot> {
        let camera = &self.scene.camera;
        let mut pose = if let Some(name) = &camera.place {
            self.looking_at(&self.landmark_called(name)?)?
        } else if let Some(position) = camera.position {
            self.standing_at(self.placed(position)?)?
        } else if let Some(flight) = self.flight() {
            return Ok(Shot::along(&flight, self.scene.view.time));
        } else {
            self.overview()?
        };
        pose.heading_deg = camera.heading.unwrap_or(pose.heading_deg);
        pose.pitch_deg = camera.pitch.unwrap_or(pose.pitch_deg);
        if let Some(target) = camera.target {
            let target = self.target_in_world(target)?;
            pose = Pose::looking_at(self.shape(), pose.position, target, pose.heading_deg);
        }
        pose.roll_deg = camera.roll.unwrap_or(0.0);
        if let Some(orientation) = camera.orientation {
            pose = Pose::oriented(pose.position, DQuat::from_array(orientation));
        }
        Ok(Shot { clearance_m: Some(self.clearance_m() / 2.0), ..self.shot_at(pose) })
    }

    /// The path's at that moment, if there are both. Otherwise the opening one, with the clock set to any moment.
    pub fn shot_at_time(&self, time_s: Option<f64>) -> Result<Shot> {
        if time_s.is_some_and(|time_s| !time_s.is_finite()) {
            refuse!("the time must be a number of seconds");
        }
        let shot = match time_s.and_then(|time_s| Some(Shot::along(&self.flight()?, time_s))) {
            Some(shot) => shot,
            None => self.opening_shot()?,
        };
        Ok(Shot { time_s: time_s.unwrap_or(shot.time_s).clamp(0.0, LONGEST_PATH_S), ..shot })
    }

    /// The scene's `[[path]]`, if it has one.
    pub fn flight(&self) -> Option<Flight> {
        if self.scene.path.is_empty() {
            return None;
        }
        let mut keys: Vec<Keyframe> = self.scene.path.iter().map(|pose| self.keyframe(pose)).collect();
        if keys.iter().any(|key| key.fov_deg.is_some()) {
            for key in &mut keys {
                key.fov_deg.get_or_insert(self.scene.camera.fov);
            }
        }
        if keys.iter().any(|key| key.sun_time.is_some()) {
            keys[0].sun_time = keys[0].sun_time.or(self.scene.sun.time);
        }
        // A damaged tile is reported when it is drawn; here it only makes the pace less even.
        let ground_m = |position| self.ground_under_m(position, CLEARANCE_ERROR_SHARE).unwrap_or(0.0);
        Some(Flight::new(*self.shape(), keys, ground_m))
    }

    /// [`World::check_cameras`] has refused what cannot be placed.
    fn keyframe(&self, written: &PathPose) -> Keyframe {
        let mut position = self.placed(written.position).unwrap_or_default();
        if written.above_ground {
            position = self.over_ground(position).unwrap_or(position);
        }
        let target = written.target.filter(|_| written.orientation.is_none());
        let target = target.and_then(|target| self.target_in_world(target).ok());
        let roll_deg = written.roll.unwrap_or(0.0);
        let pose = match (written.orientation, target) {
            (Some(orientation), _) => Pose::oriented(position, DQuat::from_array(orientation)),
            (_, Some(target)) => Pose { roll_deg, ..Pose::looking_at(self.shape(), position, target, written.heading) },
            _ => Pose { position, heading_deg: written.heading, pitch_deg: written.pitch, roll_deg },
        };
        Keyframe { time_s: written.time, pose, target, fov_deg: written.fov, sun_time: written.sun_time }
    }

    /// From a position as the scene writes it, to the terrain's coordinates and a height.
    pub fn placed(&self, [x, y, height_m]: [f64; 3]) -> Result<DVec3> {
        let written = DVec2::new(x, y);
        let coordinates =
            if self.scene.camera.in_degrees { self.locator().point_to_terrain(written)? } else { written };
        Ok(coordinates.extend(height_m))
    }

    /// The inverse of [`World::placed`].
    pub fn as_written(&self, positions: &mut [[f64; 3]]) -> Result<()> {
        if self.scene.camera.in_degrees {
            let mut points: Vec<DVec2> = positions.iter().map(|&[x, y, _]| DVec2::new(x, y)).collect();
            self.locator().to_given(&mut points)?;
            for (position, point) in positions.iter_mut().zip(points).filter(|(position, _)| !position[2].is_nan()) {
                position[..2].copy_from_slice(&point.to_array());
            }
        }
        Ok(())
    }

    /// For a position whose height counts from the ground as it is drawn.
    pub fn over_ground(&self, position: DVec3) -> Result<DVec3> {
        Ok(position + DVec3::Z * self.ground_m(position.xy())?)
    }

    fn target_in_world(&self, target: Target) -> Result<DVec3> {
        let position = match target {
            Target::AtHeight(position) => self.placed(position)?,
            Target::OnGround([x, y]) => {
                let coordinates = self.placed([x, y, 0.0])?.xy();
                coordinates.extend(self.ground_m(coordinates)?)
            }
        };
        Ok(self.shape().to_world(position))
    }

    /// Refuses positions that are possible in themselves, but not on this terrain.
    pub(super) fn check_cameras(&self) -> Result<()> {
        let camera = &self.scene.camera;
        if camera.in_degrees && !self.locator().is_on_a_body() {
            refuse!("camera.in_degrees needs a terrain that is georeferenced; give metres, or set terrain.crs");
        }
        for pose in &self.scene.path {
            self.check_position("a position of the path", &pose.position)?;
            pose.target.iter().try_for_each(|target| self.check_position("a target of the path", target.numbers()))?;
        }
        for (index, model) in self.scene.model.iter().enumerate() {
            let key = format!("a position of model.{index}");
            for pose in model.poses() {
                let numbers = pose.position.numbers();
                self.check_position(&key, numbers)?;
                if numbers.len() == 2 && !self.shape().covers(self.placed([numbers[0], numbers[1], 0.0])?.xy(), 0.0) {
                    refuse!(
                        "{key} is {numbers:?}, where there is no ground to rest on; `tharsis info` gives the extent"
                    );
                }
            }
        }
        camera.position.iter().try_for_each(|position| self.check_position("camera.position", position))?;
        camera.target.iter().try_for_each(|target| self.check_position("camera.target", target.numbers()))
    }

    pub fn check_position(&self, key: &str, numbers: &[f64]) -> Result<()> {
        let radius_m = self.shape().radius_m();
        if radius_m.is_none() && !self.scene.camera.in_degrees {
            return Ok(());
        }
        let is_past_centre = numbers.get(2).zip(radius_m).is_some_and(|(height_m, radius_m)| *height_m <= -radius_m);
        if numbers[1].abs() > 90.0 || numbers[0].abs() > 720.0 || is_past_centre {
            let cause = if radius_m.is_some() { "on a globe" } else { "with camera.in_degrees" };
            refuse!(
                "{key} is {numbers:?}, but {cause} it is [longitude, latitude, height], with latitude from -90 to 90"
            );
        }
        if !self.placed([numbers[0], numbers[1], 0.0])?.is_finite() {
            refuse!("{key} is {numbers:?}, which the terrain's map projection does not reach");
        }
        Ok(())
    }

    /// A path's pose is met exactly, even where that shows the terrain from below. `camera.position` is lifted.
    pub(super) fn warn_of_buried_poses(&self) {
        // A tile that cannot be read is reported when it is drawn.
        let depth_of = |written| self.depth_underground_m(self.placed(written).ok()?).ok()?;
        let camera = &self.scene.camera;
        let absolute_position = camera.position.filter(|_| !camera.above_ground && camera.place.is_none());
        if let Some(depth_m) = absolute_position.and_then(depth_of) {
            tracing::warn!(
                "camera.position lies {depth_m:.1} m under the ground, so the camera is lifted out; \
                 raise it, or set camera.above_ground = true"
            );
        }
        let mut absolute_poses = self.scene.path.iter().filter(|pose| !pose.above_ground);
        if let Some((time_s, depth_m)) = absolute_poses.find_map(|pose| Some((pose.time, depth_of(pose.position)?))) {
            tracing::warn!("the path's pose at {time_s} s lies {depth_m:.1} m under the ground; raise it");
        }
    }

    /// Whether a position that is read as metres would lie on the map as degrees too. Points to measure at are degrees.
    pub fn may_be_in_degrees(&self, [x, y, _]: [f64; 3]) -> bool {
        if self.scene.camera.in_degrees || self.shape().is_globe() || !self.locator().is_on_a_body() {
            return false;
        }
        let is_on_the_map = |place| self.shape().covers(place, 0.0);
        x.abs() <= 360.0
            && y.abs() <= 90.0
            && self.locator().point_to_terrain(DVec2::new(x, y)).is_ok_and(is_on_the_map)
    }

    pub(super) fn warn_of_degrees_read_as_metres(&self) {
        let on_path = self.scene.path.iter().map(|pose| pose.position);
        let mut positions = self.scene.camera.position.into_iter().chain(on_path);
        if let Some([x, y, _]) = positions.find(|&position| self.may_be_in_degrees(position)) {
            tracing::warn!(
                "the camera at {x}, {y} is placed in metres from the map's south-west corner; \
                 for longitude and latitude, set camera.in_degrees = true"
            );
        }
    }

    /// The shot with no lift. One that lies under the ground is refused.
    pub fn exactly(&self, shot: Shot) -> Result<Shot> {
        if let Some(depth_m) = self.depth_underground_m(shot.pose.position)? {
            refuse!("the camera lies {depth_m:.2} m under the ground as it is drawn; raise it, or set above_ground");
        }
        Ok(Shot { clearance_m: None, ..shot })
    }

    /// Of all the data.
    fn overview(&self) -> Result<Pose> {
        let terrain = self.terrain();
        let exaggeration = self.scene.terrain.exaggeration;
        if terrain.shape.is_globe()
            && terrain.has_voids
            && let places = crate::terrain::measured_places(&terrain, &self.source.heights)?
            && let Some(pose) = framing::region(&terrain, &places, self.scene.optics().vertical_fov_deg(), exaggeration)
        {
            return Ok(pose);
        }
        let lowest_m = terrain.height_range_m[0] * exaggeration;
        let bottom_m = crate::render::look::base_bottom_m(&self.scene.view, exaggeration, &terrain).unwrap_or(lowest_m);
        Ok(framing::whole(&terrain, &self.scene.camera, self.lens(), exaggeration, bottom_m))
    }

    fn standing_at(&self, mut position: DVec3) -> Result<Pose> {
        let is_in_orbit = self.shape().radius_m().is_some_and(|radius_m| position.z > 0.15 * radius_m);
        if self.scene.camera.above_ground {
            position = self.over_ground(position)?;
        }
        Ok(Pose { position, heading_deg: 0.0, pitch_deg: if is_in_orbit { -90.0 } else { 0.0 }, roll_deg: 0.0 })
    }

    /// The height of the ground under a camera or a target, as it is drawn.
    pub(super) fn ground_m(&self, coordinates: DVec2) -> Result<f64> {
        let read = || self.as_drawn().height_m(self.shape().locate(coordinates), MAX_TILE_LEVEL);
        let height_m = self.grounds_m.get(coordinates.to_array().map(f64::to_bits), read)?;
        Ok(*height_m * self.scene.terrain.exaggeration)
    }
}
