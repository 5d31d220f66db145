//! Graphics and compute pipelines.

use anyhow::Result;
use ash::vk;
use rayon::prelude::*;

use super::{Layout, Owned};

#[derive(Clone, Copy)]
pub struct Shader<'a> {
    pub name: &'a str,
    pub spirv: &'a [u8],
    /// Specialisation constants, by their `constant_id`.
    pub constants: &'a [u32],
}

/// The fixed-function state that differs between pipelines.
#[derive(Clone, Copy, Default)]
pub struct Raster<'a> {
    pub color: Option<vk::Format>,
    /// Premultiplied alpha.
    pub blend: bool,
    /// The test against a 32-bit float depth attachment, if there is one.
    pub depth: Option<vk::CompareOp>,
    pub cull_back: bool,
    /// Attributes of one interleaved vertex buffer, each with its size.
    pub attributes: &'a [(vk::Format, u32)],
}

pub struct Pipeline {
    pub(super) handle: Owned<vk::Pipeline>,
    pub(super) bind_point: vk::PipelineBindPoint,
}

impl Pipeline {
    /// Compiles them side by side: with a cold driver cache, these shaders are most of the wait for the first frame.
    pub fn compute(layout: &Layout, shaders: &[Shader]) -> Result<Vec<Self>> {
        let gpu = layout.gpu();
        let stages = shaders.iter().map(|&shader| Stage::new(layout, shader)).collect::<Result<Vec<_>>>()?;
        let constants: Vec<_> = stages.iter().map(Stage::constants).collect();
        let describe = |(stage, constants)| {
            vk::ComputePipelineCreateInfo::default()
                .stage(Stage::info(stage, vk::ShaderStageFlags::COMPUTE, constants))
                .layout(layout.pipeline_layout.raw)
        };
        let (infos, device): (Vec<_>, _) = (stages.iter().zip(&constants).map(describe).collect(), &gpu.raw);
        // SAFETY: the infos point only at locals, and with no pipeline cache the calls share nothing.
        let compile = |info| unsafe { device.create_compute_pipelines(vk::PipelineCache::null(), info, None) };
        let compiled: Vec<_> = infos.par_chunks(1).map(compile).collect();
        let own = |(raw, shader): (Result<Vec<_>, (_, vk::Result)>, &Shader)| {
            let handle = gpu.own(raw.map_err(|(_, error)| error)?[0], ash::Device::destroy_pipeline, shader.name);
            Ok(Self { handle, bind_point: vk::PipelineBindPoint::COMPUTE })
        };
        // Every pipeline gets its owner before the first failure is passed on.
        compiled.into_iter().zip(shaders).map(own).collect::<Vec<_>>().into_iter().collect()
    }

    pub fn graphics(
        layout: &Layout,
        name: &str,
        vertex: Shader,
        fragment: Option<Shader>,
        raster: Raster,
    ) -> Result<Self> {
        let gpu = layout.gpu();
        let stages = [vertex]
            .into_iter()
            .chain(fragment)
            .map(|shader| Stage::new(layout, shader))
            .collect::<Result<Vec<_>>>()?;
        let constants: Vec<_> = stages.iter().map(Stage::constants).collect();
        let kinds = [vk::ShaderStageFlags::VERTEX, vk::ShaderStageFlags::FRAGMENT];
        let stages: Vec<_> = stages
            .iter()
            .zip(kinds)
            .zip(&constants)
            .map(|((stage, kind), constants)| stage.info(kind, constants))
            .collect();

        let (mut attributes, mut stride) = (Vec::new(), 0);
        for (&(format, size), location) in raster.attributes.iter().zip(0..) {
            attributes.push(vk::VertexInputAttributeDescription { location, binding: 0, format, offset: stride });
            stride += size;
        }
        let binding = (stride > 0).then(|| vk::VertexInputBindingDescription::default().stride(stride));
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(binding.as_slice())
            .vertex_attribute_descriptions(&attributes);
        let assembly =
            vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let cull = if raster.cull_back { vk::CullModeFlags::BACK } else { vk::CullModeFlags::NONE };
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default().cull_mode(cull).line_width(1.0);
        let multisample =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(raster.depth.is_some())
            .depth_write_enable(raster.depth.is_some_and(|test| test != vk::CompareOp::EQUAL))
            .depth_compare_op(raster.depth.unwrap_or_default());
        let attachment = raster.color.map(|_| {
            vk::PipelineColorBlendAttachmentState::default()
                .blend_enable(raster.blend)
                .src_color_blend_factor(vk::BlendFactor::ONE)
                .dst_color_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA)
                .dst_alpha_blend_factor(vk::BlendFactor::ONE)
                .color_write_mask(vk::ColorComponentFlags::RGBA)
        });
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(attachment.as_slice());
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let mut formats = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(raster.color.as_slice())
            .depth_attachment_format(raster.depth.map_or(vk::Format::UNDEFINED, |_| vk::Format::D32_SFLOAT));
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(layout.pipeline_layout.raw)
            .push_next(&mut formats);
        // SAFETY: `info` points only at locals.
        let raw = unsafe { gpu.raw.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) }
            .map_err(|(_, error)| error)?[0];
        Ok(Self {
            handle: gpu.own(raw, ash::Device::destroy_pipeline, name),
            bind_point: vk::PipelineBindPoint::GRAPHICS,
        })
    }
}

struct Stage<'a> {
    module: Owned<vk::ShaderModule>,
    entries: Vec<vk::SpecializationMapEntry>,
    values: &'a [u32],
}

impl<'a> Stage<'a> {
    fn new(layout: &Layout, shader: Shader<'a>) -> Result<Self> {
        let gpu = layout.gpu();
        let words = ash::util::read_spv(&mut std::io::Cursor::new(shader.spirv))?;
        // SAFETY: the words are shaderc's output for Vulkan.
        let raw = unsafe { gpu.raw.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None) }?;
        let entries = (0..shader.constants.len() as u32)
            .map(|id| vk::SpecializationMapEntry { constant_id: id, offset: id * 4, size: 4 })
            .collect();
        Ok(Self {
            module: gpu.own(raw, ash::Device::destroy_shader_module, shader.name),
            entries,
            values: shader.constants,
        })
    }

    fn constants(&self) -> vk::SpecializationInfo<'_> {
        vk::SpecializationInfo::default().map_entries(&self.entries).data(bytemuck::cast_slice(self.values))
    }

    fn info(
        &self,
        kind: vk::ShaderStageFlags,
        constants: &'a vk::SpecializationInfo,
    ) -> vk::PipelineShaderStageCreateInfo<'a> {
        vk::PipelineShaderStageCreateInfo::default()
            .stage(kind)
            .module(self.module.raw)
            .name(c"main")
            .specialization_info(constants)
    }
}
