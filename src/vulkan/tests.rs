//! What safe code might try, on a real driver under the validation layer.

use std::rc::Rc;

use ash::vk;
use glam::UVec2;

use super::*;

const USAGES: &[Usage] = &[Usage::CopyTarget, Usage::CopySource, Usage::ShaderRead];
const SQUARE: ImageDescription = ImageDescription::plain(vk::Format::R8G8B8A8_UNORM, UVec2::splat(256), USAGES);

impl Commands {
    /// Copies the whole buffer to where the CPU can read it once the frame has finished.
    pub fn read_buffer(&mut self, source: &Buffer, target: &HostBuffer) {
        copy::check_holds(target, 0, source.size_bytes());
        let region = vk::BufferCopy::default().size(source.size_bytes() as u64);
        let source = self.use_buffer(source, Usage::CopySource);
        let target = self.use_host_buffer(target);
        // SAFETY: the region lies inside both buffers, which differ as their types do.
        unsafe { self.gpu.raw.cmd_copy_buffer(self.raw, source, target, &[region]) };
        self.show_to_host();
    }
}

fn open() -> (Rc<Gpu>, Frames) {
    let instance = Instance::new(true, None).unwrap();
    let gpu = Gpu::new(Adapter::list(&instance, None).unwrap().remove(0)).unwrap();
    let frames = Frames::new(&gpu, 2).unwrap();
    (gpu, frames)
}

fn host_buffer(gpu: &Rc<Gpu>, size_bytes: usize, value: u8) -> HostBuffer {
    let mut buffer = HostBuffer::for_copies(gpu, "test", size_bytes).unwrap();
    buffer.bytes().unwrap().fill(value);
    buffer
}

/// Records a copy from `source` through an image into the buffer that it returns. The image is dropped at once.
fn record_round_trip(commands: &mut Commands, source: &HostBuffer) -> HostBuffer {
    let gpu = commands.gpu.clone();
    let image = Image::new(&gpu, "test", SQUARE).unwrap();
    let target = host_buffer(&gpu, SQUARE.layer_bytes(), 0);
    commands.barrier(&[image.discarded_to(Usage::CopyTarget)]);
    commands.copy_to_layer(source, 0, &image, 0);
    commands.barrier(&[image.to(Usage::CopySource)]);
    commands.read_image(&image, &target);
    target
}

#[test]
fn what_is_dropped_in_use_lives_until_its_frame_has_finished() {
    let (gpu, mut frames) = open();
    let mut commands = frames.begin(false).unwrap();
    let mut target = record_round_trip(&mut commands, &host_buffer(&gpu, SQUARE.layer_bytes(), 7));
    frames.submit(commands, None).unwrap();
    // The source and its memory, and the image with its view and its memory.
    assert_eq!(gpu.retired.borrow().len(), 5);
    assert!(target.bytes().unwrap().iter().all(|&byte| byte == 7));
    assert_eq!(gpu.retired.borrow().len(), 0);
    Instance::check_validation().unwrap();
}

#[test]
fn writing_a_busy_buffer_waits_for_its_frame() {
    let (gpu, mut frames) = open();
    let mut source = host_buffer(&gpu, SQUARE.layer_bytes(), 7);
    let mut commands = frames.begin(false).unwrap();
    let mut target = record_round_trip(&mut commands, &source);
    frames.submit(commands, None).unwrap();
    assert!(!gpu.timeline.has_finished(1));
    source.bytes().unwrap().fill(9);
    assert!(gpu.timeline.has_finished(1));
    assert!(target.bytes().unwrap().iter().all(|&byte| byte == 7));
}

#[test]
#[should_panic(expected = "the copy runs past its buffer")]
fn a_copy_cannot_run_past_its_buffer() {
    let (gpu, mut frames) = open();
    record_round_trip(&mut frames.begin(false).unwrap(), &host_buffer(&gpu, SQUARE.layer_bytes() - 4, 0));
}

#[test]
#[should_panic(expected = "no layer 1")]
fn a_copy_cannot_reach_a_layer_that_is_not_there() {
    let (gpu, mut frames) = open();
    let image = Image::new(&gpu, "test", SQUARE).unwrap();
    frames.begin(false).unwrap().copy_to_layer(&host_buffer(&gpu, SQUARE.layer_bytes(), 0), 0, &image, 1);
}

#[test]
#[should_panic(expected = "a barrier is missing")]
fn an_image_cannot_be_used_without_its_barrier() {
    let (gpu, mut frames) = open();
    let image = Image::new(&gpu, "test", SQUARE).unwrap();
    frames.begin(false).unwrap().read_image(&image, &host_buffer(&gpu, SQUARE.layer_bytes(), 0));
}

#[test]
#[should_panic(expected = "an index lies past the vertices")]
fn a_mesh_cannot_index_past_its_vertices() {
    let (gpu, _) = open();
    Mesh::new(&gpu, "test").unwrap().fill(&[0.0f32; 3], &[0, 1, 3]).unwrap();
}

#[test]
fn an_image_that_the_gpu_cannot_make_is_refused_by_name() {
    let (gpu, _) = open();
    let refusal = |description| Image::new(&gpu, "target", description).err().unwrap().to_string();
    assert!(refusal(ImageDescription { size: UVec2::new(1 << 20, 1), ..SQUARE }).contains("smaller size"));
    assert!(refusal(ImageDescription { layers: Some(1 << 20), ..SQUARE }).contains("layers"));
    assert!(refusal(ImageDescription { usages: &[Usage::DepthTarget], ..SQUARE }).contains("DepthTarget"));
}

#[test]
fn memory_is_counted_by_purpose_and_adds_up() {
    const MB: usize = 1 << 20;
    let (gpu, _) = open();
    let sizes = [("staging 0", 2 * MB), ("staging 1", 2 * MB), ("table", 3 * MB), ("camera 0", 256), ("look", 256)];
    let _buffers = sizes.map(|(name, size_bytes)| Buffer::new(&gpu, name, size_bytes).unwrap());
    drop(Buffer::new(&gpu, "freed", MB).unwrap());
    let unused_bytes = gpu.allocated_bytes() as usize - 7 * MB - 512;
    let expected = [("staging", 4 * MB), ("table", 3 * MB), ("other", 512), ("unused", unused_bytes)];
    assert_eq!(gpu.memory_by_purpose(), expected.map(|(name, bytes)| (name.to_owned(), bytes as u64)));
}

#[test]
fn no_frame_follows_one_that_was_never_submitted() {
    let (_, mut frames) = open();
    drop(frames.begin(false).unwrap());
    assert!(frames.begin(false).is_err());
}

#[test]
fn equal_pipelines_are_shared_for_as_long_as_someone_asks_for_it() {
    let (gpu, _) = open();
    let compile = |constant: u32| {
        // SAFETY: this is shaderc's output, and it is never run.
        let shader = unsafe { Shader::new("test", crate::render::built_in("tests/parity.comp").spirv, &[constant]) };
        let mut compiler = Compiler::new(&gpu);
        let pipeline = compiler.compute::<()>(shader).unwrap();
        compiler.finish().unwrap();
        pipeline.common
    };
    let shared = SharedPipelines::of(&gpu);
    let first = compile(0);
    assert!(Rc::ptr_eq(&first, &compile(0)));
    assert!(!Rc::ptr_eq(&first, &compile(1)));
    drop(shared);
    assert!(!Rc::ptr_eq(&first, &compile(0)));
    Instance::check_validation().unwrap();
}
