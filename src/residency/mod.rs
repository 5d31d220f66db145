//! Which tiles are in GPU memory, and the threads that load them. It owns no GPU object.

mod cache;
mod capacity;
mod failures;
mod growth;
mod loader;
mod outline;
mod resident;

pub use cache::{Arrivals, TileCache, TileCounts, Want};
pub use capacity::{Capacity, comfortable_count};
pub use outline::{Block, Outline};
pub use resident::{ROUND_A_QUADRANT, ResidentTiles, step_to};
