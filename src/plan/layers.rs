//! Layers: what their rasters are, and what a scene's keys make of them.

use crate::constants::COLORMAP_STOPS;
use crate::scene::{Colormap, LayerBlend, LayerSettings, Source, ViewSettings};

/// None of it changes while the terrain is open.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct LayerFacts {
    /// Its place among the scene's `[[layer]]`s, if it is one of them.
    #[serde(skip)]
    pub scene_index: Option<usize>,
    /// The keys that it had, if it was a `[[layer]]` when its store was made. With neither, it is the terrain's colour.
    #[serde(rename = "settings")]
    pub saved_settings: Option<LayerSettings>,
    pub name: String,
    pub holds_values: bool,
    /// Of its values, as its file has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// As `export --what` names it, if it is such an export.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub product: Option<String>,
    /// Of its values, or of a picture's codes.
    pub range: [f64; 2],
    pub deepest_level: u8,
    /// No fewer than it has.
    pub tile_count: u64,
}

/// How a layer is drawn.
#[derive(Clone, Debug, PartialEq)]
pub struct LayerLook {
    pub name: String,
    pub unit: Option<String>,
    pub deepest_level: u8,
    pub holds_values: bool,
    pub is_terrain_color: bool,
    pub opacity: f64,
    pub blend: LayerBlend,
    pub is_lit: bool,
    /// Evenly spaced sRGB colours. A picture that has them is coloured by its brightness.
    pub colormap: Option<[[u8; 3]; COLORMAP_STOPS as usize]>,
    /// The values at the two ends of those. They differ.
    pub range: [f64; 2],
}

impl LayerLook {
    pub fn all_of(layers: &[LayerFacts], in_scene: &[LayerSettings], view: &ViewSettings) -> Vec<Self> {
        let usual = LayerSettings::of(Source::default());
        let settings_of = |facts: &LayerFacts| facts.scene_index.and_then(|index| in_scene.get(index));
        layers
            .iter()
            .map(|facts| Self::new(facts, settings_of(facts).or(facts.saved_settings.as_ref()).unwrap_or(&usual), view))
            .collect()
    }

    fn new(facts: &LayerFacts, settings: &LayerSettings, view: &ViewSettings) -> Self {
        let is_stretched = facts.holds_values || settings.range.is_some();
        let is_tinted = facts.holds_values && settings.blend == LayerBlend::Normal;
        let largest = facts.range[0].abs().max(facts.range[1].abs());
        let (tint, [low, high]) = match facts.product.as_deref() {
            Some("difference") => {
                (Colormap::Coolwarm, [-1.0, 1.0].map(|side| side * if largest > 0.0 { largest } else { 1.0 }))
            }
            Some("sunlight") => (Colormap::Inferno, [0.0, 1.0]),
            Some("shadow" | "viewshed") => (Colormap::Viridis, [0.0, 1.0]),
            Some("aspect") => (Colormap::Viridis, [0.0, 360.0]),
            _ => (Colormap::Viridis, facts.range),
        };
        let usual_colormap = if is_tinted { tint } else { Colormap::Grey };
        let colormap = settings.colormap.or(is_stretched.then_some(usual_colormap));
        let must_match_legend = view.legend && colormap.is_some() && settings.blend == LayerBlend::Normal;
        Self {
            name: settings.name.clone().unwrap_or(facts.name.clone()),
            unit: facts.unit.clone(),
            deepest_level: facts.deepest_level,
            holds_values: facts.holds_values,
            is_terrain_color: facts.scene_index.is_none() && facts.saved_settings.is_none(),
            opacity: settings.opacity,
            blend: settings.blend,
            is_lit: settings.lit.unwrap_or(!must_match_legend),
            colormap: colormap.map(stops_of),
            range: settings.range.unwrap_or([low, if high > low { high } else { low + low.abs().max(1.0) }]),
        }
    }
}

fn stops_of(colormap: Colormap) -> [[u8; 3]; COLORMAP_STOPS as usize] {
    std::array::from_fn(|stop| {
        let share = stop as f64 / f64::from(COLORMAP_STOPS - 1);
        let color = match colormap {
            Colormap::Viridis => colorous::VIRIDIS.eval_continuous(share),
            Colormap::Magma => colorous::MAGMA.eval_continuous(share),
            Colormap::Inferno => colorous::INFERNO.eval_continuous(share),
            Colormap::Plasma => colorous::PLASMA.eval_continuous(share),
            Colormap::Cividis => colorous::CIVIDIS.eval_continuous(share),
            Colormap::Turbo => colorous::TURBO.eval_continuous(share),
            Colormap::Spectral => colorous::SPECTRAL.eval_continuous(share),
            Colormap::Coolwarm => colorous::RED_BLUE.eval_continuous(1.0 - share),
            Colormap::Grey => return [(share * 255.0).round() as u8; 3],
        };
        color.as_array()
    })
}
