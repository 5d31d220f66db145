//! What the window saves: a view or a flight as a scene that is fit to commit, and screenshots.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use glam::Vec2;

use crate::engine::Engine;
use crate::render::{Destination, Overlay, Picture};
use crate::scene::{SavedScene, Scene};
use crate::support::{write_file, write_numbered};
use crate::tools::figure::{Annotations, add_fonts_for, egui_input};
use crate::world::World;

/// Holds the keys whose URLs may have secrets. It tells git to ignore it.
const PRIVATE_FOLDER: &str = ".tharsis-private";

/// Writes the scene to a new, numbered file in the current folder, and returns its path.
pub fn save_scene(kind: &str, scene: &Scene) -> Result<PathBuf> {
    let folder = Path::new(PRIVATE_FOLDER);
    let SavedScene { mut open, private } = scene.saved(Path::new(""), folder)?;
    if !private.is_empty() {
        std::fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {PRIVATE_FOLDER}"))?;
        write_text(&folder.join(".gitignore"), "*\n")?;
        let text = toml::to_string(&private)?;
        let urls = write_numbered(&format!("{PRIVATE_FOLDER}/urls"), "toml", |path| write_text(path, &text))?;
        open.insert("extends".to_owned(), urls.to_string_lossy().as_ref().into());
    }
    let text = toml::to_string(&open)?;
    write_numbered(kind, "toml", |path| write_text(path, &text))
}

fn write_text(path: &Path, text: &str) -> Result<()> {
    write_file(path, |out| Ok(out.write_all(text.as_bytes())?))
}

/// Draws the engine's current plan once more, with its labels and legends and without the panel.
pub fn screenshot(
    engine: &mut Engine,
    annotations: &Annotations,
    world: &World,
    pixels_per_point: f32,
) -> Result<Picture> {
    let plan = &engine.current().plan;
    let context = egui::Context::default();
    add_fonts_for(world, &context);
    let input = egui_input(plan.view.lens.size_px, pixels_per_point);
    let mut output = context.run_ui(input, |ui| annotations.paint(ui.painter(), world, plan, &plan.view));
    let mut overlay = Overlay::default();
    overlay.update(&context, &mut output, Vec2::ZERO);
    let mut readback = engine.readback(plan.view.lens.size_px, crate::render::Distances::None)?;
    engine.draw(Some(&overlay), Destination::Readback(&mut readback))?;
    readback.picture()
}
