//! Opens files as rasters, and turns their values into metres.

mod builtin;
mod csv_cells;
pub mod csv_grid;
#[cfg(feature = "gdal")]
mod gdal_file;
mod mosaic;
mod picture;
pub mod raw;

use std::path::{Path, PathBuf};

use anyhow::Result;
use glam::UVec2;

use super::notes::Notes;
use super::raster::{Raster, Values};
use crate::error::{ReadingFile, refuse};
use crate::scene::{TerrainSettings, has_extension};

pub use builtin::{mars_color, mars_heights};

const MAX_MOSAIC_FILES: usize = 900;
/// What a folder is searched for. Files that only carry a label's data are found through the label.
const MOSAIC_EXTENSIONS: &[&str] =
    &["tif", "tiff", "hgt", "lbl", "cub", "asc", "dem", "bil", "dt0", "dt1", "dt2", "xyz"];

/// `terrain.source` as one raster.
pub fn source(terrain: &TerrainSettings, notes: &mut Notes) -> Result<Raster> {
    let mut files: Vec<PathBuf> = Vec::new();
    for path in terrain.source.iter() {
        if path.is_dir() {
            notes.depend_on(path);
            let entries = std::fs::read_dir(path).and_then(Iterator::collect::<Result<Vec<_>, _>>).reading(path)?;
            let mut found: Vec<_> = entries
                .iter()
                .map(std::fs::DirEntry::path)
                .filter(|file| has_extension(file, MOSAIC_EXTENSIONS))
                .collect();
            if found.is_empty() {
                refuse!(
                    "{} holds no elevation files ({}); list yours in terrain.source",
                    path.display(),
                    MOSAIC_EXTENSIONS.join(", ")
                );
            }
            found.sort();
            files.extend(found);
        } else {
            files.push(path.clone());
        }
    }
    if files.len() > MAX_MOSAIC_FILES {
        refuse!("a mosaic may have {MAX_MOSAIC_FILES} files, not {}; join them with gdalbuildvrt first", files.len());
    }
    let parts =
        files.iter().map(|file| elevation(file, terrain, terrain.height_range, notes)).collect::<Result<_>>()?;
    mosaic::join(parts, notes)
}

pub fn elevation(
    path: &Path,
    terrain: &TerrainSettings,
    height_range: Option<[f64; 2]>,
    notes: &mut Notes,
) -> Result<Raster> {
    require_file(path, notes)?;
    let mut raster = if has_extension(path, &["r8", "r16", "r32", "raw"]) {
        raw::open(path, terrain, notes)?
    } else if has_extension(path, &["csv", "tsv", "txt", "xyz"]) {
        csv_grid::open(path, terrain, notes)?
    } else if is_plain_picture(path, notes) {
        picture::heights(path)?
    } else {
        through_gdal(path, 1, notes)?
    };
    raster.nodata.extend(terrain.nodata);
    match height_range {
        Some(range) => apply_height_range(&mut raster, range)?,
        None => subtract_radius(&mut raster, terrain, notes)?,
    }
    Ok(raster)
}

pub fn color(path: &Path, notes: &mut Notes) -> Result<Raster> {
    require_file(path, notes)?;
    if is_plain_picture(path, notes) { picture::color(path) } else { through_gdal(path, 3, notes) }
}

fn require_file(path: &Path, notes: &mut Notes) -> Result<()> {
    notes.depend_on(path);
    let found = std::fs::metadata(path).reading(path)?;
    if !found.is_file() || found.len() == 0 {
        refuse!("{} is empty, or not a file; name one that holds data", path.display());
    }
    Ok(())
}

/// A PNG or JPEG with no world file or `.aux.xml` to place it.
fn is_plain_picture(path: &Path, notes: &mut Notes) -> bool {
    let mut sidecars = vec![path.with_added_extension("aux.xml")];
    if has_extension(path, &["png", "jpg", "jpeg"]) {
        sidecars.extend(["pgw", "jgw", "wld"].map(|extension| path.with_extension(extension)));
    }
    sidecars.iter().for_each(|sidecar| notes.depend_on(sidecar));
    sidecars.len() > 1 && !sidecars.iter().any(|sidecar| sidecar.exists())
}

#[cfg(feature = "gdal")]
use gdal_file::open as through_gdal;

#[cfg(not(feature = "gdal"))]
fn through_gdal(path: &Path, _channels: usize, _notes: &mut Notes) -> Result<Raster> {
    refuse!(
        "{} needs a build with the `gdal` feature; this one reads plain PNG, JPEG, RAW, CSV and .tiles stores",
        path.display()
    )
}

pub fn apply_height_range(raster: &mut Raster, [low_m, high_m]: [f64; 2]) -> Result<()> {
    let (low, high) = match raster.values {
        Values::Integers { low, high } => (low, high),
        Values::Codes { high } => (0.0, high),
        Values::Floats if middle_value(raster)?.is_none_or(|value| (0.0..=1.0).contains(&value)) => (0.0, 1.0),
        Values::Floats => {
            refuse!("{} holds heights, not codes or values from 0 to 1; remove terrain.height_range", raster.name)
        }
    };
    raster.scale = (high_m - low_m) / (high - low);
    raster.offset = low_m - low * raster.scale;
    if raster.values != Values::Floats {
        raster.values = Values::Integers { low, high };
    }
    Ok(())
}

/// Planetary products often hold the distance from the centre.
fn subtract_radius(raster: &mut Raster, terrain: &TerrainSettings, notes: &mut Notes) -> Result<()> {
    let own_radius_m = raster.georef.as_ref().and_then(|georef| georef.radius_m);
    let radius_m = terrain.radius.or(own_radius_m).unwrap_or(crate::geo::MARS_RADIUS_M);
    if matches!(raster.values, Values::Codes { .. }) {
        return Ok(());
    }
    if radius_m > 5e4 && middle_value(raster)?.is_some_and(|value| (f64::from(value) / radius_m - 1.0).abs() < 0.1) {
        raster.offset -= radius_m;
        notes.read(format!("datum: the file holds radii, so heights are above a sphere of {radius_m} m"));
    } else {
        notes.read("datum: heights are above the file's own zero".to_owned());
    }
    Ok(())
}

/// The median of a few rows.
fn middle_value(raster: &Raster) -> Result<Option<f32>> {
    let mut values = Vec::new();
    for eighth in 0..8 {
        let row = raster.read(0, UVec2::new(0, raster.size.y * eighth / 8), UVec2::new(raster.size.x, 1))?;
        values.extend(row.into_iter().filter(|value| !value.is_nan()));
    }
    values.sort_unstable_by(f32::total_cmp);
    Ok(values.get(values.len() / 2).copied())
}

/// Metres in a unit of height, for the spellings that files use.
fn metres_per(unit: &str) -> Option<f64> {
    Some(match unit.trim().to_lowercase().as_str() {
        "" | "m" | "metre" | "metres" | "meter" | "meters" => 1.0,
        "km" | "kilometre" | "kilometres" | "kilometer" | "kilometers" => 1000.0,
        "dm" | "decimetre" | "decimeter" => 0.1,
        "cm" | "centimetre" | "centimetres" | "centimeter" | "centimeters" => 0.01,
        "mm" | "millimetre" | "millimetres" | "millimeter" | "millimeters" => 0.001,
        "ft" | "foot" | "feet" | "international foot" => 0.3048,
        "us survey foot" | "us survey feet" | "ftus" | "us-ft" | "foot_us" => 1200.0 / 3937.0,
        _ => return None,
    })
}
