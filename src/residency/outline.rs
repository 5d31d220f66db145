//! A few numbers that say where a tile's ground lies, which way it faces and how rough it is.

use glam::{DVec2, DVec3, Vec3};

use crate::geo::{Node, WorldShape};
use crate::terrain::{BLOCK_DEPTH, CELLS, Tile};

/// One of the squares of [`Tile::roughness_m`]. Heights are before exaggeration.
pub struct Block {
    /// At height 0, in world space.
    pub foot: DVec3,
    pub up: Vec3,
    pub height_m: f32,
    /// Uphill, and as long as it is steep.
    pub slope: Vec3,
    pub relief_m: f32,
    pub side_m: f32,
    pub roughness_m: f32,
}

pub struct Outline {
    /// Those that lie on the terrain.
    pub blocks: Vec<Block>,
    /// Unit vectors along its rows and up its columns, at its middle.
    pub axes: [Vec3; 2],
    /// The most that the ground rises over eight cells, as a slope.
    pub steepness: f32,
}

impl Outline {
    pub fn of(shape: &WorldShape, node: Node, tile: &Tile) -> Self {
        let across = 1 << BLOCK_DEPTH;
        let world_at = |share: DVec2| shape.to_world(shape.coordinates(shape.wrap(node.point(share))).extend(0.0));
        // A map may end inside the tile.
        let middle = ((shape.extent_uv() - node.point(DVec2::ZERO).uv) / node.size_uv()).min(DVec2::ONE) / 2.0;
        let per_share = DVec2::AXES.map(|axis| {
            (world_at(middle + middle * axis / 2.0) - world_at(middle - middle * axis / 2.0)) / middle.dot(axis)
        });
        let sides = per_share.map(|side| side.as_vec3() / across as f32);

        let block = |index: u32| {
            let at = glam::UVec2::new(index % across, index / across);
            let xy = node.xy() * across + at;
            let own = Node { level: node.level + BLOCK_DEPTH, x: xy.x, y: xy.y, ..node };
            if !shape.contains(own) {
                return None;
            }
            let share = (at.as_dvec2() + 0.5) / f64::from(across);
            let coordinates = shape.coordinates(shape.wrap(node.point(share)));
            let height_m = |aside: DVec2| tile.heights.at(share + aside / f64::from(2 * across)) as f32;
            let slope_along = |axis: usize| {
                sides[axis] * (height_m(DVec2::AXES[axis]) - height_m(-DVec2::AXES[axis]))
                    / sides[axis].length_squared()
            };
            let [low_m, high_m] = tile.heights.bounds_m(node.level, own);
            Some(Block {
                foot: shape.to_world(coordinates.extend(0.0)),
                up: shape.up_at(coordinates).as_vec3(),
                height_m: height_m(DVec2::ZERO),
                slope: slope_along(0) + slope_along(1),
                relief_m: high_m - low_m,
                side_m: sides[0].cross(sides[1]).length().sqrt(),
                roughness_m: tile.roughness_m[index as usize],
            })
        };
        let eight_cells_m = per_share[0].cross(per_share[1]).length().sqrt() as f32 * 8.0 / CELLS as f32;
        let [.., greatest_relief_m] = tile.heights.greatest_reliefs_m();
        Self {
            steepness: greatest_relief_m / eight_cells_m,
            blocks: (0..across * across).filter_map(block).collect(),
            axes: sides.map(Vec3::normalize_or_zero),
        }
    }
}
