//! From elevation files and pictures to a tile store.
//!
//! `read` opens each file as a `Raster`, and `inputs` gathers a scene's; `layout` decides the terrain's shape;
//! `survey` scans each raster once; `plan` places them on the shape as `Layer`s; `pyramid` resamples those into the
//! finest tiles and filters each coarser level from the last. `on_demand` makes tiles from the same rasters with no store.

mod between;
mod blend;
mod body;
mod build;
mod cache;
mod doubts;
mod fill;
mod formats;
mod inputs;
mod islands;
mod kinds;
mod layer;
mod layout;
mod measure;
mod memo;
mod notes;
mod on_demand;
mod open;
mod placement;
mod plan;
mod probe;
mod pyramid;
mod raster;
mod read;
mod reduce;
mod sample_box;
mod step;
mod survey;
mod unused;
mod vectors;
mod voids;

#[cfg(any(test, fuzzing))]
pub use build::import;
pub use build::progress_bar;
pub use cache::{cache_folder, configure_network};
pub use on_demand::{HeightProbe, Landscape, OnFailure, Region, import_region};
pub use open::import_to_file;
pub use probe::{SourceHeight, SourceProbe};
#[cfg(any(test, fuzzing))]
pub use read::ServiceTileFormat;
#[cfg(feature = "gdal")]
pub use read::{HEIGHT_PRODUCT, PRODUCT_KEY};
pub use sample_box::SampleBox;
pub use unused::keys_fixed_in_store;
#[cfg(any(test, fuzzing))]
pub use vectors::lay as lay_vectors;
pub use vectors::only_line_in;
