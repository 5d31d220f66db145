//! The upper half of a tile's MinMax pyramid, as the image that shadows skip empty space by.
//!
//! The squares of each depth lie side by side. Those that are `n` across the tile start at column `n - 1`.
//!
//! ```text
//! a b b c c c c
//!   b b c c c c
//!       c c c c
//!       c c c c
//! ```

use glam::UVec2;

use crate::constants::PEAK_BITS;
use crate::geo::Node;

pub const PEAKS_SIZE: UVec2 = UVec2::new((2 << PEAK_BITS) - 1, 1 << PEAK_BITS);

/// `highest_m` is asked about each square, as a node of a tree whose root is the tile.
pub fn peaks_image(highest_m: impl Fn(Node) -> f32) -> Vec<f32> {
    let mut peaks_m = vec![0.0; PEAKS_SIZE.element_product() as usize];
    for depth in 0..=PEAK_BITS {
        let across = 1 << depth;
        for y in 0..across {
            for x in 0..across {
                let column = across - 1 + x;
                peaks_m[(y * PEAKS_SIZE.x + column) as usize] = highest_m(Node { level: depth as u8, face: 0, x, y });
            }
        }
    }
    peaks_m
}
