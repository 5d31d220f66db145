//! The part of a scene that drawing depends on.

use crate::scene::{
    GpuSettings, LayerSettings, LodSettings, MaterialSettings, PassSettings, Scene, ShaderSettings, SunSettings,
    VectorSettings, ViewSettings, WaterSettings,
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
    pub shader: ShaderSettings,
    pub pass: Vec<PassSettings>,
    pub exaggeration: f64,
    /// `view.grain`, or its default for this terrain.
    pub grain: f64,
    /// Placed or scattered.
    pub has_user_meshes: bool,
    pub uploads_per_frame: u32,
    /// Whether the light is to be measured.
    pub is_physical: bool,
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
            shader: scene.shader.clone(),
            pass: scene.pass.clone(),
            exaggeration: scene.terrain.exaggeration,
            grain: scene.grain(),
            has_user_meshes: !scene.model.is_empty() || !scene.scatter.is_empty(),
            uploads_per_frame: scene.streaming.uploads_per_frame,
            is_physical: false,
        }
    }

    /// For light that can be measured: with nothing that is drawn on the ground, or that is there to please the eye.
    pub fn physical(scene: &Scene) -> Self {
        let view = ViewSettings {
            contours: 0.0,
            graticule: 0.0,
            aerial_perspective: 1.0,
            normal_strength: 1.0,
            stars: false,
            bounce: scene.view.bounce.or(Some(true)),
            ..scene.view.clone()
        };
        Self { view, grain: 0.0, is_physical: true, ..Self::of(scene) }
    }
}
