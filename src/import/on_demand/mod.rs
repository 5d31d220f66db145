//! Tiles that are made when they are wanted, from rasters that are too large to import.
//!
//! ```text
//! Raster -> Sheet ------> Laid --------> Relief ---+-> Landscape, the TileSource
//!           blocks of     a sheet on     heights   |
//!           every level   the terrain    Drape ----+
//!                                        one layer
//! ```
//!
//! Every sample is a pure function of its place and its level, so tiles agree on the samples that they share.

mod blocks;
mod drape;
mod errors;
mod laid;
mod landscape;
mod open;
mod outline;
mod reach;
mod region;
mod relief;
mod sheet;
mod sketch;
mod split;

pub use landscape::{HeightProbe, Landscape};
pub use open::OnFailure;
pub use region::{Region, import_region};
