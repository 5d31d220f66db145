//! A command buffer that is being recorded.
//!
//! Every call here is sound for the same reasons: only `Frames` makes a `Commands`, with its buffer in the
//! recording state; and by retirement, whatever a command names outlives the frame.

use std::ffi::CStr;
use std::rc::Rc;

use ash::vk;
use glam::UVec2;

use super::barrier::{image_barrier, memory_barrier};
use super::timing::Queries;
use super::{Buffer, Gpu, Image, Layout, Pass, Pipeline, Usage};

pub struct Commands {
    pub(super) gpu: Rc<Gpu>,
    pub(super) raw: vk::CommandBuffer,
    pub(super) queries: Rc<Queries>,
}

/// An attachment, and whether it starts as it is, cleared to zero, or undefined.
pub type Attachment<'a> = Option<(&'a Image, vk::AttachmentLoadOp)>;

impl Commands {
    /// One name serves as the label in captures and as the timing in reports.
    pub fn pass(&self, pass: Pass, record: impl FnOnce()) {
        self.label(pass.label(), record);
        self.queries.end_pass(self.raw, pass);
    }

    pub fn label(&self, name: &CStr, record: impl FnOnce()) {
        let Some(debug_utils) = &self.gpu.debug_utils else { return record() };
        // SAFETY: see the module.
        unsafe {
            debug_utils.cmd_begin_debug_utils_label(self.raw, &vk::DebugUtilsLabelEXT::default().label_name(name))
        };
        record();
        // SAFETY: it closes the label just opened.
        unsafe { debug_utils.cmd_end_debug_utils_label(self.raw) };
    }

    pub fn transition<const N: usize>(&self, changes: [(&Image, Usage, Usage); N]) {
        let barriers = changes.map(|(image, from, to)| image_barrier(image.raw(), image.aspect, from, to));
        self.barrier(&vk::DependencyInfo::default().image_memory_barriers(&barriers));
    }

    pub fn buffer_barrier(&self, from: Usage, to: Usage) {
        self.barrier(&vk::DependencyInfo::default().memory_barriers(&[memory_barrier(from, to)]));
    }

    fn barrier(&self, dependency: &vk::DependencyInfo) {
        // SAFETY: see the module.
        unsafe { self.gpu.raw.cmd_pipeline_barrier2(self.raw, dependency) }
    }

    pub fn copy_to_buffer(&self, source: &Buffer, offset: usize, target: &Buffer) {
        assert!(offset + target.size <= source.size);
        let region = vk::BufferCopy { src_offset: offset as u64, dst_offset: 0, size: target.size as u64 };
        // SAFETY: see the module; the range was just checked.
        unsafe { self.gpu.raw.cmd_copy_buffer(self.raw, source.raw(), target.raw(), &[region]) }
    }

    /// `source` holds a whole layer from `offset` on.
    pub fn copy_to_layer(&self, source: &Buffer, offset: usize, target: &Image, layer: u32) {
        let (region, layout) = (whole_layer(target, layer).buffer_offset(offset as u64), Usage::CopyTarget.scope().2);
        // SAFETY: see the module.
        unsafe { self.gpu.raw.cmd_copy_buffer_to_image(self.raw, source.raw(), target.raw(), layout, &[region]) }
    }

    /// The image has four bytes a pixel.
    pub fn copy_from_image(&self, source: &Image, target: &Buffer) {
        assert!(source.size.element_product() as usize * 4 <= target.size);
        let layout = Usage::CopySource.scope().2;
        // SAFETY: see the module; the size was just checked.
        unsafe {
            self.gpu.raw.cmd_copy_image_to_buffer(
                self.raw,
                source.raw(),
                layout,
                target.raw(),
                &[whole_layer(source, 0)],
            )
        }
    }

    /// Fills a swapchain image, and leaves it ready to present.
    pub fn blit_to_window(&self, source: &Image, target: &super::Acquired) {
        let change = |from, to| {
            self.barrier(&vk::DependencyInfo::default().image_memory_barriers(&[image_barrier(
                target.image,
                source.aspect,
                from,
                to,
            )]));
        };
        let corners =
            |size: UVec2| [vk::Offset3D::default(), vk::Offset3D { x: size.x as i32, y: size.y as i32, z: 1 }];
        let layer = whole_layer(source, 0).image_subresource;
        let region = vk::ImageBlit {
            src_subresource: layer,
            src_offsets: corners(source.size),
            dst_subresource: layer,
            dst_offsets: corners(target.size),
        };
        let (from, to) = (Usage::CopySource.scope().2, Usage::CopyTarget.scope().2);
        change(Usage::Acquired, Usage::CopyTarget);
        // SAFETY: see the module.
        unsafe {
            self.gpu.raw.cmd_blit_image(self.raw, source.raw(), from, target.image, to, &[region], vk::Filter::NEAREST)
        };
        change(Usage::CopyTarget, Usage::Present);
    }

    /// Draws into the whole of the attachments, with depths from 0 to `max_depth`.
    pub fn render(&self, color: Attachment, depth: Attachment, max_depth: f32, record: impl FnOnce()) {
        let info_of = |attachment: Attachment, usage: Usage| {
            attachment.map(|(image, load)| {
                vk::RenderingAttachmentInfo::default()
                    .image_view(image.view())
                    .image_layout(usage.scope().2)
                    .load_op(load)
            })
        };
        let size = color.or(depth).expect("there is an attachment").0.size;
        let (color, depth) = (info_of(color, Usage::ColorTarget), info_of(depth, Usage::DepthTarget));
        let area = vk::Extent2D { width: size.x, height: size.y };
        let mut info =
            vk::RenderingInfo::default().render_area(area.into()).layer_count(1).color_attachments(color.as_slice());
        if let Some(depth) = &depth {
            info = info.depth_attachment(depth);
        }
        let viewport = vk::Viewport::default().width(size.x as f32).height(size.y as f32).max_depth(max_depth);
        // SAFETY: see the module.
        unsafe {
            self.gpu.raw.cmd_begin_rendering(self.raw, &info);
            self.gpu.raw.cmd_set_viewport(self.raw, 0, &[viewport]);
        }
        self.scissor(UVec2::ZERO, size);
        record();
        // SAFETY: it ends the rendering just begun.
        unsafe { self.gpu.raw.cmd_end_rendering(self.raw) };
    }

    pub fn scissor(&self, corner: UVec2, size: UVec2) {
        let area = vk::Rect2D {
            offset: vk::Offset2D { x: corner.x as i32, y: corner.y as i32 },
            extent: vk::Extent2D { width: size.x, height: size.y },
        };
        // SAFETY: see the module.
        unsafe { self.gpu.raw.cmd_set_scissor(self.raw, 0, &[area]) }
    }

    pub fn bind(&self, pipeline: &Pipeline, layout: &Layout, set: usize) {
        // SAFETY: see the module; every pipeline is made with the one layout.
        unsafe {
            self.gpu.raw.cmd_bind_pipeline(self.raw, pipeline.bind_point, pipeline.handle.raw);
            self.gpu.raw.cmd_bind_descriptor_sets(
                self.raw,
                pipeline.bind_point,
                layout.pipeline_layout.raw,
                0,
                &layout.sets[set..=set],
                &[],
            );
        }
    }

    pub fn bind_indices(&self, indices: &Buffer, kind: vk::IndexType) {
        // SAFETY: see the module.
        unsafe { self.gpu.raw.cmd_bind_index_buffer(self.raw, indices.raw(), 0, kind) }
    }

    pub fn bind_vertices(&self, vertices: &Buffer) {
        // SAFETY: see the module.
        unsafe { self.gpu.raw.cmd_bind_vertex_buffers(self.raw, 0, &[vertices.raw()], &[0]) }
    }

    pub fn push(&self, layout: &Layout, constants: &impl bytemuck::Pod) {
        // SAFETY: see the module; the layout was made for this block.
        unsafe {
            self.gpu.raw.cmd_push_constants(
                self.raw,
                layout.pipeline_layout.raw,
                Layout::PUSH_STAGES,
                0,
                bytemuck::bytes_of(constants),
            )
        }
    }

    pub fn draw_indexed(&self, indices: std::ops::Range<u32>) {
        // SAFETY: see the module; callers pass ranges of the index buffer that they bound.
        unsafe { self.gpu.raw.cmd_draw_indexed(self.raw, indices.end - indices.start, 1, indices.start, 0, 0) }
    }

    pub fn draw_triangle(&self) {
        // SAFETY: see the module.
        unsafe { self.gpu.raw.cmd_draw(self.raw, 3, 1, 0, 0) }
    }

    pub fn dispatch(&self, workgroups: UVec2) {
        // SAFETY: see the module.
        unsafe { self.gpu.raw.cmd_dispatch(self.raw, workgroups.x, workgroups.y, 1) }
    }
}

fn whole_layer(image: &Image, layer: u32) -> vk::BufferImageCopy {
    vk::BufferImageCopy::default()
        .image_subresource(
            vk::ImageSubresourceLayers::default().aspect_mask(image.aspect).base_array_layer(layer).layer_count(1),
        )
        .image_extent(vk::Extent3D { width: image.size.x, height: image.size.y, depth: 1 })
}
