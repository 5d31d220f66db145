//! One layer, as `shaders/shade/layers.glsl` reads it.

use glam::{DVec2, Vec2};

use crate::constants::{BLEND_LUMINOSITY, BLEND_MULTIPLY, BLEND_NORMAL, COLORMAP_STOPS};
use crate::plan::LayerLook;
use crate::scene::{LayerBlend, Style};

block!(Layer {
    stops: [u32; COLORMAP_STOPS as usize],
    range: Vec2,
    opacity: f32,
    deepest_level: i32,
    blend: u32,
    holds_values: u32,
    has_colormap: u32,
    is_lit: u32,
});

impl Layer {
    pub fn new(look: &LayerLook, style: Style) -> Self {
        let is_hidden = look.is_terrain_color && style != Style::Imagery;
        let packed = |[red, green, blue]: [u8; 3]| u32::from_le_bytes([red, green, blue, u8::MAX]);
        Self {
            stops: look.colormap.unwrap_or_default().map(packed),
            range: DVec2::from(look.range).as_vec2(),
            opacity: if is_hidden { 0.0 } else { look.opacity as f32 },
            deepest_level: look.deepest_level.into(),
            blend: match look.blend {
                LayerBlend::Normal => BLEND_NORMAL,
                LayerBlend::Multiply => BLEND_MULTIPLY,
                LayerBlend::Luminosity => BLEND_LUMINOSITY,
            },
            holds_values: look.holds_values.into(),
            has_colormap: look.colormap.is_some().into(),
            is_lit: look.is_lit.into(),
        }
    }
}
