//! What PDS3 and ISIS labels say, and GDAL passes over.

use anyhow::Result;
use gdal::raster::GdalDataType;
use gdal::{Dataset, Metadata};
use glam::{DAffine2, DMat2, DVec2, UVec2};
use serde_json::Value;

use super::blame;
use super::parts::listed_files;
use crate::formats::LocalFile;
use crate::formats::raw::{RawFile, Sample};
use crate::support::refuse;

/// Each is null in a file of another format.
pub struct Label {
    pds: Value,
    isis: Value,
}

/// With or without a unit.
fn number(value: &Value) -> Option<f64> {
    value.as_f64().or(value["value"].as_f64())
}

fn says(value: &Value, word: &str) -> bool {
    value.as_str().is_some_and(|text| text.to_lowercase().contains(word))
}

impl Label {
    pub fn of(dataset: &Dataset) -> Self {
        let parse = |domain| {
            let text = dataset.metadata_domain(domain).unwrap_or_default().concat();
            serde_json::from_str(&text).unwrap_or(Value::Null)
        };
        Self { pds: parse("json:PDS"), isis: parse("json:ISIS3") }
    }

    /// An entry of the map projection, by its name in PDS3 and in ISIS.
    fn map(&self, pds_key: &str, isis_key: &str) -> &Value {
        if self.pds.is_null() {
            &self.isis["IsisCube"]["Mapping"][isis_key]
        } else {
            &self.pds["IMAGE_MAP_PROJECTION"][pds_key]
        }
    }

    pub fn unit(&self) -> Option<&str> {
        self.pds["IMAGE"]["UNIT"].as_str()
    }

    fn counts_west(&self) -> bool {
        says(self.map("POSITIVE_LONGITUDE_DIRECTION", "LongitudeDirection"), "west")
    }

    /// The map's central meridian, if the label counts it westward.
    pub fn central_meridian_west_deg(&self) -> Option<f64> {
        number(self.map("CENTER_LONGITUDE", "CenterLongitude")).filter(|_| self.counts_west())
    }

    /// The body's flattening, if the label's latitudes are planetographic. GDAL gives most such maps a sphere.
    pub fn planetographic_flattening(&self) -> Option<f64> {
        let equatorial = number(self.map("A_AXIS_RADIUS", "EquatorialRadius"))?;
        let polar = number(self.map("C_AXIS_RADIUS", "PolarRadius"))?;
        let is_planetographic = says(self.map("COORDINATE_SYSTEM_NAME", "LatitudeType"), "planetographic");
        Some(1.0 - polar / equatorial).filter(|flattening| is_planetographic && (1e-9..0.9).contains(flattening))
    }

    /// From samples to degrees. PDS3 producers disagree on what the projection offsets mean, and GDAL's reading puts
    /// the MOLA grids a sample out. Bounds that match the size and the resolution exactly leave no doubt.
    pub fn exact_bounds(&self, size: UVec2) -> Option<DAffine2> {
        let entry = |key: &str| number(&self.pds["IMAGE_MAP_PROJECTION"][key]);
        let eastward = if self.counts_west() { -1.0 } else { 1.0 };
        let north_west = DVec2::new(eastward * entry("WESTERNMOST_LONGITUDE")?, entry("MAXIMUM_LATITUDE")?);
        let south_east = DVec2::new(eastward * entry("EASTERNMOST_LONGITUDE")?, entry("MINIMUM_LATITUDE")?);
        let step = DVec2::new(1.0, -1.0) / entry("MAP_RESOLUTION")?;
        let is_exact = ((south_east - north_west) / step).abs_diff_eq(size.as_dvec2(), 0.01);
        is_exact.then(|| DAffine2::from_mat2_translation(DMat2::from_diagonal(step), north_west + step / 2.0))
    }

    /// A reader for a PDS3 image whose rows end in extra bytes, which GDAL takes for samples.
    pub fn padded_rows(&self, dataset: &Dataset, name: &str) -> Result<Option<RawFile>> {
        let image = &self.pds["IMAGE"];
        let bytes = |key: &str| number(&image[key]).unwrap_or(0.0) as u32 as u64;
        let suffix_bytes = bytes("LINE_SUFFIX_BYTES");
        if suffix_bytes == 0 {
            return Ok(None);
        }
        let sample = match blame(dataset.rasterband(1), name)?.band_type() {
            GdalDataType::UInt8 => Some(Sample::U8),
            GdalDataType::UInt16 => Some(Sample::U16),
            GdalDataType::Int16 => Some(Sample::I16),
            GdalDataType::Float32 => Some(Sample::F32),
            _ => None,
        };
        let sample_type = &image["SAMPLE_TYPE"];
        let is_plain = dataset.raster_count() == 1 && !says(sample_type, "vax_real");
        let data_file = self.data_file(dataset).filter(|_| is_plain);
        let (Some(sample), Some(file), Some(image_start)) = (sample, data_file, self.image_start_byte()) else {
            refuse!(
                "{name} has LINE_SUFFIX_BYTES, which can be read only in an unpacked image of one band of 8- or 16-bit \
                 integers or 32-bit floats; convert it with ISIS's pds2isis"
            );
        };
        let prefix_bytes = bytes("LINE_PREFIX_BYTES");
        let row_bytes = prefix_bytes + dataset.raster_size().0 as u64 * sample.bytes() + suffix_bytes;
        let big_endian = !["lsb", "pc_", "vax"].iter().any(|word| says(sample_type, word));
        Ok(Some(RawFile { file, start_byte: image_start + prefix_bytes, row_bytes, sample, big_endian }))
    }

    /// The one that `^IMAGE` names, or else the label's own.
    fn data_file(&self, dataset: &Dataset) -> Option<LocalFile> {
        let pointer = &self.pds["^IMAGE"];
        let named = pointer[0].as_str().or(pointer.as_str()).unwrap_or_default();
        let files = listed_files(dataset);
        let is_named = |file: &&std::path::PathBuf| file.file_name().is_some_and(|own| own.eq_ignore_ascii_case(named));
        let path = files.iter().find(is_named).or(files.first())?;
        path.is_file().then(|| LocalFile::on_disk(path.clone()))
    }

    /// `^IMAGE` is a file, a place, or both. A place counts records or bytes from 1.
    fn image_start_byte(&self) -> Option<u64> {
        let pointer = &self.pds["^IMAGE"];
        let place = if pointer.is_array() { &pointer[1] } else { pointer };
        if let Some(record) = place.as_u64() {
            return record.checked_sub(1)?.checked_mul(number(&self.pds["RECORD_BYTES"])? as u64);
        }
        if let Some(byte) = place["value"].as_u64() {
            return byte.checked_sub(1);
        }
        match place.as_str()?.split_once('<') {
            Some((byte, _unit)) => byte.trim().parse::<u64>().ok()?.checked_sub(1),
            None => Some(0),
        }
    }
}
