//! The keys of a `[[vector]]`: points, lines and polygons on the ground.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Color;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct VectorSettings {
    /// GeoJSON, CSV, a shapefile, KML, GPX or a GeoPackage.
    pub source: PathBuf,
    /// What the legend and the panel call it. By default the file's name.
    pub name: Option<String>,
    /// Of its lines, outlines and points.
    #[serde(default = "yellow")]
    pub color: Color,
    /// Of its lines, in pixels.
    #[serde(default = "usual_width")]
    pub width: f64,
    /// Across its points, in pixels.
    #[serde(default = "usual_size")]
    pub size: f64,
    /// A colour inside its polygons, which may be translucent.
    pub fill: Option<Color>,
    /// The field that holds each label.
    pub label: Option<String>,
    /// Its coordinate system, where the file does not say or says wrongly.
    pub crs: Option<String>,
}

fn yellow() -> Color {
    Color::from_rgb([255, 224, 32])
}

fn usual_width() -> f64 {
    2.0
}

fn usual_size() -> f64 {
    9.0
}

impl VectorSettings {
    /// With every other key at its default.
    pub fn of(source: PathBuf) -> Self {
        Self { source, ..toml::from_str("source = ''").expect("every other key has a default") }
    }

    pub fn name(&self) -> String {
        self.name.clone().unwrap_or_else(|| self.source.file_stem().unwrap_or_default().to_string_lossy().into_owned())
    }

    /// Whether the two have the same geometry and labels, and differ only in how they are drawn.
    pub fn has_same_features(&self, other: &Self) -> bool {
        self.source == other.source
            && self.label == other.label
            && self.crs == other.crs
            && self.fill.is_some() == other.fill.is_some()
    }
}
