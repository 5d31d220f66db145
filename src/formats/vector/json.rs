//! GeoJSON.

use std::io::Read;

use anyhow::Result;
use geojson::{Feature, GeoJson, GeometryValue, JsonObject, Position};
use serde_json::Value;

use super::{Declared, Edges, Features};
use crate::formats::LocalFile;
use crate::support::{ReadingFile, refuse};

pub fn read(file: &LocalFile, features: &mut Features) -> Result<()> {
    let mut text = String::new();
    encoding_rs_io::DecodeReaderBytes::new(file.open()?).read_to_string(&mut text).reading(file.shown())?;
    let (members, all) = match serde_json::from_str(&with_null_for_nan(&text)) {
        Ok(GeoJson::FeatureCollection(collection)) => (collection.foreign_members, collection.features),
        Ok(GeoJson::Feature(feature)) => (feature.foreign_members.clone(), vec![feature]),
        Ok(GeoJson::Geometry(geometry)) => (geometry.foreign_members.clone(), vec![Feature::from(geometry)]),
        Err(error) => refuse!("{} is not GeoJSON, or is cut short: {:.200}", file.name, error.to_string()),
    };
    let declared = declared_in(members.as_ref(), &file.name)?;
    for (number, feature) in (1..).zip(all) {
        let Some(geometry) = feature.geometry.filter(|geometry| !is_empty_point(geometry)) else {
            features.add(None, None)?;
            continue;
        };
        if !has_whole_positions(&geometry.value) {
            refuse!("{}, feature {number}: a position has under two numbers; correct it", file.name);
        }
        let properties = feature.properties.unwrap_or_default();
        let field = features.find_label_field(properties.keys().map(String::as_str));
        let label = match field.and_then(|field| properties.values().nth(field)) {
            None | Some(Value::Null) => None,
            Some(Value::String(text)) => Some(text.clone()),
            Some(other) => Some(other.to_string()),
        };
        let edges = if is_measurement_of_format_1(&properties) { Edges::Shortest } else { Edges::Straight };
        features.begin_layer(declared.clone(), edges);
        features.add(Some(&geo_types::Geometry::try_from(geometry).reading(file.shown())?), label.as_deref())?;
    }
    Ok(())
}

fn is_empty_point(geometry: &geojson::Geometry) -> bool {
    matches!(&geometry.value, GeometryValue::Point { coordinates } if coordinates.is_empty())
}

/// A measurement that tharsis saved in its first format holds only the corners of its geodesics.
fn is_measurement_of_format_1(properties: &JsonObject) -> bool {
    let has = |key| properties.contains_key(key);
    (has("bearings_deg") && has("distances_m") || has("perimeter_m") && has("void_m2")) && !has("format")
}

/// Python and JavaScript write NaN and Infinity, which JSON lacks.
fn with_null_for_nan(json: &str) -> String {
    let mut mended = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(start) = rest.find(['"', 'N', 'I']) {
        let (before, from) = rest.split_at(start);
        if let Some(after) = from.strip_prefix("NaN").or(from.strip_prefix("Infinity")) {
            mended += before.strip_suffix('-').unwrap_or(before);
            mended += "null";
            rest = after;
            continue;
        }
        let mut values = serde_json::Deserializer::from_str(from).into_iter::<serde::de::IgnoredAny>();
        // What is no whole string here is an error, which the parser will name.
        let Some(Ok(_string)) = values.next() else { break };
        let (copied, after) = rest.split_at(start + values.byte_offset());
        mended += copied;
        rest = after;
    }
    mended + rest
}

/// The conversion takes them for granted.
fn has_whole_positions(geometry: &GeometryValue) -> bool {
    let is_whole = |position: &Position| position.len() >= 2;
    match geometry {
        GeometryValue::Point { coordinates } => is_whole(coordinates),
        GeometryValue::MultiPoint { coordinates } | GeometryValue::LineString { coordinates } => {
            coordinates.iter().all(is_whole)
        }
        GeometryValue::MultiLineString { coordinates } | GeometryValue::Polygon { coordinates } => {
            coordinates.iter().flatten().all(is_whole)
        }
        GeometryValue::MultiPolygon { coordinates } => coordinates.iter().flatten().flatten().all(is_whole),
        GeometryValue::GeometryCollection { geometries } => {
            geometries.iter().all(|each| has_whole_positions(&each.value))
        }
    }
}

/// The `crs` of the format's first edition, which GDAL and QGIS still write.
fn declared_in(members: Option<&JsonObject>, name: &str) -> Result<Declared> {
    let Some(crs) = members.and_then(|members| members.get("crs")).filter(|crs| !crs.is_null()) else {
        return Ok(Declared::Nothing);
    };
    let code = crs["properties"]["name"].as_str().unwrap_or_default();
    // GDAL would also take a URL or the name of a file.
    let is_code =
        code.contains(':') && code.chars().all(|letter| letter.is_ascii_alphanumeric() || ":._".contains(letter));
    if code.ends_with("CRS84") || code.ends_with(":4326") {
        Ok(Declared::Degrees)
    } else if is_code {
        Ok(Declared::System(code.to_owned()))
    } else {
        refuse!("{name} has a crs that is no code; remove it, and give the coordinate system in vector.crs")
    }
}
