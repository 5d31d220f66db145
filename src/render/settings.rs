//! The part of a scene that drawing depends on.

use crate::scene::{
    GpuSettings, LayerSettings, LodSettings, MaterialSettings, Scene, SunSettings, VectorSettings, ViewSettings,
    WaterSettings,
};

#[derive(Clone, PartialEq)]
pub struct RenderSettings {
    pub gpu: GpuSettings,
    pub lod: LodSettings,
    pub view: ViewSettings,
    pub sun: SunSettings,
    pub water: Option<WaterSettings>,
    pub material: Vec<MaterialSettings>,
    pub layer: Vec<LayerSettings>,
    pub vector: Vec<VectorSettings>,
    pub exaggeration: f64,
    /// `view.grain`, or its default for this terrain.
    pub grain: f64,
    /// Placed or scattered.
    pub has_models: bool,
    pub uploads_per_frame: u32,
}

impl RenderSettings {
    pub fn of(scene: &Scene) -> Self {
        Self {
            gpu: scene.gpu.clone(),
            lod: scene.lod.clone(),
            view: scene.view.clone(),
            sun: scene.sun.clone(),
            water: scene.water.clone(),
            material: scene.material.clone(),
            layer: scene.layer.clone(),
            vector: scene.vector.clone(),
            exaggeration: scene.terrain.exaggeration,
            grain: scene.grain(),
            has_models: !scene.model.is_empty() || !scene.scatter.is_empty(),
            uploads_per_frame: scene.streaming.uploads_per_frame,
        }
    }
}
