//! The slopes of a tile's parent, which decide how rough the tile is and which way its gullies run.

use glam::Vec2;

use super::site::Site;
use crate::scene::Interpolation;
use crate::tiles::SAMPLES;
use crate::tiles::derive::{COARSE, quadrant_start, subdivide};

/// Rise over run, at each sample of a square grid.
pub struct Slopes {
    along_x: Vec<f32>,
    along_y: Vec<f32>,
}

impl Slopes {
    /// At the `COARSE` x `COARSE` samples of the parent that lie under the tile.
    pub fn of_parent(parent_m: &[f32], site: &Site) -> Self {
        let under_tile_m = &parent_m[quadrant_start(site.node.quadrant())..];
        Self { along_x: along_axis(under_tile_m, site, 0), along_y: along_axis(under_tile_m, site, 1) }
    }

    /// At the tile's own samples.
    pub fn subdivided(&self) -> Self {
        Self {
            along_x: subdivide(&self.along_x, COARSE, Interpolation::Linear),
            along_y: subdivide(&self.along_y, COARSE, Interpolation::Linear),
        }
    }

    /// Points uphill, and is as long as the slope is steep.
    #[inline]
    pub fn uphill(&self, index: usize) -> Vec2 {
        Vec2::new(self.along_x[index], self.along_y[index])
    }
}

/// Central differences. The outermost samples stay 0.
fn along_axis(parent_m: &[f32], site: &Site, axis: usize) -> Vec<f32> {
    let window = site.parent_window();
    let step = if axis == 0 { 1 } else { SAMPLES };
    // Two of the parent's cells are four of the tile's.
    let run_m = 4.0 * site.cell_m[axis];
    let on_cube = site.is_on_cube();
    let mut slopes = vec![0.0; COARSE * COARSE];
    for y in 1..COARSE - 1 {
        for x in 1..COARSE - 1 {
            let on_face = if axis == 0 { window.first.x + x as i32 } else { window.first.y + y as i32 };
            // Two faces see different slopes across the edge they share, so only the slope along it counts.
            if on_cube && (on_face == 0 || on_face == window.span) {
                continue;
            }
            let at = y * SAMPLES + x;
            slopes[y * COARSE + x] = (parent_m[at + step] - parent_m[at - step]) / run_m;
        }
    }
    slopes
}
