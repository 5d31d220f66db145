//! The keys of `[terrain]`: which files to read, and what they leave unsaid.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::source::value_as;
use super::{Encoding, OneOrMany, Source, choice, table};
use crate::geo::Body;

choice!(TerrainShape { Plane, Map, Globe });
choice!(Projection { Cube, Equirectangular });
choice!(ByteOrder { Little, Big });
choice!(Interpolation { Linear, Cubic });
choice!(OffsetRule { Match });
choice!(NodataRule { None });

/// The value of `terrain.crs` for coordinates that are metres on no body.
pub const LOCAL_CRS: &str = "local";

table! {
    TerrainSettings {
        /// An elevation file, a URL, a tile service, a tile store, or files that form a mosaic. By default the built-in Mars.
        source: OneOrMany<Source> = OneOrMany::default(),
        /// Makes tiles as they are wanted, with no import. By default for URLs, and for large files with overviews.
        #[serde(skip_serializing_if = "Option::is_none")]
        on_demand: Option<bool> = None,
        /// By default a globe if the source covers a whole body, and a map if it says where on a body it lies.
        shape: Option<TerrainShape> = None,
        /// How a globe is cut into tiles. By default the cube.
        projection: Option<Projection> = None,
        /// Metres. By default the source's own, or for a plain picture that of Mars.
        radius: Option<f64> = None,
        /// The coordinate system of files that do not say, or of a source that says wrongly, such as "EPSG:4326", or "local" for plain metres.
        #[serde(skip_serializing_if = "Option::is_none")]
        crs: Option<String> = None,
        /// The unit of heights, likewise, such as "ft". "m down" reads depths.
        #[serde(skip_serializing_if = "Option::is_none")]
        unit: Option<String> = None,
        /// The band, channel or variable that holds the heights, by its number from 1 or its name.
        #[serde(skip_serializing_if = "Option::is_none")]
        band: Option<Band> = None,
        /// How heights are packed into the colours of a picture.
        #[serde(skip_serializing_if = "Option::is_none")]
        encoding: Option<Encoding> = None,
        /// Metres between the samples of a plane.
        spacing: Option<f64> = None,
        /// Metres at the lowest and the highest code of an 8- or 16-bit file.
        height_range: Option<[f64; 2]> = None,
        /// Columns and rows of a RAW file. By default a square.
        size: Option<[u32; 2]> = None,
        /// Of a RAW file. By default the one that gives terrain, and else "little".
        byte_order: Option<ByteOrder> = None,
        /// The value that marks a void in the source and the overlays, or "none" where -9999 and the like are heights.
        nodata: Option<Nodata> = None,
        /// A picture of the whole terrain, or a georeferenced one.
        color: Option<Source> = None,
        /// Longitude of the left edge of a plain picture on a globe.
        color_west: f64 = -180.0,
        /// Georeferenced elevation laid over the source; the finest wins.
        overlays: OneOrMany<Overlay> = OneOrMany::default(),
        /// Georeferenced pictures laid over the colour; the finest wins.
        color_overlays: OneOrMany<Source> = OneOrMany::default(),
        /// Multiplies heights as they are drawn.
        exaggeration: f64 = 1.0,
        /// Between the finest samples. By default cubic for a built-in body and linear otherwise.
        interpolation: Option<Interpolation> = None,
        /// Strength of invented relief. By default 1 for a built-in body with no overlays, and 0 otherwise.
        detail: Option<f64> = None,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Overlay {
    Plain(Source),
    Table(OverlaySettings),
}

impl<'de> Deserialize<'de> for Overlay {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = serde_json::Value::deserialize(deserializer)?;
        if value.is_object() && value.get("url").is_none() {
            value_as(value).map(Self::Table)
        } else {
            value_as(value).map(Self::Plain)
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OverlaySettings {
    pub source: Source,
    /// Metres to add to its heights, or "match" to remove its median difference from what lies beneath.
    pub offset: Option<Offset>,
    /// Metres over which it fades in from its edges. By default at most a tenth of its width.
    pub feather: Option<f64>,
    /// As `terrain.crs`, for this file alone.
    pub crs: Option<String>,
    /// As `terrain.unit`, for this file alone.
    pub unit: Option<String>,
    /// As `terrain.band`, for this file alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub band: Option<Band>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a band's number from 1, or its name")]
pub enum Band {
    Number(std::num::NonZeroUsize),
    Name(String),
}

impl Band {
    /// Its place among bands of these names, in any letter case.
    pub fn position_in(&self, names: &[String]) -> Option<usize> {
        match self {
            Self::Number(number) => Some(number.get() - 1).filter(|&index| index < names.len()),
            Self::Name(wanted) => names.iter().position(|name| name.trim().eq_ignore_ascii_case(wanted.trim())),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected the number that marks a void, or \"none\"")]
pub enum Nodata {
    Marker(f64),
    Rule(NodataRule),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected an offset in metres, or \"match\"")]
pub enum Offset {
    Metres(f64),
    Rule(OffsetRule),
}

impl Overlay {
    pub fn source(&self) -> &Source {
        match self {
            Self::Plain(source) | Self::Table(OverlaySettings { source, .. }) => source,
        }
    }

    pub fn settings(&self) -> OverlaySettings {
        match self {
            Self::Plain(source) => OverlaySettings { source: source.clone(), ..OverlaySettings::default() },
            Self::Table(settings) => settings.clone(),
        }
    }
}

impl TerrainSettings {
    /// The body inside the binary that is the source, if one is.
    pub fn builtin(&self) -> Option<Body> {
        let is = |name: &str| self.source.iter().all(|source| source.name().as_os_str() == name);
        is(super::BUILTIN_MARS).then_some(Body::Mars).or(is(super::BUILTIN_MOON).then_some(Body::Moon))
    }

    pub fn is_builtin(&self) -> bool {
        self.builtin().is_some()
    }

    /// The value that `terrain.nodata` gives for voids, if it gives one.
    pub fn nodata_marker(&self) -> Option<f64> {
        match self.nodata {
            Some(Nodata::Marker(marker)) => Some(marker),
            _ => None,
        }
    }

    /// Whether the source is a tile store, which needs no import.
    pub fn is_store(&self) -> bool {
        matches!(&self.source[..], [source] if source.file().is_some_and(|path| crate::support::has_extension(path, &["tiles"])))
    }

    /// The key's value, or its default for this source.
    pub fn interpolation(&self) -> Interpolation {
        let usual = if self.is_builtin() { Interpolation::Cubic } else { Interpolation::Linear };
        self.interpolation.unwrap_or(usual)
    }

    /// The key's value, or its default for this source.
    pub fn detail(&self) -> f64 {
        let usual = if self.is_builtin() && self.overlays.is_empty() { 1.0 } else { 0.0 };
        self.detail.unwrap_or(usual)
    }

    /// The files and folders that the keys name, the source first.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.sources().filter_map(Source::file)
    }

    /// All that the keys name, the source first.
    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        let source = self.source.iter().filter(|_| !self.is_builtin());
        let overlays = self.overlays.iter().map(Overlay::source);
        source.chain(&self.color).chain(overlays).chain(self.color_overlays.iter())
    }
}
