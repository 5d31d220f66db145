//! Frames that are read back to the CPU.

use std::rc::Rc;

use anyhow::Result;
use glam::{DVec2, UVec2};

use super::depth_band::DepthBand;
use crate::geo::Lens;
use crate::vulkan::{Gpu, HostBuffer};

/// A frame on the CPU, top row first.
pub struct Picture {
    pub size: UVec2,
    pub rgba: Vec<[u8; 4]>,
    /// Along the ray through each pixel's centre; infinite for the sky.
    pub distance_m: Vec<f32>,
}

/// Where one frame goes on its way to a [`Picture`].
pub struct Readback {
    pub(super) color: HostBuffer,
    pub(super) depth: HostBuffer,
    /// What turns the depths into metres, once a frame has been recorded.
    pub(super) drawn_with: Option<(Lens, DepthBand)>,
}

impl Readback {
    pub fn new(gpu: &Rc<Gpu>, size: UVec2) -> Result<Self> {
        let size_bytes = size.element_product() as usize * 4;
        Ok(Self {
            color: HostBuffer::for_copies(gpu, "color readback", size_bytes)?,
            depth: HostBuffer::for_copies(gpu, "depth readback", size_bytes)?,
            drawn_with: None,
        })
    }

    /// Waits for the frame that was drawn into it.
    pub fn picture(&mut self) -> Result<Picture> {
        let (lens, band) = self.drawn_with.expect("a frame has been drawn into it");
        let size = lens.size_px;
        let mut distance_m = Vec::with_capacity(size.element_product() as usize);
        for (index, &depth) in (0..).zip(self.depth.bytes()?.as_chunks().0) {
            let centre_px = DVec2::new(f64::from(index % size.x), f64::from(index / size.x)) + 0.5;
            let ray = ((centre_px - lens.principal_px) / lens.focal_px).extend(1.0);
            distance_m.push((band.metres(f32::from_ne_bytes(depth)) * ray.length()) as f32);
        }
        Ok(Picture { size, distance_m, rgba: self.color.bytes()?.as_chunks().0.to_vec() })
    }
}
