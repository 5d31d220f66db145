//! A smooth path through timed poses.

use glam::{DVec3, Vec3Swizzles};

use super::{Pose, Shape, direction_of};

#[derive(Clone, Copy, Debug)]
pub struct Keyframe {
    pub time_s: f64,
    pub pose: Pose,
}

/// Height above the ground changes by the same factor each second, and the speed over the ground
/// follows that height, so the picture moves evenly from orbit to the surface.
pub struct Flight {
    shape: Shape,
    keys: Vec<Keyframe>,
    /// The logarithm of each key's height above the ground.
    log_clearance: Vec<f64>,
    ground_m: Vec<f64>,
}

impl Flight {
    /// `keys` are at least one, in order of time. `ground_m` gives the terrain's height under a position.
    pub fn new(shape: Shape, keys: Vec<Keyframe>, mut ground_m: impl FnMut(DVec3) -> f64) -> Self {
        let heights = || keys.iter().map(|key| key.pose.position.z);
        let ground_m: Vec<f64> =
            keys.iter().map(|key| ground_m(key.pose.position).min(key.pose.position.z - 1.0)).collect();
        let log_clearance = heights().zip(&ground_m).map(|(height, ground)| (height - ground).ln()).collect();
        Self { shape, keys, log_clearance, ground_m }
    }

    pub fn keys(&self) -> &[Keyframe] {
        &self.keys
    }

    /// Frames from the first pose to the last, both included.
    pub fn frame_count(&self, fps: f64) -> usize {
        ((self.keys[self.keys.len() - 1].time_s - self.keys[0].time_s) * fps + 1e-6) as usize + 1
    }

    pub fn frame_time_s(&self, frame: usize, fps: f64) -> f64 {
        self.keys[0].time_s + frame as f64 / fps
    }

    /// The pose at a time; and, between keys, the clearance that the path should keep there.
    pub fn at(&self, time_s: f64) -> (Pose, Option<f64>) {
        let next = self.keys.partition_point(|key| key.time_s <= time_s + 1e-9);
        let index = next.saturating_sub(1);
        if next == self.keys.len() || time_s <= self.keys[index].time_s + 1e-9 {
            return (self.keys[index].pose, None);
        }
        let (from, to) = (self.keys[index].pose, self.keys[next].pose);
        let (log_from, log_to) = (self.log_clearance[index], self.log_clearance[next]);
        let climb = self.ease(index, time_s, |leg| self.log_clearance[leg + 1] - self.log_clearance[leg]);
        let log_clearance = log_from + (log_to - log_from) * climb;

        let progress = self.ease(index, time_s, |leg| self.apparent_length(leg));
        let rate = log_to - log_from;
        let travelled = if rate.abs() < 1e-6 { progress } else { (rate * progress).exp_m1() / rate.exp_m1() };
        let height_m =
            log_clearance.exp() + self.ground_m[index] + (self.ground_m[next] - self.ground_m[index]) * travelled;
        let eye = match self.shape.radius_m() {
            None => from.position.lerp(to.position, travelled).with_z(height_m),
            Some(radius_m) => {
                let (start, end) = (direction_of(from.position.xy()), direction_of(to.position.xy()));
                start.slerp(end, travelled).normalize() * (radius_m + height_m)
            }
        };
        let mut pose = from.moved_to(&self.shape, eye);
        pose.heading_deg += self.turn_deg(index) * self.ease(index, time_s, |leg| self.turn_deg(leg));
        let tilt_deg = |leg: usize| self.keys[leg + 1].pose.pitch_deg - self.keys[leg].pose.pitch_deg;
        pose.pitch_deg += tilt_deg(index) * self.ease(index, time_s, tilt_deg);
        // Under both keys' own clearance, so that lifting the path never moves it at a key.
        (pose, Some(0.5 * log_from.min(log_to).exp()))
    }

    /// The shortest turn over a leg, beyond what following the ground's curve does to the heading.
    fn turn_deg(&self, leg: usize) -> f64 {
        let (from, to) = (self.keys[leg].pose, self.keys[leg + 1].pose);
        let carried = from.moved_to(&self.shape, self.shape.to_world(to.position));
        (to.heading_deg - carried.heading_deg + 180.0).rem_euclid(360.0) - 180.0
    }

    /// A leg's length over the ground, in heights above it.
    fn apparent_length(&self, leg: usize) -> f64 {
        let ground = |key: usize| self.shape.to_world(self.keys[key].pose.position.with_z(0.0));
        ground(leg).distance(ground(leg + 1)) / ((self.log_clearance[leg] + self.log_clearance[leg + 1]) / 2.0).exp()
    }

    /// How much of a leg's `change` is done: a cubic whose rate is continuous from leg to leg and which
    /// never overshoots (Fritsch and Butland, 1984).
    fn ease(&self, leg: usize, time_s: f64, change: impl Fn(usize) -> f64) -> f64 {
        let duration_s = |leg: usize| self.keys[leg + 1].time_s - self.keys[leg].time_s;
        let rate = |leg: usize| change(leg) / duration_s(leg);
        let slope_beside = |other: Option<usize>| match other.map(rate) {
            None => 1.0,
            Some(other) if other * rate(leg) > 0.0 => 2.0 * other / (other + rate(leg)),
            Some(_) => 0.0,
        };
        let (start, end) =
            (slope_beside(leg.checked_sub(1)), slope_beside(Some(leg + 1).filter(|&next| next + 1 < self.keys.len())));
        let t = (time_s - self.keys[leg].time_s) / duration_s(leg);
        t * t * (3.0 - 2.0 * t) + t * (1.0 - t) * (start * (1.0 - t) - end * t)
    }
}
