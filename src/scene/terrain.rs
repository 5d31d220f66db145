//! The keys of `[terrain]`: which files to read, and what they leave unsaid.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::declare::{choice, table};

choice!(TerrainShape { Plane, Globe });
choice!(Projection { Cube, Equirectangular });
choice!(ByteOrder { Little, Big });
choice!(Interpolation { Linear, Cubic });

table! {
    TerrainSettings {
        /// An elevation file, a tile store, or files and folders that form a mosaic. By default the built-in Mars.
        source: Paths = Paths::default(),
        /// By default a globe if the source covers a whole body.
        shape: Option<TerrainShape> = None,
        /// How a globe is cut into tiles. By default the cube.
        projection: Option<Projection> = None,
        /// Metres. By default the source's own, or that of Mars.
        radius: Option<f64> = None,
        /// Metres between the samples of a plane.
        spacing: Option<f64> = None,
        /// Metres at the lowest and the highest code of an 8- or 16-bit file.
        height_range: Option<[f64; 2]> = None,
        /// Columns and rows of a RAW file. By default a square.
        size: Option<[u32; 2]> = None,
        /// Of a RAW file.
        byte_order: ByteOrder = ByteOrder::Little,
        /// The value that marks a void in the source and the overlays.
        nodata: Option<f64> = None,
        /// A picture of the whole terrain, or a georeferenced one.
        color: Option<PathBuf> = None,
        /// Longitude of the left edge of a plain picture on a globe.
        color_west: f64 = -180.0,
        /// Georeferenced elevation laid over the source; the finest wins.
        overlays: Paths = Paths::default(),
        /// Georeferenced pictures laid over the colour; the finest wins.
        color_overlays: Paths = Paths::default(),
        /// Multiplies heights as they are drawn.
        exaggeration: f64 = 1.0,
        /// Between the finest samples. By default cubic for the built-in Mars and linear otherwise.
        interpolation: Option<Interpolation> = None,
        /// Strength of invented relief. By default 1 for the built-in Mars with no overlays, and 0 otherwise.
        detail: Option<f64> = None,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a file name or a list of them")]
pub enum Paths {
    One(PathBuf),
    Many(Vec<PathBuf>),
}

impl Default for Paths {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

impl std::ops::Deref for Paths {
    type Target = [PathBuf];

    fn deref(&self) -> &[PathBuf] {
        match self {
            Self::One(path) => std::slice::from_ref(path),
            Self::Many(paths) => paths,
        }
    }
}

impl TerrainSettings {
    pub fn is_builtin(&self) -> bool {
        self.source.iter().all(|path| path.as_os_str() == super::BUILTIN_MARS)
    }

    pub fn is_store(&self) -> bool {
        matches!(&self.source[..], [path] if super::has_extension(path, &["tiles"]))
    }

    pub fn interpolation(&self) -> Interpolation {
        self.interpolation.unwrap_or(if self.is_builtin() { Interpolation::Cubic } else { Interpolation::Linear })
    }

    pub fn detail(&self) -> f64 {
        self.detail.unwrap_or(if self.is_builtin() && self.overlays.iter().next().is_none() { 1.0 } else { 0.0 })
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        let source = self.source.iter().filter(|_| !self.is_builtin());
        source.chain(&self.color).chain(self.overlays.iter()).chain(self.color_overlays.iter())
    }
}
