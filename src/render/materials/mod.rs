//! The textures of a scene's materials, on the GPU. `shaders/shade/textures.glsl` reads them.

pub mod pictures;

use anyhow::Result;
use ash::vk::Format;

use self::pictures::Stack;
use super::frame::Samplers;
use crate::constants::{MATERIAL_COLORS_BINDING, MATERIAL_MASKS_BINDING, MATERIAL_NORMALS_BINDING};
use crate::scene::MaterialSettings;
use crate::vulkan::{Binding, Frames, Image, ImageDescription, Resource, Usage};

/// Where a material's pictures lie. Its colour is in the layer of its own index.
pub struct Layout {
    /// Of its colour, before that was fitted into the array.
    pub width_per_height: f64,
    pub normal_layer: Option<usize>,
    pub mask_layer: Option<usize>,
}

pub struct MaterialTextures {
    pub layouts: Vec<Layout>,
    colors: Image,
    normals: Image,
    masks: Image,
}

impl MaterialTextures {
    /// `masks` has one for each material that names a mask, and then those of the scatters.
    pub fn new(frames: &mut Frames, materials: &[MaterialSettings], masks: &[image::GrayImage]) -> Result<Self> {
        let colors = pictures::textures(materials.iter().map(|material| &material.color).collect())?;
        let normals = pictures::textures(materials.iter().filter_map(|material| material.normal.as_ref()).collect())?;
        let masks = pictures::masks(masks);

        let mut normal_layers = 0..;
        let mut mask_layers = 0..;
        let mut layouts = Vec::new();
        for (material, size) in materials.iter().zip(&colors.own_sizes) {
            layouts.push(Layout {
                width_per_height: f64::from(size.x) / f64::from(size.y),
                normal_layer: material.normal.as_ref().and_then(|_| normal_layers.next()),
                mask_layer: material.mask.as_ref().and_then(|_| mask_layers.next()),
            });
        }
        Ok(Self {
            layouts,
            colors: upload(frames, "material colors", Format::R8G8B8A8_SRGB, &colors)?,
            normals: upload(frames, "material normals", Format::R8G8B8A8_UNORM, &normals)?,
            masks: upload(frames, "material masks", Format::R8_UNORM, &masks)?,
        })
    }

    pub fn bindings<'a>(&'a self, samplers: &'a Samplers) -> [Binding<'a>; 3] {
        [
            (MATERIAL_COLORS_BINDING, Resource::Sampled(&self.colors, &samplers.tiling)),
            (MATERIAL_NORMALS_BINDING, Resource::Sampled(&self.normals, &samplers.tiling)),
            (MATERIAL_MASKS_BINDING, Resource::Sampled(&self.masks, &samplers.mipmapped)),
        ]
    }
}

/// An empty stack gets one texel, which fills the binding and is never read.
pub fn upload(frames: &mut Frames, name: &str, format: Format, stack: &Stack) -> Result<Image> {
    let layers = stack.own_sizes.len() as u32;
    let usages = &[Usage::CopyTarget, Usage::ShaderRead];
    let description = ImageDescription::array(format, stack.size, layers.max(1), usages);
    let texels = if layers == 0 { &[0; 4][..] } else { &stack.texels };
    frames.filled_image(name, ImageDescription { has_mips: true, ..description }, texels)
}
