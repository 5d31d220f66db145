//! What any pass may read, and its bindings.

use std::rc::Rc;

use anyhow::Result;

use crate::constants::{
    CAMERA_BINDING, LAYERS_BINDING, LOOK_BINDING, MATERIALS_BINDING, MAX_LAYERS, MAX_MATERIALS, NOISE_BINDING,
    STARS_BINDING,
};
use crate::plan::{Coverings, Terrain};
use crate::render::RenderSettings;
use crate::render::air::{Air, AirTables};
use crate::render::blocks::{Camera, Layer, Look, Material};
use crate::render::frame::Samplers;
use crate::render::light_cache::LightCache;
use crate::render::materials::MaterialTextures;
use crate::render::meshes::MeshInputs;
use crate::render::noise::noise_volume;
use crate::render::passes::UploadPass;
use crate::render::stars::star_table;
use crate::render::user_inputs::UserInputs;
use crate::vulkan::{Binding, Buffer, Frames, Gpu, HostBuffer, Image, Resource};

/// What one frame in flight has to itself.
pub struct Turn {
    pub camera: HostBuffer,
    pub look: HostBuffer,
    pub layers: HostBuffer,
    pub materials: HostBuffer,
}

pub struct Inputs {
    pub turns: Vec<Turn>,
    pub tiles: UploadPass,
    pub light: LightCache,
    pub air: AirTables,
    pub materials: MaterialTextures,
    pub meshes: MeshInputs,
    stars: Buffer,
    noise: Image,
    pub users: UserInputs,
    pub samplers: Samplers,
}

impl Turn {
    fn new(gpu: &Rc<Gpu>, turn: usize) -> Result<Self> {
        let block = |name: &str, size_bytes| HostBuffer::for_shaders(gpu, &format!("{name} {turn}"), size_bytes);
        Ok(Self {
            camera: block("camera", size_of::<Camera>())?,
            look: block("look", size_of::<Look>())?,
            layers: block("layers", MAX_LAYERS as usize * size_of::<Layer>())?,
            materials: block("materials", MAX_MATERIALS as usize * size_of::<Material>())?,
        })
    }
}

impl Inputs {
    pub fn new(
        frames: &mut Frames,
        terrain: &Terrain,
        coverings: &Coverings,
        settings: &RenderSettings,
        air: Option<Air>,
    ) -> Result<Self> {
        let gpu = frames.gpu().clone();
        Ok(Self {
            turns: (0..frames.count()).map(|turn| Turn::new(&gpu, turn)).collect::<Result<_>>()?,
            tiles: UploadPass::new(frames, terrain, coverings.layers.len(), settings.uploads_per_frame as usize)?,
            light: LightCache::new(frames)?,
            materials: MaterialTextures::new(frames, &settings.material, &coverings.masks)?,
            air: AirTables::new(frames, air)?,
            meshes: MeshInputs::new(frames, coverings.meshes.clone())?,
            stars: frames.filled_buffer("stars", &star_table()?)?,
            noise: noise_volume(frames)?,
            users: UserInputs::new(frames, &settings.shader)?,
            samplers: Samplers::new(&gpu)?,
        })
    }

    pub fn bindings(&self, turn: usize) -> [Binding<'_>; 29] {
        let [params, first, second, third, fourth] = self.users.bindings(turn, &self.samplers);
        let [light_table, light_jobs, light_tiles] = self.light.bindings(turn, &self.samplers);
        let [mesh_frame, mesh_shadows] = self.meshes.shared_bindings(turn, &self.samplers);
        let turn = &self.turns[turn];
        let [pages, heights, peaks, covers, crests, colors, layer_tiles, layer_slots] =
            self.tiles.bindings(&self.samplers);
        let [transmittance, scattering] = self.air.bindings(&self.samplers);
        let [material_colors, material_normals, material_masks] = self.materials.bindings(&self.samplers);
        [
            (CAMERA_BINDING, Resource::Uniforms(&turn.camera)),
            (LOOK_BINDING, Resource::Uniforms(&turn.look)),
            (LAYERS_BINDING, Resource::Uniforms(&turn.layers)),
            (MATERIALS_BINDING, Resource::Uniforms(&turn.materials)),
            pages,
            heights,
            peaks,
            covers,
            colors,
            layer_tiles,
            layer_slots,
            crests,
            light_table,
            light_jobs,
            light_tiles,
            transmittance,
            scattering,
            material_colors,
            material_normals,
            material_masks,
            mesh_frame,
            mesh_shadows,
            params,
            first,
            second,
            third,
            fourth,
            (STARS_BINDING, Resource::Table(&self.stars)),
            (NOISE_BINDING, Resource::Sampled(&self.noise, &self.samplers.tiling)),
        ]
    }
}
