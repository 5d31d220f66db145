//! What every kind of relief needs: where a tile lies, its noise, and a few curves.

use glam::DVec3;

use super::places::{Places, Window};
use super::{Seed, Stream, random};
use crate::geo::{Body, Node, Shape};
use crate::scene::Interpolation;
use crate::terrain::tile::subdivide::{COARSE, subdivide};
use crate::terrain::tile::{APRON, CELLS, SAMPLES};

/// A level's noise has a random value every this many of its cells.
const NOISE_CELLS: f64 = 3.0;

pub struct Site {
    pub shape: Shape,
    /// Whose landforms it gets. Any but the Moon looks like Mars, and only their own globes get their named craters.
    pub body: Body,
    /// The deepest level of the measured heights.
    pub data_level: u8,
    pub octave: Octave,
    /// A factor on every height.
    pub strength: f32,
    /// Of the tile's samples.
    pub own: Places,
    /// Of the parent's samples that those depend on.
    pub coarse: Places,
}

/// A level, and the size of its cells.
#[derive(Clone, Copy)]
pub struct Octave {
    pub level: i32,
    /// The longer side, where cells are largest.
    pub cell_m: f64,
}

impl Octave {
    pub fn coarser(self) -> Self {
        Self { level: self.level - 1, cell_m: self.cell_m * 2.0 }
    }

    /// The one whose cells are nearest to a size. It is the same from every level.
    pub fn nearest_to(self, cell_m: f64) -> Self {
        let levels_up = (cell_m / self.cell_m).log2().round() as i32;
        Self { level: self.level - levels_up, cell_m: self.cell_m * 2f64.powi(levels_up) }
    }

    pub fn seed(self, stream: Stream) -> Seed {
        Seed::new(stream, self.level)
    }

    /// From -1 to 1.
    #[inline]
    pub fn noise(self, stream: Stream, place: DVec3) -> f32 {
        random::smooth_noise(self.seed(stream), place * (NOISE_CELLS * self.cell_m).recip())
    }
}

impl Site {
    pub fn new(shape: &Shape, node: Node, data_level: u8, strength: f32) -> Self {
        let window = |cells: usize, side: usize| {
            let cells = cells as i32;
            Window { first: node.xy().as_ivec2() * cells - APRON as i32, side, span: cells << node.level }
        };
        let cell_m = shape.root_size_m().max_element() * node.size_uv() / CELLS as f64;
        Self {
            shape: *shape,
            body: shape.radius_m().map_or(Body::Other, Body::of_radius),
            data_level,
            octave: Octave { level: node.level.into(), cell_m },
            strength,
            own: Places::new(shape, node.face, window(CELLS, SAMPLES)),
            coarse: Places::new(shape, node.face, window(CELLS / 2, COARSE)),
        }
    }

    pub fn cell_m(&self) -> f32 {
        self.octave.cell_m as f32
    }

    pub fn up_at(&self, place: DVec3) -> DVec3 {
        if self.shape.is_globe() { place.normalize() } else { DVec3::Z }
    }

    /// An octave's noise at each of the parent's samples.
    pub fn coarse_noise(&self, octave: Octave, stream: Stream) -> Vec<f32> {
        self.coarse.all.iter().map(|&place| octave.noise(stream, place)).collect()
    }
}

/// Interpolates values at the parent's samples under a tile to the tile's own samples.
pub fn at_own_samples(coarse: &[f32]) -> Vec<f32> {
    subdivide(coarse, COARSE, Interpolation::Linear)
}

/// Rises smoothly from 0 at `from` to 1 at `to`, which may be the lower.
#[inline]
pub fn ramp(from: f32, to: f32, value: f32) -> f32 {
    let share = ((value - from) / (to - from)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}
