//! Rasters that are placed by control points, by a sensor's model or by arrays of coordinates, and not by a grid.

use std::ffi::CStr;

use anyhow::Result;
use gdal::spatial_ref::SpatialRef;
use gdal::{Dataset, GeoTransform, Metadata};

use crate::support::refuse;

/// What some drivers give for a raster that has no grid.
pub const PLACEHOLDER_TRANSFORM: GeoTransform = [0.0, 1.0, 0.0, 0.0, 0.0, 1.0];

/// The grid that passes within a quarter of a sample of every control point, if one does, and their system.
pub fn exact_grid(dataset: &Dataset) -> Option<(GeoTransform, Option<SpatialRef>)> {
    const ONLY_IF_EXACT: i32 = 0;
    let mut transform = GeoTransform::default();
    let handle = dataset.c_dataset();
    // SAFETY: the handle lives as long as `dataset`, which owns as many points as it says. GDAL fills six numbers.
    let fits = unsafe {
        let count = gdal_sys::GDALGetGCPCount(handle);
        // Two points leave the rotation open.
        count > 2
            && gdal_sys::GDALGCPsToGeoTransform(
                count,
                gdal_sys::GDALGetGCPs(handle),
                transform.as_mut_ptr(),
                ONLY_IF_EXACT,
            ) != 0
    };
    fits.then(|| (transform, dataset.gcp_spatial_ref()))
}

/// Whether it says where it lies in a way that no grid of its own samples can follow.
pub fn needs_warping(dataset: &Dataset) -> bool {
    let has_domain = |domain| dataset.metadata_domain(domain).is_some_and(|entries| !entries.is_empty());
    let is_placed = !dataset.gcps().is_empty() || has_domain("GEOLOCATION") || has_domain("RPC");
    let has_grid = dataset.geo_transform().is_ok_and(|transform| transform != PLACEHOLDER_TRANSFORM);
    is_placed && !has_grid && exact_grid(dataset).is_none()
}

/// The XML of a VRT that resamples a picture onto a grid. GDAL opens that as it would a path.
pub fn warped(dataset: &Dataset, name: &str) -> Result<String> {
    let arguments = [c"-of", c"VRT", c"-dstalpha"];
    let mut list: Vec<_> = arguments.into_iter().map(CStr::as_ptr).chain([std::ptr::null()]).collect();
    // SAFETY: the list ends in null, and GDAL copies it and writes nothing to it. The options are freed once. The
    // result is null or a dataset that the caller owns, and is closed before its source is.
    let vrt = unsafe {
        let options = gdal_sys::GDALWarpAppOptionsNew(list.as_mut_ptr().cast(), std::ptr::null_mut());
        let mut source = dataset.c_dataset();
        let made =
            gdal_sys::GDALWarp(c"".as_ptr(), std::ptr::null_mut(), 1, &mut source, options, std::ptr::null_mut());
        gdal_sys::GDALWarpAppOptionsFree(options);
        (!made.is_null()).then(|| Dataset::from_c_dataset(made))
    };
    match vrt.and_then(|vrt| vrt.metadata_domain("xml:VRT")) {
        Some(xml) => Ok(xml.concat()),
        None => refuse!("GDAL cannot place {name} by its control points; put it on a regular grid with gdalwarp"),
    }
}
