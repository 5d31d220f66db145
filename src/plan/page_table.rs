//! The hash table through which shaders find a tile. `findTile` in `shaders/common/tiles.glsl` reads it.

use bytemuck::{Pod, Zeroable};

use crate::constants::{NO_SLOT, PAGE_HASH_X, PAGE_HASH_Y, PAGE_KEY_SHIFT, PAGE_TABLE_BITS};
use crate::geo::Node;

pub const PAGES: usize = 1 << PAGE_TABLE_BITS;

/// A tile's place in one of the GPU's tile arrays. Roots take the first height slots, in the order of their faces.
pub type Slot = u16;

/// How many slots each array has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TileSlots {
    pub heights: usize,
    pub colors: usize,
    /// All layers share them.
    pub layers: usize,
}

/// One tile that shows.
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

/// Open addressing with linear probing. It must never be more than half full.
pub struct PageTable {
    pages: Vec<Page>,
}

impl PageTable {
    pub fn new() -> Self {
        Self { pages: vec![Page::default(); PAGES] }
    }

    pub fn pages(&self) -> &[Page] {
        &self.pages
    }

    pub fn clear(&mut self) {
        self.pages.fill(Page::default());
    }

    pub fn insert(&mut self, node: Node, slot: Slot, color_slot: Option<Slot>, corner_weights: [u8; 4]) {
        let page = Page {
            x_face: node.x | (u32::from(node.face + 1) << PAGE_KEY_SHIFT),
            y_level: node.y | (u32::from(node.level) << PAGE_KEY_SHIFT),
            slots: u32::from(slot) | (color_slot.map_or(NO_SLOT, u32::from) << Slot::BITS),
            corner_weights: u32::from_le_bytes(corner_weights),
        };
        let hash = page.x_face.wrapping_mul(PAGE_HASH_X).wrapping_add(page.y_level.wrapping_mul(PAGE_HASH_Y));
        let mut index = (hash >> (u32::BITS - PAGE_TABLE_BITS)) as usize;
        while self.pages[index].x_face != 0 {
            index = (index + 1) % PAGES;
        }
        self.pages[index] = page;
    }
}
