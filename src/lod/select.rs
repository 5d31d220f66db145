//! The quadtree walk that chooses a frame's patches.

use rustc_hash::FxHashSet;

use super::Ranges;
use super::ranges::MERGE_SHARE;
use super::sight::{Footprints, Sight};
use crate::geo::{Footprint, Node, Shape};
use crate::scene::{LodSettings, RangeRule};
use crate::tiles::{Slot, TileCache};

/// Past this many patches nothing more is split, so that absurd ranges cannot exhaust memory.
pub const MAX_PATCHES: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Patch {
    pub node: Node,
    pub lod: u8,
    /// Bits 0 to 3: south-west, south-east, north-west, north-east.
    pub quadrants: u8,
    /// Lowest and highest height, before exaggeration.
    pub bounds_m: [f32; 2],
    pub distance_m: f32,
}

impl Patch {
    pub const WHOLE: u8 = 0xF;

    pub fn draws(&self) -> u32 {
        if self.quadrants == Self::WHOLE { 1 } else { self.quadrants.count_ones() }
    }
}

#[derive(Default)]
pub struct Selector {
    /// With `morph = false`, the nodes that were in range in the last frame and in this one.
    was_in_range: FxHashSet<Node>,
    in_range: FxHashSet<Node>,
}

pub struct Selection<'a> {
    pub shape: &'a Shape,
    pub settings: &'a LodSettings,
    pub ranges: &'a Ranges,
    pub sight: &'a Sight,
    pub cache: &'a TileCache,
    pub footprints: &'a mut Footprints,
    pub patches: &'a mut Vec<Patch>,
    /// The least and the greatest distance from the eye to any patch.
    pub span_m: &'a mut [f64; 2],
}

/// A node that may be seen.
struct Candidate {
    node: Node,
    /// The deepest visible tile that it is drawn from.
    tile: Slot,
    /// The limits of the view that cross it; see [`Sight::cut`].
    limits: u8,
    distance_m: f64,
}

impl Selector {
    pub fn forget(&mut self) {
        self.in_range.clear();
    }

    /// Fills `patches`, finest LOD first and nearest first within each, which is nearly front to back.
    pub fn select(&mut self, selection: &mut Selection) {
        std::mem::swap(&mut self.was_in_range, &mut self.in_range);
        self.in_range.clear();
        selection.patches.clear();
        *selection.span_m = [f32::MAX.into(), 0.0];
        for root in selection.shape.roots() {
            // The root never declines.
            if let Some(root) = selection.candidate(root, root.face.into(), selection.sight.all_limits()) {
                self.visit(selection, &root);
            }
        }
        selection
            .patches
            .sort_unstable_by_key(|patch| u64::from(patch.lod) << 32 | u64::from(patch.distance_m.to_bits()));
    }

    /// Hands the node's quadrants to children that are within their range, and draws those that decline.
    fn visit(&mut self, selection: &mut Selection, parent: &Candidate) {
        let Candidate { node, tile, limits, distance_m } = *parent;
        let may_split = node.level < selection.ranges.deepest_level() && selection.patches.len() < MAX_PATCHES;
        let slack = if selection.settings.morph { 1.0 } else { MERGE_SHARE };
        let asks_children = may_split && distance_m * slack < selection.ranges.band_of(node.level + 1).end_m;
        let mut quadrants = Patch::WHOLE;
        // A leaf at the rim of the view or of the map still drops the quadrants outside.
        if asks_children || limits != 0 || !selection.shape.contains(node.child(3)) {
            for (quadrant, child) in node.children().into_iter().enumerate() {
                match selection.candidate(child, tile, limits) {
                    Some(child) if asks_children && self.is_in_range(selection, &child) => {
                        self.visit(selection, &child)
                    }
                    Some(_declined) => continue,
                    // Culled, which is not declining: nobody draws it.
                    None => {}
                }
                quadrants &= !(1 << quadrant);
            }
        }
        if quadrants != 0 {
            let bounds_m = selection.bounds_m(node, tile);
            selection.widen_span(node, bounds_m);
            selection.patches.push(Patch {
                node,
                lod: selection.ranges.lod_of(node.level),
                quadrants,
                bounds_m,
                distance_m: distance_m as f32,
            });
        }
    }

    fn is_in_range(&mut self, selection: &Selection, child: &Candidate) -> bool {
        let end_m = selection.ranges.band_of(child.node.level).end_m;
        if selection.settings.morph {
            return child.distance_m < end_m;
        }
        // With no morph to hide a switch, it has hysteresis and waits for the tile.
        let end_m = if self.was_in_range.contains(&child.node) { end_m / MERGE_SHARE } else { end_m };
        let tile = child.node.ancestor(selection.ranges.tile_level(child.node.level).max(0) as u8);
        let in_range = child.distance_m < end_m && selection.cache.is_resolved(tile);
        in_range && self.in_range.insert(child.node)
    }
}

impl Selection<'_> {
    #[inline(always)]
    fn candidate(&mut self, node: Node, parent_tile: Slot, mut limits: u8) -> Option<Candidate> {
        if !self.shape.contains(node) {
            return None;
        }
        let (tile, footprint) =
            (self.cache.tiles.descend(parent_tile, node, self.coarser_level(node)), self.footprints.get(node));
        let distance_m = self.distance_m(node, tile, &footprint);
        // Most nodes lie wholly in view, and need no bounds unless they are drawn.
        if limits != 0 {
            // A node that may decline is drawn by its parent, from heights a level coarser.
            let may_decline = !self.settings.morph
                || node.level > self.ranges.deepest_level()
                || distance_m >= self.ranges.band_of(node.level).end_m;
            let bounds_m =
                self.cache.tiles.padded_bounds_m(tile, node, self.coarser_level(node) - i32::from(may_decline));
            limits = self.sight.cut(&footprint, bounds_m, limits)?;
        }
        Some(Candidate { node, tile, limits, distance_m })
    }

    fn widen_span(&mut self, node: Node, bounds_m: [f32; 2]) {
        let bounds = self.sight.box_of(&self.footprints.get(node), bounds_m);
        let ([nearest_m, farthest_m], distance_m) = (*self.span_m, bounds.distance_m(self.sight.view.eye));
        *self.span_m = [nearest_m.min(distance_m), farthest_m.max(distance_m + bounds.low.distance(bounds.high))];
    }

    /// A fully morphed patch is drawn from the tile level above its own.
    fn coarser_level(&self, node: Node) -> i32 {
        self.ranges.tile_level(node.level) - 1
    }

    fn bounds_m(&self, node: Node, tile: Slot) -> [f32; 2] {
        self.cache.tiles.padded_bounds_m(tile, node, self.coarser_level(node))
    }

    fn distance_m(&self, node: Node, tile: Slot, footprint: &Footprint) -> f64 {
        if self.settings.ranges != RangeRule::Distance {
            return self.sight.metric.lod_distance_m(self.shape, node, footprint);
        }
        let (tiles, level) = (&self.cache.tiles, self.ranges.tile_level(node.level));
        let tight_m = tiles.tight_bounds_m(tiles.descend(tile, node, level + 1), node, level - 1);
        self.sight
            .box_of(footprint, tight_m)
            .distance_m(self.sight.view.eye)
            .max(self.sight.metric.least_m(self.shape, node))
    }
}
