//! Delimited text as spreadsheets and scripts save it, turned into a table of numbers.

use std::io::Read;

use anyhow::Result;

use super::header::{self, Header};
use super::rows::{self, Row, is_number, number};
use crate::error::{ReadingFile, refuse};
use crate::import::notes::{Notes, listed};
use crate::import::read::files::LocalFile;

const MAX_BYTES: u64 = 2 << 30;
/// Room for 4097 x 4097 rows of x, y and height.
const MAX_CELLS: usize = 1 << 26;
/// The separator is chosen on this much of the file, so the data must start within it.
const START_BYTES: usize = 1 << 20;
/// Words that make a skipped line more than a title.
const TELLING_WORDS: &[&str] = &[
    "cellsize",
    "spacing",
    "resolution",
    "dx",
    "nodata",
    "unit",
    "units",
    "feet",
    "ft",
    "km",
    "epsg",
    "crs",
    "utm",
    "scale",
    "offset",
    "depth",
    "depths",
];

pub struct Cells {
    pub header: Header,
    pub columns: usize,
    /// Row by row; NaN for an empty cell, and in a column that is not wanted.
    pub values: Vec<f64>,
    /// Of each row.
    pub lines: Vec<u32>,
    /// A word in the very first cell, where a matrix with labels has its corner.
    pub corner: Option<String>,
    /// The lines that hold nothing but separators.
    pub empty_lines: Vec<u32>,
    marks: DecimalMarks,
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
    let mut skipped = Skipped::default();
    let mut cells = Cells::starting_at(&first, above, name, &mut skipped)?;
    for row in rows {
        cells.take(&row.reading(file.shown())?, name, &mut skipped)?;
    }
    cells.marks.check(name, separator)?;
    skipped.report(name, notes);
    Ok(cells)
}

impl Cells {
    fn starting_at(first: &Row, mut above: Vec<Row>, name: &str, skipped: &mut Skipped) -> Result<Self> {
        let columns = first.cells.len();
        // A matrix may start with rows that are all but empty. A number in the first cell alone may be a title.
        let is_sparse_data = |row: &Row| {
            row.cells.len() == columns && row.word_count() == 0 && row.number_count() == 1 && !is_number(&row.cells[0])
        };
        let data_start = above.iter().position(is_sparse_data).unwrap_or(above.len());
        let sparse = above.split_off(data_start);
        let header = header::among(&above, columns, name)?;
        let mut cells = Self {
            wanted: header.point_columns(),
            header,
            columns,
            values: Vec::new(),
            lines: Vec::new(),
            corner: None,
            empty_lines: Vec::new(),
            marks: DecimalMarks::default(),
        };
        for row in above.iter().filter(|row| !cells.header.lines.contains(&row.line)) {
            if !row.is_empty() {
                skipped.add(row);
            } else if row.cells.len() >= columns {
                cells.empty_lines.push(row.line);
            }
        }
        for row in sparse.iter().chain([first]) {
            cells.take(row, name, skipped)?;
        }
        Ok(cells)
    }

    fn take(&mut self, row: &Row, name: &str, skipped: &mut Skipped) -> Result<()> {
        let Row { line, cells } = row;
        if row.is_empty() {
            if cells.len() > 1 && self.empty_lines.len() < MAX_CELLS / self.columns {
                self.empty_lines.push(*line);
            }
            return Ok(());
        }
        // Below the header, any line that starts with # and holds no spreadsheet's error is one.
        if row.is_comment() || cells[0] == *"#" || cells[0].starts_with("# ") {
            skipped.add(row);
            return Ok(());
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
            } else if let Some(value) = number(cell) {
                self.marks.see(cell, *line);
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
    crate::error::bad_input!(
        "{name}, line {line}, column {}: {cell:.40?} is not a number; correct it, or leave it empty for a void",
        column + 1
    )
}

/// Titles and comments.
#[derive(Default)]
struct Skipped {
    lines: Vec<u32>,
    first_telling: Option<String>,
}

impl Skipped {
    fn add(&mut self, row: &Row) {
        self.lines.push(row.line);
        let text = row.text();
        if self.first_telling.is_none() && header::words(&text.to_lowercase()).any(|word| TELLING_WORDS.contains(&word))
        {
            self.first_telling = Some(format!("line {}, {text:?},", row.line));
        }
    }

    fn report(&self, name: &str, notes: &mut Notes) {
        if !self.lines.is_empty() {
            notes.assumed(format!("these lines of {name} are titles or comments: {}", listed(&self.lines)));
        }
        if let Some(line) = &self.first_telling {
            notes.warn(format!("{name}: {line} is skipped; give what it says in terrain.spacing, unit, nodata or crs"));
        }
    }
}

/// A comma or point that might group thousands is trusted only if some other cell shows it to be decimal.
#[derive(Default)]
struct DecimalMarks {
    first_point_line: Option<u32>,
    first_comma_line: Option<u32>,
    comma_is_decimal: bool,
}

impl DecimalMarks {
    fn see(&mut self, cell: &str, line: u32) {
        if cell.contains('.') {
            self.first_point_line.get_or_insert(line);
        }
        if let Some((whole, fraction)) = cell.trim_start_matches(['-', '+']).split_once(',') {
            self.first_comma_line.get_or_insert(line);
            let could_group = fraction.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0');
            self.comma_is_decimal |= !could_group;
        }
    }

    fn check(&self, name: &str, separator: u8) -> Result<()> {
        match (self.first_point_line, self.first_comma_line) {
            (Some(point), Some(comma)) => refuse!(
                "{name} has a decimal point on line {point} and a comma on line {comma}; \
                 use one decimal mark and no thousands separators"
            ),
            (None, Some(line)) if !self.comma_is_decimal && separator != b';' => refuse!(
                "{name}, line {line}: a comma before three digits could be decimal or group thousands; \
                 save it with decimal points and no grouping"
            ),
            _ => Ok(()),
        }
    }
}
