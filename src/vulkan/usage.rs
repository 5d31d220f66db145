//! What a buffer or an image is being used for, and the barrier from one usage to the next.

use std::cell::Cell;

use ash::vk::{self, AccessFlags2 as Access, ImageLayout as Layout, PipelineStageFlags2 as Stage};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Usage {
    /// It is new.
    Nothing,
    CopySource,
    CopyTarget,
    /// Read by any shader, or as indices.
    ShaderRead,
    /// Read as the parameters of indirect draws.
    DrawCommands,
    /// Read and written by compute shaders.
    Storage,
    ColorTarget,
    DepthTarget,
}

/// One side of a barrier.
#[derive(Clone, Copy)]
pub(super) struct Scope {
    pub stages: Stage,
    pub access: Access,
    pub layout: Layout,
}

impl Usage {
    pub(super) fn scope(self) -> Scope {
        let scope = |stages, access, layout| Scope { stages, access, layout };
        match self {
            Self::Nothing => scope(Stage::NONE, Access::NONE, Layout::UNDEFINED),
            Self::CopySource => scope(Stage::ALL_TRANSFER, Access::TRANSFER_READ, Layout::TRANSFER_SRC_OPTIMAL),
            Self::CopyTarget => scope(Stage::ALL_TRANSFER, Access::TRANSFER_WRITE, Layout::TRANSFER_DST_OPTIMAL),
            Self::ShaderRead => scope(
                Stage::VERTEX_INPUT | Stage::VERTEX_SHADER | Stage::FRAGMENT_SHADER | Stage::COMPUTE_SHADER,
                Access::INDEX_READ | Access::SHADER_READ,
                Layout::SHADER_READ_ONLY_OPTIMAL,
            ),
            Self::DrawCommands => scope(Stage::DRAW_INDIRECT, Access::INDIRECT_COMMAND_READ, Layout::UNDEFINED),
            Self::Storage => scope(Stage::COMPUTE_SHADER, Access::SHADER_READ | Access::SHADER_WRITE, Layout::GENERAL),
            Self::ColorTarget => scope(
                Stage::COLOR_ATTACHMENT_OUTPUT,
                Access::COLOR_ATTACHMENT_READ | Access::COLOR_ATTACHMENT_WRITE,
                Layout::COLOR_ATTACHMENT_OPTIMAL,
            ),
            Self::DepthTarget => scope(
                Stage::EARLY_FRAGMENT_TESTS | Stage::LATE_FRAGMENT_TESTS,
                Access::DEPTH_STENCIL_ATTACHMENT_READ | Access::DEPTH_STENCIL_ATTACHMENT_WRITE,
                Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
            ),
        }
    }

    /// The flag that an image must have been made with.
    pub(super) fn image_flag(self) -> vk::ImageUsageFlags {
        match self {
            Self::Nothing | Self::DrawCommands => vk::ImageUsageFlags::empty(),
            Self::CopySource => vk::ImageUsageFlags::TRANSFER_SRC,
            Self::CopyTarget => vk::ImageUsageFlags::TRANSFER_DST,
            Self::ShaderRead => vk::ImageUsageFlags::SAMPLED,
            Self::Storage => vk::ImageUsageFlags::STORAGE,
            Self::ColorTarget => vk::ImageUsageFlags::COLOR_ATTACHMENT,
            Self::DepthTarget => vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT,
        }
    }

    pub(super) fn only_reads(self) -> bool {
        matches!(self, Self::CopySource | Self::ShaderRead | Self::DrawCommands)
    }
}

/// What a buffer or an image remembers of its last use.
pub(super) struct Tracker {
    pub usage: Cell<Usage>,
    /// Of the last frame that named it in a command.
    pub serial: Cell<u64>,
}

impl Tracker {
    pub fn new() -> Self {
        Self { usage: Cell::new(Usage::Nothing), serial: Cell::new(0) }
    }
}

pub(super) fn image_barrier(
    image: vk::Image,
    aspect: vk::ImageAspectFlags,
    from: Scope,
    to: Scope,
) -> vk::ImageMemoryBarrier2<'static> {
    vk::ImageMemoryBarrier2::default()
        .image(image)
        .subresource_range(all_layers(aspect))
        .src_stage_mask(from.stages)
        .src_access_mask(from.access)
        .old_layout(from.layout)
        .dst_stage_mask(to.stages)
        .dst_access_mask(to.access)
        .new_layout(to.layout)
}

pub(super) fn memory_barrier(from: Scope, to: Scope) -> vk::MemoryBarrier2<'static> {
    vk::MemoryBarrier2::default()
        .src_stage_mask(from.stages)
        .src_access_mask(from.access)
        .dst_stage_mask(to.stages)
        .dst_access_mask(to.access)
}

pub(super) fn all_layers(aspect: vk::ImageAspectFlags) -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange::default()
        .aspect_mask(aspect)
        .level_count(vk::REMAINING_MIP_LEVELS)
        .layer_count(vk::REMAINING_ARRAY_LAYERS)
}
