//! Lays a scene's vector files on its terrain.

mod fill;
mod landmarks;
mod line;
mod placing;
mod strokes;

use anyhow::Result;

pub use line::only_line_in;

use self::placing::Placed;
use self::strokes::Strokes;
use crate::formats::Notes;
use crate::formats::vector::PartKind;
use crate::geo::places::Landmark;
use crate::plan::{VectorContents, VectorGeometry};
use crate::scene::VectorSettings;
use crate::terrain::Manifest;

pub struct LaidVectors {
    pub geometry: VectorGeometry,
    /// The labels, and then the features of Mars.
    pub landmarks: Vec<Landmark>,
}

pub fn lay(vectors: &[VectorSettings], manifest: &Manifest, notes: &mut Notes) -> Result<LaidVectors> {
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
    all_landmarks.extend(landmarks::of_mars(manifest));
    Ok(LaidVectors { geometry, landmarks: all_landmarks })
}
