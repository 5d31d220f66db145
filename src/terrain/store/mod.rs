//! The tile store: a terrain's tiles, layers and measured samples in one file.

pub mod codec;
pub mod manifest;
pub mod probe;
pub mod samples;
pub mod store_source;
pub mod stored_layers;
pub mod tables;
