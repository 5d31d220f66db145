//! Runs graphics pipelines. Each step borrows the one before, so a draw cannot lack its attachments or its pipeline.

use std::ops::Range;

use ash::vk;
use bytemuck::Pod;
use glam::UVec2;

use super::{Binding, Buffer, Commands, GraphicsPipeline, Image, Mesh, Usage, extent};

/// The size of one command that [`Drawer::draw_indirect`] reads.
pub const DRAW_COMMAND_BYTES: usize = size_of::<vk::DrawIndexedIndirectCommand>();

/// What an attachment holds when drawing starts.
#[derive(Clone, Copy)]
pub enum Start {
    AsItIs,
    Zero,
    /// Every pixel will be drawn.
    Anything,
}

/// The images to draw into: at least one, and of one size.
#[derive(Clone, Copy)]
pub struct Attachments<'a> {
    pub color: Option<(&'a Image, Start)>,
    pub depth: Option<(&'a Image, Start)>,
    /// The depth of the near plane, at most 1.
    pub max_depth: f32,
}

#[derive(Clone, Copy)]
pub(super) struct Attachment {
    pub info: vk::RenderingAttachmentInfo<'static>,
    pub format: vk::Format,
}

/// Commands between the start and the end of rendering.
pub struct Canvas<'a> {
    commands: &'a Commands,
    color_format: Option<vk::Format>,
    depth_format: Option<vk::Format>,
    size: UVec2,
}

impl Commands {
    pub fn render(&mut self, attachments: Attachments, record: impl FnOnce(&mut Canvas)) {
        let Attachments { color, depth, max_depth } = attachments;
        let (first, _) = color.or(depth).expect("there is an attachment");
        let size = first.size();
        assert!(depth.is_none_or(|(image, _)| image.size() == size), "the attachments differ in size");
        assert!((0.0..=1.0).contains(&max_depth));

        let color = color.map(|(image, start)| self.attachment(image, start, Usage::ColorTarget));
        let depth = depth.map(|(image, start)| self.attachment(image, start, Usage::DepthTarget));
        self.render_into(color, depth, size, max_depth, record);
    }

    pub(super) fn render_into(
        &self,
        color: Option<Attachment>,
        depth: Option<Attachment>,
        size: UVec2,
        max_depth: f32,
        record: impl FnOnce(&mut Canvas),
    ) {
        let [color_format, depth_format] = [color, depth].map(|attachment| attachment.map(|own| own.format));
        let [color, depth] = [color, depth].map(|attachment| attachment.map(|own| own.info));
        let mut info = vk::RenderingInfo::default().render_area(extent(size).into()).layer_count(1);
        info = info.color_attachments(color.as_slice());
        if let Some(depth) = &depth {
            info = info.depth_attachment(depth);
        }
        let viewport = vk::Viewport::default().width(size.x as f32).height(size.y as f32).max_depth(max_depth);
        // SAFETY: the area is that of the attachments, which are tracked and checked, or which a host vouches for.
        unsafe {
            self.gpu.raw.cmd_begin_rendering(self.raw, &info);
            self.gpu.raw.cmd_set_viewport(self.raw, 0, &[viewport]);
        }
        record(&mut Canvas { commands: self, color_format, depth_format, size });
        // SAFETY: it ends the rendering just begun.
        unsafe { self.gpu.raw.cmd_end_rendering(self.raw) };
    }

    fn attachment(&self, image: &Image, start: Start, usage: Usage) -> Attachment {
        let load = match start {
            Start::AsItIs => vk::AttachmentLoadOp::LOAD,
            Start::Zero => vk::AttachmentLoadOp::CLEAR,
            Start::Anything => vk::AttachmentLoadOp::DONT_CARE,
        };
        let layout = self.use_image(image, usage);
        let info = vk::RenderingAttachmentInfo::default().image_view(image.view.raw).image_layout(layout).load_op(load);
        Attachment { info, format: image.description.format }
    }
}

/// Where a pipeline's vertices come from.
#[derive(Clone, Copy)]
pub enum Geometry<'a> {
    /// The shader makes them from their numbers.
    Counted,
    /// The shader makes them from these 16-bit indices.
    Indices(&'a Buffer),
    Mesh(&'a Mesh),
}

/// A graphics pipeline with its bindings and its geometry.
pub struct Drawer<'a, Push> {
    commands: &'a Commands,
    pipeline: &'a GraphicsPipeline<Push>,
    size: UVec2,
    /// `None` for geometry that has no indices.
    index_count: Option<usize>,
}

impl Canvas<'_> {
    /// The lists must offer every binding that the shaders declare. Any others are passed over.
    pub fn bind<'a, Push: Pod>(
        &'a mut self,
        pipeline: &'a GraphicsPipeline<Push>,
        offered: &[&[Binding]],
        geometry: Geometry,
    ) -> Drawer<'a, Push> {
        let raster = &pipeline.raster;
        assert_eq!(raster.color, self.color_format);
        assert_eq!(raster.depth_format(), self.depth_format);
        self.commands.bind(&pipeline.common, vk::PipelineBindPoint::GRAPHICS, offered);
        let index_count = self.bind_geometry(geometry, raster.vertex_bytes());
        let mut drawer = Drawer { commands: self.commands, pipeline, size: self.size, index_count };
        drawer.scissor(UVec2::ZERO, self.size);
        drawer
    }

    /// Returns how many indices there are.
    fn bind_geometry(&self, geometry: Geometry, vertex_bytes: usize) -> Option<usize> {
        let commands = self.commands;
        let device = &commands.gpu.raw;
        let offered_bytes = if let Geometry::Mesh(mesh) = geometry { mesh.vertex_bytes } else { 0 };
        assert_eq!(offered_bytes, vertex_bytes, "the pipeline reads other vertices");
        match geometry {
            Geometry::Counted => None,
            Geometry::Indices(buffer) => {
                let indices = commands.use_buffer(buffer, Usage::ShaderRead);
                // SAFETY: the buffer is tracked, and no vertex is fetched by these indices.
                unsafe { device.cmd_bind_index_buffer(commands.raw, indices, 0, vk::IndexType::UINT16) };
                Some(buffer.size_bytes() / size_of::<u16>())
            }
            Geometry::Mesh(mesh) => {
                let indices = commands.use_host_buffer(&mesh.indices);
                let vertices = commands.use_host_buffer(&mesh.vertices);
                // SAFETY: both buffers are tracked, and a mesh's indices lie among its vertices.
                unsafe {
                    device.cmd_bind_index_buffer(commands.raw, indices, 0, vk::IndexType::UINT32);
                    device.cmd_bind_vertex_buffers(commands.raw, 0, &[vertices], &[0]);
                }
                Some(mesh.index_count)
            }
        }
    }
}

impl<Push: Pod> Drawer<'_, Push> {
    /// Groups draws in a capture.
    pub fn label(&mut self, name: std::fmt::Arguments, record: impl FnOnce(&mut Self)) {
        self.commands.open_label(name);
        record(self);
        self.commands.close_label();
    }

    /// Confines later draws to the pixels from `low` up to `high`.
    pub fn scissor(&mut self, low: UVec2, high: UVec2) {
        let high = high.min(self.size);
        let low = low.min(high);
        let offset = vk::Offset2D { x: low.x as i32, y: low.y as i32 };
        let area = vk::Rect2D { offset, extent: extent(high - low) };
        // SAFETY: the area lies inside the attachments.
        unsafe { self.commands.gpu.raw.cmd_set_scissor(self.commands.raw, 0, &[area]) }
    }

    /// Draws a range of the indices, or of the vertices where there are no indices.
    pub fn draw(&mut self, constants: &Push, range: Range<u32>) {
        let commands = self.commands;
        let count = range.len() as u32;
        commands.push(&self.pipeline.common, constants);
        match self.index_count {
            Some(index_count) => {
                assert!(range.end as usize <= index_count, "the draw runs past its indices");
                // SAFETY: the pipeline and all that it reads are set, and the range lies inside the index buffer.
                unsafe { commands.gpu.raw.cmd_draw_indexed(commands.raw, count, 1, range.start, 0, 0) }
            }
            // SAFETY: the pipeline and all that it reads are set, and it reads no vertex buffer.
            None => unsafe { commands.gpu.raw.cmd_draw(commands.raw, count, 1, range.start, 0) },
        }
    }

    /// Draws the range of indices that a shader has written into command `number` of a `list`.
    ///
    /// # Safety
    /// That range must lie inside the index buffer, and the first instance must be 0.
    pub unsafe fn draw_indirect(&mut self, constants: &Push, list: &Buffer, number: usize) {
        assert!(self.index_count.is_some(), "the geometry has no indices");
        assert!((number + 1) * DRAW_COMMAND_BYTES <= list.size_bytes(), "the command lies past its list");
        let commands = self.commands;
        commands.push(&self.pipeline.common, constants);
        let list = commands.use_buffer(list, Usage::DrawCommands);
        let offset_bytes = (number * DRAW_COMMAND_BYTES) as u64;
        // SAFETY: the pipeline and all that it reads are set, the list is tracked, and the caller vouches for the command.
        unsafe { commands.gpu.raw.cmd_draw_indexed_indirect(commands.raw, list, offset_bytes, 1, 0) }
    }
}
