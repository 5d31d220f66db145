//! The named features of Mars and the Moon, from the IAU's gazetteer. `scripts/make_places.py` makes the lists.

use std::sync::LazyLock;

use anyhow::Result;
use glam::DVec2;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::{Body, Locator};

#[derive(serde::Deserialize)]
pub struct Place {
    pub name: String,
    longitude: f64,
    latitude: f64,
    diameter_km: f64,
    pub pit: Option<Pit>,
    /// Of a pit, from its rim to its floor.
    pub depth_m: Option<f32>,
}

#[derive(Clone, Copy, PartialEq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pit {
    Crater,
    Caldera,
}

/// A place or a label on one terrain.
#[derive(Clone, Debug, PartialEq)]
pub struct Landmark {
    pub name: String,
    /// The terrain's own.
    pub coordinates: DVec2,
    /// Of the view that shows it.
    pub diameter_m: f64,
    /// The index of its `[[vector]]`. `None` for a feature of the body.
    pub vector: Option<usize>,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Point,
    Line,
    Area,
}

impl Place {
    pub fn lon_lat_deg(&self) -> DVec2 {
        DVec2::new(self.longitude, self.latitude)
    }

    pub fn diameter_m(&self) -> f64 {
        self.diameter_km * 1000.0
    }
}

/// The best known come first, and then the largest. They win where labels would overlap, and where names start alike.
pub fn on_body(body: Body) -> &'static [Place] {
    static MARS: LazyLock<Vec<Place>> = LazyLock::new(|| parse(include_bytes!("../../assets/mars/places.tsv")));
    static MOON: LazyLock<Vec<Place>> = LazyLock::new(|| parse(include_bytes!("../../assets/moon/places.tsv")));
    match body {
        Body::Mars => &MARS,
        Body::Moon => &MOON,
        Body::Earth | Body::Other => &[],
    }
}

fn parse(table: &[u8]) -> Vec<Place> {
    let rows = csv::ReaderBuilder::new().delimiter(b'\t').from_reader(table).into_deserialize();
    rows.collect::<Result<_, _>>().expect("the built-in list is valid")
}

/// Those of a body that lie on a terrain.
pub fn landmarks_on(body: Body, locator: Locator) -> Result<Vec<Landmark>> {
    let places = on_body(body);
    let mut points: Vec<DVec2> = places.iter().map(Place::lon_lat_deg).collect();
    locator.to_terrain(&mut points)?;
    let on_terrain = places.iter().zip(points).filter(|(_, at)| at.is_finite() && locator.shape.covers(*at, 0.0));
    let landmark = |(place, coordinates): (&Place, DVec2)| Landmark {
        name: place.name.clone(),
        coordinates,
        diameter_m: place.diameter_m(),
        vector: None,
        form: Form::Area,
    };
    Ok(on_terrain.map(landmark).collect())
}

/// A name as it is compared: in lower case, and with no accents.
pub fn folded(name: &str) -> String {
    name.trim().nfd().filter(|&letter| !is_combining_mark(letter)).flat_map(char::to_lowercase).collect()
}

/// The one with this very name, or else the first whose name starts so. Nothing starts with nothing.
pub fn find<'a, T>(all: &'a [T], name_of: impl Fn(&T) -> &str, wanted: &str) -> Option<&'a T> {
    let wanted = folded(wanted);
    let starts_so = |each: &&T| !wanted.is_empty() && folded(name_of(each)).starts_with(&wanted);
    all.iter().filter(starts_so).min_by_key(|each| folded(name_of(each)) != wanted)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_found_by_its_start_in_any_case_and_without_its_accents() {
        let found = |body, wanted| find(on_body(body), |place| &place.name, wanted).map(|place| place.name.as_str());
        assert_eq!(found(Body::Mars, " olympus"), Some("Olympus Mons"));
        assert_eq!(found(Body::Mars, "Galle"), Some("Galle"));
        assert_eq!(found(Body::Moon, "SCHRODINGER"), Some("Schr\u{f6}dinger"));
        assert_eq!(found(Body::Moon, "Tycho A"), Some("Tycho A"));
        assert_eq!([found(Body::Moon, "Olympus"), found(Body::Moon, "")], [None; 2]);
    }
}
