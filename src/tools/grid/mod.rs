//! Grids of cells over a terrain, and the measured heights and slopes on them.

mod cells;
mod cut;
mod detail;
mod means;
mod rasters;
mod slope;

pub use cells::{Block, Heights, index_in};
pub use cut::{Grid, Plumb};
pub use detail::Detail;
pub use means::{FINER, cell_means_m};
pub use rasters::RasterGrid;
pub use slope::Slopes;
