//! A scene's rasters: opened, checked, placed on the terrain, and put in order.

mod blend;
mod contents;
mod ground;
mod index;
mod input_checks;
mod inputs;
mod islands;
mod layout;
mod masks;
mod open;
mod overlays;
mod pictures;
mod placed;
mod placement;
mod reach;
mod split;
mod unused;

pub use blend::{Blend, SHORE_COVERAGE, boxes_reaching, smoothstep};
#[cfg(feature = "python")]
pub use contents::is_remote;
pub use contents::{MissingHeights, OnFailure, Stack};
pub use index::RasterIndex;
pub use layout::Layout;
pub use open::{ON_DEMAND_CACHE_BYTES, Use};
pub use placed::PlacedRaster;
pub use placement::Placement;
pub use reach::Reach;
pub use split::Split;
pub use unused::{check_files_are_in_store, keys_fixed_in_store, settings_of, warn_of_unused_keys};
