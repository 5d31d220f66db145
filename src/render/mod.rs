//! From a [`FramePlan`](crate::plan::FramePlan) to commands. Read `passes/mod.rs` first: it is the frame, top to bottom.

mod air;
mod blocks;
mod depth_band;
mod frame;
mod glsl;
mod grid;
mod light_cache;
pub mod look;
mod materials;
mod meshes;
mod overlay;
mod passes;
mod picture;
mod renderer;
mod shader_sources;
mod shaders;
mod stars;
mod target;
mod tile_array;
mod variant;

pub use overlay::Overlay;
pub use passes::{Destination, PASS_NAMES, jitter_px};
pub use picture::{Distances, Picture, Readback, unmultiplied};
#[cfg(test)]
pub use renderer::tests::Question;
pub use renderer::{History, Recorded, Renderer};
pub use shader_sources::BUILT_IN_SOURCES;
pub use shaders::Shaders;
