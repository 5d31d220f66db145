//! One tile in memory, and what is made from it.
//!
//! A tile is 256 cells wide, so it has 257 samples a side and shares its edge samples with its
//! neighbours. An apron of two more samples lies beyond each edge. Rows run in the direction of `v`.

pub mod derive;
pub mod heights;
pub mod invent;
pub mod mesh_error;
pub mod source;
pub mod subdivide;
