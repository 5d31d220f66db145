//! The keys of a `[[layer]]`: a raster over the terrain's colour.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Band, Source, choice};

choice!(LayerBlend { Normal, Multiply, Luminosity });
choice!(Colormap { Viridis, Magma, Inferno, Plasma, Cividis, Turbo, Spectral, Coolwarm, Grey });

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LayerSettings {
    /// A picture, or one band of values.
    pub source: Source,
    /// The band that holds its values, by its number from 1 or its name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub band: Option<Band>,
    /// What the legend and the panel call it. By default the file's name.
    pub name: Option<String>,
    /// From 0 to 1. It multiplies the raster's own alpha.
    #[serde(default = "opaque")]
    pub opacity: f64,
    /// "luminosity" keeps the hue of what lies beneath.
    #[serde(default = "normal")]
    pub blend: LayerBlend,
    /// By default viridis for values, and none for a picture.
    pub colormap: Option<Colormap>,
    /// The values at the two ends of the colour map. By default the raster's own range.
    pub range: Option<[f64; 2]>,
    /// False shows its colours as they are, with no light, shadow or air. By default it is false only where the legend
    /// gives its scale.
    pub lit: Option<bool>,
    /// A value that is transparent, beside those that the file marks.
    pub nodata: Option<f64>,
}

fn opaque() -> f64 {
    1.0
}

fn normal() -> LayerBlend {
    LayerBlend::Normal
}

impl LayerSettings {
    /// With every other key at its default.
    pub fn of(source: Source) -> Self {
        Self { source, ..toml::from_str("source = ''").expect("every other key has a default") }
    }

    /// Whether the two have the same tiles, and differ only in how they are drawn.
    pub fn has_same_tiles(&self, other: &Self) -> bool {
        self.source == other.source && self.band == other.band && self.nodata == other.nodata
    }
}
