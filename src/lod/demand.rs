//! The walk that decides which tiles a view wants, within the budget.

use glam::IVec2;
use glam::Vec3Swizzles;
use rustc_hash::FxHashSet;

use super::footprints::Footprints;
use super::sight::{Limits, Sight};
use crate::geo::{FacePoint, Node, Shape, WorldShape};
use crate::plan::{Slot, far_colatitude};
use crate::residency::{ROUND_A_QUADRANT, TileCache, Want, comfortable_count, step_to};
use crate::terrain::MAX_TILE_LEVEL;

/// A wanted tile stays so until it is this much farther than where it was first wanted.
const HYSTERESIS: f64 = 1.05;
/// Each try at fitting the budget shortens all reaches by this factor.
const COARSEN: f64 = 0.8;
/// Equirectangular tiles that are more slender than this are left out, past the levels where they are few.
const NARROWEST_SHARE: f64 = 1.0 / 12.0;
const FEW_TILES_LEVEL: u8 = 5;
/// A tile that is wanted only for its neighbour's sake is nearly as urgent as that neighbour.
const NEIGHBOUR_URGENCY: f32 = 0.9;

/// How far from the eye a tile level is used at all, and for shading.
#[derive(Clone, Copy, Default)]
pub struct Reach {
    pub wanted_m: f64,
    pub shaded_m: f64,
    /// Past this it gives way to its parent, in the mesh and in the shading alike.
    pub whole_m: f64,
}

/// By tile level.
pub type Reaches = [Reach; MAX_TILE_LEVEL as usize + 1];

/// A tile that is in view, and near enough to shade from.
pub struct Shaded {
    pub node: Node,
    /// A bit for each of its quadrants that is in view, and for each of those that its child is to shade.
    pub quadrants_in_view: u8,
    pub shaded_children: u8,
}

pub struct Demand {
    shape: WorldShape,
    wanted: Vec<Want>,
    /// For each of `wanted` that is in view, a bit for each of its quadrants that is.
    quadrants_in_view: Vec<u8>,
    /// The coarsest first.
    shaded: Vec<Shaded>,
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
            comfortable_count(capacity.slots.heights).max(shape.roots().count())
        };
        let reserved = 2 * capacity.slots.heights;
        let set = || FxHashSet::with_capacity_and_hasher(reserved, Default::default());
        Self {
            shape,
            wanted: Vec::with_capacity(reserved),
            quadrants_in_view: Vec::with_capacity(reserved),
            shaded: Vec::with_capacity(reserved),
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

    pub fn shaded(&self) -> &[Shaded] {
        &self.shaded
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
        self.shaded.sort_unstable_by_key(|shaded| (shaded.node.level, shaded.node));
    }

    fn is_over_budget(&self) -> bool {
        self.wanted.len() > self.room || self.layers > self.layer_room
    }

    fn gather(&mut self, walk: &Walk) {
        self.wanted.clear();
        self.quadrants_in_view.clear();
        self.shaded.clear();
        self.layers = 0;
        self.members.clear();
        self.seen.clear();
        let shape = self.shape;
        for root in shape.roots() {
            let want = Want { node: root, urgency: f32::MAX };
            let shaded = self.visit(walk, want, root.face.into(), walk.sight.all_limits());
            self.shaded.push(shaded);
        }
        if self.is_over_budget() {
            return;
        }
        // A quadrant shows in full only if all that touch it are there.
        for index in 0..self.wanted.len() {
            let Want { node, urgency } = self.wanted[index];
            let quadrants = self.quadrants_in_view[index];
            for neighbour in steps_round(quadrants).filter_map(|step| shape.neighbour(node, step)) {
                let is_new = !self.members.contains(&neighbour);
                if is_new && self.is_near_enough_to_matter(walk, neighbour) && walk.cache.source.exists(neighbour) {
                    self.want(walk, neighbour, urgency * NEIGHBOUR_URGENCY);
                }
            }
        }
    }

    /// Without a tile, those round it fade out over half their width. That does no harm where their level fades out anyway.
    /// The answer depends on the eye alone, so the pieces of a picture agree.
    fn is_near_enough_to_matter(&mut self, walk: &Walk, node: Node) -> bool {
        let reach = walk.reaches_m[usize::from(node.level)];
        let footprint = self.footprints.get(node);
        let most_m = (reach.whole_m + footprint.diagonal_m() / 2.0).max(reach.wanted_m);
        walk.sight.metric.distance_m(footprint) < most_m
    }

    fn want(&mut self, walk: &Walk, node: Node, urgency: f32) {
        self.layers += walk.cache.source.layer_count(node);
        self.members.insert(node);
        self.wanted.push(Want { node, urgency });
    }

    /// Wants a tile that is in view, and those of its children that are too.
    ///
    /// `tile` is the deepest visible one that holds it.
    fn visit(
        &mut self,
        walk: &Walk,
        Want { node: parent, urgency }: Want,
        tile: Slot,
        parent_limits: Limits,
    ) -> Shaded {
        let Walk { sight, cache, .. } = walk;
        let index = self.wanted.len();
        self.want(walk, parent, urgency);
        self.quadrants_in_view.push(0);
        let own_reach_m = walk.reaches_m[usize::from(parent.level)].wanted_m * self.scale;
        let reach = walk.reaches_m.get(usize::from(parent.level) + 1).copied().unwrap_or_default();
        let reach_m = reach.wanted_m * self.scale;
        let mut shaded_children = 0;
        for node in parent.children() {
            if self.is_over_budget() || !self.shape.contains(node) {
                continue;
            }
            let footprint = *self.footprints.get(node);
            // Never zero, so that shortening the reaches ends by leaving every tile out.
            let distance_m = sight.metric.distance_m(&footprint).max(1e-3);
            if distance_m >= own_reach_m.max(reach_m * HYSTERESIS) {
                continue;
            }
            let tile = cache.tiles.descend(tile, node, node.level.into());
            let [low_m, high_m] = cache.tiles.padded_bounds_m(tile, node, parent.level.into());
            // By the node's level rather than the tile's, so that the bounds of what is wanted never shrink as it loads.
            let slack_m = cache.source.description().unread_slack_m(parent.level);
            let bounds_m = [low_m - slack_m, high_m + slack_m];
            let limits = match sight.cut(&footprint, bounds_m, parent_limits) {
                Some(limits) => limits,
                // The ground under the camera is wanted whichever way it looks.
                None if self.shape.node_at(walk.under_eye, node.level) == node => parent_limits,
                None => continue,
            };
            self.quadrants_in_view[index] |= 1 << node.quadrant();

            let lingers = || distance_m < reach_m * HYSTERESIS && self.seen_before.contains(&node);
            let is_out_of_reach = distance_m >= reach_m && !lingers();
            if is_out_of_reach || !cache.source.exists(node) || self.is_slender(node) {
                continue;
            }
            self.seen.insert(node);
            // Near tiles come first, and among those the ones in the middle of the view.
            let to_centre = sight.box_of(&footprint, bounds_m).centre() - sight.view.eye;
            let off_axis_cos = to_centre.normalize_or_zero().dot(sight.view.axes.z_axis);
            let urgency = (reach_m / distance_m * (2.0 + off_axis_cos)) as f32;
            let child = self.visit(walk, Want { node, urgency }, tile, limits);
            if distance_m < reach.shaded_m {
                self.shaded.push(child);
                shaded_children |= 1 << node.quadrant();
            }
        }
        Shaded { node: parent, quadrants_in_view: self.quadrants_in_view[index], shaded_children }
    }

    fn is_slender(&self, node: Node) -> bool {
        let narrows = matches!(self.shape.faces, Shape::Equirectangular { .. });
        narrows && node.level > FEW_TILES_LEVEL && far_colatitude(node) < NARROWEST_SHARE
    }
}

/// The steps from a tile to itself and to the tiles that touch some of its quadrants. `quadrants` has a bit for each.
fn steps_round(quadrants: u8) -> impl Iterator<Item = IVec2> {
    let chosen = (0..4).filter(|quadrant| quadrants & (1 << quadrant) != 0);
    let places = chosen.flat_map(|quadrant| ROUND_A_QUADRANT[quadrant]);
    let place_bits = places.fold(0u16, |bits, place| bits | 1 << place);
    (0..9).filter(move |place| place_bits & (1 << place) != 0).map(step_to)
}
