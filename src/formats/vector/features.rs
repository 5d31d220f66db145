//! What a vector file holds, in its own coordinates.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::Result;
use geo_types::{Coord, Geometry, Polygon};
use glam::DVec2;

use crate::formats::listed;
use crate::support::{bad_input, refuse};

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
    /// The same, with latitudes that follow the normals of the body's ellipsoid.
    Planetographic,
    /// A definition for PROJ.
    System(String),
}

/// The way that an edge takes between its two corners.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Edges {
    /// Straight in the file's own coordinates, as RFC 7946 has it and as a GIS draws it.
    Straight,
    /// The shortest way over the ground.
    Shortest,
}

/// Features that share a coordinate system.
#[derive(PartialEq)]
pub struct Layer {
    pub declared: Declared,
    pub edges: Edges,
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
    /// Among the file's layers, and among its features.
    pub layer: usize,
    pub feature: usize,
    /// Among all the points.
    pub points: Range<usize>,
}

pub struct Label {
    pub text: String,
    /// Those of its feature.
    pub parts: Range<usize>,
}

#[derive(Default)]
pub struct Features {
    /// What messages call the file.
    pub name: String,
    pub layers: Vec<Layer>,
    pub points: Vec<DVec2>,
    pub parts: Vec<Part>,
    pub labels: Vec<Label>,
    /// How many features have no place, and are left out.
    pub placeless: usize,
    /// The layer that is being read.
    layer: usize,
    feature_count: usize,
    label_field: Option<String>,
    /// The names of the fields that the file has shown so far.
    fields: BTreeSet<String>,
}

impl Features {
    pub fn new(name: String, label_field: Option<String>) -> Self {
        Self { name, label_field, ..Self::default() }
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

    /// For the features that are added from now on.
    pub fn begin_layer(&mut self, declared: Declared, edges: Edges) {
        let layer = Layer { declared, edges };
        self.layer = self.layers.iter().position(|known| *known == layer).unwrap_or(self.layers.len());
        if self.layer == self.layers.len() {
            self.layers.push(layer);
        }
    }

    pub fn add(&mut self, geometry: Option<&Geometry>, label: Option<&str>) -> Result<()> {
        let first_part = self.parts.len();
        geometry.map_or(Ok(()), |geometry| self.add_geometry(geometry))?;
        self.placeless += usize::from(first_part == self.parts.len());
        self.feature_count += 1;
        let words = label.unwrap_or_default().split(|letter: char| letter.is_control() || letter.is_whitespace());
        let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
        if line.is_empty() || first_part == self.parts.len() {
            return Ok(());
        }
        if line.contains(char::REPLACEMENT_CHARACTER) {
            refuse!(
                "{} has a label that is not UTF-8, {line:.40?}; save it as UTF-8, or give a shapefile a .cpg file",
                self.name
            );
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
            return Err(self.too_many_vertices());
        }
        if let Some(point) = points.iter().find(|point| !(point.x.abs() < 1e12 && point.y.abs() < 1e12)) {
            refuse!("{} has a vertex at {:e}, {:e}, which is no place; correct it", self.name, point.x, point.y);
        }
        self.points.extend(points.iter().map(|point| DVec2::new(point.x, point.y)));
        if !points.is_empty() {
            self.parts.push(Part {
                kind,
                layer: self.layer,
                feature: self.feature_count,
                points: first..self.points.len(),
            });
        }
        Ok(())
    }

    pub fn too_many_vertices(&self) -> anyhow::Error {
        bad_input!("{} has over the limit of {MAX_VERTICES} vertices; cut or simplify it with ogr2ogr", self.name)
    }

    /// Refuses a file with no features, or without the label's field. Call it once all is read.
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
