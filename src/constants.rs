//! The one home of the numbers that Rust and GLSL share. Shaders get each of them as a macro.

/// Declares constants, and lists them with their names as `$list`.
macro_rules! shared {
    ($list:ident { $($(#[$doc:meta])* $name:ident = $value:expr;)* }) => {
        $($(#[$doc])* pub const $name: u32 = $value;)*
        const $list: &[(&str, u32)] = &[$((stringify!($name), $name)),*];
    };
}

/// As `shared!`, with values that count from 0.
macro_rules! numbered {
    ($list:ident { $($name:ident),* $(,)? }) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms, reason = "it only does the counting")]
        enum $list { $($name,)* }
        shared!($list { $($name = $list::$name as u32;)* });
    };
}

shared!(SIZES {
    /// A face is 2^30 lattice steps wide: 5 mm on Mars, and any difference fits an `i32`.
    LATTICE_BITS = 30;
    /// A tile is 2^8 cells wide.
    TILE_BITS = 8;
    /// Samples kept beyond each edge of a tile: what cubic subdivision needs to give its children the same.
    TILE_APRON = 2;
    TILE_SAMPLES = (1 << TILE_BITS) + 1 + 2 * TILE_APRON;
    /// Tiles that are read without mip levels lie in a column of so many in each layer of their array. GPUs pad a layer
    /// to a round size, which for one tile would add a half.
    TILES_IN_A_LAYER = 8;
    /// The sun's azimuth may drift this far before the edge of a kept shadow is seen to lag. It was chosen by eye.
    UNSEEN_DRIFT_MILLIRADIANS = 22;
    /// A tile's light has a texel for each sample, and its far horizon one for every second. Neither has an apron.
    LIGHT_SAMPLES = (1 << TILE_BITS) + 1;
    FAR_HORIZON_SAMPLES = (1 << (TILE_BITS - 1)) + 1;
    /// A crest stands the square of its byte, over this, in cells above its sample.
    CREST_CODES_SQUARED_A_CELL = 256;
    /// Of a workgroup that has one invocation for each pixel. With fewer, starting them is what takes the time.
    WORKGROUP_WIDTH = 8;
    WORKGROUP_HEIGHT = 16;
    /// A tile's pyramid of peaks has 2^5 squares across at its finest.
    PEAK_BITS = 5;
    /// The volume of noise repeats after so many cubes, and holds numbers up to this size.
    NOISE_CUBES = 16;
    NOISE_RANGE = 2;
    RAMP_STOPS = 8;
    /// As many as fit the least uniform buffer that Vulkan promises.
    MAX_LAYERS = 64;
    COLORMAP_STOPS = 32;
    MAX_MATERIALS = 16;
    MAX_VECTORS = 64;
    MAX_SCATTERS = 16;
    MAX_PARAMS = 64;
    MAX_USER_PASSES = 8;
    /// With these, the shading has as many bindings as every GPU can push.
    MAX_USER_TEXTURES = 4;
    /// Stars are sorted into so many cells of the sky.
    STAR_ROWS = 128;
    STAR_COLUMNS = 2 * STAR_ROWS;
    /// Of a workgroup that draws vectors' lines and points.
    STROKE_INVOCATIONS = 64;
    /// Bounced light is gathered once for so many pixels each way.
    BOUNCE_TEXEL_PX = 4;
    /// Antialiasing averages this many frames.
    HISTORY_FRAMES = 8;
    /// In a tile of invented cover, the byte between sand at 0 and rock at 255.
    COVER_SOIL = 128;
    /// The slope at the end of the slope ramp.
    STEEPEST_SHOWN_DEGREES = 45;
    TRANSMITTANCE_WIDTH = 256;
    TRANSMITTANCE_HEIGHT = 64;
    SCATTERING_SIDE = 32;
    /// Of the tables of the air as the eye sees it: columns round the sky, rows up it, and steps along each ray.
    AIR_VIEW_COLUMNS = 128;
    AIR_VIEW_ROWS = 128;
    AIR_VIEW_STEPS = 16;
    AIR_RAYS_A_WORKGROUP = 8;
});

shared!(PAGE_TABLE {
    /// Twice the most tiles that can be resident, so probe sequences stay short.
    PAGE_TABLE_BITS = 12;
    /// Odd multipliers that scatter a page's two keys. The top bits of their sum are the hash.
    PAGE_HASH_X = 0x9E37_79B1;
    PAGE_HASH_Y = 0x7FEB_352D;
    /// In a key, the face or the level lies above this many bits of x or y.
    PAGE_KEY_SHIFT = 24;
    /// The weight of a tile that hides its parent everywhere.
    OPAQUE_WEIGHT = 256;
    /// The colour slot of a tile that has no colour.
    NO_SLOT = 0xFFFF;
});

shared!(GRID {
    /// The quadrant mask of a patch that is drawn whole.
    ALL_QUADRANTS = 0xF;
    /// A vertex's index is its column, then its row, in this many bits each, and then its role.
    GRID_INDEX_BITS = 7;
    ROLE_GROUND = 0;
    ROLE_SKIRT_TOP = 1;
    ROLE_SKIRT_BOTTOM = 2;
});

shared!(RASTERISER {
    /// A workgroup of the compute rasteriser takes this many cells each way, and has an invocation for each triangle.
    BLOCK_CELLS = 8;
    RASTER_INVOCATIONS = 2 * BLOCK_CELLS * BLOCK_CELLS;
    /// The 25 vertices of a square this wide fit one batch of the hardware's vertex shader.
    SQUARE_CELLS = 4;
    /// Of one entry in the list of those pieces, and of the counts before it.
    PIECE_BYTES = 48;
    PIECE_COUNT_BYTES = 16;
});

shared!(MESHES {
    /// A job is up to 2^this triangles of one instance, and a team of as many invocations draws it.
    JOB_BITS = 4;
    /// A frame's jobs are counted for so many choices of LODs: with the usual error, twice that, and so on.
    COARSENING_COUNT = 8;
    /// While a cascade is kept, a caster's depth changes by under this share of its distance.
    KEPT_DEPTH_PERCENT = 5;
    /// A plot is cut into so many squares each way. A workgroup takes each, with an invocation for each of its places.
    PLOT_SQUARES_ACROSS = 4;
    SQUARE_PLACES = 128;
    PLOT_PLACES = PLOT_SQUARES_ACROSS * PLOT_SQUARES_ACROSS * SQUARE_PLACES;
    /// Those of the scene, and one for each size of rock.
    MAX_SCATTER_RULES = MAX_SCATTERS + 10;
    /// Each shape has this many entries in the table of LODs.
    MOST_MESH_LODS = 8;
    /// For what is scattered, and then for the models.
    MOST_SCATTER_CASCADES = 7;
    MOST_CASCADES = MOST_SCATTER_CASCADES + 4;
    /// What is scattered casts its shadow no farther than this many times its size.
    SHADOW_REACH_SIZES = 8;
    /// Each invocation that clears a cascade takes this many rows.
    CLEARED_ROWS = 8;
    /// Beside a triangle's material.
    DOUBLE_SIDED_BIT = 1 << 30;
    CUT_OUT_BIT = 1 << 29;
    /// What a pixel shows. An instance has one of the last three, and an empty place has none.
    LABEL_SKY = 0;
    LABEL_GROUND = 1;
    LABEL_WATER = 2;
    LABEL_ROCK = 3;
    LABEL_SCATTERED = 4;
    LABEL_VOID = 5;
    LABEL_FIRST_MODEL = 100;
    /// The size of an `Instance`, and of the counts before the jobs.
    INSTANCE_BYTES = 64;
    JOB_COUNT_BYTES = 4 * (4 + 2 * COARSENING_COUNT);
});

numbered!(TEXTURE_USES {
    BASE_COLOR_TEXTURE,
    METAL_ROUGHNESS_TEXTURE,
    NORMAL_TEXTURE,
    OCCLUSION_TEXTURE,
    EMISSIVE_TEXTURE,
    TEXTURES_OF_A_MATERIAL
});

numbered!(WRAPS { WRAP_REPEAT, WRAP_CLAMP, WRAP_MIRROR });

numbered!(BINDINGS {
    CAMERA_BINDING,
    LOOK_BINDING,
    PAGE_TABLE_BINDING,
    HEIGHT_TILES_BINDING,
    COLOR_TILES_BINDING,
    PEAK_TILES_BINDING,
    LAYERS_BINDING,
    LAYER_TILES_BINDING,
    LAYER_SLOTS_BINDING,
    COVER_TILES_BINDING,
    CREST_TILES_BINDING,
    LIGHT_TILES_BINDING,
    LIGHT_TABLE_BINDING,
    LIGHT_JOBS_BINDING,
    LIGHT_TARGET_BINDING,
    FAR_HORIZONS_BINDING,
    MATERIALS_BINDING,
    MATERIAL_COLORS_BINDING,
    MATERIAL_NORMALS_BINDING,
    MATERIAL_MASKS_BINDING,
    TRANSMITTANCE_BINDING,
    SCATTERING_BINDING,
    STARS_BINDING,
    NOISE_BINDING,
    MESH_FRAME_BINDING,
    MESH_SHADOWS_BINDING,
    MESH_VERTICES_BINDING,
    MESH_TRIANGLES_BINDING,
    MESH_LODS_BINDING,
    MESH_MATERIALS_BINDING,
    MESH_TEXTURES_BINDING,
    PLOTS_BINDING,
    MODELS_BINDING,
    INSTANCES_BINDING,
    JOBS_BINDING,
    MESH_TARGET_BINDING,
    MESH_TAGS_BINDING,
    MESH_QUADS_BINDING,
    DEPTH_BINDING,
    PATCHES_BINDING,
    DRAW_COMMANDS_BINDING,
    VISIBLE_INDICES_BINDING,
    PIECES_BINDING,
    SKY_VIEW_BINDING,
    AERIAL_PERSPECTIVE_BINDING,
    RADIANCE_BINDING,
    SCENERY_DEPTH_BINDING,
    PICTURE_BINDING,
    REPROJECTION_BINDING,
    HISTORY_BINDING,
    ANTIALIASED_BINDING,
    OVERDRAW_BINDING,
    BOUNCE_BINDING,
    TRUTH_BINDING,
    VECTOR_STYLES_BINDING,
    VECTOR_VERTICES_BINDING,
    FILL_NODES_BINDING,
    FILL_EDGES_BINDING,
    INK_BINDING,
    FONT_ATLAS_BINDING,
    QUESTIONS_BINDING,
    BEFORE_BINDING,
    PARAMS_BINDING,
    // The others follow it.
    FIRST_USER_TEXTURE_BINDING,
});

numbered!(SPECIALISATION_IDS {
    SHAPE_ID,
    FLATTENING_STEPS_ID,
    IS_PLANETOCENTRIC_ID,
    MAP_DEGREE_ID,
    MAP_NEWTON_STEPS_ID,
    MODE_ID,
    STYLE_ID,
    DISTANCE_RULE_ID,
    CULLS_BACK_FACES_ID,
    HAS_SKIRTS_ID,
    HAS_AIR_ID,
    HAS_SHADOWS_ID,
    HAS_GRAIN_ID,
    HAS_DETAIL_ID,
    HAS_CONTOURS_ID,
    HAS_GRATICULE_ID,
    LAYER_COUNT_ID,
    HAS_UNLIT_LAYERS_ID,
    HAS_OCCLUSION_ID,
    HAS_COMPUTED_MATERIALS_ID,
    MATERIAL_COUNT_ID,
    HAS_VOIDS_ID,
    SHOWS_VOIDS_ID,
    HAS_WATER_ID,
    HAS_BASE_ID,
    HAS_BACKGROUND_ID,
    IS_LIT_ID,
    HAS_STARS_ID,
    IS_LEAN_ID,
    HAS_MESHES_ID,
    HAS_USER_MESHES_ID,
    HAS_SNOW_LINE_ID,
    IS_LUNAR_ID,
    HAS_CRESTS_ID,
    REFLECTANCE_ID,
    HAS_BOUNCE_ID,
    IS_PHYSICAL_ID,
});

numbered!(REFLECTANCES { LAMBERT, LOMMEL_SEELIGER, HAPKE });

numbered!(BLENDS { BLEND_NORMAL, BLEND_MULTIPLY, BLEND_LUMINOSITY });

numbered!(VERTEX_ROLES { VERTEX_ENDS, VERTEX_JOINS_NEXT, VERTEX_DOT });

numbered!(SHAPES { PLANE, CUBE, EQUIRECTANGULAR, MAP });

numbered!(MODES {
    MODE_SHADED,
    MODE_LAMBERT,
    MODE_WIREFRAME,
    MODE_LOD,
    MODE_MORPH,
    MODE_QUADRANTS,
    MODE_TILES,
    MODE_NORMALS,
    MODE_BOUNDS,
    MODE_ERROR,
    MODE_TRIANGLES,
    MODE_OVERDRAW,
});

shared!(DEBUG_VIEWS {
    /// Colours are 0xRRGGBB. These are the classes of the views that measure: four cool ones, then three hot ones.
    CLASS_COLOR_0 = 0x2F_4B_A8;
    CLASS_COLOR_1 = 0x3F_8F_D8;
    CLASS_COLOR_2 = 0x6F_D0_D0;
    CLASS_COLOR_3 = 0xB8_E8_A8;
    CLASS_COLOR_4 = 0xFF_DC_3C;
    CLASS_COLOR_5 = 0xFF_88_28;
    CLASS_COLOR_6 = 0xE0_20_38;
    /// The classes that end at an error of one pixel, and at an area of one pixel.
    ERROR_CLASS_UP_TO_ONE_PIXEL = 3;
    TRIANGLE_CLASS_UP_TO_ONE_PIXEL = 5;
    UNMORPHED_COLOR = 0x26_59_E6;
    MORPHED_COLOR = 0xFF_8C_1A;
    WHOLE_PATCH_COLOR = 0x99_99_99;
    SOUTH_WEST_COLOR = 0xF2_59_5A;
    SOUTH_EAST_COLOR = 0x8D_34_E5;
    NORTH_WEST_COLOR = 0x26_BE_C0;
    NORTH_EAST_COLOR = 0x89_E6_35;
});

numbered!(STYLES { STYLE_IMAGERY, STYLE_NATURAL, STYLE_HEIGHT, STYLE_SLOPE });

/// The cells along a patch that `lod.grid` may ask for.
pub const GRID_CELLS: [u32; 3] = [16, 32, 64];

pub const SPECIALISATION_COUNT: usize = SPECIALISATION_IDS.len();

/// Every constant above, with its name.
#[allow(dead_code, reason = "read where shaders are compiled")]
pub fn shader_macros() -> Vec<(&'static str, u32)> {
    let numbering =
        [BINDINGS, SPECIALISATION_IDS, BLENDS, VERTEX_ROLES, SHAPES, MODES, STYLES, TEXTURE_USES, WRAPS, REFLECTANCES]
            .concat();
    [SIZES, PAGE_TABLE, GRID, RASTERISER, MESHES, DEBUG_VIEWS, &numbering].concat()
}
