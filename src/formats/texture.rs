//! The pictures of materials and of users' shaders: tiling textures, and masks.

use std::path::Path;

use anyhow::Result;
use image::{DynamicImage, GrayImage, ImageReader};

use crate::scene::{Channel, Mask};
use crate::support::{ReadingFile, has_extension, refuse};

/// Larger pictures are refused.
pub const LARGEST_READ_SIDE: u32 = 8193;

/// Larger masks are scaled down to this.
pub const LARGEST_MASK_SIDE: u32 = 4096;

pub fn read_texture(path: &Path) -> Result<DynamicImage> {
    if !has_extension(path, &["png", "jpg", "jpeg"]) {
        refuse!("{} is a texture, so it must be a PNG or a JPEG; convert it", path.display());
    }
    if !path.metadata().reading(path)?.is_file() {
        refuse!("{} is not a file", path.display());
    }
    crate::support::protect(path)?;
    let open = || ImageReader::open(path).and_then(ImageReader::with_guessed_format).reading(path);
    let (columns, rows) = open()?.into_dimensions().reading(path)?;
    if columns.max(rows) > LARGEST_READ_SIDE {
        refuse!("{} is {columns} x {rows}; scale it to at most {LARGEST_READ_SIDE} a side", path.display());
    }
    let mut reader = open()?;
    reader.no_limits();
    reader.decode().reading(path)
}

pub fn read_mask(mask: &Mask) -> Result<GrayImage> {
    let path = mask.source();
    let picture = read_texture(path)?;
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
