//! What exports ask of GDAL: GeoTIFFs, and the sweep of a viewshed.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use gdal::raster::{Buffer, ColorInterpretation, GdalType, RasterCreationOptions};
use gdal::spatial_ref::SpatialRef;
use gdal::{Dataset, DriverManager, Metadata};
use glam::{DVec2, UVec2};

use super::NO_ANSWER;
use super::bands::Bands;
use super::cells::Heights;
use super::grid::Grid;
use super::viewshed::Observer;
use crate::geo::{Crs, is_earth};
use crate::output::{PartialFile, check_not_an_input};

const OPTIONS: [&str; 3] = ["COMPRESS=DEFLATE", "TILED=YES", "BIGTIFF=IF_SAFER"];
/// GDAL puts there what a TIFF cannot hold, and readers put their statistics there.
const SIDECAR: &str = "aux.xml";

pub fn check_available() -> Result<()> {
    Ok(())
}

pub fn write_geotiff(path: &Path, grid: &Grid, bands: Bands, meaning: &str) -> Result<()> {
    let failure = || format!("cannot write {}", path.display());
    let mut dataset = in_memory(grid.size(), bands)?;
    let cell_to_map = grid.cell_to_map();
    let corner = cell_to_map.transform_point2(DVec2::splat(-0.5));
    let [along, down] = [cell_to_map.x_axis, cell_to_map.y_axis].map(without_specks);
    dataset.set_geo_transform(&[corner.x, along.x, down.x, corner.y, along.y, down.y])?;
    if let Some(crs) = crs_of(grid)? {
        dataset.set_spatial_ref(&crs)?;
    }
    dataset.set_metadata_item("TIFFTAG_IMAGEDESCRIPTION", meaning, "")?;

    // GDAL replaces the file that it is given, so it writes a draft elsewhere.
    let folder = tempfile::tempdir().with_context(failure)?;
    let draft = folder.path().join("draft.tif");
    let options = RasterCreationOptions::from_iter(OPTIONS);
    let copy = dataset.create_copy(&DriverManager::get_driver_by_name("GTiff")?, &draft, &options);
    copy.and_then(Dataset::close).with_context(failure)?;
    publish(&draft, path).with_context(failure)?;

    let sidecar_of = |file: &Path| file.with_added_extension(SIDECAR);
    if sidecar_of(&draft).exists() {
        publish(&sidecar_of(&draft), &sidecar_of(path))?;
    } else if check_not_an_input(&sidecar_of(path)).is_ok() {
        // That of the file which was replaced would override this one's coordinates.
        std::fs::remove_file(sidecar_of(path)).ok();
    }
    Ok(())
}

fn publish(draft: &Path, path: &Path) -> Result<()> {
    let partial = PartialFile::create(path)?;
    std::io::copy(&mut std::fs::File::open(draft)?, &mut std::fs::File::options().write(true).open(partial.path())?)?;
    partial.commit()
}

/// A rotation that is only rounding would have other programs warp the whole file.
fn without_specks(step: DVec2) -> DVec2 {
    step.map(|part| if part.abs() < 1e-9 * step.length() { 0.0 } else { part })
}

fn crs_of(grid: &Grid) -> Result<Option<SpatialRef>> {
    Ok(Some(match (&grid.georef.named, &grid.georef.crs) {
        (Some(named), _) => SpatialRef::from_wkt(&named.wkt)?,
        (None, Crs::Projected { wkt, .. } | Crs::Geographic { wkt, .. }) => SpatialRef::from_wkt(wkt)?,
        (None, Crs::Local) => return Ok(None),
        (None, _) if is_earth(grid.radius_m) => SpatialRef::from_epsg(4326)?,
        (None, _) => SpatialRef::from_proj4(&format!("+proj=longlat +R={}", grid.radius_m))?,
    }))
}

fn in_memory(size: UVec2, bands: Bands) -> Result<Dataset> {
    match bands {
        Bands::Numbers(mut values, void) => {
            for value in values.iter_mut().filter(|value| value.is_nan()) {
                *value = void;
            }
            with_bands(size, vec![values], Some(void.into()))
        }
        Bands::Answers(answers) => with_bands(size, vec![answers], Some(NO_ANSWER.into())),
        Bands::Colors(colors) => {
            use ColorInterpretation::{AlphaBand, BlueBand, GreenBand, RedBand};
            let channel = |index: usize| colors.iter().map(|color| color[index]).collect();
            let dataset = with_bands::<u8>(size, (0..4).map(channel).collect(), None)?;
            for (number, meaning) in (1..).zip([RedBand, GreenBand, BlueBand, AlphaBand]) {
                dataset.rasterband(number)?.set_color_interpretation(meaning)?;
            }
            Ok(dataset)
        }
    }
}

fn with_bands<T: GdalType + Copy>(size: UVec2, bands: Vec<Vec<T>>, void: Option<f64>) -> Result<Dataset> {
    let shape = (size.x as usize, size.y as usize);
    let driver = DriverManager::get_driver_by_name("MEM")?;
    let dataset = driver.create_with_band_type::<T, _>("", shape.0, shape.1, bands.len())?;
    for (number, values) in (1..).zip(bands) {
        let mut band = dataset.rasterband(number)?;
        band.write((0, 0), shape, &mut Buffer::new(shape, values))?;
        if void.is_some() {
            band.set_no_data_value(void)?;
        }
    }
    Ok(dataset)
}

/// 1 or 0 for each cell. The heights hold the body's curve already, so the cells' size does not matter.
pub fn visible_cells(heights: &Heights, from: UVec2, observer: &Observer) -> Result<Vec<u8>> {
    let mut dataset = with_bands(heights.size, vec![heights.values_m.clone()], None)?;
    dataset.set_geo_transform(&[0.0, 1.0, 0.0, 0.0, 0.0, -1.0])?;
    let band = dataset.rasterband(1)?;
    let visible = 1.0;
    let hidden = 0.0;
    let no_nodata = -1.0;
    let no_curve = 0.0;
    let no_limit = 0.0;
    // SAFETY: the band outlives the call, the names are C strings, and the lists and the callback may be null. GDAL
    // returns null or a dataset that the caller owns.
    let swept = unsafe {
        let handle = gdal_sys::GDALViewshedGenerate(
            band.c_rasterband(),
            c"MEM".as_ptr(),
            c"".as_ptr(),
            std::ptr::null_mut(),
            f64::from(from.x) + 0.5,
            -f64::from(from.y) - 0.5,
            observer.eye_m,
            observer.target_m,
            visible,
            hidden,
            hidden,
            no_nodata,
            no_curve,
            gdal_sys::GDALViewshedMode::GVM_Edge,
            no_limit,
            None,
            std::ptr::null_mut(),
            gdal_sys::GDALViewshedOutputType::GVOT_NORMAL,
            std::ptr::null_mut(),
        );
        ensure!(!handle.is_null(), "GDAL could not make the viewshed");
        Dataset::from_c_dataset(handle)
    };
    ensure!(swept.raster_size() == dataset.raster_size(), "GDAL made a viewshed of another size");
    let (_shape, answers) = swept.rasterband(1)?.read_band_as::<u8>()?.into_shape_and_vec();
    Ok(answers)
}
