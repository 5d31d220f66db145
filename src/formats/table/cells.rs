//! Delimited text as spreadsheets and scripts save it, turned into a table of numbers.

use std::io::Read;

use anyhow::Result;

use super::header::{Header, speaks_of_degrees};
use super::preamble::Preamble;
use super::{AngleColumn, NumberReader, Row, header, is_number, rows};
use crate::formats::{LocalFile, Notes, listed};
use crate::support::{ReadingFile, refuse};

const MAX_BYTES: u64 = 2 << 30;
/// Room for 4097 x 4097 rows of x, y and height.
const MAX_CELLS: usize = 1 << 26;
/// The separator is chosen on this much of the file, so the data must start within it.
const START_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Cells {
    pub header: Header,
    pub columns: usize,
    /// Row by row; NaN for an empty cell, and in a column that is not wanted.
    pub values: Vec<f64>,
    /// The line of the file that each row was on.
    pub lines: Vec<u32>,
    /// A word in the very first cell, where a matrix with labels has its corner.
    pub corner: Option<String>,
    /// The lines that hold nothing but separators.
    pub empty_lines: Vec<u32>,
    pub preamble: Preamble,
    /// Whether any cell of a row that holds numbers is empty.
    pub has_empty_cells: bool,
    numbers: NumberReader,
    /// The columns of longitude and latitude, if the titles name them.
    angle_columns: Vec<(usize, AngleColumn)>,
    /// The columns that must be numbers, or `None` for all.
    wanted: Option<[usize; 3]>,
}

pub fn read(file: &LocalFile, notes: &mut Notes) -> Result<Cells> {
    let name = &file.name;
    if file.bytes()? > MAX_BYTES {
        refuse!("{name} is over the {} GB that a CSV may be; convert it to GeoTIFF", MAX_BYTES >> 30);
    }
    let text = || file.open().map(encoding_rs_io::DecodeReaderBytes::new);
    let mut start = Vec::new();
    text()?.take(START_BYTES as u64).read_to_end(&mut start).reading(file.shown())?;
    let separator = rows::separator_of(&start);
    if !rows::rows(&start[..], separator).map_while(Result::ok).any(|row| row.is_data()) {
        refuse!(
            "{name} has no row of two or more numbers in its first {} MB; \
             give x, y, height rows or a matrix of heights",
            START_BYTES >> 20
        );
    }

    let mut rows = rows::rows(text()?, separator);
    let mut above = Vec::new();
    let first = loop {
        let Some(row) = rows.next() else { refuse!("{name} has no row of two or more numbers") };
        let row = row.reading(file.shown())?;
        if row.is_data() {
            break row;
        }
        above.push(row);
    };
    let mut cells = Cells::starting_at(&first, above, name)?;
    for row in rows {
        cells.take(&row.reading(file.shown())?, name)?;
    }
    std::mem::take(&mut cells.numbers).settle(&mut cells.values, separator, name)?;
    if !cells.preamble.lines.is_empty() {
        notes.read(format!("these lines of {name} are titles or comments: {}", listed(&cells.preamble.lines)));
    }
    Ok(cells)
}

impl Cells {
    fn starting_at(first: &Row, mut above: Vec<Row>, name: &str) -> Result<Self> {
        let columns = first.cells.len();
        // A matrix may start with rows that are all but empty. A number in the first cell alone may be a title.
        let is_sparse_data = |row: &Row| {
            row.cells.len() == columns && row.word_count() == 0 && row.number_count() == 1 && !is_number(&row.cells[0])
        };
        let data_start = above.iter().position(is_sparse_data).unwrap_or(above.len());
        let sparse = above.split_off(data_start);
        let header = header::among(&above, columns, name)?;
        let in_degrees = header.point_columns().filter(|&[x, ..]| speaks_of_degrees(header.title(x)));
        let angles_in = |column, is_latitude| (column, AngleColumn::new(header.title(column), is_latitude));
        let mut cells = Self {
            angle_columns: in_degrees.map_or_else(Vec::new, |[x, y, _]| vec![angles_in(x, false), angles_in(y, true)]),
            wanted: header.point_columns(),
            header,
            columns,
            ..Self::default()
        };
        for row in above.iter().filter(|row| !cells.header.lines.contains(&row.line)) {
            if !row.is_empty() {
                cells.preamble.add(row, name)?;
            } else if row.cells.len() >= columns {
                cells.empty_lines.push(row.line);
            }
        }
        for row in sparse.iter().chain([first]) {
            cells.take(row, name)?;
        }
        Ok(cells)
    }

    fn take(&mut self, row: &Row, name: &str) -> Result<()> {
        let Row { line, cells } = row;
        if row.is_empty() {
            if cells.len() > 1 && self.empty_lines.len() < MAX_CELLS / self.columns {
                self.empty_lines.push(*line);
            }
            return Ok(());
        }
        // Below the header, any line that starts with # and holds no spreadsheet's error is one.
        if row.is_comment() || cells[0] == *"#" || cells[0].starts_with("# ") {
            return self.preamble.add(row, name);
        }
        if cells.len() < self.columns || cells.iter().skip(self.columns).any(|cell| !cell.is_empty()) {
            refuse!(
                "{name}, line {line}: {} cells where the first row has {}; complete or remove the row",
                cells.len(),
                self.columns
            );
        }
        if self.values.len() + self.columns > MAX_CELLS {
            refuse!("{name} has over the {MAX_CELLS} cells that a CSV may have; convert it to GeoTIFF");
        }
        for (column, cell) in cells.iter().take(self.columns).enumerate() {
            if self.wanted.is_some_and(|wanted| !wanted.contains(&column)) {
                self.values.push(f64::NAN);
            } else if let Some((_, angles)) = self.angle_columns.iter().find(|(own, _)| *own == column) {
                self.values.push(angles.read(cell).ok_or_else(|| not_a_number(name, *line, column, cell))?);
            } else if let Some(value) = self.numbers.read(cell, *line, self.values.len()) {
                self.has_empty_cells |= cell.is_empty() && column + 1 < self.columns;
                self.values.push(value);
            } else if self.values.is_empty() && self.header.titles.is_empty() {
                self.corner = Some(cell.to_owned());
                self.values.push(f64::NAN);
            } else {
                return Err(not_a_number(name, *line, column, cell));
            }
        }
        self.lines.push(*line);
        Ok(())
    }

    pub fn at(&self, column: usize, row: usize) -> f64 {
        self.values[row * self.columns + column]
    }

    pub fn column(&self, column: usize) -> impl Iterator<Item = f64> {
        self.values.iter().copied().skip(column).step_by(self.columns)
    }

    /// Without the empty columns that spreadsheets leave after the last.
    pub fn filled_columns(&self) -> usize {
        let is_filled = |column: &usize| self.column(*column).any(|value| !value.is_nan());
        (0..self.columns).rfind(is_filled).map_or(0, |last| last + 1)
    }
}

pub fn not_a_number(name: &str, line: u32, column: usize, cell: &str) -> anyhow::Error {
    crate::support::bad_input!(
        "{name}, line {line}, column {}: {cell:.40?} is not a number; correct it, or leave it empty for a void",
        column + 1
    )
}
