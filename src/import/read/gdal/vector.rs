//! Shapefiles, KML, GPX and GeoPackages.

use std::ffi::CStr;
use std::path::PathBuf;

use anyhow::Result;
use gdal::vector::{Layer, LayerAccess};
use gdal::{Dataset, DatasetOptions, GdalOpenFlags};

use super::{blame, configure, parts, place};
use crate::error::refuse;
use crate::import::notes::Notes;
use crate::import::read::files::Input;
use crate::import::read::vector::{Declared, Features};

/// None of them follows a file to a network.
const DRIVERS: &[&str] = &["ESRI Shapefile", "LIBKML", "KML", "GPX", "GPKG", "FlatGeobuf"];
/// Their formats know no other body than Earth, so users put any body's degrees into them.
const DRIVERS_OF_DEGREES: &[&str] = &["LIBKML", "KML", "GPX"];
/// GPX's tracks and routes once more, point by point.
const REPEATED_LAYERS: [&str; 2] = ["track_points", "route_points"];

pub fn read_features(input: &Input, features: &mut Features, notes: &mut Notes) -> Result<()> {
    configure();
    let name = &input.name;
    let is_zipped = input.has_extension(&["zip"]);
    let path =
        if is_zipped { PathBuf::from(format!("/vsizip/{{{}}}", input.path.display())) } else { input.path.clone() };
    let options = DatasetOptions {
        open_flags: GdalOpenFlags::GDAL_OF_VECTOR,
        allowed_drivers: Some(DRIVERS),
        ..Default::default()
    };
    let dataset = blame(Dataset::open_ex(path, options), name)?;
    for file in parts::listed_files(&dataset) {
        notes.depend_on(&file);
    }
    let driver = dataset.driver().short_name();
    for mut layer in dataset.layers() {
        if driver == "GPX" && REPEATED_LAYERS.contains(&layer.name().as_str()) {
            continue;
        }
        let declared = match layer.spatial_ref().filter(place::is_on_a_body) {
            _ if DRIVERS_OF_DEGREES.contains(&driver.as_str()) => Declared::Degrees,
            Some(crs) => Declared::System(place::wkt2(&crs)),
            None => Declared::Nothing,
        };
        let points_before = features.points.len();
        read_layer(&mut layer, features)?;
        if features.points.len() > points_before {
            if points_before > 0 && declared != features.declared {
                refuse!("the layers of {name} have different coordinate systems; extract one with ogr2ogr");
            }
            features.declared = declared;
        }
    }
    Ok(())
}

fn read_layer(layer: &mut Layer, features: &mut Features) -> Result<()> {
    let name = features.name.clone();
    let fields: Vec<String> = layer.defn().fields().map(|field| field.name()).collect();
    let label_field = features.find_label_field(fields.iter().map(String::as_str));
    // SAFETY: it only clears this thread's last error.
    unsafe { gdal_sys::CPLErrorReset() };
    for feature in layer.features() {
        check_last_read(&name)?;
        let Some(geometry) = feature.geometry().filter(|geometry| !geometry.is_empty()) else { continue };
        let mut flat = geometry.clone();
        flat.flatten_to_2d();
        let label = blame(label_field.map(|field| feature.field_as_string(field)).transpose(), &name)?.flatten();
        features.add(&blame(flat.to_geo(), &name)?, label.as_deref())?;
    }
    check_last_read(&name)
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
