//! The hash table through which shaders find a tile. `findTile` in `shaders/common/tiles.glsl` reads it.

use bytemuck::{Pod, Zeroable};

use crate::constants::{NO_SLOT, OPAQUE_WEIGHT, PAGE_HASH_X, PAGE_HASH_Y, PAGE_KEY_SHIFT, PAGE_TABLE_BITS};
use crate::geo::Node;

pub const PAGES: usize = 1 << PAGE_TABLE_BITS;

/// So many tiles leave the table half empty.
pub const MOST_HEIGHT_SLOTS: usize = PAGES / 2;

/// The pages, and then the weights round the rim of each height slot's tile.
pub const PAGE_TABLE_WORDS: usize = PAGES * PAGE_WORDS + MOST_HEIGHT_SLOTS * RIM_WORDS;
const PAGE_WORDS: usize = size_of::<Page>() / size_of::<u32>();
const RIM_WORDS: usize = 2;

/// How much of its parent a tile hides, from 0 to 255, at its corners, the middles of its edges and its centre. They go by
/// rows from the south-west.
pub type Weights = [u8; 9];

/// A tile's place in one of the GPU's tile arrays. Roots take the first height slots, in the order of their faces.
pub type Slot = u16;

/// How many slots each array has.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TileSlots {
    pub heights: usize,
    pub colors: usize,
    /// All layers share them.
    pub layers: usize,
}

/// What a GPU allows, and what a tile takes of its memory. See [`Planner::new`](crate::Planner::new).
#[derive(Clone, Copy, Debug)]
pub struct TileLimits {
    /// Of one array.
    pub(crate) most_slots: u32,
    /// With all that is kept beside the heights.
    pub(crate) height_bytes: u64,
    /// Of colour, or of a layer.
    pub(crate) picture_bytes: u64,
}

/// About those of a desktop's GPU, for a planner whose plans are not drawn.
impl Default for TileLimits {
    fn default() -> Self {
        Self { most_slots: 2048, height_bytes: 640 << 10, picture_bytes: 320 << 10 }
    }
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
    /// At its centre, or [`OPAQUE_WEIGHT`].
    pub weight: u32,
}

/// Open addressing with linear probing. It must never be more than half full.
pub struct PageTable {
    words: Vec<u32>,
}

impl PageTable {
    pub fn new() -> Self {
        Self { words: vec![0; PAGE_TABLE_WORDS] }
    }

    pub fn words(&self) -> &[u32] {
        &self.words
    }

    pub fn clear(&mut self) {
        self.words[..PAGES * PAGE_WORDS].fill(0);
    }

    pub fn insert(&mut self, node: Node, slot: Slot, color_slot: Option<Slot>, weights: Weights) {
        let [sw, south, se, west, centre, east, nw, north, ne] = weights;
        let (pages, rims) = self.words.split_at_mut(PAGES * PAGE_WORDS);
        let rim = [[sw, se, nw, ne], [west, east, south, north]].map(u32::from_le_bytes);
        rims[usize::from(slot) * RIM_WORDS..][..RIM_WORDS].copy_from_slice(&rim);

        let pages: &mut [Page] = bytemuck::cast_slice_mut(pages);
        let page = Page {
            x_face: node.x | (u32::from(node.face + 1) << PAGE_KEY_SHIFT),
            y_level: node.y | (u32::from(node.level) << PAGE_KEY_SHIFT),
            slots: u32::from(slot) | (color_slot.map_or(NO_SLOT, u32::from) << Slot::BITS),
            weight: if weights == [u8::MAX; 9] { OPAQUE_WEIGHT } else { centre.into() },
        };
        let hash = page.x_face.wrapping_mul(PAGE_HASH_X).wrapping_add(page.y_level.wrapping_mul(PAGE_HASH_Y));
        let mut index = (hash >> (u32::BITS - PAGE_TABLE_BITS)) as usize;
        while pages[index].x_face != 0 {
            index = (index + 1) % PAGES;
        }
        pages[index] = page;
    }
}
