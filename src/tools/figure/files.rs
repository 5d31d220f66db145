//! Pictures and distances on disk.

use std::path::Path;

use anyhow::Result;
use glam::UVec2;
use npyz::WriterBuilder;

use crate::render::{Picture, unmultiplied};
use crate::scene::Scene;
use crate::support::{ReadingFile, refuse, write_file};

const SCENE_KEYWORD: &str = "tharsis scene";

pub fn write_picture(path: &Path, picture: &Picture, scene: &Scene) -> Result<()> {
    write_png(path, picture.size, picture.rgba.iter().copied().map(unmultiplied), scene)
}

/// The pixels are not premultiplied.
pub fn write_png(path: &Path, size: UVec2, mut pixels: impl Iterator<Item = [u8; 4]>, scene: &Scene) -> Result<()> {
    let carried = toml::to_string(&scene.published(&path.with_file_name(""))?)?;
    write_file(path, |out| {
        let mut encoder = png::Encoder::new(out, size.x, size.y);
        let has_alpha = scene.view.has_alpha();
        encoder.set_color(if has_alpha { png::ColorType::Rgba } else { png::ColorType::Rgb });
        encoder.set_compression(png::Compression::Fast);
        encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
        encoder.add_itxt_chunk(SCENE_KEYWORD.to_owned(), carried)?;
        let mut writer = encoder.write_header()?;
        let mut rows = writer.stream_writer_with_size(1 << 16)?;
        for _ in 0..size.y {
            let row = pixels.by_ref().take(size.x as usize);
            let bytes = if has_alpha {
                row.collect::<Vec<_>>().into_flattened()
            } else {
                row.map(|[red, green, blue, _]| [red, green, blue]).collect::<Vec<_>>().into_flattened()
            };
            std::io::Write::write_all(&mut rows, &bytes)?;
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

pub fn write_distances(path: &Path, picture: &Picture) -> Result<()> {
    write_file(path, |out| {
        let mut writer = npyz::WriteOptions::new()
            .default_dtype()
            .shape(&[picture.size.y.into(), picture.size.x.into()])
            .writer(out)
            .begin_nd()?;
        writer.extend(picture.distance_m.iter().copied())?;
        Ok(writer.finish()?)
    })
}
