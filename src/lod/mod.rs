//! CDLOD (Strugar, 2010): from a camera to a [`FramePlan`](crate::plan::FramePlan), with no Vulkan in sight.
//!
//! There are three jobs, and a type for each. `Streamer` decides which tiles to hold, `Selector` which patches to draw,
//! and [`Ground`] says where the ground is. `Planner` calls them in turn, on the thread of a [`Worker`].
//!
//! *Levels* count down from the root at 0. *LODs* count up from the finest level at 0.

mod demand;
#[cfg(test)]
pub mod fake_source;
mod footprints;
mod ground;
mod level_errors;
mod local_errors;
mod models;
mod planner;
mod plots;
mod ranges;
mod request;
mod selector;
mod settings;
mod sight;
mod skyline;
mod streamer;
#[cfg(test)]
mod tests;
mod warning;
mod worker;

pub use ground::Ground;
pub use planner::{Planned, Progress};
pub use ranges::Ranges;
pub use request::{FrameRequest, Streaming};
pub use settings::PlannerSettings;
pub use worker::Worker;
