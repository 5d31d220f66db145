//! The colour scale, and notes on how to read the picture. Sizes are in egui's points.

use egui::{Align2, Color32, FontId, Painter, Rect, Stroke, StrokeKind, Vec2, pos2, vec2};

use super::drawing::SHADE;
use crate::constants::STEEPEST_SHOWN_DEGREES;
use crate::plan::VectorContents;
use crate::render::look;
use crate::scene::{Color, Style, VectorSettings};
use crate::terrain::TileSource;
use crate::tools::chart::round_step;
use crate::tools::figure::in_visual_order;
use crate::world::World;

const FONT: FontId = FontId::proportional(13.0);
/// The room that a colour scale takes above the notes.
const SCALE_SIZE: Vec2 = vec2(280.0, 58.0);
/// That of a vector's symbol, before its name.
const SYMBOL_SIZE: Vec2 = vec2(34.0, 19.0);
const MOST_TICK_GAPS: f64 = 6.0;

/// Colours, and the values at their two ends.
struct Scale {
    title: String,
    stops: Vec<[u8; 3]>,
    range: [f64; 2],
}

/// In the bottom right corner. Returns what it covers.
pub fn paint(painter: &Painter, world: &World, fitted_ramp_m: Option<[f64; 2]>) -> Rect {
    let scales = scales(world, fitted_ramp_m);
    let vectors = &world.scene.vector;
    let names: Vec<_> = vectors
        .iter()
        .map(|vector| painter.layout_no_wrap(in_visual_order(&vector.name()), FONT, Color32::WHITE))
        .collect();
    let notes = painter.layout_no_wrap(notes(world).join("\n"), FONT, Color32::WHITE);
    let widths = names.iter().map(|name| SYMBOL_SIZE.x + name.size().x).chain(
        scales
            .iter()
            .map(|scale| painter.layout_no_wrap(scale.title.clone(), FONT, Color32::WHITE).size().x.max(SCALE_SIZE.x)),
    );
    let height = SYMBOL_SIZE.y * names.len() as f32 + SCALE_SIZE.y * scales.len() as f32 + notes.size().y;
    let size = vec2(widths.fold(notes.size().x, f32::max), height);
    let area = Align2::RIGHT_BOTTOM.anchor_size(painter.clip_rect().right_bottom() - vec2(26.0, 26.0), size);
    let backdrop = area.expand2(vec2(16.0, 10.0));
    painter.rect_filled(backdrop, 4.0, SHADE);

    let mut corner = area.left_top();
    for ((vector, contents), name) in vectors.iter().zip(&world.source.description().vectors.contents).zip(names) {
        paint_symbol(painter, Rect::from_min_size(corner + vec2(0.0, 2.0), vec2(26.0, 11.0)), vector, contents);
        painter.galley(corner + vec2(SYMBOL_SIZE.x, 0.0), name, Color32::WHITE);
        corner.y += SYMBOL_SIZE.y;
    }
    for scale in scales {
        painter.text(corner, Align2::LEFT_TOP, scale.title, FONT, Color32::WHITE);
        let bar = Rect::from_min_size(corner + vec2(0.0, 19.0), vec2(size.x, 13.0));
        paint_ramp(painter, bar, &scale.stops);
        paint_ticks(painter, bar, scale.range);
        corner.y += SCALE_SIZE.y;
    }
    painter.galley(corner, notes, Color32::WHITE);
    backdrop
}

fn paint_symbol(painter: &Painter, area: Rect, vector: &VectorSettings, contents: &VectorContents) {
    let color_of = |color: &Color| {
        let [red, green, blue, alpha] = color.rgba();
        Color32::from_rgba_unmultiplied(red, green, blue, alpha)
    };
    let in_points = |pixels: f64| (pixels as f32 / painter.pixels_per_point()).min(area.height());
    let stroke = Stroke::new(in_points(vector.width), color_of(&vector.color));
    if contents.has_polygons {
        painter.rect(
            area,
            0.0,
            vector.fill.as_ref().map_or(Color32::TRANSPARENT, color_of),
            stroke,
            StrokeKind::Inside,
        );
    } else if contents.has_lines {
        painter.hline(area.x_range(), area.center().y, stroke);
    }
    if contents.has_points {
        painter.circle_filled(area.center(), in_points(vector.size) / 2.0, stroke.color);
    }
}

/// The shader mixes a style's colours in linear light, and egui would mix their codes.
fn with_stops_between(ramp: &[[u8; 3]]) -> Vec<[u8; 3]> {
    const STEPS: u8 = 8;
    let light = |[red, green, blue]: [u8; 3]| egui::Rgba::from(Color32::from_rgb(red, green, blue));
    let mut stops = vec![ramp[0]];
    for ends in ramp.windows(2) {
        for step in 1..=STEPS {
            let mixed = Color32::from(egui::lerp(light(ends[0])..=light(ends[1]), f32::from(step) / f32::from(STEPS)));
            stops.push([mixed.r(), mixed.g(), mixed.b()]);
        }
    }
    stops
}

/// The style's, and then each layer's that shows.
fn scales(world: &World, fitted_ramp_m: Option<[f64; 2]>) -> Vec<Scale> {
    let scene = &world.scene;
    let stops = with_stops_between(&look::ramp(scene.view.style, world.terrain().body()));
    let mut scales = match scene.view.style {
        Style::Height => {
            let range = look::ramp_range_m(&scene.view, &world.terrain(), fitted_ramp_m);
            vec![Scale { title: "Height (m)".to_owned(), stops, range }]
        }
        Style::Slope => {
            vec![Scale { title: "Slope (degrees)".to_owned(), stops, range: [0.0, STEEPEST_SHOWN_DEGREES.into()] }]
        }
        Style::Imagery | Style::Natural => Vec::new(),
    };
    for layer in world.layers().into_iter().filter(|layer| layer.opacity > 0.0) {
        let Some(stops) = layer.colormap else { continue };
        let title = match layer.unit.as_deref() {
            Some("metre") => format!("{} (m)", layer.name),
            Some(unit) => format!("{} ({unit})", layer.name),
            None => layer.name,
        };
        let mut scale = Scale { title: in_visual_order(&title), stops: stops.to_vec(), range: layer.range };
        if scale.range[0] > scale.range[1] {
            scale.range.reverse();
            scale.stops.reverse();
        }
        scales.push(scale);
    }
    scales
}

fn notes(world: &World) -> Vec<String> {
    let scene = &world.scene;
    let terrain = world.terrain();
    let view = &scene.view;
    let mut lines = vec![format!("Vertical exaggeration \u{d7}{}", scene.terrain.exaggeration)];
    if view.contours > 0.0 {
        lines.push(format!("Contours every {} m", view.contours));
    }
    if view.graticule > 0.0 {
        lines.push(format!("Grid every {}{}", view.graticule, terrain.graticule.unit));
    }
    if terrain.has_voids && view.no_data {
        lines.push("Hatched ground has no data".to_owned());
    }
    if let Some(water) = &scene.water {
        lines.push(format!("Water at {} m", water.level));
    }
    let has_lit_layer =
        world.layers().iter().any(|layer| layer.is_lit && layer.colormap.is_some() && layer.opacity > 0.0);
    if view.is_lit() && (view.style.has_scale() || has_lit_layer) {
        lines.push("Light and shadow shift these colours".to_owned());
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
    let step = round_step((high - low) / MOST_TICK_GAPS);
    for count in (low / step).ceil() as i64..=(high / step).floor() as i64 {
        let value = count as f64 * step;
        let x = bar.left() + bar.width() * ((value - low) / (high - low)) as f32;
        painter.vline(x, bar.bottom()..=bar.bottom() + 4.0, Stroke::new(1.0, Color32::WHITE));
        painter.text(pos2(x, bar.bottom() + 5.0), Align2::CENTER_TOP, (value as f32).to_string(), FONT, Color32::WHITE);
    }
}
