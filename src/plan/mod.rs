//! The frame plan: all that passes from `lod` to `render`, as plain data that is owned.

mod layers;
mod meshes;
mod metric;
mod page_table;
mod peaks;
mod terrain;
mod vectors;

use std::sync::Arc;

use glam::{DVec3, Vec3};

pub use layers::{LayerFacts, LayerLook};
pub use meshes::*;
pub use metric::{Metric, far_colatitude};
pub use page_table::{MOST_HEIGHT_SLOTS, PAGE_TABLE_WORDS, PageTable, Slot, TileLimits, TileSlots, Weights};
#[cfg(test)]
pub use page_table::{PAGES, Page};
pub use peaks::{PEAKS_SIZE, peaks_image};
pub use terrain::Terrain;
pub use vectors::{FillNode, VectorContents, VectorGeometry, VectorVertex, split_metres};

use crate::constants::{ALL_QUADRANTS, GRID_CELLS};
use crate::geo::{Lens, Node, Pose, Time, View, WorldShape};

/// What lies on a terrain, and stays the same while it is open.
pub struct Coverings {
    pub layers: Vec<LayerFacts>,
    pub vectors: Arc<VectorGeometry>,
    pub meshes: Arc<MeshLibrary>,
    /// One for each material, and then each scatter, that has a mask.
    /// Each covers a plane with north up, and a globe from 180 W.
    pub masks: Arc<Vec<image::GrayImage>>,
}

/// One frame, ready to record.
pub struct FramePlan {
    /// The camera to draw with.
    pub view: View,
    /// Where a path has it, in place of the scene's.
    pub sun_time: Option<Time>,
    /// On the clock of the paths.
    pub time_s: f64,
    pub exaggeration: f64,
    /// No ground that shows is higher, before exaggeration.
    pub highest_m: f64,
    pub selection: Selection,
    pub meshes: MeshSelection,
    pub tiles: TileChanges,
    /// The coarsest first.
    pub shaded_tiles: Vec<ShadedTile>,
    /// No tile of a deeper level shows, so shaders start their search here.
    pub deepest_tile_level: u8,
    /// The deepest level of any tile that the terrain can have, with invented relief and layers.
    pub deepest_possible_level: u8,
    /// Out to here the root tiles' samples are fine enough to shade from. Each level halves it.
    pub root_shading_reach_m: f64,
}

impl FramePlan {
    /// A plan that draws nothing, for the planner to fill.
    pub fn blank(shape: &WorldShape) -> Self {
        let selection = Selection::blank(shape);
        Self {
            view: selection.view,
            sun_time: None,
            time_s: 0.0,
            meshes: MeshSelection::default(),
            exaggeration: 1.0,
            highest_m: 0.0,
            selection,
            tiles: TileChanges::default(),
            shaded_tiles: Vec::with_capacity(MOST_HEIGHT_SLOTS),
            deepest_tile_level: 0,
            deepest_possible_level: 0,
            root_shading_reach_m: 0.0,
        }
    }
}

/// The patches to draw, and what their vertices need to morph.
pub struct Selection {
    /// The camera that it was made for. That is the plan's, unless the selection is frozen.
    pub view: View,
    pub metric: Metric,
    /// Cells along a patch. It is one of [`GRID_CELLS`].
    pub grid: u32,
    /// Finest LOD first and nearest first within each, which is nearly front to back.
    pub patches: Vec<Patch>,
    /// By LOD, finest first. `None` where a LOD does not morph.
    pub morph_zones: Vec<Option<MorphZone>>,
    /// No part of a patch or of a mesh is nearer to the eye of `view` than this, or farther than that.
    pub nearest_m: f64,
    pub farthest_m: f64,
}

impl Selection {
    /// Enough for most views, so that frames do not grow their lists.
    const RESERVED_PATCHES: usize = 4096;

    pub fn blank(shape: &WorldShape) -> Self {
        let pose = Pose { position: DVec3::ZERO, heading_deg: 0.0, pitch_deg: 0.0, roll_deg: 0.0 };
        Self {
            view: View::new(shape, pose, Lens::new(glam::UVec2::ONE, 60.0)),
            metric: Metric::default(),
            grid: GRID_CELLS[0],
            patches: Vec::with_capacity(Self::RESERVED_PATCHES),
            morph_zones: vec![None],
            nearest_m: 0.0,
            farthest_m: 0.0,
        }
    }

    /// Becomes a copy of `other`, in the memory that it has.
    pub fn copy_from(&mut self, other: &Self) {
        self.view = other.view;
        self.metric = other.metric;
        self.grid = other.grid;
        self.patches.clone_from(&other.patches);
        self.morph_zones.clone_from(&other.morph_zones);
        self.nearest_m = other.nearest_m;
        self.farthest_m = other.farthest_m;
    }

    /// The quadtree level of LOD 0.
    pub fn deepest_level(&self) -> u8 {
        self.morph_zones.len() as u8 - 1
    }
}

/// A node of the quadtree, and which of its quadrants to draw.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Patch {
    pub node: Node,
    pub lod: u8,
    /// Bits 0 to 3: south-west, south-east, north-west, north-east.
    pub quadrants: u8,
    /// Lowest and highest height, before exaggeration.
    pub bounds_m: [f32; 2],
    /// By the selection's [`Metric`].
    pub distance_m: f32,
}

impl Patch {
    pub const WHOLE: u8 = ALL_QUADRANTS as u8;
}

/// The distances between which a LOD turns into the next coarser one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MorphZone {
    pub start_m: f64,
    pub finish_m: f64,
}

/// A tile that shows, and that pixels may be shaded from.
#[derive(Clone, Copy)]
pub struct ShadedTile {
    pub node: Node,
    pub slot: Slot,
    pub parent: Option<Slot>,
    /// A bit for each tile that shows among the 3 x 3 round it, by rows from the south-west.
    pub neighbours: u16,
    /// Unit vectors along its rows and up its columns, at its middle.
    pub axes: [Vec3; 2],
    /// About the steepest slope in it, before exaggeration.
    pub steepness: f32,
    /// Whether some of it is in view that no finer tile shades.
    pub is_finest_somewhere: bool,
}

/// What the GPU's tiles lack since the plan before. Each plan's changes must reach the GPU, and in their order.
#[derive(Default)]
pub struct TileChanges {
    pub uploads: Vec<Upload>,
    /// The whole page table if it has changed, and else nothing.
    pub pages: Vec<u32>,
    /// The slots that the tile arrays must have room for. They never get fewer.
    pub slots: TileSlots,
}

impl TileChanges {
    pub fn is_empty(&self) -> bool {
        self.uploads.is_empty() && self.pages.is_empty()
    }

    /// Takes in the changes of an earlier plan that the GPU never got. Tiles that have lost a slot since are dropped.
    pub fn take_over(&mut self, earlier: &mut Self) {
        let is_replaced = |old: &Upload| self.uploads.iter().any(|new| new.shares_a_slot_with(old));
        earlier.uploads.retain(|old| !is_replaced(old));
        self.uploads.splice(..0, earlier.uploads.drain(..));
        if self.pages.is_empty() {
            std::mem::swap(&mut self.pages, &mut earlier.pages);
        }
    }

    pub fn clear(&mut self) {
        self.uploads.clear();
        self.pages.clear();
    }
}

/// A tile to copy to the GPU.
pub struct Upload {
    pub node: Node,
    pub slot: Slot,
    pub heights_m: Arc<Vec<f32>>,
    /// See [`peaks_image`].
    pub peaks_m: Vec<f32>,
    /// A byte for each sample, which `shaders/shade/cover.glsl` explains. `None` is plain ground throughout.
    pub cover: Option<Vec<u8>>,
    /// A byte for each sample, which `shaders/shadows/crests.glsl` explains. `None` is 0 throughout.
    pub crests: Option<Vec<u8>>,
    pub color: Option<ColorUpload>,
    pub layers: Vec<LayerUpload>,
}

impl Upload {
    fn shares_a_slot_with(&self, other: &Self) -> bool {
        let shares_color =
            self.color.as_ref().zip(other.color.as_ref()).is_some_and(|(own, other)| own.slot == other.slot);
        let shares_layer = self.layers.iter().any(|own| other.layers.iter().any(|other| own.slot == other.slot));
        // A tile that is loaded again for a server's sake keeps its colour.
        let keeps_color = self.node == other.node && self.color.is_none() && other.color.is_some();
        (self.slot == other.slot || shares_color || shares_layer) && !keeps_color
    }
}

pub struct LayerUpload {
    pub layer: usize,
    pub slot: Slot,
    /// For a picture, sRGB premultiplied by alpha. For values, the bytes of an f32, which is NaN for a void.
    pub texels: Vec<[u8; 4]>,
}

pub struct ColorUpload {
    pub slot: Slot,
    /// sRGB with coverage in alpha.
    pub rgba: Vec<u8>,
}
