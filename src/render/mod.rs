//! The passes of a frame. Read `frame.rs` first.

mod atmosphere;
mod blocks;
mod camera_block;
mod depth_band;
mod engine;
mod frame;
#[cfg(feature = "shader-reload")]
mod glsl;
mod grid;
pub mod look;
mod overlay;
mod pipelines;
mod renderer;
mod targets;
mod tile_textures;

pub use engine::{Engine, FrameStats};
pub use frame::Destination;
pub use overlay::Overlay;
pub use targets::Picture;
