//! What the colours of a debug view mean. Sizes are in egui's points.

use egui::{Align2, Color32, FontId, Painter, Rect, Vec2, pos2, vec2};
use glam::Vec3;

use super::drawing::SHADE;
use crate::constants::*;
use crate::scene::ViewMode;

const FONT: FontId = FontId::proportional(13.0);
const LINE_HEIGHT: f32 = 17.0;
const SWATCH_HEIGHT: f32 = 13.0;
const LEAST_SWATCH_WIDTH: f32 = 19.0;
const LEAST_WIDTH: f32 = 280.0;
const PADDING: Vec2 = vec2(10.0, 6.0);
const MARGIN: f32 = 8.0;
/// A key that would hide more of the picture is left out.
const LARGEST_SHARE: f32 = 0.15;

const CLASS_COLORS: [u32; 7] =
    [CLASS_COLOR_0, CLASS_COLOR_1, CLASS_COLOR_2, CLASS_COLOR_3, CLASS_COLOR_4, CLASS_COLOR_5, CLASS_COLOR_6];

/// A row of swatches.
pub struct ColorKey {
    title: &'static str,
    colors: Vec<Color32>,
    /// One for each swatch, or one for each border between two.
    labels: Vec<String>,
}

/// How many colours the views of levels need. Both are the same in every piece of a picture.
pub struct Depths {
    pub coarsest_lod: u8,
    pub deepest_tile_level: u8,
}

impl ColorKey {
    /// `None` for the modes that are pictures.
    pub fn of(mode: ViewMode, depths: Depths) -> Option<Self> {
        Some(match mode {
            ViewMode::Shaded | ViewMode::Lambert => return None,
            ViewMode::Wireframe | ViewMode::Lod => Self::levels("LOD; 0 is the finest", depths.coarsest_lod),
            ViewMode::Bounds => Self::levels("LOD of each box; 0 is the finest", depths.coarsest_lod),
            ViewMode::Tiles => Self::levels("Tile level; red stripes await a finer tile", depths.deepest_tile_level),
            ViewMode::Morph => Self::morph(),
            ViewMode::Quadrants => Self::quadrants(),
            ViewMode::Normals => Self::normals(),
            ViewMode::Error => Self::error(),
            ViewMode::Triangles => Self::triangles(),
            ViewMode::Overdraw => Self::overdraw(),
        })
    }

    fn levels(title: &'static str, last: u8) -> Self {
        let colors = (0..=last).map(|level| distinct_color(level.into())).collect();
        Self { title, colors, labels: (0..=last).map(|level| level.to_string()).collect() }
    }

    fn morph() -> Self {
        let shares = [0.0, 0.25, 0.5, 0.75, 1.0];
        let color = |share| unpack(UNMORPHED_COLOR).lerp_to_gamma(unpack(MORPHED_COLOR), share);
        Self {
            title: "Morph towards the next LOD",
            colors: shares.map(color).to_vec(),
            labels: shares.map(|share| share.to_string()).to_vec(),
        }
    }

    fn quadrants() -> Self {
        let colors = [WHOLE_PATCH_COLOR, SOUTH_WEST_COLOR, SOUTH_EAST_COLOR, NORTH_WEST_COLOR, NORTH_EAST_COLOR];
        Self {
            title: "What each draw covers of its patch",
            colors: colors.map(unpack).to_vec(),
            labels: ["whole", "SW", "SE", "NW", "NE"].map(String::from).to_vec(),
        }
    }

    fn normals() -> Self {
        let leans = [Vec3::ZERO, Vec3::Y, Vec3::X, Vec3::NEG_Y, Vec3::NEG_X];
        Self {
            title: "Level ground, and slopes of 45\u{b0} that face",
            colors: leans.map(|lean| from_shares((lean + Vec3::Z).normalize() * 0.5 + 0.5)).to_vec(),
            labels: ["level", "north", "east", "south", "west"].map(String::from).to_vec(),
        }
    }

    fn error() -> Self {
        let highest_px = |class: i32| 2f64.powi(class - ERROR_CLASS_UP_TO_ONE_PIXEL as i32);
        Self {
            title: "Error against the data, in pixels",
            colors: CLASS_COLORS.map(unpack).to_vec(),
            labels: (0..CLASS_COLORS.len() as i32 - 1).map(|class| highest_px(class).to_string()).collect(),
        }
    }

    /// Small triangles are the hot ones, so the classes run backwards.
    fn triangles() -> Self {
        let largest_px = |class: i32| 4f64.powi(TRIANGLE_CLASS_UP_TO_ONE_PIXEL as i32 - class);
        Self {
            title: "Area of a triangle, in pixels",
            colors: CLASS_COLORS.into_iter().rev().map(unpack).collect(),
            labels: (1..CLASS_COLORS.len() as i32).rev().map(|class| largest_px(class).to_string()).collect(),
        }
    }

    fn overdraw() -> Self {
        let mut labels: Vec<_> = (1..CLASS_COLORS.len()).map(|count| count.to_string()).collect();
        labels.push("more".to_owned());
        Self { title: "Triangles that cover a pixel", colors: CLASS_COLORS.map(unpack).to_vec(), labels }
    }

    /// In the top right corner.
    pub fn paint(&self, painter: &Painter) {
        let count = self.colors.len() as f32;
        let swatch = vec2((LEAST_WIDTH / count).max(LEAST_SWATCH_WIDTH), SWATCH_HEIGHT);
        let size = vec2(swatch.x * count, 2.0 * LINE_HEIGHT + SWATCH_HEIGHT) + 2.0 * PADDING;
        let picture = painter.clip_rect();
        let backdrop = Align2::RIGHT_TOP.anchor_size(picture.right_top() + vec2(-MARGIN, MARGIN), size);
        if backdrop.area() > LARGEST_SHARE * picture.area() {
            return;
        }
        painter.rect_filled(backdrop, 4.0, SHADE);
        let corner = backdrop.min + PADDING;
        painter.text(corner, Align2::LEFT_TOP, self.title, FONT, Color32::WHITE);

        let top = corner.y + LINE_HEIGHT;
        let left_of = |index: usize| corner.x + swatch.x * index as f32;
        for (index, &color) in self.colors.iter().enumerate() {
            painter.rect_filled(Rect::from_min_size(pos2(left_of(index), top), swatch), 0.0, color);
        }
        let names_borders = self.labels.len() < self.colors.len();
        let into_swatch = if names_borders { swatch.x } else { swatch.x / 2.0 };
        for (index, label) in self.labels.iter().enumerate() {
            let at = pos2(left_of(index) + into_swatch, top + SWATCH_HEIGHT + 2.0);
            painter.text(at, Align2::CENTER_TOP, label, FONT, Color32::WHITE);
        }
    }
}

/// As `distinctColor` in `shaders/shade/debug_views.glsl`. A test looks for a picture's colours in its key.
pub fn distinct_color(index: f32) -> Color32 {
    let angles = 2.4 * index + Vec3::new(0.0, 2.1, 4.2);
    from_shares(0.55 + 0.4 * angles.map(f32::cos))
}

fn from_shares(color: Vec3) -> Color32 {
    let codes = (color * 255.0).round();
    Color32::from_rgb(codes.x as u8, codes.y as u8, codes.z as u8)
}

/// From 0xRRGGBB.
fn unpack(rgb: u32) -> Color32 {
    let [_, red, green, blue] = rgb.to_be_bytes();
    Color32::from_rgb(red, green, blue)
}
