//! What a vector file holds, in its own coordinates.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::Result;
use geo_types::{Coord, Geometry, Polygon};
use glam::DVec2;

use crate::error::refuse;
use crate::import::notes::listed;

pub const MAX_VERTICES: usize = 2_000_000;
pub const MAX_LABELS: usize = 20_000;
/// Longer labels are cut.
const MOST_LETTERS: usize = 80;

/// What a file says of its coordinates.
#[derive(Clone, Debug, PartialEq)]
pub enum Declared {
    Nothing,
    /// Longitude and latitude, on whichever body it is laid.
    Degrees,
    /// A definition for PROJ.
    System(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PartKind {
    Point,
    Line,
    /// These two end where they start.
    Outline,
    Hole,
}

pub struct Part {
    pub kind: PartKind,
    /// Among all the points.
    pub points: Range<usize>,
}

pub struct Label {
    pub text: String,
    /// Those of its feature.
    pub parts: Range<usize>,
}

pub struct Features {
    /// What messages call the file.
    pub name: String,
    pub declared: Declared,
    pub points: Vec<DVec2>,
    pub parts: Vec<Part>,
    pub labels: Vec<Label>,
    label_field: Option<String>,
    /// Those that were seen.
    fields: BTreeSet<String>,
}

impl Features {
    pub fn new(name: String, label_field: Option<String>) -> Self {
        Self {
            name,
            declared: Declared::Nothing,
            points: Vec::new(),
            parts: Vec::new(),
            labels: Vec::new(),
            label_field,
            fields: BTreeSet::new(),
        }
    }

    /// Which of these fields holds the labels: the one of that very name, or else one in another letter case.
    pub fn find_label_field<'a>(&mut self, fields: impl Iterator<Item = &'a str> + Clone) -> Option<usize> {
        let wanted = self.label_field.as_ref()?.trim();
        let exact = fields.clone().position(|field| field == wanted);
        let found = exact.or_else(|| fields.clone().position(|field| field.to_lowercase() == wanted.to_lowercase()));
        match found {
            Some(_) => self.fields.extend(self.label_field.clone()),
            None => self.fields.extend(fields.map(str::to_owned)),
        }
        found
    }

    pub fn add(&mut self, geometry: &Geometry, label: Option<&str>) -> Result<()> {
        let first_part = self.parts.len();
        self.add_geometry(geometry)?;
        let words = label.unwrap_or_default().split(|letter: char| letter.is_control() || letter.is_whitespace());
        let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
        if line.is_empty() || first_part == self.parts.len() {
            return Ok(());
        }
        if self.labels.len() == MAX_LABELS {
            refuse!("{} has over the limit of {MAX_LABELS} labels; cut it, or leave out vector.label", self.name);
        }
        self.labels
            .push(Label { text: line.chars().take(MOST_LETTERS).collect(), parts: first_part..self.parts.len() });
        Ok(())
    }

    fn add_geometry(&mut self, geometry: &Geometry) -> Result<()> {
        match geometry {
            Geometry::Point(point) => self.add_part(PartKind::Point, &[point.0]),
            Geometry::MultiPoint(all) => all.iter().try_for_each(|point| self.add_part(PartKind::Point, &[point.0])),
            Geometry::Line(line) => self.add_part(PartKind::Line, &[line.start, line.end]),
            Geometry::LineString(line) => self.add_part(PartKind::Line, &line.0),
            Geometry::MultiLineString(all) => all.iter().try_for_each(|line| self.add_part(PartKind::Line, &line.0)),
            Geometry::Polygon(polygon) => self.add_polygon(polygon),
            Geometry::MultiPolygon(all) => all.iter().try_for_each(|polygon| self.add_polygon(polygon)),
            Geometry::Rect(rect) => self.add_polygon(&rect.to_polygon()),
            Geometry::Triangle(triangle) => self.add_polygon(&triangle.to_polygon()),
            Geometry::GeometryCollection(all) => all.iter().try_for_each(|each| self.add_geometry(each)),
        }
    }

    fn add_polygon(&mut self, polygon: &Polygon) -> Result<()> {
        self.add_part(PartKind::Outline, &polygon.exterior().0)?;
        polygon.interiors().iter().try_for_each(|hole| self.add_part(PartKind::Hole, &hole.0))
    }

    fn add_part(&mut self, kind: PartKind, points: &[Coord]) -> Result<()> {
        let first = self.points.len();
        if first + points.len() > MAX_VERTICES {
            refuse!("{} has over the limit of {MAX_VERTICES} vertices; cut or simplify it with ogr2ogr", self.name);
        }
        if let Some(point) = points.iter().find(|point| !(point.x.abs() < 1e12 && point.y.abs() < 1e12)) {
            refuse!("{} has a vertex at {:e}, {:e}, which is no place; correct it", self.name, point.x, point.y);
        }
        self.points.extend(points.iter().map(|point| DVec2::new(point.x, point.y)));
        if !points.is_empty() {
            self.parts.push(Part { kind, points: first..self.points.len() });
        }
        Ok(())
    }

    /// Once all is read.
    pub(super) fn check(&self) -> Result<()> {
        let name = &self.name;
        if self.points.is_empty() {
            refuse!("{name} holds no points, lines or polygons");
        }
        match &self.label_field {
            Some(wanted) if self.fields.is_empty() => {
                refuse!("{name} has no fields, so vector.label cannot be {wanted:?}")
            }
            Some(wanted) if !self.fields.contains(wanted) => {
                let fields: Vec<String> = self.fields.iter().map(|field| format!("{field:.40?}")).collect();
                refuse!("{name} has no field {wanted:?}; set vector.label to one of {}", listed(&fields))
            }
            _ => Ok(()),
        }
    }
}
