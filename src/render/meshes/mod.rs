//! The library of meshes on the GPU, and the shadow maps that any pass may read.

mod cascades;

use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use ash::vk::Format;
use bytemuck::Pod;
use glam::UVec2;

use self::cascades::Cascades;
use super::blocks::{Cascade, MeshFrame, MeshLod, MeshMaterial, ScatterRule};
use super::frame::Samplers;
use super::look::to_sun;
use super::materials::{pictures, upload};
use crate::constants::*;
use crate::formats::model::largest_picture_side;
use crate::plan::{FramePlan, MeshLibrary, MeshTriangle, Terrain};
use crate::render::RenderSettings;
use crate::vulkan::{Binding, Buffer, Frames, Gpu, HostBuffer, Image, ImageDescription, Resource, Usage};

/// A shadow map's side is this share of the frame's longer one, within a range.
const SHADOW_MAP_SHARE: f64 = 0.6;
const SHADOW_MAP_SIDES: [u32; 2] = [512, 2048];

pub struct MeshInputs {
    gpu: Rc<Gpu>,
    pub library: Arc<MeshLibrary>,
    /// A layer for each cascade. It is one texel until there is a shadow to hold.
    pub shadow_maps: Image,
    shadow_layers: usize,
    pub cascades: Cascades,
    /// By turn.
    frames: Vec<HostBuffer>,
    vertices: Buffer,
    triangles: Buffer,
    lods: Buffer,
    materials: Buffer,
    textures: Image,
}

impl MeshInputs {
    pub fn new(frames: &mut Frames, library: Arc<MeshLibrary>) -> Result<Self> {
        let gpu = frames.gpu().clone();
        let mesh = &library.mesh;
        let with_flags = |&MeshTriangle { corners: [a, b, c], material }: &MeshTriangle| {
            let own = &mesh.materials[material as usize];
            let flag = |is_set: bool, bit: u32| if is_set { bit } else { 0 };
            [a, b, c, material | flag(own.is_double_sided, DOUBLE_SIDED_BIT) | flag(own.cutoff.is_some(), CUT_OUT_BIT)]
        };
        let textures = pictures::stack(&mesh.pictures, largest_picture_side(mesh.pictures.len()));
        let block = |turn| HostBuffer::for_shaders(&gpu, &format!("mesh frame {turn}"), size_of::<MeshFrame>());
        Ok(Self {
            shadow_maps: shadow_maps(&gpu, 1, 1)?,
            shadow_layers: 1,
            cascades: Cascades::default(),
            frames: (0..frames.count()).map(block).collect::<Result<_>>()?,
            vertices: table(frames, "mesh vertices", &mesh.vertices)?,
            triangles: table(frames, "mesh triangles", &mesh.triangles.iter().map(with_flags).collect::<Vec<_>>())?,
            lods: table(frames, "mesh LODs", &library.shapes.iter().flat_map(MeshLod::all_of).collect::<Vec<_>>())?,
            materials: table(
                frames,
                "mesh materials",
                &mesh.materials.iter().map(MeshMaterial::new).collect::<Vec<_>>(),
            )?,
            textures: upload(frames, "mesh textures", Format::R8G8B8A8_UNORM, &textures)?,
            library,
            gpu,
        })
    }

    /// Fits the cascades to a frame, and writes what its shaders need.
    pub fn prepare(
        &mut self,
        turn: usize,
        plan: &FramePlan,
        terrain: &Terrain,
        settings: &RenderSettings,
        has_shadows: bool,
    ) -> Result<()> {
        let [least, most] = SHADOW_MAP_SIDES;
        let side = ((f64::from(plan.view.lens.size_px.max_element()) * SHADOW_MAP_SHARE) as u32).clamp(least, most);
        if has_shadows {
            let up = terrain.shape.up_at(plan.view.pose.position.truncate());
            self.cascades.fit(plan, to_sun(&settings.sun, plan.sun_time, terrain, &plan.view.pose), up, side);
        }
        let Cascades { all, scatter_count, .. } = &mut self.cascades;
        if !all.is_empty() && (all.len() > self.shadow_layers || self.shadow_maps.size().x != side) {
            // Smaller rocks arrive with their tiles, and each new array would hold a frame up.
            let to_come = if *scatter_count > 0 { MOST_SCATTER_CASCADES as usize - *scatter_count } else { 0 };
            self.shadow_layers = self.shadow_layers.max(all.len() + to_come);
            self.shadow_maps = shadow_maps(&self.gpu, side, self.shadow_layers as u32)?;
            // The new maps are empty.
            all.iter_mut().for_each(Cascade::make_due);
        }
        let water_m = settings.water.as_ref().map(|water| water.level);
        let rules = self.library.scatters.iter().map(|rule| ScatterRule::new(rule, plan.root_shading_reach_m, water_m));
        self.frames[turn].write(0, &[MeshFrame::new(all, *scatter_count, side, rules, plan.meshes.plots.len())])
    }

    /// What casts shadows on the ground.
    pub fn shared_bindings<'a>(&'a self, turn: usize, samplers: &'a Samplers) -> [Binding<'a>; 2] {
        [
            (MESH_FRAME_BINDING, Resource::Uniforms(&self.frames[turn])),
            (MESH_SHADOWS_BINDING, Resource::Sampled(&self.shadow_maps, &samplers.nearest)),
        ]
    }

    pub fn library_bindings<'a>(&'a self, samplers: &'a Samplers) -> [Binding<'a>; 5] {
        [
            (MESH_VERTICES_BINDING, Resource::Table(&self.vertices)),
            (MESH_TRIANGLES_BINDING, Resource::Table(&self.triangles)),
            (MESH_LODS_BINDING, Resource::Table(&self.lods)),
            (MESH_MATERIALS_BINDING, Resource::Table(&self.materials)),
            (MESH_TEXTURES_BINDING, Resource::Sampled(&self.textures, &samplers.tiling)),
        ]
    }
}

/// A buffer that shaders read. An empty one gets a blank entry, which fills the binding and is never read.
fn table<T: Pod>(frames: &mut Frames, name: &str, entries: &[T]) -> Result<Buffer> {
    let blank = [T::zeroed()];
    let bytes: &[u8] = bytemuck::cast_slice(if entries.is_empty() { &blank } else { entries });
    let most_bytes = frames.gpu().adapter.limits().max_storage_buffer_range as usize;
    anyhow::ensure!(
        bytes.len() <= most_bytes,
        "the {name} take over {} MB, this GPU's limit; simplify the models",
        most_bytes >> 20
    );
    frames.filled_buffer(name, bytes)
}

fn shadow_maps(gpu: &Rc<Gpu>, side: u32, layers: u32) -> Result<Image> {
    let usages = &[Usage::Storage, Usage::ShaderRead];
    let description = ImageDescription::array(Format::R32_SFLOAT, UVec2::splat(side), layers, usages);
    Image::new(gpu, "mesh shadows", ImageDescription { storage_format: Some(Format::R32_UINT), ..description })
}
