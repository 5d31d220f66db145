//! A small volume of value noise that tiles. One lookup in it costs a sixth of the arithmetic that it stands for.

use anyhow::Result;
use ash::vk::Format;
use glam::{IVec3, UVec2, Vec3, Vec4};

use crate::constants::{NOISE_CUBES, NOISE_RANGE};
use crate::vulkan::{Frames, Image, ImageDescription, Usage};

/// With more, the volume would not fit a GPU's nearest cache.
const TEXELS_A_CUBE: u32 = 2;
const SIDE: u32 = NOISE_CUBES * TEXELS_A_CUBE;

/// A texel is the gradient and then the value, from minus `NOISE_RANGE` to plus that. `common/pattern.glsl` reads them.
pub fn noise_volume(frames: &mut Frames) -> Result<Image> {
    let mut random = blake3::Hasher::new().finalize_xof();
    let mut corners = vec![0; NOISE_CUBES.pow(3) as usize];
    random.fill(&mut corners);

    let mut texels = Vec::new();
    for index in 0..SIDE.pow(3) {
        let texel = glam::UVec3::new(index % SIDE, index / SIDE % SIDE, index / SIDE / SIDE);
        let noise = noise_at(&corners, (texel.as_vec3() + 0.5) / TEXELS_A_CUBE as f32);
        texels.extend((noise / NOISE_RANGE as f32).to_array().map(|share| (127.5 + 127.5 * share).round() as u8));
    }
    let usages = &[Usage::CopyTarget, Usage::ShaderRead];
    let flat = ImageDescription::plain(Format::R8G8B8A8_UNORM, UVec2::splat(SIDE), usages);
    frames.filled_image("noise", ImageDescription { depth: Some(SIDE), ..flat }, &texels)
}

/// Blends the eight corners round a point with smoothstep.
fn noise_at(corners: &[u8], point: Vec3) -> Vec4 {
    let within = point.fract();
    let blend = within * within * (3.0 - 2.0 * within);
    let blend_rate = 6.0 * within * (1.0 - within);
    let mut sum = Vec4::ZERO;
    for corner in 0..8 {
        let step = IVec3::new(corner & 1, corner >> 1 & 1, corner >> 2);
        let at = (point.as_ivec3() + step).as_uvec3() % NOISE_CUBES;
        let value = f32::from(corners[(at.x + NOISE_CUBES * (at.y + NOISE_CUBES * at.z)) as usize]) / 127.5 - 1.0;
        let weights = Vec3::select(step.cmpeq(IVec3::ONE), blend, 1.0 - blend);
        let weight = weights.element_product();
        let gradient = (2 * step - 1).as_vec3() * blend_rate * weight / weights;
        sum += value * gradient.extend(weight);
    }
    sum
}
