//! A smooth path through timed poses.
//!
//! *Leg* `n` runs from key `n` to key `n + 1`. *Clearance* is height above the ground.

use glam::{DQuat, DVec3, Vec3Swizzles};

use super::{Pose, Time, WorldShape, direction_of};

/// A time this near to a key's is that key's.
const SAME_TIME_S: f64 = 1e-9;
/// Keeps rounding from dropping the frame that falls on the last key.
const FRAME_SLACK: f64 = 1e-6;
/// For the pace, a lower key counts as this far above the ground, so that its clearance has a logarithm.
const LEAST_CLEARANCE_M: f64 = 1.0;
/// A leg whose clearance changes by less than this share is level.
const LEVEL_CLIMB: f64 = 1e-6;
/// The share of its lower key's clearance that a leg keeps. Under 1, so lifting the path never moves it at a key.
const KEPT_CLEARANCE: f64 = 0.5;

/// A leg passes over its target if it comes within this share of its height of being right above it.
const OVERHEAD_SHARE: f64 = 0.2;

#[derive(Clone, Copy, Debug)]
pub struct Keyframe {
    pub time_s: f64,
    pub pose: Pose,
    /// What the pose looks at, in world space.
    pub target: Option<DVec3>,
    /// Every key of a flight has one, or none has.
    pub fov_deg: Option<f64>,
    pub sun_time: Option<Time>,
}

impl Keyframe {
    pub fn new(time_s: f64, pose: Pose) -> Self {
        Self { time_s, pose, target: None, fov_deg: None, sun_time: None }
    }
}

/// Height above the ground changes by the same factor each second, and the speed over the ground
/// follows that height, so the picture moves evenly from orbit to the surface.
pub struct Flight {
    shape: WorldShape,
    keys: Vec<Keyframe>,
    /// The logarithm of each key's height above the ground.
    log_clearance: Vec<f64>,
    /// The ground's height under each key.
    ground_m: Vec<f64>,
    /// The clearance that the path keeps near each key.
    kept_m: Vec<f64>,
}

impl Flight {
    /// `keys` are at least one, in order of time. `ground_m` gives the terrain's height under a position.
    pub fn new(shape: WorldShape, keys: Vec<Keyframe>, mut ground_m: impl FnMut(DVec3) -> f64) -> Self {
        let mut key_ground_m = Vec::with_capacity(keys.len());
        let mut log_clearance = Vec::with_capacity(keys.len());
        let mut kept_m = Vec::with_capacity(keys.len());
        for key in &keys {
            let position = key.pose.position;
            let clearance_m = position.z - ground_m(position);
            let paced_m = clearance_m.max(LEAST_CLEARANCE_M);
            key_ground_m.push(position.z - paced_m);
            log_clearance.push(paced_m.ln());
            kept_m.push(KEPT_CLEARANCE * if clearance_m > 0.0 { clearance_m } else { paced_m });
        }
        Self { shape, keys, log_clearance, ground_m: key_ground_m, kept_m }
    }

    pub fn keys(&self) -> &[Keyframe] {
        &self.keys
    }

    /// Frames from the first pose to the last, both included.
    pub fn frame_count(&self, fps: f64) -> usize {
        let duration_s = self.keys[self.keys.len() - 1].time_s - self.keys[0].time_s;
        (duration_s * fps + FRAME_SLACK) as usize + 1
    }

    pub fn frame_time_s(&self, frame: usize, fps: f64) -> f64 {
        self.keys[0].time_s + frame as f64 / fps
    }

    /// The pose at a time; and, between keys, the clearance that the path should keep there.
    pub fn at(&self, time_s: f64) -> (Pose, Option<f64>) {
        let (leg, is_at_key) = self.leg_at(time_s);
        let from = self.keys[leg];
        if is_at_key {
            return (from.pose, None);
        }
        let pose = self.turned(from.pose.moved_to(&self.shape, self.eye(leg, time_s)), leg, time_s);
        (pose, Some(self.kept_clearance_m(time_s)))
    }

    /// The clearance to keep at a time. At a key too, ground that is still streaming in may lie above the camera.
    pub fn kept_clearance_m(&self, time_s: f64) -> f64 {
        let (leg, is_at_key) = self.leg_at(time_s);
        if is_at_key { self.kept_m[leg] } else { self.kept_m[leg].min(self.kept_m[leg + 1]) }
    }

    /// Turns a leg's first pose, which has been carried along to a moment, by what is due then.
    ///
    /// Easing the three angles keeps the horizon level. But straight down, heading and roll are one turn, and easing both
    /// could spin the picture. So a leg that rolls or passes over its target *swings*: it turns the shortest way.
    fn turned(&self, carried: Pose, leg: usize, time_s: f64) -> Pose {
        let [from, to] = [self.keys[leg], self.keys[leg + 1]];
        let eased = |change: fn(&Self, usize) -> f64| change(self, leg) * self.ease(leg, time_s, change);
        let swung = || {
            let about = |axis: usize| self.ease(leg, time_s, |flight, leg| flight.swing(leg)[axis]);
            carried.orientation() * DQuat::from_scaled_axis(self.swing(leg) * DVec3::from([0, 1, 2].map(about)))
        };
        let heading_deg = carried.heading_deg + eased(Self::turn_deg);
        let Some((first, last)) = from.target.zip(to.target) else {
            if from.pose.roll_deg != 0.0 || to.pose.roll_deg != 0.0 {
                return Pose::oriented(carried.position, swung());
            }
            return Pose { heading_deg, pitch_deg: carried.pitch_deg + eased(Self::tilt_deg), ..carried };
        };
        let target = first.lerp(last, self.travelled(leg, time_s));
        let aimed = Pose::looking_at(&self.shape, carried.position, target, heading_deg);
        if !self.passes_over_target(leg) {
            return Pose { roll_deg: carried.roll_deg + eased(Self::bank_deg), ..aimed };
        }
        let swung = swung();
        let onto_target = DQuat::from_rotation_arc(swung * DVec3::Z, aimed.orientation() * DVec3::Z);
        Pose::oriented(carried.position, onto_target * swung)
    }

    fn passes_over_target(&self, leg: usize) -> bool {
        let to_local = self.shape.local_frame(self.keys[leg].pose.position.xy()).transpose();
        let [first, last] = [leg, leg + 1].map(|key| to_local * self.keys[key].pose.axes(&self.shape).z_axis);
        let [first, last] = [first, last].map(|forward| forward.xy() / forward.z.abs().max(1e-9));
        let turns_round = first.dot(last) < 1e-6;
        turns_round && first.perp_dot(last).abs() <= OVERHEAD_SHARE * first.distance(last) + 1e-12
    }

    /// It changes by the same factor each second, as clearance does.
    pub fn fov_deg_at(&self, time_s: f64) -> Option<f64> {
        let (leg, is_at_key) = self.leg_at(time_s);
        let zoomed = if is_at_key { 0.0 } else { self.zoom(leg) * self.ease(leg, time_s, Self::zoom) };
        self.keys[leg].fov_deg.map(|fov_deg| fov_deg * zoomed.exp())
    }

    /// It runs evenly between the keys that have one, and stands still before and after them.
    pub fn sun_time_at(&self, time_s: f64) -> Option<Time> {
        let (earlier, later) = self.keys.split_at(self.keys.partition_point(|key| key.time_s <= time_s));
        let timed = |key: &Keyframe| Some((key.time_s, key.sun_time?));
        match (earlier.iter().rev().find_map(timed), later.iter().find_map(timed)) {
            (Some((from_s, from)), Some((to_s, to))) => {
                Some(from.after(to.seconds_since(from) * (time_s - from_s) / (to_s - from_s)))
            }
            (before, after) => before.or(after).map(|(_, time)| time),
        }
    }

    /// The last key that has been reached, and whether the camera stands at it.
    fn leg_at(&self, time_s: f64) -> (usize, bool) {
        let next = self.keys.partition_point(|key| key.time_s <= time_s + SAME_TIME_S);
        let leg = next.saturating_sub(1);
        (leg, next == self.keys.len() || time_s <= self.keys[leg].time_s + SAME_TIME_S)
    }

    /// The logarithm of the factor by which the field of view grows over a leg.
    fn zoom(&self, leg: usize) -> f64 {
        let ends_deg = self.keys[leg].fov_deg.zip(self.keys[leg + 1].fov_deg);
        ends_deg.map_or(0.0, |(from_deg, to_deg)| (to_deg / from_deg).ln())
    }

    /// Where the camera is in world space, at a time within a leg.
    fn eye(&self, leg: usize, time_s: f64) -> DVec3 {
        let travelled = self.travelled(leg, time_s);
        let climbed = self.climb(leg) * self.ease(leg, time_s, Self::climb);
        let clearance_m = (self.log_clearance[leg] + climbed).exp();
        let ground_rise_m = self.ground_m[leg + 1] - self.ground_m[leg];
        let height_m = clearance_m + self.ground_m[leg] + ground_rise_m * travelled;

        let from = self.keys[leg].pose.position;
        let to = self.keys[leg + 1].pose.position;
        let coordinates = if self.shape.is_globe() {
            super::lon_lat_of(direction_of(from.xy()).slerp(direction_of(to.xy()), travelled))
        } else {
            from.lerp(to, travelled).xy()
        };
        self.shape.to_world(coordinates.extend(height_m))
    }

    /// The share of a leg's way over the ground that lies behind.
    fn travelled(&self, leg: usize, time_s: f64) -> f64 {
        let progress = self.ease(leg, time_s, Self::apparent_length);
        let climb = self.climb(leg);
        if climb.abs() < LEVEL_CLIMB {
            return progress;
        }
        // Speed follows clearance, which is exp(climb * progress). This is its integral, scaled to end at 1.
        (climb * progress).exp_m1() / climb.exp_m1()
    }

    fn duration_s(&self, leg: usize) -> f64 {
        self.keys[leg + 1].time_s - self.keys[leg].time_s
    }

    /// The logarithm of the factor by which clearance grows over a leg.
    fn climb(&self, leg: usize) -> f64 {
        self.log_clearance[leg + 1] - self.log_clearance[leg]
    }

    fn tilt_deg(&self, leg: usize) -> f64 {
        self.keys[leg + 1].pose.pitch_deg - self.keys[leg].pose.pitch_deg
    }

    /// The shortest turn over a leg, beyond what following the ground's curve does to the heading.
    fn turn_deg(&self, leg: usize) -> f64 {
        shortest_deg(self.keys[leg + 1].pose.heading_deg - self.carried_over(leg).heading_deg)
    }

    fn bank_deg(&self, leg: usize) -> f64 {
        shortest_deg(self.keys[leg + 1].pose.roll_deg - self.keys[leg].pose.roll_deg)
    }

    /// All of a leg's turning as one rotation vector, in the camera's own axes.
    fn swing(&self, leg: usize) -> DVec3 {
        let swing = self.carried_over(leg).orientation().inverse() * self.keys[leg + 1].pose.orientation();
        (if swing.w < 0.0 { -swing } else { swing }).to_scaled_axis()
    }

    /// A leg's first pose, carried to its end.
    fn carried_over(&self, leg: usize) -> Pose {
        self.keys[leg].pose.moved_to(&self.shape, self.shape.to_world(self.keys[leg + 1].pose.position))
    }

    /// A leg's length over the ground, in heights above it.
    fn apparent_length(&self, leg: usize) -> f64 {
        let ground = |key: usize| self.shape.to_world(self.keys[key].pose.position.with_z(0.0));
        let length_m = ground(leg).distance(ground(leg + 1));
        let mean_log_clearance = (self.log_clearance[leg] + self.log_clearance[leg + 1]) / 2.0;
        length_m / mean_log_clearance.exp()
    }

    /// How much of a leg's `change` is done: a cubic whose rate is continuous from leg to leg and which
    /// never overshoots (Fritsch and Butland, 1984).
    fn ease(&self, leg: usize, time_s: f64, change: impl Fn(&Self, usize) -> f64) -> f64 {
        let rate = |leg: usize| change(self, leg) / self.duration_s(leg);
        let is_first = leg == 0;
        let is_last = leg + 2 == self.keys.len();
        let start_slope = if is_first { 1.0 } else { slope_at_key(rate(leg), rate(leg - 1)) };
        let end_slope = if is_last { 1.0 } else { slope_at_key(rate(leg), rate(leg + 1)) };

        let t = (time_s - self.keys[leg].time_s) / self.duration_s(leg);
        let smoothstep = t * t * (3.0 - 2.0 * t);
        let from_slopes = t * (1.0 - t) * (start_slope * (1.0 - t) - end_slope * t);
        smoothstep + from_slopes
    }
}

fn shortest_deg(turn_deg: f64) -> f64 {
    (turn_deg + 180.0).rem_euclid(360.0) - 180.0
}

/// The rate where two legs meet, as a multiple of `own_rate`: their harmonic mean, or 0 where the change reverses.
fn slope_at_key(own_rate: f64, other_rate: f64) -> f64 {
    let same_way = other_rate * own_rate > 0.0;
    if same_way { 2.0 * other_rate / (other_rate + own_rate) } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geo::{MOON_RADIUS_M, Shape};

    const MOON: WorldShape = WorldShape::plain(Shape::Cube { radius_m: MOON_RADIUS_M });

    /// The sum of the steps by which the camera turns, and the largest of a hundred, in degrees.
    fn turning_deg(keys: [Keyframe; 2]) -> (f64, f64) {
        let flight = Flight::new(MOON, keys.into(), |_| 0.0);
        let axes_at = |step: i32| flight.at(f64::from(step) / 100.0).0.axes(&MOON);
        let turn_deg =
            |step| DQuat::from_mat3(&(axes_at(step).transpose() * axes_at(step + 1))).to_scaled_axis().length();
        let steps_deg: Vec<f64> = (0..100).map(turn_deg).map(f64::to_degrees).collect();
        (steps_deg.iter().sum(), steps_deg.into_iter().fold(0.0, f64::max))
    }

    #[test]
    fn a_camera_tips_through_straight_down_the_shortest_way() {
        let ahead = Pose { position: DVec3::new(10.0, 20.0, 500.0), heading_deg: 0.0, pitch_deg: -80.0, roll_deg: 0.0 };
        for roll_deg in [180.0, -180.0] {
            let behind = Pose { heading_deg: 180.0, roll_deg, ..ahead };
            let (sum_deg, _) = turning_deg([Keyframe::new(0.0, ahead), Keyframe::new(1.0, behind)]);
            assert!((sum_deg - 20.0).abs() < 1e-3, "{sum_deg}");
        }
    }

    #[test]
    fn a_camera_that_passes_over_its_target_never_flips() {
        let target = MOON.to_world(DVec3::new(10.0, 20.0, 0.0));
        let key = |time_s, latitude| Keyframe {
            target: Some(target),
            ..Keyframe::new(time_s, Pose::looking_at(&MOON, DVec3::new(10.0, latitude, 500.0), target, 77.0))
        };
        for last_latitude in [20.0, 20.02] {
            let (_, most_deg) = turning_deg([key(0.0, 19.99), key(1.0, last_latitude)]);
            assert!(most_deg < 4.0, "{most_deg}");
        }
    }
}
