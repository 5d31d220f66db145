//! Where a dataset lies: its grid, its coordinate system, and its body.

use std::ffi::CStr;

use anyhow::Result;
use gdal::spatial_ref::SpatialRef;
use gdal::{Dataset, GeoTransform};
use glam::{DAffine2, DMat2, DVec2, UVec2};

use super::axes::AxisUnit;
use super::label::Label;
use super::{Axes, control_points};
use crate::formats::{Given, Notes, Options};
use crate::geo::{Crs, Georef, NamedSystem, SampleBox, WGS84_FLATTENING, WGS84_RADIUS_M, is_earth};
use crate::support::refuse;

/// A grid is taken as one of plain degrees if that moves none of its points by more than this many samples.
const DEGREES_TOLERANCE: f64 = 1e-3;

#[derive(Default)]
pub struct Place {
    /// `None` if the file does not say.
    pub georef: Option<Georef>,
    /// Whether the file or the scene gives the unit of its coordinates.
    pub has_unit: bool,
    pub is_on_earth_by_custom: bool,
}

pub fn of(
    dataset: &Dataset,
    label: &Label,
    axes: Option<&Axes>,
    options: &Options,
    name: &str,
    notes: &mut Notes,
) -> Result<Place> {
    let own_transform = own_transform(dataset).map(|transform| (transform, dataset.spatial_ref().ok()));
    let (transform, own_crs) = match own_transform.or_else(|| control_points::exact_grid(dataset)) {
        Some((transform, crs)) => (Some(transform), crs),
        None => (None, dataset.spatial_ref().ok()),
    };
    let mut grid = match (axes, transform) {
        (Some(axes), _) => axes.grid(own_crs.as_ref()),
        (None, Some(transform)) => grid_of(dataset, transform, name)?,
        (None, None) => return Ok(Place::default()),
    };
    let stated = |georef| Place { georef: Some(georef), has_unit: true, is_on_earth_by_custom: false };
    let says_degrees = axes.is_some_and(|axes| axes.unit == AxisUnit::Degrees);
    // Axes in degrees are the grid's own, whatever projection the data came from.
    let usable_crs = own_crs.as_ref().filter(|crs| is_on_a_body(crs) && !(says_degrees && crs.is_projected()));
    if let Some(given) = options.crs.filter(|given| given.corrects || usable_crs.is_none() && !says_degrees) {
        if given.is_local() {
            notes.used(given.key);
            return Ok(stated(grid));
        }
        return place_in_given_crs(grid, given, name, notes).map(stated);
    }
    if let Some(crs) = usable_crs {
        return place_by_label(grid, crs, label, name, notes).map(stated);
    }
    if says_degrees && options.body_radius_m.is_some() {
        return Ok(stated(Georef { crs: Crs::Degrees, ..grid }));
    }
    if says_degrees {
        notes.inferred(format!(
            "that {name} is of Earth, as netCDF's conventions have it (terrain.crs, terrain.radius)"
        ));
        let georef = place(grid, &SpatialRef::from_epsg(4326)?, name, notes)?;
        return Ok(Place { is_on_earth_by_custom: true, ..stated(georef) });
    }
    if let Some(local) = own_crs.filter(|crs| crs.is_local() && crs.linear_units().is_normal()) {
        grid.sample_to_crs = DAffine2::from_scale(DVec2::splat(local.linear_units())) * grid.sample_to_crs;
        return Ok(stated(grid));
    }
    Ok(Place { has_unit: axes.is_some_and(|axes| axes.unit != AxisUnit::Unsaid), ..stated(grid) })
}

fn own_transform(dataset: &Dataset) -> Option<GeoTransform> {
    let mut transform = dataset.geo_transform().ok()?;
    // This driver gives the northern row first, and yet has y grow down the rows.
    if dataset.driver().short_name() == "Terragen" && transform[5] > 0.0 {
        transform[3] += transform[5] * dataset.raster_size().1 as f64;
        transform[5] = -transform[5];
    }
    let is_placeholder = transform == control_points::PLACEHOLDER_TRANSFORM && dataset.spatial_ref().is_err();
    (!is_placeholder).then_some(transform)
}

/// In the file's own coordinates, with no system yet.
fn grid_of(dataset: &Dataset, transform: GeoTransform, name: &str) -> Result<Georef> {
    let [west, x_by_column, x_by_row, north, y_by_column, y_by_row] = transform;
    let steps = DMat2::from_cols_array(&[x_by_column, y_by_column, x_by_row, y_by_row]);
    let corner = DVec2::new(west, north);
    // GDAL counts from a cell's corner, whichever way the file is registered.
    let sample_to_crs = DAffine2::from_mat2_translation(steps, corner + steps * DVec2::splat(0.5));
    if !sample_to_crs.is_finite() || !steps.determinant().is_normal() {
        refuse!("{name} has an impossible geotransform; correct it with gdal_translate -a_ullr");
    }
    let (columns, rows) = dataset.raster_size();
    Ok(Georef::new(sample_to_crs, UVec2::new(columns as u32, rows as u32), Crs::Local))
}

pub fn is_on_a_body(crs: &SpatialRef) -> bool {
    !crs.is_local() && !crs.is_geocentric() && crs.semi_major().is_ok()
}

pub fn parse_crs(given: Given) -> Result<SpatialRef> {
    let _gdal = super::library::configure();
    match SpatialRef::from_definition(given.text.trim()) {
        Ok(crs) if is_on_a_body(&crs) => Ok(crs),
        _ => refuse!(
            "{} is {:?}, which PROJ does not know as the coordinate system of a map; \
             give a code such as \"EPSG:4326\" or \"IAU_2015:49900\", a PROJ string or WKT",
            given.key,
            given.text
        ),
    }
}

/// `grid` has the file's own coordinates.
pub fn place_in_given_crs(grid: Georef, given: Given, name: &str, notes: &mut Notes) -> Result<Georef> {
    let _gdal = super::configure();
    notes.used(given.key);
    // GDAL also takes the name of a file that holds the definition.
    if let Ok(path) = std::path::absolute(given.text.trim())
        && path.is_file()
    {
        notes.depend_on(&path);
    }
    place(grid, &parse_crs(given)?, name, notes)
}

fn place_by_label(grid: Georef, crs: &SpatialRef, label: &Label, name: &str, notes: &mut Notes) -> Result<Georef> {
    let turned = label.central_meridian_west_deg().and_then(|west_deg| with_meridian_west(crs, west_deg));
    let mut georef = place(grid, turned.as_ref().unwrap_or(crs), name, notes)?;
    if let Some(exact) = label.exact_bounds(georef.size).filter(|_| georef.crs == Crs::Degrees) {
        georef.sample_to_crs = exact;
    }
    if let Some(flattening) = label.planetographic_flattening().filter(|_| !georef.planetographic) {
        notes.read("latitudes: planetographic by the label, and made planetocentric".to_owned());
        georef.flattening = flattening;
        georef.planetographic = true;
    }
    Ok(georef)
}

/// `None` unless GDAL took the label's westward meridian for an eastward one.
fn with_meridian_west(crs: &SpatialRef, west_deg: f64) -> Option<SpatialRef> {
    let definition = crs.to_proj4().ok()?;
    let term = definition.split(' ').find(|term| term.starts_with("+lon_0="))?;
    let east_deg: f64 = term["+lon_0=".len()..].parse().ok()?;
    let turns_apart = (east_deg - west_deg) / 360.0;
    let is_mistaken = (turns_apart - turns_apart.round()).abs() < 1e-9;
    SpatialRef::from_proj4(&definition.replace(term, &format!("+lon_0={}", -west_deg))).ok().filter(|_| is_mistaken)
}

fn place(grid: Georef, crs: &SpatialRef, name: &str, notes: &mut Notes) -> Result<Georef> {
    let mut radius_m = crs.semi_major()?;
    let mut flattening = 1.0 - crs.semi_minor()? / radius_m;
    // PROJ moves the coordinates onto this ellipsoid. Those on a sphere it leaves as they are.
    if is_earth(radius_m) && flattening > 0.0 {
        radius_m = WGS84_RADIUS_M;
        flattening = WGS84_FLATTENING;
    }
    let wkt = wkt2(crs);
    let system = if crs.is_projected() {
        Crs::Projected { wkt, metres_per_unit: crs.linear_units() }
    } else {
        // Whole numbers, but for the rounding of the unit in the definition.
        let units_per_turn = (std::f64::consts::TAU / crs.angular_units() * 1e6).round() / 1e6;
        Crs::Geographic { wkt, units_per_turn }
    };
    let mut georef = Georef { crs: system, radius_m: Some(radius_m), flattening, ..grid };
    let crs_name = crs.name().unwrap_or_default();
    notes.read(format!("coordinate system: {crs_name}"));
    let mut middle = [georef.middle_sample()];
    if georef.to_lon_lat(&mut middle).is_err() {
        refuse!("PROJ cannot find longitudes and latitudes in {crs_name:?}, of {name}; name another in terrain.crs");
    }
    if !middle[0].is_finite() || middle[0].y.abs() > 90.0 {
        refuse!("{name} lies outside its coordinate system, {crs_name:?}; name the right one in terrain.crs");
    }

    // An equirectangular map is a grid of degrees under another name. As one, it can wrap round the globe, and its
    // store needs no PROJ.
    let is_equirectangular = crs.to_proj4().is_ok_and(|definition| definition.starts_with("+proj=eqc "));
    if (is_equirectangular || !crs.is_projected())
        && let Some(sample_to_degrees) = as_plain_degrees(&georef, is_earth(radius_m) && !is_equirectangular)?
    {
        let from_degrees = georef.sample_to_crs * sample_to_degrees.inverse();
        georef.named = Some(NamedSystem { wkt: wkt2(crs), from_degrees, flattening });
        georef.sample_to_crs = sample_to_degrees;
        georef.crs = Crs::Degrees;
    }
    // The older WKT keeps only the name of a planetocentric system, and PROJ then takes its latitudes as geodetic.
    let is_centric_by_name = crs.is_geographic() && crs_name.to_lowercase().contains("ocentric");
    if is_centric_by_name && !is_earth(radius_m) {
        georef.flattening = 0.0;
    } else if flattening > 1e-9 && !is_earth(radius_m) {
        georef.planetographic = true;
        notes.read(format!(
            "latitudes: planetographic by the ellipsoid of {name}, and made planetocentric \
             (a sphere in terrain.crs leaves them as they are)"
        ));
    }
    Ok(georef)
}

/// From samples to degrees, if that is affine. With `only_as_is`, only if the grid's coordinates are those degrees,
/// so that the tiles of a product on another datum stay on one grid.
fn as_plain_degrees(georef: &Georef, only_as_is: bool) -> Result<Option<DAffine2>> {
    if is_degrees_by(georef, georef.sample_to_crs)? {
        return Ok(Some(georef.sample_to_crs));
    }
    if only_as_is {
        return Ok(None);
    }
    // Short of half a turn, so that the wrap of longitudes is plain to undo.
    let middle = georef.middle_sample();
    let reach = georef.size.as_dvec2() / 4.0;
    let mut points = [middle, middle + DVec2::X * reach, middle + DVec2::Y * reach];
    georef.to_lon_lat(&mut points)?;
    let step = |to: DVec2, samples: f64| within_half_a_turn(to - points[0]) / samples;
    let steps = DMat2::from_cols(step(points[1], reach.x), step(points[2], reach.y));
    let fitted = DAffine2::from_mat2_translation(steps, points[0] - steps * middle);
    Ok(is_degrees_by(georef, fitted)?.then_some(fitted))
}

fn is_degrees_by(georef: &Georef, sample_to_degrees: DAffine2) -> Result<bool> {
    // Clear of the edges, which may lie just past a pole.
    let inside = SampleBox::of_size(georef.size).grown_by(-georef.middle_sample() / 4.0);
    let samples: Vec<DVec2> = inside.points(4).collect();
    let mut found = samples.clone();
    georef.to_lon_lat(&mut found)?;
    let degrees_to_samples = sample_to_degrees.matrix2.inverse();
    Ok(samples.into_iter().zip(found).all(|(sample, degrees)| {
        let miss_deg = within_half_a_turn(degrees - sample_to_degrees.transform_point2(sample));
        (degrees_to_samples * miss_deg).length() < DEGREES_TOLERANCE
    }))
}

fn within_half_a_turn(degrees: DVec2) -> DVec2 {
    degrees - (degrees / 360.0).round() * 360.0
}

/// The older WKT, which is all that the `gdal` crate writes, cannot say that latitudes are planetocentric.
pub fn wkt2(crs: &SpatialRef) -> String {
    let options = [c"FORMAT=WKT2".as_ptr(), std::ptr::null()];
    let mut text = std::ptr::null_mut();
    // SAFETY: the handle lives as long as `crs`, and the options end in null. GDAL leaves null or a C string that
    // the caller owns; it is copied and freed once.
    unsafe {
        gdal_sys::OSRExportToWktEx(crs.to_c_hsrs(), &mut text, options.as_ptr());
        let wkt = if text.is_null() { String::new() } else { CStr::from_ptr(text).to_string_lossy().into_owned() };
        gdal_sys::VSIFree(text.cast());
        wkt
    }
}
