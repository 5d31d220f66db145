//! A matrix of heights with north at the top, bare or with its rows and columns labelled.

use anyhow::Result;
use glam::{DVec2, UVec2};

use super::points::Titles;
use super::{Cells, points};
use crate::formats::{MAX_SAMPLES, Notes, Options, Raster, Values, check_size, listed};
use crate::geo::{Crs, Georef};
use crate::support::refuse;

/// Fewer heights than this may count up from 0 or 1 by chance.
const LEAST_SURE_COUNT: usize = 8;
/// Coordinates that were rounded to text stray from their grid by up to this share of a step.
const EVEN_TOLERANCE: f64 = 0.1;

/// Which of a matrix's first row and first column are no heights.
#[derive(Clone, Copy, Default)]
pub struct Labels {
    above: bool,
    at_left: bool,
    /// Whether they are x and y, as in a pivot table, and not the numbers of columns and rows.
    are_coordinates: bool,
}

/// Whether the values are 0, 1, 2... or 1, 2, 3...
pub fn counts_up(values: &[f64]) -> bool {
    let starts_right = values.first().is_some_and(|&first| first == 0.0 || first == 1.0);
    starts_right && values.windows(2).all(|pair| pair[1] == pair[0] + 1.0)
}

/// The step between values, if it is even and not zero.
fn even_step(values: &[f64]) -> Option<f64> {
    let step = (values.last()? - values[0]) / (values.len() - 1) as f64;
    let is_on_grid =
        |(value, index): (&f64, u32)| ((value - values[0]) / step - f64::from(index)).abs() < EVEN_TOLERANCE;
    values.iter().zip(0..).all(is_on_grid).then_some(step)
}

fn row_of(cells: &Cells, row: usize) -> Vec<f64> {
    (0..cells.filled_columns()).map(|column| cells.at(column, row)).collect()
}

impl Labels {
    /// `None` unless the table surely has some.
    pub fn of(cells: &Cells) -> Option<Self> {
        if cells.filled_columns() < 3 || cells.lines.len() < 2 {
            return None;
        }
        let top = row_of(cells, 0);
        let left: Vec<f64> = cells.column(0).collect();
        let second_row = row_of(cells, 1);
        let second_column: Vec<f64> = cells.column(1).collect();
        let has_header = !cells.header.titles.is_empty();
        if has_header {
            // As R writes it, and pandas with named columns.
            let has_empty_corner = cells.header.title(0).is_empty() && !cells.header.names_a_coordinate();
            let is_matrix = top.len() > 4 || !points::form_a_grid(cells, 1);
            return (has_empty_corner && counts_up(&left) && is_matrix)
                .then(|| Self { at_left: true, ..Self::default() });
        }
        if top[0].is_nan() {
            if counts_up(&top[1..]) && counts_up(&left[1..]) {
                return Some(Self { above: true, at_left: true, are_coordinates: false });
            }
            // A plain slope with a void in its corner steps evenly too, but then so does its second row.
            even_step(&left[1..])?;
            let step = even_step(&top[1..])?;
            let is_slope = even_step(&second_row).is_some_and(|own| (own / step - 1.0).abs() < EVEN_TOLERANCE);
            return (!is_slope).then_some(Self { above: true, at_left: true, are_coordinates: true });
        }
        let are_numbers =
            |own: &[f64], next: &[f64]| own.len() >= LEAST_SURE_COUNT && counts_up(own) && even_step(next).is_none();
        let above = are_numbers(&top, &second_row);
        let at_left = !above && are_numbers(&left, &second_column) && !points::form_a_grid(cells, 1);
        // Three columns are points.
        ((above || at_left) && top.len() > 3).then_some(Self { above, at_left, are_coordinates: false })
    }
}

pub fn read_labelled(name: &str, cells: Cells, labels: Labels, options: &Options, notes: &mut Notes) -> Result<Raster> {
    let which = match labels {
        Labels { above: true, at_left: true, .. } => "row and column",
        Labels { above: true, .. } => "row",
        _ => "column",
    };
    if !labels.are_coordinates {
        notes.inferred(format!("that the first {which} of {name} only number the others, since they count up"));
        return to_raster(name, cells, labels, notes);
    }
    notes.inferred(format!("that the first row and column of {name} are x and y, since they step evenly"));
    let xs = row_of(&cells, 0).split_off(1);
    let ys: Vec<f64> = cells.column(0).skip(1).collect();
    let corner = cells.corner.clone().unwrap_or_default().to_lowercase();
    let map_unit = cells.preamble.map_unit.clone();
    let mut raster = to_raster(name, cells, labels, notes)?;
    let step = DVec2::new(xs[xs.len() - 1] - xs[0], ys[ys.len() - 1] - ys[0]) / (raster.size - 1).as_dvec2();
    let grid = Georef::from_first_sample(DVec2::new(xs[0], ys[0]), step, raster.size, Crs::Local);
    let x = if corner.contains("lat") { "lon" } else { &corner };
    points::place(&mut raster, grid, Titles { x, y: x, height: "", map_unit: map_unit.as_deref() }, options, notes)?;
    Ok(raster)
}

pub fn read(name: &str, cells: Cells, notes: &mut Notes) -> Result<Raster> {
    if cells.filled_columns() > 1 && cells.lines.len() > 1 {
        refuse_doubtful_labels(name, "row", &row_of(&cells, 0), &row_of(&cells, 1))?;
        let [first, second] = [0, 1].map(|column| cells.column(column).collect::<Vec<_>>());
        refuse_doubtful_labels(name, "column", &first, &second)?;
    }
    to_raster(name, cells, Labels::default(), notes)
}

fn refuse_doubtful_labels(name: &str, which: &str, first: &[f64], second: &[f64]) -> Result<()> {
    let steps_evenly = |values: &[f64]| {
        let is_straight = values.windows(3).all(|near| (near[0] + near[2] - 2.0 * near[1]).abs() < 1e-9);
        values.len() > 3 && values[1] != values[0] && is_straight
    };
    let starts_like_labels = first[0].is_nan() || counts_up(&first[..2]);
    if starts_like_labels && steps_evenly(&first[1..]) && !steps_evenly(&second[1..]) {
        refuse!(
            "{name}: the first {which} looks like numbers or coordinates; remove it, so that only heights are left"
        );
    }
    Ok(())
}

fn to_raster(name: &str, cells: Cells, labels: Labels, notes: &mut Notes) -> Result<Raster> {
    let first_column = usize::from(labels.at_left);
    let width = cells.filled_columns().saturating_sub(first_column);
    if !cells.header.titles.is_empty() {
        notes.read(format!("{name} is a matrix of heights, whose header says nothing that is needed"));
    }
    let unfilled = cells.columns - cells.filled_columns();
    if unfilled > 0 {
        notes.read(format!("the {unfilled} empty columns at the end of {name} are no part of it"));
    }
    let rows = rows_with_voids(name, &cells, labels, notes)?;
    let size = check_size(name, width as u64, rows.len() as u64, MAX_SAMPLES)?;
    let height_at = move |_, sample: UVec2| match rows[sample.y as usize] {
        Some(row) => cells.at(first_column + sample.x as usize, row),
        None => f64::NAN,
    };
    Ok(Raster::new(name.to_owned(), size, Values::Floats, height_at))
}

/// For each row of the grid, its row of the table; `None` for a row of empty cells between others.
fn rows_with_voids(name: &str, cells: &Cells, labels: Labels, notes: &mut Notes) -> Result<Vec<Option<usize>>> {
    let first_row = usize::from(labels.above);
    let filled = cells.lines[first_row]..cells.lines[cells.lines.len() - 1];
    // Where every row has a label, an empty one is no row.
    let is_inside = |line: &u32| !labels.at_left && filled.contains(line);
    let (inside, outside): (Vec<u32>, Vec<u32>) = cells.empty_lines.iter().partition(|line| is_inside(line));
    if !outside.is_empty() {
        notes.read(format!("these empty lines of {name} are no rows of its matrix: {}", listed(&outside)));
    }
    if !inside.is_empty() {
        let lines = listed(&inside);
        if !cells.has_empty_cells {
            refuse!(
                "{name} has a row of empty cells on line {lines}; write NaN in it if it is voids, or else remove it"
            );
        }
        notes.inferred(format!("that line {lines} of {name} is a row of voids, since other voids are empty cells too"));
    }
    let mut by_line: Vec<_> = (first_row..cells.lines.len()).map(|row| (cells.lines[row], Some(row))).collect();
    by_line.extend(inside.into_iter().map(|line| (line, None)));
    by_line.sort_unstable();
    Ok(by_line.into_iter().map(|(_, row)| row).collect())
}
