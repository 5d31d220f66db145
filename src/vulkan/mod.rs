//! A thin layer over Vulkan 1.3 that knows nothing of terrain.
//!
//! Two rules make its `unsafe` calls sound, and safety comments refer to them:
//! - *Ownership.* Every object has one owner, which holds the device alive and destroys the object in `Drop`.
//!   `Rc` keeps all of it on one thread, so nothing needs external synchronisation.
//! - *Retirement.* An owner is dropped only before its first use, or after `Frames` has waited for every
//!   frame that used it.

mod adapter;
mod barrier;
mod commands;
mod descriptors;
mod device;
mod frames;
mod instance;
mod pipeline;
pub mod renderdoc;
mod resources;
mod swapchain;
mod timing;

pub use adapter::{Adapter, adapters};
pub use barrier::Usage;
pub use commands::Commands;
pub use descriptors::{Layout, Resource};
pub use device::{Gpu, Owned, explain_failure};
pub use frames::Frames;
pub use instance::Instance;
pub use pipeline::{Pipeline, Raster, Shader};
pub use resources::{Buffer, Image, ImageDescription, Memory, sampler};
pub use swapchain::{Acquired, Swapchain};
pub use timing::{GpuFrame, PASS_NAMES, Pass, STATISTIC_NAMES};
