//! What a scene says about a file that is being opened.

use anyhow::Result;

use super::{Notes, listed};
use crate::scene::{Band, LOCAL_CRS, TerrainSettings};
use crate::support::refuse;

/// A grey layer whose codes are all under this would show as black, so it holds classes or a mask.
pub const LEAST_CODE_OF_A_PICTURE: u8 = 32;

/// What a scene adds to a file, or corrects in it.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub terrain: &'a TerrainSettings,
    /// Whether only parts will be read, as they are wanted.
    pub on_demand: bool,
    pub crs: Option<Given<'a>>,
    pub unit: Option<Given<'a>>,
    /// With what messages call its key.
    pub band: Option<(&'a Band, &'static str)>,
    pub height_range: Option<[f64; 2]>,
    /// If it is known by now.
    pub body_radius_m: Option<f64>,
}

impl Options<'_> {
    /// The place of the band that the scene chooses among bands of these names, if it chooses one.
    pub fn chosen_band(&self, names: &[String], file: &str, notes: &mut Notes) -> Result<Option<usize>> {
        let Some((band, key)) = self.band else { return Ok(None) };
        notes.used(key);
        match band.position_in(names) {
            None => refuse!("{key} names no band of {file}, which has {}", numbered_list(names)),
            found => Ok(found),
        }
    }
}

/// The value of a key that stands in for something a file should say.
#[derive(Clone, Copy)]
pub struct Given<'a> {
    pub text: &'a str,
    /// What messages call it.
    pub key: &'static str,
    /// Whether it also holds against a file that says otherwise.
    pub corrects: bool,
}

impl Given<'_> {
    /// Whether it is the coordinate system of plain metres.
    pub fn is_local(self) -> bool {
        self.text.trim().eq_ignore_ascii_case(LOCAL_CRS)
    }
}

/// Bands or channels for a message, as `1 (elevation), 2`.
pub fn numbered_list(names: &[String]) -> String {
    let item = |(number, name): (u32, &String)| {
        if name.is_empty() { number.to_string() } else { format!("{number} ({name:.40})") }
    };
    listed(&(1..).zip(names).map(item).collect::<Vec<_>>())
}

/// The one name among these that says that it holds heights.
#[cfg(feature = "gdal")]
pub fn named_as_heights(names: &[String]) -> Option<usize> {
    const HEIGHT_NAMES: [&str; 10] =
        ["z", "elevation", "height", "topo", "topography", "altitude", "dem", "dtm", "dsm", "bathymetry"];
    let is_height = |&index: &usize| HEIGHT_NAMES.iter().any(|known| names[index].trim().eq_ignore_ascii_case(known));
    let mut found = (0..names.len()).filter(is_height);
    found.next().filter(|_| found.next().is_none())
}

/// What a file is opened for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Heights,
    Color,
    /// A picture, or one band of values.
    Layer,
}

/// `terrain.crs` and `terrain.unit` correct the source. Other files may well be right, so there they only fill gaps.
pub fn options_of(
    terrain: &TerrainSettings,
    corrects: bool,
    body_radius_m: Option<f64>,
    on_demand: bool,
) -> Options<'_> {
    Options {
        terrain,
        on_demand,
        crs: terrain.crs.as_deref().map(|text| Given { text, key: "terrain.crs", corrects }),
        unit: terrain.unit.as_deref().map(|text| Given { text, key: "terrain.unit", corrects }),
        band: terrain.band.as_ref().filter(|_| corrects).map(|band| (band, "terrain.band")),
        height_range: None,
        body_radius_m,
    }
}
