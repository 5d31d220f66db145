//! Writes a GeoTIFF a block at a time.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gdal::raster::{Buffer, RasterCreationOptions};
use gdal::spatial_ref::SpatialRef;
use gdal::{Dataset, DriverManager, Metadata};
use gdal_sys::OGRAxisOrientation::OAO_Down;
use glam::DVec2;

use super::product::{Label, Storage};
use crate::formats::{ConfiguredGdal, HEIGHT_PRODUCT, PRODUCT_KEY, configure_gdal};
use crate::geo::{Crs, is_earth};
use crate::support::{PartialFile, check_not_an_input, is_stream};
use crate::tools::grid::{Block, Grid};

const COLOR_OPTIONS: [&str; 2] = ["PHOTOMETRIC=RGB", "ALPHA=YES"];
const NO_ANSWER: f32 = 255.0;
const OPTIONS: [&str; 3] = ["COMPRESS=DEFLATE", "TILED=YES", "BIGTIFF=IF_SAFER"];
/// GDAL puts there what a TIFF cannot hold, and readers put their statistics there.
const OWN_SIDECAR: &str = "aux.xml";
/// Overviews and masks. Those of a file that is replaced would go on showing it.
const OTHER_SIDECARS: [&str; 5] = ["ovr", "ovr.aux.xml", "msk", "msk.ovr", "aux"];
const LOCAL_METRES: &str = r#"LOCAL_CS["Local", UNIT["metre", 1]]"#;

pub struct GeoTiff {
    dataset: Dataset,
    storage: Storage,
    /// Each block of each band, with a checksum. GDAL does not report every failed write, so the file is read back.
    written: Vec<(Block, usize, blake3::Hash)>,
    path: PathBuf,
    draft: PathBuf,
    partial: PartialFile,
    _gdal: ConfiguredGdal,
}

pub fn check_available() -> Result<()> {
    Ok(())
}

impl GeoTiff {
    pub fn create(path: &Path, grid: &Grid, label: &Label) -> Result<Self> {
        let _gdal = configure_gdal();
        let partial = PartialFile::create(path)?;
        let draft = partial.folder_for_drafts()?.join("draft.tif");
        let dataset = create_dataset(&draft, grid, label).with_context(|| failure(path))?;
        Ok(Self { dataset, storage: label.storage, written: Vec::new(), path: path.to_owned(), draft, partial, _gdal })
    }

    pub fn write(&mut self, block: Block, values: Vec<f32>) -> Result<()> {
        let or_void = |void: f32| values.iter().map(|&value| if value.is_nan() { void } else { value }).collect();
        let bands: Vec<Vec<f32>> = match self.storage {
            Storage::Floats(void) => vec![or_void(void)],
            Storage::Answers => vec![or_void(NO_ANSWER)],
            Storage::Colors => {
                let rgba = |&rgb: &f32| if rgb.is_nan() { [0; 4] } else { (rgb as u32 | 0xFF00_0000).to_le_bytes() };
                (0..4).map(|channel| values.iter().map(|rgb| rgba(rgb)[channel].into()).collect()).collect()
            }
        };
        let (corner, size) = window_of(block);
        for (number, values) in (1..).zip(bands) {
            self.written.push((block, number, blake3::hash(bytemuck::cast_slice(&values))));
            let written = self.dataset.rasterband(number)?.write(corner, size, &mut Buffer::new(size, values));
            written.with_context(|| failure(&self.path))?;
        }
        Ok(())
    }

    /// Gives the file its name, if it is whole.
    pub fn commit(self) -> Result<()> {
        let Self { dataset, written, path, draft, partial, .. } = self;
        close_and_check(dataset, &draft, &written).with_context(|| failure(&path))?;
        if is_stream(&path) {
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
}

fn failure(path: &Path) -> String {
    format!("cannot write {}; is the disk full?", path.display())
}

fn window_of(block: Block) -> ((isize, isize), (usize, usize)) {
    ((block.corner.x as isize, block.corner.y as isize), (block.size.x as usize, block.size.y as usize))
}

fn create_dataset(draft: &Path, grid: &Grid, label: &Label) -> Result<Dataset> {
    let driver = DriverManager::get_driver_by_name("GTiff")?;
    let (_, (columns, rows)) = window_of(Block::whole(grid.size()));
    let options = RasterCreationOptions::from_iter(OPTIONS);
    let (mut dataset, void) = match label.storage {
        Storage::Floats(void) => {
            (driver.create_with_band_type_with_options::<f32, _>(draft, columns, rows, 1, &options)?, Some(void))
        }
        Storage::Answers => {
            (driver.create_with_band_type_with_options::<u8, _>(draft, columns, rows, 1, &options)?, Some(NO_ANSWER))
        }
        Storage::Colors => {
            let options = RasterCreationOptions::from_iter(OPTIONS.into_iter().chain(COLOR_OPTIONS));
            (driver.create_with_band_type_with_options::<u8, _>(draft, columns, rows, 4, &options)?, None)
        }
    };
    let cell_to_map = grid.georef.sample_to_map();
    let corner = cell_to_map.transform_point2(DVec2::splat(-0.5));
    let [along, down] = [cell_to_map.x_axis, cell_to_map.y_axis].map(without_rounding_noise);
    dataset.set_geo_transform(&[corner.x, along.x, down.x, corner.y, along.y, down.y])?;
    dataset.set_spatial_ref(&crs_of(grid, label.name == HEIGHT_PRODUCT)?)?;
    dataset.set_metadata_item("TIFFTAG_IMAGEDESCRIPTION", label.meaning, "")?;
    dataset.set_metadata_item(PRODUCT_KEY, label.name, "")?;
    if let Some(void) = void {
        let mut band = dataset.rasterband(1)?;
        band.set_no_data_value(Some(void.into()))?;
        let unit = std::ffi::CString::new(label.unit)?;
        // SAFETY: the band lives through the call, and GDAL copies the C string.
        unsafe { gdal_sys::GDALSetRasterUnitType(band.c_rasterband(), unit.as_ptr()) };
    }
    Ok(dataset)
}

fn close_and_check(dataset: Dataset, draft: &Path, written: &[(Block, usize, blake3::Hash)]) -> Result<()> {
    dataset.close()?;
    let sidecar = std::fs::read_to_string(draft.with_added_extension(OWN_SIDECAR)).ok();
    ensure!(sidecar.is_none_or(|xml| xml.trim_end().ends_with("</PAMDataset>")), "its sidecar is cut short");
    let file = Dataset::open(draft)?;
    ensure!(file.geo_transform().is_ok() && file.spatial_ref().is_ok(), "it has lost its coordinates");
    for &(block, band, checksum) in written {
        let (corner, size) = window_of(block);
        let values = file.rasterband(band)?.read_as::<f32>(corner, size, size, None)?;
        ensure!(
            blake3::hash(bytemuck::cast_slice(values.data())) == checksum,
            "it does not read back as it was written"
        );
    }
    Ok(())
}

/// A rotation that is only rounding would have other programs warp the whole file.
fn without_rounding_noise(step: DVec2) -> DVec2 {
    step.map(|part| if part.abs() < 1e-9 * step.length() { 0.0 } else { part })
}

/// The source's system. Its vertical part stays only over heights, and only if it has them in metres upward.
fn crs_of(grid: &Grid, holds_heights: bool) -> Result<SpatialRef> {
    let crs = match (&grid.georef.named, &grid.georef.crs) {
        (Some(named), _) => SpatialRef::from_wkt(&named.wkt)?,
        (None, Crs::Projected { wkt, .. } | Crs::Geographic { wkt, .. }) => SpatialRef::from_wkt(wkt)?,
        (None, Crs::Local) => return Ok(SpatialRef::from_wkt(LOCAL_METRES)?),
        (None, _) if is_earth(grid.radius_m()) => SpatialRef::from_epsg(4326)?,
        (None, _) => SpatialRef::from_proj4(&format!("+proj=longlat +R={}", grid.radius_m()))?,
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
