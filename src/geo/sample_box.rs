//! Boxes of columns and rows.

use glam::{DVec2, UVec2};

/// Both corners lie inside it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SampleBox {
    pub low: DVec2,
    pub high: DVec2,
}

impl SampleBox {
    /// From the first sample of a grid to its last.
    pub fn of_size(size: UVec2) -> Self {
        Self { low: DVec2::ZERO, high: size.as_dvec2() - 1.0 }
    }

    /// The least box round the points that are finite, if any is.
    pub fn around(points: &[DVec2]) -> Option<Self> {
        let finite = points.iter().filter(|point| point.is_finite());
        finite.map(|&point| Self { low: point, high: point }).reduce(Self::union)
    }

    pub fn extent(self) -> DVec2 {
        self.high - self.low
    }

    pub fn middle(self) -> DVec2 {
        self.low.midpoint(self.high)
    }

    /// The four boxes that meet at a point, in rows.
    pub fn quarters_at(self, cut: DVec2) -> [Self; 4] {
        [[false, false], [true, false], [false, true], [true, true]].map(glam::BVec2::from).map(|is_far| Self {
            low: DVec2::select(is_far, cut, self.low),
            high: DVec2::select(is_far, self.high, cut),
        })
    }

    pub fn area(self) -> f64 {
        self.extent().element_product()
    }

    pub fn grown(self, margin: f64) -> Self {
        self.grown_by(DVec2::splat(margin))
    }

    pub fn grown_by(self, margin: DVec2) -> Self {
        Self { low: self.low - margin, high: self.high + margin }
    }

    pub fn moved(self, by: DVec2) -> Self {
        Self { low: self.low + by, high: self.high + by }
    }

    pub fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn intersection(self, other: Self) -> Option<Self> {
        let common = Self { low: self.low.max(other.low), high: self.high.min(other.high) };
        common.low.cmple(common.high).all().then_some(common)
    }

    /// False for NaN.
    pub fn contains(self, point: DVec2) -> bool {
        point.cmpge(self.low).all() && point.cmple(self.high).all()
    }

    pub fn nearest_to(self, point: DVec2) -> DVec2 {
        point.max(self.low).min(self.high)
    }

    /// `across` x `across` points from corner to corner, row by row.
    pub fn points(self, across: u32) -> impl Iterator<Item = DVec2> {
        (0..across * across).map(move |index| {
            let share = UVec2::new(index % across, index / across).as_dvec2() / f64::from(across - 1);
            self.low + self.extent() * share
        })
    }

    /// The corner and size of the samples that it holds of a grid.
    pub fn window_in(self, grid_size: UVec2) -> Option<(UVec2, UVec2)> {
        let whole = Self { low: self.low.ceil(), high: self.high.floor() };
        let common = whole.intersection(Self::of_size(grid_size))?;
        Some((common.low.as_uvec2(), common.extent().as_uvec2() + 1))
    }
}

/// The column and row of an index into a grid of `size`.
#[inline]
pub fn position_of(index: usize, size: UVec2) -> UVec2 {
    UVec2::new(index as u32 % size.x, index as u32 / size.x)
}
