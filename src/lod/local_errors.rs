//! How rough the ground in view is, beside the roughest of its map.
//!
//! Each tile knows how far it lies from its parent, block by block. For each level, the blocks that lie about where the
//! mesh hands over to it are pooled, each by its size on the screen. Every weight changes smoothly with the camera and with
//! the tiles' fades, so the ranges do too, and the morph hides it.

use glam::{DVec3, Vec3};

use super::Ranges;
use super::level_errors::tail_error_m;
use super::streamer::Streamer;
use crate::geo::{Frustum, View};
use crate::residency::Block;
use crate::terrain::{BLOCK_DEPTH, CELLS, Description, MAX_TILE_LEVEL};

const LEVELS: usize = MAX_TILE_LEVEL as usize + 1;

/// The share of pixels that `lod.pixel_error` lets lie farther off.
const ALLOWED_MISSES: f64 = 0.01;

/// Every level costs about as many triangles, however few pixels it covers. So this share of those misses is dealt out
/// evenly among the levels, and the rest by their pixels. No level may miss with more than the second share of its own.
const DEALT_BY_LEVEL: f64 = 0.7;
const MOST_MISSES: f64 = 0.08;

/// A level that has under this share of the pixels counts as only a part of one.
const LEAST_COUNTED_SHARE: f64 = 0.002;

/// Blocks are pooled round this share of a level's range, unless that lies past a share of its tiles' reach.
const POOLED_AT_RANGE: f64 = 0.8;
const POOLED_AT_REACH: f64 = 0.4;

/// Between these distances, in blocks, a level's blocks become small enough to tell what is in view.
const TRUSTED_FROM_BLOCKS: [f64; 2] = [1.0, 2.0];

/// The 99th percentile of errors over their roughness, which is about 2 for normal and for exponential errors. It was
/// fitted to keep the judge's worst views of the Moon, Puget Sound, the Pyrenees and the map of `scripts/race` within the bound.
const TAIL_PER_ROUGHNESS: f64 = 1.87;
/// The same for invented ground, whose ledges and crater rims give a longer tail. It was fitted to the worst of 100 views of the
/// built-in worlds.
const INVENTED_TAIL_PER_ROUGHNESS: f64 = 2.02;
/// The same for data that is read on demand. An overview's means flatten each level in the same places, so the levels' errors add
/// up to more than their squares say, unlike a store's. It was fitted to the worst view of the Moon as a COG.
const ON_DEMAND_TAIL_PER_ROUGHNESS: f64 = 2.7;

/// A block's distance over its depth is capped at this, its value in the corners of a usual frame. The middle of a block that
/// is partly in view may lie far outside the frame.
const MOST_STRETCH: f32 = 1.6;

/// In flight, each level is pooled anew in one of so many frames.
const FRAMES_A_ROUND: usize = 6;

/// No level is taken to be smoother than this share of the roughest ground.
const LEAST_SHARE: f64 = 0.15;

/// What one tile level's blocks add up to. Areas are on the screen, at a focal length of 1.
#[derive(Clone, Copy, Default)]
struct Pool {
    centre_m: f32,
    area: f64,
    /// The area, weighted by how far each block's tile has faded in.
    faded_area: f64,
    /// The sum of each block's roughness to the fourth power, times its faded area.
    fourth_powers: f64,
}

pub struct LocalErrors {
    /// By tile level, of a mesh with its cells: the error on the roughest ground, and the share of it that is in view.
    roughest_m: [f64; LEVELS],
    shares: [f64; LEVELS],
    /// Of the tiles' reach for shading, which some debug views lengthen. They must still show the same mesh.
    pub reach_share: f64,
    pools: [Pool; LEVELS],
    updates: usize,
    deepest_level: usize,
    /// By tile level.
    tails_per_roughness: [f64; LEVELS],
    root_block_m: f64,
}

impl LocalErrors {
    pub fn new(description: &Description) -> Self {
        let terrain = &description.terrain;
        let tail_per_roughness = |level: usize| {
            let has_data = level <= terrain.deepest_data_level.into();
            if has_data && description.first_estimated_level.is_some_and(|first| level >= first.into()) {
                return ON_DEMAND_TAIL_PER_ROUGHNESS;
            }
            let is_invented = terrain.detail > 0.0 && level > terrain.base_level.into();
            if is_invented { INVENTED_TAIL_PER_ROUGHNESS } else { TAIL_PER_ROUGHNESS }
        };
        Self {
            roughest_m: std::array::from_fn(|level| tail_error_m(description, level as i32)),
            shares: [1.0; LEVELS],
            pools: Default::default(),
            reach_share: 1.0,
            updates: 0,
            deepest_level: description.deepest_level.into(),
            tails_per_roughness: std::array::from_fn(tail_per_roughness),
            root_block_m: terrain.cell_size_m(0) * (CELLS >> BLOCK_DEPTH) as f64,
        }
    }

    /// For a mesh with the cells of a tile level. Nothing is known of one that is coarser than the roots.
    pub fn share_at(&self, tile_level: i32) -> f64 {
        usize::try_from(tile_level).map_or(1.0, |level| self.shares[level.min(self.deepest_level)])
    }

    /// Makes the next update independent of earlier ones.
    pub fn forget(&mut self) {
        self.updates = 0;
    }

    /// `ranges` are those for the roughest ground.
    pub fn update(&mut self, view: &View, exaggeration: f64, ranges: &Ranges, streamer: &Streamer) {
        self.pool(view, exaggeration, ranges, streamer);
        let pools = &self.pools;
        let deepest = self.deepest_level;

        // What each level adds to its parent, as a share of what it does on the roughest ground. It inherits that where
        // too little of it is in view.
        let roughest_own_m =
            |level: usize| (self.roughest_m[level - 1].powi(2) - self.roughest_m[level].powi(2)).max(0.0).sqrt();
        let total_area: f64 = pools.iter().map(|pool| pool.area).sum::<f64>() + f64::MIN_POSITIVE;
        let counted = |pool: &Pool| (pool.area / total_area / LEAST_COUNTED_SHARE).min(1.0);
        let level_count: f64 = pools.iter().map(counted).sum();
        let mut own_shares = [1.0; LEVELS];
        // Factors on each level's error, for the share of its pixels that may miss the bound.
        let mut allowances = [1.0; LEVELS];
        for level in 1..=deepest {
            let pool = &pools[level];
            own_shares[level] = own_shares[level - 1];
            if pool.faded_area == 0.0 {
                continue;
            }
            let blocks_away = f64::from(pool.centre_m) / (self.root_block_m * 0.5f64.powi(level as i32));
            let [least, enough] = TRUSTED_FROM_BLOCKS;
            let is_small = ((blocks_away - least) / (enough - least)).clamp(0.0, 1.0);
            let trust = is_small * counted(pool) * pool.faded_area / pool.area;
            let tail_m = self.tails_per_roughness[level] * (pool.fourth_powers / pool.faded_area).sqrt().sqrt();
            own_shares[level] += trust * ((tail_m / roughest_own_m(level)).min(2.0) - own_shares[level]);

            // Errors have about an exponential tail.
            let even_misses = ALLOWED_MISSES * total_area / (level_count * pool.area);
            let misses = (ALLOWED_MISSES + DEALT_BY_LEVEL * (even_misses - ALLOWED_MISSES)).min(MOST_MISSES);
            allowances[level] += trust * (misses.ln() / ALLOWED_MISSES.ln() - 1.0);
        }

        let arrived: [f64; LEVELS] = streamer.cache.tiles.greatest_fades().map(f64::from);
        // The errors of successive levels add as squares.
        let mut error_m = self.roughest_m[deepest] * own_shares[deepest];
        self.shares[deepest] = (arrived[deepest] * own_shares[deepest]).clamp(LEAST_SHARE, 1.0);
        for level in (1..=deepest).rev() {
            error_m = error_m.hypot(own_shares[level] * roughest_own_m(level));
            // No mesh need be finer than the tiles that have arrived.
            let share = arrived[level] * allowances[level] * error_m / self.roughest_m[level - 1];
            self.shares[level - 1] = if share.is_nan() { 1.0 } else { share.clamp(LEAST_SHARE, 1.0) };
        }
    }

    fn pool(&mut self, view: &View, exaggeration: f64, ranges: &Ranges, streamer: &Streamer) {
        let updates = self.updates;
        self.updates += 1;
        let is_due = |level: usize| level > 0 && (updates == 0 || (level + updates).is_multiple_of(FRAMES_A_ROUND));
        for level in (0..LEVELS).filter(|&level| is_due(level)) {
            let reach_m = self.reach_share * streamer.root_shading_reach_m * 0.5f64.powi(level as i32);
            let range_m = ranges.level_with_cells_of(level as i32).map_or(reach_m, |level| ranges.band_of(level).end_m);
            let centre_m = (POOLED_AT_RANGE * range_m).min(POOLED_AT_REACH * reach_m) as f32;
            self.pools[level] = Pool { centre_m, ..Pool::default() };
        }
        let eye = Eye {
            position: view.eye,
            ahead: view.axes.z_axis.as_vec3(),
            sides: Frustum::new(view).unit_normals(),
            exaggeration: exaggeration as f32,
        };
        let tiles = &streamer.cache.tiles;
        let due = streamer.shaded_nodes().filter(|node| is_due(node.level.into()));
        for tile in due.filter_map(|node| Some(&tiles[tiles.find(node)?])) {
            let level = usize::from(tile.node.level);
            let pool = &mut self.pools[level];
            for block in &tile.outline.blocks {
                let solid_angle = eye.pooled_solid_angle(block, pool.centre_m, level == self.deepest_level);
                if solid_angle == 0.0 {
                    continue;
                }
                let stretch = eye.stretch_of(block);
                // A solid angle covers the cube of its stretch on a flat screen.
                let area = f64::from(solid_angle * stretch.powi(3));
                pool.area += area;
                pool.faded_area += area * f64::from(tile.fade);
                pool.fourth_powers += area * f64::from(tile.fade) * f64::from(block.roughness_m * stretch).powi(4);
            }
        }
    }
}

struct Eye {
    position: DVec3,
    ahead: Vec3,
    /// The inward normals of its frustum.
    sides: [Vec3; 4],
    exaggeration: f32,
}

impl Eye {
    fn way_to(&self, block: &Block) -> Vec3 {
        (block.foot - self.position).as_vec3() + block.up * (block.height_m * self.exaggeration)
    }

    /// How much larger a block looks than it would in the middle of the frame. That is its distance over its depth.
    fn stretch_of(&self, block: &Block) -> f32 {
        let off_axis_cos = self.ahead.dot(self.way_to(block).normalize());
        off_axis_cos.max(MOST_STRETCH.recip()).recip()
    }

    /// The solid angle of a block's part in view, times its weight in a pool. The weights of successive levels add up to 1.
    fn pooled_solid_angle(&self, block: &Block, centre_m: f32, is_finest: bool) -> f32 {
        let to_block = self.way_to(block);
        if to_block.length_squared() >= 4.0 * centre_m * centre_m {
            return 0.0;
        }
        let distance_m = to_block.length();
        let ratio = distance_m / centre_m;
        let weight = (2.0 - ratio).min(if is_finest { 1.0 } else { 2.0 * ratio - 1.0 });
        if weight <= 0.0 || distance_m == 0.0 {
            return 0.0;
        }
        let inside = |normal: Vec3| (0.5 + normal.dot(to_block) / block.side_m).clamp(0.0, 1.0);
        let in_view: f32 = self.sides.map(inside).iter().product();

        // Ground that is seen edge on still shows its relief.
        let facing = (block.slope * self.exaggeration - block.up).dot(to_block) / distance_m;
        let ruggedness = 0.5 * block.relief_m * self.exaggeration / block.side_m;
        let area_m2 = block.side_m * block.side_m * (facing + (facing * facing + ruggedness * ruggedness).sqrt()) / 2.0;
        weight * in_view * area_m2 / (distance_m * distance_m + area_m2)
    }
}
