//! Which patches to draw: the walk down the quadtree.

use rustc_hash::FxHashSet;

use super::Ranges;
use super::footprints::Footprints;
use super::ranges::MERGE_SHARE;
use super::sight::{Limits, Sight};
use super::skyline::{BoxFromEye, Skyline};
use super::warning::Warning;
use crate::geo::{FacePoint, Footprint, Node, WorldShape};
use crate::plan::{Patch, Selection, Slot};
use crate::residency::TileCache;
use crate::scene::{LodSettings, RangeRule};

/// Past this many patches nothing more is split, so that absurd ranges cannot exhaust memory.
const MAX_PATCHES: usize = 100_000;

pub struct Selector {
    shape: WorldShape,
    selection: Selection,
    /// With `morph = false`, the nodes that were in range in the last frame and in this one.
    was_in_range: FxHashSet<Node>,
    in_range: FxHashSet<Node>,
    footprints: Footprints,
    /// Of what has been selected so far.
    skyline: Option<Skyline>,
    patch_limit_warning: Warning,
}

/// What a selection is made from.
pub struct Inputs<'a> {
    pub settings: &'a LodSettings,
    pub ranges: &'a Ranges,
    pub sight: &'a Sight,
    pub cache: &'a TileCache,
    pub under_eye: FacePoint,
}

/// A node that may be seen.
#[derive(Clone, Copy)]
struct Candidate {
    node: Node,
    /// The deepest visible tile that it is drawn from.
    tile: Slot,
    limits: Limits,
    distance_m: f64,
    /// Its box, where there is a skyline.
    from_eye: Option<BoxFromEye>,
}

impl Selector {
    pub fn new(shape: WorldShape) -> Self {
        Self {
            shape,
            selection: Selection::blank(&shape),
            was_in_range: FxHashSet::default(),
            in_range: FxHashSet::default(),
            footprints: Footprints::new(shape),
            skyline: None,
            patch_limit_warning: Warning::default(),
        }
    }

    /// The last one made.
    pub fn selection(&self) -> &Selection {
        &self.selection
    }

    /// Makes the next selection independent of earlier ones.
    pub fn forget(&mut self) {
        self.in_range.clear();
    }

    /// With an empty `skyline`, it leaves out what nearer ground hides.
    pub fn select(&mut self, inputs: &Inputs, skyline: Option<Skyline>) {
        self.skyline = skyline;
        std::mem::swap(&mut self.was_in_range, &mut self.in_range);
        self.in_range.clear();
        self.start_selection(inputs);
        let is_under_eye = |root: &Node| root.face == inputs.under_eye.face;
        let other_roots = self.shape.roots().filter(|root| !is_under_eye(root));
        // The skyline hides most when near ground comes first.
        for root in self.shape.roots().filter(is_under_eye).chain(other_roots) {
            // The root never declines.
            if let Some(root) = self.candidate(inputs, root, root.face.into(), inputs.sight.all_limits()) {
                self.visit(inputs, root);
            }
        }
        // The bits of positive floats order like the floats, and one integer sorts faster than a pair.
        let order = |patch: &Patch| (u64::from(patch.lod) << 32) | u64::from(patch.distance_m.to_bits());
        self.selection.patches.sort_unstable_by_key(order);
        if self.is_full() && self.patch_limit_warning.first_time() {
            tracing::warn!("these ranges ask for over {MAX_PATCHES} patches, so the rest are coarser and may crack");
        }
    }

    fn start_selection(&mut self, inputs: &Inputs) {
        let selection = &mut self.selection;
        selection.view = inputs.sight.view;
        selection.metric = inputs.sight.metric;
        selection.grid = inputs.ranges.grid;
        selection.patches.clear();
        selection.nearest_m = f32::MAX.into();
        selection.farthest_m = 0.0;
        selection.morph_zones.clear();
        for level in (0..=inputs.ranges.deepest_level()).rev() {
            // The root has nothing to morph into.
            let morphs = inputs.settings.morph && level > 0;
            selection.morph_zones.push(morphs.then(|| inputs.ranges.band_of(level).morph_zone()));
        }
    }

    fn is_full(&self) -> bool {
        self.selection.patches.len() >= MAX_PATCHES
    }

    /// Hands the node's quadrants to children that are within their range, and draws those that decline.
    fn visit(&mut self, inputs: &Inputs, parent: Candidate) {
        let asks_children = self.asks_children(inputs, parent);
        // A leaf at the rim of the view or of the map still drops the quadrants outside.
        let is_at_rim = parent.limits != 0 || !self.shape.contains(parent.node.child(3));
        if !asks_children && !is_at_rim && self.skyline.is_none() {
            return self.draw(inputs, parent, Patch::WHOLE);
        }
        let mut declined = 0;
        let nearest = self.nearest_quadrant(inputs, parent.node);
        for quadrant in (0..4).map(|step| nearest ^ step) {
            let child = parent.node.child(quadrant);
            // To be culled is not to decline: nobody draws that quadrant.
            let Some(child) = self.candidate(inputs, child, parent.tile, parent.limits) else { continue };
            if asks_children && self.is_in_range(inputs, child) {
                self.visit(inputs, child);
            } else {
                declined |= 1 << quadrant;
                if let Some((skyline, from_eye)) = self.skyline.as_mut().zip(child.from_eye) {
                    skyline.add(&from_eye, self.footprints.get(child.node).corners);
                }
            }
        }
        if declined != 0 {
            self.draw(inputs, parent, declined);
        }
    }

    /// On another face than the eye's it is only a guess, which at worst hides less.
    fn nearest_quadrant(&self, inputs: &Inputs, node: Node) -> usize {
        let middle = node.point(glam::DVec2::splat(0.5)).uv;
        usize::from(inputs.under_eye.uv.x > middle.x) + 2 * usize::from(inputs.under_eye.uv.y > middle.y)
    }

    fn asks_children(&self, inputs: &Inputs, Candidate { node, distance_m, .. }: Candidate) -> bool {
        if node.level == inputs.ranges.deepest_level() || self.is_full() {
            return false;
        }
        let slack = if inputs.settings.morph { 1.0 } else { MERGE_SHARE };
        distance_m * slack < inputs.ranges.band_of(node.level + 1).end_m
    }

    fn is_in_range(&mut self, inputs: &Inputs, Candidate { node, distance_m, .. }: Candidate) -> bool {
        let mut end_m = inputs.ranges.band_of(node.level).end_m;
        if inputs.settings.morph {
            return distance_m < end_m;
        }
        // With no morph to hide a switch, it has hysteresis and waits for the tile.
        if self.was_in_range.contains(&node) {
            end_m /= MERGE_SHARE;
        }
        let tile = node.ancestor(inputs.ranges.tile_level(node.level).max(0) as u8);
        let is_in_range = distance_m < end_m && inputs.cache.is_resolved(tile);
        if is_in_range {
            self.in_range.insert(node);
        }
        is_in_range
    }

    fn draw(&mut self, inputs: &Inputs, Candidate { node, tile, distance_m, .. }: Candidate, quadrants: u8) {
        let bounds_m = inputs.cache.tiles.padded_bounds_m(tile, node, inputs.morphed_tile_level(node));
        let bounds = inputs.sight.box_of(self.footprints.get(node), bounds_m);
        let nearest_m = bounds.distance_m(inputs.sight.view.eye);
        let farthest_m = nearest_m + bounds.low.distance(bounds.high);
        let selection = &mut self.selection;
        selection.nearest_m = selection.nearest_m.min(nearest_m);
        selection.farthest_m = selection.farthest_m.max(farthest_m);
        let lod = inputs.ranges.lod_of(node.level);
        selection.patches.push(Patch { node, lod, quadrants, bounds_m, distance_m: distance_m as f32 });
    }

    /// `None` if the node is off the map or cannot be seen.
    #[inline(always)]
    fn candidate(&mut self, inputs: &Inputs, node: Node, parent_tile: Slot, mut limits: Limits) -> Option<Candidate> {
        if !self.shape.contains(node) {
            return None;
        }
        let Inputs { settings, ranges, sight, cache, .. } = inputs;
        let mut tile_level = inputs.morphed_tile_level(node);
        let tile = cache.tiles.descend(parent_tile, node, tile_level);
        let footprint = self.footprints.get(node);
        let distance_m = match settings.ranges {
            RangeRule::Distance => inputs.distance_through_space_m(&self.shape, node, tile, footprint),
            RangeRule::Error | RangeRule::Screen => sight.metric.lod_distance_m(&self.shape, node, footprint),
        };
        let mut from_eye = None;
        if limits != 0 || self.skyline.is_some() {
            let may_decline = !settings.morph
                || node.level > ranges.deepest_level()
                || distance_m >= ranges.band_of(node.level).end_m;
            if may_decline {
                // Its parent would draw it, from heights a level coarser.
                tile_level -= 1;
            }
            let padded_m = || cache.tiles.padded_bounds_m(tile, node, tile_level);
            if limits != 0 {
                limits = sight.cut(footprint, padded_m(), limits)?;
            }
            if let Some(skyline) = &self.skyline {
                // With the morph it is sure to decline, so no finer tile can shape it.
                let is_drawn_here = may_decline && settings.morph;
                let bounds_m =
                    if is_drawn_here { cache.tiles.tight_bounds_m(tile, node, tile_level) } else { padded_m() };
                if skyline.hides(from_eye.insert(skyline.box_from_eye(&sight.box_of(footprint, bounds_m)))) {
                    return None;
                }
            }
        }
        Some(Candidate { node, tile, limits, distance_m, from_eye })
    }
}

impl Inputs<'_> {
    /// To the nearest point of the node's tight box, as Strugar measures.
    fn distance_through_space_m(&self, shape: &WorldShape, node: Node, tile: Slot, footprint: &Footprint) -> f64 {
        let Inputs { ranges, sight, cache, .. } = self;
        let tile_level = ranges.tile_level(node.level);
        let finest_tile = cache.tiles.descend(tile, node, tile_level + 1);
        let bounds_m = cache.tiles.tight_bounds_m(finest_tile, node, tile_level - 1);
        let distance_m = sight.box_of(footprint, bounds_m).distance_m(sight.view.eye);
        distance_m.max(sight.metric.least_m(shape, node))
    }

    /// A fully morphed patch is drawn from the tile level above its own.
    fn morphed_tile_level(&self, node: Node) -> i32 {
        self.ranges.tile_level(node.level) - 1
    }
}
