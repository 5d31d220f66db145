//! The blocks of `shaders/vectors/vectors.glsl`.

use glam::{DVec2, IVec3, Vec2, Vec3};

use super::camera::ground_under_anchor;
use crate::plan::{FramePlan, Terrain, VectorContents, VectorGeometry, split_metres};
use crate::render::RenderSettings;
use crate::scene::{Color, VectorSettings};

/// Of the relief. Invented detail, and tiles that are read on demand, reach past the range that is known.
const HEIGHT_SLACK: f64 = 0.25;
/// With more, lines would show through ridges.
const MOST_MESH_ERROR_PX: f64 = 8.0;

block!(VectorFrame {
    anchor_whole_m: IVec3,
    vertex_count: u32,
    anchor_fraction_m: Vec3,
    vector_count: u32,
    height_range_m: Vec2,
    mesh_error_px: f32,
});

block!(VectorStyle {
    color: u32,
    fill: u32,
    half_width_px: f32,
    dot_radius_px: f32,
    first_fill_node: i32,
    padding: Vec3,
});

impl VectorFrame {
    pub fn new(settings: &RenderSettings, plan: &FramePlan, terrain: &Terrain, geometry: &VectorGeometry) -> Self {
        let (anchor_whole_m, anchor_fraction_m) = split_metres(ground_under_anchor(&terrain.shape, plan));
        let low_m = terrain.height_range_m[0];
        let slack_m = HEIGHT_SLACK * (plan.highest_m - low_m) + 1.0;
        Self {
            anchor_whole_m,
            vertex_count: geometry.vertices.len() as u32,
            anchor_fraction_m,
            vector_count: geometry.contents.len() as u32,
            height_range_m: DVec2::new(low_m - slack_m, plan.highest_m + slack_m).as_vec2(),
            mesh_error_px: settings.lod.pixel_error.clamp(1.0, MOST_MESH_ERROR_PX) as f32,
        }
    }
}

impl VectorStyle {
    pub fn new(settings: &VectorSettings, contents: &VectorContents) -> Self {
        let packed = |color: &Color| u32::from_le_bytes(color.rgba());
        Self {
            color: packed(&settings.color),
            fill: settings.fill.as_ref().map_or(0, packed),
            half_width_px: (settings.width / 2.0) as f32,
            dot_radius_px: (settings.size / 2.0) as f32,
            first_fill_node: contents.first_fill_node.map_or(-1, |node| node as i32),
            padding: Vec3::ZERO,
        }
    }
}
