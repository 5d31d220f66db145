//! Saves what the window shows, with its labels and legends and without its panel.

use std::path::PathBuf;

use anyhow::Result;
use glam::Vec2;

use super::background_job::BackgroundJob;
use crate::engine::Engine;
use crate::render::{Destination, Overlay, Picture};
use crate::scene::Scene;
use crate::support::write_numbered;
use crate::tools::figure::{Annotations, egui_input, files};
use crate::world::World;

/// Draws the engine's current plan once more.
pub fn draw(engine: &mut Engine, annotations: &Annotations, world: &World, pixels_per_point: f32) -> Result<Picture> {
    let plan = &engine.current().plan;
    let context = egui::Context::default();
    let input = egui_input(plan.view.lens.size_px, pixels_per_point);
    let mut output = context.run_ui(input, |ui| annotations.paint(ui.painter(), world, plan, &plan.view));
    let mut overlay = Overlay::default();
    overlay.update(&context, &mut output, Vec2::ZERO);
    let mut readback = engine.color_readback(plan.view.lens.size_px)?;
    engine.draw(Some(&overlay), Destination::Readback(&mut readback))?;
    readback.picture()
}

/// The file carries the scene, as those of `tharsis render` do.
pub fn start_saving(saving: &mut BackgroundJob<PathBuf>, picture: Picture, scene: Scene) {
    saving.start(move || write_numbered("screenshot", "png", |path| files::write_png(path, &picture, &scene)));
}
