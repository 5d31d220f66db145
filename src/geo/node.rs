//! Addresses in the quadtrees, for patches and tiles alike.

use glam::{DVec2, UVec2};
use serde::{Deserialize, Serialize};

/// One of the 2^level x 2^level squares of a face. `y` grows with `v`: northward on a plane.
///
/// The tree is complete and has no pointers. Numbered level by level, node `i` has the children
/// `4i + 1 ..= 4i + 4`, in the order of [`Node::child`]; see [`Node::index`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Node {
    pub level: u8,
    pub face: u8,
    pub x: u32,
    pub y: u32,
}

impl Node {
    pub fn root(face: u8) -> Self {
        Self { level: 0, face, x: 0, y: 0 }
    }

    /// The far edges of a face belong to its last nodes.
    pub fn containing(point: FacePoint, level: u8) -> Self {
        let side = 1u32 << level;
        let at = (point.uv * f64::from(side)).as_uvec2().min(UVec2::splat(side - 1));
        Self { level, face: point.face, x: at.x, y: at.y }
    }

    /// Quadrants 0 to 3 are south-west, south-east, north-west and north-east.
    pub fn child(self, quadrant: usize) -> Self {
        let east = quadrant as u32 & 1;
        let north = quadrant as u32 >> 1;
        Self { level: self.level + 1, face: self.face, x: self.x * 2 + east, y: self.y * 2 + north }
    }

    pub fn children(self) -> [Self; 4] {
        std::array::from_fn(|quadrant| self.child(quadrant))
    }

    pub fn parent(self) -> Option<Self> {
        self.level.checked_sub(1).map(|level| self.ancestor(level))
    }

    /// `level` is no deeper than this node.
    pub fn ancestor(self, level: u8) -> Self {
        let up = self.level - level;
        Self { level, face: self.face, x: self.x >> up, y: self.y >> up }
    }

    /// Which of its parent's quadrants this is.
    pub fn quadrant(self) -> usize {
        let east = self.x & 1;
        let north = self.y & 1;
        (east | (north << 1)) as usize
    }

    pub fn xy(self) -> UVec2 {
        UVec2::new(self.x, self.y)
    }

    pub fn size_uv(self) -> f64 {
        const EXPONENT_BIAS: u64 = 1023;
        const MANTISSA_BITS: u32 = 52;
        // 2^-level, written straight into the exponent: selection asks too often for a division.
        f64::from_bits((EXPONENT_BIAS - u64::from(self.level)) << MANTISSA_BITS)
    }

    /// The point at `share` (0 to 1 each way) of this node.
    pub fn point(self, share: DVec2) -> FacePoint {
        FacePoint { face: self.face, uv: (self.xy().as_dvec2() + share) * self.size_uv() }
    }

    /// The node's place in a flat array of its face's tree.
    pub fn index(self) -> u64 {
        // 1 + 4 + 16 + ..., with a term for each level above.
        let nodes_above = (1u64 << (2 * self.level)) / 3;
        let morton_code = spread_bits(self.x) | (spread_bits(self.y) << 1);
        nodes_above + morton_code
    }

    /// A key that no other node has. From the lowest bit: 28 bits of `x`, 28 of `y`, 5 of `level` and 3 of `face`.
    pub fn packed(self) -> u64 {
        u64::from(self.x) | (u64::from(self.y) << 28) | (u64::from(self.level) << 56) | (u64::from(self.face) << 61)
    }
}

/// Moves bit `n` to bit `2n`.
#[inline]
fn spread_bits(value: u32) -> u64 {
    let mut bits = u64::from(value);
    bits = (bits | (bits << 16)) & 0x0000_FFFF_0000_FFFF;
    bits = (bits | (bits << 8)) & 0x00FF_00FF_00FF_00FF;
    bits = (bits | (bits << 4)) & 0x0F0F_0F0F_0F0F_0F0F;
    bits = (bits | (bits << 2)) & 0x3333_3333_3333_3333;
    (bits | (bits << 1)) & 0x5555_5555_5555_5555
}

impl std::hash::Hash for Node {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_u64(self.packed());
    }
}

impl std::fmt::Display for Node {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "face {} level {} x {} y {}", self.face, self.level, self.x, self.y)
    }
}

/// A place on the terrain, in the coordinates of one quadtree's root.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FacePoint {
    pub face: u8,
    pub uv: DVec2,
}
