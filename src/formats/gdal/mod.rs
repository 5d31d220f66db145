//! Everything that GDAL opens.

mod archive;
mod axes;
mod band_choice;
mod bands;
mod control_points;
mod dataset;
mod fetched;
mod label;
mod lerc;
mod library;
mod mounts;
mod network;
mod parts;
mod place;
mod pool;
mod vector;
mod vertical;
mod xml;

use std::path::Path;

use gdal::{Dataset, Metadata};

use self::axes::Axes;
use self::band_choice::BandChoice;
use self::library::blame;
use self::pool::Pooled;

pub use archive::{exists, members, unpack};
pub use dataset::open;
pub use fetched::open_fetched;
pub use lerc::decode_lerc;
pub use library::{Configured, configure, configure_process};
pub use mounts::mount;
pub use network::is_service_description;
pub use place::place_in_given_crs;
pub use vector::read_features;
pub use vertical::{vertical_of_given_crs, zero_over_wgs84_m};

/// The entry of metadata in which an export says what it holds, as `--what` names it.
pub const PRODUCT_KEY: &str = "THARSIS_PRODUCT";
pub const HEIGHT_PRODUCT: &str = "height";
/// Whether the file has overviews. False also for one that cannot be read.
pub fn has_overviews(path: &Path) -> bool {
    peek(path, |dataset| dataset.rasterband(1).ok()?.overview_count().ok()).is_some_and(|count| count > 0)
}

/// Whether tharsis exported the file, and it holds something other than heights.
pub fn is_derived_export(path: &Path) -> bool {
    let product = peek(path, |dataset| dataset.metadata_item(PRODUCT_KEY, ""));
    product.is_some_and(|product| product != HEIGHT_PRODUCT)
}

pub fn pixels_with_alpha(path: &Path) -> Option<u64> {
    peek(path, |dataset| {
        let (columns, rows) = dataset.raster_size();
        dataset.rasterband(1).ok()?.mask_flags().ok()?.is_alpha().then_some(columns as u64 * rows as u64)
    })
}

/// Opens a file for one question. `None` if that fails, or if opening it would use the network.
fn peek<T>(path: &Path, look: impl FnOnce(&Dataset) -> Option<T>) -> Option<T> {
    let _gdal = configure();
    if network::reaches_network(path) {
        return None;
    }
    look(&Dataset::open(path).ok()?)
}
