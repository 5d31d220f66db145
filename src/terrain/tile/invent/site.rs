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

/// What is invented this many levels up is smooth enough to be worked out at every eighth sample only.
const SMOOTH_LEVELS: i32 = 4;
const SPARSE_STEP: usize = 8;
/// One more lies beyond each edge.
const SPARSE: usize = CELLS / SPARSE_STEP + 3;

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
    sparse: Places,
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

/// See [`Site::body`].
pub fn body_of(shape: &Shape) -> Body {
    shape.radius_m().map_or(Body::Other, Body::of_radius)
}

impl Site {
    pub fn new(shape: &Shape, node: Node, data_level: u8, strength: f32) -> Self {
        let window = |cells: usize, side: usize| {
            let apron = ((side - cells) / 2) as i32;
            let cells = cells as i32;
            Window { first: node.xy().as_ivec2() * cells - apron, side, span: cells << node.level }
        };
        let cell_m = shape.root_size_m().max_element() * node.size_uv() / CELLS as f64;
        Self {
            shape: *shape,
            body: body_of(shape),
            data_level,
            octave: Octave { level: node.level.into(), cell_m },
            strength,
            own: Places::new(shape, node.face, window(CELLS, SAMPLES)),
            coarse: Places::new(shape, node.face, window(CELLS / 2, COARSE)),
            sparse: Places::new(shape, node.face, window(CELLS / SPARSE_STEP, SPARSE)),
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
        self.sum_of_noise(&[(octave, 1.0)], stream, |place| place)
    }

    /// The same for several octaves, each with its weight. `warp` moves the places first.
    pub fn sum_of_noise(&self, octaves: &[(Octave, f32)], stream: Stream, warp: impl Fn(DVec3) -> DVec3) -> Vec<f32> {
        let mut field = Field::new(self);
        for &(octave, weight) in octaves {
            let (places, values) = field.for_octave(octave);
            for (value, &place) in values.iter_mut().zip(&places.all) {
                *value += weight * octave.noise(stream, warp(place));
            }
        }
        field.joined(|sharp, smooth| sharp + smooth)
    }
}

/// Values at the parent's samples, to which smooth octaves add at far fewer places.
pub struct Field<'a> {
    site: &'a Site,
    sharp: Vec<f32>,
    smooth: Vec<f32>,
}

impl<'a> Field<'a> {
    pub fn new(site: &'a Site) -> Self {
        Self { site, sharp: vec![0.0; COARSE * COARSE], smooth: vec![0.0; SPARSE * SPARSE] }
    }

    /// Where an octave is to be worked out, and the values there.
    pub fn for_octave(&mut self, octave: Octave) -> (&'a Places, &mut [f32]) {
        if octave.level <= self.site.octave.level - SMOOTH_LEVELS {
            (&self.site.sparse, &mut self.smooth)
        } else {
            (&self.site.coarse, &mut self.sharp)
        }
    }

    /// A sample on a tile's edge depends on that edge alone, so neighbours agree on it.
    pub fn joined(mut self, join: impl Fn(f32, f32) -> f32) -> Vec<f32> {
        const STEP: usize = SPARSE_STEP / 2;
        let between = |index: usize, value_at: &dyn Fn(usize) -> f32| {
            let from_first = index + STEP - APRON;
            let [before, after] = [0, 1].map(|step| value_at(from_first / STEP + step));
            before + (after - before) * ((from_first % STEP) as f32 / STEP as f32)
        };
        for (y, row) in self.sharp.chunks_exact_mut(COARSE).enumerate() {
            let line: [f32; SPARSE] = std::array::from_fn(|x| between(y, &|y| self.smooth[y * SPARSE + x]));
            for (x, value) in row.iter_mut().enumerate() {
                *value = join(*value, between(x, &|x| line[x]));
            }
        }
        self.sharp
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
