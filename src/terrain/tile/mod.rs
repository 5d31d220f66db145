//! One tile in memory, and what is made from it.
//!
//! A tile is 256 cells wide, so it has 257 samples a side and shares its edge samples with its
//! neighbours. An apron of two more samples lies beyond each edge. Rows run in the direction of `v`.

pub mod crests;
mod derive;
mod heights;
pub mod invent;
mod mesh_error;
mod source;
mod subdivide;

pub use derive::{Derived, derive};
pub use heights::{APRON, CELLS, Heights, MAX_TILE_LEVEL, SAMPLES, sample_index};
pub use mesh_error::{Errors, Measured, STRIDES};
pub use source::{BLOCK_DEPTH, Description, LayerTile, Refinement, Tile, TileSource};
