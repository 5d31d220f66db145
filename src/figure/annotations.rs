//! What is painted over the picture: place names, the legend and node bounds.

use egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Stroke, pos2, vec2};
use glam::{DVec3, Vec3Swizzles};

use crate::geo::places::{self, Place};
use crate::geo::{Footprint, View};
use crate::lod::Planner;
use crate::render::look::{self, Body};
use crate::scene::{Scene, Style, ViewMode};
use crate::world::World;

/// A place is named once it is this many points across.
const SMALLEST_NAMED: f64 = 16.0;
const SHADE: Color32 = Color32::from_black_alpha(200);

#[derive(Default)]
pub struct Annotations {
    /// Where each place stands in the world, and the exaggeration that this was worked out for.
    places: Option<(f64, Vec<(&'static Place, DVec3)>)>,
}

impl Annotations {
    pub fn any_in(scene: &Scene) -> bool {
        scene.view.labels || scene.view.legend || scene.view.mode == ViewMode::Bounds
    }

    pub fn paint(&mut self, painter: &Painter, world: &World, planner: &Planner, view: &View) {
        if world.scene.view.mode == ViewMode::Bounds {
            paint_bounds(painter, planner, view);
        }
        if world.scene.view.labels && Body::of(world.manifest()) == Body::Mars {
            self.paint_labels(painter, world, view);
        }
        if world.scene.view.legend {
            paint_legend(painter, world);
        }
    }

    fn paint_labels(&mut self, painter: &Painter, world: &World, view: &View) {
        let (shape, exaggeration) = (world.shape(), world.scene.terrain.exaggeration);
        self.places.take_if(|(made_for, _)| *made_for != exaggeration);
        let (_, places) = self.places.get_or_insert_with(|| {
            let located =
                places::MARS.iter().filter_map(|place| Some((place, shape.to_world(world.position_of(place).ok()??))));
            (exaggeration, located.collect())
        });
        let mut taken: Vec<Rect> = Vec::new();
        for &(place, at) in places.iter() {
            let to_eye = view.eye - at;
            let faces_eye = shape.local_frame(shape.position_of(at).xy()).z_axis.dot(to_eye.normalize()) > -0.02;
            let size = place.diameter_m / to_eye.length() * view.lens.focal_px / f64::from(painter.pixels_per_point());
            let Some(point) = project(painter, view, at).filter(|_| faces_eye && size > SMALLEST_NAMED) else {
                continue;
            };
            let text = painter.layout_no_wrap(place.name.to_owned(), FontId::proportional(14.0), Color32::WHITE);
            let rect = Align2::LEFT_CENTER.anchor_size(point + vec2(7.0, 0.0), text.size());
            if painter.clip_rect().contains(point) && taken.iter().all(|other| !other.intersects(rect.expand(4.0))) {
                painter.circle(point, 2.5, Color32::WHITE, Stroke::new(1.0, Color32::BLACK));
                for offset in [vec2(1.0, 0.0), vec2(-1.0, 0.0), vec2(0.0, 1.0), vec2(0.0, -1.0)] {
                    painter.galley_with_override_text_color(rect.min + offset, text.clone(), SHADE);
                }
                painter.galley(rect.min, text, Color32::WHITE);
                taken.push(rect);
            }
        }
    }
}

fn project(painter: &Painter, view: &View, world: DVec3) -> Option<Pos2> {
    view.project(world).map(|pixel| (pixel.as_vec2() / painter.pixels_per_point()).to_array().into())
}

fn paint_bounds(painter: &Painter, planner: &Planner, view: &View) {
    for patch in planner.plan.patches.iter().rev() {
        let bounds = Footprint::new(&planner.shape, patch.node)
            .between_heights(patch.bounds_m.map(|height_m| f64::from(height_m) * planner.exaggeration));
        let stroke = Stroke::new(1.0, egui::ecolor::Hsva::new(f32::from(patch.lod) * 0.38 % 1.0, 0.85, 1.0, 0.8));
        for (from, to) in
            (0..8).flat_map(|corner| [1, 2, 4].map(|axis| (corner, corner | axis))).filter(|(from, to)| from != to)
        {
            // An edge that passes behind the eye is cut a little in front of it.
            let (ends, depth) = ([from, to].map(|corner| bounds.corner(corner)), |point: DVec3| {
                (point - view.eye).dot(view.axes.z_axis)
            });
            let nearest = 0.01 * depth(ends[0]).max(depth(ends[1]));
            let cut = |end: DVec3, other: DVec3| {
                if depth(end) < nearest {
                    end.lerp(other, (nearest - depth(end)) / (depth(other) - depth(end)))
                } else {
                    end
                }
            };
            if let (true, Some(from), Some(to)) = (
                nearest > 0.0,
                project(painter, view, cut(ends[0], ends[1])),
                project(painter, view, cut(ends[1], ends[0])),
            ) {
                painter.line_segment([from, to], stroke);
            }
        }
    }
}

fn paint_legend(painter: &Painter, world: &World) {
    let (scene, font) = (&world.scene, FontId::proportional(13.0));
    let scale = match scene.view.style {
        Style::Height => Some(("Height (m)", look::ramp_range_m(scene, world.manifest()))),
        Style::Slope => Some(("Slope (degrees)", [0.0, look::STEEPEST_SHOWN_DEG])),
        Style::Imagery | Style::Natural => None,
    };
    let mut lines = vec![format!("Vertical exaggeration \u{d7}{}", scene.terrain.exaggeration)];
    lines.extend((scene.view.contours > 0.0).then(|| format!("Contours every {} m", scene.view.contours)));
    let unit = if world.shape().radius_m().is_some() { "\u{b0}" } else { " m" };
    lines.extend((scene.view.graticule > 0.0).then(|| format!("Grid every {}{unit}", scene.view.graticule)));
    lines.extend((world.source.refinement.detail > 0.0).then(|| "Relief finer than the data is invented".to_owned()));
    let notes = painter.layout_no_wrap(lines.join("\n"), font.clone(), Color32::WHITE);

    let size = notes.size().max(vec2(if scale.is_some() { 280.0 } else { 0.0 }, 0.0))
        + vec2(0.0, if scale.is_some() { 58.0 } else { 0.0 });
    let area = Align2::RIGHT_BOTTOM.anchor_size(painter.clip_rect().right_bottom() - vec2(26.0, 22.0), size);
    painter.rect_filled(area.expand2(vec2(16.0, 10.0)), 4.0, SHADE);
    painter.galley(area.left_bottom() - vec2(0.0, notes.size().y), notes, Color32::WHITE);
    let Some((title, [low, high])) = scale else { return };
    painter.text(area.left_top(), Align2::LEFT_TOP, title, font.clone(), Color32::WHITE);
    let (bar, ramp) = (
        Rect::from_min_size(area.left_top() + vec2(0.0, 19.0), vec2(size.x, 13.0)),
        look::ramp(scene.view.style, Body::of(world.manifest())),
    );
    let mut mesh = egui::Mesh::default();
    for ([red, green, blue], stop) in ramp.into_iter().zip(0..) {
        let x = bar.left() + bar.width() * stop as f32 / (ramp.len() - 1) as f32;
        for y in [bar.top(), bar.bottom()] {
            mesh.colored_vertex(pos2(x, y), Color32::from_rgb(red, green, blue));
        }
        if stop > 0 {
            mesh.indices.extend([0, 1, 2, 1, 2, 3].map(|corner| 2 * stop - 2 + corner));
        }
    }
    painter.add(mesh);
    let decade = 10f64.powf(((high - low) / 6.0).log10().floor());
    let step = [1.0, 2.0, 5.0].into_iter().find(|digit| digit * decade * 6.0 >= high - low).unwrap_or(10.0) * decade;
    for tick in ((low / step).ceil() as i64..=(high / step).floor() as i64).map(|count| count as f64 * step) {
        let x = bar.left() + bar.width() * ((tick - low) / (high - low)) as f32;
        painter.vline(x, bar.bottom()..=bar.bottom() + 4.0, Stroke::new(1.0, Color32::WHITE));
        painter.text(
            pos2(x, bar.bottom() + 5.0),
            Align2::CENTER_TOP,
            (tick as f32).to_string(),
            font.clone(),
            Color32::WHITE,
        );
    }
}
