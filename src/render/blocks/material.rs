//! One material, as `shaders/shade/textures.glsl` reads it.

use glam::{DVec2, DVec3, Vec2, Vec3};

use crate::render::materials::Layout;
use crate::scene::{MaterialSettings, NormalConvention};

/// Stands for no limit.
const ANY: [f64; 2] = [-1e9, 1e9];
/// A range of heights fades out over this share of itself, or of the terrain's range if that is less.
const HEIGHT_FADE: f64 = 0.04;

block!(Material {
    eye_across: Vec3,
    across_per_m: f32,
    eye_down: Vec3,
    down_per_m: f32,
    height_range_m: Vec2,
    slope_range_degrees: Vec2,
    height_fade_m: f32,
    normal_layer: i32,
    mask_layer: i32,
    green_up: f32,
});

impl Material {
    pub fn new(settings: &MaterialSettings, layout: &Layout, eye: DVec3, terrain_range_m: [f64; 2]) -> Self {
        let across_per_m = settings.size.recip();
        let down_per_m = across_per_m * layout.width_per_height;
        let height_range_m = settings.height.unwrap_or(ANY);
        let span = |[low, high]: [f64; 2]| high - low;
        // Level ground lies wholly within a range that starts at 0.
        let [least_slope, most_slope] = settings.slope.unwrap_or(ANY);
        let least_slope = if least_slope > 0.0 { least_slope } else { ANY[0] };
        let most_slope = if most_slope < 90.0 { most_slope } else { ANY[1] };
        Self {
            eye_across: (eye * across_per_m).fract_gl().as_vec3(),
            across_per_m: across_per_m as f32,
            eye_down: (eye * down_per_m).fract_gl().as_vec3(),
            down_per_m: down_per_m as f32,
            height_range_m: DVec2::from(height_range_m).as_vec2(),
            slope_range_degrees: DVec2::new(least_slope, most_slope).as_vec2(),
            height_fade_m: (HEIGHT_FADE * span(height_range_m).min(span(terrain_range_m))).max(1e-3) as f32,
            normal_layer: layout.normal_layer.map_or(-1, |layer| layer as i32),
            mask_layer: layout.mask_layer.map_or(-1, |layer| layer as i32),
            green_up: if settings.normal_convention == Some(NormalConvention::Directx) { -1.0 } else { 1.0 },
        }
    }
}
