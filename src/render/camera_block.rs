//! Works out in f64 all that lets shaders place vertices in f32.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use glam::{DMat4, DVec2, DVec3, DVec4, Vec3Swizzles};

use super::blocks::Camera;
use super::depth_band::DepthBand;
use crate::constants::LATTICE_BITS;
use crate::geo::{FacePoint, Shape, View, cube};
use crate::lod::Planner;
use crate::scene::RangeRule;

const LATTICE_SPAN: f64 = (1u32 << LATTICE_BITS) as f64;

pub fn camera_block(planner: &Planner, band: DepthBand) -> Camera {
    let (shape, plan, exaggeration) = (&planner.shape, &planner.plan, planner.exaggeration);
    let View { pose, eye, axes, lens } = plan.view;
    let under_eye = shape.locate(pose.position.xy());
    let anchor = FacePoint { uv: (under_eye.uv * LATTICE_SPAN).round() / LATTICE_SPAN, ..under_eye };
    let anchor_height_m = (pose.position.z / exaggeration) as f32;
    let coordinates = shape.coordinates(anchor);
    let anchor_ground = shape.to_world(coordinates.extend(0.0));
    let anchor_world = shape.to_world(coordinates.extend(f64::from(anchor_height_m) * exaggeration));
    let (shares, angles) = match shape {
        Shape::Cube { .. } => (cube::volume_coordinates(anchor), (cube::volume_coordinates(anchor) - 0.5) * FRAC_PI_2),
        _ => (anchor.uv.extend(0.0), ((anchor.uv - 0.5) * DVec2::new(TAU, PI)).extend(0.0)),
    };
    let warp = cube::warp(shares);

    let size = lens.size_px.as_dvec2();
    let (scale, shift) = (2.0 * lens.focal_px / size, 2.0 * lens.principal_px / size - 1.0);
    let clip_rows = [
        (axes.x_axis * scale.x + axes.z_axis * shift.x).extend(0.0),
        (-axes.y_axis * scale.y + axes.z_axis * shift.y).extend(0.0),
        DVec4::W * band.near_m,
        axes.z_axis.extend(0.0),
    ];
    let lod_origin = if planner.settings.ranges == RangeRule::Distance {
        plan.selected_for.eye - eye
    } else {
        plan.metric.ground_point - anchor_ground
    };
    Camera {
        position_to_clip: DMat4::from_cols_array_2d(&clip_rows.map(Into::into)).transpose().as_mat4().to_cols_array(),
        ray_at_origin: (axes * DVec3::new(-lens.principal_px.x, lens.principal_px.y, lens.focal_px) / lens.focal_px)
            .as_vec3(),
        metres_by_depth: (band.near_m * band.ceiling) as f32,
        ray_per_x: (axes.x_axis / lens.focal_px).as_vec3(),
        pixel_angle: lens.focal_px.recip() as f32,
        ray_per_y: (-axes.y_axis / lens.focal_px).as_vec3(),
        grid: planner.ranges.grid as i32,
        size_px: size.as_vec2(),
        corner_px: -lens.principal_px.round().as_ivec2(),
        anchor_lattice: (shares * LATTICE_SPAN).as_ivec3(),
        anchor_height_m,
        anchor_position: (anchor_world - eye).as_vec3(),
        exaggeration: exaggeration as f32,
        anchor_up: shape.local_frame(coordinates).z_axis.as_vec3(),
        radius_m: shape.radius_m().unwrap_or(0.0) as f32,
        anchor_sin: angles.map(f64::sin).as_vec3(),
        anchor_warp_length: warp.length() as f32,
        anchor_cos: angles.map(f64::cos).as_vec3(),
        deepest_level: planner.ranges.deepest_level().into(),
        anchor_warp: warp.as_vec3(),
        deepest_tile_level: planner.cache.tiles.deepest_visible_level().into(),
        anchor_warp_gap: (1.0 - warp.abs()).as_vec3(),
        deepest_color_level: planner.source.deepest_color_level.map_or(-1, i32::from),
        // On a globe only its ratio is used, for nodes that are square in u and v.
        metres_per_lattice: (shape.radius_m().map_or(shape.root_size_m(), |_| DVec2::ONE) / LATTICE_SPAN).as_vec2(),
        extent_lattice: (shape.extent_uv() * LATTICE_SPAN).as_ivec2(),
        lod_origin: lod_origin.as_vec3(),
        lod_height_m: plan.metric.height_m as f32,
        lod_floor_m: plan.metric.floor_m as f32,
        lod_pole_floor_m: plan.metric.pole_floor_m as f32,
        root_shading_reach_m: planner.root_shading_reach_m as f32,
        root_size_m: shape.root_size_m().element_product().sqrt() as f32,
        sky_depth: band.floor as f32,
        padding: glam::Vec3::ZERO,
    }
}
