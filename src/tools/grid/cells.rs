//! Rectangles of cells, and their heights.

use glam::{DVec2, UVec2};

use crate::geo::SampleBox;

/// Row by row, with NaN where nothing was measured.
pub struct Heights {
    pub size: UVec2,
    pub values_m: Vec<f32>,
}

impl Heights {
    pub fn at(&self, cell: UVec2) -> f32 {
        self.values_m[index_in(self.size, cell)]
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
    pub fn whole(size: UVec2) -> Self {
        Self { corner: UVec2::ZERO, size }
    }

    /// Squares that fill it, row by row. Those along its far edges may be smaller.
    pub fn parts(self, side: u32) -> impl Iterator<Item = Self> {
        Self::whole((self.size + side - 1) / side).cells().map(move |part| Self {
            corner: self.corner + part * side,
            size: (self.size - part * side).min(UVec2::splat(side)),
        })
    }

    /// Row by row.
    pub fn cells(self) -> impl Iterator<Item = UVec2> {
        (0..self.size.y).flat_map(move |y| (0..self.size.x).map(move |x| self.corner + UVec2::new(x, y)))
    }

    pub fn cell_count(self) -> usize {
        self.size.x as usize * self.size.y as usize
    }

    /// Those of its cells, and of `margin` more on each side.
    pub fn centres(self, margin: u32) -> Vec<DVec2> {
        let wider = Self { size: self.size + 2 * margin, ..self };
        wider.cells().map(|cell| cell.as_dvec2() - f64::from(margin)).collect()
    }

    /// What its cells cover.
    pub fn area(self) -> SampleBox {
        SampleBox::of_size(self.size).moved(self.corner.as_dvec2()).grown(0.5)
    }
}
