//! The scene's `[shader]` on the GPU. `user_glsl.rs` declares the same to the shaders.

use anyhow::Result;
use ash::vk::Format;

use super::frame::Samplers;
use super::materials::pictures;
use crate::constants::{FIRST_USER_TEXTURE_BINDING, MAX_PARAMS, MAX_USER_TEXTURES, PARAMS_BINDING};
use crate::formats::read_texture;
use crate::scene::ShaderSettings;
use crate::vulkan::{Binding, Frames, HostBuffer, Image, ImageDescription, Resource, Usage};

/// Larger pictures are scaled down to this, which every GPU can hold.
const LARGEST_SIDE: u32 = 4096;
const BINDING_COUNT: usize = 1 + MAX_USER_TEXTURES as usize;

type ParamSlot = [f32; 4];

pub struct UserInputs {
    /// By turn.
    params: Vec<HostBuffer>,
    textures: Vec<Image>,
}

impl UserInputs {
    pub fn new(frames: &mut Frames, shader: &ShaderSettings) -> Result<Self> {
        let mut textures = Vec::new();
        for (name, file) in &shader.textures {
            // Its v then runs up the picture, as the ground's runs north.
            let picture = read_texture(file)?.flipv().into_rgba8();
            let stack = pictures::stack(&[picture], LARGEST_SIDE);
            let usages = &[Usage::CopyTarget, Usage::ShaderRead];
            let description = ImageDescription::plain(Format::R8G8B8A8_UNORM, stack.size, usages);
            let description = ImageDescription { has_mips: true, ..description };
            textures.push(frames.filled_image(&format!("texture {name}"), description, &stack.texels)?);
        }
        let size_bytes = MAX_PARAMS as usize * size_of::<ParamSlot>();
        let block = |turn| HostBuffer::for_shaders(frames.gpu(), &format!("params {turn}"), size_bytes);
        Ok(Self { params: (0..frames.count()).map(block).collect::<Result<_>>()?, textures })
    }

    pub fn prepare(&mut self, turn: usize, shader: &ShaderSettings) -> Result<()> {
        for (index, param) in shader.params.values().enumerate() {
            let slot: ParamSlot = std::array::from_fn(|lane| param.numbers().get(lane).map_or(0.0, |&own| own as f32));
            self.params[turn].write(index * size_of::<ParamSlot>(), &slot)?;
        }
        Ok(())
    }

    /// The parameters are repeated in place of the textures that the scene lacks, which no shader declares.
    pub fn bindings<'a>(&'a self, turn: usize, samplers: &'a Samplers) -> [Binding<'a>; BINDING_COUNT] {
        let mut bindings = [(PARAMS_BINDING, Resource::Uniforms(&self.params[turn])); BINDING_COUNT];
        for (index, texture) in self.textures.iter().enumerate() {
            let number = FIRST_USER_TEXTURE_BINDING + index as u32;
            bindings[1 + index] = (number, Resource::Sampled(texture, &samplers.tiling));
        }
        bindings
    }
}
