//! Frames that are read back to the CPU.

use std::rc::Rc;

use anyhow::Result;
use egui::Color32;
use glam::{DVec2, UVec2};
use rayon::prelude::*;

use super::depth_band::DepthBand;
use crate::geo::Lens;
use crate::vulkan::{Gpu, HostBuffer};

/// Waking a thread for fewer costs more than it saves.
const LEAST_PIXELS_A_THREAD: usize = 16384;

/// A frame on the CPU, top row first.
pub struct Picture {
    pub size: UVec2,
    /// sRGB, premultiplied by alpha.
    pub rgba: Vec<[u8; 4]>,
    /// Along the ray through each pixel's centre; infinite for the sky.
    pub distance_m: Vec<f32>,
}

impl Picture {
    /// Without `with_distances`, it has no room for any.
    pub fn blank(size: UVec2, with_distances: bool) -> Self {
        let pixel_count = size.element_product() as usize;
        let distance_count = if with_distances { pixel_count } else { 0 };
        Self { size, rgba: vec![[0; 4]; pixel_count], distance_m: vec![0.0; distance_count] }
    }
}

/// One of a picture's pixels, with its colour as it would be if it were opaque.
#[inline]
pub fn unmultiplied(pixel: [u8; 4]) -> [u8; 4] {
    match pixel {
        [_, _, _, u8::MAX] => pixel,
        [red, green, blue, alpha] => Color32::from_rgba_premultiplied(red, green, blue, alpha).to_srgba_unmultiplied(),
    }
}

/// Which distances a picture is read back with. Water and the base are never among them.
#[derive(Clone, Copy, PartialEq)]
pub enum Distances {
    None,
    OfTerrain,
    /// With what stands on it.
    OfAll,
}

/// Where one frame goes on its way to a [`Picture`].
pub struct Readback {
    size_px: UVec2,
    pub(super) distances: Distances,
    pub(super) color: HostBuffer,
    pub(super) depth: Option<HostBuffer>,
    /// What turns the depths into metres, once a frame has been recorded.
    pub(super) drawn_with: Option<(Lens, DepthBand)>,
}

impl Readback {
    pub fn new(gpu: &Rc<Gpu>, size: UVec2, distances: Distances) -> Result<Self> {
        let with_distances = distances != Distances::None;
        let size_bytes = size.element_product() as usize * 4;
        Ok(Self {
            size_px: size,
            distances,
            color: HostBuffer::for_copies(gpu, "color readback", size_bytes)?,
            depth: with_distances.then(|| HostBuffer::for_copies(gpu, "depth readback", size_bytes)).transpose()?,
            drawn_with: None,
        })
    }

    pub fn size_px(&self) -> UVec2 {
        self.size_px
    }

    /// Waits for the frame that was drawn into it, and lends its colours without a copy.
    pub fn rgba(&mut self) -> Result<&[[u8; 4]]> {
        Ok(self.color.bytes()?.as_chunks().0)
    }

    /// Waits for the frame that was drawn into it.
    pub fn picture(&mut self) -> Result<Picture> {
        Ok(Picture { size: self.size_px, distance_m: self.distances_m()?, rgba: self.rgba()?.to_vec() })
    }

    /// Likewise. There are none if it has no room for them.
    pub fn distances_m(&mut self) -> Result<Vec<f32>> {
        let (lens, band) = self.drawn_with.expect("a frame has been drawn into it");
        self.depth.as_mut().map_or(Ok(Vec::new()), |depth| Ok(distances_m(depth.bytes()?, &lens, band)))
    }
}

fn distances_m(depths: &[u8], lens: &Lens, band: DepthBand) -> Vec<f32> {
    let width = lens.size_px.x as usize;
    let depths: &[[u8; 4]] = depths.as_chunks().0;
    let mut distances_m = vec![0.0; depths.len()];
    let rows = distances_m.par_chunks_mut(width).zip(depths.par_chunks(width)).enumerate();
    rows.with_min_len(LEAST_PIXELS_A_THREAD.div_ceil(width)).for_each(|(row, (distances_m, depths))| {
        for (column, (distance_m, &depth)) in distances_m.iter_mut().zip(depths).enumerate() {
            let centre_px = DVec2::new(column as f64, row as f64) + 0.5;
            let ray = ((centre_px - lens.principal_px) / lens.focal_px).extend(1.0);
            *distance_m = (band.metres(f32::from_ne_bytes(depth)) * ray.length()) as f32;
        }
    });
    distances_m
}
