//! What is painted over the picture: labels, numbers, the legend, the scale bar, credits, and the lines and keys of the debug views.

mod bounds;
mod color_key;
mod credits;
mod drawing;
mod edges;
mod frozen;
mod labels;
mod legend;
mod numbers;
mod scale_bar;
mod survey;
mod text_placer;
mod viewpoint;

use egui::Painter;

pub use edges::paint_edge;
pub use frozen::{FrozenSelection, FrozenView};
pub use viewpoint::Viewpoint;

use self::color_key::{ColorKey, Depths};
use self::scale_bar::ScaleBar;
use self::survey::Survey;
use self::text_placer::TextPlacer;
use crate::geo::View;
use crate::plan::FramePlan;
use crate::scene::ViewMode;
use crate::terrain::TileSource;
use crate::world::World;

#[derive(Default)]
pub struct Annotations {
    survey: Survey,
    scale_bar: Option<ScaleBar>,
    pub frozen: Option<FrozenSelection>,
}

impl Annotations {
    pub fn any_in(world: &World) -> bool {
        let view = &world.scene.view;
        let is_debug_view = !matches!(view.mode, ViewMode::Shaded | ViewMode::Lambert);
        Self::need_ground(world) || view.legend || is_debug_view || credits::are_shown(world)
    }

    pub fn need_ground(world: &World) -> bool {
        world.scene.view.scale_bar || Survey::is_needed_in(world)
    }

    /// Finds the labels and numbers that are in sight, and fits the ramp. They stay on the ground until the next survey.
    pub fn survey(&mut self, viewpoint: Viewpoint) {
        self.survey = if Survey::is_needed_in(viewpoint.world) { Survey::take(viewpoint) } else { Survey::default() };
    }

    /// Call for every frame.
    pub fn find_scale(&mut self, viewpoint: Viewpoint) {
        self.scale_bar = viewpoint.world.scene.view.scale_bar.then(|| ScaleBar::find(viewpoint));
    }

    pub fn fitted_ramp_m(&self) -> Option<[f64; 2]> {
        self.survey.ramp_m
    }

    /// `view` is of the whole picture, of which the plan may be a piece.
    pub fn paint(&self, painter: &Painter, world: &World, plan: &FramePlan, view: &View) {
        if world.scene.view.mode == ViewMode::Bounds {
            bounds::paint(painter, world.shape(), plan, view);
        }
        if let Some(frozen) = &self.frozen {
            frozen.paint(painter, &world.terrain(), plan.exaggeration, view);
        }
        let mut placer = TextPlacer::new(painter);
        if world.scene.view.legend {
            placer.reserve(legend::paint(painter, world, self.survey.ramp_m));
        }
        if let Some(scale_bar) = &self.scale_bar {
            placer.reserve(scale_bar.paint(painter));
        }
        if credits::are_shown(world) {
            placer.reserve(credits::paint(painter, world));
        }
        labels::paint(&mut placer, world, view, &self.survey.labels);
        numbers::paint(&mut placer, view, &self.survey.numbers);

        let deepest_tile_level = world.source.description().deepest_level;
        let depths = Depths { coarsest_lod: plan.selection.deepest_level(), deepest_tile_level };
        if world.scene.view.color_key
            && let Some(key) = ColorKey::of(world.scene.view.mode, depths)
        {
            key.paint(painter);
        }
    }
}
