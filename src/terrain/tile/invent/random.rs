//! Random numbers that depend on a place and a seed alone.

use glam::{DMat3, DVec3, IVec3, Vec4};

/// A prime near 2^32 divided by the golden ratio.
const GOLDEN: u32 = 0x9E37_79B1;
/// Large odd numbers, by which a place's coordinates are weighed.
const AXIS_WEIGHTS: [u32; 3] = [0x1B87_3593, 0x3D4D_51CB, 0x68E3_1DA5];
/// As many as an `f32` holds exactly.
const SHARE_BITS: u32 = 24;

/// Turns the noise's lattice, so that it lines up with neither a plane nor a face of the cube.
const TURN: DMat3 = DMat3::from_cols_array(&[
    2.0 / 3.0,
    2.0 / 3.0,
    -1.0 / 3.0,
    -1.0 / 3.0,
    2.0 / 3.0,
    2.0 / 3.0,
    2.0 / 3.0,
    -1.0 / 3.0,
    2.0 / 3.0,
]);

/// Each use draws from a stream of its own.
#[derive(Clone, Copy)]
pub enum Stream {
    Roughness,
    Gullies,
    Ledges,
    Craters,
    Waves,
    Tone,
    Rocks,
}

#[derive(Clone, Copy)]
pub struct Seed(u32);

impl Seed {
    #[inline]
    pub fn new(stream: Stream, level: i32) -> Self {
        Self(scramble(scramble(stream as u32 + 1).wrapping_add(level as u32)))
    }

    /// The numbers of one point of a lattice.
    #[inline]
    pub fn at(self, point: IVec3) -> Dice {
        Dice(self.key(point))
    }

    #[inline]
    fn key(self, point: IVec3) -> u32 {
        let x = (point.x as u32).wrapping_mul(AXIS_WEIGHTS[0]);
        let y = (point.y as u32).wrapping_mul(AXIS_WEIGHTS[1]);
        let z = (point.z as u32).wrapping_mul(AXIS_WEIGHTS[2]);
        self.0.wrapping_add(x).wrapping_add(y).wrapping_add(z)
    }
}

#[derive(Clone, Copy)]
pub struct Dice(u32);

impl Dice {
    /// From 0 up to 1.
    #[inline]
    pub fn share(&mut self) -> f32 {
        self.0 = scramble(self.0).wrapping_add(GOLDEN);
        share_of(self.0)
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.share()
    }
}

/// From -1 to 1, with a random value at each whole point.
#[inline]
pub fn smooth_noise(seed: Seed, point: DVec3) -> f32 {
    let turned = TURN * point;
    // The offset makes the conversion round down, which is much faster than `floor`.
    let corner = (turned + 1e12).as_i64vec3() - 1_000_000_000_000;
    let within = (turned - corner.as_dvec3()).as_vec3();
    let blend = within * within * (3.0 - 2.0 * within);

    let [along_x, along_y, along_z] = AXIS_WEIGHTS;
    let square = |first: u32| {
        let value = |step: u32| share_of(scramble(first.wrapping_add(step)));
        Vec4::new(value(0), value(along_x), value(along_y), value(along_x.wrapping_add(along_y)))
    };
    let first = seed.key(corner.as_ivec3());
    let corners = square(first).lerp(square(first.wrapping_add(along_z)), blend.z);
    let south = corners.x + (corners.y - corners.x) * blend.x;
    let north = corners.z + (corners.w - corners.z) * blend.x;
    (south + (north - south) * blend.y) * 2.0 - 1.0
}

#[inline]
fn share_of(bits: u32) -> f32 {
    (bits >> (u32::BITS - SHARE_BITS)) as f32 / (1 << SHARE_BITS) as f32
}

/// Each bit of the input changes about half of the result's.
#[inline]
fn scramble(bits: u32) -> u32 {
    let bits = (bits ^ (bits >> 15)).wrapping_mul(0x2C1B_3C6D);
    let bits = (bits ^ (bits >> 13)).wrapping_mul(0x297A_2D39);
    bits ^ (bits >> 16)
}
