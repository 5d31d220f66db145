//! Pictures and arrays on disk.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use glam::UVec2;
use npyz::WriterBuilder;

use super::sensor::widened;
use crate::render::{Picture, unmultiplied};
use crate::scene::Scene;
use crate::support::{ReadingFile, refuse, write_file};

type Encoder<'a> = png::Encoder<'static, &'a mut dyn Write>;

const SCENE_KEYWORD: &str = "tharsis scene";

pub fn write_picture(path: &Path, picture: &Picture, scene: &Scene) -> Result<()> {
    write_png(path, picture.size, picture.rgba.iter().copied().map(unmultiplied), scene)
}

/// The pixels are not premultiplied.
pub fn write_png(path: &Path, size: UVec2, mut pixels: impl Iterator<Item = [u8; 4]>, scene: &Scene) -> Result<()> {
    let has_alpha = scene.view.has_alpha();
    let format = |encoder: &mut Encoder| {
        encoder.set_color(if has_alpha { png::ColorType::Rgba } else { png::ColorType::Rgb });
        encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
    };
    write_rows(path, size, scene, format, || {
        let row = pixels.by_ref().take(size.x as usize);
        if has_alpha {
            row.collect::<Vec<_>>().into_flattened()
        } else {
            row.map(|[red, green, blue, _]| [red, green, blue]).collect::<Vec<_>>().into_flattened()
        }
    })
}

/// A sensor's counts of so many bits. They are linear, and are scaled to fill 8 bits or 16.
pub fn write_counts(path: &Path, size: UVec2, counts: &[[u16; 3]], bits: u32, scene: &Scene) -> Result<()> {
    let sample_bytes = bits.div_ceil(8) as usize;
    let format = |encoder: &mut Encoder| {
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_depth(if sample_bytes == 1 { png::BitDepth::Eight } else { png::BitDepth::Sixteen });
        encoder.set_source_gamma(png::ScaledFloat::new(1.0));
    };
    let mut samples = counts.as_flattened().iter();
    let bytes_of = |&count: &u16| widened(count, bits).to_be_bytes().into_iter().take(sample_bytes);
    write_rows(path, size, scene, format, || samples.by_ref().take(3 * size.x as usize).flat_map(bytes_of).collect())
}

fn write_rows(
    path: &Path,
    size: UVec2,
    scene: &Scene,
    format: impl FnOnce(&mut Encoder),
    mut next_row: impl FnMut() -> Vec<u8>,
) -> Result<()> {
    let carried = toml::to_string(&scene.published(&path.with_file_name(""))?)?;
    write_file(path, |out| {
        let mut encoder: Encoder = png::Encoder::new(out, size.x, size.y);
        format(&mut encoder);
        encoder.set_compression(png::Compression::Fast);
        encoder.add_itxt_chunk(SCENE_KEYWORD.to_owned(), carried)?;
        let mut writer = encoder.write_header()?;
        let mut rows = writer.stream_writer_with_size(1 << 16)?;
        for _ in 0..size.y {
            rows.write_all(&next_row())?;
        }
        rows.finish()?;
        Ok(writer.finish()?)
    })
}

/// The scene that a picture from [`write_png`] carries, with its paths counting from the current folder.
pub fn scene_in_png(path: &Path) -> Result<String> {
    let reader = png::Decoder::new(std::io::BufReader::new(std::fs::File::open(path).reading(path)?))
        .read_info()
        .reading(path)?;
    match reader.info().utf8_text.iter().find(|chunk| chunk.keyword == SCENE_KEYWORD) {
        Some(chunk) => crate::scene::rebased(&chunk.get_text().reading(path)?, &path.with_file_name("")).reading(path),
        None => refuse!("{} carries no scene; only pictures straight from `tharsis render` do", path.display()),
    }
}

/// As NumPy's rows x columns, and x the numbers of a pixel where it has several.
pub fn write_array<T: npyz::AutoSerialize + Copy>(path: &Path, size: UVec2, numbers: &[T]) -> Result<()> {
    let per_pixel = numbers.len() as u64 / size.as_u64vec2().element_product();
    let shape = [size.y.into(), size.x.into(), per_pixel];
    write_file(path, |out| {
        let options = npyz::WriteOptions::new().default_dtype().shape(&shape[..2 + usize::from(per_pixel > 1)]);
        // It writes each number by itself.
        let mut buffered = std::io::BufWriter::with_capacity(1 << 18, out);
        let mut writer = options.writer(&mut buffered).begin_nd()?;
        writer.extend(numbers.iter().copied())?;
        writer.finish()?;
        Ok(buffered.flush()?)
    })
}
