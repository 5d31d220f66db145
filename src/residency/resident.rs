//! The tree of tiles in GPU memory, and the surface that they make together.
//!
//! A tile is mixed over its parent by a weight interpolated between its corners. A corner's weight is
//! the least fade of the tiles that touch it, so both sides of any edge give the same height.

use std::sync::Arc;

use glam::{DVec2, IVec2};
use rustc_hash::FxHashMap;

use crate::geo::{FacePoint, NO_BOUNDS, Node, Shape, union};
use crate::plan::{Page, PageTable, Slot};
use crate::terrain::{Heights, MAX_TILE_LEVEL, Tile};

/// A tile in GPU memory.
pub struct Resident {
    pub node: Node,
    pub heights: Arc<Heights>,
    pub color_slot: Option<Slot>,
    pub layer_slots: Vec<Slot>,
    /// Whether coarser data stands in for some of it, so that it is to be loaded again.
    pub is_incomplete: bool,
    /// From 0, cached and unseen, to 1. Never more than the parent's.
    pub fade: f32,
    pub last_wanted_frame: u64,
    /// The last frame in which a wanted child was not resident.
    pub child_missing_frame: u64,
    pub parent: Option<Slot>,
    pub children: [Option<Slot>; 4],
    /// The farthest that it lies from its parent.
    deviation_m: f32,
    /// By rows from the south-west, with the tile itself in the middle.
    neighbours: [Option<Node>; 9],
    corner_weights: [u8; 4],
    /// The farthest that any visible descendant lies from this tile.
    slack_m: f32,
}

impl Resident {
    fn is_opaque(&self) -> bool {
        self.corner_weights == [u8::MAX; 4]
    }

    /// How much of its parent it hides at `share` (0 to 1 each way) of itself.
    fn weight_at(&self, share: DVec2) -> f64 {
        let [sw, se, nw, ne] = self.corner_weights.map(|weight| f64::from(weight) / 255.0);
        let south = sw + (se - sw) * share.x;
        let north = nw + (ne - nw) * share.x;
        south + (north - south) * share.y
    }
}

/// Indexed by height slot.
pub struct ResidentTiles {
    shape: Shape,
    slots: Vec<Option<Resident>>,
    index: FxHashMap<Node, Slot>,
    /// Occupied slots, parents before children.
    pub(super) by_level: Vec<Slot>,
    page_table: PageTable,
    version: u64,
}

impl std::ops::Index<Slot> for ResidentTiles {
    type Output = Resident;

    fn index(&self, slot: Slot) -> &Resident {
        self.slots[usize::from(slot)].as_ref().expect("links lead only to occupied slots")
    }
}

impl std::ops::IndexMut<Slot> for ResidentTiles {
    fn index_mut(&mut self, slot: Slot) -> &mut Resident {
        self.slots[usize::from(slot)].as_mut().expect("links lead only to occupied slots")
    }
}

impl ResidentTiles {
    pub(super) fn new(shape: Shape, capacity: usize) -> Self {
        Self {
            shape,
            slots: (0..capacity).map(|_| None).collect(),
            index: FxHashMap::with_capacity_and_hasher(2 * capacity, Default::default()),
            by_level: Vec::with_capacity(capacity),
            page_table: PageTable::new(),
            version: 0,
        }
    }

    pub fn find(&self, node: Node) -> Option<Slot> {
        self.index.get(&node).copied()
    }

    pub(super) fn insert(&mut self, slot: Slot, node: Node, tile: &Tile, color_slot: Option<Slot>) {
        let parent = node.parent().and_then(|parent| self.find(parent));
        if let Some(parent) = parent {
            self[parent].children[node.quadrant()] = Some(slot);
        }
        let step_to = |index: usize| IVec2::new(index as i32 % 3 - 1, index as i32 / 3 - 1);
        let neighbours = std::array::from_fn(|index| self.shape.neighbour(node, step_to(index)));
        self.slots[usize::from(slot)] = Some(Resident {
            node,
            heights: tile.heights.clone(),
            color_slot,
            layer_slots: Vec::new(),
            is_incomplete: tile.failure.is_some(),
            fade: if parent.is_some() { 0.0 } else { 1.0 },
            last_wanted_frame: 0,
            child_missing_frame: 0,
            parent,
            children: [None; 4],
            deviation_m: tile.deviation_m,
            neighbours,
            corner_weights: [0; 4],
            slack_m: 0.0,
        });
        self.index.insert(node, slot);
        let place = self.by_level.partition_point(|&other| self[other].node.level <= node.level);
        self.by_level.insert(place, slot);
    }

    /// Gives an incomplete tile its whole heights.
    pub(super) fn complete(&mut self, slot: Slot, tile: &Tile) {
        self[slot].heights = tile.heights.clone();
        self[slot].is_incomplete = false;
        // Its children were measured against what it held before.
        let change_m = self[slot].deviation_m + tile.deviation_m;
        self[slot].deviation_m = tile.deviation_m;
        for child in self[slot].children.into_iter().flatten() {
            self[child].deviation_m += change_m;
        }
        self.publish();
    }

    /// Removes an unseen leaf and returns its colour slot.
    pub(super) fn remove(&mut self, slot: Slot) -> Option<Slot> {
        let tile = self.slots[usize::from(slot)].take()?;
        if let Some(parent) = tile.parent {
            self[parent].children[tile.node.quadrant()] = None;
        }
        self.index.remove(&tile.node);
        self.by_level.retain(|&other| other != slot);
        tile.color_slot
    }

    /// Brings weights, bounds and the page table up to date with the fades.
    pub(super) fn publish(&mut self) {
        self.version += 1;
        self.page_table.clear();
        // Children first, because a tile's slack includes theirs.
        for place in (0..self.by_level.len()).rev() {
            let slot = self.by_level[place];
            if self[slot].fade == 0.0 {
                continue;
            }
            self[slot].corner_weights = self.corner_weights(slot);
            self[slot].slack_m = self.slack_m(slot);
            let Resident { node, color_slot, corner_weights, .. } = self[slot];
            self.page_table.insert(node, slot, color_slot, corner_weights);
        }
    }

    fn corner_weights(&self, slot: Slot) -> [u8; 4] {
        let fades = self[slot].neighbours.map(|neighbour| match neighbour {
            Some(node) => self.find(node).map_or(0, |slot| (self[slot].fade * 255.0) as u8),
            // Past the edge of the terrain there is nothing to agree with.
            None => u8::MAX,
        });
        // Each corner touches a block of 2 x 2 among the 3 x 3.
        [0, 1, 3, 4].map(|first| fades[first].min(fades[first + 1]).min(fades[first + 3]).min(fades[first + 4]))
    }

    fn slack_m(&self, slot: Slot) -> f32 {
        let children = (0..4).filter_map(|quadrant| self.visible_child(slot, quadrant));
        children.map(|child| self[child].deviation_m + self[child].slack_m).fold(0.0, f32::max)
    }

    pub fn pages(&self) -> &[Page] {
        self.page_table.pages()
    }

    /// Changes whenever the surface does.
    pub fn version(&self) -> u64 {
        self.version
    }

    pub fn deepest_visible_level(&self) -> u8 {
        self.by_level.iter().rfind(|&&slot| self[slot].fade > 0.0).map_or(0, |&slot| self.level(slot))
    }

    pub fn level(&self, slot: Slot) -> u8 {
        self[slot].node.level
    }

    fn visible_child(&self, slot: Slot, quadrant: usize) -> Option<Slot> {
        self[slot].children[quadrant].filter(|&child| self[child].fade > 0.0)
    }

    /// From a tile that holds `node`, the deepest visible one that does, down to `level`.
    pub fn descend(&self, mut slot: Slot, node: Node, level: i32) -> Slot {
        while i32::from(self.level(slot)) < level
            && let Some(child) = self.visible_child(slot, node.ancestor(self.level(slot) + 1).quadrant())
        {
            slot = child;
        }
        slot
    }

    /// The tile and its ancestors, up to the first at or above `level` that hides all the others.
    fn contributors(&self, slot: Slot, level: i32) -> impl Iterator<Item = &Resident> {
        std::iter::successors(Some(&self[slot]), move |tile| {
            let hides_parent = tile.is_opaque() && i32::from(tile.node.level) <= level;
            if hides_parent { None } else { tile.parent.map(|parent| &self[parent]) }
        })
    }

    /// Holds every height that `node` can have when it is drawn from `level` or any deeper one.
    pub fn padded_bounds_m(&self, slot: Slot, node: Node, level: i32) -> [f32; 2] {
        let base = self.contributors(slot, level).last().expect("the tile itself contributes");
        let [low, high] = base.heights.bounds_m(base.node.level, node);
        [low - base.slack_m, high + base.slack_m]
    }

    /// Holds every height that `node` can have when it is drawn from `level` down to that of `slot`.
    pub fn tight_bounds_m(&self, slot: Slot, node: Node, level: i32) -> [f32; 2] {
        self.contributors(slot, level).map(|tile| tile.heights.bounds_m(tile.node.level, node)).fold(NO_BOUNDS, union)
    }

    /// Holds every height on the terrain.
    pub fn height_range_m(&self) -> [f32; 2] {
        self.shape.roots().map(|root| self.padded_bounds_m(root.face.into(), root, 0)).fold(NO_BOUNDS, union)
    }

    /// The height that `riseAt` in the shaders gives, for a level that may be fractional.
    pub fn height_m(&self, point: FacePoint, level: f64) -> f64 {
        let deepest = level.ceil().clamp(0.0, MAX_TILE_LEVEL.into()) as u8;
        let slot = self.descend(point.face.into(), self.shape.node_at(point, deepest), deepest.into());
        let mut sum_m = 0.0;
        let mut weight_left = 1.0;
        for tile in self.contributors(slot, level.floor() as i32) {
            let share = point.uv / tile.node.size_uv() - tile.node.xy().as_dvec2();
            let mut weight = tile.weight_at(share);
            if tile.parent.is_some() {
                // A fractional level has only that much of the deepest tile.
                weight *= (level + 1.0 - f64::from(tile.node.level)).min(1.0);
            }
            sum_m += weight_left * weight * tile.heights.at(share);
            weight_left *= 1.0 - weight;
        }
        sum_m
    }
}
