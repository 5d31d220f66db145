//! What a table's titles and comments state: its units, its marker of voids, its spacing and its coordinate system.

use anyhow::Result;

use super::{Row, number};
use crate::scene::metres_per;
use crate::support::refuse;

const NODATA_WORDS: &[&str] = &["nodata", "no_data", "nodata_value", "missing_value", "_fillvalue", "fill_value"];
const SPACING_WORDS: &[&str] = &["cellsize", "cell_size", "spacing", "resolution", "dx"];
const HEIGHT_WORDS: &[&str] = &["z", "height", "heights", "elevation", "elevations", "vertical", "depth", "depths"];
const MAP_WORDS: &[&str] = &["x", "y", "xy", "coordinates", "horizontal", "easting", "northing"];
/// A short unit counts only after one of these, or after a word for heights or coordinates.
const WORDS_BEFORE_UNITS: &[&str] = &["in", "are", "is", "unit", "units", ":"];
const LONG_UNITS: &[&str] = &["feet", "metres", "meters", "fathoms"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Preamble {
    /// The numbers of the lines that are titles or comments.
    pub lines: Vec<u32>,
    pub height_unit: Option<String>,
    pub map_unit: Option<String>,
    pub nodata: Option<f64>,
    /// With the word that follows it, which may be its unit.
    pub spacing: Option<(f64, String)>,
    pub crs: Option<String>,
    /// The first line that speaks of depth.
    pub depth_line: Option<u32>,
    /// The first line that gives the heights a scale or an offset.
    pub scaling_line: Option<u32>,
}

impl Preamble {
    pub fn add(&mut self, row: &Row, name: &str) -> Result<()> {
        self.lines.push(row.line);
        let text = row.cells.iter().take(64).collect::<Vec<_>>().join(", ").to_lowercase();
        let spaced = text
            .replace([':', '='], " : ")
            .replace(", ", " ")
            .replace("survey f", "survey_f")
            .replace("us survey", "us_survey");
        let tokens = spaced.split(|letter: char| letter.is_whitespace() || "#;|()[]\"".contains(letter));
        let tokens: Vec<&str> = tokens.filter(|token| !token.is_empty()).collect();
        // A unit applies to both until the line names one of them.
        let mut is_of_heights = true;
        let mut is_of_map = true;
        for (index, &word) in tokens.iter().enumerate() {
            let before = index.checked_sub(1).map_or("", |before| tokens[before]);
            let following = &tokens[index + 1..];
            let is_assigned = following.first() == Some(&":");
            let following = &following[usize::from(is_assigned)..];
            let next = following.first().copied().unwrap_or_default();
            let (value, suffix) = split_number(next);
            let after_value = if suffix.is_empty() { following.get(1).copied().unwrap_or_default() } else { suffix };
            match word {
                "xllcorner" | "xllcenter" => {
                    refuse!(
                        "{name} is an ESRI grid with a byte order mark or a title before its header; save it without"
                    )
                }
                _ if NODATA_WORDS.contains(&word) || word == "data" && before == "no" => {
                    self.nodata = value.or(self.nodata)
                }
                _ if SPACING_WORDS.contains(&word) && value.is_some() => {
                    self.spacing = value.zip(Some(after_value.to_owned()))
                }
                "epsg" if value.is_some() => self.crs = value.map(|code| format!("EPSG:{code}")),
                "scale" | "scale_factor" | "offset" | "add_offset" => {
                    let identity = if word.contains("scale") { 1.0 } else { 0.0 };
                    if is_assigned && value.is_some_and(|value| value != identity) {
                        self.scaling_line.get_or_insert(row.line);
                    }
                }
                _ if HEIGHT_WORDS.contains(&word) => {
                    is_of_heights = true;
                    is_of_map = MAP_WORDS.contains(&before);
                    self.depth_line = self.depth_line.or(word.starts_with("depth").then_some(row.line));
                }
                _ if MAP_WORDS.contains(&word) => {
                    is_of_heights = false;
                    is_of_map = true;
                }
                _ => {
                    let follows_cue = [WORDS_BEFORE_UNITS, HEIGHT_WORDS, MAP_WORDS].concat().contains(&before);
                    // As in "Ft. Collins", and in "300 feet north".
                    let is_part_of_a_phrase =
                        word.ends_with('.') && !next.is_empty() || split_number(before).0.is_some();
                    let is_known =
                        word != "in" && metres_per(word).is_some() && (follows_cue || LONG_UNITS.contains(&word));
                    let is_given_as_unit =
                        index >= 2 && before == ":" && tokens[index - 2] == "units" && !word.starts_with("deg");
                    if is_known && !is_part_of_a_phrase || is_given_as_unit {
                        if is_of_heights {
                            self.height_unit = Some(word.to_owned());
                        }
                        if is_of_map {
                            self.map_unit = Some(word.to_owned());
                        }
                    }
                }
            }
        }
        Ok(())
    }
}

/// A number, and any letters that follow it, as in `30m`.
fn split_number(token: &str) -> (Option<f64>, &str) {
    let digits = token.trim_end_matches(char::is_alphabetic);
    (number(digits).filter(|value| !value.is_nan()), &token[digits.len()..])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::table::rows::rows;

    fn stated(text: &str) -> Preamble {
        let mut preamble = Preamble::default();
        rows(text.as_bytes(), b',').for_each(|row| preamble.add(&row.unwrap(), "a.csv").unwrap());
        Preamble { lines: Vec::new(), ..preamble }
    }

    #[test]
    fn statements_are_taken_and_prose_is_not() {
        let word = |text: &str| Some(text.to_owned());
        let none = Preamble::default;
        assert_eq!(
            stated("# units: feet, nodata: -1"),
            Preamble { height_unit: word("feet"), map_unit: word("feet"), nodata: Some(-1.0), ..none() }
        );
        assert_eq!(
            stated("x and y in km; Elevation (ft)"),
            Preamble { height_unit: word("ft"), map_unit: word("km"), ..none() }
        );
        assert_eq!(
            stated("cellsize=30m\nEPSG:32633"),
            Preamble { spacing: Some((30.0, "m".into())), crs: word("EPSG:32633"), ..none() }
        );
        assert_eq!(stated("scale: 0.1").scaling_line, Some(1));
        for prose in
            ["Survey in Ft. Collins by M Smith", "10 km north, 300 feet up, scale 1:25000", "Unit 5, Mile High"]
        {
            assert_eq!(stated(prose), none(), "{prose}");
        }
    }
}
