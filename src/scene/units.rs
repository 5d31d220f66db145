//! Units of length, in the spellings that files and scenes use.

const FOOT_M: f64 = 0.3048;
const SURVEY_FOOT_M: f64 = 1200.0 / 3937.0;

/// Metres in a unit, given nothing but its name.
pub fn metres_per(unit: &str) -> Option<f64> {
    let name = unit.trim().trim_end_matches('.').to_lowercase().replace("meter", "metre").replace(['_', '-'], " ");
    let metres = match name.as_str() {
        "m" | "metre" | "metres" | "masl" | "gpm" => 1.0,
        "km" | "kilometre" | "kilometres" => 1000.0,
        "dm" | "decimetre" | "decimetres" => 0.1,
        "cm" | "centimetre" | "centimetres" => 0.01,
        "mm" | "millimetre" | "millimetres" => 0.001,
        "ft" | "foot" | "feet" | "international foot" | "international feet" => FOOT_M,
        "us survey foot" | "us survey feet" | "ftus" | "usft" | "us ft" | "ft us" | "foot us" => SURVEY_FOOT_M,
        "in" | "inch" | "inches" => FOOT_M / 12.0,
        "yd" | "yard" | "yards" => 3.0 * FOOT_M,
        "fathom" | "fathoms" => 6.0 * FOOT_M,
        "mi" | "mile" | "miles" => 5280.0 * FOOT_M,
        _ => return None,
    };
    Some(metres)
}

/// Metres in the unit that a phrase mentions, such as "feet above sea level".
pub fn metres_per_unit_in(phrase: &str) -> Option<f64> {
    if let Some(metres) = metres_per(phrase) {
        return Some(metres);
    }
    let phrase = phrase.to_lowercase();
    // Full stops stay in their words, so that the m of "a.m.s.l." is no metre.
    let words = phrase.split(|letter: char| !letter.is_alphanumeric() && letter != '.');
    let metres = words.filter(|&word| word != "in").find_map(metres_per)?;
    Some(if metres == FOOT_M && phrase.contains("survey") { SURVEY_FOOT_M } else { metres })
}

/// A value of `terrain.unit`: a unit, and then perhaps "up" or "down".
#[derive(Clone, Copy)]
pub struct HeightUnit {
    pub metres: f64,
    /// `None` leaves the direction to the file.
    pub downward: Option<bool>,
}

impl HeightUnit {
    pub fn parse(text: &str) -> Option<Self> {
        let (unit, downward) = match text.trim().rsplit_once(' ') {
            Some((unit, "up")) => (unit, Some(false)),
            Some((unit, "down")) => (unit, Some(true)),
            _ => (text, None),
        };
        Some(Self { metres: metres_per(unit)?, downward })
    }
}
