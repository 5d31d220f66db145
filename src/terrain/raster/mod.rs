//! One raster at every scale, and what a survey finds in it.

mod blocks;
mod fill;
mod pyramid;
mod survey;
mod voids;

pub use blocks::{Tiling, bilinear, premultiplied, texels_of, value_of, value_or_void};
pub use fill::Grid;
pub use pyramid::{BlockCache, PyramidLevel, RasterPyramid, Sampling};
pub use survey::Survey;
