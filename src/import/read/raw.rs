//! Headerless grids: `.r8`, `.r16`, `.r32` and `.raw`.

use std::io::{Read, Seek, SeekFrom};

use anyhow::Result;
use glam::UVec2;

use super::files::{Input, LocalFile};
use crate::error::{ReadingFile, refuse};
use crate::import::notes::Notes;
use crate::import::raster::{MAX_SAMPLES, Raster, Reader, Values, check_size};
use crate::scene::{ByteOrder, Choice, TerrainSettings};

pub const EXTENSIONS: &[&str] = &["r8", "r16", "r32", "raw"];
/// How many rows are looked at, to tell terrain from noise.
const ROWS_JUDGED: u32 = 64;
/// Another reading of the bytes must be this many times smoother to earn a warning. Chosen by trial.
const SMOOTHER: f64 = 4.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Sample {
    U8,
    U16,
    I16,
    F32,
}

impl Sample {
    pub fn bytes(self) -> u64 {
        match self {
            Self::U8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::F32 => 4,
        }
    }
}

/// Rows of samples in a file, which is opened for each read, so that a mosaic holds none open.
pub struct RawFile {
    pub file: LocalFile,
    /// Where the first sample starts.
    pub start_byte: u64,
    /// From one row to the next.
    pub row_bytes: u64,
    pub sample: Sample,
    pub big_endian: bool,
}

pub fn open(input: &Input, terrain: &TerrainSettings, notes: &mut Notes) -> Result<Raster> {
    notes.used("terrain.size");
    notes.used("terrain.byte_order");
    let file = input.local()?;
    let sample = sample_of(input, file.bytes()?, terrain.size)?;
    let [columns, rows] = grid_of(sample, file.bytes()?, terrain.size);
    let size = check_size(&input.name, columns, rows, MAX_SAMPLES)?;
    let (values, kind) = match sample {
        Sample::U8 => (Values::Codes { high: 255.0 }, "8-bit codes"),
        Sample::U16 | Sample::I16 => (Values::Codes { high: 65535.0 }, "unsigned 16-bit codes"),
        Sample::F32 => (Values::Floats, "32-bit floats"),
    };
    let order = terrain.byte_order.word();
    if terrain.size.is_none() {
        notes.assumed(format!(
            "size {columns} x {rows}, a square of {order}-endian {kind} (terrain.size, terrain.byte_order)"
        ));
    }
    let big_endian = terrain.byte_order == ByteOrder::Big;
    let raw = RawFile { file, start_byte: 0, row_bytes: columns * sample.bytes(), sample, big_endian };

    let name = &input.name;
    let as_told = raw.roughness(size, sample, big_endian)?;
    if raw.roughness(size, sample, !big_endian)? * SMOOTHER < as_told {
        notes.warn(format!(
            "{name} looks like noise as {order}-endian and like terrain the other way round; change terrain.byte_order"
        ));
    } else if sample == Sample::U16 && raw.roughness(size, Sample::I16, big_endian)? * SMOOTHER < as_told {
        notes.warn(format!(
            "{name} jumps between its lowest and highest codes, as signed samples would; \
             if they are signed, describe it in an ENVI .hdr file with data type = 2"
        ));
    }
    Ok(Raster::new(name.clone(), size, values, raw))
}

/// Columns and rows: those that are given, or the square that comes nearest to the file's length.
fn grid_of(sample: Sample, bytes: u64, given: Option<[u32; 2]>) -> [u64; 2] {
    match given {
        Some(size) => size.map(u64::from),
        None => [(bytes as f64 / sample.bytes() as f64).sqrt().round() as u64; 2],
    }
}

/// The one kind of sample that the extension allows and that gives the file's length.
fn sample_of(input: &Input, bytes: u64, size: Option<[u32; 2]>) -> Result<Sample> {
    let name = &input.name;
    let kinds = [("r16", Sample::U16), ("r32", Sample::F32), ("r8", Sample::U8)];
    let allowed = kinds.into_iter().filter(|(extension, _)| input.has_extension(&[extension, "raw"]));
    let allowed: Vec<Sample> = allowed.map(|(_, sample)| sample).collect();
    let bytes_needed = |sample: Sample| {
        let [columns, rows] = grid_of(sample, bytes, size);
        u128::from(columns) * u128::from(rows) * u128::from(sample.bytes())
    };
    let fitting: Vec<Sample> = allowed.iter().copied().filter(|&each| bytes_needed(each) == bytes.into()).collect();
    match fitting[..] {
        [sample] => Ok(sample),
        [] => {
            let likeliest = allowed[0];
            let [columns, rows] = grid_of(likeliest, bytes, size);
            refuse!(
                "{name} has {bytes} bytes, but {columns} x {rows} samples of {} bits need {}; \
                 if the file is whole, set terrain.size = [columns, rows]",
                likeliest.bytes() * 8,
                bytes_needed(likeliest)
            )
        }
        _ => refuse!(
            "{name} could be a square of 8-bit or of 32-bit samples; set terrain.size, or rename it .r8 or .r32"
        ),
    }
}

impl RawFile {
    /// The mean step between neighbours on some rows, were the bytes read this way.
    fn roughness(&self, size: UVec2, sample: Sample, big_endian: bool) -> Result<f64> {
        // Keeps level ground, which is smooth either way, from giving a warning.
        const FLOOR: f64 = 0.001;
        let mut total = 0.0;
        for y in (0..size.y).step_by(size.y.div_ceil(ROWS_JUDGED) as usize) {
            let row = decode(self.bytes(UVec2::new(0, y), UVec2::new(size.x, 1))?, sample, big_endian);
            for pair in row.windows(2).filter(|pair| pair[0] != pair[1] && !pair[0].is_nan()) {
                // Swapped floats are mostly absurd, one way or the other.
                let is_absurd = pair[0] != 0.0 && !(1e-12..1e12).contains(&pair[0].abs());
                total += if sample == Sample::F32 { f64::from(is_absurd) } else { (pair[1] - pair[0]).abs() };
            }
        }
        Ok(total / f64::from(size.x) / f64::from(size.y.min(ROWS_JUDGED)) + FLOOR)
    }

    fn bytes(&self, corner: UVec2, size: UVec2) -> Result<Vec<u8>> {
        let bytes_a_row = size.x as usize * self.sample.bytes() as usize;
        let mut bytes = vec![0; bytes_a_row * size.y as usize];
        let mut file = self.file.open()?;
        for (row, y) in bytes.chunks_exact_mut(bytes_a_row).zip(corner.y..) {
            let start = self.start_byte + u64::from(y) * self.row_bytes + u64::from(corner.x) * self.sample.bytes();
            file.seek(SeekFrom::Start(start)).reading(self.file.shown())?;
            file.read_exact(row).reading(self.file.shown())?;
        }
        Ok(bytes)
    }
}

fn decode(mut bytes: Vec<u8>, sample: Sample, big_endian: bool) -> Vec<f64> {
    if big_endian {
        bytes.chunks_exact_mut(sample.bytes() as usize).for_each(<[u8]>::reverse);
    }
    match sample {
        Sample::U8 => bytes.iter().map(|&code| code.into()).collect(),
        Sample::U16 => bytes.as_chunks().0.iter().map(|&code| u16::from_le_bytes(code).into()).collect(),
        Sample::I16 => bytes.as_chunks().0.iter().map(|&code| i16::from_le_bytes(code).into()).collect(),
        Sample::F32 => bytes.as_chunks().0.iter().map(|&value| f32::from_le_bytes(value).into()).collect(),
    }
}

impl Reader for RawFile {
    fn read(&self, _channel: usize, corner: UVec2, size: UVec2) -> Result<Vec<f64>> {
        Ok(decode(self.bytes(corner, size)?, self.sample, self.big_endian))
    }
}
