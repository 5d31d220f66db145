//! Places text over the picture, so that no text covers another. Sizes are in egui's points.

use std::sync::Arc;

use egui::emath::Rot2;
use egui::epaint::TextShape;
use egui::{Color32, Galley, Painter, Pos2, Rect, Vec2};

use crate::tools::figure::in_visual_order;

const GAP: f32 = 3.0;

pub struct TextPlacer<'a> {
    pub painter: &'a Painter,
    taken: Vec<Rect>,
}

/// The colour of letters, and that of the halo which parts them from any ground.
#[derive(Clone, Copy)]
pub struct Ink {
    pub letters: Color32,
    pub halo: Color32,
}

pub const WHITE_INK: Ink = Ink { letters: Color32::WHITE, halo: Color32::from_black_alpha(170) };
pub const BLACK_INK: Ink = Ink { letters: Color32::BLACK, halo: Color32::from_rgba_premultiplied(130, 130, 130, 130) };

impl<'a> TextPlacer<'a> {
    pub fn new(painter: &'a Painter) -> Self {
        Self { painter, taken: Vec::new() }
    }

    /// Keeps words out of an area.
    pub fn reserve(&mut self, area: Rect) {
        self.taken.push(area);
    }

    pub fn lay_out(&self, text: &str, size: f32) -> Arc<Galley> {
        self.painter.layout_no_wrap(in_visual_order(text), egui::FontId::proportional(size), Color32::PLACEHOLDER)
    }

    /// Turned clockwise by an angle. Returns false, and writes nothing, if it would cover words or leave the picture.
    pub fn write(&mut self, text: &Arc<Galley>, middle: Pos2, angle: f32, ink: Ink) -> bool {
        let turn = Rot2::from_angle(angle);
        let area = Rect::from_center_size(Pos2::ZERO, text.size()).rotate_bb(turn).translate(middle.to_vec2());
        let is_free = !self.taken.iter().any(|other| other.intersects(area.expand(GAP)));
        if !is_free || !self.painter.clip_rect().contains_rect(area) {
            return false;
        }
        let corner = middle - turn * (text.size() / 2.0);
        for eighth in 0..8 {
            let shift = Vec2::angled(eighth as f32 * std::f32::consts::FRAC_PI_4) * 1.1;
            self.painter.add(TextShape::new(corner + shift, text.clone(), ink.halo).with_angle(angle));
        }
        self.painter.add(TextShape::new(corner, text.clone(), ink.letters).with_angle(angle));
        self.taken.push(area);
        true
    }
}
