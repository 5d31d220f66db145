//! The titles of a table's columns, and what they say.

use anyhow::Result;

use super::{Row, is_number, words};
use crate::scene::{metres_per, metres_per_unit_in};
use crate::support::refuse;

pub const X_NAMES: &[&str] = &["x", "e", "east", "easting", "eastings", "lon", "long", "lng", "longitude"];
pub const Y_NAMES: &[&str] = &["y", "n", "north", "northing", "northings", "lat", "latitude"];
const HEIGHT_NAMES: &[&str] = &[
    "z",
    "h",
    "height",
    "heights",
    "elevation",
    "elev",
    "ele",
    "alt",
    "altitude",
    "topography",
    "topo",
    "radius",
    "value",
    "depth",
];
const DEGREE_WORDS: &[&str] = &["lon", "long", "lng", "longitude", "deg", "degrees"];

#[derive(Default)]
pub struct Header {
    /// In lower case; none where the file has no header.
    pub titles: Vec<String>,
    /// The lines of the file that it was read from.
    pub lines: Vec<u32>,
}

/// The last row above the data that has a title for each column, joined with a row of units beneath it.
pub fn among(above: &[Row], columns: usize, name: &str) -> Result<Header> {
    let mut header = Header::default();
    for row in above.iter().filter(|row| !row.is_empty() && !row.is_comment()) {
        let cells = row.cells.iter().skip(usize::from(&row.cells[0] == "#"));
        let titles: Vec<String> = cells.map(|cell| cell.trim_start_matches(['#', ' ']).to_lowercase()).collect();
        if titles.len() != columns {
            continue;
        }
        let filled: Vec<&String> = titles.iter().filter(|title| !title.is_empty()).collect();
        if filled.first().is_some_and(|first| is_number(first)) {
            refuse!(
                "{name}, line {}: the row starts with a number but is mostly not numbers; correct or remove it",
                row.line
            );
        }
        let are_units = !header.titles.is_empty() && filled.iter().any(|title| metres_per(title).is_some());
        // The title of the whole table fills only its first cell.
        let titles_each_column = filled.len() >= (columns - 1).max(2);
        if are_units {
            for (title, unit) in header.titles.iter_mut().zip(&titles).filter(|(_, unit)| !unit.is_empty()) {
                *title = format!("{title} ({unit})");
            }
            header.lines.push(row.line);
        } else if titles_each_column {
            header = Header { titles, lines: vec![row.line] };
        }
    }
    Ok(header)
}

pub fn is_called(title: &str, names: &[&str]) -> bool {
    // In "east longitude" or "latitude (N)" the long word decides.
    let long_word = words(title).find(|word| word.starts_with("lon") || word.starts_with("lat"));
    long_word.or(words(title).next()).is_some_and(|word| names.contains(&word))
}

pub fn speaks_of_degrees(title: &str) -> bool {
    words(title).any(|word| DEGREE_WORDS.contains(&word))
}

pub fn is_planetographic(text: &str) -> bool {
    text.contains("planetographic") || text.contains("areographic")
}

/// The unit that a title gives. Whatever stands in brackets is meant as one, even if it is not known.
pub fn unit_in(title: &str) -> Option<String> {
    let mut pieces = title.split(['(', '[']);
    let outside = pieces.next().unwrap_or_default();
    let bracketed: Vec<&str> = pieces.filter_map(|piece| piece.split([')', ']']).next()).map(str::trim).collect();
    let after_name = outside.split_once([' ', '_', '/', ',', '.', '-']).map(|(_name, rest)| rest);
    let known = bracketed.iter().copied().chain(after_name).find(|text| metres_per_unit_in(text).is_some());
    known.or(bracketed.into_iter().find(|text| !text.is_empty())).map(str::to_owned)
}

impl Header {
    /// The columns of x, y and height, if the titles tell.
    pub fn point_columns(&self) -> Option<[usize; 3]> {
        let x = self.only_column_called(X_NAMES)?;
        let y = self.only_column_called(Y_NAMES)?;
        let third_of_three = (self.titles.len() == 3).then(|| 3 - x - y);
        Some([x, y, self.only_column_called(HEIGHT_NAMES).or(third_of_three)?])
    }

    fn only_column_called(&self, names: &[&str]) -> Option<usize> {
        let mut columns = (0..self.titles.len()).filter(|&column| is_called(&self.titles[column], names));
        columns.next().filter(|_| columns.next().is_none())
    }

    pub fn names_a_coordinate(&self) -> bool {
        self.titles.iter().any(|title| is_called(title, X_NAMES) || is_called(title, Y_NAMES))
    }

    /// Empty if there is none.
    pub fn title(&self, column: usize) -> &str {
        self.titles.get(column).map_or("", String::as_str)
    }
}
