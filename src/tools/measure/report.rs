//! A measurement as words, and as GeoJSON.

use std::io::Write;

use anyhow::Result;
use geojson::{Feature, FeatureCollection, Geometry};
use glam::DVec2;
use serde_json::json;

use super::{Area, Profile};
use crate::geo::{Course, Geodesy, Route};
use crate::world::World;

/// Format 1 held only the corners.
const FORMAT_VERSION: u32 = 2;

pub enum Measurement {
    Line(Profile),
    Polygon(Area),
}

impl Measurement {
    /// A name and a value for each line.
    pub fn rows(&self) -> Vec<(&'static str, String)> {
        match self {
            Self::Line(profile) => line_rows(profile),
            Self::Polygon(area) => polygon_rows(area),
        }
    }

    pub fn write_text(&self, out: &mut dyn Write) -> Result<()> {
        for (name, value) in self.rows() {
            writeln!(out, "{name:11}{value}")?;
        }
        Ok(())
    }

    /// In coordinates that a `[[vector]]` reads back to the same place.
    pub fn write_geojson(&self, world: &World, out: &mut dyn Write) -> Result<()> {
        let mut corners = match self {
            Self::Line(profile) => profile.points.clone(),
            Self::Polygon(area) => [&area.corners, &area.corners[..1]].concat(),
        };
        if world.locator().is_on_a_body() {
            corners = straight_in_degrees(&world.geodesy(), &corners)?;
        } else {
            world.locator().terrain_to_file(&mut corners)?;
        }
        if let Self::Polygon(_) = self {
            close_anticlockwise(&mut corners);
        }
        let line: geo_types::LineString = corners.iter().map(|corner| corner.to_array()).collect();
        let geometry = match self {
            Self::Line(_) => Geometry::from(&line),
            Self::Polygon(_) => Geometry::from(&geo_types::Polygon::new(line, Vec::new())),
        };
        let mut properties = self.properties();
        properties["format"] = FORMAT_VERSION.into();
        let properties = properties.as_object().cloned();
        let feature = Feature { geometry: Some(geometry), properties, ..Feature::default() };
        Ok(writeln!(out, "{}", FeatureCollection::from_iter([feature]))?)
    }

    pub fn properties(&self) -> serde_json::Value {
        match self {
            Self::Line(profile) => {
                let [ascent_m, descent_m] = profile.ascent_and_descent_m();
                json!({
                    "length_m": profile.length_m(),
                    "bearings_deg": profile.legs.iter().map(|leg| leg.bearing_deg).collect::<Vec<_>>(),
                    "lowest_m": profile.height_range_m().map(|[low_m, _]| low_m),
                    "highest_m": profile.height_range_m().map(|[_, high_m]| high_m),
                    "ascent_m": ascent_m,
                    "descent_m": descent_m,
                    "distances_m": profile.stations.iter().map(|station| station.distance_m).collect::<Vec<_>>(),
                    "heights_m": profile.stations.iter().map(|station| station.height_m).collect::<Vec<_>>(),
                })
            }
            Self::Polygon(Area { area_m2, perimeter_m, volumes, void_m2, .. }) => json!({
                "area_m2": area_m2,
                "perimeter_m": perimeter_m,
                "base_m": volumes.as_ref().and_then(|volumes| volumes.base_m),
                "volume_above_m3": volumes.as_ref().map(|volumes| volumes.above_m3),
                "volume_below_m3": volumes.as_ref().map(|volumes| volumes.below_m3),
                "void_m2": void_m2,
            }),
        }
    }
}

/// GeoJSON's edges are straight in degrees, so it takes many to follow a geodesic.
fn straight_in_degrees(geodesy: &Geodesy, corners: &[DVec2]) -> Result<Vec<DVec2>> {
    let mut route = Route::of_corners(&corners[..1]);
    for &[from, to] in corners.array_windows() {
        let course = geodesy.course(from, to);
        let along = |share: f64| geodesy.follow(from, Course { length_m: course.length_m * share, ..course });
        route.follow_geodesic(&|share| if share == 1.0 { to } else { along(share) })?;
    }
    Ok(route.points)
}

/// As RFC 7946 has an outline. One that goes round a pole ends a turn from its start, and is closed over that pole.
fn close_anticlockwise(ring: &mut Vec<DVec2>) {
    let first = ring[0];
    let last = ring[ring.len() - 1];
    if (last.x - first.x).abs() > 180.0 {
        let pole = 90f64.copysign(ring.windows(2).map(|edge| edge[0].y * (edge[1].x - edge[0].x).abs()).sum());
        ring.extend([last.with_y(pole), first.with_y(pole), first]);
    }
    if ring.windows(2).map(|edge| (edge[0] - first).perp_dot(edge[1] - first)).sum::<f64>() < 0.0 {
        ring.reverse();
    }
}

fn line_rows(profile: &Profile) -> Vec<(&'static str, String)> {
    let mut rows = vec![("length", metres(profile.length_m(), 1))];
    let bearing = |leg: &Course| format!("{:.2}\u{b0}", leg.bearing_deg);
    match &profile.legs[..] {
        [first, .., last] => rows.push(("bearing", format!("{} first, {} last", bearing(first), bearing(last)))),
        legs => rows.extend(legs.iter().map(|only| ("bearing", bearing(only)))),
    }
    if let Some([low_m, high_m]) = profile.height_range_m() {
        let [ascent_m, descent_m] = profile.ascent_and_descent_m();
        rows.push(("heights", format!("{low_m:.1} to {high_m:.1} m")));
        rows.push(("climb", format!("{ascent_m:.1} m up, {descent_m:.1} m down")));
    }
    let voids = profile.stations.iter().filter(|station| station.height_m.is_nan()).count();
    if voids > 0 {
        rows.push(("no data", format!("at {voids} of {} points", profile.stations.len())));
    }
    rows
}

fn polygon_rows(area: &Area) -> Vec<(&'static str, String)> {
    let mut rows = vec![("area", metres(area.area_m2, 2)), ("perimeter", metres(area.perimeter_m, 1))];
    let Some(volumes) = &area.volumes else {
        rows.push(("volume", "unknown, as most of the outline has no heights; give a level with --base".to_owned()));
        return rows;
    };
    rows.push((
        "base",
        volumes.base_m.map_or("the other terrain".to_owned(), |base_m| format!("{base_m:.1} m at the middle")),
    ));
    rows.push(("above it", metres(volumes.above_m3, 3)));
    rows.push(("below it", metres(volumes.below_m3, 3)));
    if area.void_m2 > 0.0 {
        rows.push(("no data", format!("{}, which the volumes leave out", metres(area.void_m2, 2))));
    }
    rows
}

/// A length, an area or a volume, by its `power`, in metres or kilometres and to five digits.
pub fn metres(value: f64, power: i32) -> String {
    let in_kilometres = value / 1000f64.powi(power);
    let least_in_kilometres = if power == 3 { 0.01 } else { 1.0 };
    let (number, unit) = if in_kilometres >= least_in_kilometres { (in_kilometres, "km") } else { (value, "m") };
    let decimals = if number > 0.0 { (4.0 - number.log10().floor()).clamp(0.0, 6.0) as usize } else { 0 };
    let exponent = ["", "\u{b2}", "\u{b3}"][power as usize - 1];
    format!("{number:.decimals$} {unit}{exponent}")
}
