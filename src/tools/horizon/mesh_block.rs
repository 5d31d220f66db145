//! A square of one raster's samples as points in space, with a pyramid of bounds over its cells.

use glam::{DVec3, UVec2};

use super::slab::Slab;
use crate::geo::range_of;
use crate::tools::grid::{Block, Heights, Plumb, index_in};

/// Cells along a block.
pub const BLOCK_CELLS: u32 = 64;
/// Cells along a leaf of its pyramid.
pub const LEAF_CELLS: u32 = 4;
/// The level of the pyramid that is one node, counting from its leaves.
pub const TOP_LEVEL: usize = (BLOCK_CELLS / LEAF_CELLS).ilog2() as usize;
/// A void is taken to be no higher than ground that rises this much a metre from the highest of its rim...
const STEEPEST_IN_A_VOID: f64 = 1.0;
/// ...and further than this many cells from the rim, to be no higher than the highest of the terrain.
const VOID_RINGS: u32 = 8;

/// What a cell is.
#[derive(Clone, Copy, PartialEq)]
pub enum Cover {
    Ground,
    /// Its points lie as high as the ground there might.
    Void,
}

pub struct MeshBlock {
    /// One more than its cells, each way.
    pub size: UVec2,
    pub points: Vec<DVec3>,
    /// By the index of its first point. `None` where a finer raster stands in.
    pub cells: Vec<Option<Cover>>,
    /// The longest side of a cell, about.
    pub cell_m: f64,
    /// By [`Cover`], then by level from the leaves up, and then row by row. Empty where there is no such cell.
    pyramids: [Vec<Vec<Option<Slab>>>; 2],
}

impl MeshBlock {
    /// `curvature` is one over the body's radius, and `highest_m` the height of the terrain's highest ground.
    pub fn new(plumbs: &[Plumb], heights: Heights, is_hidden: &[bool], curvature: f64, highest_m: f32) -> Self {
        let size = heights.size;
        let middle = (size - 2) / 2;
        let side_m = |step| plumbs[index_in(size, middle)].foot.distance(plumbs[index_in(size, middle + step)].foot);
        let cell_m = side_m(UVec2::X).max(side_m(UVec2::Y));
        let mut cells = vec![None; plumbs.len()];
        for cell in Block::whole(size - 1).cells() {
            let corners = corners_of(size, cell);
            let has_void = corners.iter().any(|&corner| heights.values_m[corner].is_nan());
            let is_own = corners.iter().all(|&corner| !is_hidden[corner] && plumbs[corner].foot.is_finite());
            cells[corners[0]] = is_own.then_some(if has_void { Cover::Void } else { Cover::Ground });
        }
        let heights_m = with_voids_at_their_highest(heights, (STEEPEST_IN_A_VOID * cell_m) as f32, highest_m);
        let points = plumbs.iter().zip(heights_m).map(|(plumb, height_m)| plumb.at_height(height_m.into())).collect();
        let mut block = Self { size, points, cells, cell_m, pyramids: Default::default() };
        // The body bulges between the corners of a cell.
        let bulge_m = cell_m * cell_m * curvature;
        block.pyramids = [Cover::Ground, Cover::Void].map(|cover| block.pyramid(cover, plumbs, bulge_m));
        block
    }

    #[inline]
    pub fn slab(&self, cover: Cover, level: usize, node: UVec2) -> Option<&Slab> {
        self.pyramids[cover as usize].get(level)?[index_in(nodes_across(level), node)].as_ref()
    }

    pub fn cells_of(&self, level: usize, node: UVec2) -> Block {
        let side = LEAF_CELLS << level;
        Block { corner: node * side, size: (self.size - 1).saturating_sub(node * side).min(UVec2::splat(side)) }
    }

    fn pyramid(&self, cover: Cover, plumbs: &[Plumb], bulge_m: f64) -> Vec<Vec<Option<Slab>>> {
        if !self.cells.contains(&Some(cover)) {
            return Vec::new();
        }
        let mut is_corner = vec![false; self.points.len()];
        let mut normals = vec![DVec3::ZERO; self.points.len()];
        for [a, b, c, d] in Block::whole(self.size - 1).cells().map(|cell| corners_of(self.size, cell)) {
            if self.cells[a] == Some(cover) {
                [is_corner[a], is_corner[b], is_corner[c], is_corner[d]] = [true; 4];
                let normal = (self.points[d] - self.points[a]).cross(self.points[c] - self.points[b]);
                normals[a] = normal * normal.dot(plumbs[a].up).signum();
            }
        }
        // Each is fitted to its own points, which is tighter than to its children.
        let of_node = |level: usize, node: UVec2| {
            let cells = self.cells_of(level, node);
            let normal: DVec3 = cells.cells().map(|cell| normals[index_in(self.size, cell)]).sum();
            let corners = Block { size: cells.size + 1, ..cells }.cells().map(|corner| index_in(self.size, corner));
            let normal = normal.try_normalize()?;
            let points: Vec<DVec3> =
                corners.filter(|&corner| is_corner[corner]).map(|corner| self.points[corner]).collect();
            let slab = Slab::around_points(&points, normal);
            Some(Slab { half_thickness_m: slab.half_thickness_m + bulge_m, radius_m: slab.radius_m + bulge_m, ..slab })
        };
        (0..=TOP_LEVEL)
            .map(|level| Block::whole(nodes_across(level)).cells().map(|node| of_node(level, node)).collect())
            .collect()
    }
}

fn nodes_across(level: usize) -> UVec2 {
    UVec2::splat(1 << (TOP_LEVEL - level))
}

/// The indices of a cell's corners, in two rows.
#[inline]
pub fn corners_of(size: UVec2, cell: UVec2) -> [usize; 4] {
    let first = index_in(size, cell);
    let above = first + size.x as usize;
    [first, first + 1, above, above + 1]
}

/// Fills voids from their rims inward, each ring `rise_m` over the highest of its neighbours.
fn with_voids_at_their_highest(mut heights: Heights, rise_m: f32, highest_m: f32) -> Vec<f32> {
    let size = heights.size;
    let highest_m = highest_m.max(range_of(&heights.values_m)[1]);
    let mut voids: Vec<UVec2> = Block::whole(size).cells().filter(|&sample| heights.at(sample).is_nan()).collect();
    let has_rim = voids.len() < heights.values_m.len();
    let rings = if has_rim { VOID_RINGS } else { 0 };
    for _ in 0..rings {
        let over_neighbours_m = |&sample: &UVec2| {
            let corner = sample.saturating_sub(UVec2::ONE);
            let around = Block { corner, size: (sample + 2).min(size) - corner };
            around.cells().map(|other| heights.at(other)).fold(f32::NAN, f32::max) + rise_m
        };
        let ring_m: Vec<f32> = voids.iter().map(over_neighbours_m).collect();
        for (&sample, height_m) in voids.iter().zip(ring_m).filter(|(_, height_m)| !height_m.is_nan()) {
            heights.values_m[index_in(size, sample)] = height_m.min(highest_m);
        }
        voids.retain(|&sample| heights.at(sample).is_nan());
    }
    heights.values_m.into_iter().map(|height_m| if height_m.is_nan() { highest_m } else { height_m }).collect()
}
