//! The values that mark a cell with no answer.

/// In a raster of yes and no.
pub const NO_ANSWER: u8 = u8::MAX;

/// As `gdaldem` has it.
pub const NO_ANGLE: f32 = -9999.0;
