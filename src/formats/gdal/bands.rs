//! A dataset's samples: their scale, and their voids.

use std::sync::Arc;

use anyhow::Result;
use gdal::Dataset;
use gdal::errors::GdalError;
use gdal::raster::{GdalDataType, RasterBand};
use glam::UVec2;

use super::{BandChoice, Pooled, blame, vertical};
use crate::formats::raster::{MAX_SAMPLES, Overview, check_size, colors_of};
use crate::formats::{LEAST_CODE_OF_A_PICTURE, Notes, Options, Purpose, Raster, Reader, Storage, Values};
use crate::geo::SampleBox;
use crate::support::refuse;

const MAX_BLOCK_SAMPLES: usize = 1 << 28;
/// A box no larger than this is not searched further for gaps in the data.
const LEAST_SIDE: u32 = 128;
/// With more boxes, the data is not sparse enough to be worth them.
const MOST_BOXES: usize = 4096;
/// Flags of `GDALGetDataCoverageStatus`.
const HAS_DATA: i32 = 2;
const HAS_GAPS: i32 = 4;

#[derive(Clone)]
struct GdalFile {
    name: String,
    dataset: Arc<Pooled>,
    /// The band of each channel.
    bands: Vec<usize>,
    /// NaN for a transparent entry.
    palette: Option<Vec<[f64; 3]>>,
    /// Whether voids must be read from the bands' masks.
    masked: bool,
    /// A band of opacities that GDAL does not take for a mask, as it does only those of 8 and 16 bits that come last.
    alpha: Option<usize>,
    /// Whether samples that GDAL takes as unsigned 16-bit are signed.
    signed: bool,
    /// Its index, unless this reads the full grid.
    overview: Option<usize>,
}

/// The raster's samples, with their scale and their marker of voids.
pub fn raster_of(
    dataset: &Dataset,
    pooled: Arc<Pooled>,
    choice: &BandChoice,
    purpose: Purpose,
    options: &Options,
    name: &str,
    notes: &mut Notes,
) -> Result<Raster> {
    let (columns, rows) = dataset.raster_size();
    let max_samples = if options.on_demand { u64::MAX } else { MAX_SAMPLES };
    let size = check_size(name, columns as u64, rows as u64, max_samples)?;
    let band = blame(dataset.rasterband(choice.data[0]), name)?;
    let (block_columns, block_rows) = band.block_size();
    if block_columns * block_rows > MAX_BLOCK_SAMPLES {
        refuse!(
            "{name} is stored in blocks of over {MAX_BLOCK_SAMPLES} samples; \
             rewrite it with gdal_translate -co TILED=YES"
        );
    }
    let is_rgb = choice.data.len() == 3;
    let is_byte = band.band_type() == GdalDataType::UInt8;
    let is_unscaled = band.scale().unwrap_or(1.0) == 1.0 && band.offset().unwrap_or(0.0) == 0.0;
    let is_bright = || !band.compute_raster_min_max(true).is_ok_and(|range| range.max < LEAST_CODE_OF_A_PICTURE.into());
    let is_grey_picture = || is_byte && is_unscaled && !choice.is_given && is_bright();
    let is_color = purpose == Purpose::Color
        || purpose == Purpose::Layer && (is_rgb || band.color_table().is_some() || is_grey_picture());
    // A coloured palette over heights only tints them; a grey one, or a picture's, is what they are.
    let palette = palette_of(&band).filter(|palette| {
        let is_grey = palette.iter().all(|rgb| rgb[0].is_nan() || rgb[0] == rgb[1] && rgb[1] == rgb[2]);
        let is_picture = is_byte && dataset.geo_transform().is_err();
        is_color || is_picture || is_grey && is_byte
    });
    let channels = if is_color || is_rgb || palette.is_some() { 3 } else { 1 };
    let bands = if is_rgb { choice.data.clone() } else { choice.data.repeat(channels) };
    let mask = blame(band.mask_flags(), name)?;
    let alpha = choice.alpha.filter(|_| !mask.is_alpha());

    let mut scale = band.scale().unwrap_or(1.0);
    let mut offset = band.offset().unwrap_or(0.0);
    if is_color {
        scale =
            if palette.is_some() { 1.0 } else { color_scale(dataset, &choice.data, options.on_demand, name, notes)? };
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
    let reader =
        GdalFile { name: name.to_owned(), dataset: pooled, bands, palette, masked, alpha, signed, overview: None };
    let storage = options.on_demand.then(|| blame(storage_of(&band, &reader), name)).transpose()?;
    Ok(Raster { channels, scale, offset, nodata, storage, ..Raster::new(name.to_owned(), size, values, reader) })
}

fn storage_of(band: &RasterBand, full: &GdalFile) -> Result<Storage, GdalError> {
    let mut storage = Storage::default();
    for index in 0..band.overview_count()? as usize {
        let (columns, rows) = band.overview(index)?.size();
        let reader = Arc::new(GdalFile { overview: Some(index), ..full.clone() });
        storage.overviews.push(Overview { size: UVec2::new(columns as u32, rows as u32), reader });
    }
    storage.overviews.sort_by_key(|overview| std::cmp::Reverse(overview.size.x));
    let (block_columns, block_rows) = band.block_size();
    if block_columns == block_rows && [128, 256, 512, 1024].contains(&block_columns) {
        storage.block_side = block_columns as u32;
    }
    Ok(storage)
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
fn color_scale(dataset: &Dataset, bands: &[usize], by_overview: bool, name: &str, notes: &mut Notes) -> Result<f64> {
    let mut highest = f64::from(f32::MIN_POSITIVE);
    for &index in bands {
        let band = blame(dataset.rasterband(index), name)?;
        if band.band_type() == GdalDataType::UInt8 {
            return Ok(1.0);
        }
        highest = highest.max(blame(band.compute_raster_min_max(by_overview), name)?.max);
    }
    notes.assumed(format!("that 0 is black in {name} and {highest}, its highest value, is white"));
    Ok(255.0 / highest)
}

fn to_signed(value: f64) -> f64 {
    if value >= 32768.0 { value - 65536.0 } else { value }
}

impl GdalFile {
    fn band<'a>(&self, dataset: &'a Dataset, index: usize) -> Result<RasterBand<'a>, GdalError> {
        let band = dataset.rasterband(index)?;
        match self.overview {
            Some(overview) => band.overview(overview),
            None => Ok(band),
        }
    }

    /// Reads one channel, with no regard to the masks.
    fn read_channel(&self, dataset: &Dataset, channel: usize, window: Window) -> Result<Vec<f64>, GdalError> {
        let Window { corner, size } = window;
        let mut values = vec![0f64; size.0 * size.1];
        self.band(dataset, self.bands[channel])?.read_into_slice(corner, size, size, &mut values, None)?;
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

    /// From 0 for a void to 255. It is empty if the file has no mask.
    fn read_opacities(&self, dataset: &Dataset, Window { corner, size }: Window) -> Result<Vec<u8>, GdalError> {
        if let Some(alpha) = self.alpha {
            let band = self.band(dataset, alpha)?;
            // As gdalwarp fills it.
            let opaque = match band.band_type() {
                GdalDataType::UInt16 => 65535.0,
                GdalDataType::Int16 => 32767.0,
                _ => 255.0,
            };
            let values = band.read_as::<f32>(corner, size, size, None)?;
            return Ok(values.data().iter().map(|value| (value / opaque * 255.0).ceil() as u8).collect());
        }
        if !self.masked {
            return Ok(Vec::new());
        }
        let mut in_any = vec![0u8; size.0 * size.1];
        for &band in &self.bands {
            let mask = self.band(dataset, band)?.open_mask_band()?.read_as::<u8>(corner, size, size, None)?;
            for (opacity, in_band) in in_any.iter_mut().zip(mask.data()) {
                *opacity |= in_band;
            }
        }
        Ok(in_any)
    }
}

/// A rectangle of samples, in the types that GDAL takes.
#[derive(Clone, Copy)]
struct Window {
    corner: (isize, isize),
    size: (usize, usize),
}

impl Window {
    fn new(corner: UVec2, size: UVec2) -> Self {
        Self { corner: (corner.x as isize, corner.y as isize), size: (size.x as usize, size.y as usize) }
    }
}

impl Reader for GdalFile {
    fn read(&self, channel: usize, corner: UVec2, size: UVec2) -> Result<Vec<f64>> {
        let window = Window::new(corner, size);
        self.dataset.read(|dataset| {
            let mut values = blame(self.read_channel(dataset, channel, window), &self.name)?;
            for (value, opacity) in values.iter_mut().zip(blame(self.read_opacities(dataset, window), &self.name)?) {
                if opacity == 0 {
                    *value = f64::NAN;
                }
            }
            Ok(values)
        })
    }

    fn read_colors(&self, corner: UVec2, size: UVec2) -> Result<Vec<[f32; 4]>> {
        let window = Window::new(corner, size);
        self.dataset.read(|dataset| {
            let channel = |index| blame(self.read_channel(dataset, index, window), &self.name);
            let mut colors = colors_of(&[channel(0)?, channel(1)?, channel(2)?]);
            for (color, opacity) in colors.iter_mut().zip(blame(self.read_opacities(dataset, window), &self.name)?) {
                color[3] *= f32::from(opacity) / 255.0;
            }
            Ok(colors)
        })
    }

    fn data_boxes(&self) -> Option<Vec<SampleBox>> {
        self.dataset.with(|dataset| Ok(data_boxes(dataset))).ok()?
    }
}

/// Asks GDAL where a VRT or a sparse GeoTIFF has data at all.
fn data_boxes(dataset: &Dataset) -> Option<Vec<SampleBox>> {
    let band = dataset.rasterband(1).ok()?;
    // Without a marker of voids, the gaps read as heights of zero.
    band.no_data_value()?;
    let (columns, rows) = dataset.raster_size();
    let mut to_search = vec![(UVec2::ZERO, UVec2::new(columns as u32, rows as u32))];
    let mut boxes = Vec::new();
    while let Some((corner, size)) = to_search.pop() {
        let status = coverage_status(&band, corner, size);
        if status == HAS_GAPS {
            continue;
        }
        if status == HAS_DATA | HAS_GAPS && size.max_element() > LEAST_SIDE {
            let longer = if size.x > size.y { UVec2::X } else { UVec2::Y };
            let half = size * longer / 2;
            to_search.push((corner, size - half));
            to_search.push((corner + size * longer - half, size - size * longer + half));
        } else if boxes.len() < MOST_BOXES {
            boxes.push(SampleBox::of_size(size).moved(corner.as_dvec2()));
        } else {
            return None;
        }
    }
    Some(boxes)
}

fn coverage_status(band: &RasterBand, corner: UVec2, size: UVec2) -> i32 {
    let [x, y] = corner.as_ivec2().to_array();
    let [columns, rows] = size.as_ivec2().to_array();
    let stop_at = 0;
    // SAFETY: the handle lives as long as `band`, and GDAL takes null for the share that is not wanted.
    unsafe {
        gdal_sys::GDALGetDataCoverageStatus(band.c_rasterband(), x, y, columns, rows, stop_at, std::ptr::null_mut())
    }
}
