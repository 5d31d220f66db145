//! Where the camera stands, and how it maps the world to pixels.

use glam::{DMat3, DMat4, DQuat, DVec2, DVec3, DVec4, UVec2, Vec3Swizzles};

use super::WorldShape;

/// A direction counts as straight up or down while no more than this share of it is level.
const VERTICAL_SHARE: f64 = 1e-9;

/// A camera as scenes write it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    /// East, north and height on a plane; longitude, latitude and height on a globe.
    pub position: DVec3,
    /// Clockwise from north.
    pub heading_deg: f64,
    /// Negative looks down.
    pub pitch_deg: f64,
    /// The right side dips.
    pub roll_deg: f64,
}

impl Pose {
    /// Columns right, up and forward, in world space.
    pub fn axes(&self, shape: &WorldShape) -> DMat3 {
        shape.local_frame(self.position.xy()) * self.local_axes()
    }

    /// The same in east, north and up.
    fn local_axes(&self) -> DMat3 {
        let (sin_heading, cos_heading) = self.heading_deg.to_radians().sin_cos();
        let (sin_pitch, cos_pitch) = self.pitch_deg.to_radians().sin_cos();
        let (sin_roll, cos_roll) = self.roll_deg.to_radians().sin_cos();
        let right = DVec3::new(cos_heading, -sin_heading, 0.0);
        let forward = DVec3::new(sin_heading * cos_pitch, cos_heading * cos_pitch, sin_pitch);
        let up = right.cross(forward);
        DMat3::from_cols(right * cos_roll - up * sin_roll, right * sin_roll + up * cos_roll, forward)
    }

    pub fn without_roll(&self) -> Self {
        Self { roll_deg: 0.0, ..*self }
    }

    /// Turns OpenCV's axes, which are right, down and forward, into east, north and up.
    pub fn orientation(&self) -> DQuat {
        let axes = self.local_axes();
        DQuat::from_mat3(&DMat3::from_cols(axes.x_axis, -axes.y_axis, axes.z_axis))
    }

    /// The inverse of [`Pose::orientation`]. Straight up or down, it has a heading and no roll.
    pub fn oriented(position: DVec3, orientation: DQuat) -> Self {
        let DMat3 { x_axis: right, z_axis: forward, .. } = DMat3::from_quat(orientation.normalize());
        let level = forward.xy().length();
        let ahead = if level <= VERTICAL_SHARE { right.xy().perp() } else { forward.xy() };
        let heading_deg = ahead.x.atan2(ahead.y).to_degrees().rem_euclid(360.0);
        let unrolled = Self { position, heading_deg, pitch_deg: forward.z.atan2(level).to_degrees(), roll_deg: 0.0 };
        let axes = unrolled.local_axes();
        Self { roll_deg: (-right.dot(axes.y_axis)).atan2(right.dot(axes.x_axis)).to_degrees(), ..unrolled }
    }

    /// From `position` towards a point in world space. Straight up or down, it keeps `heading_deg`.
    pub fn looking_at(shape: &WorldShape, position: DVec3, target: DVec3, heading_deg: f64) -> Self {
        let towards = shape.local_frame(position.xy()).transpose() * (target - shape.to_world(position));
        let level_m = towards.xy().length();
        let is_vertical = level_m <= VERTICAL_SHARE * towards.length();
        let heading_deg = if is_vertical { heading_deg } else { towards.x.atan2(towards.y).to_degrees() };
        Self { position, heading_deg, pitch_deg: towards.z.atan2(level_m).to_degrees(), roll_deg: 0.0 }
    }

    /// Moves the eye and carries the direction of view along, so that passing a pole turns nothing.
    pub fn moved_to(&self, shape: &WorldShape, eye: DVec3) -> Self {
        let position = shape.position_of(eye);
        let old_frame = shape.local_frame(self.position.xy());
        let new_frame = shape.local_frame(position.xy());
        let carry = DQuat::from_rotation_arc(old_frame.z_axis, new_frame.z_axis);
        let world_right = carry * self.without_roll().axes(shape).x_axis;
        let right = new_frame.transpose() * world_right;
        let heading_deg = (-right.y).atan2(right.x).to_degrees().rem_euclid(360.0);
        Self { position, heading_deg, ..*self }
    }
}

/// A pinhole. The principal point is off the centre where the frame is a piece of a larger picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lens {
    pub size_px: UVec2,
    pub focal_px: f64,
    /// From the frame's top left corner.
    pub principal_px: DVec2,
}

impl Lens {
    pub fn new(size_px: UVec2, vertical_fov_deg: f64) -> Self {
        let middle_px = size_px.as_dvec2() / 2.0;
        let half_fov = vertical_fov_deg.to_radians() / 2.0;
        Self { size_px, focal_px: middle_px.y / half_fov.tan(), principal_px: middle_px }
    }

    /// The lens that draws one piece of this frame, given its top left corner.
    pub fn crop(&self, corner_px: DVec2, size_px: UVec2) -> Self {
        Self { size_px, focal_px: self.focal_px, principal_px: self.principal_px - corner_px }
    }
}

/// A pose and a lens, placed in world space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    pub pose: Pose,
    pub eye: DVec3,
    /// Columns right, up and forward.
    pub axes: DMat3,
    pub lens: Lens,
}

impl View {
    pub fn new(shape: &WorldShape, pose: Pose, lens: Lens) -> Self {
        Self { pose, eye: shape.to_world(pose.position), axes: pose.axes(shape), lens }
    }

    /// The unit direction through a point of the frame; pixel centres lie at halves.
    pub fn ray(&self, pixel: DVec2) -> DVec3 {
        let offset = pixel - self.lens.principal_px;
        (self.axes * DVec3::new(offset.x, -offset.y, self.lens.focal_px)).normalize()
    }

    /// From metres from the eye, along world axes, to Vulkan's clip space. Depth is reversed and has no far plane: z is the
    /// near distance, and w the distance along the axis.
    pub fn clip_matrix(&self, near_m: f64) -> DMat4 {
        let Self { axes, lens, .. } = self;
        let size_px = lens.size_px.as_dvec2();
        let scale = 2.0 * lens.focal_px / size_px;
        let shift = 2.0 * lens.principal_px / size_px - 1.0;
        let x_row = (axes.x_axis * scale.x + axes.z_axis * shift.x).extend(0.0);
        // Vulkan's y runs down the frame.
        let y_row = (-axes.y_axis * scale.y + axes.z_axis * shift.y).extend(0.0);
        DMat4::from_cols(x_row, y_row, DVec4::W * near_m, axes.z_axis.extend(0.0)).transpose()
    }

    /// Where a point appears, if it is in front of the camera.
    pub fn project(&self, world: DVec3) -> Option<DVec2> {
        let local = self.axes.transpose() * (world - self.eye);
        if local.z > 0.0 {
            let offset_px = DVec2::new(local.x, -local.y) * self.lens.focal_px / local.z;
            Some(self.lens.principal_px + offset_px)
        } else {
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_quaternion_gives_back_the_axes_that_it_was_made_from(
            heading_deg in -360.0..360.0,
            pitch_deg in prop_oneof![Just(-90.0), Just(90.0), Just(-89.999_999_9), -90.0..90.0],
            roll_deg in -180.0..180.0,
        ) {
            let pose = Pose { position: DVec3::ZERO, heading_deg, pitch_deg, roll_deg };
            let again = Pose::oriented(pose.position, pose.orientation());
            prop_assert!(again.local_axes().abs_diff_eq(pose.local_axes(), 1e-8), "{again:?}");
        }
    }
}
