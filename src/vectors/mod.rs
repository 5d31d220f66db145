//! Lays a scene's vector files on its terrain.

mod fill;
mod landmarks;
mod line;
mod outlines;
mod placing;
mod strokes;

use anyhow::Result;

pub use line::only_line_in;
pub use outlines::{Outlines, outlines_in};

use self::placing::Placed;
use self::strokes::Strokes;
use crate::formats::Notes;
use crate::formats::vector::PartKind;
use crate::geo::WorldShape;
use crate::geo::places::Landmark;
use crate::plan::{VectorContents, VectorGeometry};
use crate::scene::VectorSettings;
use crate::terrain::Manifest;

pub struct PlacedVectors {
    pub geometry: VectorGeometry,
    /// The labels, and then the named features of the body.
    pub landmarks: Vec<Landmark>,
}

pub fn lay(
    vectors: &[VectorSettings],
    manifest: &Manifest,
    shape: &WorldShape,
    notes: &mut Notes,
) -> Result<PlacedVectors> {
    let mut geometry = VectorGeometry::default();
    let mut all_landmarks = Vec::new();
    for (index, settings) in vectors.iter().enumerate() {
        let placed = Placed::open(settings, manifest, notes)?;
        let features = &placed.features;
        let vertices_before = geometry.vertices.len();
        let rings = Strokes::new(manifest.locator(), index, &mut geometry.vertices).add_all(&placed)?;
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
        all_landmarks.extend(landmarks::of_labels(&placed, index, manifest)?);
    }
    all_landmarks.extend(landmarks::of_body(manifest)?);
    if *shape != WorldShape::plain(shape.faces) {
        move_onto_body(&mut geometry, shape);
    }
    Ok(PlacedVectors { geometry, landmarks: all_landmarks })
}

/// Strokes and fills are cut on a flat plane or a sphere, into pieces so short that they may then be moved one by one.
fn move_onto_body(geometry: &mut VectorGeometry, shape: &WorldShape) {
    let vertices = geometry.vertices.iter_mut().map(|vertex| (&mut vertex.whole_m, &mut vertex.fraction_m));
    let references = geometry.fill_nodes.iter_mut().map(|node| (&mut node.whole_m, &mut node.fraction_m));
    for (whole_m, fraction_m) in vertices.chain(references) {
        let coordinates = shape.coordinates_under(whole_m.as_dvec3() + fraction_m.as_dvec3());
        (*whole_m, *fraction_m) = crate::plan::split_metres(shape.to_world(coordinates.extend(0.0)));
    }
}
