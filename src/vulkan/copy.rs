//! Copies to and from the CPU, each checked against the sizes of both ends.

use std::ops::Range;

use ash::vk::{self, AccessFlags2 as Access, ImageLayout as Layout, PipelineStageFlags2 as Stage};
use glam::UVec2;

use super::usage::{Scope, image_barrier, memory_barrier};
use super::{Buffer, Commands, HostBuffer, Image, Usage, WindowImage, extent, format_bytes};

impl Commands {
    /// Fills `target` with the bytes from `offset_bytes` on.
    pub fn copy_to_buffer(&mut self, source: &HostBuffer, offset_bytes: usize, target: &Buffer) {
        check_holds(source, offset_bytes, target.size_bytes());
        let region = vk::BufferCopy::default().src_offset(offset_bytes as u64).size(target.size_bytes() as u64);
        let source = self.use_host_buffer(source);
        let target = self.use_buffer(target, Usage::CopyTarget);
        // SAFETY: the region lies inside both buffers, which differ as their types do.
        unsafe { self.gpu.raw.cmd_copy_buffer(self.raw, source, target, &[region]) }
    }

    /// Fills a buffer with zeros. Its size must be a multiple of 4.
    pub fn zero_buffer(&mut self, target: &Buffer) {
        let target = self.use_buffer(target, Usage::CopyTarget);
        // SAFETY: the buffer is tracked, and the fill ends with it.
        unsafe { self.gpu.raw.cmd_fill_buffer(self.raw, target, 0, vk::WHOLE_SIZE, 0) }
    }

    /// Fills one layer of `target`, mip level after mip level, with the bytes from `offset_bytes` on.
    pub fn copy_to_layer(&mut self, source: &HostBuffer, mut offset_bytes: usize, target: &Image, layer: u32) {
        check_holds(source, offset_bytes, target.description.layer_bytes());
        assert!(offset_bytes.is_multiple_of(format_bytes(target.description.format)), "the copy starts inside a texel");
        let source = self.use_host_buffer(source);
        for mip in 0..target.description.mip_count() {
            let region = whole_mip(target, layer, mip).buffer_offset(offset_bytes as u64);
            let layout = self.use_image(target, Usage::CopyTarget);
            // SAFETY: the layer exists, the buffer holds all of it, and by tracking the layout is the image's.
            unsafe { self.gpu.raw.cmd_copy_buffer_to_image(self.raw, source, target.handle.raw, layout, &[region]) };
            offset_bytes += target.description.mip_bytes(mip);
        }
    }

    /// Fills some whole rows of one layer of `target` with the bytes from `offset_bytes` on.
    pub fn copy_to_rows(
        &mut self,
        source: &HostBuffer,
        offset_bytes: usize,
        target: &Image,
        layer: u32,
        rows: Range<u32>,
    ) {
        let size = target.size().with_y(rows.len() as u32);
        let texel_bytes = format_bytes(target.description.format);
        check_holds(source, offset_bytes, size.element_product() as usize * texel_bytes);
        assert!(offset_bytes.is_multiple_of(texel_bytes), "the copy starts inside a texel");
        assert!(!rows.is_empty() && rows.end <= target.size().y, "the image has no such rows");
        let region = whole_mip(target, layer, 0)
            .buffer_offset(offset_bytes as u64)
            .image_offset(vk::Offset3D { x: 0, y: rows.start as i32, z: 0 })
            .image_extent(extent(size).into());
        let source = self.use_host_buffer(source);
        let layout = self.use_image(target, Usage::CopyTarget);
        // SAFETY: the rows exist, the buffer holds all of them, and by tracking the layout is the image's.
        unsafe { self.gpu.raw.cmd_copy_buffer_to_image(self.raw, source, target.handle.raw, layout, &[region]) };
    }

    /// Copies every layer of `source` into an array like it that has as many or more.
    pub fn copy_layers(&mut self, source: &Image, target: &Image) {
        let [from, to] = [source, target].map(|image| image.description);
        assert!(from.format == to.format && from.size == to.size && from.layer_count() <= to.layer_count());
        let whole = whole_mip(source, 0, 0);
        let source_layout = self.use_image(source, Usage::CopySource);
        let target_layout = self.use_image(target, Usage::CopyTarget);
        let [source, target] = [source, target].map(|image| image.handle.raw);
        // Given one region of many layers, NVIDIA's driver 580 may fill some of them from the layer before.
        for index in 0..from.layer_count() {
            let layer = whole.image_subresource.base_array_layer(index);
            let region =
                vk::ImageCopy::default().src_subresource(layer).dst_subresource(layer).extent(whole.image_extent);
            // SAFETY: both have that layer, of one size and format. Their usages differ, so they are two images.
            unsafe { self.gpu.raw.cmd_copy_image(self.raw, source, source_layout, target, target_layout, &[region]) };
        }
    }

    /// Copies the first layer to where the CPU can read it once the frame has finished.
    pub fn read_image(&mut self, source: &Image, target: &HostBuffer) {
        check_holds(target, 0, source.description.layer_bytes());
        let region = whole_mip(source, 0, 0);
        let layout = self.use_image(source, Usage::CopySource);
        let target = self.use_host_buffer(target);
        // SAFETY: the buffer holds the whole layer, and by tracking the layout is the image's.
        unsafe { self.gpu.raw.cmd_copy_image_to_buffer(self.raw, source.handle.raw, layout, target, &[region]) };
        self.show_to_host();
    }

    pub(super) fn show_to_host(&self) {
        let host = Scope { stages: Stage::HOST, access: Access::HOST_READ, layout: Layout::UNDEFINED };
        self.raw_barrier(&[memory_barrier(Usage::CopyTarget.scope(), host)], &[]);
    }

    /// Stretches an 8-bit colour image over the window's, and leaves that ready to present.
    pub fn copy_to_window(&mut self, source: &Image, target: &WindowImage) {
        assert_eq!(source.description.format, vk::Format::R8G8B8A8_UNORM);
        assert!(self.window.is_none(), "a frame fills one window");
        self.window = Some(target.claim(self));

        // The frame waits for the image at the transfer stage, so both barriers hang on that stage.
        let outside = |layout| Scope { stages: Stage::ALL_TRANSFER, access: Access::NONE, layout };
        let copying = Usage::CopyTarget.scope();
        let color = vk::ImageAspectFlags::COLOR;
        let layer = whole_mip(source, 0, 0).image_subresource;
        let region = vk::ImageBlit {
            src_subresource: layer,
            src_offsets: corners(source.size()),
            dst_subresource: layer,
            dst_offsets: corners(target.size()),
        };
        let source_layout = self.use_image(source, Usage::CopySource);
        self.raw_barrier(&[], &[image_barrier(target.raw(), color, outside(Layout::UNDEFINED), copying)]);
        // SAFETY: each side of the region is its whole image. Every GPU can blit from this format, and the swapchain
        // has checked that it can be blitted to.
        unsafe {
            self.gpu.raw.cmd_blit_image(
                self.raw,
                source.handle.raw,
                source_layout,
                target.raw(),
                copying.layout,
                &[region],
                vk::Filter::NEAREST,
            )
        };
        self.raw_barrier(&[], &[image_barrier(target.raw(), color, copying, outside(Layout::PRESENT_SRC_KHR))]);
    }
}

pub(super) fn check_holds(buffer: &HostBuffer, offset_bytes: usize, size_bytes: usize) {
    assert!(offset_bytes.saturating_add(size_bytes) <= buffer.size_bytes(), "the copy runs past its buffer");
}

fn whole_mip(image: &Image, layer: u32, mip: u32) -> vk::BufferImageCopy {
    assert!(layer < image.description.layer_count(), "the image has no layer {layer}");
    let subresource = vk::ImageSubresourceLayers::default()
        .aspect_mask(image.description.aspect())
        .mip_level(mip)
        .base_array_layer(layer)
        .layer_count(1);
    vk::BufferImageCopy::default().image_subresource(subresource).image_extent(image.description.mip_extent(mip))
}

fn corners(size: UVec2) -> [vk::Offset3D; 2] {
    [vk::Offset3D::default(), vk::Offset3D { x: size.x as i32, y: size.y as i32, z: 1 }]
}
