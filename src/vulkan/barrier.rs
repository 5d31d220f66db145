//! Barriers are written as an old and a new usage; this table gives their stages, access and layout.

use ash::vk::{self, AccessFlags2 as Access, ImageLayout as Layout, PipelineStageFlags2 as Stage};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Usage {
    /// The contents do not matter, and no frame in flight uses it.
    Nothing,
    /// A swapchain image, whose semaphore is waited for at the transfer stage.
    Acquired,
    CopySource,
    CopyTarget,
    /// Read by any shader, or as indices.
    ShaderRead,
    /// Read and written by compute shaders.
    Storage,
    ColorTarget,
    DepthTarget,
    Present,
    HostRead,
}

impl Usage {
    pub(super) fn scope(self) -> (Stage, Access, Layout) {
        match self {
            Self::Nothing => (Stage::NONE, Access::NONE, Layout::UNDEFINED),
            Self::Acquired => (Stage::ALL_TRANSFER, Access::NONE, Layout::UNDEFINED),
            Self::CopySource => (Stage::ALL_TRANSFER, Access::TRANSFER_READ, Layout::TRANSFER_SRC_OPTIMAL),
            Self::CopyTarget => (Stage::ALL_TRANSFER, Access::TRANSFER_WRITE, Layout::TRANSFER_DST_OPTIMAL),
            Self::ShaderRead => (
                Stage::VERTEX_INPUT | Stage::VERTEX_SHADER | Stage::FRAGMENT_SHADER | Stage::COMPUTE_SHADER,
                Access::INDEX_READ | Access::SHADER_READ,
                Layout::SHADER_READ_ONLY_OPTIMAL,
            ),
            Self::Storage => (Stage::COMPUTE_SHADER, Access::SHADER_READ | Access::SHADER_WRITE, Layout::GENERAL),
            Self::ColorTarget => (
                Stage::COLOR_ATTACHMENT_OUTPUT,
                Access::COLOR_ATTACHMENT_READ | Access::COLOR_ATTACHMENT_WRITE,
                Layout::COLOR_ATTACHMENT_OPTIMAL,
            ),
            Self::DepthTarget => (
                Stage::EARLY_FRAGMENT_TESTS | Stage::LATE_FRAGMENT_TESTS,
                Access::DEPTH_STENCIL_ATTACHMENT_READ | Access::DEPTH_STENCIL_ATTACHMENT_WRITE,
                Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
            ),
            Self::Present => (Stage::ALL_TRANSFER, Access::NONE, Layout::PRESENT_SRC_KHR),
            Self::HostRead => (Stage::HOST, Access::HOST_READ, Layout::GENERAL),
        }
    }
}

pub(super) fn image_barrier(
    image: vk::Image,
    aspect: vk::ImageAspectFlags,
    from: Usage,
    to: Usage,
) -> vk::ImageMemoryBarrier2<'static> {
    let ((src_stage_mask, src_access_mask, old_layout), (dst_stage_mask, dst_access_mask, new_layout)) =
        (from.scope(), to.scope());
    let barrier = vk::ImageMemoryBarrier2 {
        src_stage_mask,
        src_access_mask,
        old_layout,
        dst_stage_mask,
        dst_access_mask,
        new_layout,
        ..Default::default()
    };
    barrier.image(image).subresource_range(super::resources::all_layers(aspect))
}

pub(super) fn memory_barrier(from: Usage, to: Usage) -> vk::MemoryBarrier2<'static> {
    let ((src_stage_mask, src_access_mask, _), (dst_stage_mask, dst_access_mask, _)) = (from.scope(), to.scope());
    vk::MemoryBarrier2 { src_stage_mask, src_access_mask, dst_stage_mask, dst_access_mask, ..Default::default() }
}
