//! Rasterises the patches into depth alone. Later passes work out all else from that.

use std::rc::Rc;

use anyhow::Result;
use ash::vk;
use glam::UVec2;

use super::cull::{TriangleCuller, VisibleTriangles};
use super::patch_draws::PatchDraws;
use crate::plan::{FramePlan, Patch, Terrain};
use crate::render::frame::{Frame, Setup};
use crate::render::target::Target;
use crate::vulkan::{Attachments, Commands, Gpu, Image, Start, Usage};

pub const NAME: &str = "terrain";

pub struct TerrainPass {
    patches: PatchDraws,
    culler: Option<Box<TriangleCuller>>,
    depth: Target,
}

pub fn depth_target() -> Target {
    Target::new("depth", vk::Format::D32_SFLOAT, &[Usage::DepthTarget, Usage::ShaderRead, Usage::CopySource])
}

impl TerrainPass {
    pub fn new(setup: &mut Setup) -> Result<Self> {
        let patches = PatchDraws::new(setup, "terrain depth", &["terrain/terrain.vert"], None)?;
        // The user's vertex shader may put triangles where the culler does not expect them.
        let culls = setup.variant.culls_triangles && !setup.is_changed("terrain/terrain.vert");
        let culler = culls.then(|| TriangleCuller::new(setup).map(Box::new)).transpose()?;
        Ok(Self { patches, culler, depth: depth_target() })
    }

    pub fn prepare(&mut self, turn: usize, plan: &FramePlan, terrain: &Terrain) -> Result<()> {
        self.culler.as_mut().map_or(Ok(()), |culler| culler.prepare(turn, plan, terrain))
    }

    pub fn resize(&mut self, gpu: &Rc<Gpu>, size: UVec2) -> Result<()> {
        self.depth.resize(gpu, size)
    }

    /// Returns the depth.
    pub fn record(&self, commands: &mut Commands, frame: &Frame) -> &Image {
        let depth = self.depth.image();
        commands.pass(NAME, |commands| {
            let mut start = if frame.band.starts_with_clear() {
                commands.barrier(&[depth.discarded_to(Usage::DepthTarget)]);
                Start::Zero
            } else {
                Start::AsItIs
            };
            let mut draw = |commands: &mut Commands, patches: &[Patch], visible: Option<VisibleTriangles>| {
                commands.barrier(&[depth.to(Usage::DepthTarget)]);
                let depth = Some((depth, std::mem::replace(&mut start, Start::AsItIs)));
                let attachments = Attachments { color: None, depth, max_depth: frame.band.ceiling as f32 };
                commands.render(attachments, |canvas| self.patches.record_some(canvas, frame, patches, visible));
            };
            let patches = &frame.plan.selection.patches;
            // With no patches there is no batch, but the depth may still need its clear.
            match self.culler.as_ref().filter(|_| !patches.is_empty()) {
                Some(culler) => {
                    culler.record(commands, frame, |commands, batch, visible| draw(commands, batch, Some(visible)))
                }
                None => draw(commands, patches, None),
            }
        });
        depth
    }
}
