//! A tile's samples as PNG bytes. Decoding trusts nothing, and allocates no more than one tile.

use std::io::Cursor;

use anyhow::{Result, bail, ensure};
use glam::UVec2;
use png::{BitDepth, ColorType};

use crate::terrain::SAMPLES;

pub const TILE_SIZE: UVec2 = UVec2::splat(SAMPLES as u32);

/// Packs heights on a level's lattice as 16-bit steps above the lowest, which is returned too.
/// The rare tile with more relief than that keeps the upper 16 bits in an alpha channel.
pub fn encode_heights(codes: &[i32], size: UVec2) -> Result<(i32, Vec<u8>)> {
    let lowest = codes.iter().copied().fold(i32::MAX, i32::min);
    let highest = codes.iter().copied().fold(i32::MIN, i32::max);
    let steps = codes.iter().map(|code| code.wrapping_sub(lowest) as u32);
    let png = if highest.abs_diff(lowest) <= u16::MAX.into() {
        let words: Vec<_> = steps.map(|step| (step as u16).to_be_bytes()).collect();
        encode(words.as_flattened(), size, ColorType::Grayscale, BitDepth::Sixteen)?
    } else {
        let words: Vec<_> = steps.map(|step| step.rotate_left(16).to_be_bytes()).collect();
        encode(words.as_flattened(), size, ColorType::GrayscaleAlpha, BitDepth::Sixteen)?
    };
    Ok((lowest, png))
}

/// Returns `origin_m + step_m * (lowest_code + steps)` for each sample.
pub fn decode_heights(png: &[u8], size: UVec2, origin_m: f64, step_m: f64, lowest_code: i32) -> Result<Vec<f32>> {
    // The sum of whole numbers is exact, so two tiles give one sample the same height.
    let height_m = |steps: u32| (origin_m + step_m * (f64::from(lowest_code) + f64::from(steps))) as f32;
    let (bytes, frame) = decode(png, size)?;
    match (frame.color_type, frame.bit_depth) {
        (ColorType::Grayscale, BitDepth::Sixteen) => {
            let (words, _) = bytes.as_chunks();
            Ok(words.iter().map(|&word| height_m(u16::from_be_bytes(word).into())).collect())
        }
        (ColorType::GrayscaleAlpha, BitDepth::Sixteen) => {
            let (words, _) = bytes.as_chunks();
            Ok(words.iter().map(|&word| height_m(u32::from_be_bytes(word).rotate_left(16))).collect())
        }
        _ => bail!("its heights are not a 16-bit grey PNG"),
    }
}

pub fn encode_coverage(coverage: &[u8], size: UVec2) -> Result<Vec<u8>> {
    encode(coverage, size, ColorType::Grayscale, BitDepth::Eight)
}

pub fn decode_coverage(png: &[u8], size: UVec2) -> Result<Vec<u8>> {
    decode_bytes(png, size, ColorType::Grayscale)
}

pub fn encode_color(rgba: &[u8]) -> Result<Vec<u8>> {
    encode(rgba, TILE_SIZE, ColorType::Rgba, BitDepth::Eight)
}

pub fn decode_color(png: &[u8]) -> Result<Vec<u8>> {
    decode_bytes(png, TILE_SIZE, ColorType::Rgba)
}

fn decode_bytes(png: &[u8], size: UVec2, wanted: ColorType) -> Result<Vec<u8>> {
    let (bytes, frame) = decode(png, size)?;
    ensure!(frame.color_type == wanted && frame.bit_depth == BitDepth::Eight, "its PNG is not 8-bit {wanted:?}");
    Ok(bytes)
}

fn encode(bytes: &[u8], size: UVec2, color: ColorType, depth: BitDepth) -> Result<Vec<u8>> {
    let mut png = Vec::with_capacity(bytes.len());
    let mut encoder = png::Encoder::new(&mut png, size.x, size.y);
    encoder.set_color(color);
    encoder.set_depth(depth);
    encoder.set_compression(png::Compression::Fast);
    encoder.set_filter(png::Filter::Paeth);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(bytes)?;
    writer.finish()?;
    Ok(png)
}

fn decode(png: &[u8], size: UVec2) -> Result<(Vec<u8>, png::OutputInfo)> {
    let mut reader = png::Decoder::new(Cursor::new(png)).read_info()?;
    ensure!(reader.info().size() == size.into(), "its PNG is not {} x {} pixels", size.x, size.y);
    let mut bytes = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let frame = reader.next_frame(&mut bytes)?;
    ensure!(frame.buffer_size() == bytes.len(), "its PNG is an animation");
    reader.finish()?;
    Ok((bytes, frame))
}

/// The nearest whole number, with no call to `round`: the sum leaves it in a double's low bits.
#[inline]
pub fn nearest_code(steps: f64) -> i32 {
    const ROUNDER: f64 = (3u64 << 51) as f64;
    (steps + ROUNDER).to_bits() as i32
}
