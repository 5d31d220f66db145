//! A flight that is being recorded as a scene's `[[path]]`.

use std::time::Instant;

use crate::geo::Pose;
use crate::scene::PathPose;

/// A pose is kept this often.
const STEP_S: f64 = 0.25;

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
            let Pose { position, heading_deg, pitch_deg } = pose;
            let position = position.into();
            self.path.push(PathPose { time, position, heading: heading_deg, pitch: pitch_deg, ..PathPose::default() });
        }
    }
}
