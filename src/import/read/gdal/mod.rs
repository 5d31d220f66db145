//! Everything that GDAL opens.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, Once, PoisonError};

use anyhow::Result;
use gdal::raster::{ColorInterpretation, GdalDataType, RasterBand};
use gdal::{Dataset, Metadata};
use glam::{DAffine2, DMat2, DVec2, UVec2};

use super::super::notes::Notes;
use super::super::raster::{MAX_SAMPLES, Raster, Reader, Values, check_size};
use crate::error::{ReadingFile, refuse};
use crate::geo::{Crs, Georef};
use crate::scene::has_extension;

/// Holds a few hundred rows of the widest striped mosaics.
const GDAL_CACHE_MB: &str = "160";
const MAX_BLOCK_SAMPLES: usize = 1 << 28;

struct GdalFile {
    path: PathBuf,
    dataset: Mutex<Dataset>,
    /// The band of each channel.
    bands: Vec<usize>,
    palette: Option<Vec<[f64; 3]>>,
    masked: bool,
}

pub fn open(path: &Path, channels: usize, notes: &mut Notes) -> Result<Raster> {
    configure();
    let name = path.display().to_string();
    let labels = ["lbl", "LBL", "xml"].map(|extension| path.with_extension(extension));
    // A PDS image opens only by its label.
    let by_label = |error| {
        labels.iter().find(|label| label.is_file() && has_extension(path, &["img"])).map_or(Err(error), Dataset::open)
    };
    let dataset = Dataset::open(path).or_else(by_label).map_err(gdal_message).reading(path)?;
    files_of(&dataset).iter().for_each(|file| notes.depend_on(file));
    if dataset.raster_count() == 0 {
        refuse!("{name} holds no single raster; extract one with gdal_translate");
    }
    let (columns, rows) = dataset.raster_size();
    let size = check_size(&name, columns as u64, rows as u64, MAX_SAMPLES)?;
    let band = dataset.rasterband(1)?;
    if band.block_size().0 * band.block_size().1 > MAX_BLOCK_SAMPLES {
        refuse!(
            "{name} is stored in blocks of over {MAX_BLOCK_SAMPLES} samples; rewrite it with gdal_translate -co TILED=YES"
        );
    }
    if channels == 1 && band.color_interpretation() == ColorInterpretation::RedBand {
        refuse!("{name} is a colour picture, not elevation; give it as terrain.color");
    }
    let label: Option<serde_json::Value> =
        dataset.metadata_domain("json:PDS").and_then(|json| serde_json::from_str(json.first()?).ok());
    let georef = georef(&dataset, size, label.as_ref(), &name, notes)?;

    let values = match band.band_type() {
        GdalDataType::UInt8 if channels == 1 && georef.is_none() => Values::Codes { high: 255.0 },
        GdalDataType::UInt16 if channels == 1 && georef.is_none() && band.scale().is_none_or(|scale| scale == 1.0) => {
            Values::Codes { high: 65535.0 }
        }
        GdalDataType::UInt8 => Values::Integers { low: 0.0, high: 255.0 },
        GdalDataType::UInt16 => Values::Integers { low: 0.0, high: 65535.0 },
        GdalDataType::Int16 => Values::Integers { low: -32768.0, high: 32767.0 },
        _ => Values::Floats,
    };
    let (scale, offset) = match channels {
        1 => height_scale(&band, label.as_ref(), &name, notes),
        _ => color_scale(&band, &name, notes).map_err(gdal_message).reading(path)?,
    };
    let palette = band.color_table().filter(|_| channels == 3).map(|table| {
        let entries = (0..table.entry_count()).map(|index| table.entry_as_rgb(index));
        entries
            .map(|entry| {
                entry.filter(|rgba| rgba.a > 0).map_or([f64::NAN; 3], |rgba| [rgba.r, rgba.g, rgba.b].map(f64::from))
            })
            .collect()
    });
    let flags = band.mask_flags()?;
    // A colour is void only where all its bands are, so a picture's marker is left to the reader.
    let nodata = band.no_data_value().filter(|_| channels == 1).into_iter().collect();
    let masked = !flags.is_all_valid() && (channels == 3 || !flags.is_nodata());
    let bands = if channels == 3 && dataset.raster_count() >= 3 { vec![1, 2, 3] } else { vec![1; channels] };
    let reader = GdalFile { path: path.to_owned(), dataset: Mutex::new(dataset), bands, palette, masked };
    Ok(Raster { channels, georef, scale, offset, nodata, ..Raster::new(name, size, values, reader) })
}

fn configure() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // Failures come back as errors; printed as well, they would show twice.
        gdal::config::set_error_handler(|_, _, message| tracing::debug!("GDAL: {message}"));
        for (key, value) in [
            ("GDAL_CACHEMAX", GDAL_CACHE_MB),
            ("GTIFF_REPORT_COMPD_CS", "YES"),
            ("GDAL_ERROR_ON_LIBJPEG_WARNING", "YES"),
        ] {
            if std::env::var_os(key).is_none() {
                gdal::config::set_config_option(key, value).expect("the option holds no NUL");
            }
        }
    });
}

fn gdal_message(error: gdal::errors::GdalError) -> String {
    match error {
        gdal::errors::GdalError::NullPointer { msg, .. } if msg.is_empty() => {
            "GDAL does not know its format".to_owned()
        }
        gdal::errors::GdalError::NullPointer { msg, .. } | gdal::errors::GdalError::CplError { msg, .. } => {
            msg.trim_end_matches('.').to_owned()
        }
        other => other.to_string(),
    }
}

/// The dataset's own file, its sidecars, and the files that a VRT or a label points to.
fn files_of(dataset: &Dataset) -> Vec<PathBuf> {
    // SAFETY: the handle lives as long as `dataset`. GDAL returns null or a list of C strings that the
    // caller owns; it is read within its count and freed once.
    unsafe {
        let list = gdal_sys::GDALGetFileList(dataset.c_dataset());
        let name = |index| std::ffi::CStr::from_ptr(*list.add(index as usize)).to_string_lossy().into_owned().into();
        let files = (0..gdal_sys::CSLCount(list)).map(name).collect();
        gdal_sys::CSLDestroy(list);
        files
    }
}

fn height_scale(band: &RasterBand, label: Option<&serde_json::Value>, name: &str, notes: &mut Notes) -> (f64, f64) {
    let labelled = label.and_then(|label| label["IMAGE"]["UNIT"].as_str());
    let unit = Some(band.unit()).filter(|unit| !unit.is_empty()).or(labelled.map(str::to_owned)).unwrap_or_default();
    let metres = super::metres_per(&unit).unwrap_or_else(|| {
        notes.warn(format!("{name} gives its unit as {unit:?}, which is taken as metres"));
        1.0
    });
    let (scale, offset) = (band.scale().unwrap_or(1.0) * metres, band.offset().unwrap_or(0.0) * metres);
    if (scale, offset) != (1.0, 0.0) {
        notes.read(format!("{name}: metres are value x {scale} + {offset}"));
    }
    (scale, offset)
}

fn color_scale(band: &RasterBand, name: &str, notes: &mut Notes) -> gdal::errors::Result<(f64, f64)> {
    if band.band_type() == GdalDataType::UInt8 {
        return Ok((1.0, 0.0));
    }
    let high = band.compute_raster_min_max(true)?.max.max(f64::MIN_POSITIVE);
    notes.assumed(format!("{name} is not 8-bit: 0 is black and {high} is white"));
    Ok((255.0 / high, 0.0))
}

fn georef(
    dataset: &Dataset,
    size: UVec2,
    label: Option<&serde_json::Value>,
    name: &str,
    notes: &mut Notes,
) -> Result<Option<Georef>> {
    let Ok([west, x_by_column, x_by_row, north, y_by_column, y_by_row]) = dataset.geo_transform() else {
        return Ok(None);
    };
    let steps = DMat2::from_cols_array(&[x_by_column, y_by_column, x_by_row, y_by_row]);
    // GDAL counts from a cell's corner, whichever way the file is registered.
    let sample_to_crs = DAffine2::from_mat2_translation(steps, DVec2::new(west, north) + steps * DVec2::splat(0.5));
    if !sample_to_crs.is_finite() || !steps.determinant().is_normal() {
        refuse!("{name} has an impossible geotransform; correct it with gdal_edit");
    }
    let mut georef = Georef { sample_to_crs, size, crs: Crs::Local, radius_m: None };
    let Some(crs) = dataset.spatial_ref().ok().filter(|crs| crs.is_geographic() || crs.is_projected()) else {
        notes.assumed(format!(
            "{name} names no coordinate system, so its coordinates are metres (gdal_edit -a_srs sets one)"
        ));
        return Ok(Some(georef));
    };
    georef.radius_m = crs.semi_major().ok();
    notes.read(format!("coordinate system: {}", crs.name().unwrap_or_default()));
    if crs.is_geographic() {
        return Ok(Some(Georef { crs: Crs::Degrees, ..georef }));
    }
    georef.crs = Crs::Projected { wkt: crs.to_wkt()?, metres_per_unit: crs.linear_units() };
    if !crs.to_proj4().is_ok_and(|definition| definition.starts_with("+proj=eqc ")) {
        return Ok(Some(georef));
    }
    // An equirectangular map is a grid of degrees under another name; as one, it can wrap round the globe.
    let in_degrees = match label.and_then(|label| bounds_in_label(label, size)) {
        Some(labelled) => labelled,
        None => {
            let middle = (size.as_dvec2() - 1.0) / 2.0;
            let mut points = [middle, middle + DVec2::X * 0.25, middle + DVec2::Y * 0.25];
            georef.to_lon_lat(&mut points)?;
            let step = |to: DVec2| (to - points[0]).map(|degrees| degrees - (degrees / 360.0).round() * 360.0) * 4.0;
            let steps = DMat2::from_cols(step(points[1]), step(points[2]));
            DAffine2::from_mat2_translation(steps, points[0] - steps * middle)
        }
    };
    Ok(Some(Georef { sample_to_crs: in_degrees, crs: Crs::Degrees, ..georef }))
}

/// PDS3 producers disagree on what the projection offsets mean, and GDAL's reading puts the MOLA grids a
/// sample out. Bounds that match the size and the resolution exactly leave no doubt.
fn bounds_in_label(label: &serde_json::Value, size: UVec2) -> Option<DAffine2> {
    let map = &label["IMAGE_MAP_PROJECTION"];
    let number = |key: &str| map[key].as_f64().or_else(|| map[key]["value"].as_f64());
    let corner = DVec2::new(number("WESTERNMOST_LONGITUDE")?, number("MAXIMUM_LATITUDE")?);
    let span = DVec2::new(number("EASTERNMOST_LONGITUDE")?, number("MINIMUM_LATITUDE")?) - corner;
    let step = DVec2::new(1.0, -1.0) / number("MAP_RESOLUTION")?;
    let eastward = map["POSITIVE_LONGITUDE_DIRECTION"].as_str().is_none_or(|way| way.eq_ignore_ascii_case("east"));
    (eastward && (span / step).abs_diff_eq(size.as_dvec2(), 0.01))
        .then(|| DAffine2::from_mat2_translation(DMat2::from_diagonal(step), corner + step / 2.0))
}

impl Reader for GdalFile {
    fn read(&self, channel: usize, corner: UVec2, size: UVec2) -> Result<Vec<f64>> {
        let (corner, size) = ((corner.x as isize, corner.y as isize), (size.x as usize, size.y as usize));
        let mut values = vec![0.0; size.0 * size.1];
        let dataset = self.dataset.lock().unwrap_or_else(PoisonError::into_inner);
        let mut read = || {
            dataset.rasterband(self.bands[channel])?.read_into_slice(corner, size, size, &mut values, None)?;
            if self.masked {
                let mut valid = vec![0u8; values.len()];
                for &band in &self.bands {
                    let mask = dataset.rasterband(band)?.open_mask_band()?.read_as::<u8>(corner, size, size, None)?;
                    valid.iter_mut().zip(mask.data()).for_each(|(valid, mask)| *valid |= mask);
                }
                values.iter_mut().zip(valid).filter(|(_, valid)| *valid == 0).for_each(|(value, _)| *value = f64::NAN);
            }
            Ok(())
        };
        read().map_err(gdal_message).reading(&self.path)?;
        if let Some(palette) = &self.palette {
            for index in values.iter_mut().filter(|index| !index.is_nan()) {
                *index = palette.get(*index as usize).map_or(f64::NAN, |color| color[channel]);
            }
        }
        Ok(values)
    }
}
