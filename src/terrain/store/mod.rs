//! The tile store: a terrain's tiles, layers and measured samples in one file.

pub mod codec;
mod manifest;
mod samples;
mod store_source;
mod tables;

pub use manifest::{Level, Manifest, StoredRaster, Tail};
pub use samples::{BLOCK_SIDE, TileSamples, encode_block, stored_raster};
pub use store_source::StoreSource;
pub use tables::{HeightRow, Store, StoreWriter};
