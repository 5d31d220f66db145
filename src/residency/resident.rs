//! The tree of tiles in GPU memory, and the surface that they make together.
//!
//! A tile is mixed over its parent by a weight interpolated between its corners, the middles of its edges and its centre.
//! Each of those has the least fade of the tiles that touch it, so both sides of any edge give the same height. A quadrant
//! therefore shows in full once the three tiles beside it do.

use std::sync::Arc;

use glam::{DVec2, IVec2};
use rustc_hash::FxHashMap;

use super::Outline;
use crate::geo::{FacePoint, NO_BOUNDS, Node, WorldShape, union};
use crate::plan::{PageTable, ShadedTile, Slot, Weights};
use crate::terrain::{Heights, MAX_TILE_LEVEL, Tile};

/// For each quadrant, the places among the 3 x 3 of its own tile, and of those that touch it.
pub const ROUND_A_QUADRANT: [[usize; 4]; 4] = [[4, 3, 1, 0], [4, 5, 1, 2], [4, 3, 7, 6], [4, 5, 7, 8]];

/// From a tile to a place among the 3 x 3 round it, which go by rows from the south-west.
pub fn step_to(place: usize) -> IVec2 {
    IVec2::new(place as i32 % 3 - 1, place as i32 / 3 - 1)
}

/// A tile in GPU memory.
pub struct Resident {
    pub node: Node,
    pub heights: Arc<Heights>,
    pub outline: Outline,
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
    /// Of those that are resident.
    neighbour_slots: [Option<Slot>; 9],
    weights: Weights,
    /// A bit for each quadrant that hides its parent throughout.
    opaque_quadrants: u8,
    /// The farthest that any visible descendant lies from this tile.
    slack_m: f32,
}

impl Resident {
    /// Over a node that lies in it.
    fn is_opaque_over(&self, node: Node) -> bool {
        let level = self.node.level;
        let quadrants = if node.level > level { 1 << node.ancestor(level + 1).quadrant() } else { 0xF };
        self.opaque_quadrants & quadrants == quadrants
    }

    /// How much of its parent it hides at `share` (0 to 1 each way) of itself.
    fn weight_at(&self, share: DVec2) -> f64 {
        let places = ROUND_A_QUADRANT[usize::from(share.x >= 0.5) + 2 * usize::from(share.y >= 0.5)];
        let [centre, beside, above, corner] = places.map(|place| f64::from(self.weights[place]) / 255.0);
        let outward = (2.0 * share - 1.0).abs();
        let inner = centre + (beside - centre) * outward.x;
        let outer = above + (corner - above) * outward.x;
        inner + (outer - inner) * outward.y
    }
}

/// Indexed by height slot.
pub struct ResidentTiles {
    shape: WorldShape,
    slots: Vec<Option<Resident>>,
    index: FxHashMap<Node, Slot>,
    /// Occupied slots, parents before children.
    pub(super) by_level: Vec<Slot>,
    /// By slot, as bytes. They lie together, since each tile reads nine.
    fades: Vec<u8>,
    greatest_fades: [f32; MAX_TILE_LEVEL as usize + 1],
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
    pub(super) fn new(shape: WorldShape, capacity: usize) -> Self {
        Self {
            shape,
            slots: (0..capacity).map(|_| None).collect(),
            index: FxHashMap::with_capacity_and_hasher(2 * capacity, Default::default()),
            by_level: Vec::with_capacity(capacity),
            fades: vec![0; capacity],
            greatest_fades: Default::default(),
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
        let neighbours = std::array::from_fn(|index| self.shape.neighbour(node, step_to(index)));
        self.slots[usize::from(slot)] = Some(Resident {
            node,
            heights: tile.heights.clone(),
            outline: Outline::of(&self.shape, node, tile),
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
            neighbour_slots: [None; 9],
            weights: [0; 9],
            opaque_quadrants: 0,
            slack_m: 0.0,
        });
        self.index.insert(node, slot);
        self[slot].neighbour_slots = neighbours.map(|neighbour| self.find(neighbour?));
        self.tell_neighbours(slot, Some(slot));
        let place = self.by_level.partition_point(|&other| self[other].node.level <= node.level);
        self.by_level.insert(place, slot);
    }

    /// Has those round a tile note where it is from now on.
    fn tell_neighbours(&mut self, slot: Slot, noted: Option<Slot>) {
        let node = self[slot].node;
        for other in self[slot].neighbour_slots.into_iter().flatten() {
            let Resident { neighbours, neighbour_slots, .. } = &mut self[other];
            for (_, known) in neighbours.iter().zip(neighbour_slots).filter(|(each, _)| **each == Some(node)) {
                *known = noted;
            }
        }
    }

    /// Gives an incomplete tile its whole heights.
    pub(super) fn complete(&mut self, slot: Slot, tile: &Tile) {
        self[slot].heights = tile.heights.clone();
        self[slot].outline = Outline::of(&self.shape, self[slot].node, tile);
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
        self.tell_neighbours(slot, None);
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
        self.greatest_fades.fill(0.0);
        for &slot in &self.by_level {
            let Resident { node, fade, .. } = self[slot];
            self.fades[usize::from(slot)] = (fade * 255.0) as u8;
            let greatest = &mut self.greatest_fades[usize::from(node.level)];
            *greatest = greatest.max(fade);
        }
        // Children first, because a tile's slack includes theirs.
        for place in (0..self.by_level.len()).rev() {
            let slot = self.by_level[place];
            if self[slot].fade == 0.0 {
                continue;
            }
            let weights = self.weights(slot);
            let is_opaque = |quadrant: &usize| weights[ROUND_A_QUADRANT[*quadrant][3]] == u8::MAX;
            self[slot].weights = weights;
            self[slot].opaque_quadrants = (0..4).filter(is_opaque).map(|quadrant| 1 << quadrant).sum();
            self[slot].slack_m = self.slack_m(slot);
            let Resident { node, color_slot, .. } = self[slot];
            self.page_table.insert(node, slot, color_slot, weights);
        }
    }

    fn weights(&self, slot: Slot) -> Weights {
        let tile = &self[slot];
        let fades: [u8; 9] = std::array::from_fn(|place| match tile.neighbour_slots[place] {
            Some(slot) => self.fades[usize::from(slot)],
            None if tile.neighbours[place].is_some() => 0,
            // Past the edge of the terrain there is nothing to agree with.
            None => u8::MAX,
        });
        // A point is touched by the tile itself, by those of its own column and row, and by the one of its own place.
        std::array::from_fn(|place| fades[4].min(fades[3 + place % 3]).min(fades[place / 3 * 3 + 1]).min(fades[place]))
    }

    /// What lighting needs to know of a node's tile, if that shows.
    ///
    /// The bits are by quadrant, and the tile stands in for those `shaded_children` that do not show yet.
    pub fn as_shaded(&self, node: Node, quadrants_in_view: u8, shaded_children: u8) -> Option<ShadedTile> {
        let slot = self.find(node).filter(|&slot| self[slot].fade > 0.0)?;
        let tile = &self[slot];
        let shows = |place: &usize| tile.neighbour_slots[*place].is_some_and(|slot| self.fades[usize::from(slot)] > 0);
        let neighbours = (0..9).filter(shows).map(|place| 1 << place).sum();
        let has_child = |quadrant: &u8| self.visible_child(slot, (*quadrant).into()).is_some();
        let visible_children: u8 = (0..4).filter(has_child).map(|quadrant| 1 << quadrant).sum();
        Some(ShadedTile {
            node,
            slot,
            parent: tile.parent,
            neighbours,
            axes: tile.outline.axes,
            steepness: tile.outline.steepness,
            is_finest_somewhere: quadrants_in_view != shaded_children & visible_children,
        })
    }

    fn slack_m(&self, slot: Slot) -> f32 {
        let children = (0..4).filter_map(|quadrant| self.visible_child(slot, quadrant));
        children.map(|child| self[child].deviation_m + self[child].slack_m).fold(0.0, f32::max)
    }

    pub fn pages(&self) -> &[u32] {
        self.page_table.words()
    }

    /// Changes whenever the surface does.
    pub fn version(&self) -> u64 {
        self.version
    }

    pub fn deepest_visible_level(&self) -> u8 {
        self.by_level.iter().rfind(|&&slot| self[slot].fade > 0.0).map_or(0, |&slot| self.level(slot))
    }

    /// Of any tile, by level.
    pub fn greatest_fades(&self) -> [f32; MAX_TILE_LEVEL as usize + 1] {
        self.greatest_fades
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

    /// The tile and its ancestors, up to the first at or above `level` that hides all the others over `node`.
    fn contributors(&self, slot: Slot, node: Node, level: i32) -> impl Iterator<Item = &Resident> {
        std::iter::successors(Some(&self[slot]), move |tile| {
            let hides_parent = i32::from(tile.node.level) <= level && tile.is_opaque_over(node);
            if hides_parent { None } else { tile.parent.map(|parent| &self[parent]) }
        })
    }

    /// Holds every height that `node` can have when it is drawn from `level` or any deeper one.
    pub fn padded_bounds_m(&self, slot: Slot, node: Node, level: i32) -> [f32; 2] {
        let base = self.contributors(slot, node, level).last().expect("the tile itself contributes");
        let [low, high] = base.heights.bounds_m(base.node.level, node);
        [low - base.slack_m, high + base.slack_m]
    }

    /// Holds every height that `node` can have when it is drawn from `level` down to that of `slot`.
    pub fn tight_bounds_m(&self, slot: Slot, node: Node, level: i32) -> [f32; 2] {
        self.contributors(slot, node, level)
            .map(|tile| tile.heights.bounds_m(tile.node.level, node))
            .fold(NO_BOUNDS, union)
    }

    /// Holds every height on the terrain.
    pub fn height_range_m(&self) -> [f32; 2] {
        self.shape.roots().map(|root| self.padded_bounds_m(root.face.into(), root, 0)).fold(NO_BOUNDS, union)
    }

    /// The height that `riseAt` in the shaders gives, for a level that may be fractional.
    pub fn height_m(&self, point: FacePoint, level: f64) -> f64 {
        let deepest = level.ceil().clamp(0.0, MAX_TILE_LEVEL.into()) as u8;
        let node = self.shape.node_at(point, deepest);
        let slot = self.descend(point.face.into(), node, deepest.into());
        let mut sum_m = 0.0;
        let mut weight_left = 1.0;
        for tile in self.contributors(slot, node, level.floor() as i32) {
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
