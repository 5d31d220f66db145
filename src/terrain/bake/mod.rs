//! Writes the stack's tiles to a store.

mod finish;
mod levels;
mod open;
pub mod reduce;
mod region;
mod whole;
mod writers;

pub use open::{cache_folder, import_to_file, network_for, open_store};
pub use region::{Region, import_region};
#[cfg(any(test, fuzzing))]
pub use whole::import;

use self::finish::{Destination, MAX_SAVED_TILES, put_layer, save_samples, saved_facts};
use self::writers::{Format, HeightFormat, Lattice};
