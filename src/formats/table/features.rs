//! A table of places: a point a row, or any geometry in a column of WKT.

use std::io::Read;

use anyhow::Result;
use glam::DVec2;
use wkt::TryFromWkt;

use super::header::{X_NAMES, Y_NAMES, is_called, is_planetographic, speaks_of_degrees, unit_in};
use super::rows::SEPARATORS;
use super::{AngleColumn, NumberReader, Row, counts_backward, rows, words};
use crate::formats::vector::{Declared, Edges, Features, MAX_VERTICES};
use crate::formats::{LocalFile, listed};
use crate::scene::metres_per_unit_in;
use crate::support::{ReadingFile, refuse};

const WKT_NAMES: [&str; 4] = ["wkt", "geometry", "geom", "the_geom"];
/// The header must lie among so many rows.
const MOST_ROWS_ABOVE: usize = 200;
/// The parser of WKT recurses into each collection, so their number is limited.
const MOST_COLLECTIONS: usize = 16;

/// Where a table's rows have their places.
enum Columns {
    Points(Box<Points>),
    Wkt(usize),
}

struct Header {
    separator: u8,
    line: u32,
    titles: Vec<String>,
}

pub fn read_features(file: &LocalFile, features: &mut Features) -> Result<()> {
    let name = &file.name;
    let mut text = Vec::new();
    encoding_rs_io::DecodeReaderBytes::new(file.open()?).read_to_end(&mut text).reading(file.shown())?;
    let Some(header) = SEPARATORS.into_iter().find_map(|separator| Header::find(&text, separator)) else {
        refuse!("{name} has no header that names its coordinates; title them lon and lat, x and y, or WKT");
    };
    let mut columns = match header.wkt_column() {
        Some(column) => {
            features.begin_layer(Declared::Nothing, Edges::Straight);
            Columns::Wkt(column)
        }
        None => Columns::Points(Box::new(Points::new(&header, name)?)),
    };
    let label_column = features.find_label_field(header.titles.iter().map(String::as_str));
    for row in rows::rows(&text[..], header.separator) {
        let row = row.reading(file.shown())?;
        if row.line <= header.line
            || row.is_empty()
            || row.cells[0].starts_with('#') && row.cells.len() < header.titles.len()
        {
            continue;
        }
        // A separator in a label that is not quoted would move the coordinates.
        if row.cells.iter().skip(header.titles.len()).any(|cell| !cell.is_empty()) {
            refuse!(
                "{name}, line {}: more cells than the header has; put quotes round text that holds the separator",
                row.line
            );
        }
        let label = label_column.and_then(|column| row.cells.get(column));
        match &mut columns {
            Columns::Wkt(column) => features.add(geometry(&row, *column, name)?.as_ref(), label)?,
            Columns::Points(points) => points.add(&row, label, features)?,
        }
    }
    if let Columns::Points(points) = columns { points.finish(header.separator, features) } else { Ok(()) }
}

/// The rows of a table of points. They are added once all the numbers have shown how they are written.
#[derive(Default)]
struct Points {
    columns: [usize; 2],
    /// In lower case.
    titles: [String; 2],
    /// The column in which a gazetteer says, row by row, how its coordinates count.
    system_column: Option<usize>,
    in_degrees: bool,
    numbers: NumberReader,
    /// Of each row, x and then y.
    values: Vec<f64>,
    /// Of each row, its label, and what it says of its system in lower case.
    rows: Vec<(Option<String>, String)>,
}

impl Points {
    fn new(header: &Header, name: &str) -> Result<Self> {
        let columns = [header.only_one(X_NAMES, name)?, header.only_one(Y_NAMES, name)?];
        let titles = columns.map(|column| header.titles[column].to_lowercase());
        let is_system = |title: &String| words(&title.to_lowercase()).eq(["coordinate", "system"]);
        let system_column = header.titles.iter().position(is_system);
        Ok(Self { columns, in_degrees: speaks_of_degrees(&titles[0]), titles, system_column, ..Self::default() })
    }

    fn add(&mut self, row: &Row, label: Option<&str>, features: &mut Features) -> Result<()> {
        let name = &features.name;
        for (axis, column) in self.columns.into_iter().enumerate() {
            let cell = row.cells.get(column).unwrap_or_default();
            let as_angle = || AngleColumn::new(&self.titles[axis], axis == 1).read(cell);
            let value = if self.in_degrees {
                as_angle()
            } else {
                self.numbers.read(cell, row.line, self.values.len()).or_else(as_angle)
            };
            let Some(value) = value else {
                refuse!(
                    "{name}, line {}, column {}: {cell:.40?} is not a number; correct it, or remove the row",
                    row.line,
                    column + 1
                );
            };
            self.values.push(value);
        }
        if self.rows.len() == MAX_VERTICES {
            return Err(features.too_many_vertices());
        }
        let system = self.system_column.and_then(|column| row.cells.get(column)).unwrap_or_default();
        self.rows.push((label.map(str::to_owned), system.to_lowercase()));
        Ok(())
    }

    fn finish(mut self, separator: u8, features: &mut Features) -> Result<()> {
        self.numbers.settle(&mut self.values, separator, &features.name)?;
        let factors = DVec2::from(self.titles.each_ref().map(|title| factor_in(title)));
        for (&written, (label, system)) in self.values.as_chunks().0.iter().zip(self.rows) {
            let mut point = DVec2::from(written) * factors;
            if system.contains("+west") && factors.x > 0.0 {
                point.x = -point.x;
            }
            let declared = match self.in_degrees {
                true if is_planetographic(&self.titles[1]) || is_planetographic(&system) => Declared::Planetographic,
                true => Declared::Degrees,
                false => Declared::Nothing,
            };
            features.begin_layer(declared, Edges::Straight);
            let geometry = (!point.is_nan()).then(|| geo_types::Point::new(point.x, point.y).into());
            features.add(geometry.as_ref(), label.as_deref())?;
        }
        Ok(())
    }
}

impl Header {
    /// The last row that names coordinates and is followed by some.
    fn find(text: &[u8], separator: u8) -> Option<Self> {
        let mut header: Option<Self> = None;
        for row in rows::rows(text, separator).map_while(Result::ok).filter(|row| !row.is_empty()).take(MOST_ROWS_ABOVE)
        {
            let titles = row.cells.iter().skip(usize::from(&row.cells[0] == "#"));
            let titles = titles.map(|title| title.trim_start_matches(['#', ' ']).to_owned()).collect();
            let candidate = Self { separator, line: row.line, titles };
            let has_point = !candidate.called(X_NAMES).is_empty() && !candidate.called(Y_NAMES).is_empty();
            if row.number_count() == 0 && has_point || candidate.wkt_column().is_some() {
                header = Some(candidate);
            } else if header.is_some() {
                break;
            }
        }
        header
    }

    fn wkt_column(&self) -> Option<usize> {
        self.titles.iter().position(|title| WKT_NAMES.contains(&title.to_lowercase().as_str()))
    }

    fn called(&self, names: &[&str]) -> Vec<usize> {
        (0..self.titles.len()).filter(|&column| is_called(&self.titles[column].to_lowercase(), names)).collect()
    }

    /// Of several, the one in degrees; of several of those, the centre's, as the IAU's gazetteer has it.
    fn only_one(&self, names: &[&str], name: &str) -> Result<usize> {
        let mut columns = self.called(names);
        let titles: Vec<&String> = columns.iter().map(|&column| &self.titles[column]).collect();
        for starts in [["lon", "lat"], ["center", "centre"]] {
            let is_preferred = |column: &usize| {
                words(&self.titles[*column].to_lowercase())
                    .any(|word| starts.iter().any(|start| word.starts_with(start)))
            };
            if columns.iter().any(is_preferred) {
                columns.retain(is_preferred);
            }
        }
        match columns[..] {
            [column] => Ok(column),
            _ => refuse!("{name}: cannot tell which of {} to take; rename the others", listed(&titles)),
        }
    }
}

/// From a column's numbers to metres or degrees, east or north.
fn factor_in(title: &str) -> f64 {
    let metres = unit_in(title).and_then(|unit| metres_per_unit_in(&unit)).unwrap_or(1.0);
    if counts_backward(title) { -metres } else { metres }
}

/// `None` for a row that has no place.
fn geometry(row: &Row, column: usize, name: &str) -> Result<Option<geo_types::Geometry>> {
    let cell = row.cells.get(column).unwrap_or_default();
    if cell.is_empty() {
        return Ok(None);
    }
    if cell.to_uppercase().matches("COLLECTION").count() > MOST_COLLECTIONS {
        refuse!("{name}, line {}: the WKT has over the limit of {MOST_COLLECTIONS} collections", row.line);
    }
    match geo_types::Geometry::try_from_wkt_str(cell) {
        Ok(geometry) => Ok(Some(geometry)),
        Err(error) => refuse!("{name}, line {}: {cell:.40?} is not WKT ({error}); correct it", row.line),
    }
}
