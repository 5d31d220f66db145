//! A table whose header names coordinates: of features, of points to probe, or of a camera's poses.

use std::io::Read;
use std::path::Path;

use anyhow::Result;
use glam::DVec2;

use super::header::{X_NAMES, Y_NAMES, is_called, is_planetographic, speaks_of_degrees, unit_in};
use super::rows::SEPARATORS;
use super::{AngleColumn, NumberReader, Row, counts_backward, rows, words};
use crate::formats::listed;
use crate::formats::vector::Declared;
use crate::scene::metres_per_unit_in;
use crate::support::{ReadingFile, refuse};

const WKT_NAMES: [&str; 4] = ["wkt", "geometry", "geom", "the_geom"];
/// The header must lie among so many rows.
const MOST_ROWS_ABOVE: usize = 200;
const MAX_BYTES: u64 = 100 << 20;

pub struct PlaceTable {
    name: String,
    text: Vec<u8>,
    header: Header,
}

struct Header {
    separator: u8,
    line: u32,
    titles: Vec<String>,
}

/// One row.
pub struct Place {
    pub line: u32,
    /// In metres or degrees, east and north. NaN where the row has none.
    pub point: DVec2,
    pub declared: Declared,
    /// Of the other columns that were asked for, as they are written. NaN for an empty cell.
    pub numbers: Vec<f64>,
    pub text: Option<String>,
}

impl PlaceTable {
    /// With `may_be_bare`, rows of just two numbers need no header.
    pub fn read(source: impl Read, name: &str, may_be_bare: bool) -> Result<Self> {
        let mut text = Vec::new();
        let mut decoded = encoding_rs_io::DecodeReaderBytes::new(source).take(MAX_BYTES + 1);
        if decoded.read_to_end(&mut text).reading(Path::new(name))? as u64 > MAX_BYTES {
            refuse!("{name} is over the limit of {} MB; split it", MAX_BYTES >> 20);
        }
        let titled = SEPARATORS.into_iter().find_map(|separator| Header::find(&text, separator));
        let Some(header) = titled.or_else(|| Header::for_bare_points(&text).filter(|_| may_be_bare)) else {
            refuse!("{name} has no header that names its coordinates; title them lon and lat, x and y, or WKT");
        };
        Ok(Self { name: name.to_owned(), text, header })
    }

    pub fn titles(&self) -> &[String] {
        &self.header.titles
    }

    pub fn wkt_column(&self) -> Option<usize> {
        self.header.wkt_column()
    }

    /// The columns whose titles start with one of these words.
    pub fn columns_called(&self, names: &[&str]) -> Vec<usize> {
        self.header.called(names)
    }

    /// From a column's lengths to metres.
    pub fn metres_in(&self, column: usize) -> f64 {
        metres_in(&self.titles()[column].to_lowercase())
    }

    /// Those under the header that are neither empty nor comments.
    pub fn rows(&self) -> impl Iterator<Item = Result<Row>> {
        let Header { separator, line, titles } = &self.header;
        let name = &self.name;
        let is_wanted = move |row: &Row| {
            row.line > *line && !row.is_empty() && !(row.cells[0].starts_with('#') && row.cells.len() < titles.len())
        };
        let rows = rows::rows(&self.text[..], *separator).filter(move |row| row.as_ref().map_or(true, is_wanted));
        rows.map(move |row| {
            let row = row.reading(Path::new(name))?;
            // A separator in a label that is not quoted would move the coordinates.
            if row.cells.iter().skip(titles.len()).any(|cell| !cell.is_empty()) {
                let line = row.line;
                refuse!("{name}, line {line}: more cells than the header has; put quotes round text that holds the separator");
            }
            Ok(row)
        })
    }

    /// Each row's point, with the numbers of `number_columns` and the text of `text_column`.
    pub fn places(&self, number_columns: &[usize], text_column: Option<usize>, most_rows: usize) -> Result<Vec<Place>> {
        let name = &self.name;
        let coordinates = [self.header.only_one(X_NAMES, name)?, self.header.only_one(Y_NAMES, name)?];
        let titles = coordinates.map(|column| self.titles()[column].to_lowercase());
        let in_degrees = speaks_of_degrees(&titles[0]);
        // A gazetteer says row by row how its coordinates count.
        let is_system = |title: &String| words(&title.to_lowercase()).eq(["coordinate", "system"]);
        let system_column = self.titles().iter().position(is_system);
        let factors = DVec2::from(
            titles.each_ref().map(|title| metres_in(title) * if counts_backward(title) { -1.0 } else { 1.0 }),
        );

        // All the numbers together show how each is written.
        let mut reader = NumberReader::default();
        let mut values = Vec::new();
        let mut places = Vec::new();
        for row in self.rows() {
            let Row { line, cells } = row?;
            if places.len() == most_rows {
                refuse!("{name} has over the limit of {most_rows} rows; split it");
            }
            for (index, &column) in coordinates.iter().chain(number_columns).enumerate() {
                let cell = cells.get(column).unwrap_or_default();
                let as_angle = || AngleColumn::new(titles.get(index)?, index == 1).read(cell);
                let is_angle = in_degrees && index < coordinates.len();
                let value = if is_angle { as_angle() } else { reader.read(cell, line, values.len()).or_else(as_angle) };
                let Some(value) = value else {
                    let column = column + 1;
                    refuse!(
                        "{name}, line {line}, column {column}: {cell:.40?} is not a number; correct it, or remove the row"
                    );
                };
                values.push(value);
            }
            let system = system_column.and_then(|column| cells.get(column)).unwrap_or_default().to_lowercase();
            let declared = match in_degrees {
                true if is_planetographic(&titles[1]) || is_planetographic(&system) => Declared::Planetographic,
                true => Declared::Degrees,
                false => Declared::Nothing,
            };
            // For now, the point holds what its numbers are to be multiplied by.
            let point = if system.contains("+west") { factors.with_x(-factors.x.abs()) } else { factors };
            let text = text_column.and_then(|column| cells.get(column)).map(str::to_owned);
            places.push(Place { line, point, declared, numbers: Vec::new(), text });
        }
        reader.settle(&mut values, self.header.separator, name)?;
        for (place, values) in places.iter_mut().zip(values.chunks(coordinates.len() + number_columns.len())) {
            place.point *= DVec2::from_slice(values);
            place.numbers = values[coordinates.len()..].to_vec();
        }
        Ok(places)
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

    fn for_bare_points(text: &[u8]) -> Option<Self> {
        let separator = rows::separator_of(text);
        let first = rows::rows(text, separator)
            .map_while(Result::ok)
            .find(|row| !row.is_empty() && !row.cells[0].starts_with('#'))?;
        let is_point = first.cells.len() == 2 && first.number_count() == 2;
        is_point.then(|| Self { separator, line: first.line - 1, titles: vec!["x".to_owned(), "y".to_owned()] })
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
            [] => refuse!("{name} has no column of coordinates; title them lon and lat, or x and y"),
            _ => refuse!("{name}: cannot tell which of {} to take; rename the others", listed(&titles)),
        }
    }
}

fn metres_in(title: &str) -> f64 {
    unit_in(title).and_then(|unit| metres_per_unit_in(&unit)).unwrap_or(1.0)
}
