//! Where the camera stands, and how it maps the world to pixels.

use glam::{DMat3, DMat4, DQuat, DVec2, DVec3, DVec4, UVec2, Vec3Swizzles};

use super::WorldShape;

/// A camera as scenes write it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    /// East, north and height on a plane; longitude, latitude and height on a globe.
    pub position: DVec3,
    /// Clockwise from north.
    pub heading_deg: f64,
    /// Negative looks down.
    pub pitch_deg: f64,
}

impl Pose {
    /// Columns right, up and forward, in world space.
    pub fn axes(&self, shape: &WorldShape) -> DMat3 {
        let (sin_heading, cos_heading) = self.heading_deg.to_radians().sin_cos();
        let (sin_pitch, cos_pitch) = self.pitch_deg.to_radians().sin_cos();
        let right = DVec3::new(cos_heading, -sin_heading, 0.0);
        let forward = DVec3::new(sin_heading * cos_pitch, cos_heading * cos_pitch, sin_pitch);
        let up = right.cross(forward);
        shape.local_frame(self.position.xy()) * DMat3::from_cols(right, up, forward)
    }

    /// From `position` towards a point in world space. Straight up or down, it keeps `heading_deg`.
    pub fn looking_at(shape: &WorldShape, position: DVec3, target: DVec3, heading_deg: f64) -> Self {
        let towards = shape.local_frame(position.xy()).transpose() * (target - shape.to_world(position));
        let level_m = towards.xy().length();
        let is_vertical = level_m <= 1e-9 * towards.length();
        let heading_deg = if is_vertical { heading_deg } else { towards.x.atan2(towards.y).to_degrees() };
        Self { position, heading_deg, pitch_deg: towards.z.atan2(level_m).to_degrees() }
    }

    /// Moves the eye and carries the direction of view along, so that passing a pole turns nothing.
    pub fn moved_to(&self, shape: &WorldShape, eye: DVec3) -> Self {
        let position = shape.position_of(eye);
        let old_frame = shape.local_frame(self.position.xy());
        let new_frame = shape.local_frame(position.xy());
        let carry = DQuat::from_rotation_arc(old_frame.z_axis, new_frame.z_axis);
        let world_right = carry * self.axes(shape).x_axis;
        let right = new_frame.transpose() * world_right;
        let heading_deg = (-right.y).atan2(right.x).to_degrees().rem_euclid(360.0);
        Self { position, heading_deg, pitch_deg: self.pitch_deg }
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
