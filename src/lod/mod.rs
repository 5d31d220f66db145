//! CDLOD (Strugar, 2010): which patches to draw and which tiles to stream, with no Vulkan in sight.
//!
//! *Levels* count down from the root at 0. *LODs* count up from the finest level at 0.

mod demand;
mod level_errors;
mod planner;
mod ranges;
mod select;
mod sight;
#[cfg(test)]
pub mod tests;
mod worker;

pub use planner::{FrameRequest, Pace, Planner, Streaming};
pub use ranges::Ranges;
pub use select::Patch;
pub use sight::Metric;
pub use worker::Worker;
