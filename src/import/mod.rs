//! From elevation files and pictures to a tile store.
//!
//! `read` opens each file as a `Raster`; `survey` scans it once; `plan` places the rasters on a shape as
//! `Layer`s; `pyramid` resamples those into the finest tiles and filters each coarser level from the last.

mod fill;
mod formats;
mod layer;
mod measure;
mod memo;
mod notes;
mod open;
mod placement;
mod plan;
mod pyramid;
mod raster;
pub mod read;
mod reduce;
mod survey;
mod voids;

#[cfg(any(test, fuzzing))]
pub use open::import;
pub use open::{cache_folder, import_to_file, open_terrain};
