//! Works out in f64 all that lets shaders place vertices in f32.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use glam::{DMat3, DVec2, DVec3, IVec2, IVec3, Vec2, Vec3, Vec3Swizzles};

use crate::constants::LATTICE_BITS;
use crate::geo::{FacePoint, MAP_TERMS, Shape, View, WorldShape, cube, east_north_up};
use crate::plan::{FramePlan, Terrain};
use crate::render::depth_band::DepthBand;
use crate::render::variant::Variant;

const LATTICE_SPAN: f64 = (1u32 << LATTICE_BITS) as f64;

block!(Camera {
    position_to_clip: [f32; 16],
    ray_at_origin: Vec3,
    metres_by_depth: f32,
    ray_per_x: Vec3,
    pixel_angle: f32,
    ray_per_y: Vec3,
    grid: i32,
    size_px: Vec2,
    corner_px: IVec2,
    anchor_lattice: IVec3,
    anchor_height_m: f32,
    anchor_position: Vec3,
    exaggeration: f32,
    anchor_up: Vec3,
    radius_m: f32,
    anchor_sin: Vec3,
    anchor_warp_length: f32,
    anchor_cos: Vec3,
    deepest_level: i32,
    anchor_warp: Vec3,
    deepest_tile_level: i32,
    anchor_warp_gap: Vec3,
    deepest_color_level: i32,
    metres_per_lattice: Vec2,
    extent_lattice: IVec2,
    lod_origin: Vec3,
    lod_height_m: f32,
    lod_floor_m: f32,
    lod_pole_floor_m: f32,
    root_shading_reach_m: f32,
    root_size_m: f32,
    sky_depth: f32,
    near_depth: f32,
    parity: i32,
    eccentricity_squared: f32,
    anchor_direction: Vec3,
    latitude_factor: f32,
    anchor_east: Vec3,
    anchor_longitude: f32,
    map_terms: [[f32; 4]; MAP_TERMS * MAP_TERMS / 2],
});

/// The lattice point nearest the eye, at about its height.
struct Anchor {
    /// From 0 to 1: on the face, or in the cube's volume.
    shares: DVec3,
    /// The cube's three angles, or longitude and latitude. On a map, those are in the frame of its fit.
    angles: DVec3,
    coordinates: DVec2,
    /// Columns east, north and outward, for those longitudes and latitudes.
    axes: DMat3,
    /// Before exaggeration, and rounded as the shaders get it.
    height_m: f32,
    /// These three are in world space. `ground` is at height 0.
    position: DVec3,
    ground: DVec3,
    up: DVec3,
}

impl Anchor {
    fn new(shape: &WorldShape, view: &View, exaggeration: f64) -> Self {
        let under_eye = shape.locate(view.pose.position.xy());
        let point = FacePoint { uv: (under_eye.uv * LATTICE_SPAN).round() / LATTICE_SPAN, ..under_eye };
        let is_cube = matches!(shape.faces, Shape::Cube { .. });
        let shares = if is_cube { cube::volume_coordinates(point) } else { point.uv.extend(0.0) };
        let mut angles = (shares - 0.5) * if is_cube { DVec3::splat(FRAC_PI_2) } else { DVec3::new(TAU, PI, 0.0) };
        let height_m = (view.pose.position.z / exaggeration) as f32;
        let coordinates = shape.coordinates(point);
        let mut axes = east_north_up(coordinates);
        if let Some(map) = &shape.map {
            angles = map.angles(shape.place_in_fit(coordinates)).0.extend(0.0);
            axes = map.axes * east_north_up(angles.xy().map(f64::to_degrees));
        }
        Self {
            coordinates,
            axes,
            shares,
            angles,
            height_m,
            position: shape.to_world(coordinates.extend(f64::from(height_m) * exaggeration)),
            ground: shape.to_world(coordinates.extend(0.0)),
            up: shape.up_at(coordinates),
        }
    }
}

pub(super) fn anchor_coordinates(shape: &WorldShape, plan: &FramePlan) -> DVec2 {
    Anchor::new(shape, &plan.view, plan.exaggeration).coordinates
}

/// In world space, at height 0.
pub(super) fn ground_under_anchor(shape: &WorldShape, plan: &FramePlan) -> DVec3 {
    Anchor::new(shape, &plan.view, plan.exaggeration).ground
}

impl Camera {
    pub fn new(plan: &FramePlan, terrain: &Terrain, variant: &Variant, band: DepthBand, frame_number: u64) -> Self {
        let shape = &terrain.shape;
        let View { eye, axes, lens, .. } = plan.view;
        let metric = &plan.selection.metric;
        let anchor = Anchor::new(shape, &plan.view, plan.exaggeration);
        let warp = cube::warp(anchor.shares);
        let lod_origin = if variant.measures_through_space() {
            plan.selection.view.eye - eye
        } else {
            metric.ground_point - anchor.ground
        };
        let map_terms = shape.map.as_ref().map(|map| map.terms_around(shape.place_in_fit(anchor.coordinates)));
        let top_left_px = DVec3::new(-lens.principal_px.x, lens.principal_px.y, lens.focal_px);
        // On a globe only its ratio is used, for nodes that are square in u and v.
        let root_size = if shape.is_globe() { DVec2::ONE } else { shape.root_size_m() };
        Self {
            position_to_clip: plan.view.clip_matrix(band.near_m).as_mat4().to_cols_array(),
            ray_at_origin: (axes * top_left_px / lens.focal_px).as_vec3(),
            metres_by_depth: (band.near_m * band.ceiling) as f32,
            ray_per_x: (axes.x_axis / lens.focal_px).as_vec3(),
            pixel_angle: lens.focal_px.recip() as f32,
            ray_per_y: (-axes.y_axis / lens.focal_px).as_vec3(),
            grid: plan.selection.grid as i32,
            size_px: lens.size_px.as_vec2(),
            corner_px: -lens.principal_px.round().as_ivec2(),
            anchor_lattice: (anchor.shares * LATTICE_SPAN).as_ivec3(),
            anchor_height_m: anchor.height_m,
            anchor_position: (anchor.position - eye).as_vec3(),
            exaggeration: plan.exaggeration as f32,
            anchor_up: anchor.up.as_vec3(),
            radius_m: shape.body.map_or(0.0, |body| body.prime_radius_m(anchor.up)) as f32,
            anchor_sin: anchor.angles.map(f64::sin).as_vec3(),
            anchor_warp_length: warp.length() as f32,
            anchor_cos: anchor.angles.map(f64::cos).as_vec3(),
            deepest_level: plan.selection.deepest_level().into(),
            anchor_warp: warp.as_vec3(),
            deepest_tile_level: plan.deepest_tile_level.into(),
            anchor_warp_gap: (1.0 - warp.abs()).as_vec3(),
            deepest_color_level: terrain.deepest_color_level.map_or(-1, i32::from),
            metres_per_lattice: (root_size / LATTICE_SPAN).as_vec2(),
            extent_lattice: (shape.extent_uv() * LATTICE_SPAN).as_ivec2(),
            lod_origin: lod_origin.as_vec3(),
            lod_height_m: metric.height_m as f32,
            lod_floor_m: metric.floor_m as f32,
            lod_pole_floor_m: metric.pole_floor_m as f32,
            root_shading_reach_m: plan.root_shading_reach_m as f32,
            root_size_m: shape.root_size_m().element_product().sqrt() as f32,
            sky_depth: band.floor as f32,
            near_depth: band.ceiling as f32,
            parity: (frame_number % 2) as i32,
            eccentricity_squared: shape.body.map_or(0.0, |body| body.eccentricity_squared()) as f32,
            anchor_direction: anchor.axes.z_axis.as_vec3(),
            latitude_factor: shape.body.map_or(1.0, |body| body.latitude_factor()) as f32,
            anchor_east: anchor.axes.x_axis.as_vec3(),
            anchor_longitude: anchor.angles.x as f32,
            map_terms: bytemuck::cast(map_terms.unwrap_or_default().map(|row| row.map(|term| term.as_vec2()))),
        }
    }
}
