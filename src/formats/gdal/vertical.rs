//! What a dataset says of its heights: their type, unit, direction and datum.

use anyhow::Result;
use gdal::raster::{GdalDataType, RasterBand};
use gdal::spatial_ref::SpatialRef;
use gdal::{Dataset, Metadata};
use gdal_sys::OGRAxisOrientation::OAO_Down;

use super::label::Label;
use super::library::blame;
use super::parts::sidecar_text;
use super::place::{is_on_a_body, parse_crs};
use crate::formats::Datum;
use crate::formats::notes::Notes;
use crate::formats::options::{Given, Options};
use crate::formats::raster::{Raster, Values, Vertical};
use crate::geo::{is_earth, is_foot};
use crate::scene::metres_per_unit_in;
use crate::support::refuse;

/// Entries of a band's or a dataset's metadata that give the unit of its values.
const UNIT_KEYS: [&str; 7] = ["units", "unit", "z_units", "zunits", "vertical_units", "elevation_units", "GRIB_UNIT"];
/// Ways to say that there is no unit to give.
const NO_UNIT: [&str; 6] = ["", "n/a", "none", "no", "unknown", "unspecified"];

pub fn of(dataset: &Dataset, band: &RasterBand, label: &Label, options: &Options, name: &str) -> Result<Vertical> {
    let mut crs = dataset.spatial_ref().ok().or_else(|| dataset.gcp_spatial_ref());
    if let Some(given) = options.crs.filter(|given| given.corrects || !crs.as_ref().is_some_and(is_on_a_body)) {
        crs = (!given.is_local()).then(|| parse_crs(given)).transpose()?;
    }
    let mut vertical = crs.as_ref().map(of_crs).unwrap_or_default();

    let mut units = vec![band.unit()];
    units.extend(label.unit().map(str::to_owned));
    for key in UNIT_KEYS {
        units.extend(band.metadata_item(key, ""));
    }
    units.extend(vertical.unit.take());
    // The dataset's plain "units" may well be those of its map.
    for key in &UNIT_KEYS[2..] {
        units.extend(dataset.metadata_item(key, ""));
    }
    // ArcInfo's old projection files have a line for it.
    let projection_file = sidecar_text(dataset, "prj");
    units.extend(projection_file.lines().find_map(|line| line.strip_prefix("zunits")).map(str::to_owned));
    let mut units: Vec<&str> = units.iter().map(|unit| unit.trim()).collect();
    units.retain(|unit| !NO_UNIT.iter().any(|none| unit.eq_ignore_ascii_case(none)));
    let first_known = units.iter().find(|unit| metres_per_unit_in(unit).is_some());
    vertical.unit = first_known.or(units.first()).map(|&unit| unit.to_owned());

    let mut known = units.iter().filter_map(|&unit| Some((unit, metres_per_unit_in(unit)?)));
    if let Some((first, first_m)) = known.next()
        && let Some((other, _)) = known.find(|(_, other_m)| (other_m / first_m - 1.0).abs() > 1e-4)
        && !options.unit.is_some_and(|given| given.corrects)
    {
        refuse!(
            "{name} gives the unit of its heights both as {first:?} and as {other:?}; set terrain.unit to the right one"
        );
    }

    let entry = |key: &str| band.metadata_item(key, "").unwrap_or_default().to_lowercase();
    let direction = entry("positive");
    vertical.downward |= direction == "down" || direction != "up" && entry("standard_name").contains("depth");
    let titles = [entry("long_name"), entry("NETCDF_VARNAME"), band.description().unwrap_or_default().to_lowercase()];
    let mentions_depth = titles.iter().any(|title| title.contains("depth"));
    if mentions_depth && !vertical.downward && direction != "up" && options.unit.is_none() {
        refuse!(
            "{name} speaks of depth but does not say which way is positive; set terrain.unit to \"m down\" or \"m up\""
        );
    }
    Ok(vertical)
}

pub fn vertical_of_given_crs(given: Given) -> Result<Vertical> {
    Ok(of_crs(&parse_crs(given)?))
}

/// What a coordinate system says.
fn of_crs(crs: &SpatialRef) -> Vertical {
    let entry = |path: &str| crs.get_attr_value(path, 0).ok().flatten();
    let has_map_unit = crs.is_projected() || crs.is_local();
    let mut vertical = Vertical { map_in_feet: has_map_unit && is_foot(crs.linear_units()), ..Vertical::default() };
    if crs.is_vertical() {
        vertical.unit = entry("VERT_CS|UNIT");
        let name = entry("VERT_CS|VERT_DATUM").filter(|datum| !datum.eq_ignore_ascii_case("unknown"));
        let is_areoid = name.as_ref().is_some_and(|name| name.to_lowercase().contains("areoid"));
        vertical.datum = name
            .map(|name| if is_areoid { Datum::Areoid } else { Datum::System { name, wkt: super::place::wkt2(crs) } });
        vertical.downward = crs.axis_orientation("VERT_CS", 0).is_ok_and(|way| way == OAO_Down);
    } else if crs.axes_count() == 3 {
        vertical.datum = crs.semi_major().ok().zip(crs.semi_minor().ok()).map(|(radius_m, polar_m)| {
            if is_earth(radius_m) && polar_m != radius_m {
                Datum::System {
                    name: format!("an ellipsoid of {radius_m} by {polar_m:.0} m"),
                    wkt: super::place::wkt2(crs),
                }
            } else {
                Datum::Ellipsoid { radius_m, flattening: 1.0 - polar_m / radius_m }
            }
        });
    }
    vertical
}

/// How far the zero of a 3D or compound system's heights lies over WGS 84, at longitudes and latitudes.
pub fn zero_over_wgs84_m(wkt: &str, places: &[glam::DVec2]) -> Result<Vec<f64>> {
    use gdal::spatial_ref::{AxisMappingStrategy, CoordTransform, CoordTransformOptions};
    let _gdal = super::configure();
    let mut wgs84 = SpatialRef::from_epsg(4979)?;
    wgs84.set_axis_mapping_strategy(AxisMappingStrategy::TraditionalGisOrder);
    let system = SpatialRef::from_wkt(wkt)?;
    // Without its grid, PROJ would leave the heights as they are.
    let mut options = CoordTransformOptions::new()?;
    options.set_ballpark_allowed(false)?;
    let transform = CoordTransform::new_with_options(&wgs84, &system, &options)?;
    // The heights of two points a metre apart also give the system's unit and direction.
    let zero_m = |place: &glam::DVec2| {
        let mut heights = [0.0, 1.0];
        let outcome = transform.transform_coords(&mut [place.x; 2], &mut [place.y; 2], &mut heights);
        outcome
            .ok()
            .map(|()| heights[0] / (heights[0] - heights[1]))
            .filter(|zero_m| zero_m.is_finite())
            .unwrap_or(f64::NAN)
    };
    Ok(places.iter().map(zero_m).collect())
}

/// Unsigned samples that lie nowhere and have no scale are a picture's codes.
pub fn values(dataset: &Dataset, band: &RasterBand, raster: &Raster, options: &Options, notes: &mut Notes) -> Values {
    let name = &raster.name;
    let is_picture = raster.georef.is_none() && raster.scale == 1.0 && raster.offset == 0.0;
    let high = match band.band_type() {
        _ if raster.values != Values::Floats => return raster.values,
        GdalDataType::UInt8 => 255.0,
        GdalDataType::UInt16 => 65535.0,
        GdalDataType::Int16 => return Values::Integers { low: -32768.0, high: 32767.0 },
        _ => return Values::Floats,
    };
    let is_unscaled = raster.scale == 1.0 && raster.vertical.unit.is_none() && options.unit.is_none();
    let is_png = dataset.driver().short_name() == "PNG";
    if !is_picture && is_png && is_unscaled && options.height_range.is_none() && options.terrain.encoding.is_none() {
        notes.assumed(format!("each code of {name} is a metre (terrain.height_range)"));
    }
    if is_picture { Values::Codes { high } } else { Values::Integers { low: 0.0, high } }
}

/// An ESRI header without `PIXELTYPE` means unsigned samples, but SRTM and GTOPO30 came that way with signed ones.
/// No ground stands 32 km high, so reading such heights as signed is right either way.
pub fn is_signed_unsaid(dataset: &Dataset, options: &Options, name: &str, notes: &mut Notes) -> Result<bool> {
    let is_unsigned = blame(dataset.rasterband(1), name)?.band_type() == GdalDataType::UInt16;
    let unit_m = options.unit.and_then(|unit| metres_per_unit_in(unit.text)).unwrap_or(1.0);
    let are_metres = options.height_range.is_none() && unit_m > 0.3;
    if !is_unsigned || !are_metres || dataset.driver().short_name() != "EHdr" {
        return Ok(false);
    }
    let is_unsaid = !sidecar_text(dataset, "hdr").contains("pixeltype");
    if is_unsaid {
        notes.inferred(format!(
            "that the samples of {name} are signed, since no ground stands 32 km high (PIXELTYPE in its .hdr)"
        ));
    }
    Ok(is_unsaid)
}
