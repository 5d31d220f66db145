//! Plain PNG and JPEG files, decoded whole.

use std::path::Path;

use anyhow::Result;
use glam::UVec2;
use image::{DynamicImage, ImageBuffer, ImageDecoder, ImageReader, Pixel};

use super::super::raster::{Raster, Values, check_size};
use crate::error::{ReadingFile, refuse};

/// A little over 16385 x 16385. GDAL reads larger pictures piece by piece, once they have a world file.
const MAX_PIXELS: u64 = 270_000_000;
/// No deflate or JPEG stream unpacks to more than this many times its size, at one bit a pixel.
const MAX_PIXELS_PER_BYTE: u64 = 8 * 1100;

pub fn heights(path: &Path) -> Result<Raster> {
    heights_of(path.display().to_string(), decode(path)?)
}

pub fn color(path: &Path) -> Result<Raster> {
    Ok(color_of(path.display().to_string(), decode(path)?))
}

fn decode(path: &Path) -> Result<DynamicImage> {
    let mut reader = ImageReader::open(path).and_then(ImageReader::with_guessed_format).reading(path)?;
    reader.no_limits();
    let decoder = reader.into_decoder().reading(path)?;
    let (columns, rows) = decoder.dimensions();
    let size = check_size(&path.display().to_string(), columns.into(), rows.into(), MAX_PIXELS)?;
    if size.as_u64vec2().element_product() > path.metadata().reading(path)?.len() * MAX_PIXELS_PER_BYTE {
        refuse!("{} is too short for the {columns} x {rows} pixels it claims; copy or export it again", path.display());
    }
    DynamicImage::from_decoder(decoder).reading(path)
}

pub fn heights_of(name: String, image: DynamicImage) -> Result<Raster> {
    fn grey<P: Pixel<Subpixel: Into<f64> + Send + Sync> + Send + Sync + 'static>(
        name: String,
        image: ImageBuffer<P, Vec<P::Subpixel>>,
        high: f64,
    ) -> Result<Raster> {
        if P::CHANNEL_COUNT > 2 && image.pixels().map(Pixel::channels).any(|rgb| rgb[0] != rgb[1] || rgb[1] != rgb[2]) {
            refuse!("{name} is a colour picture, not a grey heightmap; give it as terrain.color");
        }
        let size = UVec2::from(image.dimensions());
        Ok(Raster::new(name, size, Values::Codes { high }, move |_, at| opaque_channel(&image, 0, at)))
    }
    match image {
        DynamicImage::ImageLuma8(image) => grey(name, image, 255.0),
        DynamicImage::ImageLuma16(image) => grey(name, image, 65535.0),
        deep if deep.color().bytes_per_pixel() > deep.color().channel_count() => {
            grey(name, deep.into_rgba16(), 65535.0)
        }
        shallow => grey(name, shallow.into_rgba8(), 255.0),
    }
}

pub fn color_of(name: String, image: DynamicImage) -> Raster {
    let (size, values) = (UVec2::new(image.width(), image.height()), Values::Codes { high: 255.0 });
    let raster = if image.color().has_alpha() {
        let image = image.into_rgba8();
        Raster::new(name, size, values, move |channel, at| opaque_channel(&image, channel, at))
    } else {
        let image = image.into_rgb8();
        Raster::new(name, size, values, move |channel, at| opaque_channel(&image, channel, at))
    };
    Raster { channels: 3, ..raster }
}

/// A wholly transparent pixel is a void.
fn opaque_channel<P: Pixel<Subpixel: Into<f64>>>(
    image: &ImageBuffer<P, Vec<P::Subpixel>>,
    channel: usize,
    at: UVec2,
) -> f64 {
    match image.get_pixel(at.x, at.y).channels() {
        [_, _, _, alpha] if (*alpha).into() == 0.0 => f64::NAN,
        channels => channels[channel].into(),
    }
}
