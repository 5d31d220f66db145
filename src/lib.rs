//! tharsis draws terrain and planets with CDLOD on hand-written Vulkan.
//!
//! The product is the `tharsis` command, and [`run`] is all that this library offers.
//! `docs/architecture.md` follows a frame and a tile through the modules.

#![deny(clippy::undocumented_unsafe_blocks)]

mod app;
mod cli;
mod constants;
mod engine;
mod formats;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod geo;
mod lod;
mod meshes;
mod plan;
mod render;
mod residency;
mod scene;
mod support;
mod terrain;
mod tools;
mod vectors;
mod vulkan;
mod world;

pub use cli::run;
