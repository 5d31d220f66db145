//! The push constants of `shaders/scenery/scenery.comp`.

use glam::{Vec2, Vec3};

use crate::plan::{FramePlan, Terrain};
use crate::render::RenderSettings;
use crate::render::look::{base_bottom_m, linear};

/// A map whose lowest ground is within this of the water's level has the sea's surface, and not its bed.
const LEAST_BED_DEPTH_M: f64 = 0.5;

block!(Scenery {
    water_color: Vec3,
    eye_over_water_m: f32,
    map_low: Vec2,
    map_high: Vec2,
    eye_over_bottom_m: f32,
    clarity_m: f32,
    has_bed: u32,
    is_endless: u32,
    water_radius_m: f32,
    eye_over_sphere_m: f32,
});

impl Scenery {
    pub fn new(settings: &RenderSettings, plan: &FramePlan, terrain: &Terrain) -> Self {
        let eye = plan.view.pose.position;
        let anchor = super::camera::anchor_coordinates(&terrain.shape, plan);
        let mut scenery = Self {
            map_low: -anchor.as_vec2(),
            map_high: (terrain.shape.extent_m() - anchor).as_vec2(),
            eye_over_bottom_m: (eye.z - base_bottom_m(&settings.view, settings.exaggeration, terrain).unwrap_or(0.0))
                as f32,
            ..Self::default()
        };
        if let Some(water) = &settings.water {
            scenery.water_color = linear(water.color.rgb());
            scenery.eye_over_water_m = (eye.z - water.level * plan.exaggeration) as f32;
            if let Some(body) = terrain.shape.body {
                let under_eye = terrain.shape.to_world(eye.with_z(water.level * plan.exaggeration));
                let radius_m = (under_eye * body.to_sphere()).length();
                scenery.water_radius_m = radius_m as f32;
                scenery.eye_over_sphere_m = ((plan.view.eye * body.to_sphere()).length() - radius_m) as f32;
            }
            scenery.clarity_m = water.clarity as f32;
            scenery.has_bed = (terrain.height_range_m[0] < water.level - LEAST_BED_DEPTH_M).into();
            scenery.is_endless = water.endless.into();
        }
        scenery
    }
}
