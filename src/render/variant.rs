//! What a scene's settings come to, as far as the passes and their pipelines depend on them.

use super::reflectance::reflectance_of;
use crate::constants::*;
use crate::geo::{Body, Shape, WorldShape};
use crate::plan::{LayerLook, Terrain};
use crate::render::RenderSettings;
use crate::scene::{Antialiasing, RangeRule, Rasterizer, Reflectance, Shading, Style, ViewMode};
use crate::vulkan::Adapter;

/// GPUs whose rasteriser is a small part of the chip, and on which `gpu.reuse_depth` and `gpu.cull_triangles` measured faster.
/// Others clear depth and drop small triangles for nearly nothing, and reuse may defeat their hierarchical depth tests.
const SMALL_RASTERISERS: [&str; 2] = ["NVIDIA H100", "NVIDIA H200"];

/// The margin in `terrain/cull.comp` allows for a rasteriser that snaps vertices this finely.
const SUBPIXEL_BITS_TO_CULL: u32 = 8;

/// When it changes, the passes are made anew.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Variant {
    /// Specialisation constants, by their id.
    pub constants: [u32; SPECIALISATION_COUNT],
    pub has_skirts: bool,
    pub rasterizer: Rasterizer,
    pub is_forward: bool,
    /// Whether shading gives light, which needs resolving, rather than a debug view's final colours.
    pub is_hdr: bool,
    pub has_shadows: bool,
    /// Whether tiles keep their shadows and occlusion from frame to frame.
    pub keeps_light: bool,
    pub has_air: bool,
    pub has_bounce: bool,
    pub is_physical: bool,
    /// Models, scatters or rocks.
    pub has_meshes: bool,
    pub has_user_meshes: bool,
    /// Water or a base.
    pub has_scenery: bool,
    pub is_antialiased: bool,
    pub shows_overdraw: bool,
    pub reuses_depth: bool,
    pub culls_back_faces: bool,
    pub culls_triangles: bool,
}

impl Variant {
    pub fn new(
        settings: &RenderSettings,
        terrain: &Terrain,
        layers: &[LayerLook],
        has_air: bool,
        adapter: &Adapter,
    ) -> Self {
        let view = &settings.view;
        let shape = &terrain.shape;
        let is_shaded = view.mode == ViewMode::Shaded;
        let has_shadows = view.shadows && view.is_lit() && is_shaded;
        let has_bounce = has_shadows && !has_air && view.bounce == Some(true);
        let has_things = settings.has_user_meshes || view.rocks && terrain.detail > 0.0;
        let has_meshes = has_things && matches!(view.mode, ViewMode::Shaded | ViewMode::Lambert);
        let is_natural = terrain.body() == Body::Earth && !view.style.has_scale();
        let has_base = view.base && !shape.is_globe();
        let has_scenery = is_shaded && (has_base || settings.water.is_some());
        // Lavapipe can drop a sliver as back-facing that, snapped to its subpixel grid, covers a pixel.
        let culls_back_faces = settings.gpu.cull_back_faces.unwrap_or(!adapter.is_software());
        let mut constants = [0; SPECIALISATION_COUNT];
        let mut set = |id: u32, value: u32| constants[id as usize] = value;
        set(SHAPE_ID, shape_number(shape));
        set(FLATTENING_STEPS_ID, shape.body.map_or(0, flattening_steps));
        set(IS_PLANETOCENTRIC_ID, u32::from(shape.is_globe() && shape.body.is_some_and(|body| body.is_planetocentric)));
        set(MAP_DEGREE_ID, shape.map.as_ref().map_or(0, |map| map.degree as u32));
        set(MAP_NEWTON_STEPS_ID, shape.map.as_ref().map_or(0, |map| map.newton_steps()));
        set(MODE_ID, mode_number(view.mode));
        set(STYLE_ID, style_number(view.style));
        set(DISTANCE_RULE_ID, u32::from(settings.lod.ranges == RangeRule::Distance));
        set(CULLS_BACK_FACES_ID, u32::from(culls_back_faces));
        set(HAS_SKIRTS_ID, u32::from(settings.lod.skirts));
        set(HAS_AIR_ID, u32::from(has_air));
        set(HAS_SHADOWS_ID, u32::from(has_shadows));
        set(HAS_GRAIN_ID, u32::from(settings.grain > 0.0 && view.is_lit()));
        set(HAS_DETAIL_ID, u32::from(terrain.detail > 0.0));
        set(HAS_CONTOURS_ID, u32::from(view.contours > 0.0));
        set(HAS_GRATICULE_ID, u32::from(view.graticule > 0.0));
        set(LAYER_COUNT_ID, layers.len() as u32);
        set(HAS_UNLIT_LAYERS_ID, u32::from(layers.iter().any(|layer| !layer.is_lit)));
        set(HAS_OCCLUSION_ID, u32::from(view.occlusion));
        set(HAS_COMPUTED_MATERIALS_ID, u32::from(view.materials && terrain.body() == Body::Earth));
        set(MATERIAL_COUNT_ID, if view.materials { settings.material.len() as u32 } else { 0 });
        set(HAS_VOIDS_ID, u32::from(terrain.has_voids));
        set(SHOWS_VOIDS_ID, u32::from(view.no_data && terrain.has_voids));
        set(HAS_WATER_ID, u32::from(settings.water.is_some()));
        set(HAS_BASE_ID, u32::from(has_base));
        set(HAS_BACKGROUND_ID, u32::from(view.background.is_some()));
        set(IS_LIT_ID, u32::from(view.is_lit()));
        set(HAS_STARS_ID, u32::from(view.stars && view.is_lit() && (has_air || terrain.known_body().is_some())));
        set(HAS_MESHES_ID, u32::from(has_meshes));
        set(HAS_USER_MESHES_ID, u32::from(settings.has_user_meshes));
        set(HAS_SNOW_LINE_ID, u32::from(is_natural && view.ramp.is_none()));
        set(HAS_CRESTS_ID, u32::from(terrain.has_crests));
        set(REFLECTANCE_ID, reflectance_number(reflectance_of(view, terrain.body())));
        set(HAS_BOUNCE_ID, u32::from(has_bounce));
        set(IS_PHYSICAL_ID, u32::from(settings.is_physical));
        set(IS_LUNAR_ID, u32::from(terrain.body() == Body::Moon));

        let shows_patches = matches!(
            view.mode,
            ViewMode::Wireframe | ViewMode::Lod | ViewMode::Morph | ViewMode::Quadrants | ViewMode::Triangles
        );
        let is_forward = shows_patches || settings.gpu.shading == Shading::Forward;
        let gpu_name = &adapter.summary().name;
        let has_small_rasteriser = SMALL_RASTERISERS.iter().any(|model| gpu_name.contains(model));
        let can_cull = adapter.limits().sub_pixel_precision_bits >= SUBPIXEL_BITS_TO_CULL;
        // The forward path finds the sky by its cleared depth, and scenery reaches past the terrain's band of depths.
        let needs_clear = is_forward || has_scenery;
        Self {
            constants,
            has_skirts: settings.lod.skirts,
            rasterizer: if is_forward { Rasterizer::Hardware } else { settings.gpu.rasterizer },
            is_forward,
            is_hdr: is_shaded,
            has_shadows,
            keeps_light: has_shadows && settings.gpu.keep_light != Some(false),
            has_air,
            has_bounce,
            is_physical: settings.is_physical,
            has_meshes,
            has_user_meshes: settings.has_user_meshes,
            has_scenery,
            is_antialiased: view.antialiasing() == Antialiasing::Temporal,
            shows_overdraw: view.mode == ViewMode::Overdraw,
            reuses_depth: settings.gpu.reuse_depth.unwrap_or(has_small_rasteriser) && !needs_clear,
            culls_triangles: settings.gpu.cull_triangles.unwrap_or(has_small_rasteriser) && can_cull,
            culls_back_faces,
        }
    }

    pub fn has_stars(&self) -> bool {
        self.constants[HAS_STARS_ID as usize] != 0
    }

    pub fn measures_through_space(&self) -> bool {
        self.constants[DISTANCE_RULE_ID as usize] != 0
    }
}

/// How often a shader must refine a normal to have it to a part in a million. Each time gains the eccentricity's square.
fn flattening_steps(body: crate::geo::Ellipsoid) -> u32 {
    if body.flattening == 0.0 { 0 } else { 1e-6f64.log(body.eccentricity_squared()).clamp(1.0, 32.0) as u32 }
}

fn shape_number(shape: &WorldShape) -> u32 {
    match shape.faces {
        Shape::Plane { .. } if shape.map.is_some() => MAP,
        Shape::Plane { .. } => PLANE,
        Shape::Cube { .. } => CUBE,
        Shape::Equirectangular { .. } => EQUIRECTANGULAR,
    }
}

fn mode_number(mode: ViewMode) -> u32 {
    match mode {
        ViewMode::Shaded => MODE_SHADED,
        ViewMode::Lambert => MODE_LAMBERT,
        ViewMode::Wireframe => MODE_WIREFRAME,
        ViewMode::Lod => MODE_LOD,
        ViewMode::Morph => MODE_MORPH,
        ViewMode::Quadrants => MODE_QUADRANTS,
        ViewMode::Tiles => MODE_TILES,
        ViewMode::Normals => MODE_NORMALS,
        ViewMode::Bounds => MODE_BOUNDS,
        ViewMode::Error => MODE_ERROR,
        ViewMode::Triangles => MODE_TRIANGLES,
        ViewMode::Overdraw => MODE_OVERDRAW,
    }
}

fn reflectance_number(reflectance: Reflectance) -> u32 {
    match reflectance {
        Reflectance::Lambert => LAMBERT,
        Reflectance::LommelSeeliger => LOMMEL_SEELIGER,
        Reflectance::Hapke => HAPKE,
    }
}

fn style_number(style: Style) -> u32 {
    match style {
        Style::Imagery => STYLE_IMAGERY,
        Style::Natural => STYLE_NATURAL,
        Style::Height => STYLE_HEIGHT,
        Style::Slope => STYLE_SLOPE,
    }
}
