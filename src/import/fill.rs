//! Fills voids smoothly, by the pull-push method (Gortler et al., 1996) with some relaxation.

use glam::{UVec2, Vec2};

const RELAXATIONS: usize = 6;

/// Values in rows, NaN where there are none.
#[derive(Clone)]
pub struct Grid {
    pub size: UVec2,
    pub values: Vec<f32>,
}

impl Grid {
    pub fn from_fn(size: UVec2, value: impl Fn(UVec2) -> f32) -> Self {
        Self {
            size,
            values: (0..size.element_product()).map(|at| value(UVec2::new(at % size.x, at / size.x))).collect(),
        }
    }

    pub fn get(&self, at: UVec2) -> f32 {
        let at = at.min(self.size - 1);
        self.values[(at.y * self.size.x + at.x) as usize]
    }

    pub fn interpolate(&self, at: Vec2) -> f32 {
        let at = at.clamp(Vec2::ZERO, (self.size - 1).as_vec2());
        let (cell, share) = (at.as_uvec2(), at.fract());
        let along = |first: UVec2| self.get(first) + (self.get(first + UVec2::X) - self.get(first)) * share.x;
        along(cell) + (along(cell + UVec2::Y) - along(cell)) * share.y
    }

    /// Halves the grid up to `halvings` times; voids left after that take `seed` at their position.
    pub fn fill(&mut self, halvings: u32, seed: &dyn Fn(Vec2) -> f32) {
        let position = |at: usize| UVec2::new(at as u32 % self.size.x, at as u32 / self.size.x);
        let voids: Vec<(usize, UVec2)> =
            (0..self.values.len()).filter(|&at| self.values[at].is_nan()).map(|at| (at, position(at))).collect();
        if voids.is_empty() {
            return;
        }
        if halvings == 0 || self.size.max_element() == 1 {
            voids.iter().for_each(|&(at, position)| self.values[at] = seed(position.as_vec2()));
            return;
        }
        let mut half = Self::from_fn((self.size + 1) / 2, |at| {
            let known = [UVec2::ZERO, UVec2::X, UVec2::Y, UVec2::ONE]
                .map(|step| self.get(at * 2 + step))
                .into_iter()
                .filter(|value| !value.is_nan());
            let (sum, count) = known.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
            sum / count
        });
        half.fill(halvings - 1, &|at| seed(at * 2.0 + 0.5));
        voids.iter().for_each(|&(at, position)| self.values[at] = half.interpolate(position.as_vec2() * 0.5 - 0.25));
        for _ in 0..RELAXATIONS {
            for &(at, position) in &voids {
                let around = [UVec2::X, UVec2::Y]
                    .map(|step| self.get(position + step) + self.get(position.saturating_sub(step)));
                self.values[at] = (around[0] + around[1]) / 4.0;
            }
        }
    }
}
