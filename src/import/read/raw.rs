//! Headerless grids: `.r8`, `.r16`, `.r32` and `.raw`.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use glam::UVec2;

use super::super::notes::Notes;
use super::super::raster::{MAX_SAMPLES, Raster, Reader, Values, check_size};
use crate::error::{ReadingFile, refuse};
use crate::scene::{ByteOrder, Choice, TerrainSettings, has_extension};

struct RawFile {
    path: PathBuf,
    file: Mutex<File>,
    columns: u32,
    sample_bytes: usize,
    big_endian: bool,
}

pub fn open(path: &Path, terrain: &TerrainSettings, notes: &mut Notes) -> Result<Raster> {
    let file = File::open(path).reading(path)?;
    let (size, sample_bytes) = layout(path, file.metadata().reading(path)?.len(), terrain.size)?;
    let (values, kind) = match sample_bytes {
        1 => (Values::Codes { high: 255.0 }, "8-bit codes"),
        2 => (Values::Codes { high: 65535.0 }, "unsigned 16-bit codes"),
        _ => (Values::Floats, "32-bit floats"),
    };
    let order = terrain.byte_order.word();
    if terrain.size.is_none() {
        notes.assumed(format!(
            "size {} x {}, a square of {order}-endian {kind} (terrain.size, terrain.byte_order)",
            size.x, size.y
        ));
    }
    let big_endian = terrain.byte_order == ByteOrder::Big;
    let mut raw = RawFile { path: path.to_owned(), file: Mutex::new(file), columns: size.x, sample_bytes, big_endian };
    let as_told = raw.roughness(size)?;
    raw.big_endian = !big_endian;
    if raw.roughness(size)? * 4.0 < as_told {
        notes.warn(format!(
            "{} looks like noise as {order}-endian and like terrain the other way round; change terrain.byte_order",
            path.display()
        ));
    }
    raw.big_endian = big_endian;
    Ok(Raster::new(path.display().to_string(), size, values, raw))
}

/// The grid's size, and the bytes in a sample.
fn layout(path: &Path, bytes: u64, size: Option<[u32; 2]>) -> Result<(UVec2, usize)> {
    let name = path.display().to_string();
    let known =
        [("r8", 1), ("r16", 2), ("r32", 4)].into_iter().find(|(extension, _)| has_extension(path, &[extension]));
    let widths = known.map_or_else(|| vec![2, 4, 1], |(_, width)| vec![width]);
    let grid =
        |width: u64| size.map_or([(bytes as f64 / width as f64).sqrt().round() as u64; 2], |size| size.map(u64::from));
    let needed = |width: u64| grid(width).into_iter().map(u128::from).product::<u128>() * u128::from(width);
    match widths.iter().copied().filter(|&width| needed(width) == bytes.into()).collect::<Vec<_>>()[..] {
        [width] => Ok((check_size(&name, grid(width)[0], grid(width)[1], MAX_SAMPLES)?, width as usize)),
        [] => {
            let (width, [columns, rows]) = (widths[0], grid(widths[0]));
            refuse!(
                "{name} has {bytes} bytes, but {columns} x {rows} samples of {} bits need {}; \
                 if the file is whole, set terrain.size = [columns, rows]",
                width * 8,
                needed(width)
            )
        }
        _ => refuse!(
            "{name} could be a square of 8-bit or of 32-bit samples; set terrain.size, or rename it .r8 or .r32"
        ),
    }
}

impl RawFile {
    /// The mean step between neighbours on a few rows.
    fn roughness(&self, size: UVec2) -> Result<f64> {
        let mut total = 0.0;
        for quarter in 1..4 {
            let row = self.read(0, UVec2::new(0, size.y * quarter / 4), UVec2::new(size.x, 1))?;
            // Swapped floats are mostly absurd, one way or the other.
            let sane = |value: f64| value == 0.0 || (1e-12..1e12).contains(&value.abs());
            let step = |pair: &[f64]| match (self.sample_bytes, pair[0] == pair[1] || pair[0].is_nan()) {
                (_, true) => 0.0,
                (4, _) => f64::from(!sane(pair[0])),
                _ => (pair[1] - pair[0]).abs(),
            };
            total += row.windows(2).map(step).sum::<f64>() / f64::from(size.x);
        }
        Ok(total + 0.02)
    }
}

impl Reader for RawFile {
    fn read(&self, _channel: usize, corner: UVec2, size: UVec2) -> Result<Vec<f64>> {
        let mut bytes = vec![0; size.element_product() as usize * self.sample_bytes];
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        for (row, y) in bytes.chunks_exact_mut(size.x as usize * self.sample_bytes).zip(corner.y..) {
            let start = (u64::from(y) * u64::from(self.columns) + u64::from(corner.x)) * self.sample_bytes as u64;
            file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(row)).reading(&self.path)?;
        }
        drop(file);
        if self.big_endian {
            bytes.chunks_exact_mut(self.sample_bytes).for_each(<[u8]>::reverse);
        }
        Ok(match self.sample_bytes {
            1 => bytes.iter().map(|&code| code.into()).collect(),
            2 => bytes.as_chunks().0.iter().map(|&code| u16::from_le_bytes(code).into()).collect(),
            _ => bytes.as_chunks().0.iter().map(|&value| f32::from_le_bytes(value).into()).collect(),
        })
    }
}
