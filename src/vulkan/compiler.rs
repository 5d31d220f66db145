//! Compiles pipelines side by side. With a cold driver cache, they are most of the wait for the first frame.

use std::marker::PhantomData;
use std::rc::Rc;

use anyhow::Result;
use ash::prelude::VkResult;
use ash::vk::{self, ShaderStageFlags as Stage};
use rayon::prelude::*;

use super::pipeline::Pipeline;
use super::shader::shared_bytes;
use super::shared_pipelines::{PipelineKey, SharedPipelines};
use super::{ComputePipeline, Gpu, GraphicsPipeline, Owned, Raster, Shader, format_bytes};
use crate::support::refuse;

/// Hands out pipelines at once, which can be used after [`Compiler::finish`].
pub struct Compiler {
    gpu: Rc<Gpu>,
    shared: Rc<SharedPipelines>,
    pipelines: Vec<(PipelineKey, Rc<Pipeline>)>,
    jobs: Vec<Job>,
    modules: Vec<Owned<vk::ShaderModule>>,
}

/// One pipeline, as plain data that can go to another thread.
struct Job {
    layout: vk::PipelineLayout,
    stages: Vec<JobStage>,
    /// `None` for a compute pipeline.
    raster: Option<Raster>,
}

struct JobStage {
    kind: Stage,
    module: vk::ShaderModule,
    constants: Vec<u32>,
    constant_places: Vec<vk::SpecializationMapEntry>,
}

impl Compiler {
    pub fn new(gpu: &Rc<Gpu>) -> Self {
        Self {
            gpu: gpu.clone(),
            shared: SharedPipelines::of(gpu),
            pipelines: Vec::new(),
            jobs: Vec::new(),
            modules: Vec::new(),
        }
    }

    pub fn compute<Push>(&mut self, shader: Shader) -> Result<ComputePipeline<Push>> {
        let name = shader.name.clone();
        let bytes = shared_bytes(&shader.words);
        let most_bytes = self.gpu.adapter.limits.max_compute_shared_memory_size;
        if bytes > most_bytes.into() {
            refuse!(
                "the shader {name} has {bytes} bytes of shared memory; this GPU allows {most_bytes}, so make its shared \
                 arrays smaller"
            );
        }
        let common = self.add::<Push>(&name, &[shader], None)?;
        Ok(ComputePipeline { common, push: PhantomData })
    }

    /// `shaders` are a vertex shader and then, unless only depth is drawn, a fragment shader.
    pub fn graphics<Push>(&mut self, name: &str, shaders: &[Shader], raster: Raster) -> Result<GraphicsPipeline<Push>> {
        assert_eq!(shaders.len(), 1 + usize::from(raster.color.is_some()));
        let common = self.add::<Push>(name, shaders, Some(raster))?;
        Ok(GraphicsPipeline { common, raster, push: PhantomData })
    }

    pub fn finish(self) -> Result<()> {
        let device: &ash::Device = &self.gpu.raw;
        let outcomes: Vec<_> = self.jobs.par_iter().with_max_len(1).map(|job| job.compile(device)).collect();
        // Every pipeline gets its owner before a failure is passed on.
        let mut failure = Ok(());
        for ((key, pipeline), outcome) in self.pipelines.into_iter().zip(outcomes) {
            match outcome {
                Ok(raw) => {
                    pipeline.compiled.get_or_init(|| self.gpu.own(raw, ash::Device::destroy_pipeline, &pipeline.name));
                    self.shared.pipelines.borrow_mut().insert(key, pipeline);
                }
                Err(error) => failure = Err(error),
            }
        }
        Ok(failure?)
    }

    fn add<Push>(&mut self, name: &str, shaders: &[Shader], raster: Option<Raster>) -> Result<Rc<Pipeline>> {
        let key =
            PipelineKey { name: name.to_owned(), shaders: shaders.to_vec(), raster, push_bytes: size_of::<Push>() };
        if let Some(pipeline) = self.shared.pipelines.borrow().get(&key) {
            return Ok(pipeline.clone());
        }
        let kinds =
            if raster.is_some() { &[Stage::VERTEX, Stage::FRAGMENT][..shaders.len()] } else { &[Stage::COMPUTE] };
        let all_kinds = kinds.iter().fold(Stage::empty(), |all, &kind| all | kind);
        let pipeline = Rc::new(Pipeline::new(&self.gpu, name, shaders, all_kinds, size_of::<Push>())?);
        let mut stages = Vec::new();
        for (shader, &kind) in shaders.iter().zip(kinds) {
            let info = vk::ShaderModuleCreateInfo::default().code(&shader.words);
            // SAFETY: by the contract of `Shader::new`, the words are valid SPIR-V.
            let module = unsafe { self.gpu.raw.create_shader_module(&info, None) }?;
            self.modules.push(self.gpu.own(module, ash::Device::destroy_shader_module, &shader.name));
            let place = |id| vk::SpecializationMapEntry { constant_id: id, offset: id * 4, size: 4 };
            let constant_places = (0..shader.constants.len() as u32).map(place).collect();
            stages.push(JobStage { kind, module, constants: shader.constants.clone(), constant_places });
        }
        self.jobs.push(Job { layout: pipeline.layout.raw, stages, raster });
        self.pipelines.push((key, pipeline.clone()));
        Ok(pipeline)
    }
}

impl Job {
    fn compile(&self, device: &ash::Device) -> VkResult<vk::Pipeline> {
        let mut constants = Vec::new();
        for stage in &self.stages {
            let info = vk::SpecializationInfo::default().map_entries(&stage.constant_places);
            constants.push(info.data(bytemuck::cast_slice(&stage.constants)));
        }
        let mut stages = Vec::new();
        for (stage, constants) in self.stages.iter().zip(&constants) {
            let info = vk::PipelineShaderStageCreateInfo::default().stage(stage.kind).module(stage.module);
            stages.push(info.name(c"main").specialization_info(constants));
        }
        let made = match self.raster {
            Some(raster) => self.compile_graphics(device, &stages, raster),
            None => {
                let info = vk::ComputePipelineCreateInfo::default()
                    .flags(vk::PipelineCreateFlags::DISPATCH_BASE)
                    .stage(stages[0])
                    .layout(self.layout);
                // SAFETY: the compiler holds the module and the layout, which was made from that shader. With no
                // pipeline cache, calls on several threads share nothing.
                unsafe { device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) }
            }
        };
        made.map(|pipelines| pipelines[0]).map_err(|(_, error)| error)
    }

    fn compile_graphics(
        &self,
        device: &ash::Device,
        stages: &[vk::PipelineShaderStageCreateInfo],
        raster: Raster,
    ) -> Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)> {
        let mut attributes = Vec::new();
        let mut offset = 0;
        for (location, &format) in (0..).zip(raster.attributes) {
            attributes.push(vk::VertexInputAttributeDescription { location, binding: 0, format, offset });
            offset += format_bytes(format) as u32;
        }
        let vertex_buffer = (offset > 0).then(|| vk::VertexInputBindingDescription::default().stride(offset));
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(vertex_buffer.as_slice())
            .vertex_attribute_descriptions(&attributes);
        let assembly =
            vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let cull = if raster.culls_back_faces { vk::CullModeFlags::BACK } else { vk::CullModeFlags::NONE };
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default()
            .front_face(vk::FrontFace::COUNTER_CLOCKWISE)
            .cull_mode(cull)
            .line_width(1.0);
        let multisample =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(raster.depth_test.is_some())
            .depth_write_enable(raster.depth_test.is_some_and(|test| test != vk::CompareOp::EQUAL))
            .depth_compare_op(raster.depth_test.unwrap_or_default());
        let attachment = raster.color.map(|_| {
            vk::PipelineColorBlendAttachmentState::default()
                .blend_enable(raster.blends)
                .src_color_blend_factor(vk::BlendFactor::ONE)
                .dst_color_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA)
                .src_alpha_blend_factor(vk::BlendFactor::ONE)
                .dst_alpha_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA)
                .color_write_mask(vk::ColorComponentFlags::RGBA)
        });
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(attachment.as_slice());
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let mut formats = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(raster.color.as_slice())
            .depth_attachment_format(raster.depth_format().unwrap_or(vk::Format::UNDEFINED));
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(self.layout)
            .push_next(&mut formats);
        // SAFETY: the compiler holds the modules and the layout, which was made from those shaders. With no pipeline
        // cache, calls on several threads share nothing.
        unsafe { device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) }
    }
}
