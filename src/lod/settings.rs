//! The part of a scene that planning depends on.

use crate::geo::WorldShape;
use crate::scene::{LodSettings, Rasterizer, Scene, StreamingSettings, ViewMode};

/// A globe in a picture of fewer pixels gets half the grid. A range must span about two patches or it cracks, so the full
/// grid would be far finer there than the error bound needs. It was chosen to lie between 960 x 540 and 1280 x 720.
const LEAST_PIXELS_FOR_FULL_GRID: u64 = 600_000;
const FULL_GRID: u32 = 64;

#[derive(Clone, PartialEq)]
pub struct PlannerSettings {
    pub lod: LodSettings,
    /// These hold for the planner's life.
    pub streaming: StreamingSettings,
    pub exaggeration: f64,
    pub culls_hidden: bool,
    pub has_rocks: bool,
    /// It goes by the scene's size and not by a frame's lens, so that no zoom changes the grid.
    is_small_picture: bool,
    /// Some debug views need finer tiles.
    pub mode: ViewMode,
}

impl PlannerSettings {
    pub fn of(scene: &Scene) -> Self {
        // One dispatch draws hidden ground sooner than the CPU finds it.
        let culling_pays = scene.gpu.rasterizer != Rasterizer::Batched;
        let [columns, rows] = scene.window.size;
        Self {
            lod: scene.lod.clone(),
            streaming: scene.streaming.clone(),
            exaggeration: scene.terrain.exaggeration,
            culls_hidden: scene.lod.culling && scene.lod.cull_hidden.unwrap_or(culling_pays),
            has_rocks: scene.view.rocks,
            is_small_picture: u64::from(columns) * u64::from(rows) < LEAST_PIXELS_FOR_FULL_GRID,
            mode: scene.view.mode,
        }
    }

    /// `lod.grid`, or its default.
    pub fn grid_on(&self, shape: &WorldShape) -> u32 {
        let default = if self.is_small_picture && shape.is_globe() { FULL_GRID / 2 } else { FULL_GRID };
        self.lod.grid.unwrap_or(default)
    }
}
