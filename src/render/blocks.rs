//! The blocks that shaders read. `shaders/frame.glsl` and `shaders/patch.glsl` say what each member means.

use bytemuck::{Pod, Zeroable};
use glam::{DVec2, IVec2, IVec3, Vec2, Vec3};

use crate::constants::RAMP_STOPS;
use crate::lod::{Patch, Planner};

/// Declares a block, and for the test lists each member's name, offset and size.
macro_rules! block {
    ($name:ident { $($member:ident: $kind:ty),* $(,)? }) => {
        #[repr(C)]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
        pub struct $name { $(pub $member: $kind,)* }

        #[cfg(test)]
        impl $name {
            const MEMBERS: &[(&str, usize)] = &[$((stringify!($member), std::mem::offset_of!($name, $member)),)*];
        }
    };
}

block!(TerrainPatchPushConstants { world_pos_size: [f32; 4], lod_morph_data: [f32; 4], terrain_params: [f32; 4] });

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
    padding: Vec3,
});

block!(Look {
    to_sun: Vec3,
    exposure: f32,
    rock_color: Vec3,
    aerial_perspective: f32,
    ramp: [[f32; 4]; RAMP_STOPS as usize],
    ramp_range_m: Vec2,
    contour_m: f32,
    graticule: f32,
    normal_strength: f32,
    detail: f32,
    highest_m: f32,
    grain: f32,
    rayleigh_scattering: Vec3,
    rayleigh_height_m: f32,
    aerosol_scattering: Vec3,
    aerosol_height_m: f32,
    aerosol_extinction: Vec3,
    air_radius_m: f32,
    aerosol_asymmetry: Vec3,
    air_depth_m: f32,
    ground_albedo: Vec3,
    eye_altitude_m: f32,
    sun_cos_radius: f32,
    coarsest_grain_bits: i32,
    padding: Vec2,
});

impl TerrainPatchPushConstants {
    pub fn new(planner: &Planner, patch: &Patch) -> Self {
        let (manifest, node) = (&planner.source.store.manifest, patch.node);
        let (root_size, world) = match planner.shape.radius_m() {
            None => (planner.shape.root_size_m(), planner.shape.extent_m()),
            Some(radius_m) => (DVec2::ONE, DVec2::new(radius_m, node.face.into())),
        };
        let corner = node.point(DVec2::ZERO).uv * root_size;
        let centre_m = f64::from(patch.bounds_m[0] + patch.bounds_m[1]) / 2.0 * planner.exaggeration;
        let band = &planner.ranges.bands[usize::from(patch.lod)];
        let zone_m = band.morph_finish_m() - band.morph_start_m;
        // The coarsest LOD has nothing to morph into.
        let morph = if planner.settings.morph && node.level > 0 {
            [band.morph_finish_m() / zone_m, 1.0 / zone_m]
        } else {
            [1.0, 0.0]
        };
        let highest_m = manifest.height_range_m[1] * planner.exaggeration;
        Self {
            world_pos_size: [corner.x, centre_m, corner.y, root_size.x * node.size_uv()].map(|lane| lane as f32),
            lod_morph_data: [patch.lod.into(), morph[0], morph[1], patch.quadrants.into()].map(|lane| lane as f32),
            terrain_params: [world.x, world.y, highest_m, manifest.size.max_element().into()].map(|lane| lane as f32),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use rspirv::dr::Operand;
    use rspirv::spirv::{Capability, Decoration, Op};

    use super::super::pipelines::BUILT_IN;
    use super::*;
    use crate::tiles::Page;

    /// Each struct with offsets, by name: its members' names in lower case, and their offsets.
    fn compiled_blocks(spirv: &[u8]) -> BTreeMap<String, Vec<(String, usize)>> {
        let module = rspirv::dr::load_bytes(spirv).unwrap();
        let name = |opcode, key: &[Operand]| {
            let named =
                module.debug_names.iter().find(|name| name.class.opcode == opcode && name.operands.starts_with(key));
            named.unwrap().operands[key.len()].unwrap_literal_string().to_owned()
        };
        let mut blocks = BTreeMap::<_, Vec<_>>::new();
        for annotation in &module.annotations {
            if let [_, _, Operand::Decoration(Decoration::Offset), Operand::LiteralBit32(offset)] =
                annotation.operands[..]
            {
                let member = name(Op::MemberName, &annotation.operands[..2]).to_lowercase();
                blocks.entry(name(Op::Name, &annotation.operands[..1])).or_default().push((member, offset as usize));
            }
        }
        blocks
    }

    #[test]
    fn every_member_of_every_block_lies_where_the_shaders_read_it() {
        use std::mem::offset_of;
        let page = [
            ("x_face", offset_of!(Page, x_face)),
            ("y_level", offset_of!(Page, y_level)),
            ("slots", offset_of!(Page, slots)),
            ("corner_weights", offset_of!(Page, corner_weights)),
        ];
        let host = BTreeMap::from([
            ("Camera", Camera::MEMBERS),
            ("Look", Look::MEMBERS),
            ("Page", &page),
            ("PageTable", &[("pages", 0)]),
            ("TerrainPatchPushConstants", TerrainPatchPushConstants::MEMBERS),
        ]);
        let mut checked = std::collections::BTreeSet::new();
        for (shader, spirv) in BUILT_IN {
            for (block, members) in compiled_blocks(spirv) {
                let expected = host[block.as_str()].iter().filter(|(name, _)| *name != "padding");
                assert_eq!(
                    members,
                    expected.map(|(name, offset)| (name.replace('_', ""), *offset)).collect::<Vec<_>>(),
                    "{block} in {shader}"
                );
                checked.insert(block);
            }
        }
        assert!(checked.iter().eq(host.keys()));
        assert_eq!(size_of::<TerrainPatchPushConstants>(), 48);
    }

    #[test]
    fn no_shader_needs_64_bit_numbers() {
        for (shader, spirv) in BUILT_IN {
            let capabilities = rspirv::dr::load_bytes(spirv).unwrap().capabilities;
            assert!(
                capabilities.iter().all(|needed| needed.operands[0].unwrap_capability() == Capability::Shader),
                "{shader}"
            );
        }
    }
}
