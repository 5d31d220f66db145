//! The one line of a vector file, for a profile to follow.

use anyhow::Result;
use glam::DVec2;

use super::placing::Placed;
use crate::formats::vector::PartKind;
use crate::formats::{Notes, protect_sources, show_notes};
use crate::geo::{Geodesy, Route};
use crate::scene::VectorSettings;
use crate::support::refuse;
use crate::terrain::Manifest;

/// The segments of one feature are a track that was paused, if their gaps add up to at most this share of their length.
const MOST_GAPS: f64 = 0.25;

/// In the coordinates that users give. Segments that follow each other are joined.
pub fn only_line_in(settings: &VectorSettings, manifest: &Manifest) -> Result<Route> {
    let mut notes = Notes::default();
    let placed = Placed::open(settings, manifest, &mut notes)?;
    protect_sources(&notes.sources)?;
    let name = &placed.features.name;
    let parts = &placed.features.parts;
    let lines: Vec<usize> = (0..parts.len()).filter(|&part| parts[part].kind != PartKind::Point).collect();

    let geodesy = Geodesy::of(&manifest.source_grid(), manifest.body_radius_m);
    let between_m = |from: DVec2, to: DVec2| geodesy.course(from, to).length_m;
    let edges = lines.iter().flat_map(|&part| placed.points(part).windows(2));
    let length_m: f64 = edges.map(|ends| between_m(ends[0], ends[1])).sum();
    let mut gaps_m = 0.0;
    let mut is_one_line = !lines.is_empty();
    for &[before, after] in lines.array_windows() {
        let gap_m = between_m(*placed.points(before).last().expect("a part has points"), placed.points(after)[0]);
        let are_open = parts[before].kind == PartKind::Line && parts[after].kind == PartKind::Line;
        is_one_line &= are_open && (parts[before].feature == parts[after].feature || gap_m < 1e-3);
        gaps_m += gap_m;
    }
    if !is_one_line || gaps_m > MOST_GAPS * length_m {
        refuse!("{name} holds {} lines, and a profile follows one; extract it with ogr2ogr", lines.len());
    }
    if lines.len() > 1 {
        let count = lines.len();
        notes.inferred(format!(
            "that the {count} segments of {name} are one line, with {gaps_m:.0} m of gaps between them"
        ));
    }
    show_notes(&notes.notes);

    let mut route = Route::default();
    for index in lines.into_iter().flat_map(|part| parts[part].points.clone()) {
        let point = placed.route.points[index];
        if placed.route.corners.binary_search(&index).is_err() {
            route.points.push(point);
        } else if route.points.last() != Some(&point) {
            route.push_corner(point);
        }
    }
    Ok(route)
}
