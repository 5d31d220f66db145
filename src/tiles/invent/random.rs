//! Random numbers that depend on a place and a seed alone.

const START: u32 = 0x5EED_1234;
/// A prime near 2^32 divided by the golden ratio.
const MULTIPLIER: u32 = 0x9E37_79B1;
/// As many as an `f32` holds exactly.
const SHARE_BITS: u32 = 24;
/// More than there are levels, so that no two streams share a seed.
const SEEDS_PER_STREAM: u32 = 32;

// Each kind of relief draws from streams of its own.
pub const ROUGHNESS_STREAM: u32 = 0;
pub const GULLY_STREAM: u32 = 1;
/// A feature draws several numbers, from the streams that start here.
pub const CRATER_STREAMS: u32 = 8;
pub const ROCK_STREAMS: [u32; 3] = [16, 24, 32];

/// From 0 up to 1.
#[inline]
pub fn share([x, y, z]: [i32; 3], level: u8, stream: u32) -> f32 {
    let seed = u32::from(level) + SEEDS_PER_STREAM * stream;
    let mut hash = mix(START, seed);
    hash = mix(hash, x as u32);
    hash = mix(hash, y as u32);
    hash = mix(hash, z as u32);
    // One round more, to stir `z` in as well as the others.
    hash = mix(hash, 0);
    (hash >> (u32::BITS - SHARE_BITS)) as f32 / (1 << SHARE_BITS) as f32
}

#[inline]
fn mix(hash: u32, word: u32) -> u32 {
    let product = (hash ^ word).wrapping_mul(MULTIPLIER);
    product ^ (product >> 15)
}
