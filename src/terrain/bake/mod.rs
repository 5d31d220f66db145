//! Writes the stack's tiles to a store.

mod cache;
mod finish;
mod levels;
mod open;
pub mod reduce;
mod region;
mod whole;
mod writers;

pub use cache::{cache_folder, configure_network};
pub use open::{import_to_file, open_store};
pub use region::{Region, import_region};
#[cfg(any(test, fuzzing))]
pub use whole::import;

use self::finish::{Destination, MAX_SAVED_TILES, put_layer, save_samples, saved_facts};
use self::writers::{ColorFormat, Format, HeightFormat, Lattice};
