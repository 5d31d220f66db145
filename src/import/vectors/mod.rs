//! Lays a scene's vector files on its terrain.

mod fill;
mod landmarks;
mod strokes;

use anyhow::Result;
use glam::DVec2;

use self::strokes::Strokes;
use super::notes::Notes;
use super::read::vector::{self, Declared, Features, PartKind};
use super::read::{Given, is_another_body};
use crate::error::refuse;
use crate::geo::places::Landmark;
use crate::plan::{VectorContents, VectorGeometry};
use crate::scene::VectorSettings;
use crate::tiles::Manifest;

pub struct LaidVectors {
    pub geometry: VectorGeometry,
    /// The labels, and then the features of Mars.
    pub landmarks: Vec<Landmark>,
}

pub fn lay(vectors: &[VectorSettings], manifest: &Manifest, notes: &mut Notes) -> Result<LaidVectors> {
    let mut geometry = VectorGeometry::default();
    let mut all_landmarks = Vec::new();
    for (index, settings) in vectors.iter().enumerate() {
        let features = open(settings, manifest, notes)?;
        let vertices_before = geometry.vertices.len();
        let rings = Strokes::new(manifest.locator(), index, &mut geometry.vertices).add_all(&features)?;
        let has = |kind| features.parts.iter().any(|part| part.kind == kind);
        let mut contents = VectorContents {
            has_points: has(PartKind::Point),
            has_lines: has(PartKind::Line),
            has_polygons: has(PartKind::Outline),
            first_fill_node: None,
        };
        if settings.fill.is_some() && contents.has_polygons {
            contents.first_fill_node = Some(fill::add_trees(manifest.locator(), &rings, &mut geometry)?);
        } else if geometry.vertices.len() == vertices_before {
            notes.warn(format!(
                "nothing of {} lies on the terrain; check its coordinates, and vector.crs",
                features.name
            ));
        }
        geometry.contents.push(contents);
        all_landmarks.extend(landmarks::of_labels(&features, index, manifest)?);
    }
    all_landmarks.extend(landmarks::of_mars(manifest));
    Ok(LaidVectors { geometry, landmarks: all_landmarks })
}

/// The corners of a file's one line, in the coordinates that users give.
pub fn only_line_in(settings: &VectorSettings, manifest: &Manifest) -> Result<Vec<DVec2>> {
    let mut notes = Notes::default();
    let features = open(settings, manifest, &mut notes)?;
    super::open::show_notes(&notes.notes);
    let lines: Vec<_> = features.parts.iter().filter(|part| part.kind != PartKind::Point).collect();
    match lines[..] {
        [line] => Ok(features.points[line.points.clone()].to_vec()),
        _ => {
            refuse!("{} holds {} lines, and a profile follows one; extract it with ogr2ogr", features.name, lines.len())
        }
    }
}

/// With its points in the coordinates that users give.
fn open(settings: &VectorSettings, manifest: &Manifest, notes: &mut Notes) -> Result<Features> {
    let mut features = vector::open(settings, notes)?;
    let name = features.name.clone();
    let locator = manifest.locator();
    let declared = settings.crs.clone().map_or(features.declared.clone(), Declared::System);
    if !locator.is_on_a_body() {
        if declared != Declared::Nothing {
            refuse!("{name} is georeferenced and the terrain is not; set terrain.crs, or give x and y in metres");
        }
        locator.file_to_terrain(&mut features.points)?;
        return Ok(features);
    }
    if let Declared::System(text) = &declared {
        let key = if settings.crs.is_some() { "vector.crs" } else { "a vector's coordinate system" };
        let written = features.points.clone();
        let radius_m = vector::to_lon_lat(&mut features.points, Given { text, key, corrects: true }, &name)?;
        if radius_m.zip(manifest.body_radius_m).is_some_and(|(own_m, terrain_m)| is_another_body(own_m, terrain_m)) {
            // Programs label degrees as Earth's when they are told nothing else.
            if !written.iter().all(|&point| is_lon_lat(point)) {
                refuse!("{name} is a map of another body than the terrain's; name the right system in vector.crs");
            }
            notes.warn(format!("{name} names another body than the terrain's; its degrees are taken as they are"));
            features.points = written;
        }
    }
    if let Some(point) = features.points.iter().find(|&&point| !is_lon_lat(point)) {
        refuse!(
            "{name} has a point at {}, {}, which is no longitude and latitude; name its coordinate system in vector.crs",
            point.x,
            point.y
        );
    }
    Ok(features)
}

fn is_lon_lat(point: DVec2) -> bool {
    point.x.abs() <= 720.0 && point.y.abs() <= 90.0 + 1e-6
}
