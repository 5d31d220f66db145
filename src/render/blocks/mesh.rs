//! What stands on the ground, as the shaders of `shaders/meshes` read it.

use glam::{DMat3, DVec2, DVec3, DVec4, IVec2, UVec2, Vec2, Vec3};

use crate::constants::{
    LABEL_FIRST_MODEL, LATTICE_BITS, MAX_SCATTER_RULES, MOST_CASCADES, MOST_MESH_LODS, PLOT_SQUARES_ACROSS,
    TEXTURES_OF_A_MATERIAL,
};
use crate::plan;

/// Stands for no limit.
const ANY: [f64; 2] = [-1e9, 1e9];

block!(Cascade {
    to_column: [f32; 4],
    to_row: [f32; 4],
    to_depth: [f32; 4],
    size: Vec2,
    serves_m: Vec2,
    texel_m: f32,
    is_due: u32,
    padding: Vec2,
});

impl Cascade {
    /// `axes` has columns along its rows, down them, and towards the sun. `low` is its first corner along those, from
    /// the eye, and `texel_m` the size of a texel and the whole range of depths.
    pub fn new(axes: DMat3, low: DVec3, texel_m: DVec3, size: UVec2, serves_m: [f64; 2], is_due: bool) -> Self {
        let row = |axis: usize| axes.col(axis).extend(-low[axis]) / texel_m[axis];
        Self {
            to_column: row(0).as_vec4().into(),
            to_row: row(1).as_vec4().into(),
            // Casters lie from a quarter to three quarters, clear of the empty texel's 0 and of the near plane.
            to_depth: (row(2) / 2.0 + DVec4::W / 4.0).as_vec4().into(),
            size: size.as_vec2(),
            serves_m: DVec2::from(serves_m).as_vec2(),
            texel_m: texel_m.truncate().max_element() as f32,
            is_due: is_due.into(),
            padding: Vec2::ZERO,
        }
    }

    /// As `inCascade` in the shaders.
    #[cfg(test)]
    pub fn place_of(&self, position: Vec3) -> Vec3 {
        [self.to_column, self.to_row, self.to_depth].map(|row| position.extend(1.0).dot(row.into())).into()
    }

    pub fn is_due(&self) -> bool {
        self.is_due != 0
    }

    pub fn make_due(&mut self) {
        self.is_due = 1;
    }

    pub fn size(&self) -> UVec2 {
        self.size.as_uvec2()
    }
}

block!(ScatterRule {
    scales: Vec2,
    heights_m: Vec2,
    slopes_degrees: Vec2,
    rock_cover: Vec2,
    count_per_m2: f32,
    reach_m: f32,
    plot_bits: i32,
    tile_level: i32,
    first_shape: u32,
    shape_count: u32,
    mask_layer: i32,
    aligns: u32,
});

impl ScatterRule {
    /// Without heights of its own, it keeps over the `water_m`.
    pub fn new(rule: &plan::ScatterRule, root_shading_reach_m: f64, water_m: Option<f64>) -> Self {
        let pair = |pair: [f64; 2]| DVec2::from(pair).as_vec2();
        let dry_m = [water_m.filter(|_| rule.rock_cover.is_none()).unwrap_or(ANY[0]), ANY[1]];
        // Level ground lies wholly within a range that starts at 0.
        let [least_slope, most_slope] = rule.slopes_deg.unwrap_or(ANY);
        Self {
            scales: pair(rule.scales),
            heights_m: pair(rule.heights_m.unwrap_or(dry_m)),
            slopes_degrees: pair([if least_slope > 0.0 { least_slope } else { ANY[0] }, most_slope]),
            rock_cover: pair(rule.rock_cover.unwrap_or_default()),
            count_per_m2: rule.count_per_m2 as f32,
            reach_m: rule.reach_m(root_shading_reach_m) as f32,
            plot_bits: LATTICE_BITS as i32 - i32::from(rule.plot_level),
            tile_level: rule.tile_level.into(),
            first_shape: rule.shapes.start as u32,
            shape_count: rule.shapes.len() as u32,
            mask_layer: rule.mask.map_or(-1, |layer| layer as i32),
            aligns: rule.aligns.into(),
        }
    }
}

block!(MeshFrame {
    cascades: [Cascade; MOST_CASCADES as usize],
    rules: [ScatterRule; MAX_SCATTER_RULES as usize],
    scatter_cascade_count: i32,
    cascade_count: i32,
    plot_count: u32,
    shadow_map_side: f32,
});

impl MeshFrame {
    /// The first `scatter_cascade_count` of the cascades are those of what is scattered.
    pub fn new(
        cascades: &[Cascade],
        scatter_cascade_count: usize,
        shadow_map_side: u32,
        rules: impl Iterator<Item = ScatterRule>,
        plot_count: usize,
    ) -> Self {
        let mut frame = Self {
            scatter_cascade_count: scatter_cascade_count as i32,
            cascade_count: cascades.len() as i32,
            plot_count: plot_count as u32,
            shadow_map_side: shadow_map_side as f32,
            ..Self::default()
        };
        frame.cascades[..cascades.len()].copy_from_slice(cascades);
        frame.rules.iter_mut().zip(rules).for_each(|(place, rule)| *place = rule);
        frame
    }
}

block!(Plot { corner: IVec2, face: i32, rule: u32, first_instance: u32, places_a_square: u32 });

impl Plot {
    /// Their instances lie one after another, and after those of the models.
    pub fn all_of(meshes: &plan::MeshSelection, library: &plan::MeshLibrary) -> impl ExactSizeIterator<Item = Self> {
        let mut next_instance = meshes.models.len() as u32;
        meshes.plots.iter().map(move |plot| {
            let own = Self::new(plot, next_instance, library.scatters[plot.rule].places_a_square);
            next_instance = own.instances().end;
            own
        })
    }

    pub fn instances(&self) -> std::ops::Range<u32> {
        self.first_instance..self.first_instance + PLOT_SQUARES_ACROSS.pow(2) * self.places_a_square
    }

    fn new(plot: &plan::Plot, first_instance: u32, places_a_square: u32) -> Self {
        let corner = plot.node.xy() << (LATTICE_BITS - u32::from(plot.node.level));
        Self {
            corner: corner.as_ivec2(),
            face: plot.node.face.into(),
            rule: plot.rule as u32,
            first_instance,
            places_a_square,
        }
    }
}

block!(Instance { right: Vec3, shape: u32, up: Vec3, label: u32, front: Vec3, tone: f32, origin: Vec3, padding: f32 });

impl Instance {
    pub fn new(model: &plan::PlacedModel, eye: DVec3) -> Self {
        let axes = model.to_world.matrix3.as_mat3();
        Self {
            right: axes.x_axis,
            shape: model.shape as u32,
            up: axes.y_axis,
            label: LABEL_FIRST_MODEL + model.index as u32,
            front: axes.z_axis,
            tone: 1.0,
            origin: (model.to_world.translation - eye).as_vec3(),
            padding: 0.0,
        }
    }

    /// Its shape, its axes and its origin, unless its place is empty.
    #[cfg(test)]
    pub fn placed(&self) -> Option<(usize, glam::Mat3, Vec3)> {
        (self.label != 0)
            .then(|| (self.shape as usize, glam::Mat3::from_cols(self.right, self.up, self.front), self.origin))
    }
}

block!(MeshLod { centre: Vec3, radius: f32, first_triangle: u32, triangle_count: u32, next_error: f32, padding: u32 });

impl MeshLod {
    pub fn all_of(shape: &plan::MeshShape) -> [Self; MOST_MESH_LODS as usize] {
        let [low, high] = shape.bounds;
        std::array::from_fn(|index| {
            let triangles = shape.lods.get(index).map_or(0..0, |lod| lod.triangles.clone());
            Self {
                centre: low.midpoint(high),
                radius: low.distance(high) / 2.0,
                first_triangle: triangles.start,
                triangle_count: triangles.len() as u32,
                next_error: shape.lods.get(index + 1).map_or(f32::MAX, |next| next.error),
                padding: 0,
            }
        })
    }
}

block!(MeshTexture { transform: [f32; 4], offset: Vec2, layer: i32, choices: u32 });

block!(MeshMaterial {
    color: [f32; 4],
    emissive: Vec3,
    metal: f32,
    roughness: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    cutoff: f32,
    textures: [MeshTexture; TEXTURES_OF_A_MATERIAL as usize],
    is_unlit: u32,
    padding: Vec3,
});

impl MeshMaterial {
    pub fn new(material: &plan::MeshMaterial) -> Self {
        let texture = |texture: plan::MeshTexture| MeshTexture {
            transform: texture.transform.matrix2.to_cols_array(),
            offset: texture.transform.translation,
            layer: texture.picture as i32,
            choices: u32::from_le_bytes(
                [texture.wraps[0], texture.wraps[1], texture.uv_set, 0].map(|choice| choice as u8),
            ),
        };
        Self {
            color: material.color.into(),
            emissive: material.emissive,
            metal: material.metal,
            roughness: material.roughness,
            normal_scale: material.normal_scale,
            occlusion_strength: material.occlusion_strength,
            cutoff: material.cutoff.unwrap_or(0.0),
            textures: material
                .textures
                .map(|own| own.map_or(MeshTexture { layer: -1, ..MeshTexture::default() }, texture)),
            is_unlit: material.is_unlit.into(),
            padding: Vec3::ZERO,
        }
    }
}
