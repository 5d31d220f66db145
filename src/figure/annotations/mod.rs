//! What is painted over the picture: place names, the legend, credits and node bounds.

mod bounds;
mod credits;
mod labels;
mod legend;

use egui::{Color32, Painter, Pos2};
use glam::DVec3;

use self::labels::Labels;
use crate::geo::View;
use crate::plan::FramePlan;
use crate::render::look::Body;
use crate::scene::ViewMode;
use crate::world::World;

/// Behind white text.
const SHADE: Color32 = Color32::from_black_alpha(200);

#[derive(Default)]
pub struct Annotations {
    labels: Labels,
}

impl Annotations {
    pub fn any_in(world: &World) -> bool {
        let view = &world.scene.view;
        view.labels || view.legend || view.mode == ViewMode::Bounds || credits::are_shown(world)
    }

    /// `view` is of the whole picture, of which the plan may be a piece.
    pub fn paint(&mut self, painter: &Painter, world: &World, plan: &FramePlan, view: &View) {
        if world.scene.view.mode == ViewMode::Bounds {
            bounds::paint(painter, &world.shape(), plan, view);
        }
        if world.scene.view.labels && Body::of(&world.terrain()) == Body::Mars {
            self.labels.paint(painter, world, view);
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
