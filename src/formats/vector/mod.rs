//! Opens files of points, lines and polygons.
//!
//! GDAL reads most formats. GeoJSON and CSV are read without it, so that they work in every build, and so that a CSV
//! may be saved in all the ways that a table of heights may.

mod features;
mod json;

use anyhow::Result;
use glam::{DAffine2, DVec2, UVec2};

pub use features::{Declared, Edges, Features, Layer, MAX_VERTICES, PartKind};

use super::{Given, Input, LocalFile, Notes, gdal, is_archive, table};
use crate::geo::{Crs, Georef, SampleBox};
use crate::scene::VectorSettings;
use crate::support::refuse;

const MAX_BYTES: u64 = 100 << 20;
/// Of the members of an archive that are read. Failing any, its tables are.
const EXTENSIONS: &[&str] = &["shp", "gpkg", "geojson", "geojsonl", "kml", "gpx", "fgb", "tab", "mif", "topojson"];
const SHAPEFILE_PARTS: [&str; 5] = ["shx", "dbf", "prj", "cpg", "qix"];

pub fn open(settings: &VectorSettings, notes: &mut Notes) -> Result<Features> {
    let input = Input::of_file(&settings.source, notes)?;
    check_length(&input)?;
    let mut features = Features::new(input.name.clone(), settings.label.clone());
    if input.has_extension(&["shp"]) {
        SHAPEFILE_PARTS.iter().for_each(|part| notes.watch_for(&input.path.with_extension(part)));
    }
    for member in if is_archive(&input.path) { members_of(&input)? } else { vec![input] } {
        if member.has_extension(&["geojson", "json"]) {
            json::read(&check_length(&member)?, &mut features)?;
        } else if member.has_extension(table::EXTENSIONS) {
            table::read_features(&check_length(&member)?, &mut features)?;
        } else {
            gdal::read_features(&member, &mut features, notes)?;
        }
    }
    features.check()?;
    if features.placeless > 0 {
        notes.read(format!("{}: left out {} features that have no place", features.name, features.placeless));
    }
    Ok(features)
}

fn check_length(input: &Input) -> Result<LocalFile> {
    let file = input.local()?;
    if file.bytes()? > MAX_BYTES {
        let limit_mb = MAX_BYTES >> 20;
        refuse!("{} is over the {limit_mb} MB that a vector file may be; cut or simplify it with ogr2ogr", input.name);
    }
    Ok(file)
}

/// The vector files in an archive, in any of its folders.
fn members_of(archive: &Input) -> Result<Vec<Input>> {
    let members = gdal::members(&archive.path)?.into_iter();
    let (vectors, mut others): (Vec<_>, Vec<_>) = members.partition(|member| member.has_extension(EXTENSIONS));
    others.retain(|member| member.has_extension(&["json", "csv", "tsv"]));
    if vectors.is_empty() && others.is_empty() {
        refuse!("{} holds no vector file ({})", archive.name, EXTENSIONS.join(", "));
    }
    Ok(if vectors.is_empty() { others } else { vectors })
}

/// What turns the points of a coordinate system into longitudes and latitudes.
pub struct Projection {
    /// A grid that spans the points, and is placed as any raster is.
    pub grid: Georef,
    written_to_grid: DAffine2,
}

impl Projection {
    pub fn of(points: SampleBox, crs: Given, name: &str, notes: &mut Notes) -> Result<Self> {
        const CELLS: u32 = 1024;
        let bounds = points.grown(1e-3);
        let step = bounds.extent() / f64::from(CELLS);
        let grid = Georef::from_first_sample(bounds.low, step, UVec2::splat(CELLS + 1), Crs::Local);
        let written_to_grid = grid.sample_to_crs.inverse();
        Ok(Self { grid: gdal::place_in_given_crs(grid, crs, name, notes)?, written_to_grid })
    }

    /// Replaces points as the file has them with their longitudes and latitudes, or with NaN where they have none.
    pub fn to_lon_lat(&self, points: &mut [DVec2]) -> Result<()> {
        for point in points.iter_mut() {
            *point = self.written_to_grid.transform_point2(*point);
        }
        self.grid.to_lon_lat(points)
    }
}
