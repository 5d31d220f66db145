//! Tiles: their bytes in a store, their samples in memory, and which of them are resident.
//!
//! A tile is 256 cells wide, so it has 257 samples a side and shares its edge samples with its
//! neighbours. An apron of two more samples lies beyond each edge. Rows run in the direction of `v`.

mod cache;
mod capacity;
pub mod codec;
mod derive;
mod failures;
mod heights;
mod invent;
mod loader;
mod manifest;
mod probe;
mod resident;
mod source;
mod store;
mod store_source;
#[cfg(test)]
pub mod tests;

pub use cache::{Arrivals, TileCache, TileCounts, Want};
pub use capacity::Capacity;
pub use derive::derive;
pub use heights::{APRON, CELLS, Heights, NO_BOUNDS, SAMPLES, sample_index, union};
pub use invent::{invented_error_m, invented_relief_m};
pub use manifest::{FileStamp, LaidOverlay, Level, Manifest, Note, NoteKind, Tail};
pub use probe::{Probe, Reading};
pub use resident::ResidentTiles;
pub use source::{Description, LayerTile, Refinement, Tile, TileSource};
pub use store::{HeightRow, MAX_TILE_LEVEL, Store, StoreWriter};
pub use store_source::StoreSource;
