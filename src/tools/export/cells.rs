//! Rectangles of cells, and their heights.

use glam::{DVec2, UVec2};

/// Row by row, with NaN where nothing was measured.
pub struct Heights {
    pub size: UVec2,
    pub values_m: Vec<f32>,
}

impl Heights {
    pub fn at(&self, cell: UVec2) -> f32 {
        self.values_m[index_in(self.size, cell)]
    }

    /// `None` if it has none.
    pub fn range_m(&self) -> Option<[f32; 2]> {
        let known = || self.values_m.iter().copied().filter(|height_m| !height_m.is_nan());
        Some([known().reduce(f32::min)?, known().reduce(f32::max)?])
    }
}

/// Of a cell, in a list that runs row by row.
pub fn index_in(size: UVec2, cell: UVec2) -> usize {
    cell.y as usize * size.x as usize + cell.x as usize
}

/// A rectangle of cells.
#[derive(Clone, Copy)]
pub struct Block {
    pub corner: UVec2,
    pub size: UVec2,
}

impl Block {
    pub fn all_of(whole: UVec2, side: u32) -> Vec<Self> {
        let mut blocks = Vec::new();
        for top in (0..whole.y).step_by(side as usize) {
            for left in (0..whole.x).step_by(side as usize) {
                let corner = UVec2::new(left, top);
                blocks.push(Self { corner, size: (whole - corner).min(UVec2::splat(side)) });
            }
        }
        blocks
    }

    /// Row by row.
    pub fn cells(self) -> impl Iterator<Item = UVec2> {
        (0..self.size.y).flat_map(move |y| (0..self.size.x).map(move |x| self.corner + UVec2::new(x, y)))
    }
}

pub struct Observer {
    /// In the coordinates that users give.
    pub point: DVec2,
    /// Both are over the ground.
    pub eye_m: f64,
    pub target_m: f64,
}
