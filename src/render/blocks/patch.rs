//! The 48 bytes that each quadrant draw pushes.

use glam::DVec2;

use crate::plan::{FramePlan, MorphZone, Patch, Terrain};

block!(TerrainPatchPushConstants { world_pos_size: [f32; 4], lod_morph_data: [f32; 4], terrain_params: [f32; 4] });

block!(DrawnQuadrant { constants: TerrainPatchPushConstants, quadrant: u32, draw: u32, padding: [u32; 2] });

impl DrawnQuadrant {
    pub fn new(constants: TerrainPatchPushConstants, quadrant: u32, draw: u32) -> Self {
        Self { constants, quadrant, draw, padding: [0; 2] }
    }
}

impl TerrainPatchPushConstants {
    pub fn new(patch: &Patch, plan: &FramePlan, terrain: &Terrain) -> Self {
        let shape = &terrain.shape;
        let node = patch.node;
        // A plane is measured in metres, and a globe's face from 0 to 1.
        let root_size = if shape.is_globe() { DVec2::ONE } else { shape.root_size_m() };
        let corner = node.point(DVec2::ZERO).uv * root_size;
        let size = root_size.x * node.size_uv();
        let centre_m = f64::from(patch.bounds_m[0] + patch.bounds_m[1]) / 2.0 * plan.exaggeration;
        let [finish_share, per_metre] = match plan.selection.morph_zones[usize::from(patch.lod)] {
            Some(MorphZone { start_m, finish_m }) => [finish_m / (finish_m - start_m), 1.0 / (finish_m - start_m)],
            None => [1.0, 0.0],
        };
        let world = match shape.radius_m() {
            Some(radius_m) => DVec2::new(radius_m, node.face.into()),
            None => shape.extent_m(),
        };
        let highest_m = terrain.height_range_m[1] * plan.exaggeration;
        Self {
            world_pos_size: [corner.x as f32, centre_m as f32, corner.y as f32, size as f32],
            lod_morph_data: [patch.lod.into(), finish_share as f32, per_metre as f32, patch.quadrants.into()],
            terrain_params: [world.x as f32, world.y as f32, highest_m as f32, terrain.size.max_element() as f32],
        }
    }
}
