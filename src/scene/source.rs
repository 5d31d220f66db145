//! What may stand wherever a scene names a raster: a file, a URL or a tile service.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::choice;

/// How the names begin that GDAL itself fetches.
const GDAL_PREFIXES: [&str; 12] = [
    "wms:",
    "wmts:",
    "wcs:",
    "s3://",
    "gs://",
    "az://",
    "/vsis3/",
    "/vsigs/",
    "/vsiaz/",
    "/vsiadls/",
    "/vsioss/",
    "/vsiswift/",
];

choice!(TileGrid { Geographic, Mercator });

/// How heights are packed into a picture or a service's tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Encoding {
    TerrainRgb,
    Terrarium,
    Lerc,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Source {
    /// A file, a folder or a URL.
    Name(PathBuf),
    Table(Box<Remote>),
    /// Only the library can give one. A scene that is written out has just a word in its place.
    #[schemars(skip)]
    Array(SharedArray),
}

/// What stands for an array where a name is due.
const ARRAY_NAME: &str = "array";

/// A grid of heights in memory, for [`Terrain::from_array`](crate::Terrain::from_array).
#[derive(Clone, Default)]
pub struct HeightArray {
    /// Metres, row by row. NaN is a void.
    pub heights: Vec<f32>,
    /// Columns and rows.
    pub size: [u32; 2],
    /// GDAL's six numbers, from the corners of cells to the coordinates of `terrain.crs`. Without them, row 0 is the
    /// northernmost and `terrain.spacing` gives the scale.
    pub transform: Option<[f64; 6]>,
}

#[derive(Clone, Debug)]
pub struct SharedArray(pub Arc<HeightArray>);

/// Two arrays are the same source only if they are one.
impl PartialEq for SharedArray {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl std::fmt::Debug for HeightArray {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_struct("HeightArray").field("size", &self.size).finish_non_exhaustive()
    }
}

impl Serialize for SharedArray {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(ARRAY_NAME)
    }
}

/// A URL, with what its server does not say.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Remote {
    /// Of a file, or of a service's tiles with {z}, {x} and {y} in it.
    pub url: String,
    /// Whom to thank. It is shown on the picture.
    pub credit: Option<String>,
    /// By default geographic, with 2 x 1 tiles at level 0.
    pub grid: Option<TileGrid>,
    /// The coarsest level that the service has. By default 0.
    pub min_level: Option<u8>,
    /// The finest level that the service has.
    pub max_level: Option<u8>,
    /// Pixels along a tile, 256 by default. 257 and 513 mean samples on the corners of cells.
    pub tile_size: Option<u32>,
    /// West, south, east and north in degrees. No tile outside is asked for, and a file lies within them.
    pub bounds: Option<[f64; 4]>,
    /// As `terrain.encoding`, for this service alone.
    pub encoding: Option<Encoding>,
    /// Takes a tile that cannot be decoded as absent, rather than as a failure.
    pub skip_corrupt: Option<bool>,
}

/// Whether the name is an `http` or `https` URL.
pub fn is_http(name: &str) -> bool {
    starts_with_any(name, &["http://", "https://"])
}

/// Whether the name is one that only GDAL can fetch, such as a WMS layer or an object on S3.
pub fn is_gdal_address(name: &str) -> bool {
    starts_with_any(name, &GDAL_PREFIXES)
}

/// Whether the name is of something on a network.
pub fn is_url(name: &str) -> bool {
    is_http(name) || is_gdal_address(name) || name.starts_with("/vsicurl/")
}

fn starts_with_any(name: &str, prefixes: &[&str]) -> bool {
    let name = name.to_lowercase();
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}

impl Source {
    /// The path, or the URL as if it were one.
    pub fn name(&self) -> &Path {
        match self {
            Self::Name(name) => name,
            Self::Table(remote) => Path::new(&remote.url),
            Self::Array(_) => Path::new(ARRAY_NAME),
        }
    }

    pub fn array(&self) -> Option<&Arc<HeightArray>> {
        if let Self::Array(SharedArray(array)) = self { Some(array) } else { None }
    }

    /// `None` for a URL or an array.
    pub fn file(&self) -> Option<&PathBuf> {
        match self {
            Self::Name(name) if !is_url(&name.to_string_lossy()) => Some(name),
            _ => None,
        }
    }

    /// `None` for a file or an array.
    pub fn remote(&self) -> Option<Remote> {
        match self {
            Self::Table(remote) => Some(Remote::clone(remote)),
            Self::Array(_) => None,
            Self::Name(_) if self.file().is_some() => None,
            Self::Name(url) => Some(Remote { url: url.to_string_lossy().into_owned(), ..Remote::default() }),
        }
    }
}

/// The sources' credits, each once.
pub fn credits_of<'a>(sources: impl Iterator<Item = &'a Source>) -> Vec<String> {
    let mut credits = Vec::new();
    for credit in sources.filter_map(|source| source.remote()?.credit) {
        if !credits.contains(&credit) {
            credits.push(credit);
        }
    }
    credits
}

impl Remote {
    /// Whether the URL is a pattern for tiles.
    pub fn is_service(&self) -> bool {
        self.url.contains("{z}")
    }
}

impl Default for Source {
    fn default() -> Self {
        Self::Name(PathBuf::new())
    }
}

/// Serde's own untagged enums only say that nothing matched. Choosing by a value's kind lets them name a wrong key.
pub(super) fn value_as<T: DeserializeOwned, E: Error>(value: Value) -> Result<T, E> {
    serde_json::from_value(value).map_err(E::custom)
}

impl<'de> Deserialize<'de> for Source {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(name) => Ok(Self::Name(name.into())),
            table @ Value::Object(_) => value_as(table).map(Self::Table),
            _ => Err(D::Error::custom("expected a file name, a URL, or a table with url")),
        }
    }
}

/// One value, or a list of them.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(rename = "OneOrMany{T}")]
pub enum OneOrMany<T> {
    One(T),
    Many(Vec<T>),
}

impl<T> Default for OneOrMany<T> {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

impl<T> std::ops::Deref for OneOrMany<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            Self::One(one) => std::slice::from_ref(one),
            Self::Many(many) => many,
        }
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for OneOrMany<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            list @ Value::Array(_) => value_as(list).map(Self::Many),
            one => value_as(one).map(Self::One),
        }
    }
}
