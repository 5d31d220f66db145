//! The distance that decides a LOD. `lodDistance` in `shaders/terrain/vertex.glsl` repeats it for each vertex.

use std::f64::consts::PI;

use glam::DVec3;

use crate::geo::{Footprint, Node, Shape};

/// Distance as the `error` and `screen` rules measure it: as if all the ground lay level, one height under the eye.
///
/// ```text
///     eye
///      | \
///      |   \  distance
///      |     \
///      +-------x      the relief at x plays no part
///    ground_point
/// ```
///
/// Two points that are a metre apart along the ground therefore differ in this distance by a metre at most, however
/// steep the slope between them and whichever tiles have loaded. So the far corner of a node is at most one diagonal
/// farther than its near corner, which is what lets the range table rule out cracks.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Metric {
    /// Under the eye, at height 0, in world space.
    pub ground_point: DVec3,
    /// From the eye to the terrain.
    pub height_m: f64,
    /// Nothing counts as nearer than this.
    pub floor_m: f64,
    /// How far away a pole counts at least, which bounds the nodes that crowd there; 0 on other shapes.
    pub pole_floor_m: f64,
}

impl Metric {
    /// To the nearest point of a node, with no floor.
    #[inline]
    pub fn distance_m(&self, footprint: &Footprint) -> f64 {
        (footprint.ground_distance_m2(self.ground_point) + self.height_m * self.height_m).sqrt()
    }

    /// To the nearest point of a node.
    #[inline]
    pub fn lod_distance_m(&self, shape: &Shape, node: Node, footprint: &Footprint) -> f64 {
        self.distance_m(footprint).max(self.least_m(shape, node))
    }

    /// The higher of the two floors, where it is lowest in the node.
    pub fn least_m(&self, shape: &Shape, node: Node) -> f64 {
        match shape {
            Shape::Equirectangular { radius_m } => {
                self.floor_m.max(self.pole_floor_m - radius_m * far_colatitude(node))
            }
            _ => self.floor_m,
        }
    }
}

/// The angle from the nearer pole to the far side of an equirectangular node.
pub fn far_colatitude(node: Node) -> f64 {
    let rows_from_south = node.y + 1;
    let rows_from_north = (1 << node.level) - node.y;
    let share = f64::from(rows_from_south.min(rows_from_north)) * node.size_uv();
    share.min(0.5) * PI
}
