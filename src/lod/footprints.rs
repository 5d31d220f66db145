//! Footprints on a globe take trigonometry and never change, so recent ones are kept.

use crate::geo::{Footprint, Node, Shape};

const PLACE_BITS: u32 = 14;
/// 2^64 over the golden ratio, which scatters neighbouring keys.
const SCATTER: u64 = 0x9E37_79B9_7F4A_7C15;

#[derive(Clone, Copy)]
struct Entry {
    /// The node, packed.
    key: u64,
    footprint: Footprint,
}

/// Each node has one place, which the last to ask for it keeps.
pub struct Footprints {
    shape: Shape,
    /// Empty on a plane, whose footprints cost less than looking them up.
    entries: Vec<Entry>,
}

impl Footprints {
    pub fn new(shape: Shape) -> Self {
        let unused = Entry { key: u64::MAX, footprint: Footprint::new(&shape, Node::root(0)) };
        let places = if shape.is_globe() { 1 << PLACE_BITS } else { 0 };
        Self { shape, entries: vec![unused; places] }
    }

    #[inline]
    pub fn get(&mut self, node: Node) -> Footprint {
        if self.entries.is_empty() {
            return Footprint::new(&self.shape, node);
        }
        // Siblings are asked for together, so they lie together.
        let first_sibling = Node { x: node.x & !1, y: node.y & !1, ..node };
        let family = first_sibling.packed().wrapping_mul(SCATTER) >> (u64::BITS - (PLACE_BITS - 2));
        let entry = &mut self.entries[family as usize * 4 + node.quadrant()];
        if entry.key != node.packed() {
            *entry = Entry { key: node.packed(), footprint: Footprint::new(&self.shape, node) };
        }
        entry.footprint
    }
}
