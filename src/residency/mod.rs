//! Which tiles are in GPU memory, and the threads that load them. It owns no GPU object.

mod cache;
mod capacity;
mod failures;
mod loader;
mod resident;

pub use cache::{Arrivals, TileCache, TileCounts, Want};
pub use capacity::Capacity;
pub use resident::ResidentTiles;
