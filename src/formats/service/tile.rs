//! Decodes one tile of a service. Damage counts as a failure that may pass; a wrong setting is the user's.

use std::io::Cursor;

use anyhow::Result;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};

use crate::formats::picture::is_lossy;
use crate::formats::{channels, gdal};
use crate::scene::Encoding;
use crate::support::{refuse, shown_url, unavailable};

const END_OF_JPEG: [u8; 2] = [0xFF, 0xD9];

#[derive(Clone, Copy)]
pub struct Format {
    /// In pixels.
    pub side: u32,
    /// `None` for pictures.
    pub encoding: Option<Encoding>,
}

/// Row by row from the north.
pub enum Pixels {
    /// NaN for a void.
    Values(Vec<f32>),
    Colors(Vec<[u8; 4]>),
}

impl Format {
    /// Such a tile shares its last row and column with the next.
    pub fn is_on_corners(self) -> bool {
        self.side % 2 == 1
    }

    pub fn cells(self) -> u32 {
        self.side - self.side % 2
    }

    pub fn decode(self, body: &[u8], url: &str) -> Result<Pixels> {
        if self.encoding == Some(Encoding::Lerc) {
            return gdal::decode_lerc(body, |columns, rows| self.check_size(columns, rows, url)).map(Pixels::Values);
        }
        let colors = self.decode_picture(body, url)?;
        let Some([scale, offset]) = self.encoding.and_then(channels::packing) else {
            return Ok(Pixels::Colors(colors));
        };
        let value_of = |[red, green, blue, alpha]: [u8; 4]| {
            let packed = u32::from_be_bytes([0, red, green, blue]);
            if alpha == 0 { f32::NAN } else { (f64::from(packed) * scale + offset) as f32 }
        };
        Ok(Pixels::Values(colors.into_iter().map(value_of).collect()))
    }

    fn decode_picture(self, body: &[u8], url: &str) -> Result<Vec<[u8; 4]>> {
        let damaged = |error| unavailable!("its reply is no whole PNG, JPEG or WebP ({error})");
        let reader = ImageReader::new(Cursor::new(body)).with_guessed_format()?;
        // The decoder would paint what is missing grey.
        let is_jpeg = reader.format() == Some(ImageFormat::Jpeg);
        if is_jpeg && !body.windows(2).rev().take(64).any(|pair| pair == END_OF_JPEG) {
            return Err(unavailable!("its reply is a JPEG that is cut short"));
        }
        if self.encoding.is_some() && is_lossy(body) {
            refuse!(
                "{} is compressed with loss, which ruins packed heights; ask for PNG or lossless WebP",
                shown_url(url)
            );
        }
        let decoder = reader.into_decoder().map_err(damaged)?;
        let (columns, rows) = decoder.dimensions();
        self.check_size(columns, rows, url)?;
        let image = DynamicImage::from_decoder(decoder).map_err(damaged)?;
        if self.encoding.is_some() && image.color() == image::ColorType::L16 {
            refuse!("{} is a 16-bit grey picture, not heights packed into colours", shown_url(url));
        }
        Ok(bytemuck::pod_collect_to_vec(&image.into_rgba8()))
    }

    fn check_size(self, columns: u32, rows: u32, url: &str) -> Result<()> {
        if columns != self.side || rows != self.side {
            let name = shown_url(url);
            refuse!("{name} has {columns} x {rows} pixels, not {}; set the service's tile_size", self.side);
        }
        Ok(())
    }
}
