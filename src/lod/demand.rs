//! The walk that decides which tiles a view wants, within the budget.

use glam::Vec3Swizzles;
use rustc_hash::FxHashSet;

use super::footprints::Footprints;
use super::sight::{Limits, Sight};
use crate::geo::{FacePoint, Node, Shape, WorldShape};
use crate::plan::{Slot, far_colatitude};
use crate::residency::{TileCache, Want};
use crate::terrain::MAX_TILE_LEVEL;

/// A wanted tile stays so until it is this much farther than where it was first wanted.
const HYSTERESIS: f64 = 1.15;
/// Each try at fitting the budget shortens all reaches by this factor.
const COARSEN: f64 = 0.8;
/// Equirectangular tiles that are more slender than this are left out, past the levels where they are few.
const NARROWEST_SHARE: f64 = 1.0 / 12.0;
const FEW_TILES_LEVEL: u8 = 5;
/// A tile that is wanted only for its neighbour's sake is nearly as urgent as that neighbour.
const NEIGHBOUR_URGENCY: f32 = 0.9;

/// How far from the eye each tile level is used.
pub type Reaches = [f64; MAX_TILE_LEVEL as usize + 1];

pub struct Demand {
    shape: WorldShape,
    wanted: Vec<Want>,
    /// The nodes of `wanted`.
    members: FxHashSet<Node>,
    /// The most tiles that may be wanted.
    room: usize,
    /// The most layers that the wanted tiles can have, and may have.
    layers: usize,
    layer_room: usize,
    /// Multiplies every reach. Under 1 where the budget cannot hold all that the view would use.
    scale: f64,
    /// The tiles in view, now and at the last update.
    seen: FxHashSet<Node>,
    seen_before: FxHashSet<Node>,
    footprints: Footprints,
}

/// What stays the same throughout one walk.
struct Walk<'a> {
    reaches_m: &'a Reaches,
    sight: &'a Sight,
    cache: &'a TileCache,
    under_eye: FacePoint,
}

impl Demand {
    pub fn new(shape: WorldShape, cache: &TileCache) -> Self {
        let capacity = cache.capacity;
        let room = if capacity.holds_everything {
            capacity.slots.heights
        } else {
            capacity.comfortable_count().max(shape.roots().count())
        };
        let reserved = 2 * capacity.slots.heights;
        let set = || FxHashSet::with_capacity_and_hasher(reserved, Default::default());
        Self {
            shape,
            wanted: Vec::with_capacity(reserved),
            members: set(),
            room,
            layers: 0,
            layer_room: capacity.layer_room,
            scale: 1.0,
            seen: set(),
            seen_before: set(),
            footprints: Footprints::new(shape),
        }
    }

    /// It holds the parent of each of its tiles.
    pub fn wanted(&self) -> &[Want] {
        &self.wanted
    }

    /// Whether the view would use more tiles than there is room for.
    pub fn is_cut_short(&self) -> bool {
        self.scale < 1.0
    }

    /// Makes the next update independent of earlier ones.
    pub fn forget(&mut self) {
        self.seen.clear();
        self.scale = 1.0;
    }

    pub fn update(&mut self, reaches_m: &Reaches, sight: &Sight, cache: &TileCache) {
        std::mem::swap(&mut self.seen, &mut self.seen_before);
        // Reaches grow back only when that is sure to fit, or they would swing to and fro.
        if self.wanted.len() < self.room * 3 / 5 && self.layers < self.layer_room * 3 / 5 {
            self.scale = (self.scale / COARSEN).min(1.0);
        }
        let walk = Walk { reaches_m, sight, cache, under_eye: self.shape.locate(sight.view.pose.position.xy()) };
        self.gather(&walk);
        while self.is_over_budget() {
            self.scale *= COARSEN;
            self.gather(&walk);
        }
    }

    fn is_over_budget(&self) -> bool {
        self.wanted.len() > self.room || self.layers > self.layer_room
    }

    fn gather(&mut self, walk: &Walk) {
        self.wanted.clear();
        self.layers = 0;
        self.members.clear();
        self.seen.clear();
        let shape = self.shape;
        for root in shape.roots() {
            self.want(walk, root, f32::MAX);
            self.visit_children(walk, root, root.face.into(), walk.sight.all_limits());
        }
        if self.is_over_budget() {
            return;
        }
        // A tile shows in full only if all that touch it are there.
        for index in 0..self.wanted.len() {
            let Want { node, urgency } = self.wanted[index];
            for neighbour in shape.neighbours(node) {
                if !self.members.contains(&neighbour) && walk.cache.source.exists(neighbour) {
                    self.want(walk, neighbour, urgency * NEIGHBOUR_URGENCY);
                }
            }
        }
    }

    fn want(&mut self, walk: &Walk, node: Node, urgency: f32) {
        self.layers += walk.cache.source.layer_count(node);
        self.members.insert(node);
        self.wanted.push(Want { node, urgency });
    }

    /// `parent_tile` is the deepest visible one that holds `parent`.
    fn visit_children(&mut self, walk: &Walk, parent: Node, parent_tile: Slot, parent_limits: Limits) {
        if parent.level == MAX_TILE_LEVEL {
            return;
        }
        let Walk { sight, cache, .. } = walk;
        let reach_m = walk.reaches_m[usize::from(parent.level) + 1] * self.scale;
        for node in parent.children() {
            let is_there = self.shape.contains(node) && cache.source.exists(node);
            if self.is_over_budget() || !is_there || self.is_slender(node) {
                continue;
            }
            let footprint = self.footprints.get(node);
            // Never zero, so that shortening the reaches ends by leaving every tile out.
            let distance_m = sight.metric.distance_m(footprint).max(1e-3);
            let lingers = || distance_m < reach_m * HYSTERESIS && self.seen_before.contains(&node);
            if distance_m >= reach_m && !lingers() {
                continue;
            }
            let tile = cache.tiles.descend(parent_tile, node, node.level.into());
            let [low_m, high_m] = cache.tiles.padded_bounds_m(tile, node, node.level.into());
            // By the node's level rather than the tile's, so that the bounds of what is wanted never shrink as it loads.
            let slack_m = cache.source.description().unread_slack_m(parent.level);
            let bounds_m = [low_m - slack_m, high_m + slack_m];
            let limits = match sight.cut(footprint, bounds_m, parent_limits) {
                Some(limits) => limits,
                // The ground under the camera is wanted whichever way it looks.
                None if self.shape.node_at(walk.under_eye, node.level) == node => parent_limits,
                None => continue,
            };

            // Near tiles come first, and among those the ones in the middle of the view.
            let to_centre = sight.box_of(footprint, bounds_m).centre() - sight.view.eye;
            let off_axis_cos = to_centre.normalize_or_zero().dot(sight.view.axes.z_axis);
            self.want(walk, node, (reach_m / distance_m * (2.0 + off_axis_cos)) as f32);
            self.seen.insert(node);
            self.visit_children(walk, node, tile, limits);
        }
    }

    fn is_slender(&self, node: Node) -> bool {
        let narrows = matches!(self.shape.faces, Shape::Equirectangular { .. });
        narrows && node.level > FEW_TILES_LEVEL && far_colatitude(node) < NARROWEST_SHARE
    }
}
