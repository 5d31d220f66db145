//! What exports ask of GDAL: GeoTIFFs, and the sweep of a viewshed.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use gdal::raster::{Buffer, ColorInterpretation, GdalType, RasterCreationOptions};
use gdal::spatial_ref::SpatialRef;
use gdal::{Dataset, DriverManager, Metadata};
use gdal_sys::OGRAxisOrientation::OAO_Down;
use glam::{DVec2, UVec2};

use super::bands::Bands;
use super::cells::{Heights, Observer};
use super::grid::Grid;
use super::nodata::NO_ANSWER;
use crate::formats::{HEIGHT_PRODUCT, PRODUCT_KEY};
use crate::geo::{Crs, is_earth};
use crate::support::{PartialFile, check_not_an_input, is_stream};

const OPTIONS: [&str; 3] = ["COMPRESS=DEFLATE", "TILED=YES", "BIGTIFF=IF_SAFER"];
/// GDAL puts there what a TIFF cannot hold, and readers put their statistics there.
const OWN_SIDECAR: &str = "aux.xml";
/// Overviews and masks. Those of a file that is replaced would go on showing it.
const OTHER_SIDECARS: [&str; 5] = ["ovr", "ovr.aux.xml", "msk", "msk.ovr", "aux"];
const LOCAL_METRES: &str = r#"LOCAL_CS["Local", UNIT["metre", 1]]"#;
/// Rows that are read back at a time: one row of the file's tiles.
const ROWS_CHECKED: usize = 256;

pub fn check_available() -> Result<()> {
    Ok(())
}

/// `product` is what `--what` calls it.
pub fn write_geotiff(path: &Path, grid: &Grid, bands: Bands, product: &str, meaning: &str) -> Result<()> {
    let mut dataset = in_memory(grid.size(), bands)?;
    let cell_to_map = grid.cell_to_map();
    let corner = cell_to_map.transform_point2(DVec2::splat(-0.5));
    let [along, down] = [cell_to_map.x_axis, cell_to_map.y_axis].map(without_specks);
    dataset.set_geo_transform(&[corner.x, along.x, down.x, corner.y, along.y, down.y])?;
    dataset.set_spatial_ref(&crs_of(grid, product == HEIGHT_PRODUCT)?)?;
    dataset.set_metadata_item("TIFFTAG_IMAGEDESCRIPTION", meaning, "")?;
    dataset.set_metadata_item(PRODUCT_KEY, product, "")?;
    if product == HEIGHT_PRODUCT {
        // SAFETY: the band lives through the call, and GDAL copies the C string.
        unsafe { gdal_sys::GDALSetRasterUnitType(dataset.rasterband(1)?.c_rasterband(), c"metre".as_ptr()) };
    }

    let partial = PartialFile::create(path)?;
    let draft = partial.folder_for_drafts()?.join("draft.tif");
    write_and_check(&dataset, &draft).with_context(|| format!("cannot write {}; is the disk full?", path.display()))?;
    if is_stream(path) {
        return partial.commit_draft(&draft);
    }
    let own_sidecar = path.with_added_extension(OWN_SIDECAR);
    let mut stale = OTHER_SIDECARS.map(|extension| path.with_added_extension(extension)).to_vec();
    let sidecar_draft = draft.with_added_extension(OWN_SIDECAR);
    if sidecar_draft.exists() {
        PartialFile::create(&own_sidecar)?.commit_draft(&sidecar_draft)?;
    } else {
        stale.push(own_sidecar);
    }
    stale.retain(|sidecar| sidecar.exists());
    stale.iter().try_for_each(|sidecar| check_not_an_input(sidecar))?;
    partial.commit_draft(&draft)?;
    for sidecar in stale {
        std::fs::remove_file(&sidecar).with_context(|| format!("cannot delete the stale {}", sidecar.display()))?;
    }
    Ok(())
}

/// GDAL does not report every failed write, so the file is read back.
fn write_and_check(dataset: &Dataset, draft: &Path) -> Result<()> {
    let options = RasterCreationOptions::from_iter(OPTIONS);
    dataset.create_copy(&DriverManager::get_driver_by_name("GTiff")?, draft, &options)?.close()?;
    let sidecar = std::fs::read_to_string(draft.with_added_extension(OWN_SIDECAR)).ok();
    ensure!(sidecar.is_none_or(|xml| xml.trim_end().ends_with("</PAMDataset>")), "its sidecar is cut short");

    let written = Dataset::open(draft)?;
    ensure!(written.geo_transform().is_ok() && written.spatial_ref().is_ok(), "it has lost its coordinates");
    let (columns, rows) = dataset.raster_size();
    for top in (0..rows).step_by(ROWS_CHECKED) {
        let size = (columns, ROWS_CHECKED.min(rows - top));
        for band in 1..=dataset.raster_count() {
            let read = |from: &Dataset| from.rasterband(band)?.read_as::<f32>((0, top as isize), size, size, None);
            ensure!(read(&written)?.data() == read(dataset)?.data(), "it does not read back as it was written");
        }
    }
    Ok(())
}

/// A rotation that is only rounding would have other programs warp the whole file.
fn without_specks(step: DVec2) -> DVec2 {
    step.map(|part| if part.abs() < 1e-9 * step.length() { 0.0 } else { part })
}

/// The source's system. Its vertical part stays only over heights, and only if it has them in metres upward.
fn crs_of(grid: &Grid, holds_heights: bool) -> Result<SpatialRef> {
    let crs = match (&grid.georef.named, &grid.georef.crs) {
        (Some(named), _) => SpatialRef::from_wkt(&named.wkt)?,
        (None, Crs::Projected { wkt, .. } | Crs::Geographic { wkt, .. }) => SpatialRef::from_wkt(wkt)?,
        (None, Crs::Local) => return Ok(SpatialRef::from_wkt(LOCAL_METRES)?),
        (None, _) if is_earth(grid.radius_m) => SpatialRef::from_epsg(4326)?,
        (None, _) => SpatialRef::from_proj4(&format!("+proj=longlat +R={}", grid.radius_m))?,
    };
    let in_metres = crs.get_attr_value("VERT_CS|UNIT", 1)?.is_none_or(|metres| metres.parse() == Ok(1.0));
    let is_downward = crs.is_vertical() && crs.axis_orientation("VERT_CS", 0).is_ok_and(|way| way == OAO_Down);
    if crs.axes_count() == 3 && !(holds_heights && in_metres && !is_downward) {
        // SAFETY: the handle lives as long as `crs`, and the name may be null.
        let outcome = unsafe { gdal_sys::OSRDemoteTo2D(crs.to_c_hsrs(), std::ptr::null()) };
        ensure!(outcome == gdal_sys::OGRErr::OGRERR_NONE, "GDAL cannot take the vertical part off the source's system");
    }
    Ok(crs)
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
