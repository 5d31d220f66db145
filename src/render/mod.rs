//! From a [`FramePlan`](crate::plan::FramePlan) to commands. Read `passes/mod.rs` first: it is the frame, top to bottom.

mod air;
mod blocks;
mod depth_band;
mod frame;
#[cfg(feature = "shader-compiler")]
mod glsl;
mod grid;
mod host_table;
mod light_cache;
pub mod look;
mod materials;
mod meshes;
mod noise;
mod overlay;
mod passes;
mod picture;
#[cfg_attr(not(feature = "shader-compiler"), path = "without_compiler.rs")]
mod recompile;
mod reflectance;
mod renderer;
mod settings;
#[cfg(feature = "shader-compiler")]
mod shader_sources;
mod shaders;
mod stars;
mod target;
mod tile_array;
#[cfg(feature = "shader-compiler")]
pub mod user_glsl;
mod user_inputs;
mod variant;

pub use overlay::Overlay;
pub use passes::{Destination, HostOutput, PASS_NAMES, PassTimer, pass_timers};
pub use picture::{Distances, Picture, Readback, unmultiplied};
pub use reflectance::reflectance_of;
#[cfg(test)]
pub use renderer::tests::Question;
pub use renderer::{History, Recorded, Renderer};
pub use settings::RenderSettings;
#[cfg(feature = "shader-compiler")]
pub use shader_sources::BUILT_IN_SOURCES;
pub use shaders::Shaders;
#[cfg(test)]
pub use shaders::built_in;
