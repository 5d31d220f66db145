//! The colour scale, and notes on how to read the picture. Sizes are in egui's points.

use egui::{Align2, Color32, FontId, Painter, Rect, Stroke, Vec2, pos2, vec2};

use super::SHADE;
use crate::constants::STEEPEST_SHOWN_DEGREES;
use crate::plan::Terrain;
use crate::render::look;
use crate::scene::{Scene, Style};
use crate::world::World;

const FONT: FontId = FontId::proportional(13.0);
/// The room that a colour scale takes above the notes.
const SCALE_SIZE: Vec2 = vec2(280.0, 58.0);
const MOST_TICK_GAPS: f64 = 6.0;

/// Colours, and the values at their two ends.
struct Scale {
    title: String,
    stops: Vec<[u8; 3]>,
    range: [f64; 2],
}

pub fn paint(painter: &Painter, world: &World) {
    let scales = scales(world);
    let notes = painter.layout_no_wrap(notes(&world.scene, &world.terrain()).join("\n"), FONT, Color32::WHITE);
    let mut size = notes.size();
    if !scales.is_empty() {
        size = vec2(size.x.max(SCALE_SIZE.x), size.y + SCALE_SIZE.y * scales.len() as f32);
    }
    let area = Align2::RIGHT_BOTTOM.anchor_size(painter.clip_rect().right_bottom() - vec2(26.0, 26.0), size);
    painter.rect_filled(area.expand2(vec2(16.0, 10.0)), 4.0, SHADE);
    painter.galley(area.left_bottom() - vec2(0.0, notes.size().y), notes, Color32::WHITE);
    for (index, scale) in scales.into_iter().enumerate() {
        let corner = area.left_top() + vec2(0.0, SCALE_SIZE.y * index as f32);
        painter.text(corner, Align2::LEFT_TOP, scale.title, FONT, Color32::WHITE);
        let bar = Rect::from_min_size(corner + vec2(0.0, 19.0), vec2(size.x, 13.0));
        paint_ramp(painter, bar, &scale.stops);
        paint_ticks(painter, bar, scale.range);
    }
}

/// The style's, and then each layer's that shows.
fn scales(world: &World) -> Vec<Scale> {
    let scene = &world.scene;
    let stops = look::ramp(scene.view.style, world.terrain().body()).to_vec();
    let mut scales = match scene.view.style {
        Style::Height => {
            vec![Scale { title: "Height (m)".to_owned(), stops, range: look::ramp_range_m(scene, &world.terrain()) }]
        }
        Style::Slope => {
            vec![Scale { title: "Slope (degrees)".to_owned(), stops, range: [0.0, STEEPEST_SHOWN_DEGREES.into()] }]
        }
        Style::Imagery | Style::Natural => Vec::new(),
    };
    for layer in world.layers().into_iter().filter(|layer| layer.opacity > 0.0) {
        let Some(stops) = layer.colormap else { continue };
        let mut scale = Scale { title: layer.name, stops: stops.to_vec(), range: layer.range };
        if scale.range[0] > scale.range[1] {
            scale.range.reverse();
            scale.stops.reverse();
        }
        scales.push(scale);
    }
    scales
}

fn notes(scene: &Scene, terrain: &Terrain) -> Vec<String> {
    let view = &scene.view;
    let mut lines = vec![format!("Vertical exaggeration \u{d7}{}", scene.terrain.exaggeration)];
    if view.contours > 0.0 {
        lines.push(format!("Contours every {} m", view.contours));
    }
    if view.graticule > 0.0 {
        let unit = if terrain.shape.is_globe() { "\u{b0}" } else { " m" };
        lines.push(format!("Grid every {}{unit}", view.graticule));
    }
    if terrain.has_voids && view.no_data {
        lines.push("Hatched ground has no data".to_owned());
    }
    if let Some(water) = &scene.water {
        lines.push(format!("Water at {} m", water.level));
    }
    if terrain.detail > 0.0 {
        lines.push("Relief finer than the data is invented".to_owned());
    }
    lines
}

fn paint_ramp(painter: &Painter, bar: Rect, ramp: &[[u8; 3]]) {
    let mut mesh = egui::Mesh::default();
    for (stop, &[red, green, blue]) in (0..).zip(ramp) {
        let x = bar.left() + bar.width() * stop as f32 / (ramp.len() - 1) as f32;
        mesh.colored_vertex(pos2(x, bar.top()), Color32::from_rgb(red, green, blue));
        mesh.colored_vertex(pos2(x, bar.bottom()), Color32::from_rgb(red, green, blue));
        if stop > 0 {
            let first = 2 * (stop - 1);
            mesh.add_triangle(first, first + 1, first + 2);
            mesh.add_triangle(first + 1, first + 2, first + 3);
        }
    }
    painter.add(mesh);
}

fn paint_ticks(painter: &Painter, bar: Rect, [low, high]: [f64; 2]) {
    // The step is 1, 2 or 5 times a power of ten.
    let decade = 10f64.powf(((high - low) / MOST_TICK_GAPS).log10().floor());
    let spans_range = |digit: &f64| digit * decade * MOST_TICK_GAPS >= high - low;
    let step = [1.0, 2.0, 5.0].into_iter().find(spans_range).unwrap_or(10.0) * decade;
    for count in (low / step).ceil() as i64..=(high / step).floor() as i64 {
        let value = count as f64 * step;
        let x = bar.left() + bar.width() * ((value - low) / (high - low)) as f32;
        painter.vline(x, bar.bottom()..=bar.bottom() + 4.0, Stroke::new(1.0, Color32::WHITE));
        painter.text(pos2(x, bar.bottom() + 5.0), Align2::CENTER_TOP, (value as f32).to_string(), FONT, Color32::WHITE);
    }
}
