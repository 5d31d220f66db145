//! A thin layer over Vulkan 1.3 that knows nothing of terrain, passes or settings.
//!
//! No raw handle of ours leaves this module, and safe code outside it cannot free or overwrite what the GPU is using,
//! nor copy or draw out of bounds. Four policies see to that, and the safety comments name them:
//!
//! - *One thread.* Everything holds its [`Gpu`] through an `Rc`, so nothing needs external synchronisation.
//! - *Retirement.* Dropping an object only queues it, until the timeline passes every frame that could have used it.
//! - *Tracking.* A buffer or image knows its last usage and its last frame. Barriers start from that usage, commands
//!   assert it, and the CPU waits for that frame before it touches the memory.
//! - *No descriptor sets.* Bindings are pushed into the command buffer, so there is no set to rewrite while it is busy.
//!
//! What a shader does cannot be checked, and nor can a host's handles. So [`Shader::new`] and the functions that
//! take those are the only `unsafe` ones.

mod adapter;
mod binding;
mod buffer;
mod clock;
mod commands;
mod compiler;
mod copy;
mod device;
mod dispatch;
mod draw;
mod frames;
mod host;
mod image;
mod instance;
mod interface;
mod memory;
mod pipeline;
mod queries;
pub mod renderdoc;
mod shader;
mod shared_pipelines;
mod surface;
mod swapchain;
#[cfg(test)]
mod tests;
mod timeline;
mod usage;

#[cfg(test)]
pub use adapter::AdapterKind;
pub use adapter::{Adapter, AdapterSummary};
pub use binding::{Binding, Resource};
pub use buffer::{Buffer, HostBuffer, Mesh};
pub use clock::ClockReading;
pub use commands::Commands;
pub use compiler::Compiler;
pub use device::{Gpu, needed_of_vulkan_13};
pub use draw::{Attachments, Canvas, DRAW_COMMAND_BYTES, Geometry, Start};
pub use frames::Frames;
pub use host::{HostDevice, HostFormats, HostImages};
pub use image::{Image, ImageDescription, Sampler};
pub use instance::{Instance, NoValidationLayer};
pub use interface::ShaderInterface;
pub use pipeline::{ComputePipeline, GraphicsPipeline, Raster};
pub use queries::{GpuFrame, STATISTIC_NAMES};
pub use shader::Shader;
pub use shared_pipelines::SharedPipelines;
pub use surface::Surface;
pub use swapchain::{Swapchain, WindowImage};
pub use usage::Usage;

use self::device::Owned;
use self::image::{extent, format_bytes};
use self::usage::{Scope, Tracker, all_layers, image_barrier, memory_barrier};
