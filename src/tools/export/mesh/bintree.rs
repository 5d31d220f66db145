//! Right triangles, halved until they pass within an error of every sample (Evans and others, 2001).
//!
//! A triangle splits at the middle of its long side. That sample's flag is shared with the triangle across the side,
//! and is set if a smaller triangle's is, so neighbours always meet at whole edges.

use glam::I64Vec2;

use super::samples::Samples;
use crate::tools::grid::index_in;

/// The right angle is at `apex`, and the three run anticlockwise seen from above.
#[derive(Clone, Copy)]
struct Triangle {
    apex: I64Vec2,
    ends: [I64Vec2; 2],
}

impl Triangle {
    fn middle(self) -> I64Vec2 {
        (self.ends[0] + self.ends[1]) / 2
    }

    /// Half of one cell.
    fn is_smallest(self) -> bool {
        (self.ends[0] - self.apex).abs().element_sum() == 1
    }

    fn halves(self) -> [Self; 2] {
        let apex = self.middle();
        [Self { apex, ends: [self.apex, self.ends[0]] }, Self { apex, ends: [self.ends[1], self.apex] }]
    }

    fn corners(self) -> [I64Vec2; 3] {
        [self.apex, self.ends[0], self.ends[1]]
    }

    fn low(self) -> I64Vec2 {
        self.apex.min(self.ends[0]).min(self.ends[1])
    }

    fn high(self) -> I64Vec2 {
        self.apex.max(self.ends[0]).max(self.ends[1])
    }
}

pub struct Bintree<'a> {
    samples: &'a Samples,
    /// By sample.
    splits: Vec<bool>,
}

impl<'a> Bintree<'a> {
    pub fn within(error_m: f64, samples: &'a Samples) -> Self {
        let mut tree = Self { samples, splits: vec![false; samples.size.element_product() as usize] };
        tree.mark_splits(error_m);
        tree
    }

    /// The corners of each triangle that is not split. Some may be voids.
    pub fn leaves(&self) -> impl Iterator<Item = [I64Vec2; 3]> {
        let mut open = self.roots().to_vec();
        std::iter::from_fn(move || {
            while let Some(triangle) = open.pop() {
                if self.is_outside(triangle) {
                    continue;
                }
                if !self.is_split(triangle) {
                    return Some(triangle.corners());
                }
                open.extend(triangle.halves());
            }
            None
        })
    }

    /// Two halves of a square that holds the grid, whose side is a power of two.
    fn roots(&self) -> [Triangle; 2] {
        let side = i64::from((self.samples.size.max_element() - 1).next_power_of_two());
        let diagonal = [I64Vec2::ZERO, I64Vec2::splat(side)];
        [
            Triangle { apex: I64Vec2::X * side, ends: diagonal },
            Triangle { apex: I64Vec2::Y * side, ends: [diagonal[1], diagonal[0]] },
        ]
    }

    fn is_outside(&self, triangle: Triangle) -> bool {
        triangle.low().cmpge(self.samples.last()).any()
    }

    /// One whose middle lies past the grid is partly outside it, and so must split.
    fn is_split(&self, triangle: Triangle) -> bool {
        let middle = triangle.middle();
        let is_past_grid = middle.cmpgt(self.samples.last()).any();
        !triangle.is_smallest() && (is_past_grid || self.splits[index_in(self.samples.size, middle.as_uvec2())])
    }

    /// One size of triangle at a time, from the smallest up.
    fn mark_splits(&mut self, error_m: f64) {
        let depth_of_smallest = 2 * self.roots()[0].apex.x.ilog2();
        for depth in (0..depth_of_smallest).rev() {
            for root in self.roots() {
                self.mark_below(root, depth, error_m);
            }
        }
    }

    fn mark_below(&mut self, triangle: Triangle, depth: u32, error_m: f64) {
        if self.is_outside(triangle) {
            return;
        }
        if depth > 0 {
            return triangle.halves().into_iter().for_each(|half| self.mark_below(half, depth - 1, error_m));
        }
        if self.is_split(triangle) {
            return;
        }
        let has_split_half = triangle.halves().into_iter().any(|half| self.is_split(half));
        if has_split_half || self.is_on_seam(triangle) || !self.fits(triangle, error_m) {
            self.splits[index_in(self.samples.size, triangle.middle().as_uvec2())] = true;
        }
    }

    /// Both sides of a globe's seam keep every sample, so that they meet.
    fn is_on_seam(&self, triangle: Triangle) -> bool {
        let [first, second] = triangle.ends;
        self.samples.is_whole_globe && first.x == second.x && (first.x == 0 || first.x == self.samples.last().x)
    }

    /// Whether it passes within the error of every sample in it, or else holds nothing but voids.
    fn fits(&self, triangle: Triangle, error_m: f64) -> bool {
        let [apex, first, second] = triangle.corners().map(|corner| self.samples.position(corner));
        let is_void = apex.is_nan();
        let legs = triangle.ends.map(|end| end - triangle.apex);
        let leg_squared = legs[0].length_squared();
        for y in triangle.low().y..=triangle.high().y {
            for x in triangle.low().x..=triangle.high().x {
                let sample = I64Vec2::new(x, y);
                let [along_first, along_second] = legs.map(|leg| leg.dot(sample - triangle.apex));
                if along_first < 0 || along_second < 0 || along_first + along_second > leg_squared {
                    continue;
                }
                let across = (first - apex) * along_first as f64 + (second - apex) * along_second as f64;
                let own = self.samples.position(sample);
                let is_near = own.distance_squared(apex + across / leg_squared as f64) <= error_m * error_m;
                if !(is_near || is_void && own.is_nan()) {
                    return false;
                }
            }
        }
        true
    }
}
