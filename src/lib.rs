//! tharsis draws terrain and planets with CDLOD on hand-written Vulkan.
//!
//! It has four levels, and each can be used without the next. `docs/library.md` is their manual.
//!
//! | level | gives | needs |
//! | --- | --- | --- |
//! | [`Terrain`] | heights, normals and rays, from any thread | no GPU |
//! | [`Planner`] | a [`Plan`] for a [`Camera`] | no GPU |
//! | [`Renderer`] | that plan in your command buffer and images | your Vulkan device |
//! | [`Offscreen`] | a [`Picture`] for a camera | a Vulkan driver |
//!
//! ```no_run
//! use tharsis::{Camera, Channel, Offscreen, Settings, Terrain};
//!
//! let mars = Terrain::open("builtin:mars", &Settings::new())?;
//! let camera = Camera::new().set("place", "Olympus").size([640, 360]);
//! Offscreen::new(&mars)?.render(&camera, &[Channel::Color])?.save_png("olympus.png")?;
//! # Ok::<(), tharsis::Error>(())
//! ```

#![deny(clippy::undocumented_unsafe_blocks)]
#![cfg_attr(not(fuzzing), warn(missing_docs))]
#![cfg_attr(
    not(feature = "cli"),
    allow(dead_code, unused_imports, reason = "much below has only the command for a user")
)]

#[cfg(feature = "cli")]
mod app;
#[cfg(feature = "cli")]
mod cli;
mod constants;
mod engine;
mod formats;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzzing;
mod geo;
mod library;
mod lod;
mod meshes;
mod plan;
#[cfg(feature = "python")]
mod python;
mod render;
mod residency;
mod scene;
mod support;
mod terrain;
mod tools;
mod vectors;
mod vulkan;
mod world;

/// The version of ash whose types [`Renderer`] takes.
pub use ash;

#[cfg(feature = "cli")]
pub use cli::run;
pub use library::{
    Camera, Error, Hit, Loading, Offscreen, Picture, Plan, Planner, Ray, Renderer, Requirements, Settings, Target,
    Terrain,
};
pub use plan::TileLimits;
pub use scene::HeightArray;
pub use tools::figure::{Channel, DrawnCamera, DrawnSun};
pub use vulkan::HostDevice;
pub use world::Surface;
