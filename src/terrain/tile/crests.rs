//! How far finer data stands above a coarse tile, whose samples are means. Shadows are cast from there.
//!
//! Each sample has a byte, whose square counts in parts of a cell.

use std::sync::Arc;

use super::heights::{Heights, SAMPLES};
use crate::constants::CREST_CODES_SQUARED_A_CELL;
use crate::geo::Shape;
use crate::terrain::CELLS;

/// Lower crests are left out, so that most bytes are 0. This one is a sixteenth of a cell.
const LEAST_CODE: u8 = 4;

#[derive(Clone)]
pub struct Crests {
    pub codes: Vec<u8>,
    /// The tile's heights with them.
    pub raised: Arc<Heights>,
}

/// What the square of a code counts in.
pub fn crest_unit_m(shape: &Shape, level: u8) -> f32 {
    let cell_m = shape.root_size_m().element_product().sqrt() / (CELLS << level) as f64;
    cell_m as f32 / CREST_CODES_SQUARED_A_CELL as f32
}

pub fn with_crests_m(samples_m: &[f32], codes: &[u8], unit_m: f32) -> Vec<f32> {
    samples_m.iter().zip(codes).map(|(height_m, &code)| height_m + f32::from(code).powi(2) * unit_m).collect()
}

/// `finer_m` is a square of the next level's heights with their own crests, whose sample `margin` each way lies under the
/// first of `samples_m`. It is NaN where that level has nothing. Returns `None` if there is no crest.
pub fn crest_codes(samples_m: &[f32], finer_m: &[f32], margin: usize, unit_m: f32) -> Option<Vec<u8>> {
    let finer_side = finer_m.len().isqrt();
    // How far the finer samples round each stand over the ground beneath them, and over the sample itself.
    let mut highest_m = vec![[0.0f32; 2]; SAMPLES * SAMPLES];
    // The outermost samples lack some neighbours, and nothing reads their crests.
    for y in 1..SAMPLES - 1 {
        let own = |row: usize| &samples_m[row * SAMPLES..][..SAMPLES];
        for (step_y, step_x) in (0..3).flat_map(|step_y| (0..3).map(move |step_x| (step_y, step_x))) {
            let finer_row_m = &finer_m[(2 * y + margin + step_y - 1) * finer_side + margin + step_x + 1..];
            let beside_m = &own(y + step_y - 1)[step_x..];
            let pairs = own(y)[1..SAMPLES - 1].iter().zip(beside_m).zip(finer_row_m.chunks(2));
            for (most_m, ((own_m, beside_m), finer_m)) in highest_m[y * SAMPLES + 1..].iter_mut().zip(pairs) {
                for (most_m, ground_m) in most_m.iter_mut().zip([(own_m + beside_m) / 2.0, *own_m]) {
                    let over_m = finer_m[0] - ground_m;
                    *most_m = if over_m > *most_m { over_m } else { *most_m };
                }
            }
        }
    }
    let code_of = |[over_ground_m, over_sample_m]: [f32; 2]| {
        // The first leaves slopes alone, and the second keeps a cliff's top from overshooting.
        let crest_m = over_ground_m.min(over_sample_m);
        let code = ((crest_m / unit_m).sqrt() + 0.5) as u8;
        if code >= LEAST_CODE { code } else { 0 }
    };
    let codes: Vec<u8> = highest_m.into_iter().map(code_of).collect();
    codes.iter().any(|&code| code > 0).then_some(codes)
}
