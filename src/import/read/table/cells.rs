//! Delimited text as spreadsheets and scripts save it, turned into a table of numbers.

use std::io::Read;
use std::path::Path;

use anyhow::Result;
use csv::{ReaderBuilder, StringRecord, Trim};

use crate::error::{ReadingFile, refuse};

const MAX_BYTES: u64 = 2 << 30;
/// Room for 4097 x 4097 rows of x, y and height.
const MAX_CELLS: usize = 1 << 26;
/// The separator is chosen on this much of the file.
const SAMPLE_BYTES: u64 = 1 << 20;
/// Earlier ones win a tie: a file with semicolons may well hold commas too.
const SEPARATORS: [u8; 5] = [b';', b'\t', b'|', b',', b' '];

pub struct Cells {
    /// Lower case; empty where the file has no header.
    pub header: Vec<String>,
    pub columns: usize,
    /// Row by row; NaN for an empty cell, and in a column that is not wanted.
    pub values: Vec<f64>,
    pub lines: Vec<u32>,
}

/// `wanted` gets the header and returns the columns that must be numbers, or `None` for all.
pub fn read(path: &Path, wanted: impl Fn(&[String]) -> Option<[usize; 3]>) -> Result<Cells> {
    let name = path.display();
    if path.metadata().reading(path)?.len() > MAX_BYTES {
        refuse!("{name} is over the {} GB that a CSV may be; convert it to GeoTIFF", MAX_BYTES >> 30);
    }
    let text = || std::fs::File::open(path).map(encoding_rs_io::DecodeReaderBytes::new).reading(path);
    let mut sample = Vec::new();
    text()?.take(SAMPLE_BYTES).read_to_end(&mut sample).reading(path)?;
    let score = |separator| rows(&sample[..], separator).flatten().take(200).filter(|(_, row)| is_data(row)).count();
    let separator = SEPARATORS.into_iter().rev().max_by_key(|&separator| score(separator)).unwrap_or(b',');

    let mut cells = Cells { header: Vec::new(), columns: 0, values: Vec::new(), lines: Vec::new() };
    let (mut numeric_columns, mut marks, mut above) = (None, DecimalMarks::default(), Vec::new());
    for row in rows(text()?, separator) {
        let (line, row) = row.reading(path)?;
        if cells.columns == 0 {
            if !is_data(&row) {
                above.push((line, row));
                continue;
            }
            cells.header = header_among(&above, &row, path)?;
            cells.columns = row.len();
            numeric_columns = wanted(&cells.header);
        }
        if row.len() < cells.columns || row.iter().skip(cells.columns).any(|cell| !cell.is_empty()) {
            refuse!(
                "{name}, line {line}: {} cells where the first row has {}; complete or remove the row",
                row.len(),
                cells.columns
            );
        }
        if cells.values.len() + cells.columns > MAX_CELLS {
            refuse!("{name} has over the {MAX_CELLS} cells that a CSV may have; convert it to GeoTIFF");
        }
        for (column, cell) in row.iter().take(cells.columns).enumerate() {
            if numeric_columns.is_some_and(|wanted| !wanted.contains(&column)) {
                cells.values.push(f64::NAN);
                continue;
            }
            let Some(value) = number(cell) else {
                refuse!(
                    "{name}, line {line}, column {}: {cell:.40?} is not a number; correct it, or leave it empty for a void",
                    column + 1
                );
            };
            marks.see(cell, line);
            cells.values.push(value);
        }
        cells.lines.push(line);
    }
    if cells.columns == 0 {
        refuse!("{name} has no row of two or more numbers; give x, y, height rows or a matrix of heights");
    }
    marks.check(path, separator)?;
    Ok(cells)
}

/// The rows that hold anything, each with its line.
fn rows(text: impl Read, separator: u8) -> impl Iterator<Item = csv::Result<(u32, StringRecord)>> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).trim(Trim::All);
    let mut reader = builder.from_reader(LineCounter {
        text: std::io::BufReader::new(text),
        line: 0,
        at_start: true,
        after_cr: false,
    });
    std::iter::from_fn(move || {
        let mut record = csv::ByteRecord::new();
        let row = reader
            .read_byte_record(&mut record)
            .map(|found| found.then(|| StringRecord::from_byte_record_lossy(record)));
        let aligned = |row: StringRecord| {
            if separator == b' ' { row.iter().filter(|cell| !cell.is_empty()).collect() } else { row }
        };
        Some(row.transpose()?.map(|row| (reader.get_ref().line, aligned(row))))
    })
    .filter(|row| {
        !row.as_ref()
            .is_ok_and(|(_, row)| row.as_slice().is_empty() || row.as_slice().starts_with('#') && is_comment(row))
    })
}

/// Hands text on a line at a time. The `csv` crate's own positions lag behind blank lines and CRLF.
struct LineCounter<R> {
    text: std::io::BufReader<R>,
    line: u32,
    at_start: bool,
    after_cr: bool,
}

impl<R: Read> Read for LineCounter<R> {
    fn read(&mut self, out: &mut [u8]) -> std::io::Result<usize> {
        use std::io::BufRead;
        let ahead = self.text.fill_buf()?;
        let ahead = &ahead[..ahead.len().min(out.len())];
        let count = ahead.iter().position(|byte| b"\r\n".contains(byte)).map_or(ahead.len(), |end| end + 1);
        out[..count].copy_from_slice(&ahead[..count]);
        self.text.consume(count);
        if let Some(&last) = out[..count].last() {
            self.line += u32::from(self.at_start && !(self.after_cr && out[0] == b'\n'));
            (self.at_start, self.after_cr) = (b"\r\n".contains(&last), last == b'\r');
        }
        Ok(count)
    }
}

/// A `#` line is a comment, unless it could be the header (as NumPy writes it) or starts with a spreadsheet's error.
fn is_comment(row: &StringRecord) -> bool {
    !row[0].ends_with(['!', '?']) && &row[0] != "#N/A" && row.iter().any(is_number)
}

fn is_number(cell: &str) -> bool {
    !cell.is_empty() && number(cell).is_some()
}

/// Two or more numbers, and more of them than of words.
fn is_data(row: &StringRecord) -> bool {
    let numbers = row.iter().filter(|cell| is_number(cell)).count();
    numbers >= 2 && numbers > row.iter().filter(|cell| number(cell).is_none()).count()
}

fn header_among(above: &[(u32, StringRecord)], first: &StringRecord, path: &Path) -> Result<Vec<String>> {
    let mut header = Vec::new();
    for (line, row) in above {
        let names: Vec<_> = row.iter().map(|cell| cell.trim_start_matches(['#', ' ']).to_lowercase()).collect();
        let names = &names[usize::from(&row[0] == "#")..];
        if names.len() == first.len() && names.iter().find(|name| !name.is_empty()).is_some_and(|name| is_number(name))
        {
            refuse!(
                "{}, line {line}: the row starts with a number but is mostly not numbers; correct or remove it",
                path.display()
            );
        }
        // A row of units may follow the names; a title fills only its first cell.
        if names.len() == first.len() && names.iter().filter(|name| name.is_empty()).count() < 2.min(names.len() - 1) {
            let is_units =
                !header.is_empty() && names.iter().any(|name| !name.is_empty() && super::metres_per(name).is_some());
            header = if is_units {
                header.iter().zip(names).map(|(name, unit)| format!("{name} ({unit})")).collect()
            } else {
                names.to_vec()
            };
        }
    }
    Ok(header)
}

/// NaN for the usual spellings of "no value".
fn number(cell: &str) -> Option<f64> {
    if let Ok(value) = cell.parse::<f64>() {
        return Some(value).filter(|value| !value.is_infinite());
    }
    if ["", "na", "n/a", "null", "nodata"].iter().any(|void| cell.eq_ignore_ascii_case(void)) {
        return Some(f64::NAN);
    }
    cell.replace(',', ".").replace('\u{2212}', "-").parse().ok().filter(|value: &f64| value.is_finite())
}

/// A comma or point that might group thousands is trusted only if some other cell shows it to be decimal.
#[derive(Default)]
struct DecimalMarks {
    first_line: [Option<u32>; 2],
    surely_decimal: [bool; 2],
}

impl DecimalMarks {
    fn see(&mut self, cell: &str, line: u32) {
        for (index, mark) in ['.', ','].into_iter().enumerate() {
            if let Some((whole, fraction)) = cell.trim_start_matches(['-', '+']).split_once(mark) {
                self.first_line[index].get_or_insert(line);
                self.surely_decimal[index] |=
                    fraction.len() != 3 || !(1..=3).contains(&whole.len()) || whole.starts_with('0');
            }
        }
    }

    fn check(&self, path: &Path, separator: u8) -> Result<()> {
        let name = path.display();
        match self.first_line {
            [Some(point), Some(comma)] => {
                refuse!(
                    "{name} has a decimal point on line {point} and a comma on line {comma}; use one decimal mark and no thousands separators"
                )
            }
            [None, Some(line)] if !self.surely_decimal[1] && separator != b';' => {
                refuse!(
                    "{name}, line {line}: a comma before three digits could be decimal or group thousands; save it with decimal points and no grouping"
                )
            }
            _ => Ok(()),
        }
    }
}
