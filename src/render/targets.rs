//! The images that one frame in flight draws into, and reading them back.

use std::rc::Rc;

use anyhow::Result;
use ash::vk::{self, ImageUsageFlags as Use};
use glam::{DVec2, UVec2};

use super::depth_band::DepthBand;
use crate::geo::Lens;
use crate::vulkan::{Buffer, Gpu, Image, ImageDescription, Memory, Usage};

/// Shaders encode sRGB themselves, because compute cannot write an sRGB format.
pub const COLOR_FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;

pub struct Targets {
    pub depth: Image,
    pub sunlight: Image,
    pub radiance: Image,
    pub color: Image,
    /// What the last frame left in `depth`.
    pub last_depth: Option<(DepthBand, Usage)>,
}

impl Targets {
    pub fn new(gpu: &Rc<Gpu>, size: UVec2, slot: usize) -> Result<Self> {
        let image = |name: &str, format, usage| {
            Image::new(gpu, &format!("{name} {slot}"), ImageDescription { format, size, layers: None, usage })
        };
        Ok(Self {
            depth: image(
                "depth",
                vk::Format::D32_SFLOAT,
                Use::DEPTH_STENCIL_ATTACHMENT | Use::SAMPLED | Use::TRANSFER_SRC,
            )?,
            sunlight: image("sunlight", vk::Format::R32_SFLOAT, Use::STORAGE)?,
            radiance: image("radiance", vk::Format::R16G16B16A16_SFLOAT, Use::STORAGE)?,
            color: image("color", COLOR_FORMAT, Use::STORAGE | Use::COLOR_ATTACHMENT | Use::TRANSFER_SRC)?,
            last_depth: None,
        })
    }
}

/// A frame on the CPU, top row first.
pub struct Picture {
    pub size: UVec2,
    pub rgba: Vec<[u8; 4]>,
    /// Along the ray through each pixel's centre; infinite for the sky.
    pub distance_m: Vec<f32>,
}

pub struct Readback {
    pub color: Buffer,
    pub depth: Buffer,
}

impl Readback {
    pub fn new(gpu: &Rc<Gpu>, size: UVec2) -> Result<Self> {
        let buffer = |name| {
            Buffer::new(
                gpu,
                name,
                size.element_product() as usize * 4,
                vk::BufferUsageFlags::TRANSFER_DST,
                Memory::GpuToCpu,
            )
        };
        Ok(Self { color: buffer("color readback")?, depth: buffer("depth readback")? })
    }

    /// Call once the frame that filled it has finished.
    pub fn into_picture(mut self, lens: &Lens, band: DepthBand) -> Picture {
        let size = lens.size_px;
        let distance_m = self.depth.bytes().as_chunks().0.iter().zip(0..).map(|(&depth, at)| {
            let off_axis =
                (DVec2::new(f64::from(at % size.x), f64::from(at / size.x)) + 0.5 - lens.principal_px) / lens.focal_px;
            (band.metres(f32::from_ne_bytes(depth)) * off_axis.extend(1.0).length()) as f32
        });
        Picture { size, distance_m: distance_m.collect(), rgba: self.color.bytes().as_chunks().0.to_vec() }
    }
}
