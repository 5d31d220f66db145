//! tharsis draws terrain and planets with CDLOD on hand-written Vulkan.
//!
//! The product is the `tharsis` command, and [`run`] is all that this library offers.
//! `docs/architecture.md` follows a frame and a tile through the modules.

#![deny(clippy::undocumented_unsafe_blocks)]

mod app;
mod cancel;
mod chart;
mod cli;
mod constants;
mod engine;
mod error;
mod export;
mod figure;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod geo;
mod import;
mod lod;
mod measure;
mod net;
mod output;
mod plan;
mod profile;
mod render;
mod scene;
mod secrets;
mod tiles;
mod vulkan;
mod world;
mod zones;

pub use cli::run;
