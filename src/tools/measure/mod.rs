//! Lengths, profiles, areas and volumes, from measured heights alone. Points are in the coordinates that users give.

mod area;
mod coverage;
mod crossings;
mod features;
mod integral;
mod line;
pub mod plot;
mod report;

use anyhow::Result;
use glam::DVec2;

pub use area::{Area, Reference};
pub use features::MeasuredFeature;
pub use line::{Profile, Station, points_along};
pub use report::{Measurement, metres};

use crate::world::World;

/// NaN where nothing was measured.
fn heights_at(world: &World, mut points: Vec<DVec2>) -> Result<Vec<f32>> {
    world.locator().to_terrain(&mut points)?;
    world.source.measured_m(&points)
}
