//! How low the drawn mesh can be at a place. A ray that gets under that has gone through it.
//!
//! However it morphs, the mesh at a place lies between vertices of the coarser LOD's cell round that place. So it is
//! no lower than the lowest of them, whatever its error against the data.

use glam::{DVec2, DVec3, Vec3Swizzles};
use rustc_hash::FxHashMap;

use crate::constants::TILE_BITS;
use crate::geo::{FacePoint, Node};
use crate::lod::Ground;
use crate::plan::Selection;

/// The patches of one frame.
pub struct Patches {
    /// Which of each node's are drawn.
    quadrants: FxHashMap<Node, u8>,
    deepest_level: u8,
    /// A patch has two to the power of this many cells each way.
    grid_bits: u32,
}

impl Patches {
    pub fn new(selection: &Selection) -> Self {
        let mut quadrants = FxHashMap::default();
        for patch in &selection.patches {
            *quadrants.entry(patch.node).or_default() |= patch.quadrants;
        }
        Self { quadrants, deepest_level: selection.deepest_level(), grid_bits: selection.grid.ilog2() }
    }

    /// How far a point of world space is at least under the mesh. It is not above 0 where it may be over it.
    pub fn least_depth_m(&self, ground: Ground, world: DVec3) -> f64 {
        let position = ground.shape.position_of(world);
        if !ground.shape.covers(position.xy(), 0.0) {
            return 0.0;
        }
        let point = ground.shape.locate(position.xy());
        match self.level_at(ground, point) {
            Some(level) => self.lowest_m(ground, point, level) - position.z,
            None => 0.0,
        }
    }

    fn level_at(&self, ground: Ground, point: FacePoint) -> Option<u8> {
        let finest_quadrant = ground.shape.node_at(point, self.deepest_level + 1);
        (0..=self.deepest_level).rev().find(|&level| {
            let quadrant = finest_quadrant.ancestor(level + 1).quadrant();
            let drawn = self.quadrants.get(&finest_quadrant.ancestor(level));
            drawn.is_some_and(|drawn| drawn & (1 << quadrant) != 0)
        })
    }

    /// Exaggerated.
    fn lowest_m(&self, ground: Ground, point: FacePoint, level: u8) -> f64 {
        let cell_bits = u32::from(level) + self.grid_bits;
        let cell_uv = 0.5f64.powi(cell_bits as i32);
        let tile_level = f64::from(cell_bits) - f64::from(TILE_BITS);
        let corner_uv = (point.uv / (2.0 * cell_uv)).floor() * 2.0 * cell_uv;
        let mut lowest_m = f64::INFINITY;
        for row in 0..=2 {
            for column in 0..=2 {
                let uv = corner_uv + DVec2::new(column.into(), row.into()) * cell_uv;
                let vertex = ground.shape.wrap(FacePoint { uv, ..point });
                lowest_m = lowest_m.min(ground.unexaggerated_m(vertex, tile_level));
                lowest_m = lowest_m.min(ground.unexaggerated_m(vertex, tile_level - 1.0));
            }
        }
        // On a globe, a flat triangle sags under its corners.
        let diagonal_m = ground.shape.root_size_m().length() * 2.0 * cell_uv;
        let sag_m = ground.shape.curve_radius_m().map_or(0.0, |radius_m| diagonal_m * diagonal_m / (8.0 * radius_m));
        lowest_m * ground.exaggeration - sag_m
    }
}
