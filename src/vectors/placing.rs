//! Puts a vector file's features into the coordinates that users give, with their edges as the file means them.

use anyhow::Result;
use glam::DVec2;

use crate::formats::vector::{Declared, Edges, Features, Layer, Projection};
use crate::formats::{Given, Notes, earth_is_a_label, is_another_body, vector};
use crate::geo::{Body, Crs, MARS_POLAR_RADIUS_M, MARS_RADIUS_M, Route, SampleBox, scale_tangents_of_latitude};
use crate::scene::VectorSettings;
use crate::support::refuse;
use crate::terrain::Manifest;

/// The most points that a file may have once its long edges are cut. It is as many as can be drawn.
const MAX_POINTS: usize = 4_000_000;

/// A file's features on a terrain.
pub struct Placed {
    /// Its parts' ranges count among the points of `route`.
    pub features: Features,
    /// The points of all the parts.
    pub route: Route,
}

/// How one layer's coordinates become longitudes and latitudes.
enum Conversion {
    AsWritten,
    FromPlanetographicMars,
    Projected(Box<Projection>),
}

impl Placed {
    pub fn open(settings: &VectorSettings, manifest: &Manifest, notes: &mut Notes) -> Result<Self> {
        let mut features = vector::open(settings, notes)?;
        for layer in &mut features.layers {
            layer.declared = settings.crs.clone().map_or(layer.declared.clone(), Declared::System);
        }
        let locator = manifest.locator();
        let route = if locator.is_on_a_body() {
            let key = if settings.crs.is_some() { "vector.crs" } else { "a vector's coordinate system" };
            on_body(&mut features, key, manifest, notes)?
        } else if features.parts.iter().any(|part| features.layers[part.layer].declared != Declared::Nothing) {
            let name = &features.name;
            refuse!("{name} is georeferenced and the terrain is not; set terrain.crs, or give x and y in metres");
        } else {
            locator.file_to_terrain(&mut features.points)?;
            Route::of_corners(&features.points)
        };
        features.points = Vec::new();
        Ok(Self { features, route })
    }

    /// The points of one part.
    pub fn points(&self, part: usize) -> &[DVec2] {
        &self.route.points[self.features.parts[part].points.clone()]
    }
}

fn on_body(features: &mut Features, key: &'static str, manifest: &Manifest, notes: &mut Notes) -> Result<Route> {
    let name = &features.name;
    let mut conversions = Vec::new();
    for (index, layer) in features.layers.iter().enumerate() {
        let parts = features.parts.iter().filter(|part| part.layer == index);
        let bounds =
            parts.filter_map(|part| SampleBox::around(&features.points[part.points.clone()])).reduce(SampleBox::union);
        conversions.push(match bounds {
            Some(bounds) => Conversion::of(layer, bounds, key, manifest, name, notes)?,
            None => Conversion::AsWritten,
        });
    }
    let mut route = Route::default();
    for part in &mut features.parts {
        let conversion = &conversions[part.layer];
        let written = &features.points[part.points.clone()];
        let corners = conversion.to_lon_lat(written, name)?;
        let first = route.points.len();
        route.push_corner(corners[0]);
        for (ends, &end) in written.windows(2).zip(&corners[1..]) {
            let point_at = |share: f64| match share {
                1.0 => Ok(end),
                _ => Ok(conversion.to_lon_lat(&[ends[0].lerp(ends[1], share)], name)?[0]),
            };
            match features.layers[part.layer].edges {
                Edges::Straight => route.follow(&point_at)?,
                Edges::Shortest => route.push_corner(end),
            }
            if route.points.len() > MAX_POINTS {
                refuse!("{name} comes to over {MAX_POINTS} pieces on the ground; cut or simplify it with ogr2ogr");
            }
        }
        if matches!(conversion, Conversion::Projected(projection) if projection.grid.crs != Crs::Degrees) {
            route.unwrap_longitudes(first + 1);
        }
        part.points = first..route.points.len();
    }
    Ok(route)
}

impl Conversion {
    fn of(
        layer: &Layer,
        bounds: SampleBox,
        key: &'static str,
        manifest: &Manifest,
        name: &str,
        notes: &mut Notes,
    ) -> Result<Self> {
        let text = match (&layer.declared, manifest.body_radius_m.map(Body::of_radius)) {
            (Declared::System(text), _) => text,
            (Declared::Planetographic, Some(Body::Mars)) => {
                notes.read(format!("the latitudes of {name} are planetographic, and are made planetocentric"));
                return Ok(Self::FromPlanetographicMars);
            }
            (Declared::Planetographic, Some(Body::Other) | None) => {
                refuse!("{name} has planetographic latitudes; name their ellipsoid in vector.crs")
            }
            _ => return Ok(Self::AsWritten),
        };
        let mut own_notes = Notes::default();
        let projection = Projection::of(bounds, Given { text, key, corrects: true }, name, &mut own_notes)?;
        own_notes.sources.iter().for_each(|file| notes.depend_on(&file.path));
        let terrain_radii_m = manifest.body_radius_m.into_iter().chain(manifest.source_grid().radius_m);
        let own_m = projection.grid.radius_m.expect("a system names its body");
        if terrain_radii_m.into_iter().any(|radius_m| !is_another_body(own_m, radius_m)) {
            return Ok(Self::Projected(Box::new(projection)));
        }
        if Body::of_radius(own_m) != Body::Earth || !is_lon_lat(bounds.low) || !is_lon_lat(bounds.high) {
            refuse!("{name} is a map of another body than the terrain's; name the right system in vector.crs");
        }
        notes.inferred(earth_is_a_label(name));
        Ok(Self::AsWritten)
    }

    /// Converts the points in one call to PROJ, and refuses the first that is no longitude and latitude.
    fn to_lon_lat(&self, written: &[DVec2], name: &str) -> Result<Vec<DVec2>> {
        let mut points = written.to_vec();
        if let Self::Projected(projection) = self {
            projection.to_lon_lat(&mut points)?;
        }
        if let Some(index) = points.iter().position(|&point| !is_lon_lat(point)) {
            let DVec2 { x, y } = written[index];
            refuse!(
                "{name} has a point at {x}, {y}, which is no longitude and latitude; name its coordinate system in vector.crs"
            );
        }
        if let Self::FromPlanetographicMars = self {
            scale_tangents_of_latitude(&mut points, (MARS_POLAR_RADIUS_M / MARS_RADIUS_M).powi(2));
        }
        Ok(points)
    }
}

fn is_lon_lat(point: DVec2) -> bool {
    point.x.abs() <= 720.0 && point.y.abs() <= 90.0 + 1e-6
}
