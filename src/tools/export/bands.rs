//! What a raster holds, row by row.

use super::nodata::NO_ANSWER;

pub enum Bands {
    /// With NaN for a void, and the value that marks one in the file.
    Numbers(Vec<f32>, f32),
    /// 0, 1 or `NO_ANSWER`.
    Answers(Vec<u8>),
    /// sRGB and alpha.
    Colors(Vec<[u8; 4]>),
}

impl Bands {
    pub fn is_all_void(&self) -> bool {
        match self {
            Self::Numbers(values, void) => values.iter().all(|value| value.is_nan() || value == void),
            Self::Answers(answers) => answers.iter().all(|&answer| answer == NO_ANSWER),
            Self::Colors(colors) => colors.iter().all(|&[.., alpha]| alpha == 0),
        }
    }
}
