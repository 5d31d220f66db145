//! One raster at every scale, and what a survey finds in it.

pub mod blocks;
pub mod fill;
pub mod pyramid;
pub mod survey;
pub mod voids;
