//! The keys of a `[[material]]`: a tiling texture, and where it lies.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::choice;

choice!(Channel { R, G, B, A });
choice!(NormalConvention { Opengl, Directx });

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MaterialSettings {
    /// A PNG or JPEG that tiles.
    pub color: PathBuf,
    /// A normal map for it.
    pub normal: Option<PathBuf>,
    /// In "opengl", the default, the normal map's green points up the picture.
    pub normal_convention: Option<NormalConvention>,
    /// Metres across the picture.
    #[serde(default = "usual_size")]
    pub size: f64,
    /// A picture of the whole terrain that says how much of it lies where.
    pub mask: Option<Mask>,
    /// The heights in metres between which it lies.
    pub height: Option<[f64; 2]>,
    /// The slopes in degrees between which it lies.
    pub slope: Option<[f64; 2]>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "expected a file, or a table such as { source = \"splat.png\", channel = \"r\" }")]
pub enum Mask {
    /// A grey picture.
    Grey(PathBuf),
    /// One channel of a splat map.
    Splat { source: PathBuf, channel: Option<Channel> },
}

fn usual_size() -> f64 {
    4.0
}

impl Mask {
    pub fn source(&self) -> &PathBuf {
        match self {
            Self::Grey(source) | Self::Splat { source, .. } => source,
        }
    }

    pub fn channel(&self) -> Option<Channel> {
        match self {
            Self::Grey(_) => None,
            Self::Splat { channel, .. } => *channel,
        }
    }
}

impl MaterialSettings {
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        [Some(&self.color), self.normal.as_ref(), self.mask.as_ref().map(Mask::source)].into_iter().flatten()
    }
}
