//! From rasters to numbers and tiles.
//!
//! ```text
//! formats --Raster--> stack --> sampler --+--> MeasuredHeights  probe, profile, measure, export
//!                                         +--> live             tiles to draw, made when they are wanted
//!                                         +--> bake             the same tiles, written to a store
//! ```
//!
//! A sample is a pure function of its place and its level, so tiles agree on the samples that they share.

mod bake;
mod live;
mod raster;
#[cfg(test)]
mod road_tests;
mod sampler;
mod stack;
mod store;
#[cfg(test)]
pub mod tests;
mod tile;

pub use bake::{Region, cache_folder, import_region, import_to_file, network_for};
pub use live::{TerrainTiles, measured_places};
pub use sampler::{MeasuredHeight, TileHeights};
#[cfg(feature = "python")]
pub use stack::is_remote;
pub use stack::{OnFailure, keys_fixed_in_store};
#[cfg(test)]
pub use store::Store;
pub use store::{Manifest, Tail};
#[cfg(test)]
pub use tile::APRON;
pub use tile::invent::{Dice, Seed, Stream, invented_error_m, invented_relief_m, smooth_noise};
pub use tile::{BLOCK_DEPTH, CELLS, Description, Heights, MAX_TILE_LEVEL, Refinement, SAMPLES, Tile, TileSource};
#[cfg(any(test, fuzzing))]
pub use {bake::import, store::Level, store::codec};
