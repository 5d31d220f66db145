//! The walk that decides which tiles a view wants, within the budget.

use glam::{DVec2, Vec3Swizzles};
use rustc_hash::FxHashSet;

use super::sight::{Footprints, Sight, far_colatitude};
use crate::geo::{FacePoint, Node, Shape};
use crate::tiles::{MAX_TILE_LEVEL, Slot, TileCache, Want};

/// A wanted tile stays so until it is this much farther than where it was first wanted.
const HYSTERESIS: f64 = 1.15;
/// Each try at fitting the budget shortens all reaches by this factor.
const COARSEN: f64 = 0.8;
/// Equirectangular tiles that are more slender than this are left out, past the levels where they are few.
const NARROWEST_SHARE: f64 = 1.0 / 12.0;
const FEW_TILES_LEVEL: u8 = 5;

/// How far from the eye each tile level is used.
pub type Reaches = [f64; MAX_TILE_LEVEL as usize + 1];

pub struct Demand {
    pub wanted: Vec<Want>,
    /// Under 1 where the budget cannot hold all that the view would use.
    pub scale: f64,
    members: FxHashSet<Node>,
    seen: FxHashSet<Node>,
    seen_before: FxHashSet<Node>,
}

pub struct Walk<'a> {
    pub shape: &'a Shape,
    pub reaches_m: &'a Reaches,
    pub sight: &'a Sight,
    pub cache: &'a TileCache,
    pub footprints: &'a mut Footprints,
}

impl Demand {
    pub fn new(capacity: usize) -> Self {
        let set = || FxHashSet::with_capacity_and_hasher(2 * capacity, Default::default());
        Self { wanted: Vec::with_capacity(2 * capacity), scale: 1.0, members: set(), seen: set(), seen_before: set() }
    }

    pub fn forget(&mut self) {
        self.seen.clear();
        self.scale = 1.0;
    }

    pub fn update(&mut self, walk: &mut Walk) {
        std::mem::swap(&mut self.seen, &mut self.seen_before);
        let capacity = walk.cache.capacity.heights;
        // Tiles that are fading out need slots too, unless there is one for every tile.
        let room = if walk.cache.capacity.holds_everything {
            capacity
        } else {
            (capacity * 7 / 8).max(walk.shape.roots().count())
        };
        if self.wanted.len() < room * 3 / 5 {
            self.scale = (self.scale / COARSEN).min(1.0);
        }
        while !self.gather(walk, room) {
            self.scale *= COARSEN;
        }
    }

    fn gather(&mut self, walk: &mut Walk, room: usize) -> bool {
        self.wanted.clear();
        self.members.clear();
        self.seen.clear();
        let under_eye = walk.shape.locate(walk.sight.view.pose.position.xy());
        for root in walk.shape.roots() {
            self.want(root, f32::MAX);
            self.visit_children(walk, root, root.face.into(), walk.sight.all_limits(), under_eye, room);
        }
        // A tile shows in full only if all that touch it are there.
        for index in 0..self.wanted.len().min(room + 1) {
            let Want { node, urgency } = self.wanted[index];
            for neighbour in walk.shape.neighbours(node) {
                if !self.members.contains(&neighbour) && walk.cache.source.exists(neighbour) {
                    self.want(neighbour, urgency * 0.9);
                }
            }
        }
        self.wanted.len() <= room
    }

    fn want(&mut self, node: Node, urgency: f32) {
        self.members.insert(node);
        self.wanted.push(Want { node, urgency });
    }

    /// `tile` is the deepest visible one that holds `parent`.
    fn visit_children(
        &mut self,
        walk: &mut Walk,
        parent: Node,
        tile: Slot,
        limits: u8,
        under_eye: FacePoint,
        room: usize,
    ) {
        let Some(reach_m) = walk.reaches_m.get(usize::from(parent.level) + 1).map(|reach_m| reach_m * self.scale)
        else {
            return;
        };
        for node in parent.children() {
            let slender = matches!(walk.shape, Shape::Equirectangular { .. })
                && node.level > FEW_TILES_LEVEL
                && far_colatitude(node) < NARROWEST_SHARE;
            if self.wanted.len() > room || slender || !walk.shape.contains(node) || !walk.cache.source.exists(node) {
                continue;
            }
            let footprint = walk.footprints.get(node);
            // Never zero, so that shortening the reaches ends by leaving every tile out.
            let distance_m = walk.sight.metric.distance_m(&footprint).max(1e-3);
            if distance_m >= reach_m && (distance_m >= reach_m * HYSTERESIS || !self.seen_before.contains(&node)) {
                continue;
            }
            let tile = walk.cache.tiles.descend(tile, node, node.level.into());
            let bounds_m = walk.cache.tiles.padded_bounds_m(tile, node, node.level.into());
            // The ground under the camera is wanted whichever way it looks.
            let underfoot = || (walk.shape.node_at(under_eye, node.level) == node).then_some(limits);
            let Some(limits) = walk.sight.cut(&footprint, bounds_m, limits).or_else(underfoot) else { continue };

            let centre = walk.sight.box_of(&footprint, bounds_m).centre();
            let towards_middle = (centre - walk.sight.view.eye).normalize_or_zero().dot(walk.sight.view.axes.z_axis);
            self.seen.insert(node);
            self.want(node, (reach_m / distance_m * (2.0 + towards_middle)) as f32);
            self.visit_children(walk, node, tile, limits, under_eye, room);
        }
    }
}

/// The width of a root tile's cell, as shading counts it.
pub fn root_texel_m(shape: &Shape) -> f64 {
    (shape.root_size_m() / DVec2::splat(crate::tiles::CELLS as f64)).element_product().sqrt()
}
