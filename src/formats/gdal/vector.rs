//! Shapefiles, KML, GPX, GeoPackages and other files of features.

use std::ffi::CStr;

use anyhow::Result;
use gdal::vector::{Feature, Geometry, Layer, LayerAccess};
use gdal::{Dataset, DatasetOptions, GdalOpenFlags};

use gdal_sys::OGRwkbGeometryType::{wkbPolyhedralSurface, wkbTIN, wkbTriangle};

use super::{blame, configure, parts, place};
use crate::formats::vector::{Declared, Edges, Features};
use crate::formats::{Input, Notes};
use crate::support::refuse;

/// None of them follows a file to a network.
const DRIVERS: &[&str] =
    &["ESRI Shapefile", "LIBKML", "KML", "GPX", "GPKG", "FlatGeobuf", "GeoJSONSeq", "TopoJSON", "MapInfo File"];
/// Their formats know no other body than Earth, so users put any body's degrees into them. Their edges are geodesics.
const DRIVERS_OF_DEGREES: &[&str] = &["LIBKML", "KML", "GPX"];
/// GPX's tracks and routes once more, point by point.
const REPEATED_LAYERS: [&str; 2] = ["track_points", "route_points"];

/// An arc becomes a chord for each of these.
const ARC_STEP_DEG: f64 = 1.0;

pub fn read_features(input: &Input, features: &mut Features, notes: &mut Notes) -> Result<()> {
    let _gdal = configure();
    let name = &input.name;
    let options = DatasetOptions {
        open_flags: GdalOpenFlags::GDAL_OF_VECTOR,
        allowed_drivers: Some(DRIVERS),
        ..Default::default()
    };
    let dataset = blame(Dataset::open_ex(&input.path, options), name)?;
    for file in parts::listed_files(&dataset) {
        notes.depend_on(&file);
    }
    let driver = dataset.driver().short_name();
    for mut layer in dataset.layers() {
        if driver == "GPX" && REPEATED_LAYERS.contains(&layer.name().as_str()) {
            continue;
        }
        match layer.spatial_ref().filter(place::is_on_a_body) {
            _ if DRIVERS_OF_DEGREES.contains(&driver.as_str()) => {
                features.begin_layer(Declared::Degrees, Edges::Shortest)
            }
            Some(crs) => features.begin_layer(Declared::System(place::wkt2(&crs)), Edges::Straight),
            None => features.begin_layer(Declared::Nothing, Edges::Straight),
        }
        read_layer(&mut layer, driver == "LIBKML", features)?;
    }
    Ok(())
}

fn read_layer(layer: &mut Layer, is_kml: bool, features: &mut Features) -> Result<()> {
    let name = features.name.clone();
    let fields: Vec<String> = layer.defn().fields().map(|field| field.name()).collect();
    let label_field = features.find_label_field(fields.iter().map(String::as_str));
    // SAFETY: it only clears this thread's last error.
    unsafe { gdal_sys::CPLErrorReset() };
    for mut feature in layer.features() {
        check_last_read(&name)?;
        let label = blame(label_field.map(|field| feature.field_as_string(field)).transpose(), &name)?.flatten();
        let mut geometry = blame(plain_geometry_of(&mut feature).map(Geometry::to_geo).transpose(), &name)?;
        // A track has its times as fields.
        let is_timed = || {
            fields
                .iter()
                .position(|field| field == "begin")
                .is_some_and(|begin| matches!(feature.field(begin), Ok(Some(_))))
        };
        if let Some(track) = geometry.as_mut().filter(|_| is_kml && is_timed()) {
            drop_moments_without_a_fix(track);
        }
        features.add(geometry.as_ref(), label.as_deref())?;
    }
    check_last_read(&name)
}

/// In two dimensions, with curves cut into straight pieces and surfaces into polygons. `None` if it has no place.
fn plain_geometry_of<'a>(feature: &'a mut Feature) -> Option<&'a Geometry> {
    // SAFETY: the feature owns its geometry, which may be null. The linear one is a copy, which the feature then takes
    // in its place. Nothing holds the old one, since the feature is borrowed mutably.
    unsafe {
        let own = gdal_sys::OGR_F_GetGeometryRef(feature.c_feature());
        if own.is_null() || gdal_sys::OGR_G_IsEmpty(own) != 0 {
            return None;
        }
        let mut plain = gdal_sys::OGR_G_GetLinearGeometry(own, ARC_STEP_DEG, std::ptr::null_mut());
        if plain.is_null() {
            return None;
        }
        gdal_sys::OGR_G_FlattenTo2D(plain);
        if [wkbPolyhedralSurface, wkbTIN, wkbTriangle].contains(&gdal_sys::OGR_G_GetGeometryType(plain)) {
            plain = gdal_sys::OGR_G_ForceToMultiPolygon(plain);
        }
        gdal_sys::OGR_F_SetGeometryDirectly(feature.c_feature(), plain);
    }
    feature.geometry()
}

/// KML lets a moment of a track have no position, and GDAL puts that at 0, 0.
fn drop_moments_without_a_fix(track: &mut geo_types::Geometry) {
    let mend = |line: &mut geo_types::LineString| line.0.retain(|point| point.x != 0.0 || point.y != 0.0);
    match track {
        geo_types::Geometry::LineString(line) => mend(line),
        geo_types::Geometry::MultiLineString(lines) => lines.iter_mut().for_each(mend),
        _ => {}
    }
}

/// Where a file is damaged, GDAL gives a feature with no geometry, or just ends.
fn check_last_read(name: &str) -> Result<()> {
    // SAFETY: the message is a C string of this thread's, which is copied before GDAL is called again.
    let (class, message) = unsafe {
        (gdal_sys::CPLGetLastErrorType(), CStr::from_ptr(gdal_sys::CPLGetLastErrorMsg()).to_string_lossy().into_owned())
    };
    if class >= gdal_sys::CPLErr::CE_Failure {
        refuse!("{name} is damaged or cut short: {message}");
    }
    Ok(())
}
