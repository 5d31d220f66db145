//! Plain PNG and JPEG files, decoded whole.

use std::io::BufReader;

use anyhow::Result;
use glam::UVec2;
use image::{DynamicImage, ImageBuffer, ImageDecoder, ImageReader, Pixel};

use super::files::Input;
use crate::error::{ReadingFile, refuse};
use crate::import::raster::{Raster, Values, check_size};

/// A little over 16385 x 16385. GDAL reads larger pictures piece by piece, once they have a world file.
pub const MAX_PIXELS: u64 = 270_000_000;
/// No deflate or JPEG stream unpacks to more than this many times its size, at one bit a pixel.
pub const MAX_PIXELS_PER_BYTE: u64 = 8 * 1100;

/// With three channels if the file has colour.
pub fn heights(input: &Input) -> Result<Raster> {
    Ok(heights_of(input.name.clone(), decode(input)?))
}

pub fn color(input: &Input) -> Result<Raster> {
    Ok(color_of(input.name.clone(), decode(input)?))
}

fn decode(input: &Input) -> Result<DynamicImage> {
    let file = input.local()?;
    let mut reader = ImageReader::new(BufReader::new(file.open()?)).with_guessed_format().reading(file.shown())?;
    reader.no_limits();
    let decoder = reader.into_decoder().reading(file.shown())?;
    let (columns, rows) = decoder.dimensions();
    let size = check_size(&file.name, columns.into(), rows.into(), MAX_PIXELS)?;
    if size.as_u64vec2().element_product() > file.bytes()? * MAX_PIXELS_PER_BYTE {
        refuse!("{} is too short for the {columns} x {rows} pixels it claims; copy or export it again", file.name);
    }
    DynamicImage::from_decoder(decoder).reading(file.shown())
}

pub fn heights_of(name: String, image: DynamicImage) -> Raster {
    let is_deep = image.color().bytes_per_pixel() > image.color().channel_count();
    let channels = if image.color().has_color() { 3 } else { 1 };
    let raster = match image {
        DynamicImage::ImageLuma8(image) => raster_of(name, image, 255.0),
        DynamicImage::ImageLuma16(image) => raster_of(name, image, 65535.0),
        other if is_deep => raster_of(name, other.into_rgba16(), 65535.0),
        other => raster_of(name, other.into_rgba8(), 255.0),
    };
    Raster { channels, ..raster }
}

pub fn color_of(name: String, image: DynamicImage) -> Raster {
    let raster = if image.color().has_alpha() {
        raster_of(name, image.into_rgba8(), 255.0)
    } else {
        raster_of(name, image.into_rgb8(), 255.0)
    };
    Raster { channels: 3, ..raster }
}

/// A wholly transparent pixel is a void.
fn raster_of<P>(name: String, image: ImageBuffer<P, Vec<P::Subpixel>>, highest_code: f64) -> Raster
where
    P: Pixel + Send + Sync + 'static,
    P::Subpixel: Into<f64> + Send + Sync,
{
    let size = UVec2::from(image.dimensions());
    let code_at = move |channel: usize, at: UVec2| match image.get_pixel(at.x, at.y).channels() {
        [_, _, _, alpha] if (*alpha).into() == 0.0 => f64::NAN,
        channels => channels[channel].into(),
    };
    Raster::new(name, size, Values::Codes { high: highest_code }, code_at)
}
