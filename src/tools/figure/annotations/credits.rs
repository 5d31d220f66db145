//! Whom the data is from, along the bottom of the picture.

use egui::{Align2, Color32, FontId, Painter, Rect, vec2};

use crate::world::World;

pub fn are_shown(world: &World) -> bool {
    world.scene.view.credits && !world.manifest().credits.is_empty()
}

/// Returns what it covers.
pub fn paint(painter: &Painter, world: &World) -> Rect {
    let screen = painter.clip_rect();
    let text = world.manifest().credits.join("  \u{b7}  ");
    let text = painter.layout(text, FontId::proportional(10.0), Color32::WHITE, screen.width() - 8.0);
    let area = Align2::LEFT_BOTTOM.anchor_size(screen.left_bottom() + vec2(4.0, 0.0), text.size());
    painter.rect_filled(area.expand2(vec2(4.0, 0.0)), 0.0, Color32::from_black_alpha(140));
    painter.galley(area.min, text, Color32::WHITE);
    area
}
