//! Layers: what their rasters are, and what a scene's keys make of them.

use glam::{DVec3, DVec4};

use crate::constants::COLORMAP_STOPS;
use crate::scene::{Colormap, LayerBlend, LayerSettings, Scene, Source};

/// The weights of red, green and blue in the "luminosity" blend of the W3C's compositing standard.
const LUMA: DVec3 = DVec3::new(0.3, 0.59, 0.11);

/// None of it changes while the terrain is open.
#[derive(Clone, Debug, PartialEq)]
pub struct LayerFacts {
    /// Its place among the scene's `[[layer]]`s. `None` for a part of the terrain's own colour.
    pub scene_index: Option<usize>,
    pub name: String,
    pub holds_values: bool,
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
    pub fn all_of(layers: &[LayerFacts], scene: &Scene) -> Vec<Self> {
        let usual = LayerSettings::of(Source::default());
        let settings_of = |facts: &LayerFacts| facts.scene_index.and_then(|index| scene.layer.get(index));
        layers.iter().map(|facts| Self::new(facts, settings_of(facts).unwrap_or(&usual))).collect()
    }

    fn new(facts: &LayerFacts, settings: &LayerSettings) -> Self {
        let is_stretched = facts.holds_values || settings.range.is_some();
        let is_tinted = facts.holds_values && settings.blend == LayerBlend::Normal;
        let usual_colormap = if is_tinted { Colormap::Viridis } else { Colormap::Grey };
        let [low, high] = facts.range;
        Self {
            name: settings.name.clone().unwrap_or(facts.name.clone()),
            deepest_level: facts.deepest_level,
            holds_values: facts.holds_values,
            is_terrain_color: facts.scene_index.is_none(),
            opacity: settings.opacity,
            blend: settings.blend,
            is_lit: settings.lit,
            colormap: settings.colormap.or(is_stretched.then_some(usual_colormap)).map(stops_of),
            range: settings.range.unwrap_or([low, if high > low { high } else { low + low.abs().max(1.0) }]),
        }
    }

    /// A texel of its tiles, premultiplied. A value is in `x`.
    pub fn decode(&self, texel: [u8; 4]) -> DVec4 {
        if !self.holds_values {
            return DVec4::from(texel.map(f64::from)) / 255.0;
        }
        let value = f64::from(f32::from_le_bytes(texel));
        if value.is_nan() { DVec4::ZERO } else { DVec4::new(value, 0.0, 0.0, 1.0) }
    }

    /// Lays a decoded texel over a premultiplied colour, as `shaders/shade/layers.glsl` does over the ground.
    pub fn over(&self, beneath: DVec4, own: DVec4) -> DVec4 {
        if own.w <= 0.0 {
            return beneath;
        }
        let color = self.color_of(own.truncate() / own.w);
        let under = if beneath.w > 0.0 { beneath.truncate() / beneath.w } else { color };
        let blended = match self.blend {
            LayerBlend::Normal => color,
            LayerBlend::Multiply => color * under,
            LayerBlend::Luminosity => with_luma(under, color.dot(LUMA)),
        };
        let alpha = own.w * self.opacity;
        color.lerp(blended, beneath.w).extend(1.0) * alpha + beneath * (1.0 - alpha)
    }

    fn color_of(&self, own: DVec3) -> DVec3 {
        let Some(stops) = &self.colormap else { return own };
        let value = if self.holds_values { own.x } else { own.dot(LUMA) * 255.0 };
        let at = ((value - self.range[0]) / (self.range[1] - self.range[0])).clamp(0.0, 1.0) * (stops.len() - 1) as f64;
        let stop = |index: f64| DVec3::from(stops[index as usize].map(f64::from)) / 255.0;
        stop(at.floor()).lerp(stop(at.ceil()), at.fract())
    }
}

/// Keeps as much of the hue as fits.
fn with_luma(color: DVec3, luma: f64) -> DVec3 {
    let tint = color - color.dot(LUMA);
    let room = (luma / -tint.min_element().min(-1e-6)).min((1.0 - luma) / tint.max_element().max(1e-6));
    luma + tint * room.min(1.0)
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
