//! Reads materials' pictures, brings them to one size, and makes their mip levels.

use std::path::PathBuf;

use anyhow::Result;
use glam::UVec2;
use image::imageops::FilterType;
use image::{GrayImage, ImageBuffer, Pixel, imageops};
use rayon::prelude::*;

use crate::formats::{LARGEST_MASK_SIDE, read_texture};

/// Larger pictures are scaled down to this.
const LARGEST_TEXTURE_SIDE: u32 = 2048;

/// The layers of an array, each followed by its mip levels.
pub struct Stack {
    pub size: UVec2,
    pub texels: Vec<u8>,
    /// Of each picture in its file.
    pub own_sizes: Vec<UVec2>,
}

/// Four bytes a texel.
pub fn textures(paths: Vec<&PathBuf>) -> Result<Stack> {
    let read_rgba = |path: &PathBuf| Ok(read_texture(path)?.into_rgba8());
    Ok(stack(&paths.into_par_iter().map(read_rgba).collect::<Result<Vec<_>>>()?, LARGEST_TEXTURE_SIDE))
}

/// One byte a texel.
pub fn masks(masks: &[GrayImage]) -> Stack {
    stack(masks, LARGEST_MASK_SIDE)
}

pub fn stack<P>(pictures: &[ImageBuffer<P, Vec<u8>>], largest_side: u32) -> Stack
where
    P: Pixel<Subpixel = u8> + Sync + 'static,
{
    let own_sizes: Vec<UVec2> = pictures.iter().map(|picture| picture.dimensions().into()).collect();
    let size = own_sizes.iter().copied().fold(UVec2::ONE, UVec2::max).min(UVec2::splat(largest_side));
    let layers: Vec<Vec<u8>> = pictures.into_par_iter().map(|picture| with_mips(picture, size)).collect();
    Stack { size, texels: layers.concat(), own_sizes }
}

fn with_mips<P: Pixel<Subpixel = u8> + 'static>(picture: &ImageBuffer<P, Vec<u8>>, mut size: UVec2) -> Vec<u8> {
    let mut mip = imageops::resize(picture, size.x, size.y, FilterType::Triangle);
    let mut texels = mip.to_vec();
    while size != UVec2::ONE {
        size = (size / 2).max(UVec2::ONE);
        mip = imageops::thumbnail(&mip, size.x, size.y);
        texels.extend_from_slice(&mip);
    }
    texels
}
