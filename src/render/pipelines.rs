//! The pipelines that a scene's settings need.

use std::borrow::Cow;

use anyhow::Result;
use ash::vk;

use super::targets::COLOR_FORMAT;
use crate::geo::Shape;
use crate::scene::{RangeRule, Scene, Shading, ViewMode};
use crate::vulkan::{Layout, Pipeline, Raster, Shader, renderdoc};

pub const BUILT_IN: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/shaders.rs"));

/// SPIR-V by name.
pub type Shaders = Vec<(&'static str, Cow<'static, [u8]>)>;

/// All that pipelines and the choice of passes depend on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Variant {
    /// As `shaders/frame.glsl` numbers them.
    constants: [u32; 10],
    forward: bool,
    shadows: bool,
    air: bool,
    /// The forward path finds the sky by its cleared depth, and a capture reads better with one.
    pub reuses_depth: bool,
}

impl Variant {
    pub fn new(scene: &Scene, shape: &Shape, air: bool) -> Self {
        let shape = match shape {
            Shape::Plane { .. } => 0,
            Shape::Cube { .. } => 1,
            Shape::Equirectangular { .. } => 2,
        };
        let mode = scene.view.mode;
        let needs_patch = matches!(mode, ViewMode::Wireframe | ViewMode::Lod | ViewMode::Morph | ViewMode::Quadrants);
        let forward = needs_patch || scene.gpu.shading == Shading::Forward;
        let (view, shadows) = (&scene.view, scene.view.shadows && mode == ViewMode::Shaded);
        let [grain, detail, contours, graticule] =
            [view.grain, scene.terrain.detail(), view.contours, view.graticule].map(|value| u32::from(value > 0.0));
        let by_distance = u32::from(scene.lod.ranges == RangeRule::Distance);
        Self {
            constants: [
                shape,
                mode as u32,
                by_distance,
                air.into(),
                shadows.into(),
                grain,
                detail,
                contours,
                graticule,
                view.style as u32,
            ],
            forward,
            reuses_depth: scene.gpu.reuse_depth && !forward && !renderdoc::is_requested(),
            shadows,
            air,
        }
    }
}

pub enum Path {
    Forward { terrain: Pipeline, sky: Pipeline },
    Compute { depth: Pipeline, shadows: Option<Pipeline>, shade: Pipeline, atmosphere: Option<Pipeline> },
}

pub struct Pipelines {
    pub variant: Variant,
    pub path: Path,
    pub overlay: Pipeline,
}

impl Pipelines {
    pub fn new(layout: &Layout, shaders: &Shaders, variant: Variant) -> Result<Self> {
        let shader = |name: &'static str| {
            let (_, spirv) = shaders.iter().find(|(known, _)| *known == name).expect("glsl.rs lists every shader");
            Shader { name, spirv, constants: &variant.constants }
        };
        let graphics = |name, vertex, fragment: Option<_>, raster| {
            Pipeline::graphics(layout, name, shader(vertex), fragment.map(shader), raster)
        };
        let solid = Raster {
            depth: Some(vk::CompareOp::GREATER),
            cull_back: !layout.gpu().adapter.culls_before_snapping(),
            ..Raster::default()
        };
        let colored = Raster { color: Some(COLOR_FORMAT), ..Raster::default() };
        let path = if variant.forward {
            Path::Forward {
                terrain: graphics(
                    "terrain",
                    "terrain.vert",
                    Some("terrain.frag"),
                    Raster { color: colored.color, ..solid },
                )?,
                sky: graphics(
                    "sky",
                    "sky.vert",
                    Some("sky.frag"),
                    Raster { depth: Some(vk::CompareOp::EQUAL), ..colored },
                )?,
            }
        } else {
            let wanted = [
                Some("shade.comp"),
                variant.shadows.then_some("shadows.comp"),
                variant.air.then_some("atmosphere.comp"),
            ];
            let mut compiled =
                Pipeline::compute(layout, &wanted.into_iter().flatten().map(shader).collect::<Vec<_>>())?;
            Path::Compute {
                depth: graphics("terrain depth", "depth.vert", None, solid)?,
                atmosphere: compiled.pop_if(|_| variant.air),
                shadows: compiled.pop_if(|_| variant.shadows),
                shade: compiled.remove(0),
            }
        };
        let attributes =
            &[(vk::Format::R32G32_SFLOAT, 8), (vk::Format::R32G32_SFLOAT, 8), (vk::Format::R8G8B8A8_UNORM, 4)];
        let overlay =
            graphics("overlay", "overlay.vert", Some("overlay.frag"), Raster { blend: true, attributes, ..colored })?;
        Ok(Self { variant, path, overlay })
    }
}
