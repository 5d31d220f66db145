//! The keys of a `[[model]]` and of a `[[scatter]]`: things that stand on the ground.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Mask, Target};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ModelSettings {
    /// A .glb or .gltf file, in metres.
    pub source: PathBuf,
    /// As the camera's. Without a height, its origin rests on the ground as drawn.
    pub position: Option<Target>,
    /// Of glTF's front, +z, in degrees clockwise from north.
    #[serde(default)]
    pub heading: f64,
    /// Degrees; its front rises.
    #[serde(default)]
    pub pitch: f64,
    /// Degrees; its right side dips.
    #[serde(default)]
    pub roll: f64,
    /// Multiplies its size.
    #[serde(default = "whole")]
    pub scale: f64,
    /// Tilts it with the ground.
    #[serde(default)]
    pub align: bool,
    /// Poses that it moves through, in order of time, in place of a position.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub path: Vec<ModelPose>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ModelPose {
    /// Seconds, on the clock of the camera's path.
    pub time: f64,
    /// As the model's.
    pub position: Target,
    /// By default the model's.
    pub heading: Option<f64>,
    /// By default the model's.
    pub pitch: Option<f64>,
    /// By default the model's.
    pub roll: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScatterSettings {
    /// A .glb or .gltf file, in metres. Its origin rests on the ground.
    pub source: PathBuf,
    /// How many stand on a hectare.
    #[serde(default = "usual_density")]
    pub density: f64,
    /// Each one's size is multiplied by a number between these.
    #[serde(default = "unscaled")]
    pub scale: [f64; 2],
    /// A picture of the whole terrain that says what share of them stands where.
    pub mask: Option<Mask>,
    /// The heights in metres between which they stand. By default any over the water.
    pub height: Option<[f64; 2]>,
    /// The slopes in degrees between which they stand.
    pub slope: Option<[f64; 2]>,
    /// Tilts them with the ground.
    #[serde(default)]
    pub align: bool,
}

fn whole() -> f64 {
    1.0
}

fn unscaled() -> [f64; 2] {
    [1.0; 2]
}

fn usual_density() -> f64 {
    100.0
}

impl ModelSettings {
    /// Its path, or else one pose at its position.
    pub fn poses(&self) -> Vec<ModelPose> {
        let still = |position| ModelPose { time: 0.0, position, heading: None, pitch: None, roll: None };
        if self.path.is_empty() { self.position.map(still).into_iter().collect() } else { self.path.clone() }
    }
}

impl ScatterSettings {
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        std::iter::once(&self.source).chain(self.mask.as_ref().map(Mask::source))
    }
}
