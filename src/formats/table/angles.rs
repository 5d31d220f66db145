//! Longitudes and latitudes as people write them: `-46.01`, `46.01S`, `46°0'36"S` or `S 46 0.6`.

use super::number;

/// What may stand between degrees, minutes and seconds. The last is a degree sign that was not saved as UTF-8.
const MARKS: &str = "°º˚'′’\"″”:d \u{fffd}";

/// A column of longitudes or of latitudes.
#[derive(Clone, Copy)]
pub struct AngleColumn {
    /// The hemispheres that it counts towards, and against.
    letters: [char; 2],
}

/// Whether a title has its coordinate count west or south.
pub fn counts_backward(title: &str) -> bool {
    words(title).any(|word| ["w", "west", "s", "south"].contains(&word))
}

impl AngleColumn {
    /// `title` is in lower case.
    pub fn new(title: &str, is_latitude: bool) -> Self {
        let [ahead, behind] = if is_latitude { ['N', 'S'] } else { ['E', 'W'] };
        Self { letters: if counts_backward(title) { [behind, ahead] } else { [ahead, behind] } }
    }

    /// In the direction that the column counts.
    pub fn read(self, cell: &str) -> Option<f64> {
        match angle(cell) {
            None => number(cell),
            Some((degrees, None)) => Some(degrees),
            Some((degrees, Some(letter))) if letter == self.letters[0] => Some(degrees),
            Some((degrees, Some(letter))) => (letter == self.letters[1]).then_some(-degrees),
        }
    }
}

/// Whether a cell is an angle that is no plain number.
pub fn is_angle(cell: &str) -> bool {
    // A time of day, and a title such as N1, are none.
    let has_letter = angle(cell).is_some_and(|(_, letter)| {
        letter.is_some() && cell.contains(|own| own == '.' || own == ',' || MARKS.contains(own))
    });
    has_letter || cell.contains(['°', 'º', '\u{fffd}']) && angle(cell).is_some()
}

/// Degrees, and the letter of the hemisphere if there is one.
fn angle(cell: &str) -> Option<(f64, Option<char>)> {
    let is_letter = |letter: &char| "NSEW".contains(*letter);
    let ends = [cell.chars().next()?, cell.chars().next_back()?].map(|end| end.to_ascii_uppercase());
    let letter = ends.into_iter().find(is_letter);
    let bare = match letter {
        Some(_) if is_letter(&ends[0]) => &cell[1..],
        Some(_) => &cell[..cell.len() - 1],
        None => cell,
    };
    let unsigned = bare.trim().strip_prefix(['-', '\u{2212}']);
    if unsigned.is_some() && letter.is_some() || letter.is_none() && !bare.contains(|own| MARKS.contains(own)) {
        return None;
    }
    let parts = unsigned.unwrap_or(bare).split(|own| MARKS.contains(own)).filter(|part| !part.is_empty());
    let parts: Vec<f64> = parts.map(|part| part.replace(',', ".").parse().ok()).collect::<Option<_>>()?;
    let (last, wholes) = parts.split_last()?;
    let is_sound = parts.len() <= 3
        && (0.0..=360.0).contains(&parts[0])
        && wholes.iter().all(|part| part.fract() == 0.0)
        && parts[1..].iter().all(|part| (0.0..=60.0).contains(part))
        && last.is_finite();
    let degrees: f64 = parts.iter().zip([1.0, 60.0, 3600.0]).map(|(part, per_degree)| part / per_degree).sum();
    is_sound.then_some((if unsigned.is_some() { -degrees } else { degrees }, letter))
}

pub fn words(title: &str) -> impl Iterator<Item = &str> {
    title.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_spelling_gives_the_same_latitude() {
        let latitude = AngleColumn::new("lat", true);
        for cell in ["-0.51", "-0,510", "0.51S", "s 0.51", "0°30'36\"S", "-0° 30′ 36″", "S0 30.6", "-0:30:36"] {
            assert!((latitude.read(cell).unwrap() + 0.51).abs() < 1e-12, "{cell}");
        }
        for cell in ["0.51E", "-0.51S", "0°61'S", "0.5°30'S", "south"] {
            assert_eq!(latitude.read(cell), None, "{cell}");
        }
        assert_eq!(
            ["10", "10W", "10E"].map(|cell| AngleColumn::new("west longitude", false).read(cell).unwrap()),
            [10.0, 10.0, -10.0]
        );
    }
}
