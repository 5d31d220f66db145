//! Finds the highest ground along one bearing.
//!
//! It works in the upright plane through the observer, where `x` is metres ahead and `z` is metres up. A *slope* is `z`
//! over `x`. The ground's section with that plane is a parabola in each cell, whose steepest point has a closed form.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use glam::{DVec2, DVec3, UVec2};
use rustc_hash::FxHashMap;

use super::mesh_block::{Cover, LEAF_CELLS, MeshBlock, TOP_LEVEL, corners_of};
use super::observer::Observer;
use super::relief::{BlockKey, Branch, Content, Relief};
use super::slab::Slab;
use crate::tools::grid::{Block, index_in};

/// Steeper than any ground, and small enough to square.
pub const STEEPEST: f64 = 1e6;
/// Ground that is nearer than this share of a cell is the observer's own.
const UNDERFOOT_CELLS: f64 = 1e-3;
/// A sample that lies within this share of a cell from the plane lies on it.
const ON_PLANE_CELLS: f64 = 1e-7;
/// Over less of a cell, rounding would decide how the ground bends.
const SHORTEST_SECTION_CELLS: f64 = 1e-4;

/// Each tracer holds on to so many blocks, so that few rays take a lock.
const HELD_BLOCKS: usize = 256;
/// A slab whose normal leans further from the observer's up than the angle with this cosine is bounded as a whole.
const LEAST_FACING: f64 = 0.1;
const LEAF_POINTS: usize = LEAF_CELLS as usize + 1;

/// The part of an upright plane that is searched.
#[derive(Clone, Copy)]
pub struct Sight {
    eye: DVec3,
    /// These three are unit vectors.
    ahead: DVec3,
    up: DVec3,
    aside: DVec3,
    pub near_m: f64,
    pub far_m: f64,
    /// Air that bends light lifts what lies `x` ahead by this times `x` squared.
    pub lift: f64,
    is_on_ground: bool,
    /// What rounding may have added to a height.
    slack_m: f64,
}

impl Sight {
    /// Along the bearing of a direction, without end.
    pub fn new(observer: &Observer, towards: DVec3) -> Self {
        let up = observer.plumb.up;
        let ahead = towards.reject_from_normalized(up).try_normalize().unwrap_or_else(|| up.any_orthonormal_vector());
        Self {
            eye: observer.eye(),
            ahead,
            up,
            aside: up.cross(ahead),
            near_m: 0.0,
            far_m: f64::INFINITY,
            lift: 0.0,
            is_on_ground: observer.eye_m == 0.0,
            slack_m: 1e-7 * (observer.ground_m.abs() + 10.0),
        }
    }

    pub fn slope_of(&self, direction: DVec3) -> f64 {
        (direction.dot(self.up) / direction.dot(self.ahead).max(f64::MIN_POSITIVE)).clamp(-STEEPEST, STEEPEST)
    }
}

/// Where some ground stands against the sky.
#[derive(Clone, Copy)]
pub struct Crest {
    pub slope: f64,
    /// Its `x`.
    pub ahead_m: f64,
}

/// For one thread.
pub struct Tracer<'a> {
    pub relief: &'a Relief<'a>,
    held: FxHashMap<BlockKey, Arc<MeshBlock>>,
}

struct Search<'a> {
    sight: &'a Sight,
    cover: Cover,
    /// Only steeper ground counts. It rises with each crest.
    slope: f64,
    crest: Option<Crest>,
    /// It ends at the first crest that is steeper than this.
    enough: f64,
    curvature: f64,
}

/// A child of a node, which a search may visit.
#[derive(Clone, Copy)]
struct Candidate {
    /// Its [`Search::slope_over`].
    slope: f64,
    /// The highest is visited first.
    priority: f64,
}

impl<'a> Tracer<'a> {
    pub fn new(relief: &'a Relief<'a>) -> Self {
        Self { relief, held: FxHashMap::default() }
    }

    /// Whether a ray of this slope passes over all the ground. `None` if a void might hide it.
    pub fn is_clear(&mut self, sight: &Sight, slope: f64) -> Result<Option<bool>> {
        if self.search(sight, Cover::Ground, slope..slope)?.is_some() {
            return Ok(Some(false));
        }
        Ok(self.void_over(sight, slope..slope)?.is_none().then_some(true))
    }

    /// Whether the sun's centre is seen, from a unit vector towards it. `None` if a void might hide it.
    pub fn is_lit(&mut self, observer: &Observer, to_sun: DVec3) -> Result<Option<bool>> {
        let sight = Sight::new(observer, to_sun);
        let slope = sight.slope_of(to_sun);
        if slope < self.relief.floor_slope(observer.ground_m + observer.eye_m) {
            return Ok(Some(false));
        }
        self.is_clear(&sight, slope)
    }

    /// Whether one sees the other, through air that takes `refraction` of the body's curve away.
    pub fn sees(&mut self, from: &Observer, to: &Observer, refraction: f64) -> Result<Option<bool>> {
        let towards = to.eye() - from.eye();
        let mut sight = Sight::new(from, towards);
        sight.far_m = towards.dot(sight.ahead) * (1.0 - 1e-6);
        sight.lift = refraction * self.relief.curvature() / 2.0;
        self.is_clear(&sight, sight.slope_of(towards) + sight.lift * sight.far_m)
    }

    /// The highest ground, if any is steeper than the start of `slopes`. Any that is steeper than their end will do.
    pub fn crest(&mut self, sight: &Sight, slopes: Range<f64>) -> Result<Option<Crest>> {
        self.search(sight, Cover::Ground, slopes)
    }

    /// The same for how high a void might stand. A void with no ground beyond it lies outside the data.
    pub fn void_over(&mut self, sight: &Sight, slopes: Range<f64>) -> Result<Option<Crest>> {
        if !self.relief.has_voids() || slopes.start > slopes.end {
            return Ok(None);
        }
        let Some(nearest) = self.search(sight, Cover::Void, slopes.start..slopes.start)? else { return Ok(None) };
        if sight.far_m.is_infinite() && !self.has_ground_beyond(sight, nearest)? {
            return Ok(None);
        }
        Ok(Some(self.search(sight, Cover::Void, nearest.slope..slopes.end)?.unwrap_or(nearest)))
    }

    fn has_ground_beyond(&mut self, sight: &Sight, void: Crest) -> Result<bool> {
        let beyond = Sight { near_m: void.ahead_m * (1.0 + 1e-6), is_on_ground: false, ..*sight };
        Ok(self.search(&beyond, Cover::Ground, -STEEPEST..-STEEPEST)?.is_some())
    }

    fn search(&mut self, sight: &Sight, cover: Cover, slopes: Range<f64>) -> Result<Option<Crest>> {
        let relief = self.relief;
        let curvature = relief.curvature();
        let mut search = Search { sight, cover, slope: slopes.start, crest: None, enough: slopes.end, curvature };
        for root in relief.roots.iter().rev() {
            if root.slab(cover).is_some_and(|slab| search.may_raise(search.slope_over(slab))) {
                self.visit(root, &mut search)?;
            }
        }
        Ok(search.crest)
    }

    fn visit(&mut self, branch: &Branch, search: &mut Search) -> Result<()> {
        match self.relief.content(branch)? {
            Content::Children(children) => {
                let slab_of = |child: usize| children.get(child)?.slab(search.cover);
                let mut candidates = search.candidates(slab_of);
                while let Some(child) = search.take_next(&mut candidates) {
                    self.visit(&children[child], search)?;
                }
                branch.tighten(children);
            }
            Content::Block(hiding) => search.visit_node(self.block(branch, hiding)?, TOP_LEVEL, UVec2::ZERO),
        }
        Ok(())
    }

    fn block(&mut self, branch: &Branch, hiding: &[usize]) -> Result<&MeshBlock> {
        if self.held.len() > HELD_BLOCKS {
            self.held.clear();
        }
        Ok(match self.held.entry(branch.block_key()) {
            std::collections::hash_map::Entry::Occupied(held) => held.into_mut(),
            std::collections::hash_map::Entry::Vacant(free) => free.insert(self.relief.block(branch, hiding)?),
        })
    }
}

impl Search<'_> {
    /// No ground of a slab that the plane cuts within reach is steeper. Where it cuts none, this is minus infinity.
    #[inline(always)]
    fn slope_over(&self, slab: &Slab) -> f64 {
        let Sight { eye, ahead, up, aside, near_m, far_m, lift, .. } = *self.sight;
        let centre = slab.centre - eye;
        let aside_m = centre.dot(aside).abs() - slab.half_thickness_m * aside.dot(slab.normal).abs();
        // The plane cuts a chord from the disc.
        let half_chord_m2 = slab.radius_m * slab.radius_m - aside_m.max(0.0).powi(2);
        if half_chord_m2 < 0.0 {
            return f64::NEG_INFINITY;
        }
        let normal = DVec3::new(slab.normal.dot(ahead), slab.normal.dot(aside), slab.normal.dot(up));
        let middle_m = centre.dot(ahead);
        let reach_m = half_chord_m2.sqrt() + slab.half_thickness_m * normal.x.abs();
        let ends_m = DVec2::new((middle_m - reach_m).max(near_m), (middle_m + reach_m).min(far_m));
        if ends_m.x >= ends_m.y {
            return f64::NEG_INFINITY;
        }
        // Its top face cuts the plane in a line, which is steepest at one end. Far round a body, it has no such face.
        let ends_m = ends_m.max(DVec2::splat(1e-9));
        let heights_m = if normal.z > LEAST_FACING {
            (centre.dot(slab.normal) + slab.half_thickness_m - normal.x * ends_m) / normal.z
        } else {
            DVec2::splat(centre.dot(up) + slab.reach_m(up))
        };
        (heights_m / ends_m + lift * ends_m).max_element()
    }

    #[inline]
    fn may_raise(&self, slope: f64) -> bool {
        slope > self.slope && self.slope <= self.enough
    }

    /// The four children of a node. One that is missing can raise nothing.
    #[inline(always)]
    fn candidates<'s>(&self, slab_of: impl Fn(usize) -> Option<&'s Slab>) -> [Candidate; 4] {
        let mut candidates = [Candidate { slope: f64::NEG_INFINITY, priority: f64::NEG_INFINITY }; 4];
        for (child, candidate) in candidates.iter_mut().enumerate() {
            let Some(slab) = slab_of(child) else { continue };
            let slope = self.slope_over(slab);
            // The steepest ground rules out most of the rest. Of voids, the nearest is wanted.
            let priority =
                if self.cover == Cover::Ground { slope } else { (self.sight.eye - slab.centre).dot(self.sight.ahead) };
            *candidate = Candidate { slope, priority };
        }
        candidates
    }

    /// Takes out the first by priority of the candidates that could still raise the crest.
    #[inline(always)]
    fn take_next(&self, candidates: &mut [Candidate; 4]) -> Option<usize> {
        let priority = |child: usize| {
            let Candidate { slope, priority } = candidates[child];
            if slope > self.slope { priority } else { f64::NEG_INFINITY }
        };
        let next = (1..4).fold(0, |best, child| if priority(child) > priority(best) { child } else { best });
        let slope = std::mem::replace(&mut candidates[next].slope, f64::NEG_INFINITY);
        self.may_raise(slope).then_some(next)
    }

    fn visit_node(&mut self, block: &MeshBlock, level: usize, node: UVec2) {
        let Some(finer) = level.checked_sub(1) else { return self.visit_leaf(block, block.cells_of(0, node)) };
        let child = |index: usize| node * 2 + UVec2::new(index as u32 & 1, index as u32 >> 1);
        let mut candidates = self.candidates(|index| block.slab(self.cover, finer, child(index)));
        while let Some(index) = self.take_next(&mut candidates) {
            self.visit_node(block, finer, child(index));
        }
    }

    fn visit_leaf(&mut self, block: &MeshBlock, leaf: Block) {
        let Sight { eye, aside, .. } = *self.sight;
        let [columns, rows] = leaf.size.to_array().map(|cells| cells as usize);
        let first = index_in(block.size, leaf.corner);
        let row_length = block.size.x as usize;
        let on_plane_m = ON_PLANE_CELLS * block.cell_m;
        let mut sides_m = [[0.0; LEAF_POINTS]; LEAF_POINTS];
        // For each row, a bit for each point that lies on the plane or to its left, and on it or to its right.
        let mut left = [0u32; LEAF_POINTS];
        let mut right = [0u32; LEAF_POINTS];
        for y in 0..=rows {
            for (x, point) in block.points[first + y * row_length..][..=columns].iter().enumerate() {
                let side_m = (point - eye).dot(aside);
                sides_m[y][x] = if side_m.abs() < on_plane_m { 0.0 } else { side_m };
                left[y] |= u32::from(sides_m[y][x] >= 0.0) << x;
                right[y] |= u32::from(sides_m[y][x] <= 0.0) << x;
            }
        }
        for y in 0..rows {
            let has_corner =
                |points: [u32; LEAF_POINTS]| (points[y] | points[y + 1]) | (points[y] | points[y + 1]) >> 1;
            let mut cut = has_corner(left) & has_corner(right) & ((1 << columns) - 1);
            while cut != 0 {
                let x = cut.trailing_zeros() as usize;
                cut &= cut - 1;
                let corners = corners_of(block.size, leaf.corner + UVec2::new(x as u32, y as u32));
                if block.cells[corners[0]] == Some(self.cover) {
                    let sides_m = [sides_m[y][x], sides_m[y][x + 1], sides_m[y + 1][x], sides_m[y + 1][x + 1]];
                    self.cross_cell(corners.map(|corner| block.points[corner] - eye), sides_m, block.cell_m);
                }
            }
        }
    }

    /// `corners` are from the eye.
    fn cross_cell(&mut self, corners: [DVec3; 4], sides_m: [f64; 4], cell_m: f64) {
        let sight = self.sight;
        let in_plane = corners.map(|corner| DVec2::new(corner.dot(sight.ahead), corner.dot(sight.up)));
        let least_m = SHORTEST_SECTION_CELLS * cell_m;
        let Some(section) = Section::of(in_plane, sides_m, least_m, self.curvature, sight.lift) else { return };
        let underfoot_m = UNDERFOOT_CELLS * cell_m;
        let near_m = section.near_m.max(sight.near_m).max(underfoot_m);
        let far_m = section.far_m.min(sight.far_m);
        if near_m > far_m {
            return;
        }
        let [mut at_eye_m, rate, bend] = section.terms;
        // Whatever rounding has done to the observer's own cell, the observer stands on it.
        let is_own = sight.is_on_ground && section.near_m <= underfoot_m && at_eye_m.abs() < cell_m;
        at_eye_m = if is_own { 0.0 } else { at_eye_m - sight.slack_m };
        let turning_m =
            if at_eye_m < 0.0 && bend < 0.0 { (at_eye_m / bend).sqrt().clamp(near_m, far_m) } else { near_m };
        for ahead_m in [turning_m, far_m] {
            let slope = at_eye_m / ahead_m + rate + bend * ahead_m;
            if slope > self.slope {
                self.slope = slope;
                self.crest = Some(Crest { slope, ahead_m });
            }
        }
    }
}

/// The ground of one cell, in the plane.
struct Section {
    near_m: f64,
    far_m: f64,
    /// `z` is the first, plus the second times `x`, plus the third times `x` squared.
    terms: [f64; 3],
}

/// Where the plane cuts a side of a cell.
#[derive(Clone, Copy)]
struct Crossing {
    /// From 0 to 1 each way.
    in_cell: DVec2,
    /// Its `x` and `z`.
    in_plane: DVec2,
}

impl Section {
    /// `corners` hold `x` and `z`, in two rows. `None` if the plane only touches a corner.
    #[inline]
    fn of(corners: [DVec2; 4], sides_m: [f64; 4], least_m: f64, curvature: f64, lift: f64) -> Option<Self> {
        const PLACES: [DVec2; 4] = [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE];
        let mut near = Crossing { in_cell: DVec2::ZERO, in_plane: DVec2::INFINITY };
        let mut far = Crossing { in_cell: DVec2::ZERO, in_plane: DVec2::NEG_INFINITY };
        for (from, to) in [(0, 1), (1, 3), (3, 2), (2, 0)] {
            if sides_m[from] == 0.0 || sides_m[from] * sides_m[to] < 0.0 {
                let share = if sides_m[from] == 0.0 { 0.0 } else { sides_m[from] / (sides_m[from] - sides_m[to]) };
                let crossing = Crossing {
                    in_cell: PLACES[from].lerp(PLACES[to], share),
                    in_plane: corners[from].lerp(corners[to], share),
                };
                near = if crossing.in_plane.x < near.in_plane.x { crossing } else { near };
                far = if crossing.in_plane.x > far.in_plane.x { crossing } else { far };
            }
        }
        let way = far.in_cell - near.in_cell;
        let near_m = near.in_plane.x;
        let far_m = far.in_plane.x;
        let length_m = far_m - near_m;
        // The cells beside it have the same point. At a pole, a whole side of a cell is one point.
        if way.length_squared() < 1e-8 || length_m <= least_m {
            return None;
        }
        // The body bulges over the chords between the corners.
        let side_squared = |to: usize| (corners[to].x - corners[0].x).powi(2) + (sides_m[to] - sides_m[0]).powi(2);
        let bulge_m = DVec2::new(side_squared(1), side_squared(2)) * curvature / 2.0;
        let height_m = |Crossing { in_cell, in_plane }| in_plane.y + bulge_m.dot(in_cell * (1.0 - in_cell));
        let twist_m = corners[0].y - corners[1].y - corners[2].y + corners[3].y;
        let bend = (twist_m * way.x * way.y - bulge_m.dot(way * way)) / (length_m * length_m);
        let rate = (height_m(far) - height_m(near)) / length_m - bend * (near_m + far_m);
        let at_eye_m = height_m(near) - (rate + bend * near_m) * near_m;
        Some(Self { near_m, far_m, terms: [at_eye_m, rate, bend + lift] })
    }
}
