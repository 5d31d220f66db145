//! Paints the panel, labels and legends over the picture.

use anyhow::Result;
use ash::vk::Format;

use super::resolve::PICTURE_FORMAT;
use crate::constants::FONT_ATLAS_BINDING;
use crate::render::Overlay;
use crate::render::frame::{Frame, Setup};
use crate::vulkan::{
    Attachments, Commands, Frames, Geometry, GraphicsPipeline, Image, ImageDescription, Mesh, Raster, Resource, Start,
    Usage,
};

pub const NAME: &str = "overlay";

/// Of egui's vertex: position, place in the atlas, and colour.
const ATTRIBUTES: &[Format] = &[Format::R32G32_SFLOAT, Format::R32G32_SFLOAT, Format::R8G8B8A8_UNORM];

pub struct OverlayPass {
    pipeline: GraphicsPipeline,
    /// By turn.
    meshes: Vec<Mesh>,
    atlas: Option<Image>,
    atlas_version: u64,
}

impl OverlayPass {
    pub fn new(setup: &mut Setup) -> Result<Self> {
        let shaders = [setup.shader("overlay/overlay.vert"), setup.shader("overlay/overlay.frag")];
        let raster = Raster { color: Some(PICTURE_FORMAT), blends: true, attributes: ATTRIBUTES, ..Raster::default() };
        let mesh = |turn| Mesh::new(setup.frames.gpu(), &format!("overlay {turn}"));
        Ok(Self {
            meshes: (0..setup.frames.count()).map(mesh).collect::<Result<_>>()?,
            pipeline: setup.compiler.graphics(NAME, &shaders, raster)?,
            atlas: None,
            atlas_version: 0,
        })
    }

    /// Call before the frame takes its turn. There is work only when a glyph is first used.
    pub fn update_atlas(&mut self, frames: &mut Frames, overlay: &Overlay) -> Result<()> {
        let atlas = &overlay.atlas;
        if atlas.version != self.atlas_version {
            let usages = &[Usage::CopyTarget, Usage::ShaderRead];
            let description = ImageDescription::plain(Format::R8G8B8A8_UNORM, atlas.size, usages);
            self.atlas = Some(frames.filled_image("font atlas", description, bytemuck::cast_slice(&atlas.texels))?);
            self.atlas_version = atlas.version;
        }
        Ok(())
    }

    pub fn update_mesh(&mut self, turn: usize, overlay: &Overlay) -> Result<()> {
        self.meshes[turn].fill(&overlay.vertices, &overlay.indices)
    }

    pub fn record(&self, commands: &mut Commands, frame: &Frame, overlay: &Overlay, picture: &Image) {
        let atlas = self.atlas.as_ref().expect("egui sends its atlas with its first shapes");
        commands.pass(NAME, |commands| {
            commands.barrier(&[picture.to(Usage::ColorTarget)]);
            let attachments = Attachments { color: Some((picture, Start::AsItIs)), depth: None, max_depth: 1.0 };
            commands.render(attachments, |canvas| {
                let own = [(FONT_ATLAS_BINDING, Resource::Sampled(atlas, &frame.samplers.linear))];
                let mesh = Geometry::Mesh(&self.meshes[frame.turn]);
                let mut drawer = canvas.bind(&self.pipeline, &[frame.shared, &own], mesh);
                for batch in &overlay.batches {
                    drawer.scissor(batch.low_px, batch.high_px);
                    drawer.draw(&(), batch.indices.clone());
                }
            });
        });
    }
}
