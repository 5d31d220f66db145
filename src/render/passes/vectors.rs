//! Draws the scene's vectors on the ground: fills for each pixel, strokes for each segment, and then the strokes' ink.
//!
//! All three are compute. A line must be cut into pieces as the view asks, and they are too small for a rasteriser.

use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use ash::vk::Format;
use bytemuck::Pod;
use glam::{UVec2, UVec3};

use crate::constants::{
    DEPTH_BINDING, FILL_EDGES_BINDING, FILL_NODES_BINDING, INK_BINDING, MAX_VECTORS, PICTURE_BINDING,
    STROKE_INVOCATIONS, VECTOR_STYLES_BINDING, VECTOR_VERTICES_BINDING,
};
use crate::plan::VectorGeometry;
use crate::render::blocks::{VectorFrame, VectorStyle};
use crate::render::frame::{Frame, Setup};
use crate::render::target::Target;
use crate::scene::VectorSettings;
use crate::vulkan::{Buffer, Commands, ComputePipeline, Frames, Gpu, HostBuffer, Image, Resource, Usage};

pub const NAME: &str = "vectors";

/// A few long segments are spread over this many workgroups, though that leaves most invocations with none.
const LEAST_WORKGROUPS: u32 = 1024;

pub struct VectorsPass {
    fills: ComputePipeline<VectorFrame>,
    strokes: ComputePipeline<VectorFrame>,
    paint_ink: ComputePipeline<VectorFrame>,
    geometry: Arc<VectorGeometry>,
    vertices: Buffer,
    fill_nodes: Buffer,
    fill_edges: Buffer,
    /// By turn.
    styles: Vec<HostBuffer>,
    ink: Target,
}

impl VectorsPass {
    pub fn new(setup: &mut Setup, geometry: Arc<VectorGeometry>) -> Result<Self> {
        let style_bytes = MAX_VECTORS as usize * size_of::<VectorStyle>();
        let styles = |turn| HostBuffer::for_shaders(setup.frames.gpu(), &format!("vector styles {turn}"), style_bytes);
        Ok(Self {
            styles: (0..setup.frames.count()).map(styles).collect::<Result<_>>()?,
            fills: setup.compute("vectors/fills.comp")?,
            strokes: setup.compute("vectors/strokes.comp")?,
            paint_ink: setup.compute("vectors/ink.comp")?,
            vertices: upload(setup.frames, "vector vertices", &geometry.vertices)?,
            fill_nodes: upload(setup.frames, "fill nodes", &geometry.fill_nodes)?,
            fill_edges: upload(setup.frames, "fill edges", &geometry.fill_edges)?,
            ink: Target::new("ink", Format::R32_UINT, &[Usage::Storage]),
            geometry,
        })
    }

    pub fn resize(&mut self, gpu: &Rc<Gpu>, size: UVec2) -> Result<()> {
        self.ink.resize(gpu, size)
    }

    pub fn prepare(&mut self, turn: usize, vectors: &[VectorSettings]) -> Result<()> {
        for (index, (settings, contents)) in vectors.iter().zip(&self.geometry.contents).enumerate() {
            self.styles[turn].write(index * size_of::<VectorStyle>(), &[VectorStyle::new(settings, contents)])?;
        }
        Ok(())
    }

    pub fn record(&self, commands: &mut Commands, frame: &Frame, depth: &Image, picture: &Image) {
        let ink = self.ink.image();
        let constants = VectorFrame::new(frame.settings, frame.plan, frame.terrain, &self.geometry);
        let bindings = [
            (VECTOR_STYLES_BINDING, Resource::Uniforms(&self.styles[frame.turn])),
            (VECTOR_VERTICES_BINDING, Resource::Table(&self.vertices)),
            (FILL_NODES_BINDING, Resource::Table(&self.fill_nodes)),
            (FILL_EDGES_BINDING, Resource::Table(&self.fill_edges)),
            (DEPTH_BINDING, Resource::Sampled(depth, &frame.samplers.nearest)),
            (INK_BINDING, Resource::StorageImage(ink)),
            (PICTURE_BINDING, Resource::StorageImage(picture)),
        ];
        let vertex_count = self.geometry.vertices.len() as u32;
        let workgroups = vertex_count.div_ceil(STROKE_INVOCATIONS).max(vertex_count.min(LEAST_WORKGROUPS));
        commands.pass(NAME, |commands| {
            commands.barrier(&[
                depth.to(Usage::ShaderRead),
                picture.to(Usage::Storage),
                ink.discarded_to(Usage::Storage),
            ]);
            frame.for_each_pixel_with(commands, &self.fills, &bindings, &constants);
            commands.barrier(&[ink.to(Usage::Storage)]);
            commands
                .compute(&self.strokes, &[frame.shared, &bindings])
                .dispatch(&constants, UVec3::new(workgroups, 1, 1));
            commands.barrier(&[ink.to(Usage::Storage), picture.to(Usage::Storage)]);
            frame.for_each_pixel_with(commands, &self.paint_ink, &bindings, &constants);
        });
    }
}

/// A buffer cannot be empty, so an empty list gets one item that nothing reads.
fn upload<T: Pod>(frames: &mut Frames, name: &str, items: &[T]) -> Result<Buffer> {
    let unread = [T::zeroed()];
    frames.filled_buffer(name, bytemuck::cast_slice(if items.is_empty() { &unread } else { items }))
}
