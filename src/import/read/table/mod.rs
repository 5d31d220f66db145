//! A table of numbers as a grid: rows of x, y and height in any order, or a matrix.

mod cells;
mod features;
mod header;
mod matrix;
mod points;
mod rows;

use std::io::Read;

use anyhow::Result;

pub use features::read_features;

use self::cells::Cells;
use super::Options;
use super::files::Input;
use crate::error::{ReadingFile, refuse};
use crate::import::notes::{Notes, listed};
use crate::import::raster::Raster;

pub const EXTENSIONS: &[&str] = &["csv", "tsv", "txt", "xyz"];
/// How the text grids of ESRI, GRASS and Surfer start.
const GRID_HEADERS: [&str; 7] = ["ncols", "nrows", "xllcorner", "xllcenter", "north:", "rows:", "dsaa"];
/// A table with no header and up to this many columns may be points with more to say than their height.
const MOST_POINT_COLUMNS: usize = 12;

/// Whether the file is a text grid with a header of its own, which GDAL reads.
pub fn has_grid_header(input: &Input) -> Result<bool> {
    let file = input.local()?;
    let mut start = Vec::new();
    file.open()?.take(64).read_to_end(&mut start).reading(file.shown())?;
    let start = String::from_utf8_lossy(&start).to_lowercase();
    Ok(start.split_whitespace().next().is_some_and(|word| GRID_HEADERS.contains(&word)))
}

pub fn open(input: &Input, options: &Options, notes: &mut Notes) -> Result<Raster> {
    let name = &input.name;
    let cells = cells::read(&input.local()?, notes)?;
    if let Some(columns) = cells.header.point_columns() {
        let titles = cells.header.titles.iter().enumerate();
        let unread = titles.filter(|(column, title)| !columns.contains(column) && !title.is_empty());
        let unread: Vec<&String> = unread.map(|(_, title)| title).collect();
        if !unread.is_empty() {
            notes.read(format!("{name}: these columns are not used: {}", listed(&unread)));
        }
        return points::read(name, &cells, columns, options, notes);
    }
    if let Some(labels) = matrix::Labels::of(&cells) {
        return matrix::read_labelled(name, cells, labels, options, notes);
    }
    if let Some(corner) = &cells.corner {
        return Err(cells::not_a_number(name, cells.lines[0], 0, corner));
    }
    let width = cells.filled_columns();
    if width != 3 && cells.header.names_a_coordinate() {
        let titles = listed(&cells.header.titles);
        refuse!("{name}: cannot tell x, y and height among the columns {titles}; name them x, y and height");
    }
    if width == 3 && cells.lines.len() > 3 {
        notes.assumed(format!("the columns of {name} are x, y and height"));
        return points::read(name, &cells, [0, 1, 2], options, notes);
    }
    if let Some(first) = first_point_column(&cells, width, input.has_extension(&["xyz"])) {
        notes.assumed(format!(
            "columns {} to {} of {name} are x, y and height, and left the others unread (a header says otherwise)",
            first + 1,
            first + 3
        ));
        return points::read(name, &cells, [first, first + 1, first + 2], options, notes);
    }
    if width <= MOST_POINT_COLUMNS && cells.lines.len() > 8 * width {
        notes.warn(format!(
            "{name} is read as a matrix only {width} heights wide; \
             if its rows are points, name the columns x, y and height"
        ));
    }
    matrix::read(name, cells, notes)
}

/// Of x, in a table of over three columns that holds points. A column of row numbers may come before it.
fn first_point_column(cells: &Cells, width: usize, is_xyz: bool) -> Option<usize> {
    if !(4..=MOST_POINT_COLUMNS).contains(&width) {
        return None;
    }
    let is_numbered = matrix::counts_up(&cells.column(0).collect::<Vec<_>>());
    let first = usize::from(is_numbered);
    (points::form_a_grid(cells, first) || is_xyz && cells.lines.len() > width).then_some(first)
}
