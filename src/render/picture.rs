//! Frames that are read back to the CPU.

use std::rc::Rc;

use anyhow::Result;
use egui::Color32;
use glam::UVec2;
use rayon::prelude::*;

use super::depth_band::DepthBand;
use crate::geo::Lens;
use crate::vulkan::{Gpu, HostBuffer};

/// Waking a thread for fewer costs more than it saves.
const LEAST_PIXELS_A_THREAD: usize = 16384;

/// A frame on the CPU, top row first. What was not asked for is empty.
#[derive(Default)]
pub struct Picture {
    pub size: UVec2,
    /// sRGB, premultiplied by alpha.
    pub rgba: Vec<[u8; 4]>,
    /// Along the ray through each pixel's centre; infinite for the sky.
    pub distance_m: Vec<f32>,
    /// East, north and up; NaN for the sky.
    pub normal: Vec<[f32; 3]>,
    pub label: Vec<u16>,
    /// I/F at each pixel's centre.
    pub radiance: Vec<[f32; 3]>,
    /// The same over the whole pixel.
    pub mean_radiance: Vec<[f32; 3]>,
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
    /// Whether `color` gets the radiance in place of the picture.
    pub(super) holds_radiance: bool,
    pub(super) depth: Option<HostBuffer>,
    pub(super) truth: Option<HostBuffer>,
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
            holds_radiance: false,
            truth: None,
            drawn_with: None,
        })
    }

    pub fn of_radiance(gpu: &Rc<Gpu>, size: UVec2) -> Result<Self> {
        let size_bytes = size.element_product() as usize * size_of::<[half::f16; 4]>();
        let color = HostBuffer::for_copies(gpu, "radiance readback", size_bytes)?;
        let distances = Distances::None;
        Ok(Self { size_px: size, distances, color, holds_radiance: true, depth: None, truth: None, drawn_with: None })
    }

    /// Whether frames give it their normals and labels too.
    pub fn set_truth(&mut self, gpu: &Rc<Gpu>, is_wanted: bool) -> Result<()> {
        if is_wanted != self.truth.is_some() {
            let size_bytes = self.size_px.element_product() as usize * size_of::<[f32; 4]>();
            self.truth = is_wanted.then(|| HostBuffer::for_copies(gpu, "truth readback", size_bytes)).transpose()?;
        }
        Ok(())
    }

    /// For one that was made by [`Readback::of_radiance`]. It waits for the frame.
    pub fn radiance(&mut self) -> Result<Vec<[f32; 3]>> {
        let pixels: &[[half::f16; 4]] = bytemuck::cast_slice(self.color.bytes()?);
        let widened = |&[red, green, blue, _]: &[half::f16; 4]| [red, green, blue].map(f32::from);
        Ok(pixels.par_iter().with_min_len(LEAST_PIXELS_A_THREAD).map(widened).collect())
    }

    /// Waits for the frame. Both are empty unless [`Readback::set_truth`] asked for them.
    pub fn normals_and_labels(&mut self) -> Result<(Vec<[f32; 3]>, Vec<u16>)> {
        let Some(truth) = &mut self.truth else { return Ok(Default::default()) };
        let pixels: &[[f32; 4]] = bytemuck::cast_slice(truth.bytes()?);
        let parted = |&[east, north, up, label]: &[f32; 4]| {
            let normal = if [east, north, up] == [0.0; 3] { [f32::NAN; 3] } else { [east, north, up] };
            (normal, label as u16)
        };
        Ok(pixels.par_iter().with_min_len(LEAST_PIXELS_A_THREAD).map(parted).unzip())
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
        let mut distance_m = vec![0.0; self.depth.as_ref().map_or(0, |depth| depth.size_bytes() / 4)];
        self.write_distances_m(distance_m.par_chunks_mut(self.size_px.x as usize))?;
        Ok(Picture { size: self.size_px, distance_m, rgba: self.rgba()?.to_vec(), ..Picture::default() })
    }

    /// Waits for the frame, and fills `rows` with its distances. A readback with no distances leaves them as they are.
    pub fn write_distances_m<'a>(&mut self, rows: impl IndexedParallelIterator<Item = &'a mut [f32]>) -> Result<()> {
        let Some(depth) = &mut self.depth else { return Ok(()) };
        let (lens, band) = self.drawn_with.expect("a frame has been drawn into it");
        let width = lens.size_px.x as usize;
        let tangent = |pixel: usize, principal_px: f64| (pixel as f64 + 0.5 - principal_px) / lens.focal_px;
        let across: Vec<f64> = (0..width).map(|column| tangent(column, lens.principal_px.x).powi(2)).collect();
        let depths: &[[u8; 4]] = depth.bytes()?.as_chunks().0;
        let rows = rows.zip(depths.par_chunks(width)).enumerate();
        rows.with_min_len(LEAST_PIXELS_A_THREAD.div_ceil(width)).for_each(|(row, (distances_m, depths))| {
            let down = tangent(row, lens.principal_px.y).powi(2);
            for ((distance_m, &depth), across) in distances_m.iter_mut().zip(depths).zip(&across) {
                *distance_m = (band.metres(f32::from_ne_bytes(depth)) * (across + down + 1.0).sqrt()) as f32;
            }
        });
        Ok(())
    }
}
