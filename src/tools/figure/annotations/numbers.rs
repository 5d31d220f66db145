//! The values of contours and of the graticule's lines, written on them.

use std::collections::HashSet;

use glam::{DVec2, DVec3, Vec3Swizzles};

use super::drawing::project;
use super::text_placer::{BLACK_INK, TextPlacer, WHITE_INK};
use super::viewpoint::{GroundHit, GroundHits, Viewpoint};
use crate::geo::View;
use crate::scene::ViewMode;
use crate::terrain::{TileHeights, TileSource};
use crate::world::World;

/// These are in egui's points.
const FONT_SIZE: f32 = 11.5;
const CONTOUR_NUMBERS_APART: f64 = 170.0;
const LEAST_GRID_SPACING: f64 = 14.0;
/// In a smaller picture the numbers would hide the lines.
const LEAST_PICTURE_PX: u32 = 320;
/// Nearer together than this, the shader fades contours out.
const LEAST_CONTOUR_SPACING_PX: f64 = 6.0;
/// Every so many contours are bold. Only they get numbers, if at least two are in view.
const BOLD_EVERY: f64 = 5.0;
const HALVINGS: u32 = 20;
/// Of a position.
const HEIGHT_AXIS: usize = 2;

pub struct Number {
    text: String,
    /// In world space.
    at: DVec3,
    /// For a contour, a point a little further along it.
    further: Option<DVec3>,
}

pub fn are_shown(world: &World) -> bool {
    let view = &world.scene.view;
    view.numbers && view.mode == ViewMode::Shaded && (view.contours > 0.0 || view.graticule > 0.0)
}

/// A line of the graticule has several, the best first, of which one is painted.
pub fn in_sight(viewpoint: Viewpoint, hits: &GroundHits) -> Vec<Number> {
    let view = &viewpoint.world.scene.view;
    let mut numbers = Vec::new();
    if !are_shown(viewpoint.world) || viewpoint.view.lens.size_px.min_element() < LEAST_PICTURE_PX {
        return numbers;
    }
    if view.graticule > 0.0 {
        numbers.extend(on_graticule(viewpoint, hits, 0));
        numbers.extend(on_graticule(viewpoint, hits, 1));
    }
    if view.contours > 0.0 {
        numbers.extend(on_contours(viewpoint, hits));
    }
    numbers
}

/// Meridians are numbered from the bottom of the picture, and parallels from its left.
fn on_graticule(viewpoint: Viewpoint, hits: &GroundHits, axis: usize) -> Vec<Number> {
    const TRIES_A_LINE: usize = 5;
    let step = viewpoint.world.scene.view.graticule;
    let graticule = viewpoint.world.terrain().graticule;
    let on_grid = |position: DVec3| graticule.from_terrain.transform_point2(position.xy()).extend(position.z);
    let mut pairs = hits.neighbours();
    let from_edge = |pair: &[GroundHit; 2]| if axis == 0 { -pair[0].pixel.y } else { pair[0].pixel.x };
    pairs.sort_by(|one, other| from_edge(one).total_cmp(&from_edge(other)));
    let mut numbers: Vec<Number> = Vec::new();
    for hits in pairs {
        let pair = hits.map(|hit| GroundHit { position: on_grid(hit.position), ..hit });
        let is_across_180 =
            viewpoint.ground.shape.is_globe() && (pair[0].position.x - pair[1].position.x).abs() > 180.0;
        let is_crowded =
            is_across_180 || spacing_px(pair, axis, step) < LEAST_GRID_SPACING * viewpoint.pixels_per_point;
        let Some(value) = multiple_between(pair, axis, step).filter(|_| !is_crowded) else { continue };
        let text = grid_text(value, axis, graticule);
        if numbers.iter().filter(|number| number.text == text).count() < TRIES_A_LINE {
            let at = viewpoint.on_ground(crossing(viewpoint, hits, |position| on_grid(position)[axis] < value));
            numbers.extend(viewpoint.sees(at).then_some(Number { text, at, further: None }));
        }
    }
    numbers
}

fn grid_text(value: f64, axis: usize, graticule: crate::geo::Graticule) -> String {
    if !graticule.is_in_degrees() {
        return format!("{}{} {}", plain(value), graticule.unit, ["E", "N"][axis]);
    }
    let side = if value == 0.0 { "" } else { [["E", "W"], ["N", "S"]][axis][usize::from(value < 0.0)] };
    format!("{}\u{b0}{side}", plain(value.abs()))
}

/// Without rounding noise or a negative zero, and with a true minus sign.
fn plain(value: f64) -> String {
    ((value * 1e7).round() / 1e7 + 0.0).to_string().replace('-', "\u{2212}")
}

fn on_contours(viewpoint: Viewpoint, hits: &GroundHits) -> Vec<Number> {
    let interval_m = viewpoint.world.scene.view.contours;
    let [low_m, high_m] = hits.height_range_m().unwrap_or_default();
    let step_m = if high_m - low_m > 2.0 * BOLD_EVERY * interval_m { BOLD_EVERY * interval_m } else { interval_m };
    let apart_px = CONTOUR_NUMBERS_APART * viewpoint.pixels_per_point;
    let mut pairs = hits.neighbours();
    // Where contours lie far apart, a number is plainly that of one of them.
    let spacing_of = |pair| spacing_px(pair, HEIGHT_AXIS, step_m);
    pairs.sort_by(|&one, &other| spacing_of(other).total_cmp(&spacing_of(one)));
    let mut voids = Voids::of(viewpoint.world);
    let mut taken: Vec<DVec2> = Vec::new();
    let mut numbers = Vec::new();
    for pair in pairs {
        let Some(height_m) = multiple_between(pair, HEIGHT_AXIS, step_m) else { continue };
        let is_faded = spacing_of(pair) < LEAST_CONTOUR_SPACING_PX;
        if is_faded || taken.iter().any(|other| other.distance(pair[0].pixel) < apart_px) {
            continue;
        }
        let coordinates = crossing(viewpoint, pair, |position| position.z < height_m);
        let at = viewpoint.on_ground(coordinates);
        if viewpoint.sees(at) && !voids.hold(coordinates) {
            taken.push(pair[0].pixel);
            numbers.push(Number { text: plain(height_m), at, further: Some(at + along_contour(viewpoint, at)) });
        }
    }
    numbers
}

/// Hatched ground has no contours.
struct Voids<'a> {
    world: &'a World,
    /// `None` if there are none, or if asking could wait for a server.
    probe: Option<std::sync::Arc<TileHeights>>,
}

impl<'a> Voids<'a> {
    fn of(world: &'a World) -> Self {
        let are_known = world.terrain().has_voids && !world.source.description().is_estimated();
        Self { world, probe: (are_known && world.scene.view.no_data).then(|| world.unrefined()) }
    }

    fn hold(&mut self, coordinates: DVec2) -> bool {
        let point = self.world.shape().locate(coordinates);
        self.probe.as_ref().is_some_and(|probe| probe.has_data_at(point).is_ok_and(|has_data| !has_data))
    }
}

/// Between lines a step apart, on the way from one hit to the other.
fn spacing_px([first, second]: [GroundHit; 2], axis: usize, step: f64) -> f64 {
    first.pixel.distance(second.pixel) * step / (second.position[axis] - first.position[axis]).abs()
}

/// The one nearest the middle.
fn multiple_between([first, second]: [GroundHit; 2], axis: usize, step: f64) -> Option<f64> {
    let from = first.position[axis];
    let to = second.position[axis];
    let value = (from.midpoint(to) / step).round() * step;
    ((from < value) != (to < value)).then_some(value)
}

/// The coordinates between two hits at which the ground passes from one side of a line to the other.
fn crossing(viewpoint: Viewpoint, pair: [GroundHit; 2], is_under: impl Fn(DVec3) -> bool) -> DVec2 {
    let shape = viewpoint.ground.shape;
    let [mut from, mut to] = pair.map(|hit| shape.to_world(hit.position.with_z(0.0)));
    let starts_under = is_under(pair[0].position);
    for _ in 0..HALVINGS {
        let middle = from.midpoint(to);
        let mut position = shape.position_of(middle);
        position.z = viewpoint.ground.height_m(position.xy()) / viewpoint.ground.exaggeration;
        if is_under(position) == starts_under {
            from = middle;
        } else {
            to = middle;
        }
    }
    shape.position_of(from).xy()
}

/// About as long as half a number.
fn along_contour(viewpoint: Viewpoint, at: DVec3) -> DVec3 {
    let shape = viewpoint.ground.shape;
    let axes = shape.local_frame(shape.position_of(at).xy());
    let reach_m = f64::from(FONT_SIZE) * viewpoint.pixels_per_point * viewpoint.metres_per_pixel_at(at);
    let height_m = |way: DVec3| viewpoint.ground.height_m(shape.position_of(at + way * reach_m).xy());
    let rise_m = |way: DVec3| height_m(way) - height_m(-way);
    let uphill = DVec2::new(rise_m(axes.x_axis), rise_m(axes.y_axis)).normalize_or(DVec2::Y);
    axes * (uphill.perp() * reach_m).extend(0.0)
}

pub fn paint(placer: &mut TextPlacer, view: &View, numbers: &[Number]) {
    let mut written = HashSet::new();
    for number in numbers {
        let Some(middle) = project(placer.painter, view, number.at) else { continue };
        let text = placer.lay_out(&number.text, FONT_SIZE);
        if let Some(further) = number.further.and_then(|further| project(placer.painter, view, further)) {
            // Never upside down.
            let along = further - middle;
            let angle = if along.x < 0.0 { -along } else { along }.angle();
            placer.write(&text, middle, angle, BLACK_INK);
        } else if !written.contains(&number.text) && placer.write(&text, middle, 0.0, WHITE_INK) {
            written.insert(&number.text);
        }
    }
}
