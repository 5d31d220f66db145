//! Plain PNG, JPEG and WebP files, decoded whole.

use std::io::BufReader;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use glam::UVec2;
use image::{ColorType, DynamicImage, ImageBuffer, ImageDecoder, ImageFormat, ImageReader, Pixel};

use super::raster::map_window;
use super::{Input, LEAST_CODE_OF_A_PICTURE, Notes, Options, Purpose, Raster, Reader, Values, check_size};
use crate::support::{ReadingFile, refuse};

/// A little over 16385 x 16385. GDAL reads larger pictures piece by piece, once they have a world file.
pub const MAX_PIXELS: u64 = 270_000_000;
/// No deflate or JPEG stream unpacks to more than this many times its size, at one bit a pixel.
pub const MAX_PIXELS_PER_BYTE: u64 = 8 * 1100;

/// For heights, it has three channels if the file has colour.
pub fn open(input: &Input, purpose: Purpose, options: &Options, notes: &mut Notes) -> Result<Raster> {
    let name = input.name.clone();
    let image = decode(input)?;
    if purpose == Purpose::Heights && options.terrain.encoding.is_some() && is_lossy(&input.local()?.start()?) {
        refuse!("{name} is compressed with loss, which ruins packed heights; get it as PNG or lossless WebP");
    }
    let channels: &[&str] = if image.color().has_color() { &["red", "green", "blue"] } else { &["grey"] };
    let channels: Vec<String> = channels.iter().map(ToString::to_string).collect();
    if let Some(channel) = options.chosen_band(&channels, &name, notes)? {
        let picture = heights_of(name.clone(), image);
        return Ok(Raster::new(name, picture.size, picture.values, OneChannel(picture.reader, channel)));
    }
    let is_deep_grey = matches!(image.color(), ColorType::L16 | ColorType::La16);
    let is_of_classes = || image.as_luma8().is_some_and(|grey| grey.iter().all(|&code| code < LEAST_CODE_OF_A_PICTURE));
    let holds_values = purpose == Purpose::Heights || purpose == Purpose::Layer && (is_deep_grey || is_of_classes());
    Ok(if holds_values { heights_of(name, image) } else { color_of(name, image) })
}

pub fn pixels_with_alpha(path: &Path) -> Option<u64> {
    let decoder = ImageReader::open(path).ok()?.into_decoder().ok()?;
    let (columns, rows) = decoder.dimensions();
    decoder.color_type().has_alpha().then_some(u64::from(columns) * u64::from(rows))
}

/// Whether a file is a JPEG, or a WebP whose first chunk of pixels is of the lossy kind.
pub fn is_lossy(file: &[u8]) -> bool {
    const RIFF_HEADER_BYTES: usize = 12;
    if image::guess_format(file).ok() != Some(ImageFormat::WebP) {
        return image::guess_format(file).ok() == Some(ImageFormat::Jpeg);
    }
    let mut chunks = &file[RIFF_HEADER_BYTES..];
    while let Some((&[name, length], _)) = chunks.as_chunks::<4>().0.split_first_chunk() {
        if name.starts_with(b"VP8") && name != *b"VP8X" {
            return name != *b"VP8L";
        }
        chunks = chunks.get(8 + (u32::from_le_bytes(length) as usize).next_multiple_of(2)..).unwrap_or_default();
    }
    false
}

fn decode(input: &Input) -> Result<DynamicImage> {
    let file = input.local()?;
    let mut reader = ImageReader::new(BufReader::new(file.open()?)).with_guessed_format().reading(file.shown())?;
    reader.no_limits();
    // WebP packs a level picture of any size into a few bytes, and is at most 16383 pixels a side.
    let has_least_size = reader.format() != Some(ImageFormat::WebP);
    let decoder = reader.into_decoder().reading(file.shown())?;
    let (columns, rows) = decoder.dimensions();
    let size = check_size(&file.name, columns.into(), rows.into(), MAX_PIXELS)?;
    if has_least_size && size.as_u64vec2().element_product() > file.bytes()? * MAX_PIXELS_PER_BYTE {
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

fn raster_of<P>(name: String, image: ImageBuffer<P, Vec<P::Subpixel>>, highest_code: f64) -> Raster
where
    P: Pixel + Send + Sync + 'static,
    P::Subpixel: Into<f64> + Send + Sync,
{
    let size = UVec2::from(image.dimensions());
    Raster::new(name, size, Values::Codes { high: highest_code }, Decoded(image))
}

struct OneChannel(Arc<dyn Reader>, usize);

impl Reader for OneChannel {
    fn read(&self, _channel: usize, corner: UVec2, size: UVec2) -> Result<Vec<f64>> {
        self.0.read(self.1, corner, size)
    }
}

struct Decoded<P: Pixel>(ImageBuffer<P, Vec<P::Subpixel>>);

impl<P> Reader for Decoded<P>
where
    P: Pixel + Send + Sync,
    P::Subpixel: Into<f64> + Send + Sync,
{
    /// A wholly transparent pixel is a void.
    fn read(&self, channel: usize, corner: UVec2, size: UVec2) -> Result<Vec<f64>> {
        Ok(map_window(corner, size, |at| match self.0.get_pixel(at.x, at.y).channels() {
            [_, _, _, alpha] if (*alpha).into() == 0.0 => f64::NAN,
            channels => channels[channel].into(),
        }))
    }

    /// Only [`color_of`] makes pictures, and those have 8 bits.
    fn read_colors(&self, corner: UVec2, size: UVec2) -> Result<Vec<[f32; 4]>> {
        Ok(map_window(corner, size, |at| {
            let [red, green, blue, alpha] = self.0.get_pixel(at.x, at.y).to_rgba().0.map(|code| code.into() as f32);
            [red, green, blue, alpha / 255.0]
        }))
    }
}
