//! Heights from a picture of three channels: a grey one that was saved as colour, or one with an encoding.

use anyhow::Result;
use glam::UVec2;

use super::{Notes, Raster, Reader, Values};
use crate::scene::Encoding;
use crate::support::refuse;

/// Dithering, colour profiles and JPEG part the channels of a grey by up to this share of their range.
const GREY_TOLERANCE: f64 = 8.0 / 255.0;
const HIGHEST_PACKED: f64 = 16_777_215.0;

struct Combined {
    picture: Raster,
    is_packed: bool,
    /// In the picture's own codes.
    grey_tolerance: f32,
}

/// A picture that is not grey and has no encoding is refused when it is read.
pub fn to_heights(picture: Raster, encoding: Option<Encoding>, notes: &mut Notes) -> Raster {
    let highest = match picture.values {
        Values::Codes { high } | Values::Integers { high, .. } => high,
        Values::Floats | Values::Shares => 1.0,
    };
    let scale_and_offset = encoding.and_then(packing).filter(|_| highest == 255.0);
    let name = picture.name.clone();
    let size = picture.size;
    let values = picture.values;
    let georef = picture.georef.clone();
    let is_packed = scale_and_offset.is_some();
    let reader = Combined { picture, is_packed, grey_tolerance: (highest * GREY_TOLERANCE) as f32 };
    let mut heights = Raster { georef, ..Raster::new(name, size, values, reader) };
    if let Some(scale_and_offset) = scale_and_offset {
        notes.used("terrain.encoding");
        heights.values = Values::Integers { low: 0.0, high: HIGHEST_PACKED };
        heights.vertical.unit = Some("m".to_owned());
        [heights.scale, heights.offset] = scale_and_offset;
    }
    heights
}

/// The scale and offset that turn a colour, read as one 24-bit number, into metres.
pub fn packing(encoding: Encoding) -> Option<[f64; 2]> {
    match encoding {
        Encoding::TerrainRgb => Some([0.1, -10_000.0]),
        Encoding::Terrarium => Some([1.0 / 256.0, -32_768.0]),
        Encoding::Lerc => None,
    }
}

impl Reader for Combined {
    fn read(&self, _channel: usize, corner: UVec2, size: UVec2) -> Result<Vec<f64>> {
        let reds = self.picture.read(0, corner, size)?;
        let greens = self.picture.read(1, corner, size)?;
        let blues = self.picture.read(2, corner, size)?;
        let mut values = Vec::with_capacity(reds.len());
        for ((red, green), blue) in reds.into_iter().zip(greens).zip(blues) {
            if self.is_packed {
                values.push(f64::from(red) * 65536.0 + f64::from(green) * 256.0 + f64::from(blue));
                continue;
            }
            let lower = red.min(green);
            let upper = red.max(green);
            if upper.max(blue) - lower.min(blue) > self.grey_tolerance {
                refuse!(
                    "{} is a colour picture, not a grey heightmap; give it as terrain.color, or if it holds packed \
                     heights, set terrain.encoding = \"terrain-rgb\" or \"terrarium\"",
                    self.picture.name
                );
            }
            let median = lower.max(upper.min(blue));
            values.push(median.into());
        }
        Ok(values)
    }
}
