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

pub use bake::cache::{cache_folder, configure_network};
pub use bake::open::import_to_file;
pub use bake::region::{Region, import_region};
pub use live::terrain_tiles::{HeightProbe, TerrainTiles};
pub use stack::contents::OnFailure;
pub use stack::unused::keys_fixed_in_store;
pub use store::manifest::{Manifest, Tail};
#[cfg(test)]
pub use tile::heights::APRON;
pub use tile::heights::{CELLS, Heights, MAX_TILE_LEVEL, SAMPLES};
pub use tile::invent::{invented_error_m, invented_relief_m};
pub use tile::source::{Description, Refinement, Tile, TileSource};
#[cfg(any(test, fuzzing))]
pub use {
    bake::whole::import, store::codec, store::manifest::Level, store::probe::StoreProbe,
    store::store_source::StoreSource, store::tables::Store,
};
