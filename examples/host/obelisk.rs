//! The host's own mesh: a magenta spire, half of which lies under the ground.

use anyhow::Result;
use ash::vk;
use glam::Mat4;
use tharsis::Target;

use crate::gpu::Gpu;
use crate::swapchain::DEPTH_FORMAT;

const VERTICES: u32 = 12;

const VERTEX_SHADER: &str = "#version 450
layout(push_constant) uniform Constants { mat4 toClip; };
layout(location = 0) flat out float brightness;

void main() {
    const vec2 FOOT[4] = {vec2(-0.3, -0.3), vec2(0.3, -0.3), vec2(0.3, 0.3), vec2(-0.3, 0.3)};
    int side = gl_VertexIndex / 3;
    int corner = gl_VertexIndex % 3;
    gl_Position = toClip * (corner == 2 ? vec4(0.0, 0.0, 1.0, 1.0) : vec4(FOOT[(side + corner) % 4], -1.0, 1.0));
    brightness = 1.0 - 0.15 * float(side);
}";

const FRAGMENT_SHADER: &str = "#version 450
layout(location = 0) flat in float brightness;
layout(location = 0) out vec4 color;

void main() {
    color = vec4(brightness, 0.0, brightness, 1.0);
}";

pub struct Obelisk {
    device: ash::Device,
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
}

impl Obelisk {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let device = gpu.device.clone();
        let modules = [
            (vk::ShaderStageFlags::VERTEX, module_of(&device, VERTEX_SHADER, shaderc::ShaderKind::Vertex)?),
            (vk::ShaderStageFlags::FRAGMENT, module_of(&device, FRAGMENT_SHADER, shaderc::ShaderKind::Fragment)?),
        ];
        let stages = modules.map(|(stage, module)| {
            vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main")
        });
        let no_vertices = vk::PipelineVertexInputStateCreateInfo::default();
        let triangles =
            vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let samples =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
        // The ground's depth is reversed: nearer is greater.
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(true)
            .depth_write_enable(true)
            .depth_compare_op(vk::CompareOp::GREATER);
        let opaque = [vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&opaque);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let mut formats = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(std::slice::from_ref(&gpu.color_format))
            .depth_attachment_format(DEPTH_FORMAT);
        let constants =
            [vk::PushConstantRange::default().stage_flags(vk::ShaderStageFlags::VERTEX).size(size_of::<Mat4>() as u32)];
        // SAFETY: these calls only make objects on a live device, and a pipeline does not need its modules afterwards.
        unsafe {
            let layout = device.create_pipeline_layout(
                &vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&constants),
                None,
            )?;
            let info = vk::GraphicsPipelineCreateInfo::default()
                .stages(&stages)
                .vertex_input_state(&no_vertices)
                .input_assembly_state(&triangles)
                .viewport_state(&viewport)
                .rasterization_state(&raster)
                .multisample_state(&samples)
                .depth_stencil_state(&depth)
                .color_blend_state(&blend)
                .dynamic_state(&dynamic)
                .layout(layout)
                .push_next(&mut formats);
            let pipelines = device
                .create_graphics_pipelines(vk::PipelineCache::null(), &[info], None)
                .map_err(|(_, error)| error)?;
            modules.into_iter().for_each(|(_, module)| device.destroy_shader_module(module, None));
            Ok(Self { device, layout, pipeline: pipelines[0] })
        }
    }

    /// Over what the images hold.
    pub fn draw(&self, commands: vk::CommandBuffer, target: Target, [width, height]: [u32; 2], to_clip: Mat4) {
        let kept = |view, layout| {
            vk::RenderingAttachmentInfo::default()
                .image_view(view)
                .image_layout(layout)
                .load_op(vk::AttachmentLoadOp::LOAD)
        };
        let color = [kept(target.color, vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL)];
        let depth = kept(target.depth, vk::ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL);
        let area = vk::Extent2D { width, height }.into();
        let info = vk::RenderingInfo::default()
            .render_area(area)
            .layer_count(1)
            .color_attachments(&color)
            .depth_attachment(&depth);
        let viewport = vk::Viewport::default().width(width as f32).height(height as f32).max_depth(1.0);
        // SAFETY: the buffer is recording, and the images have these layouts and this size.
        unsafe {
            self.device.cmd_begin_rendering(commands, &info);
            self.device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, self.pipeline);
            self.device.cmd_set_viewport(commands, 0, &[viewport]);
            self.device.cmd_set_scissor(commands, 0, &[area]);
            self.device.cmd_push_constants(
                commands,
                self.layout,
                vk::ShaderStageFlags::VERTEX,
                0,
                bytemuck::bytes_of(&to_clip),
            );
            self.device.cmd_draw(commands, VERTICES, 1, 0, 0);
            self.device.cmd_end_rendering(commands);
        }
    }
}

fn module_of(device: &ash::Device, source: &str, kind: shaderc::ShaderKind) -> Result<vk::ShaderModule> {
    let spirv = shaderc::Compiler::new()?.compile_into_spirv(source, kind, "obelisk", "main", None)?;
    // SAFETY: shaderc's output is valid SPIR-V.
    Ok(unsafe { device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(spirv.as_binary()), None) }?)
}

impl Drop for Obelisk {
    fn drop(&mut self) {
        // SAFETY: the device is idle.
        unsafe {
            self.device.destroy_pipeline(self.pipeline, None);
            self.device.destroy_pipeline_layout(self.layout, None);
        }
    }
}
