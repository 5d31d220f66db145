//! Fills voids smoothly, by the pull-push method (Gortler et al., 1996) with some relaxation.

use glam::{UVec2, Vec2};

use crate::geo::position_of;

const RELAXATIONS: usize = 6;

/// Values in rows, NaN where there are none.
#[derive(Clone)]
pub struct Grid {
    pub size: UVec2,
    pub values: Vec<f32>,
}

impl Grid {
    pub fn from_fn(size: UVec2, value: impl Fn(UVec2) -> f32) -> Self {
        let count = size.element_product() as usize;
        Self { size, values: (0..count).map(|index| value(position_of(index, size))).collect() }
    }

    /// The last row and column repeat beyond the grid.
    pub fn get(&self, at: UVec2) -> f32 {
        let at = at.min(self.size - 1);
        self.values[(at.y * self.size.x + at.x) as usize]
    }

    /// Bilinear, with the edges repeated.
    pub fn interpolate(&self, at: Vec2) -> f32 {
        let at = at.clamp(Vec2::ZERO, (self.size - 1).as_vec2());
        let cell = at.as_uvec2();
        let share = at.fract();
        let along_row = |first: UVec2| self.get(first) + (self.get(first + UVec2::X) - self.get(first)) * share.x;
        let this_row = along_row(cell);
        let next_row = along_row(cell + UVec2::Y);
        this_row + (next_row - this_row) * share.y
    }

    /// Fills every void. A grid with no values at all takes `fallback`.
    pub fn fill(&mut self, fallback: f32) {
        let voids: Vec<usize> = (0..self.values.len()).filter(|&index| self.values[index].is_nan()).collect();
        if voids.is_empty() {
            return;
        }
        let positions: Vec<UVec2> = voids.iter().map(|&index| position_of(index, self.size)).collect();
        if self.size == UVec2::ONE {
            self.values[0] = fallback;
            return;
        }

        let mut half = Self::from_fn((self.size + 1) / 2, |at| self.mean_of_four(at * 2));
        half.fill(fallback);
        for (&index, position) in voids.iter().zip(&positions) {
            self.values[index] = half.interpolate(position.as_vec2() * 0.5 - 0.25);
        }
        for _ in 0..RELAXATIONS {
            for (&index, &position) in voids.iter().zip(&positions) {
                self.values[index] = self.mean_of_neighbours(position);
            }
        }
    }

    /// Of those that are known in the square that starts at `first`; NaN if none is.
    fn mean_of_four(&self, first: UVec2) -> f32 {
        let mut sum = 0.0;
        let mut count = 0.0;
        for step in [UVec2::ZERO, UVec2::X, UVec2::Y, UVec2::ONE] {
            let value = self.get(first + step);
            if !value.is_nan() {
                sum += value;
                count += 1.0;
            }
        }
        sum / count
    }

    /// Along the row and down the column, summed.
    pub fn second_difference(&self, at: UVec2) -> f32 {
        4.0 * (self.mean_of_neighbours(at) - self.get(at))
    }

    fn mean_of_neighbours(&self, at: UVec2) -> f32 {
        let both_sides = |step: UVec2| self.get(at + step) + self.get(at.saturating_sub(step));
        (both_sides(UVec2::X) + both_sides(UVec2::Y)) / 4.0
    }
}
