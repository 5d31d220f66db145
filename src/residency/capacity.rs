//! How many tiles a memory budget holds.

use crate::plan::{PAGES, PEAKS_SIZE, TileSlots};
use crate::terrain::{Description, SAMPLES};

/// Heights are one f32 a sample, and colour is four bytes. Both are counted with the peaks, which only heights have.
const SLOT_BYTES: u64 = 4 * ((SAMPLES * SAMPLES) as u64 + (PEAKS_SIZE.x * PEAKS_SIZE.y) as u64);

const FEWEST_SLOTS: u64 = 14;

/// The budget is shared out as if no more layers than this lay over one another. Where more do, the view is coarser.
const USUAL_MOST_LAYERS: u64 = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Capacity {
    pub slots: TileSlots,
    /// Whether every tile that exists has a slot.
    pub holds_everything: bool,
    /// The layer slots to fill, which leaves some for tiles that are fading out.
    pub layer_room: usize,
    /// What a slot of any kind is counted as.
    pub slot_bytes: u64,
}

impl Capacity {
    /// `most_slots` is the GPU's limit on one array.
    ///
    /// Colour slots never run out first: there is one for each coloured tile, or else one for each height slot.
    pub fn within(memory_mb: u32, most_slots: u32, description: &Description) -> Self {
        let cover_bytes = if description.terrain.has_cover() { SAMPLES * SAMPLES } else { 0 };
        let slot_bytes = SLOT_BYTES + cover_bytes as u64;
        // The least budget that a scene may give must hold a globe's roots, with their colour.
        let budget = ((u64::from(memory_mb) << 20) / slot_bytes).max(FEWEST_SLOTS);
        let layers = LayerSlots::within(budget, most_slots, description);
        let affordable = budget - layers.from_budget;
        let useful = description.tile_count.min(most_slots.into()).min(PAGES as u64 / 2);
        let colors = description.colored_tile_count.min(affordable / 2).min(useful);
        let heights = if colors < description.colored_tile_count { colors } else { (affordable - colors).min(useful) };
        Self {
            slots: TileSlots { heights: heights as usize, colors: colors as usize, layers: layers.count as usize },
            layer_room: layers.room as usize,
            slot_bytes,
            holds_everything: heights == description.tile_count,
        }
    }

    /// The height slots to fill, which leaves some for tiles that are fading out.
    pub fn comfortable_count(&self) -> usize {
        self.slots.heights * 7 / 8
    }
}

struct LayerSlots {
    count: u64,
    room: u64,
    /// The roots' layers may go beyond the budget.
    from_budget: u64,
}

impl LayerSlots {
    fn within(budget: u64, most_slots: u32, description: &Description) -> Self {
        let layers = &description.layers;
        let useful: u64 = layers.iter().map(|layer| layer.tile_count).sum();
        let roots = description.terrain.shape.roots().count() as u64;
        let for_roots = roots * layers.len() as u64;
        let per_tile = (layers.len() as u64).min(USUAL_MOST_LAYERS);
        let others_per_tile = 1 + u64::from(description.colored_tile_count > 0);
        let share = budget * per_tile / (per_tile + others_per_tile);
        let from_budget = share.min(useful).min(most_slots.into()).min(budget - roots * others_per_tile);
        let count = from_budget.max(for_roots);
        let room = if count >= useful { u64::from(u32::MAX) } else { (count * 7 / 8).max(for_roots) };
        Self { count, room, from_budget }
    }
}
