//! How many tiles a memory budget holds.

use super::{Description, SAMPLES};
use crate::plan::{PAGES, PEAKS_SIZE, TileSlots};

/// Heights are one f32 a sample, and colour is four bytes. Both are counted with the peaks, which only heights have.
pub const SLOT_BYTES: u64 = 4 * ((SAMPLES * SAMPLES) as u64 + (PEAKS_SIZE.x * PEAKS_SIZE.y) as u64);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Capacity {
    pub slots: TileSlots,
    /// Whether every tile that exists has a slot.
    pub holds_everything: bool,
}

impl Capacity {
    /// `most_slots` is the GPU's limit on one array.
    ///
    /// Colour slots never run out first: there is one for each coloured tile, or else one for each height slot.
    pub fn within(memory_mb: u32, most_slots: u32, description: &Description) -> Self {
        let affordable = (u64::from(memory_mb) << 20) / SLOT_BYTES;
        let useful = description.tile_count.min(most_slots.into()).min(PAGES as u64 / 2);
        let colors = description.colored_tile_count.min(affordable / 2).min(useful);
        let heights = if colors < description.colored_tile_count { colors } else { (affordable - colors).min(useful) };
        Self {
            slots: TileSlots { heights: heights as usize, colors: colors as usize },
            holds_everything: heights == description.tile_count,
        }
    }

    /// The height slots to fill, which leaves some for tiles that are fading out.
    pub fn comfortable_count(&self) -> usize {
        self.slots.heights * 7 / 8
    }
}
