//! The hash table through which shaders find a tile. `shaders/tiles.glsl` reads it.

use bytemuck::{Pod, Zeroable};

use crate::constants::PAGE_TABLE_BITS;
use crate::geo::Node;

pub const PAGES: usize = 1 << PAGE_TABLE_BITS;

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Page {
    /// x, with the face plus one in the top byte; 0 marks an empty page.
    pub x_face: u32,
    /// y, with the level in the top byte.
    pub y_level: u32,
    /// The height slot in the low half and the colour slot in the high half.
    pub slots: u32,
    /// A byte for each corner, in the order of quadrants.
    pub corner_weights: u32,
}

/// Open addressing with linear probing. The table is never more than half full.
pub fn insert(pages: &mut [Page], node: Node, slots: [u16; 2], corner_weights: [u8; 4]) {
    let (x_face, y_level) = (node.x | u32::from(node.face + 1) << 24, node.y | u32::from(node.level) << 24);
    let hash = x_face.wrapping_mul(0x9E37_79B1).wrapping_add(y_level.wrapping_mul(0x7FEB_352D));
    let mut index = (hash >> (32 - PAGE_TABLE_BITS)) as usize;
    while pages[index].x_face != 0 {
        index = (index + 1) % PAGES;
    }
    let slots = u32::from(slots[0]) | u32::from(slots[1]) << 16;
    pages[index] = Page { x_face, y_level, slots, corner_weights: u32::from_le_bytes(corner_weights) };
}
