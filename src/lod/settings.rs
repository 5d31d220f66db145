//! The part of a scene that planning depends on.

use crate::scene::{LodSettings, Rasterizer, Scene, StreamingSettings, ViewMode};

#[derive(Clone, PartialEq)]
pub struct PlannerSettings {
    pub lod: LodSettings,
    /// These hold for the planner's life.
    pub streaming: StreamingSettings,
    pub exaggeration: f64,
    pub culls_hidden: bool,
    pub has_rocks: bool,
    /// Some debug views need finer tiles.
    pub mode: ViewMode,
}

impl PlannerSettings {
    pub fn of(scene: &Scene) -> Self {
        // One dispatch draws hidden ground sooner than the CPU finds it.
        let culling_pays = scene.gpu.rasterizer != Rasterizer::Batched;
        Self {
            lod: scene.lod.clone(),
            streaming: scene.streaming.clone(),
            exaggeration: scene.terrain.exaggeration,
            culls_hidden: scene.lod.culling && scene.lod.cull_hidden.unwrap_or(culling_pays),
            has_rocks: scene.view.rocks,
            mode: scene.view.mode,
        }
    }
}
