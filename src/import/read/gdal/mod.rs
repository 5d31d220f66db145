//! Everything that GDAL opens.

mod archive;
mod axes;
mod coverage;
mod label;
mod parts;
mod place;
mod pool;
mod regrid;
mod vertical;

use std::path::Path;
use std::sync::Once;

use anyhow::Result;
use gdal::errors::GdalError;
use gdal::raster::{ColorInterpretation, GdalDataType, RasterBand};
use gdal::{Dataset, Metadata};
use glam::UVec2;

use self::axes::Axes;
use self::label::Label;
use self::pool::Pooled;
use super::files::Input;
use super::{Options, Purpose};
use crate::error::{ReadingFile, refuse};
use crate::import::notes::{Notes, listed};
use crate::import::raster::{MAX_SAMPLES, Raster, Reader, Values, check_size};
use crate::import::sample_box::SampleBox;

pub use archive::{exists, members, unpack};
pub use place::place_in_given_crs;
pub use vertical::vertical_of_given_crs;

/// Holds a few hundred rows of the widest striped mosaics.
const GDAL_CACHE_MB: &str = "160";
const MAX_BLOCK_SAMPLES: usize = 1 << 28;
/// What a file of several variables may call the one that holds its heights.
const HEIGHT_VARIABLES: &[&str] = &["z", "elevation", "height", "topo", "topography", "altitude", "dem", "bathymetry"];

struct GdalFile {
    name: String,
    dataset: Pooled,
    /// The band of each channel.
    bands: Vec<usize>,
    /// NaN for a transparent entry.
    palette: Option<Vec<[f64; 3]>>,
    /// Whether voids must be read from the bands' masks.
    masked: bool,
    /// Whether samples that GDAL takes as unsigned 16-bit are signed.
    signed: bool,
}

/// For heights it has three channels if the file is a colour picture.
pub fn open(input: &Input, purpose: Purpose, options: &Options, notes: &mut Notes) -> Result<Raster> {
    configure();
    let name = &input.name;
    super::sidecars::watch(&input.path, notes);
    let mut pooled = open_one_raster(input, notes)?;
    let axes = pooled.with(|dataset| Ok(Axes::of(dataset, &input.path)))?;
    if axes.is_some() {
        pooled = pooled.with_rows_as_stored();
    }
    let mut raster = pooled.clone().with(|dataset| {
        let label = Label::of(dataset);
        let mut raster = bands_of(dataset, pooled, purpose, options, name, notes)?;
        if let Some(padded) = label.padded_rows(dataset, name)? {
            raster.reader = Box::new(padded);
        }
        raster.georef = place::georef(dataset, &label, axes.as_ref(), options, name, notes)?;
        if purpose == Purpose::Heights {
            raster.vertical = vertical::of(dataset, &label, options, name, notes)?;
            raster.values = vertical::values(dataset, &raster, options, notes)?;
        }
        Ok(raster)
    })?;
    if let Some(axes) = axes {
        raster.nodata.extend(options.terrain.nodata);
        raster = regrid::onto_even_axes(raster, axes, notes);
    }
    Ok(raster)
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
            // Reading must leave nothing in the user's folders.
            ("CPL_VSIL_GZIP_WRITE_PROPERTIES", "NO"),
        ] {
            if std::env::var_os(key).is_none() {
                gdal::config::set_config_option(key, value).expect("the option holds no NUL");
            }
        }
    });
}

/// Blames a failure of GDAL's on the user's file.
fn blame<T>(outcome: Result<T, GdalError>, name: &str) -> Result<T> {
    let message = |error| match error {
        GdalError::NullPointer { msg, .. } if msg.is_empty() => "GDAL does not know its format".to_owned(),
        GdalError::NullPointer { msg, .. } | GdalError::CplError { msg, .. } => msg.trim_end_matches('.').to_owned(),
        other => other.to_string(),
    };
    outcome.map_err(message).reading(Path::new(name))
}

/// The file itself, its label, or the variable in it that holds heights.
fn open_one_raster(input: &Input, notes: &mut Notes) -> Result<Pooled> {
    let name = &input.name;
    let mut pooled = Pooled::new(&input.path, name);
    // A PDS image opens only by its label.
    if input.has_extension(&["img"]) && pooled.with(|_| Ok(())).is_err() {
        let labels = ["lbl", "LBL", "xml"].map(|extension| input.path.with_extension(extension));
        if let Some(label) = labels.iter().find(|label| exists(label)) {
            pooled = Pooled::new(label, name);
        }
    }
    let (has_raster, rasters) = pooled.with(|dataset| {
        parts::depend_on_files_of(dataset, notes);
        Ok((dataset.raster_count() > 0, subdatasets(dataset)))
    })?;
    if has_raster {
        if rasters.len() > 1 {
            notes.warn(format!("{name} holds {} rasters, and only the first is read", rasters.len()));
        }
        return Ok(pooled);
    }
    let is_heights = |raster: &&String| {
        let variable = raster.rsplit([':', '/']).next().unwrap_or_default();
        HEIGHT_VARIABLES.iter().any(|known| variable.eq_ignore_ascii_case(known))
    };
    match rasters.iter().filter(is_heights).collect::<Vec<_>>()[..] {
        [heights] => {
            notes.assumed(format!("the heights are {heights}, by its name, of {} rasters in the file", rasters.len()));
            Ok(Pooled::new(Path::new(heights), name))
        }
        _ if rasters.is_empty() => refuse!("{name} holds no raster; grid its points or lines with gdal_grid"),
        _ => refuse!(
            "{name} holds several rasters: {}; extract one, as with: gdal_translate {} heights.tif",
            listed(&rasters),
            shlex::try_quote(&rasters[0])?
        ),
    }
}

fn subdatasets(dataset: &Dataset) -> Vec<String> {
    let name_of = |number| dataset.metadata_item(&format!("SUBDATASET_{number}_NAME"), "SUBDATASETS");
    (1..).map_while(name_of).collect()
}

/// The raster's samples, with their scale and their marker of voids.
fn bands_of(
    dataset: &Dataset,
    pooled: Pooled,
    purpose: Purpose,
    options: &Options,
    name: &str,
    notes: &mut Notes,
) -> Result<Raster> {
    let (columns, rows) = dataset.raster_size();
    let size = check_size(name, columns as u64, rows as u64, MAX_SAMPLES)?;
    let band = blame(dataset.rasterband(1), name)?;
    let (block_columns, block_rows) = band.block_size();
    if block_columns * block_rows > MAX_BLOCK_SAMPLES {
        refuse!(
            "{name} is stored in blocks of over {MAX_BLOCK_SAMPLES} samples; \
             rewrite it with gdal_translate -co TILED=YES"
        );
    }
    let band_count = dataset.raster_count();
    let is_rgb = band_count >= 3 && band.color_interpretation() == ColorInterpretation::RedBand;
    let is_packed = band_count >= 3 && band.band_type() == GdalDataType::UInt8;
    // A coloured palette over heights only tints them; a grey one, or a picture's, is what they are.
    let palette = palette_of(&band).filter(|palette| {
        let is_grey = palette.iter().all(|rgb| rgb[0].is_nan() || rgb[0] == rgb[1] && rgb[1] == rgb[2]);
        let is_picture = band.band_type() == GdalDataType::UInt8 && dataset.geo_transform().is_err();
        purpose == Purpose::Color || is_picture || is_grey && band.band_type() == GdalDataType::UInt8
    });
    let channels = if purpose == Purpose::Color || is_rgb || is_packed || palette.is_some() { 3 } else { 1 };
    let bands = if channels == 3 && band_count >= 3 { vec![1, 2, 3] } else { vec![1; channels] };
    let mask = blame(band.mask_flags(), name)?;
    let bands_read = bands[channels - 1] + usize::from(mask.is_alpha());
    if band_count > bands_read {
        let text = format!(
            "{name} has {band_count} bands, of which the first {bands_read} can be read; \
             choose others with gdal_translate -b"
        );
        // Imagery often has an infrared band too.
        if channels == 3 && bands_read >= 3 { notes.read(text) } else { notes.warn(text) }
    }

    let mut scale = band.scale().unwrap_or(1.0);
    let mut offset = band.offset().unwrap_or(0.0);
    if purpose == Purpose::Color {
        scale = if palette.is_some() { 1.0 } else { color_scale(dataset, &bands, name, notes)? };
        offset = 0.0;
    }
    if !scale.is_normal() || !offset.is_finite() {
        refuse!("{name} has an impossible scale or offset; correct it with gdal_translate -a_scale and -a_offset");
    }
    let signed = purpose == Purpose::Heights && vertical::is_signed_unsaid(dataset, options, name, notes)?;
    // A colour is void only where all its bands are, so a picture's marker is left to its masks.
    let marker = band.no_data_value().filter(|_| channels == 1);
    let nodata = marker.map(|marker| if signed { to_signed(marker) } else { marker }).into_iter().collect();
    let masked = !mask.is_all_valid() && (channels == 3 || !mask.is_nodata());
    let values = if signed { Values::Integers { low: -32768.0, high: 32767.0 } } else { Values::Floats };
    let reader = GdalFile { name: name.to_owned(), dataset: pooled, bands, palette, masked, signed };
    Ok(Raster { channels, scale, offset, nodata, ..Raster::new(name.to_owned(), size, values, reader) })
}

fn palette_of(band: &RasterBand) -> Option<Vec<[f64; 3]>> {
    let table = band.color_table()?;
    let color_of = |index| match table.entry_as_rgb(index) {
        Some(rgba) if rgba.a > 0 => [rgba.r, rgba.g, rgba.b].map(f64::from),
        _ => [f64::NAN; 3],
    };
    Some((0..table.entry_count()).map(color_of).collect())
}

/// What takes a picture's values to the range from 0 to 255.
fn color_scale(dataset: &Dataset, bands: &[usize], name: &str, notes: &mut Notes) -> Result<f64> {
    let mut highest = f64::from(f32::MIN_POSITIVE);
    for index in 1..=bands[bands.len() - 1] {
        let band = blame(dataset.rasterband(index), name)?;
        if band.band_type() == GdalDataType::UInt8 {
            return Ok(1.0);
        }
        highest = highest.max(blame(band.compute_raster_min_max(false), name)?.max);
    }
    notes.assumed(format!("{name} is not 8-bit: 0 is black and {highest} is white"));
    Ok(255.0 / highest)
}

fn to_signed(value: f64) -> f64 {
    if value >= 32768.0 { value - 65536.0 } else { value }
}

impl GdalFile {
    fn read_band(&self, dataset: &Dataset, channel: usize, corner: UVec2, size: UVec2) -> Result<Vec<f64>, GdalError> {
        let corner = (corner.x as isize, corner.y as isize);
        let size = (size.x as usize, size.y as usize);
        let mut values = vec![0.0; size.0 * size.1];
        dataset.rasterband(self.bands[channel])?.read_into_slice(corner, size, size, &mut values, None)?;
        if !self.masked {
            return Ok(values);
        }
        let mut valid_in_any = vec![0u8; values.len()];
        for &band in &self.bands {
            let mask = dataset.rasterband(band)?.open_mask_band()?.read_as::<u8>(corner, size, size, None)?;
            for (valid, in_band) in valid_in_any.iter_mut().zip(mask.data()) {
                *valid |= in_band;
            }
        }
        for (value, valid) in values.iter_mut().zip(valid_in_any) {
            if valid == 0 {
                *value = f64::NAN;
            }
        }
        Ok(values)
    }
}

impl Reader for GdalFile {
    fn read(&self, channel: usize, corner: UVec2, size: UVec2) -> Result<Vec<f64>> {
        let mut values =
            self.dataset.with(|dataset| blame(self.read_band(dataset, channel, corner, size), &self.name))?;
        if let Some(palette) = &self.palette {
            for index in values.iter_mut().filter(|index| !index.is_nan()) {
                *index = palette.get(*index as usize).map_or(f64::NAN, |color| color[channel]);
            }
        }
        if self.signed {
            for value in &mut values {
                *value = to_signed(*value);
            }
        }
        Ok(values)
    }

    fn data_boxes(&self) -> Option<Vec<SampleBox>> {
        self.dataset.with(|dataset| Ok(coverage::data_boxes(dataset))).ok()?
    }
}
