//! Numbers as spreadsheets write them: with a decimal point or comma, and perhaps with their thousands grouped.

use anyhow::Result;

use crate::support::refuse;

/// These group thousands wherever they stand.
const SPACERS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '\u{2019}'];
/// No ground stands this many kilometres high.
const MOST_THOUSANDS_OF_A_HEIGHT: f64 = 22.0;

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Point,
    Comma,
}

/// What one cell shows of the way that its file writes numbers.
#[derive(Clone, Copy, PartialEq)]
enum Spelling {
    Whole,
    Decimal(Mark),
    /// Its thousands are grouped by the other mark than this decimal one.
    Grouped(Mark),
    /// As in `1,200`, where the mark may be either.
    Open(Mark),
}

/// NaN for the usual spellings of "no value". A mark that may be either is read as decimal.
pub fn number(cell: &str) -> Option<f64> {
    read(cell).map(|(value, _)| value)
}

fn read(cell: &str) -> Option<(f64, Spelling)> {
    if let Ok(value) = cell.parse::<f64>() {
        return (!value.is_infinite()).then(|| (value, spelling_of(cell, '.', Mark::Point)));
    }
    if ["", "na", "n/a", "null", "nodata"].iter().any(|void| cell.eq_ignore_ascii_case(void)) {
        return Some((f64::NAN, Spelling::Whole));
    }
    let cell = cell.replace('\u{2212}', "-");
    let parse = |whole: &str, fraction: &str| {
        format!("{whole}.{fraction}").parse().ok().filter(|value: &f64| value.is_finite())
    };
    let marks = [('.', Mark::Point, ','), (',', Mark::Comma, '.')];
    for (letter, mark, _) in marks {
        if let Ok(value) = cell.replace(letter, ".").parse::<f64>() {
            return value.is_finite().then(|| (value, spelling_of(&cell, letter, mark)));
        }
    }
    for (letter, mark, other) in marks {
        let (whole, fraction) = cell.split_once(letter).unwrap_or((&cell, ""));
        if let Some(digits) = ungrouped(whole, &[other]) {
            return Some((parse(&digits, fraction)?, Spelling::Grouped(mark)));
        }
        if let Some(digits) = ungrouped(whole, &SPACERS) {
            let spelling = if fraction.is_empty() { Spelling::Whole } else { Spelling::Decimal(mark) };
            return Some((parse(&digits, fraction)?, spelling));
        }
    }
    None
}

/// Of a number that has at most one mark.
fn spelling_of(cell: &str, letter: char, mark: Mark) -> Spelling {
    match cell.split_once(letter) {
        None => Spelling::Whole,
        Some((first, rest)) if rest.len() == 3 && starts_a_grouped_number(first) && is_digits(rest) => {
            Spelling::Open(mark)
        }
        Some(_) => Spelling::Decimal(mark),
    }
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|letter| letter.is_ascii_digit())
}

fn starts_a_grouped_number(group: &str) -> bool {
    let digits = group.trim_start_matches(['-', '+']);
    (1..=3).contains(&digits.len()) && !digits.starts_with('0') && is_digits(digits)
}

/// The sign and digits of a whole number, if those marks cut it into thousands.
fn ungrouped(whole: &str, marks: &[char]) -> Option<String> {
    let (first, rest) = whole.split_once(marks)?;
    let is_grouped =
        starts_a_grouped_number(first) && rest.split(marks).all(|group| group.len() == 3 && is_digits(group));
    is_grouped.then(|| whole.replace(marks, ""))
}

/// Reads the numbers of one file, and learns from them all what a mark before three digits means.
#[derive(Default)]
pub struct NumberReader {
    /// By mark.
    evidence: [Evidence; 2],
    has_grouped: bool,
    has_ungrouped_thousands: bool,
}

#[derive(Default)]
struct Evidence {
    /// The first line on which the mark can only be decimal.
    decimal_line: Option<u32>,
    /// The first on which it may be either, and the places of the values that it is so in.
    open_line: Option<u32>,
    open_places: Vec<u32>,
}

impl NumberReader {
    /// `place` is where the value will stand among those that are given to [`NumberReader::settle`].
    pub fn read(&mut self, cell: &str, line: u32, place: usize) -> Option<f64> {
        let (value, spelling) = read(cell)?;
        match spelling {
            Spelling::Whole => {}
            Spelling::Decimal(mark) | Spelling::Grouped(mark) => {
                self.evidence[mark as usize].decimal_line.get_or_insert(line);
            }
            Spelling::Open(mark) => {
                let evidence = &mut self.evidence[mark as usize];
                evidence.open_line.get_or_insert(line);
                evidence.open_places.extend(evidence.decimal_line.is_none().then_some(place as u32));
            }
        }
        let is_grouped = matches!(spelling, Spelling::Grouped(_));
        self.has_grouped |= is_grouped;
        self.has_ungrouped_thousands |= !is_grouped && value.abs() >= 1000.0;
        Some(value)
    }

    /// Corrects the values whose mark has turned out to group thousands, and refuses a file that leaves that open.
    pub fn settle(self, values: &mut [f64], separator: u8, name: &str) -> Result<()> {
        let [point, comma] = &self.evidence;
        let has_mark = |evidence: &Evidence| evidence.decimal_line.or(evidence.open_line);
        if let (Some(point_line), Some(comma_line)) = (has_mark(point), has_mark(comma)) {
            let grouping = match (point.decimal_line, comma.decimal_line) {
                (Some(_), None) => Some(comma),
                (None, Some(_)) => Some(point),
                _ => None,
            };
            // One such cell among others that are not grouped may be a slip of the hand.
            let is_a_habit = |evidence: &&Evidence| {
                self.has_grouped || !self.has_ungrouped_thousands && evidence.open_places.len() > 1
            };
            let Some(grouping) = grouping.filter(is_a_habit) else {
                refuse!(
                    "{name} has a decimal point on line {point_line} and a comma on line {comma_line}; \
                     use one decimal mark and no thousands separators"
                );
            };
            for &place in &grouping.open_places {
                values[place as usize] = (values[place as usize] * 1000.0).round();
            }
            return Ok(());
        }
        // Where semicolons part the cells, a comma is decimal by custom and a point groups thousands.
        let could_be_heights =
            point.open_places.iter().all(|&place| values[place as usize].abs() < MOST_THOUSANDS_OF_A_HEIGHT);
        let (word, open) =
            if separator == b';' { ("point", could_be_heights.then_some(point)) } else { ("comma", Some(comma)) };
        match open.filter(|open| open.decimal_line.is_none()).and_then(|open| open.open_line) {
            Some(line) => refuse!(
                "{name}, line {line}: a {word} before three digits could be decimal or group thousands; \
                 save it with commas between its cells, decimal points and no grouping"
            ),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn read_all(cells: &[&str], separator: u8) -> Result<Vec<f64>> {
        let mut reader = NumberReader::default();
        let mut values: Vec<f64> =
            cells.iter().enumerate().map(|(place, cell)| reader.read(cell, 1, place).unwrap()).collect();
        reader.settle(&mut values, separator, "a.csv").map(|()| values)
    }

    #[test]
    fn one_cell_settles_the_marks_of_all() {
        assert_eq!(read_all(&["1,200", "-1,200.25"], b',').unwrap(), [1200.0, -1200.25]);
        assert_eq!(read_all(&["1.200", "5.000.010"], b';').unwrap(), [1200.0, 5_000_010.0]);
        assert_eq!(read_all(&["1,200", "2,000", "12.5"], b',').unwrap(), [1200.0, 2000.0, 12.5]);
        assert_eq!(read_all(&["1,200", "12,5"], b'\t').unwrap(), [1.2, 12.5]);
        assert_eq!(read_all(&["1.200", "950"], b',').unwrap(), [1.2, 950.0]);
        for (cells, separator) in [(["1,200", "950"], b','), (["1.200", "950"], b';'), (["12,345", "1.5"], b';')] {
            assert!(read_all(&cells, separator).is_err(), "{cells:?}");
        }
        assert_eq!(["1,20,000", "1.2.3", "12 34"].map(number), [None; 3]);
    }

    #[test]
    fn any_grouped_number_reads_as_itself() {
        let styles = prop::sample::select(vec![(",", "."), (".", ","), (" ", ","), ("\u{202f}", ","), ("'", ".")]);
        crate::terrain::tests::for_seeded(
            300,
            (1..999u32, 0..1000u32, 0..100u32, styles),
            |(high, low, cents, (group, mark))| {
                let expected: f64 = format!("{high}{low:03}.{cents:02}").parse().unwrap();
                assert_eq!(read_all(&[&format!("{high}{group}{low:03}{mark}{cents:02}")], b';').unwrap(), [expected]);
            },
        );
    }
}
