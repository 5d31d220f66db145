//! Headerless grids: `.r8`, `.r16`, `.r32` and `.raw`.

use std::io::{Read, Seek, SeekFrom};

use anyhow::Result;
use glam::UVec2;

use super::{Input, LocalFile, MAX_SAMPLES, Notes, Raster, Reader, Values, check_size};
use crate::scene::{ByteOrder, TerrainSettings};
use crate::support::{ReadingFile, refuse};

pub const EXTENSIONS: &[&str] = &["r8", "r16", "r32", "raw"];
/// How many rows are looked at, to tell terrain from noise.
const ROWS_JUDGED: u32 = 64;
/// Another reading of the bytes must be this many times smoother to be taken in place of the usual one. Chosen by trial.
const SMOOTHER: f64 = 4.0;

/// In codes from one sample to the next.
const LEAST_ROUGHNESS_OF_GROUND: f64 = 0.25;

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
    let name = &input.name;
    let big_endian = terrain.byte_order == Some(ByteOrder::Big);
    let mut raw = RawFile { file, start_byte: 0, row_bytes: columns * sample.bytes(), sample, big_endian };

    let mut roughness = raw.roughness(size, sample, big_endian)?;
    let swapped_roughness = raw.roughness(size, sample, !big_endian)?;
    // Signed heights that cross 0 are rough as unsigned ones in either order.
    let signed_roughness = |big_endian| {
        if sample == Sample::U16 { raw.roughness(size, Sample::I16, big_endian) } else { Ok(f64::INFINITY) }
    };
    let mut signed = signed_roughness(big_endian)?;
    let swapped_signed = signed_roughness(!big_endian)?;
    if swapped_roughness.min(swapped_signed) * SMOOTHER < roughness.min(signed) {
        if terrain.byte_order.is_some() {
            notes.warn(format!("{name} is read as terrain.byte_order says, though it is smoother the other way round"));
        } else {
            notes.inferred(format!(
                "that {name} is big-endian, since it is noise the other way round (terrain.byte_order)"
            ));
            raw.big_endian = true;
            roughness = swapped_roughness;
            signed = swapped_signed;
        }
    }
    // A mesa of the highest code on a floor of the lowest is all but level when it is read as signed.
    if signed * SMOOTHER < roughness && signed > LEAST_ROUGHNESS_OF_GROUND {
        notes.inferred(format!(
            "that the samples of {name} are signed, since they jump between the highest and lowest codes"
        ));
        raw.sample = Sample::I16;
    }

    let (values, kind) = match raw.sample {
        Sample::U8 => (Values::Codes { high: 255.0 }, "8-bit codes"),
        Sample::U16 => (Values::Codes { high: 65535.0 }, "unsigned 16-bit codes"),
        Sample::I16 => (Values::Integers { low: -32768.0, high: 32767.0 }, "signed 16-bit integers"),
        Sample::F32 => (Values::Floats, "32-bit floats"),
    };
    if terrain.size.is_none() {
        notes.inferred(format!("size {columns} x {rows}, the square of {kind} that fills {name} (terrain.size)"));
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
    let fitting: Vec<Sample> =
        allowed.iter().copied().filter(|&each| bytes_needed(each) == u128::from(bytes)).collect();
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
        // Keeps level ground, which is smooth either way, from seeming smoother one way.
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
