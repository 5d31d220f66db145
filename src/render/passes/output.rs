//! Takes the finished picture to a window, to a host's images or to the CPU.

use std::rc::Rc;

use anyhow::Result;
use ash::vk;

use crate::constants::{DEPTH_BINDING, PICTURE_BINDING};
use crate::render::blocks::HostConstants;
use crate::render::frame::Frame;
use crate::render::variant::Variant;
use crate::render::{Distances, Readback, Shaders};
use crate::vulkan::{
    Commands, Compiler, Geometry, Gpu, GraphicsPipeline, HostFormats, HostImages, Image, Raster, Resource, Usage,
    WindowImage,
};

pub const NAME: &str = "output";

/// A screen shows the codes of these as sRGB. Other formats take linear light.
const FORMATS_OF_CODES: [vk::Format; 5] = [
    vk::Format::R8G8B8A8_UNORM,
    vk::Format::B8G8R8A8_UNORM,
    vk::Format::A8B8G8R8_UNORM_PACK32,
    vk::Format::A2B10G10R10_UNORM_PACK32,
    vk::Format::A2R10G10B10_UNORM_PACK32,
];

pub enum Destination<'a> {
    /// The frame is drawn whole and left on the GPU.
    Nowhere,
    Window(&'a WindowImage<'a>),
    Readback(&'a mut Readback),
    /// A depth of 1 lies `near_m` from the eye.
    Host {
        output: &'a HostOutput,
        images: &'a HostImages,
        near_m: f64,
    },
}

impl Destination<'_> {
    pub fn wants_truth(&self) -> bool {
        matches!(self, Self::Readback(readback) if readback.truth.is_some())
    }
}

/// The images that a frame has made.
pub struct Finished<'a> {
    pub picture: &'a Image,
    /// The radiance, or a debug view's picture.
    pub shaded: &'a Image,
    pub truth: Option<&'a Image>,
    pub terrain_depth: &'a Image,
    /// With the meshes.
    pub solid_depth: &'a Image,
    /// With water and the base too.
    pub depth: &'a Image,
}

pub struct HostOutput {
    pipeline: GraphicsPipeline<HostConstants>,
    takes_linear: bool,
}

impl HostOutput {
    pub fn new(gpu: &Rc<Gpu>, shaders: &Shaders, variant: &Variant, formats: HostFormats) -> Result<Self> {
        let shaders = ["forward/sky.vert", "output/host.frag"].map(|name| shaders.get(name, variant));
        let raster = Raster {
            color: Some(formats.color),
            depth_test: Some(vk::CompareOp::ALWAYS),
            other_depth_format: Some(formats.depth),
            ..Raster::default()
        };
        let mut compiler = Compiler::new(gpu);
        let pipeline = compiler.graphics(NAME, &shaders, raster)?;
        compiler.finish()?;
        Ok(Self { pipeline, takes_linear: !FORMATS_OF_CODES.contains(&formats.color) })
    }
}

pub fn record(commands: &mut Commands, frame: &Frame, finished: Finished, destination: Destination) {
    let picture = finished.picture;
    match destination {
        Destination::Nowhere => {}
        Destination::Window(window) => commands.pass(NAME, |commands| {
            commands.barrier(&[picture.to(Usage::CopySource)]);
            commands.copy_to_window(picture, window);
        }),
        Destination::Readback(readback) => commands.pass(NAME, |commands| {
            let depth =
                if readback.distances == Distances::OfAll { finished.solid_depth } else { finished.terrain_depth };
            let color = if readback.holds_radiance { finished.shaded } else { picture };
            let color_copy = Some((color, &readback.color));
            let depth_copy = readback.depth.as_ref().map(|target| (depth, target));
            let truth_copy = finished.truth.zip(readback.truth.as_ref());
            for (image, target) in [color_copy, depth_copy, truth_copy].into_iter().flatten() {
                commands.barrier(&[image.to(Usage::CopySource)]);
                commands.read_image(image, target);
            }
            readback.drawn_with = Some((frame.plan.view.lens, frame.band));
        }),
        Destination::Host { output, images, near_m } => commands.pass(NAME, |commands| {
            commands.barrier(&[picture.to(Usage::ShaderRead), finished.depth.to(Usage::ShaderRead)]);
            let own = [
                (DEPTH_BINDING, Resource::Sampled(finished.depth, &frame.samplers.nearest)),
                (PICTURE_BINDING, Resource::Sampled(picture, &frame.samplers.nearest)),
            ];
            let constants = HostConstants::new(near_m, output.takes_linear);
            commands.render_for_host(images, |canvas| {
                canvas.bind(&output.pipeline, &[frame.shared, &own], Geometry::Counted).draw(&constants, 0..3);
            });
        }),
    }
}
