//! Reads the stack: heights as they were measured, and heights and pictures as they are drawn.

mod drawn;
mod layers;
mod measured;
mod tile_heights;

pub use drawn::{DrawnRaster, DrawnRasters, lay_over};
pub use layers::{LayerSampler, check_layer_count};
pub use measured::{MeasuredHeight, MeasuredHeights, MeasuredRaster};
pub use tile_heights::{GroundSource, TileHeights};
