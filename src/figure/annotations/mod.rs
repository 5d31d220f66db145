//! What is painted over the picture: place names, the legend, credits, and the lines and keys of the debug views.

mod bounds;
mod color_key;
mod credits;
mod edges;
mod frozen;
mod labels;
mod legend;

use egui::{Color32, Painter, Pos2};
use glam::DVec3;

pub use frozen::{FrozenSelection, Viewpoint};

use self::color_key::{ColorKey, Depths};
use self::labels::Labels;
use crate::geo::View;
use crate::plan::FramePlan;
use crate::geo::Body;
use crate::scene::ViewMode;
use crate::tiles::TileSource;
use crate::world::World;

/// Behind white text.
const SHADE: Color32 = Color32::from_black_alpha(200);

#[derive(Default)]
pub struct Annotations {
    labels: Labels,
    pub frozen: Option<FrozenSelection>,
}

impl Annotations {
    pub fn any_in(world: &World) -> bool {
        let view = &world.scene.view;
        let is_debug_view = !matches!(view.mode, ViewMode::Shaded | ViewMode::Lambert);
        view.labels || view.legend || is_debug_view || credits::are_shown(world)
    }

    /// `view` is of the whole picture, of which the plan may be a piece.
    pub fn paint(&mut self, painter: &Painter, world: &World, plan: &FramePlan, view: &View) {
        if world.scene.view.mode == ViewMode::Bounds {
            bounds::paint(painter, &world.shape(), plan, view);
        }
        if let Some(frozen) = &self.frozen {
            frozen.paint(painter, &world.terrain(), plan.exaggeration, view);
        }
        if world.scene.view.labels && world.terrain().body() == Body::Mars {
            self.labels.paint(painter, world, view);
        }
        let deepest_tile_level = world.source.description().deepest_level;
        let depths = Depths { coarsest_lod: plan.selection.deepest_level(), deepest_tile_level };
        if world.scene.view.color_key
            && let Some(key) = ColorKey::of(world.scene.view.mode, depths)
        {
            key.paint(painter);
        }
        if world.scene.view.legend {
            legend::paint(painter, world);
        }
        if credits::are_shown(world) {
            credits::paint(painter, world);
        }
    }
}

/// From world space to egui's points.
fn project(painter: &Painter, view: &View, world: DVec3) -> Option<Pos2> {
    let point = view.project(world)?.as_vec2() / painter.pixels_per_point();
    Some(Pos2::new(point.x, point.y))
}
