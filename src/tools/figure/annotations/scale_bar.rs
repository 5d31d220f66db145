//! The scale bar and the north arrow. Sizes are in egui's points.

use egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Shape, Stroke, StrokeKind, Vec2, pos2, vec2};
use glam::{DVec2, DVec3, Vec3Swizzles};

use super::drawing::SHADE;
use super::viewpoint::Viewpoint;
use crate::geo::east_north_up;
use crate::tools::chart::round_step;

const LEAST_BAR: f64 = 70.0;
const BAR_HEIGHT: f32 = 6.0;
const ARROW_RADIUS: f32 = 14.0;
const HEIGHT: f32 = 62.0;
const PADDING: f32 = 12.0;
const FONT: FontId = FontId::proportional(13.0);
const SMALL_FONT: FontId = FontId::proportional(10.5);
/// In a perspective a bar holds at one distance. These are tried, as shares of the picture from its top left.
const PLACES: [(DVec2, &str); 2] = [(DVec2::splat(0.5), "at the centre"), (DVec2::new(0.5, 0.9), "in the foreground")];

pub struct ScaleBar {
    /// With where that holds. `None` if there is no ground there.
    metres_per_pixel: Option<(f64, &'static str)>,
    /// As a compass shows it: x is to the right, and y straight ahead.
    north: DVec2,
}

impl ScaleBar {
    pub fn find(viewpoint: Viewpoint) -> Self {
        let view = viewpoint.view;
        let size_px = view.lens.size_px.as_dvec2();
        let met =
            PLACES.iter().find_map(|&(share, words)| Some((viewpoint.ground.pick(view, share * size_px)?, words)));
        let point = met.map_or(view.eye, |(point, _)| point);
        let north = north_at(viewpoint, viewpoint.ground.shape.position_of(point).xy());
        let ahead = viewpoint.up_at(point).cross(view.axes.x_axis).normalize_or_zero();
        Self {
            metres_per_pixel: met.map(|(point, words)| (viewpoint.metres_per_pixel_at(point), words)),
            north: DVec2::new(north.dot(view.axes.x_axis), north.dot(ahead)).normalize_or(DVec2::Y),
        }
    }

    /// In the bottom left corner. Returns what it covers.
    pub fn paint(&self, painter: &Painter) -> Rect {
        let bar = self.metres_per_pixel.filter(|&(metres, _)| metres > 0.0).map(|(metres_per_pixel, words)| {
            let metres_per_point = metres_per_pixel * f64::from(painter.pixels_per_point());
            let length_m = round_step(LEAST_BAR * metres_per_point);
            (length_m, (length_m / metres_per_point) as f32, words)
        });
        let compass_width = HEIGHT - 4.0;
        let width = compass_width + bar.map_or(0.0, |(_, length, _)| length.max(90.0) + 2.0 * PADDING);
        let corner = painter.clip_rect().left_bottom() + vec2(10.0, -16.0);
        let area = Align2::LEFT_BOTTOM.anchor_size(corner, vec2(width, HEIGHT));
        painter.rect_filled(area, 4.0, SHADE);
        self.paint_arrow(painter, pos2(area.left() + compass_width / 2.0 + 2.0, area.center().y));
        if let Some((length_m, length, words)) = bar {
            let middle = pos2((area.left() + compass_width + area.right()) / 2.0, area.center().y + 1.0);
            let bar = Rect::from_center_size(middle, vec2(length, BAR_HEIGHT));
            painter.rect_filled(bar.with_max_x(middle.x), 0.0, Color32::WHITE);
            painter.rect_stroke(bar, 0.0, Stroke::new(1.0, Color32::WHITE), StrokeKind::Inside);
            painter.text(
                bar.center_top() - vec2(0.0, 3.0),
                Align2::CENTER_BOTTOM,
                length_text(length_m),
                FONT,
                Color32::WHITE,
            );
            painter.text(
                bar.center_bottom() + vec2(0.0, 4.0),
                Align2::CENTER_TOP,
                words,
                SMALL_FONT,
                Color32::LIGHT_GRAY,
            );
        }
        area
    }

    fn paint_arrow(&self, painter: &Painter, middle: Pos2) {
        let ahead = Vec2::new(self.north.x as f32, -self.north.y as f32) * ARROW_RADIUS;
        let base = middle - ahead * 0.35;
        let tip = base + ahead;
        let notch = base - ahead * 0.55;
        for (side, color) in [(1.0, Color32::WHITE), (-1.0, Color32::GRAY)] {
            let wing = base - ahead + ahead.rot90() * 0.5 * side;
            painter.add(Shape::convex_polygon(vec![tip, wing, notch], color, Stroke::NONE));
        }
        painter.text(tip + ahead * 0.6, Align2::CENTER_CENTER, "N", FONT, Color32::WHITE);
    }
}

/// True north where the terrain is georeferenced, and else the plane's.
fn north_at(viewpoint: Viewpoint, coordinates: DVec2) -> DVec3 {
    if viewpoint.ground.shape.body.is_some() {
        return viewpoint.ground.shape.local_frame(coordinates).y_axis;
    }
    let locator = viewpoint.world.locator();
    let on_body = locator.body_to_world(coordinates).zip(locator.point_to_given(coordinates).ok());
    on_body.map_or(DVec3::Y, |(body_to_world, lon_lat_deg)| body_to_world * east_north_up(lon_lat_deg).y_axis)
}

fn length_text(length_m: f64) -> String {
    let (unit_m, unit) = match length_m {
        1000.0.. => (1000.0, "km"),
        1.0.. => (1.0, "m"),
        _ => (0.01, "cm"),
    };
    format!("{} {unit}", (length_m / unit_m) as f32)
}
