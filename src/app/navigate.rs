//! Ways to move a camera over a terrain, whatever the input.

use glam::{DQuat, DVec2, DVec3, Vec3Swizzles};

use crate::geo::{Pose, View, WorldShape};

/// Orbiting stops at this pitch, as seen at the pivot, so that the camera stays above it. Chosen by eye.
const HIGHEST_ORBIT_PITCH_DEG: f64 = -2.0;
/// A drag on a plane takes its ray to fall at least this much a metre, or the horizon would throw the camera far off.
const LEAST_DRAG_DESCENT: f64 = 0.02;

/// Turns on the spot: `turn_deg` is to the right and up.
pub fn look(pose: Pose, turn_deg: DVec2) -> Pose {
    Pose {
        heading_deg: (pose.heading_deg + turn_deg.x).rem_euclid(360.0),
        pitch_deg: (pose.pitch_deg + turn_deg.y).clamp(-90.0, 90.0),
        ..pose
    }
}

/// Moves by metres to the right, ahead and up. Level motion follows the ground's curve.
pub fn fly(shape: &WorldShape, pose: Pose, step_m: DVec3, follow_pitch: bool) -> Pose {
    let (sin_pitch, cos_pitch) = if follow_pitch { pose.pitch_deg.to_radians().sin_cos() } else { (0.0, 1.0) };
    let level = Pose { pitch_deg: 0.0, ..pose.without_roll() }.axes(shape);
    let right = level.x_axis * step_m.x;
    let ahead = level.z_axis * step_m.y * cos_pitch;
    let mut moved = pose.moved_to(shape, shape.to_world(pose.position) + right + ahead);
    moved.position.z = pose.position.z + step_m.z + step_m.y * sin_pitch;
    moved
}

/// Swings round a point, which keeps its place on screen.
pub fn orbit(shape: &WorldShape, pose: Pose, pivot: DVec3, turn_deg: DVec2) -> Pose {
    let up = shape.local_frame(shape.position_of(pivot).xy()).z_axis;
    let axes = pose.without_roll().axes(shape);
    let right = axes.x_axis;
    let forward = axes.z_axis;

    // On a globe the pivot has another horizon than the camera. A pitch that is already past a limit may stay.
    let pitch_deg = forward.dot(up).atan2(axes.y_axis.dot(up)).to_degrees();
    let lowest_deg = pitch_deg.min(-90.0);
    let highest_deg = pitch_deg.max(HIGHEST_ORBIT_PITCH_DEG);
    let tilt_deg = (pitch_deg + turn_deg.y).clamp(lowest_deg, highest_deg) - pitch_deg;

    let turn = DQuat::from_axis_angle(up, -turn_deg.x.to_radians());
    let tilt = DQuat::from_axis_angle(right, tilt_deg.to_radians());
    let swing = turn * tilt;
    let pivot_to_eye = shape.to_world(pose.position) - pivot;
    Pose { roll_deg: pose.roll_deg, ..aimed(shape, pivot + swing * pivot_to_eye, swing * right, swing * forward) }
}

/// Covers `share` of the way to a point, which keeps its place on screen.
pub fn zoom(shape: &WorldShape, pose: Pose, target: DVec3, share: f64) -> Pose {
    let axes = pose.without_roll().axes(shape);
    let eye = shape.to_world(pose.position).lerp(target, share);
    Pose { roll_deg: pose.roll_deg, ..aimed(shape, eye, axes.x_axis, axes.z_axis) }
}

/// Covers one share of the way to a point, and turns towards it by another.
pub fn approach(shape: &WorldShape, pose: Pose, target: DVec3, share_of_way: f64, share_of_turn: f64) -> Pose {
    let axes = pose.without_roll().axes(shape);
    let eye = shape.to_world(pose.position);
    let whole_turn = DQuat::from_rotation_arc(axes.z_axis, (target - eye).normalize_or(axes.z_axis));
    let turn = DQuat::IDENTITY.slerp(whole_turn, share_of_turn);
    let moved = aimed(shape, eye.lerp(target, share_of_way), turn * axes.x_axis, turn * axes.z_axis);
    Pose { roll_deg: pose.roll_deg, ..moved }
}

/// Slides the ground, or spins the globe, so that the point `held` comes under `pixel`.
pub fn drag(shape: &WorldShape, view: &View, held: DVec3, pixel: DVec2) -> Pose {
    let ray = view.ray(pixel);
    if shape.is_globe() {
        return view.pose.moved_to(shape, spun_eye(view.eye, ray, held));
    }
    let to_world = shape.local_frame(shape.position_of(held).xy());
    let slid = slid_eye(to_world.transpose() * (view.eye - held), to_world.transpose() * ray, DVec3::ZERO);
    view.pose.moved_to(shape, held + to_world * slid)
}

/// Meets the ray with the sphere through `held`, and turns the eye by the arc from there to `held`.
fn spun_eye(eye: DVec3, ray: DVec3, held: DVec3) -> DVec3 {
    let to_nearest_m = -ray.dot(eye);
    let nearest_to_centre = eye + ray * to_nearest_m;
    // Past the limb there is no chord, and the nearest point stands in.
    let half_chord_m = (held.length_squared() - nearest_to_centre.length_squared()).max(0.0).sqrt();
    let under_pixel = eye + ray * (to_nearest_m - half_chord_m).max(0.0);
    DQuat::from_rotation_arc(under_pixel.normalize(), held.normalize()) * eye
}

/// The point at the eye's height from which the ray meets `held`.
fn slid_eye(eye: DVec3, ray: DVec3, held: DVec3) -> DVec3 {
    let rise_per_m = ray.z.min(-LEAST_DRAG_DESCENT);
    let along_m = ((held.z - eye.z) / rise_per_m).abs();
    (held - ray * along_m).with_z(eye.z)
}

/// The pose nearest to these axes that has no roll.
fn aimed(shape: &WorldShape, eye: DVec3, right: DVec3, forward: DVec3) -> Pose {
    let position = shape.position_of(eye);
    let to_local = shape.local_frame(position.xy()).transpose();
    let right = to_local * right;
    let forward = to_local * forward;
    let ahead = DVec2::new(-right.y, right.x).normalize_or(DVec2::Y);
    let pitch_deg = forward.z.atan2(forward.xy().dot(ahead)).to_degrees().clamp(-90.0, 90.0);
    let heading_deg = ahead.x.atan2(ahead.y).to_degrees().rem_euclid(360.0);
    Pose { position, heading_deg, pitch_deg, roll_deg: 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geo::Lens;

    const MARS: WorldShape = WorldShape::plain(crate::geo::Shape::Cube { radius_m: crate::geo::MARS_RADIUS_M });

    #[test]
    fn flying_over_either_pole_never_flips_the_view() {
        for (latitude, heading_deg) in [(89.0, 0.0), (-89.0, 180.0)] {
            let mut pose =
                Pose { position: DVec3::new(30.0, latitude, 5000.0), heading_deg, pitch_deg: -20.0, roll_deg: 0.0 };
            for _ in 0..120 {
                let next = fly(&MARS, pose, DVec3::Y * 1000.0, false);
                assert!(next.axes(&MARS).abs_diff_eq(pose.axes(&MARS), 1e-3), "{pose:?} to {next:?}");
                pose = next;
            }
            assert!((pose.position.x + 150.0).abs() < 1e-6 && pose.position.z == 5000.0, "{pose:?}");
        }
    }

    #[test]
    fn a_held_point_stays_under_the_cursor() {
        let lens = Lens::new([800, 600].into(), 60.0);
        let pose =
            Pose { position: DVec3::new(179.0, 10.0, 50_000.0), heading_deg: 80.0, pitch_deg: -50.0, roll_deg: 0.0 };
        let view = View::new(&MARS, pose, lens);
        let point = MARS.to_world(DVec3::new(179.6, 10.3, 0.0));
        let seen = |pose| View::new(&MARS, pose, lens).project(point).unwrap();
        assert!(seen(zoom(&MARS, pose, point, 0.3)).distance(seen(pose)) < 1.0);
        assert!(seen(orbit(&MARS, pose, point, DVec2::new(20.0, 5.0))).distance(seen(pose)) < 1.0);
        let cursor = DVec2::new(500.0, 400.0);
        assert!(seen(drag(&MARS, &view, point, cursor)).distance(cursor) < 1.0);
    }
}
