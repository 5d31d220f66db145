//! Splits delimited text into rows of cells, each with its line.

use std::io::{BufRead, BufReader, Read};

use csv::{ByteRecord, ReaderBuilder, StringRecord, Trim};

use super::angles::is_angle;
use super::number;

/// Room for a matrix a million heights wide.
const MAX_LINE_BYTES: usize = 8 << 20;
/// Earlier ones win a tie: a file with semicolons may well hold commas too.
pub const SEPARATORS: [u8; 5] = [b';', b'\t', b'|', b',', b' '];
const ROWS_JUDGED: usize = 200;

pub struct Row {
    pub line: u32,
    pub cells: StringRecord,
}

impl Row {
    /// Nothing but separators, or nothing at all.
    pub fn is_empty(&self) -> bool {
        self.cells.as_slice().is_empty()
    }

    /// A `#` line is a comment, unless it could be the header (as NumPy writes it) or starts with an error
    /// of a spreadsheet's.
    pub fn is_comment(&self) -> bool {
        let Some(first) = self.cells.get(0).filter(|first| first.starts_with('#')) else { return false };
        let is_error = first.ends_with(['!', '?']) || first == "#N/A";
        !is_error && self.number_count() > 0
    }

    /// Two or more numbers, and more of them than of words.
    pub fn is_data(&self) -> bool {
        let numbers = self.number_count();
        !self.is_comment() && numbers >= 2 && numbers > self.word_count()
    }

    pub fn number_count(&self) -> usize {
        self.cells.iter().filter(|cell| is_number(cell)).count()
    }

    pub fn word_count(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty() && !is_number(cell)).count()
    }
}

/// A longitude or a latitude is one too.
pub fn is_number(cell: &str) -> bool {
    !cell.is_empty() && (number(cell).is_some() || is_angle(cell))
}

/// The separator that gives the most rows of data in the start of a file.
pub fn separator_of(start: &[u8]) -> u8 {
    let data_rows = |separator: u8| {
        let filled = rows(start, separator).map_while(Result::ok).filter(|row| !row.is_empty() && !row.is_comment());
        filled.take(ROWS_JUDGED).filter(Row::is_data).count()
    };
    // Of equals, this takes the last.
    SEPARATORS.into_iter().rev().max_by_key(|&separator| data_rows(separator)).unwrap_or(b',')
}

pub fn rows(text: impl Read, separator: u8) -> impl Iterator<Item = csv::Result<Row>> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).trim(Trim::All);
    let lines = LineCounter { text: BufReader::new(text), line: 0, bytes_in_line: 0, after_cr: false };
    let mut reader = builder.from_reader(lines);
    let mut next_row = move || {
        let mut record = ByteRecord::new();
        if !reader.read_byte_record(&mut record)? {
            return Ok(None);
        }
        let mut cells = StringRecord::from_byte_record_lossy(record);
        // Runs of spaces only line the columns up.
        if separator == b' ' {
            cells = cells.iter().filter(|cell| !cell.is_empty()).collect();
        }
        Ok(Some(Row { line: reader.get_ref().line, cells }))
    };
    std::iter::from_fn(move || next_row().transpose())
}

/// Hands text on a line at a time. The `csv` crate's own positions lag behind blank lines and CRLF.
struct LineCounter<R> {
    text: BufReader<R>,
    line: u32,
    /// Handed on so far; 0 between lines.
    bytes_in_line: usize,
    after_cr: bool,
}

impl<R: Read> Read for LineCounter<R> {
    fn read(&mut self, out: &mut [u8]) -> std::io::Result<usize> {
        let ends_line = |byte: &u8| b"\r\n".contains(byte);
        let ahead = self.text.fill_buf()?;
        let ahead = &ahead[..ahead.len().min(out.len())];
        let count = ahead.iter().position(ends_line).map_or(ahead.len(), |end| end + 1);
        out[..count].copy_from_slice(&ahead[..count]);
        self.text.consume(count);
        let Some(last) = out[..count].last() else { return Ok(0) };

        let completes_crlf = self.after_cr && out[0] == b'\n';
        if self.bytes_in_line == 0 && !completes_crlf {
            self.line += 1;
        }
        self.after_cr = *last == b'\r';
        self.bytes_in_line = if ends_line(last) { 0 } else { self.bytes_in_line + count };
        if self.bytes_in_line > MAX_LINE_BYTES {
            let limit_mb = MAX_LINE_BYTES >> 20;
            return Err(std::io::Error::other(format!("line {} is over the limit of {limit_mb} MB", self.line)));
        }
        Ok(count)
    }
}
