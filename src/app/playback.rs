//! The scene's `[[path]]`: flying the camera along it, and recording a new one.

use std::time::Instant;

use anyhow::Result;
use glam::DVec3;

use super::BackgroundJob;
use crate::geo::{Flight, Pose};
use crate::scene::{PathPose, Scene};
use crate::world::{Shot, World};

#[derive(Default)]
pub struct Playback {
    /// `None` if the scene has no path.
    flight: Option<Flight>,
    /// Making a flight reads the ground under its poses.
    making: BackgroundJob<Option<Flight>>,
    /// The scene and the exaggeration that the last flight was made for.
    made_for: Option<(Scene, f64)>,
    time_s: f64,
    is_playing: bool,
    /// Whether the camera has yet to be put at the time that was sought.
    owes_shot: bool,
}

/// What the panel shows of a playback.
#[derive(Clone, Copy)]
pub struct Playhead {
    pub time_s: f64,
    pub start_s: f64,
    pub end_s: f64,
    pub is_playing: bool,
}

impl Playback {
    /// Call in every frame, to keep up with the scene. `last_read` is the scene as its files gave it.
    pub fn follow(&mut self, world: &World, last_read: &Scene) -> Result<()> {
        let exaggeration = world.scene.terrain.exaggeration;
        let is_current =
            self.made_for.as_ref().is_some_and(|(old_scene, old)| old_scene == last_read && *old == exaggeration);
        if !is_current && !self.making.is_under_way() {
            self.made_for = Some((last_read.clone(), exaggeration));
            // Playing changes the shown scene's field of view and time, which poses without their own fall back on.
            let world = world.with_scene(Scene { terrain: world.scene.terrain.clone(), ..last_read.clone() });
            self.making.start(move || Ok(world.flight()));
        }
        if let Some(made) = self.making.poll() {
            self.flight = made?;
            self.is_playing &= self.flight.is_some();
        }
        Ok(())
    }

    pub fn is_busy(&self) -> bool {
        self.is_playing || self.making.is_under_way()
    }

    /// `None` without a path.
    pub fn playhead(&self) -> Option<Playhead> {
        let keys = self.flight.as_ref()?.keys();
        let start_s = keys.first()?.time_s;
        let end_s = keys.last()?.time_s;
        Some(Playhead { time_s: self.time_s.clamp(start_s, end_s), start_s, end_s, is_playing: self.is_playing })
    }

    /// At the end of the path, playing starts it again.
    pub fn toggle(&mut self) {
        self.is_playing = !self.is_playing;
        if let Some(playhead) = self.playhead()
            && self.is_playing
            && playhead.time_s == playhead.end_s
        {
            self.time_s = playhead.start_s;
        }
    }

    pub fn pause(&mut self) {
        self.is_playing = false;
    }

    pub fn seek(&mut self, time_s: f64) {
        self.time_s = time_s;
        self.is_playing = false;
        self.owes_shot = true;
    }

    /// Where the path puts the camera in this frame, unless it leaves it alone.
    pub fn advance(&mut self, elapsed_s: f64) -> Option<Shot> {
        let playhead = self.playhead()?;
        if self.is_playing {
            self.time_s = (playhead.time_s + elapsed_s).min(playhead.end_s);
            self.is_playing = self.time_s < playhead.end_s;
        } else if !self.owes_shot {
            return None;
        }
        self.owes_shot = false;
        Some(Shot::along(self.flight.as_ref()?, self.time_s))
    }

    /// The clearance that the path keeps at `position`, if that is where the playhead is.
    pub fn clearance_at(&self, position: DVec3) -> Option<f64> {
        let flight = self.flight.as_ref()?;
        let (pose, _) = flight.at(self.time_s);
        (pose.position == position).then(|| flight.kept_clearance_m(self.time_s))
    }
}

/// A recording keeps a pose this often.
const STEP_S: f64 = 0.25;

/// A flight that is being recorded.
#[derive(Clone)]
pub struct Recording {
    pub first_pose: Pose,
    started: Instant,
    path: Vec<PathPose>,
}

impl Recording {
    pub fn start(pose: Pose) -> Self {
        let mut recording = Self { first_pose: pose, started: Instant::now(), path: Vec::new() };
        recording.add_after(0.0, pose);
        recording
    }

    /// Call in every frame.
    pub fn follow(&mut self, pose: Pose) {
        self.add_after(STEP_S, pose);
    }

    pub fn finish(mut self, pose: Pose) -> Vec<PathPose> {
        self.add_after(0.0, pose);
        self.path
    }

    fn add_after(&mut self, least_step_s: f64, pose: Pose) {
        // Whole milliseconds read better in the file.
        let time = self.started.elapsed().as_millis() as f64 / 1e3;
        if self.path.last().is_none_or(|last| time > last.time + least_step_s) {
            let Pose { position, heading_deg: heading, pitch_deg: pitch, roll_deg } = pose;
            let roll = (roll_deg != 0.0).then_some(roll_deg);
            let position = position.into();
            self.path.push(PathPose { time, position, heading, pitch, roll, ..PathPose::default() });
        }
    }
}

#[cfg(test)]
mod tests {
    use glam::DVec2;

    use super::*;
    use crate::geo::{Keyframe, Pose, Shape};

    /// Level and at an even speed, from 100 m east at 10 s to 500 m east at 14 s.
    fn playback() -> Playback {
        let shape =
            crate::geo::WorldShape::plain(Shape::Plane { root_size_m: DVec2::splat(1000.0), extent_uv: DVec2::ONE });
        let key = |time_s, east_m| {
            Keyframe::new(
                time_s,
                Pose { position: DVec3::new(east_m, 0.0, 50.0), heading_deg: 0.0, pitch_deg: 0.0, roll_deg: 0.0 },
            )
        };
        let flight = Flight::new(shape, vec![key(10.0, 100.0), key(14.0, 500.0)], |_| 0.0);
        Playback { flight: Some(flight), ..Playback::default() }
    }

    fn east_m(playback: &mut Playback, elapsed_s: f64) -> Option<f64> {
        playback.advance(elapsed_s).map(|shot| shot.pose.position.x.round())
    }

    #[test]
    fn it_plays_from_the_first_pose_stops_on_the_last_and_starts_again() {
        let mut playback = playback();
        assert_eq!(east_m(&mut playback, 1.0), None);
        playback.toggle();
        assert_eq!(east_m(&mut playback, 1.0), Some(200.0));
        assert_eq!(east_m(&mut playback, 9.0), Some(500.0));
        assert_eq!(east_m(&mut playback, 1.0), None);
        playback.toggle();
        assert_eq!(east_m(&mut playback, 2.0), Some(300.0));
    }

    #[test]
    fn seeking_pauses_and_places_the_camera_once() {
        let mut playback = playback();
        playback.toggle();
        playback.seek(13.0);
        assert_eq!(east_m(&mut playback, 0.5), Some(400.0));
        assert_eq!(east_m(&mut playback, 0.5), None);
    }
}
