//! The push constants of a user's pass, as `shaders/user/pass.glsl` reads them.

use glam::{DVec3, UVec2, Vec3, Vec3Swizzles};

use crate::render::frame::Frame;
use crate::render::look::to_sun;

block!(PassCamera {
    ray_per_x: Vec3,
    eye_height_m: f32,
    ray_per_y: Vec3,
    time_s: f32,
    ray_at_origin: Vec3,
    curvature: f32,
    to_sun: Vec3,
    metres_by_depth: f32,
    size_px: UVec2,
    sky_depth: f32,
});

impl PassCamera {
    pub fn new(Frame { plan, terrain, settings, band, .. }: &Frame) -> Self {
        let pose = plan.view.pose;
        let lens = plan.view.lens;
        let to_local = terrain.shape.local_frame(pose.position.xy()).transpose();
        let axes = to_local * plan.view.axes;
        let top_left_px = DVec3::new(-lens.principal_px.x, lens.principal_px.y, lens.focal_px);
        let radius_m = terrain.shape.curve_radius_m();
        Self {
            ray_per_x: (axes.x_axis / lens.focal_px).as_vec3(),
            eye_height_m: pose.position.z as f32,
            ray_per_y: (-axes.y_axis / lens.focal_px).as_vec3(),
            time_s: plan.time_s as f32,
            ray_at_origin: (axes * top_left_px / lens.focal_px).as_vec3(),
            curvature: radius_m.map_or(0.0, |radius_m| (radius_m + pose.position.z).recip()) as f32,
            to_sun: (to_local * to_sun(&settings.sun, plan.sun_time, terrain, &pose)).as_vec3(),
            metres_by_depth: (band.near_m * band.ceiling) as f32,
            size_px: lens.size_px,
            sky_depth: band.floor as f32,
        }
    }
}
