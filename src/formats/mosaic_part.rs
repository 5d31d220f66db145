//! One file of a mosaic.

use super::Raster;
use crate::geo::{Georef, SampleBox};

pub struct Part {
    pub raster: Raster,
    pub georef: Georef,
    /// Down the columns, where degrees do not shrink with latitude.
    pub spacing_m: f64,
    /// What its cells fill of the mosaic's grid.
    pub cells: SampleBox,
}
