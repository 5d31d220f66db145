//! Owns everything on the GPU, and remakes what a change of settings or of size outdates.

use std::rc::Rc;

use anyhow::Result;
use ash::vk;
use glam::UVec2;

use super::atmosphere::{Air, Tables};
use super::blocks::{Camera, Look, TerrainPatchPushConstants};
use super::grid::Grid;
use super::overlay::{Overlay, OverlayMesh};
use super::pipelines::{BUILT_IN, Pipelines, Shaders, Variant};
use super::targets::Targets;
use super::tile_textures::TileTextures;
use crate::constants::{SCATTERING_SIDE, TRANSMITTANCE_HEIGHT, TRANSMITTANCE_WIDTH};
use crate::lod::Planner;
use crate::scene::Scene;
use crate::vulkan::{Buffer, Frames, Gpu, Image, ImageDescription, Layout, Memory, Owned, Resource, Usage, sampler};

/// What one frame in flight has to itself, so that it need not wait for the one before.
pub(super) struct Slot {
    pub camera: Buffer,
    pub look: Buffer,
    pub targets: Targets,
    pub overlay: Option<OverlayMesh>,
}

/// What all frames read.
pub(super) struct Shared {
    pub tiles: TileTextures,
    air_tables: [Image; 2],
    font_atlas: Image,
    nearest: Owned<vk::Sampler>,
    linear: Owned<vk::Sampler>,
    anisotropic: Owned<vk::Sampler>,
}

pub(super) struct Renderer {
    /// First, so that dropping it waits for the GPU before anything else goes.
    pub frames: Frames,
    pub gpu: Rc<Gpu>,
    pub slots: Vec<Slot>,
    pub shared: Shared,
    pub layout: Layout,
    pub pipelines: Pipelines,
    pub grid: Grid,
    pub indices: Buffer,
    /// With the height of its floor.
    pub air: Option<(Air, f64)>,
    shaders: Shaders,
    atlas_version: u64,
}

impl Renderer {
    pub fn new(gpu: &Rc<Gpu>, scene: &Scene, planner: &Planner) -> Result<Self> {
        let count = scene.gpu.frames_in_flight as usize;
        let mut frames = Frames::new(gpu, count)?;
        let slot = |index: usize| {
            let uniforms = |name: &str, size| {
                Buffer::new(
                    gpu,
                    &format!("{name} {index}"),
                    size,
                    vk::BufferUsageFlags::UNIFORM_BUFFER,
                    Memory::CpuToGpu,
                )
            };
            let targets = Targets::new(gpu, UVec2::ONE, index)?;
            Ok(Slot {
                camera: uniforms("camera", size_of::<Camera>())?,
                look: uniforms("look", size_of::<Look>())?,
                targets,
                overlay: None,
            })
        };
        let slots: Vec<Slot> = (0..count).map(slot).collect::<Result<_>>()?;
        let (air, grid) = (
            super::look::air(scene, &planner.source.store.manifest),
            Grid { cells: scene.lod.grid, skirts: scene.lod.skirts },
        );
        let shared = Shared {
            tiles: TileTextures::new(gpu, &planner.cache, scene.streaming.uploads_per_frame as usize, count)?,
            air_tables: air_tables(gpu, &mut frames, air)?,
            font_atlas: filled_image(
                gpu,
                &mut frames,
                "font atlas",
                vk::Format::R8G8B8A8_UNORM,
                UVec2::ONE,
                &[&[0; 4]],
            )?,
            nearest: sampler(gpu, "nearest", vk::Filter::NEAREST, 1.0)?,
            linear: sampler(gpu, "linear", vk::Filter::LINEAR, 1.0)?,
            anisotropic: sampler(gpu, "anisotropic", vk::Filter::LINEAR, 8.0)?,
        };
        let layout = Layout::new(gpu, &shared.bindings(&slots[0]), size_of::<TerrainPatchPushConstants>(), count)?;
        let shaders: Shaders = BUILT_IN.iter().map(|&(name, spirv)| (name, spirv.into())).collect();
        let pipelines = Pipelines::new(&layout, &shaders, Variant::new(scene, &planner.shape, air.is_some()))?;
        let indices = index_buffer(gpu, &mut frames, grid)?;
        let renderer = Self {
            frames,
            gpu: gpu.clone(),
            slots,
            shared,
            layout,
            pipelines,
            grid,
            indices,
            air,
            shaders,
            atlas_version: 0,
        };
        renderer.rebind();
        Ok(renderer)
    }

    /// Waits for the GPU only if something on it has to change.
    pub fn configure(&mut self, scene: &Scene, planner: &Planner) -> Result<()> {
        let (air, grid) = (
            super::look::air(scene, &planner.source.store.manifest),
            Grid { cells: scene.lod.grid, skirts: scene.lod.skirts },
        );
        let variant = Variant::new(scene, &planner.shape, air.is_some());
        if (air, grid, variant) == (self.air, self.grid, self.pipelines.variant) {
            return Ok(());
        }
        self.frames.wait_for_all()?;
        if air != self.air {
            (self.shared.air_tables, self.air) = (air_tables(&self.gpu, &mut self.frames, air)?, air);
            self.rebind();
        }
        if grid != self.grid {
            (self.indices, self.grid) = (index_buffer(&self.gpu, &mut self.frames, grid)?, grid);
        }
        if variant != self.pipelines.variant {
            self.pipelines = Pipelines::new(&self.layout, &self.shaders, variant)?;
        }
        Ok(())
    }

    /// Compiles `shaders/` of the checkout that this was built in. On an error the old shaders stay.
    #[cfg(feature = "shader-reload")]
    pub fn reload_shaders(&mut self) -> Result<()> {
        let compiled = super::glsl::compile_all(env!("CARGO_MANIFEST_DIR").as_ref()).map_err(anyhow::Error::msg)?;
        let shaders = compiled.into_iter().map(|(name, spirv)| (name, spirv.into())).collect();
        self.frames.wait_for_all()?;
        (self.pipelines, self.shaders) = (Pipelines::new(&self.layout, &shaders, self.pipelines.variant)?, shaders);
        Ok(())
    }

    /// Brings the font atlas up to date, which is needed only when a glyph is first used.
    pub fn use_atlas(&mut self, overlay: &Overlay) -> Result<()> {
        if overlay.atlas_version != self.atlas_version {
            let (size, texels) = (overlay.atlas.0, bytemuck::cast_slice(&overlay.atlas.1));
            self.shared.font_atlas =
                filled_image(&self.gpu, &mut self.frames, "font atlas", vk::Format::R8G8B8A8_UNORM, size, &[texels])?;
            self.atlas_version = overlay.atlas_version;
            self.rebind();
        }
        Ok(())
    }

    /// The slot must be free.
    pub fn fit_targets(&mut self, slot: usize, size: UVec2) -> Result<()> {
        if self.slots[slot].targets.color.size != size {
            self.slots[slot].targets = Targets::new(&self.gpu, size, slot)?;
            self.layout.write(slot, &self.shared.bindings(&self.slots[slot]));
        }
        Ok(())
    }

    fn rebind(&self) {
        self.slots.iter().enumerate().for_each(|(index, slot)| self.layout.write(index, &self.shared.bindings(slot)));
    }
}

impl Shared {
    /// In the order of `binding` in the shaders.
    fn bindings<'a>(&'a self, slot: &'a Slot) -> [Resource<'a>; 12] {
        [
            Resource::Uniforms(&slot.camera),
            Resource::Uniforms(&slot.look),
            Resource::Table(&self.tiles.pages),
            Resource::Sampled(&self.tiles.heights, &self.nearest),
            Resource::Sampled(&self.tiles.colors, &self.anisotropic),
            Resource::Sampled(&self.air_tables[0], &self.linear),
            Resource::Sampled(&self.air_tables[1], &self.linear),
            Resource::Sampled(&slot.targets.depth, &self.nearest),
            Resource::Storage(&slot.targets.sunlight),
            Resource::Storage(&slot.targets.radiance),
            Resource::Storage(&slot.targets.color),
            Resource::Sampled(&self.font_atlas, &self.linear),
        ]
    }
}

fn air_tables(gpu: &Rc<Gpu>, frames: &mut Frames, air: Option<(Air, f64)>) -> Result<[Image; 2]> {
    let (texels, sizes) = match air {
        Some((air, _)) => (
            Tables::new(air).texels(),
            [UVec2::new(TRANSMITTANCE_WIDTH, TRANSMITTANCE_HEIGHT), UVec2::splat(SCATTERING_SIDE)],
        ),
        None => (std::array::from_fn(|_| vec![Default::default()]), [UVec2::ONE; 2]),
    };
    let ([transmittance, multiple, skylight], format) =
        (texels.each_ref().map(|texels| bytemuck::cast_slice(texels)), vk::Format::R16G16B16A16_SFLOAT);
    Ok([
        filled_image(gpu, frames, "transmittance table", format, sizes[0], &[transmittance])?,
        filled_image(gpu, frames, "scattering tables", format, sizes[1], &[multiple, skylight])?,
    ])
}

fn staged(gpu: &Rc<Gpu>, bytes: &[u8]) -> Result<Buffer> {
    let mut staging = Buffer::new(gpu, "staging", bytes.len(), vk::BufferUsageFlags::TRANSFER_SRC, Memory::CpuToGpu)?;
    staging.bytes().copy_from_slice(bytes);
    Ok(staging)
}

/// Returns with the GPU idle.
fn filled_image(
    gpu: &Rc<Gpu>,
    frames: &mut Frames,
    name: &str,
    format: vk::Format,
    size: UVec2,
    layers: &[&[u8]],
) -> Result<Image> {
    let usage = vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST;
    let image = Image::new(
        gpu,
        name,
        ImageDescription { format, size, layers: (layers.len() > 1).then_some(layers.len() as u32), usage },
    )?;
    let (staging, commands) = (staged(gpu, &layers.concat())?, frames.begin(false)?);
    commands.transition([(&image, Usage::Nothing, Usage::CopyTarget)]);
    (0..layers.len()).for_each(|layer| commands.copy_to_layer(&staging, layer * layers[0].len(), &image, layer as u32));
    commands.transition([(&image, Usage::CopyTarget, Usage::ShaderRead)]);
    frames.submit(commands, None, None)?;
    frames.wait_for_all()?;
    Ok(image)
}

fn index_buffer(gpu: &Rc<Gpu>, frames: &mut Frames, grid: Grid) -> Result<Buffer> {
    let staging = staged(gpu, bytemuck::cast_slice(&grid.indices()))?;
    let indices = Buffer::new(
        gpu,
        "patch grid",
        staging.size,
        vk::BufferUsageFlags::INDEX_BUFFER | vk::BufferUsageFlags::TRANSFER_DST,
        Memory::GpuOnly,
    )?;
    let commands = frames.begin(false)?;
    commands.copy_to_buffer(&staging, 0, &indices);
    commands.buffer_barrier(Usage::CopyTarget, Usage::ShaderRead);
    frames.submit(commands, None, None)?;
    frames.wait_for_all()?;
    Ok(indices)
}
