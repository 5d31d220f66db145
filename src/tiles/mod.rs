//! Tiles: their bytes in a store, their samples in memory, and which of them are resident.
//!
//! A tile is 256 cells wide, so it has 257 samples a side and shares its edge samples with its
//! neighbours. An apron of two more samples lies beyond each edge. Rows run in the direction of `v`.

mod cache;
pub mod codec;
mod derive;
mod heights;
mod invent;
mod loader;
mod manifest;
mod page_table;
mod probe;
mod resident;
mod source;
mod store;
#[cfg(test)]
pub mod tests;

pub use cache::{Arrivals, Capacity, TileCache, TileCounts, Upload, Want};
pub use heights::{APRON, CELLS, Heights, NO_BOUNDS, SAMPLES, sample_index, union};
pub use invent::invented_error_m;
pub use manifest::{FileStamp, Level, Manifest, Note, NoteKind};
pub use page_table::Page;
pub use probe::Probe;
pub use resident::{ResidentTiles, Slot};
pub use source::{Refinement, StoreSource, TileSource};
pub use store::{HeightRow, MAX_TILE_LEVEL, Store, StoreWriter};
