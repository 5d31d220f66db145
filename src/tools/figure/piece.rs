//! A large picture is drawn in pieces, each with its own tiles, so it needs no more memory on the GPU.

use glam::UVec2;
use rayon::prelude::*;

use crate::geo::Lens;

const LARGEST_PX: UVec2 = UVec2::new(2048, 1536);

#[derive(Clone, Copy)]
pub struct Piece {
    /// Its top left corner in the whole picture.
    pub corner_px: UVec2,
    pub size_px: UVec2,
    whole_width_px: u32,
}

impl Piece {
    /// Row by row from the top left. There is at least one.
    pub fn all_of(whole_px: UVec2) -> Vec<Self> {
        let mut pieces = Vec::new();
        for top in (0..whole_px.y).step_by(LARGEST_PX.y as usize) {
            for left in (0..whole_px.x).step_by(LARGEST_PX.x as usize) {
                let corner_px = UVec2::new(left, top);
                let size_px = LARGEST_PX.min(whole_px - corner_px);
                pieces.push(Self { corner_px, size_px, whole_width_px: whole_px.x });
            }
        }
        pieces
    }

    /// The same view in no more pixels than one piece has.
    pub fn shrunk_to_one(whole: Lens) -> Lens {
        let share = (LARGEST_PX.as_dvec2() / whole.size_px.as_dvec2()).min_element();
        let size_px = (whole.size_px.as_dvec2() * share).ceil().as_uvec2();
        Lens { size_px, focal_px: whole.focal_px * share, principal_px: whole.principal_px * share }
    }

    pub fn lens(self, whole: Lens) -> Lens {
        whole.crop(self.corner_px.as_dvec2(), self.size_px)
    }

    /// Its rows among the pixels of the whole picture.
    pub fn rows_in<T: Send>(self, whole: &mut [T]) -> impl IndexedParallelIterator<Item = &mut [T]> {
        let left = self.corner_px.x as usize;
        let right = left + self.size_px.x as usize;
        let whole_rows = whole.par_chunks_mut(self.whole_width_px as usize);
        whole_rows.skip(self.corner_px.y as usize).take(self.size_px.y as usize).map(move |row| &mut row[left..right])
    }

    /// Copies its own `pixels` into those of the whole picture.
    pub fn paste<T: Copy>(self, pixels: &[T], whole: &mut [T]) {
        let whole_rows = whole.chunks_mut(self.whole_width_px as usize).skip(self.corner_px.y as usize);
        for (row, own_row) in whole_rows.zip(pixels.chunks(self.size_px.x as usize)) {
            row[self.corner_px.x as usize..][..own_row.len()].copy_from_slice(own_row);
        }
    }
}
