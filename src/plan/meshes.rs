//! What stands on the ground: the meshes, where they belong, and those that one frame draws.
//!
//! A mesh has glTF's axes: y is up and z is its front.

use std::ops::Range;

use glam::{Affine2, DAffine3, DVec2, DVec3, Vec3, Vec4};

use crate::constants::TEXTURES_OF_A_MATERIAL;
use crate::geo::{Node, OrientedBox};

/// A shape's triangles are bounded in runs of so many, for picking.
pub const TRIANGLES_IN_A_RUN: usize = 256;

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
pub struct MeshVertex {
    pub position: Vec3,
    /// The roots of red, green, blue and alpha, which spends the codes as sRGB does.
    pub color: [u8; 4],
    /// Zero where the triangles are flat.
    pub normal: Vec3,
    pub padding: u32,
    /// Both sets of texture coordinates.
    pub uvs: [f32; 4],
}

/// Its corners run anticlockwise, seen from the front.
#[derive(Clone, Copy, Debug)]
pub struct MeshTriangle {
    pub corners: [u32; 3],
    pub material: u32,
}

/// As glTF defines it.
#[derive(Clone, Debug)]
pub struct MeshMaterial {
    pub color: Vec4,
    pub emissive: Vec3,
    pub metal: f32,
    pub roughness: f32,
    pub normal_scale: f32,
    pub occlusion_strength: f32,
    /// What has less alpha is not there.
    pub cutoff: Option<f32>,
    pub is_double_sided: bool,
    pub is_unlit: bool,
    /// By [`BASE_COLOR_TEXTURE`](crate::constants::BASE_COLOR_TEXTURE) and the others.
    pub textures: [Option<MeshTexture>; TEXTURES_OF_A_MATERIAL as usize],
}

impl MeshMaterial {
    pub const MATTE: Self = Self {
        color: Vec4::ONE,
        emissive: Vec3::ZERO,
        metal: 0.0,
        roughness: 1.0,
        normal_scale: 1.0,
        occlusion_strength: 1.0,
        cutoff: None,
        is_double_sided: false,
        is_unlit: false,
        textures: [None; _],
    };
}

#[derive(Clone, Copy, Debug)]
pub struct MeshTexture {
    /// Among its mesh's.
    pub picture: usize,
    pub uv_set: u32,
    pub transform: Affine2,
    /// Along u and v, as [`WRAP_REPEAT`](crate::constants::WRAP_REPEAT) and the others.
    pub wraps: [u32; 2],
}

#[derive(Debug, Default)]
pub struct Mesh {
    pub vertices: Vec<MeshVertex>,
    pub triangles: Vec<MeshTriangle>,
    pub materials: Vec<MeshMaterial>,
    pub pictures: Vec<image::RgbaImage>,
}

/// None of it changes while the terrain is open.
#[derive(Debug, Default)]
pub struct MeshLibrary {
    /// Every LOD of every shape.
    pub mesh: Mesh,
    pub shapes: Vec<MeshShape>,
    pub models: Vec<ModelTrack>,
    pub scatters: Vec<ScatterRule>,
}

#[derive(Debug)]
pub struct MeshShape {
    /// The corners of a box round it.
    pub bounds: [Vec3; 2],
    /// The same for each run of its finest LOD.
    pub run_bounds: Vec<[Vec3; 2]>,
    /// Finest first.
    pub lods: Vec<MeshLod>,
}

#[derive(Debug)]
pub struct MeshLod {
    pub triangles: Range<u32>,
    /// How far it lies from the finest, in the mesh's units.
    pub error: f32,
}

/// Where a `[[model]]` is, over time.
#[derive(Debug)]
pub struct ModelTrack {
    pub shape: usize,
    pub scale: f64,
    pub aligns: bool,
    /// At least one, in order of time.
    pub keys: Vec<ModelKey>,
}

#[derive(Clone, Copy, Debug)]
pub struct ModelKey {
    pub time_s: f64,
    /// The terrain's own.
    pub coordinates: DVec2,
    /// As drawn. `None` on the ground.
    pub height_m: Option<f64>,
    /// Heading, pitch and roll.
    pub angles_deg: DVec3,
}

/// How one kind of thing is strewn. Where each stands follows from its *plot*, a node of the quadtree, and from the tiles
/// of one level, whatever else has loaded.
#[derive(Clone, Debug)]
pub struct ScatterRule {
    /// Each place takes one of these at random.
    pub shapes: Range<usize>,
    /// Where they stand thickest.
    pub count_per_m2: f64,
    pub scales: [f64; 2],
    /// No part of one lies farther from its place.
    pub size_m: f64,
    pub plot_level: u8,
    /// Only the first so many places of each square of a plot can hold one.
    pub places_a_square: u32,
    pub tile_level: u8,
    /// They show out to this share of [`FramePlan::root_shading_reach_m`](super::FramePlan), and no farther than that.
    pub reach_share: f64,
    pub most_reach_m: f64,
    pub heights_m: Option<[f64; 2]>,
    pub slopes_deg: Option<[f64; 2]>,
    /// Among [`Coverings::masks`](super::Coverings).
    pub mask: Option<usize>,
    pub aligns: bool,
    /// For rocks, the least and the most of the ground that they cover, all sizes together.
    pub rock_cover: Option<[f64; 2]>,
}

impl ScatterRule {
    pub fn reach_m(&self, root_shading_reach_m: f64) -> f64 {
        (self.reach_share * root_shading_reach_m).min(self.most_reach_m)
    }
}

/// What may be seen in one frame, or cast a shadow into it.
#[derive(Default)]
pub struct MeshSelection {
    pub models: Vec<PlacedModel>,
    pub plots: Vec<Plot>,
}

impl MeshSelection {
    pub fn is_empty(&self) -> bool {
        self.models.is_empty() && self.plots.is_empty()
    }
}

#[derive(Clone, Copy)]
pub struct PlacedModel {
    /// Among the scene's.
    pub index: usize,
    pub shape: usize,
    pub to_world: DAffine3,
    pub bounds: OrientedBox,
}

#[derive(Clone, Copy)]
pub struct Plot {
    pub node: Node,
    /// The index of its rule.
    pub rule: usize,
    /// Holds all that stands on it.
    pub bounds: OrientedBox,
}
