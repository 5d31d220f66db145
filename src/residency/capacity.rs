//! How many tiles a memory budget holds.

use crate::plan::{MOST_HEIGHT_SLOTS, TileLimits, TileSlots};
use crate::terrain::Description;

/// The least budget that a scene may give must still hold a globe's roots, and one tile more.
const FEWEST_TILES: u64 = 7;

/// The budget is shared out as if no more layers than this lay over one another. Where more do, the view is coarser.
const USUAL_MOST_LAYERS: u64 = 4;

#[derive(Clone, Copy, Debug)]
pub struct Capacity {
    pub slots: TileSlots,
    /// Whether every tile that exists has a slot.
    pub holds_everything: bool,
    /// The layer slots to fill, which leaves some for tiles that are fading out.
    pub layer_room: usize,
    pub limits: TileLimits,
}

impl Capacity {
    /// Colour slots never run out first: there is one for each coloured tile, or else one for each height slot.
    pub fn within(memory_mb: u32, limits: TileLimits, description: &Description) -> Self {
        let TileLimits { most_slots, height_bytes, picture_bytes } = limits;
        let tile_bytes = height_bytes + picture_bytes * u64::from(description.colored_tile_count > 0);
        let budget_bytes = (u64::from(memory_mb) << 20).max(FEWEST_TILES * tile_bytes);
        let layers = LayerSlots::within(budget_bytes, tile_bytes, limits, description);
        let affordable_bytes = budget_bytes - layers.from_budget * picture_bytes;
        let useful = description.tile_count.min(most_slots.into()).min(MOST_HEIGHT_SLOTS as u64);
        let colors = description.colored_tile_count.min(affordable_bytes / tile_bytes).min(useful);
        let beside_colors = ((affordable_bytes - colors * picture_bytes) / height_bytes).min(useful);
        let heights = if colors < description.colored_tile_count { colors } else { beside_colors };
        Self {
            slots: TileSlots { heights: heights as usize, colors: colors as usize, layers: layers.count as usize },
            layer_room: layers.room as usize,
            limits,
            holds_everything: heights == description.tile_count,
        }
    }

    /// The slots to allocate in each array while only so many height slots are open.
    pub fn slots_beside(&self, heights: usize, layer_count: usize) -> TileSlots {
        TileSlots {
            heights,
            colors: self.slots.colors.min(heights),
            layers: self.slots.layers.min(heights * layer_count),
        }
    }
}

/// How many of some slots to fill, which leaves the rest for tiles that are fading out.
pub fn comfortable_count(slots: usize) -> usize {
    slots * 7 / 8
}

struct LayerSlots {
    count: u64,
    room: u64,
    /// The roots' layers may go beyond the budget.
    from_budget: u64,
}

impl LayerSlots {
    /// `tile_bytes` are those of a tile's heights and colour.
    fn within(budget_bytes: u64, tile_bytes: u64, limits: TileLimits, description: &Description) -> Self {
        let layers = &description.layers;
        let useful: u64 = layers.iter().map(|layer| layer.tile_count).sum();
        let roots = description.terrain.shape.roots().count() as u64;
        let for_roots = roots * layers.len() as u64;
        let per_tile = (layers.len() as u64).min(USUAL_MOST_LAYERS);
        let share = budget_bytes * per_tile / (per_tile * limits.picture_bytes + tile_bytes);
        let beside_roots = (budget_bytes - roots * tile_bytes) / limits.picture_bytes;
        let from_budget = share.min(useful).min(limits.most_slots.into()).min(beside_roots);
        let count = from_budget.max(for_roots);
        let room = if count >= useful {
            u64::from(u32::MAX)
        } else {
            (comfortable_count(count as usize) as u64).max(for_roots)
        };
        Self { count, room, from_budget }
    }
}
