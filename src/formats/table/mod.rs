//! A table of numbers as a grid: rows of x, y and height in any order, or a matrix.

mod angles;
mod cells;
mod features;
mod header;
mod matrix;
mod numbers;
mod places;
mod points;
mod preamble;
mod rows;

use anyhow::Result;
use glam::DVec2;

pub use features::read_features;
pub use places::{Place, PlaceTable};

use self::angles::{AngleColumn, counts_backward, words};
use self::cells::Cells;
use self::numbers::{NumberReader, number};
use self::rows::{Row, is_number};
use super::{Given, Input, Notes, Options, Raster, listed};
use crate::geo::{Crs, Georef};
use crate::scene::metres_per;
use crate::support::refuse;

pub const EXTENSIONS: &[&str] = &["csv", "tsv", "txt", "xyz"];
/// How the text grids of ESRI, GRASS and Surfer start.
const GRID_HEADERS: [&str; 7] = ["ncols", "nrows", "xllcorner", "xllcenter", "north:", "rows:", "dsaa"];
/// A table with no header and up to this many columns may be points with more to say than their height.
const MOST_POINT_COLUMNS: usize = 12;

/// Whether the file is a text grid with a header of its own, which GDAL reads.
pub fn has_grid_header(input: &Input) -> Result<bool> {
    let start = String::from_utf8_lossy(&input.local()?.start()?).to_lowercase();
    Ok(start.split_whitespace().next().is_some_and(|word| GRID_HEADERS.contains(&word)))
}

pub fn open(input: &Input, options: &Options, notes: &mut Notes) -> Result<Raster> {
    let name = &input.name;
    let cells = cells::read(&input.local()?, notes)?;
    let preamble = cells.preamble.clone();
    let stated_crs = preamble.crs.as_deref().map(|text| Given { text, key: "a table's EPSG code", corrects: true });
    let options =
        &Options { crs: options.crs.filter(|given| given.corrects).or(stated_crs).or(options.crs), ..*options };
    let title = cells.header.point_columns().map_or("", |[.., height]| cells.header.title(height));
    let gives_direction = words(title).any(|word| ["height", "elevation", "depth"].contains(&word));
    if let Some(line) = preamble.depth_line.filter(|_| !gives_direction && options.unit.is_none()) {
        refuse!("{name}, line {line}, speaks of depth; set terrain.unit to \"m down\" or \"m up\"");
    }
    if let Some(line) = preamble.scaling_line.filter(|_| options.unit.is_none()) {
        refuse!(
            "{name}, line {line}, gives a scale or an offset; apply it to the heights, or set terrain.unit, as to \"dm\""
        );
    }
    let mut raster = read_grid(input, cells, options, notes)?;
    raster.nodata.extend(preamble.nodata);
    raster.vertical.unit = raster.vertical.unit.or(preamble.height_unit);
    if let Some((step, next_word)) =
        preamble.spacing.filter(|_| raster.georef.is_none() && options.terrain.spacing.is_none())
    {
        let unit_m = metres_per(&next_word).or(preamble.map_unit.as_deref().and_then(metres_per));
        if step <= 0.0 || next_word.starts_with("deg") || next_word.starts_with("arc") {
            refuse!("{name} gives its spacing as {step} {next_word}; set terrain.spacing in metres");
        }
        let step_m = step * unit_m.unwrap_or(1.0);
        let first = DVec2::new(0.0, step_m * f64::from(raster.size.y - 1));
        raster.georef = Some(Georef::from_first_sample(first, DVec2::new(step_m, -step_m), raster.size, Crs::Local));
        raster.vertical.has_map_unit = unit_m.is_some();
    }
    Ok(raster)
}

/// Reads the table as points or as a matrix, whichever it is.
fn read_grid(input: &Input, cells: Cells, options: &Options, notes: &mut Notes) -> Result<Raster> {
    let name = &input.name;
    let read_points = |columns, notes: &mut Notes| points::read(name, &cells, columns, options, notes);
    if let Some(columns) = cells.header.point_columns() {
        let titles = cells.header.titles.iter().enumerate();
        let unread = titles.filter(|(column, title)| !columns.contains(column) && !title.is_empty());
        let unread: Vec<&String> = unread.map(|(_, title)| title).collect();
        if !unread.is_empty() {
            notes.read(format!("{name}: these columns are not used: {}", listed(&unread)));
        }
        return read_points(columns, notes);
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
        notes.inferred(format!("that the columns of {name} are x, y and height, since the first two form a grid"));
        return read_points([0, 1, 2], notes);
    }
    if let Some(first) = first_point_column(&cells, width, input.has_extension(&["xyz"])) {
        notes.inferred(format!(
            "that columns {} to {} of {name} are x, y and height, since the first two form a grid",
            first + 1,
            first + 3
        ));
        return read_points([first, first + 1, first + 2], notes);
    }
    if width <= MOST_POINT_COLUMNS && cells.lines.len() > 8 * width && options.terrain.spacing.is_none() {
        refuse!(
            "{name} has no header, and is only {width} cells wide; if its rows are points, \
             name the columns x, y and height, and if it is a matrix of heights, set terrain.spacing"
        );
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
