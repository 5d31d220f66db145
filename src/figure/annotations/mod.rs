//! What is painted over the picture: place names, the legend and node bounds.

mod bounds;
mod labels;
mod legend;

use egui::{Color32, Painter, Pos2};
use glam::DVec3;

use self::labels::Labels;
use crate::geo::View;
use crate::plan::FramePlan;
use crate::render::look::Body;
use crate::scene::{Scene, ViewMode};
use crate::world::World;

/// Behind white text.
const SHADE: Color32 = Color32::from_black_alpha(200);

#[derive(Default)]
pub struct Annotations {
    labels: Labels,
}

impl Annotations {
    pub fn any_in(scene: &Scene) -> bool {
        scene.view.labels || scene.view.legend || scene.view.mode == ViewMode::Bounds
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
            legend::paint(painter, &world.scene, &world.terrain());
        }
    }
}

/// From world space to egui's points.
fn project(painter: &Painter, view: &View, world: DVec3) -> Option<Pos2> {
    let point = view.project(world)?.as_vec2() / painter.pixels_per_point();
    Some(Pos2::new(point.x, point.y))
}
