//! A command buffer that is being recorded: its passes, labels and barriers.
//!
//! Only `Frames` makes a [`Commands`], so its buffer is always in the recording state. Copies are in `copy.rs`,
//! dispatches in `dispatch.rs` and draws in `draw.rs`.

use std::ffi::CStr;
use std::io::Write;
use std::rc::Rc;

use ash::vk;

use super::queries::Queries;
use super::{Buffer, Gpu, HostBuffer, Image, Scope, Tracker, Usage, image_barrier, memory_barrier};

/// The most images that one barrier changes.
const MOST_CHANGES: usize = 8;

pub struct Commands {
    pub(super) gpu: Rc<Gpu>,
    pub(super) raw: vk::CommandBuffer,
    pub(super) queries: Rc<Queries>,
    /// Set once the frame fills a window's image.
    pub(super) window: Option<WindowSemaphores>,
}

/// A buffer or an image, and what it is about to be used for.
#[derive(Clone, Copy)]
pub enum Change<'a> {
    Buffer(&'a Buffer, Usage),
    Image { image: &'a Image, usage: Usage, keeps_contents: bool },
}

impl Buffer {
    /// For [`Commands::barrier`].
    pub fn to(&self, usage: Usage) -> Change<'_> {
        Change::Buffer(self, usage)
    }
}

impl Image {
    /// For [`Commands::barrier`].
    pub fn to(&self, usage: Usage) -> Change<'_> {
        Change::Image { image: self, usage, keeps_contents: true }
    }

    /// As [`Image::to`], where every texel is about to be written.
    pub fn discarded_to(&self, usage: Usage) -> Change<'_> {
        Change::Image { image: self, usage, keeps_contents: false }
    }
}

impl Commands {
    /// One name serves as the label in captures and as the timing in reports.
    pub fn pass<T>(&mut self, name: &'static str, record: impl FnOnce(&mut Self) -> T) -> T {
        self.labelled_pass(name, name, record)
    }

    /// For a pass whose name is not known until the program runs.
    pub fn labelled_pass<T>(&mut self, timer: &'static str, label: &str, record: impl FnOnce(&mut Self) -> T) -> T {
        self.open_label(format_args!("{label}"));
        let outcome = record(self);
        self.close_label();
        self.queries.end_pass(self.raw, timer);
        outcome
    }

    /// Has what follows wait for the last use of each resource.
    pub fn barrier(&mut self, changes: &[Change]) {
        let mut images = [vk::ImageMemoryBarrier2::default(); MOST_CHANGES];
        let mut image_count = 0;
        let mut buffers = [vk::MemoryBarrier2::default(); MOST_CHANGES];
        let mut buffer_count = 0;
        for change in changes {
            match *change {
                Change::Buffer(buffer, usage) => {
                    let Some(from) = self.change(&buffer.handle.gpu, &buffer.tracker, usage) else { continue };
                    // A buffer has no layout, so with nothing to wait for it needs no barrier.
                    if !from.stages.is_empty() {
                        buffers[buffer_count] = memory_barrier(from, usage.scope());
                        buffer_count += 1;
                    }
                }
                Change::Image { image, usage, keeps_contents } => {
                    assert!(image.description.usages.contains(&usage), "the image was not made for {usage:?}");
                    let Some(mut from) = self.change(&image.handle.gpu, &image.tracker, usage) else { continue };
                    if !keeps_contents {
                        from.layout = vk::ImageLayout::UNDEFINED;
                    }
                    let aspect = image.description.aspect();
                    images[image_count] = image_barrier(image.handle.raw, aspect, from, usage.scope());
                    image_count += 1;
                }
            }
        }
        self.raw_barrier(&buffers[..buffer_count], &images[..image_count]);
    }

    /// Notes a new usage, and returns what it must wait for. `None` where reading merely goes on.
    fn change(&self, owner: &Rc<Gpu>, tracker: &Tracker, usage: Usage) -> Option<Scope> {
        assert!(usage != Usage::Nothing, "a resource cannot become new again");
        let last_usage = tracker.usage.replace(usage);
        let mut from = last_usage.scope();
        // With nothing to wait for, this frame can overlap those that are still in flight.
        if self.gpu.timeline.has_finished(tracker.serial.get()) {
            from.stages = vk::PipelineStageFlags2::NONE;
            from.access = vk::AccessFlags2::NONE;
        }
        self.note_use(owner, tracker, usage);
        let goes_on_reading = usage == last_usage && usage.only_reads();
        (!goes_on_reading).then_some(from)
    }

    pub(super) fn raw_barrier(&self, buffers: &[vk::MemoryBarrier2], images: &[vk::ImageMemoryBarrier2]) {
        if buffers.is_empty() && images.is_empty() {
            return;
        }
        let dependency = vk::DependencyInfo::default().memory_barriers(buffers).image_memory_barriers(images);
        // SAFETY: rendering borrows the `Commands`, so none is under way; by tracking, each old layout is the true one.
        unsafe { self.gpu.raw.cmd_pipeline_barrier2(self.raw, &dependency) }
    }

    /// Every command takes its images from here, so that they are tracked.
    pub(super) fn use_image(&self, image: &Image, usage: Usage) -> vk::ImageLayout {
        self.note_use(&image.handle.gpu, &image.tracker, usage);
        usage.scope().layout
    }

    /// Every command takes its buffers from here or from [`Commands::use_host_buffer`], so that they are tracked.
    pub(super) fn use_buffer(&self, buffer: &Buffer, usage: Usage) -> vk::Buffer {
        self.note_use(&buffer.handle.gpu, &buffer.tracker, usage);
        buffer.handle.raw
    }

    /// A host buffer belongs to one frame at a time, so an earlier frame that has it is waited for.
    pub(super) fn use_host_buffer(&self, buffer: &HostBuffer) -> vk::Buffer {
        let Buffer { handle, tracker, .. } = &buffer.0;
        self.check_owner(&handle.gpu);
        let serial = self.gpu.timeline.newest();
        // After a failed wait the buffer keeps its serial, so the CPU stays locked out. So does `Frames::submit`.
        if tracker.serial.get() == serial || self.gpu.wait_for(tracker.serial.get()).is_ok() {
            tracker.serial.set(serial);
        }
        handle.raw
    }

    fn note_use(&self, owner: &Rc<Gpu>, tracker: &Tracker, usage: Usage) {
        self.check_owner(owner);
        assert_eq!(tracker.usage.get(), usage, "a barrier is missing");
        tracker.serial.set(self.gpu.timeline.newest());
    }

    pub(super) fn check_owner(&self, owner: &Rc<Gpu>) {
        assert!(Rc::ptr_eq(owner, &self.gpu), "the object belongs to another GPU");
    }

    pub(super) fn open_label(&self, name: std::fmt::Arguments) {
        let Some(debug_utils) = &self.gpu.debug_utils else { return };
        // On the stack, because a frame allocates nothing. A long name is cut short of the last zero.
        let mut text = [0; 32];
        (&mut text[..31]).write_fmt(name).ok();
        let label = vk::DebugUtilsLabelEXT::default().label_name(CStr::from_bytes_until_nul(&text).unwrap_or_default());
        // SAFETY: the buffer is recording, and the driver copies the name.
        unsafe { debug_utils.cmd_begin_debug_utils_label(self.raw, &label) };
    }

    pub(super) fn close_label(&self) {
        let Some(debug_utils) = &self.gpu.debug_utils else { return };
        // SAFETY: each caller has just opened a label.
        unsafe { debug_utils.cmd_end_debug_utils_label(self.raw) };
    }
}

/// What a frame that fills a window's image waits for, and what it signals.
#[derive(Clone, Copy)]
pub(super) struct WindowSemaphores {
    pub available: vk::Semaphore,
    pub filled: vk::Semaphore,
}
