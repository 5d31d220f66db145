//! Where labels stand.

use anyhow::Result;
use glam::DVec3;

use super::placing::Placed;
use crate::formats::vector::PartKind;
use crate::geo::places::{Form, Landmark};
use crate::geo::{Body, places};
use crate::terrain::Manifest;

/// The view of a point spans this many of the finest cells.
const CELLS_ROUND_A_POINT: f64 = 300.0;

/// A line's stands halfway along it, and a polygon's in its middle. Of several parts, the one with most points counts.
pub fn of_labels(placed: &Placed, vector: usize, manifest: &Manifest) -> Result<Vec<Landmark>> {
    let features = &placed.features;
    let shape = manifest.shape;
    let round_a_point_m = CELLS_ROUND_A_POINT * manifest.cell_size_m(manifest.deepest_level().into());
    let mut landmarks = Vec::new();
    for label in &features.labels {
        let parts = features.parts[label.parts.clone()].iter().filter(|part| part.kind != PartKind::Hole);
        let Some(part) = parts.rev().max_by_key(|part| part.points.len()) else { continue };
        let mut points = placed.route.points[part.points.clone()].to_vec();
        manifest.locator().to_terrain(&mut points)?;
        points.retain(|&point| point.is_finite() && shape.covers(point, 0.0));
        let grounds: Vec<DVec3> = points.iter().map(|&point| shape.plain_point(point)).collect();
        let Some(&first) = grounds.first() else { continue };
        let middle = if part.kind == PartKind::Outline { centre(&grounds) } else { halfway(&grounds) }.unwrap_or(first);
        let reach_m = grounds.iter().map(|ground| ground.distance(middle)).fold(0.0, f64::max);
        landmarks.push(Landmark {
            name: label.text.clone(),
            coordinates: shape.coordinates_under(middle),
            diameter_m: if reach_m > 0.0 { 2.0 * reach_m } else { round_a_point_m.min(shape.extent_m().max_element()) },
            vector: Some(vector),
            form: match part.kind {
                PartKind::Point => Form::Point,
                PartKind::Line => Form::Line,
                PartKind::Outline | PartKind::Hole => Form::Area,
            },
        });
    }
    Ok(landmarks)
}

fn length_m(line: &[DVec3]) -> f64 {
    line.windows(2).map(|ends| ends[0].distance(ends[1])).sum()
}

/// `None` for a line of no length.
fn halfway(line: &[DVec3]) -> Option<DVec3> {
    let mut left_m = length_m(line) / 2.0;
    for ends in line.windows(2) {
        let step_m = ends[0].distance(ends[1]);
        if step_m > left_m {
            return Some(ends[0].lerp(ends[1], left_m / step_m));
        }
        left_m -= step_m;
    }
    None
}

/// Of the outline, each edge weighted by its length.
fn centre(ring: &[DVec3]) -> Option<DVec3> {
    let sum: DVec3 = ring.windows(2).map(|ends| ends[0].midpoint(ends[1]) * ends[0].distance(ends[1])).sum();
    Some(sum / length_m(ring)).filter(|centre| centre.is_finite())
}

/// Those that lie on the terrain.
pub fn of_body(manifest: &Manifest) -> Result<Vec<Landmark>> {
    let locator = manifest.locator();
    let body = manifest.body_radius_m.filter(|_| locator.is_on_a_body()).map(Body::of_radius);
    body.map_or(Ok(Vec::new()), |body| places::landmarks_on(body, locator))
}
