//! What every pass is given: to be made, and then for each frame.

use std::rc::Rc;

use anyhow::Result;
use glam::{UVec2, UVec3};

use super::depth_band::DepthBand;
use super::light_cache::LightCache;
use super::meshes::MeshInputs;
use super::shaders::Shaders;
use super::variant::Variant;
use crate::constants::{WORKGROUP_HEIGHT, WORKGROUP_WIDTH};
use crate::plan::{FramePlan, Terrain};
use crate::render::RenderSettings;
use crate::scene::PassPlace;
use crate::vulkan::{Binding, Commands, Compiler, ComputePipeline, Frames, Gpu, Sampler, Shader};

/// A list of unknown length gets a workgroup for so many pixels of the frame, within a range.
const PIXELS_PER_LIST_WORKGROUP: u32 = 1000;
const LIST_WORKGROUPS: std::ops::RangeInclusive<u32> = 128..=2048;

/// What a pass is made from.
pub struct Setup<'a> {
    pub frames: &'a mut Frames,
    pub compiler: Compiler,
    pub shaders: &'a Shaders,
    pub variant: Variant,
}

impl Setup<'_> {
    pub fn shader(&self, name: &str) -> Shader {
        self.shaders.get(name, &self.variant)
    }

    pub fn compute<Push>(&mut self, name: &str) -> Result<ComputePipeline<Push>> {
        self.compiler.compute(self.shader(name))
    }

    /// Whether the resolve veils each pixel itself, which spares a pass over the frame. It cannot where the veiled radiance
    /// is read, or where the user has a shader of their own for either step.
    pub fn veils_in_resolve(&self) -> bool {
        let is_read =
            self.variant.is_physical || self.shaders.passes.iter().any(|pass| pass.after == PassPlace::Atmosphere);
        let is_changed = self.is_changed("atmosphere/atmosphere.comp") || self.is_changed("resolve/resolve.comp");
        self.variant.has_air && !is_read && !is_changed
    }

    /// Whether the user has replaced this built-in shader.
    pub fn is_changed(&self, file: &str) -> bool {
        self.shaders.changed_files.contains_key(file)
    }
}

pub struct Samplers {
    pub nearest: Sampler,
    pub linear: Sampler,
    pub anisotropic: Sampler,
    pub mipmapped: Sampler,
    pub tiling: Sampler,
}

impl Samplers {
    pub fn new(gpu: &Rc<Gpu>) -> Result<Self> {
        Ok(Self {
            nearest: Sampler::nearest(gpu)?,
            linear: Sampler::linear(gpu)?,
            anisotropic: Sampler::anisotropic(gpu)?,
            mipmapped: Sampler::mipmapped(gpu, false)?,
            tiling: Sampler::mipmapped(gpu, true)?,
        })
    }
}

/// The frame that is being recorded.
pub struct Frame<'a> {
    pub plan: &'a FramePlan,
    /// Frames that draw one plan have one number.
    pub plan_number: u64,
    pub terrain: &'a Terrain,
    pub settings: &'a RenderSettings,
    /// Whether its lens is moved for antialiasing. If not, it stands alone and leaves no history.
    pub is_jittered: bool,
    pub shows_stars: bool,
    /// Which of the frames in flight it is.
    pub turn: usize,
    pub band: DepthBand,
    pub samplers: &'a Samplers,
    pub meshes: &'a MeshInputs,
    pub light: &'a LightCache,
    /// What any shader may read: the camera, the look, the tiles and the air's tables.
    pub shared: &'a [Binding<'a>],
}

impl Frame<'_> {
    pub fn size(&self) -> UVec2 {
        self.plan.view.lens.size_px
    }

    /// Runs a shader that includes `common/pixel.glsl`, with its `own` bindings beside the shared ones.
    pub fn for_each_pixel(&self, commands: &mut Commands, pipeline: &ComputePipeline, own: &[Binding]) {
        self.for_each_texel(commands, pipeline, own, self.size());
    }

    /// The same for an image of another size.
    pub fn for_each_texel(&self, commands: &mut Commands, pipeline: &ComputePipeline, own: &[Binding], size: UVec2) {
        commands.compute(pipeline, &[self.shared, own]).dispatch(&(), workgroups_over(size));
    }

    /// Runs a shader whose workgroups share a list among themselves, however many they are.
    pub fn for_each_in_list(&self, commands: &mut Commands, pipeline: &ComputePipeline, own: &[Binding]) {
        let by_size = self.size().element_product() / PIXELS_PER_LIST_WORKGROUP;
        let count = by_size.clamp(*LIST_WORKGROUPS.start(), *LIST_WORKGROUPS.end());
        commands.compute(pipeline, &[self.shared, own]).dispatch(&(), UVec3::new(count, 1, 1));
    }

    /// As [`Frame::for_each_pixel`], with push constants.
    pub fn for_each_pixel_with<Push: bytemuck::Pod>(
        &self,
        commands: &mut Commands,
        pipeline: &ComputePipeline<Push>,
        own: &[Binding],
        constants: &Push,
    ) {
        commands.compute(pipeline, &[self.shared, own]).dispatch(constants, workgroups_over(self.size()));
    }
}

pub fn workgroups_over(size: UVec2) -> UVec3 {
    UVec3::new(size.x.div_ceil(WORKGROUP_WIDTH), size.y.div_ceil(WORKGROUP_HEIGHT), 1)
}
