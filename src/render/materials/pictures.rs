//! Reads materials' pictures, brings them to one size, and makes their mip levels.

use std::path::{Path, PathBuf};

use anyhow::Result;
use glam::UVec2;
use image::imageops::{self, FilterType};
use image::{DynamicImage, GrayImage, ImageBuffer, ImageReader, Pixel};
use rayon::prelude::*;

use crate::error::{ReadingFile, refuse};
use crate::scene::{Channel, Mask, has_extension};

/// Larger pictures are scaled down to these.
const LARGEST_TEXTURE_SIDE: u32 = 2048;
const LARGEST_MASK_SIDE: u32 = 4096;
/// Larger ones are refused.
const LARGEST_READ_SIDE: u32 = 8193;

/// The layers of an array, each followed by its mip levels.
pub struct Stack {
    pub size: UVec2,
    pub texels: Vec<u8>,
    /// Of each picture in its file.
    pub own_sizes: Vec<UVec2>,
}

/// Four bytes a texel.
pub fn textures(paths: Vec<&PathBuf>) -> Result<Stack> {
    let read_rgba = |path: &PathBuf| Ok(read(path)?.into_rgba8());
    Ok(stack(paths.into_par_iter().map(read_rgba).collect::<Result<_>>()?, LARGEST_TEXTURE_SIDE))
}

/// One byte a texel.
pub fn masks(masks: Vec<&Mask>) -> Result<Stack> {
    Ok(stack(masks.into_par_iter().map(read_mask).collect::<Result<_>>()?, LARGEST_MASK_SIDE))
}

fn read(path: &Path) -> Result<DynamicImage> {
    if !has_extension(path, &["png", "jpg", "jpeg"]) {
        refuse!("{} is a material's picture, so it must be a PNG or a JPEG; convert it", path.display());
    }
    if !path.metadata().reading(path)?.is_file() {
        refuse!("{} is not a file", path.display());
    }
    crate::output::protect(path)?;
    let open = || ImageReader::open(path).and_then(ImageReader::with_guessed_format).reading(path);
    let (columns, rows) = open()?.into_dimensions().reading(path)?;
    if columns.max(rows) > LARGEST_READ_SIDE {
        refuse!("{} is {columns} x {rows}; scale it to at most {LARGEST_READ_SIDE} a side", path.display());
    }
    let mut reader = open()?;
    reader.no_limits();
    reader.decode().reading(path)
}

fn read_mask(mask: &Mask) -> Result<GrayImage> {
    let path = mask.source();
    let picture = read(path)?;
    let has_alpha = picture.color().has_alpha();
    let rgba = picture.into_rgba8();
    let is_grey = || rgba.pixels().all(|pixel| pixel[0] == pixel[1] && pixel[1] == pixel[2]);
    let is_opaque = || rgba.pixels().all(|pixel| pixel[3] == u8::MAX);
    let channel = match mask.channel() {
        Some(Channel::A) if !has_alpha => refuse!("{} has no alpha; give its mask another channel", path.display()),
        Some(channel) => channel,
        None if is_grey() && is_opaque() => Channel::R,
        None => {
            refuse!("{} has several channels; write mask = {{ source = \"...\", channel = \"r\" }}", path.display())
        }
    };
    let codes = rgba.pixels().map(|pixel| pixel[channel as usize]).collect();
    Ok(GrayImage::from_vec(rgba.width(), rgba.height(), codes).expect("there is a code for each pixel"))
}

fn stack<P>(pictures: Vec<ImageBuffer<P, Vec<u8>>>, largest_side: u32) -> Stack
where
    P: Pixel<Subpixel = u8> + Send + 'static,
{
    let own_sizes: Vec<UVec2> = pictures.iter().map(|picture| picture.dimensions().into()).collect();
    let size = own_sizes.iter().copied().fold(UVec2::ONE, UVec2::max).min(UVec2::splat(largest_side));
    let layers: Vec<Vec<u8>> = pictures.into_par_iter().map(|picture| with_mips(&picture, size)).collect();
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
