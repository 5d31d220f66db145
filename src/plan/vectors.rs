//! A scene's vectors, as `shaders/vectors` reads them. They lie at height 0, and the shaders lift them onto the ground.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, IVec3, Vec3};

#[derive(Debug, Default, PartialEq)]
pub struct VectorGeometry {
    pub vertices: Vec<VectorVertex>,
    /// Quadtrees that tell whether a point lies in a polygon; see `vectors::fill`.
    pub fill_nodes: Vec<FillNode>,
    /// The edges that touch each leaf, by the vertex that they start at.
    pub fill_edges: Vec<u32>,
    /// By `[[vector]]`.
    pub contents: Vec<VectorContents>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct VectorContents {
    pub has_points: bool,
    pub has_lines: bool,
    pub has_polygons: bool,
    /// Its roots follow each other from here, if it is filled.
    pub first_fill_node: Option<u32>,
}

/// Whole metres and a fraction, because an f32 cannot hold a place on a planet.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct VectorVertex {
    pub whole_m: IVec3,
    /// Which `[[vector]]` it is of.
    pub vector: u32,
    pub fraction_m: Vec3,
    /// One of the `VERTEX_` constants.
    pub role: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct FillNode {
    /// Of a point inside the node, its *reference*.
    pub whole_m: IVec3,
    /// How many polygons hold the reference.
    pub winding: i32,
    pub fraction_m: Vec3,
    /// 0 for a leaf.
    pub first_child: u32,
    pub first_edge: u32,
    pub edge_count: u32,
    pub padding: [u32; 2],
}

/// A point in world space, as whole metres and a fraction.
pub fn split_metres(point: DVec3) -> (IVec3, Vec3) {
    (point.floor().as_ivec3(), point.fract_gl().as_vec3())
}

impl VectorVertex {
    pub fn point(&self) -> DVec3 {
        self.whole_m.as_dvec3() + self.fraction_m.as_dvec3()
    }
}
