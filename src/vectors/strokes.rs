//! Cuts points, lines and outlines into the short, straight pieces that are drawn.

use std::ops::Range;

use anyhow::Result;
use glam::{DVec2, DVec3};

use super::fill::{Inside, Ring};
use super::placing::Placed;
use crate::constants::{VERTEX_DOT, VERTEX_ENDS, VERTEX_JOINS_NEXT};
use crate::formats::vector::{Edges, PartKind};
use crate::geo::{Locator, MARS_RADIUS_M, SampleBox, direction_of, lon_lat_of};
use crate::plan::{VectorVertex, split_metres};
use crate::support::refuse;

/// As many as fit the least storage buffer that Vulkan promises.
const MAX_VERTICES: usize = 4_000_000;
/// As a share of a globe's radius or of a plane's width. An f32 then holds a place along it to a fraction of a millimetre.
const LONGEST_PIECE: f64 = 1.0 / 1024.0;
/// Radians. On a georeferenced plane, a longer edge is cut so that it follows its great circle.
const LONGEST_STRAIGHT_EDGE: f64 = 0.004;
/// An edge that a map stretches by more than this jumps across its seam.
const MOST_STRETCH: f64 = 50.0;
/// Edges are kept this share of a plane's width past it, so that a fill is right up to its rim.
const RIM: f64 = 1e-5;

pub struct Strokes<'a> {
    locator: Locator<'a>,
    vector: u32,
    vertices: &'a mut Vec<VectorVertex>,
}

impl<'a> Strokes<'a> {
    pub fn new(locator: Locator<'a>, vector: usize, vertices: &'a mut Vec<VectorVertex>) -> Self {
        Self { locator, vector: vector as u32, vertices }
    }

    /// Returns the polygons' rings. Outlines are made to run anticlockwise, and holes clockwise.
    pub fn add_all(mut self, placed: &Placed) -> Result<Vec<Ring>> {
        let features = &placed.features;
        let mut rings = Vec::new();
        for part in &features.parts {
            let mut points = placed.route.points[part.points.clone()].to_vec();
            match part.kind {
                PartKind::Point => self.add_dot(points[0])?,
                PartKind::Line => {
                    self.add_line(&points)?;
                }
                PartKind::Outline | PartKind::Hole => {
                    let is_hole = part.kind == PartKind::Hole;
                    let inside =
                        Inside::of(self.locator, &points, features.layers[part.layer].edges == Edges::Straight);
                    if inside.lies_to_the_left() == is_hole {
                        points.reverse();
                    }
                    rings.push(Ring { inside, is_hole, vertices: self.add_line(&points)? });
                }
            }
        }
        Ok(rings)
    }

    fn add_dot(&mut self, given: DVec2) -> Result<()> {
        let coordinates = self.locator.point_to_terrain(given)?;
        if self.locator.has_cell_at(coordinates) {
            self.push(self.locator.shape.plain_point(coordinates), VERTEX_DOT)?;
        }
        Ok(())
    }

    /// Returns the vertices that it became.
    fn add_line(&mut self, given: &[DVec2]) -> Result<Range<usize>> {
        let first = self.vertices.len();
        if let Some(radius_m) = self.locator.shape.radius_m() {
            let directions = along_great_circles(given, LONGEST_PIECE)?;
            self.add_run(directions.into_iter().map(|direction| direction * radius_m))?;
        } else if self.locator.is_on_a_body() {
            self.add_line_on_map(given)?;
        } else {
            self.add_edges(given.windows(2).map(|ends| [ends[0], ends[1]]))?;
        }
        Ok(first..self.vertices.len())
    }

    fn add_line_on_map(&mut self, lon_lat_deg: &[DVec2]) -> Result<()> {
        let directions = along_great_circles(lon_lat_deg, LONGEST_STRAIGHT_EDGE)?;
        let mut points: Vec<DVec2> = directions.iter().copied().map(lon_lat_of).collect();
        self.locator.to_terrain(&mut points)?;
        let radius_m = self.locator.georef.and_then(|georef| georef.radius_m).unwrap_or(MARS_RADIUS_M);
        let is_true = |(ends, arc): &(&[DVec2], &[DVec3])| {
            ends[0].distance(ends[1]) <= MOST_STRETCH * radius_m * arc[0].distance(arc[1])
        };
        self.add_edges(points.windows(2).zip(directions.windows(2)).filter(is_true).map(|(ends, _)| [ends[0], ends[1]]))
    }

    /// On a plane, as far as they lie on it.
    fn add_edges(&mut self, edges: impl Iterator<Item = [DVec2; 2]>) -> Result<()> {
        let extent_m = self.locator.shape.extent_m();
        let plane = SampleBox { low: DVec2::ZERO, high: extent_m }.grown_by(extent_m * RIM);
        let mut run: Vec<DVec3> = Vec::new();
        for [from, to] in edges.filter_map(|edge| clipped(edge, plane)) {
            if run.last() != Some(&from.extend(0.0)) {
                self.add_run(run.drain(..))?;
                run.push(from.extend(0.0));
            }
            let pieces = (from.distance(to) / (LONGEST_PIECE * extent_m.max_element())).ceil() as u32;
            run.extend((1..pieces).map(|index| from.lerp(to, f64::from(index) / f64::from(pieces)).extend(0.0)));
            run.push(to.extend(0.0));
            check_count(run.len())?;
        }
        self.add_run(run.into_iter())
    }

    fn add_run(&mut self, points: impl ExactSizeIterator<Item = DVec3>) -> Result<()> {
        let count = points.len();
        for (number, point) in (1..).zip(points) {
            self.push(point, if number == count { VERTEX_ENDS } else { VERTEX_JOINS_NEXT })?;
        }
        Ok(())
    }

    fn push(&mut self, point: DVec3, role: u32) -> Result<()> {
        let (whole_m, fraction_m) = split_metres(point);
        self.vertices.push(VectorVertex { whole_m, vector: self.vector, fraction_m, role });
        check_count(self.vertices.len())
    }
}

fn check_count(vertices: usize) -> Result<()> {
    if vertices > MAX_VERTICES {
        refuse!(
            "the scene's vectors come to over {MAX_VERTICES} pieces on the ground; cut or simplify them with ogr2ogr"
        );
    }
    Ok(())
}

/// Unit vectors, at most an angle apart.
fn along_great_circles(lon_lat_deg: &[DVec2], longest: f64) -> Result<Vec<DVec3>> {
    let mut directions = vec![direction_of(lon_lat_deg[0])];
    for ends in lon_lat_deg.windows(2) {
        let from = direction_of(ends[0]);
        let to = direction_of(ends[1]);
        let pieces = (from.angle_between(to) / longest).ceil() as u32;
        directions.extend((1..pieces).map(|index| from.slerp(to, f64::from(index) / f64::from(pieces)).normalize()));
        directions.push(to);
        check_count(directions.len())?;
    }
    Ok(directions)
}

/// The part of an edge inside a box.
fn clipped([from, to]: [DVec2; 2], within: SampleBox) -> Option<[DVec2; 2]> {
    if within.contains(from) && within.contains(to) {
        return Some([from, to]);
    }
    let to_low = (within.low - from) / (to - from);
    let to_high = (within.high - from) / (to - from);
    let enters = to_low.min(to_high).max_element().max(0.0);
    let leaves = to_low.max(to_high).min_element().min(1.0);
    (enters < leaves).then(|| [from.lerp(to, enters), from.lerp(to, leaves)])
}
