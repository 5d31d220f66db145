//! The one home of the numbers that Rust and GLSL share. `build.rs` defines each as a GLSL macro.

macro_rules! shared {
    ($($(#[$doc:meta])* $name:ident = $value:expr;)*) => {
        $($(#[$doc])* pub const $name: u32 = $value;)*
        #[allow(dead_code, reason = "read where shaders are compiled")]
        pub const SHADER_MACROS: &[(&str, u32)] = &[$((stringify!($name), $name)),*];
    };
}

shared! {
    /// A face is 2^30 lattice steps wide: 5 mm on Mars, and any difference fits an `i32`.
    LATTICE_BITS = 30;
    /// A tile is 2^8 cells wide.
    TILE_BITS = 8;
    /// Samples kept beyond each edge of a tile: what cubic subdivision needs to give its children the same.
    TILE_APRON = 2;
    TILE_SAMPLES = (1 << TILE_BITS) + 1 + 2 * TILE_APRON;
    /// Twice the most tiles that can be resident, so probe sequences stay short.
    PAGE_TABLE_BITS = 12;
    /// The colour slot of a tile that has no colour.
    NO_SLOT = 0xFFFF;
    /// Side of a compute workgroup, in pixels.
    WORKGROUP_SIDE = 8;
    RAMP_STOPS = 8;
    TRANSMITTANCE_WIDTH = 256;
    TRANSMITTANCE_HEIGHT = 64;
    SCATTERING_SIDE = 32;
}
