//! Frames in flight. They take *turns* with a few command buffers, each of which is free again when the timeline passes.

use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Instant;

use anyhow::{Result, ensure};
use ash::vk::{self, PipelineStageFlags2 as Stage};

use super::clock::GpuClock;
use super::queries::Queries;
use super::{Buffer, ClockReading, Commands, Gpu, GpuFrame, HostBuffer, Image, ImageDescription, Owned, Usage};
use crate::support::zones::zone;

/// Timings that nobody collects are dropped past this many.
const KEPT_TIMINGS: usize = 32;
/// The clocks are read this many times, and the quickest reading counts.
const CLOCK_READINGS: usize = 8;

struct Turn {
    pool: Owned<vk::CommandPool>,
    commands: vk::CommandBuffer,
    queries: Rc<Queries>,
    /// Of the last frame that had this turn.
    serial: u64,
    /// The number to report that frame's timings under, until they have been read.
    timed_as: Option<u64>,
}

impl Turn {
    fn new(gpu: &Rc<Gpu>, name: &str) -> Result<Self> {
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(gpu.adapter.queue_family);
        // SAFETY: the family is the queue's own.
        let pool = unsafe { gpu.raw.create_command_pool(&info, None) }?;
        let pool = gpu.own(pool, ash::Device::destroy_command_pool, name);
        let level =
            if gpu.belongs_to_host() { vk::CommandBufferLevel::SECONDARY } else { vk::CommandBufferLevel::PRIMARY };
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool.raw).level(level).command_buffer_count(1);
        // SAFETY: the pool is new. Destroying it frees the buffer.
        let commands = unsafe { gpu.raw.allocate_command_buffers(&info) }?[0];
        gpu.name(commands, name);
        Ok(Self { pool, commands, queries: Rc::new(Queries::new(gpu, name)?), serial: 0, timed_as: None })
    }
}

pub struct Frames {
    gpu: Rc<Gpu>,
    turns: Vec<Turn>,
    next_turn: usize,
    timings: VecDeque<GpuFrame>,
    clock: GpuClock,
}

impl Frames {
    pub fn new(gpu: &Rc<Gpu>, count: usize) -> Result<Self> {
        let turns = (0..count).map(|turn| Turn::new(gpu, &format!("frame {turn}"))).collect::<Result<_>>()?;
        let clock = GpuClock::new(gpu.adapter.timestamp_bits, gpu.adapter.limits.timestamp_period);
        Ok(Self { gpu: gpu.clone(), turns, next_turn: 0, timings: VecDeque::with_capacity(KEPT_TIMINGS), clock })
    }

    pub fn gpu(&self) -> &Rc<Gpu> {
        &self.gpu
    }

    /// How many frames can be in flight.
    pub fn count(&self) -> usize {
        self.turns.len()
    }

    /// Waits until the next frame can begin, and returns its turn.
    pub fn wait_for_turn(&mut self) -> Result<usize> {
        self.finish(self.next_turn)?;
        Ok(self.next_turn)
    }

    pub fn wait_for_all(&mut self) -> Result<()> {
        for age in 0..self.count() {
            self.finish((self.next_turn + age) % self.count())?;
        }
        Ok(())
    }

    /// Of the frames that have been seen to finish since the last call, oldest first.
    pub fn take_timings(&mut self) -> impl Iterator<Item = GpuFrame> {
        self.timings.drain(..)
    }

    /// Waits for every frame. An empty frame's timestamp then lies between its submission and the end of the wait for it.
    pub fn read_clocks(&mut self) -> Result<Option<ClockReading>> {
        self.wait_for_all()?;
        let mut readings = Vec::new();
        for _ in 0..CLOCK_READINGS {
            let turn = self.next_turn;
            let commands = self.begin(false)?;
            let before = Instant::now();
            self.submit(commands, None)?;
            self.finish(turn)?;
            let within = before.elapsed() / 2;
            let timed = self.turns[turn].queries.read(0, &mut self.clock)?;
            readings.extend(timed.start_ms.map(|gpu_ms| ClockReading { cpu: before + within, gpu_ms, within }));
        }
        Ok(readings.into_iter().min_by_key(|reading| reading.within))
    }

    fn finish(&mut self, turn: usize) -> Result<()> {
        let turn = &mut self.turns[turn];
        self.gpu.wait_for(turn.serial)?;
        if let Some(frame) = turn.timed_as.take() {
            if self.timings.len() == KEPT_TIMINGS {
                self.timings.pop_front();
            }
            self.timings.push_back(turn.queries.read(frame, &mut self.clock)?);
        }
        Ok(())
    }

    /// The commands must be submitted, or the GPU is of no further use.
    pub fn begin(&mut self, counts_statistics: bool) -> Result<Commands> {
        if self.gpu.timeline.is_recording.get() {
            // A host gets all that is recorded between two of its frames as one buffer.
            ensure!(self.gpu.belongs_to_host(), "an earlier frame was begun and not submitted");
        } else {
            self.start_recording()?;
        }
        let turn = &self.turns[self.next_turn];
        turn.queries.begin(turn.commands, counts_statistics);
        Ok(Commands { gpu: self.gpu.clone(), raw: turn.commands, queries: turn.queries.clone(), window: None })
    }

    fn start_recording(&mut self) -> Result<()> {
        self.wait_for_turn()?;
        let turn = &self.turns[self.next_turn];
        let inherited = vk::CommandBufferInheritanceInfo::default();
        let info = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        let info = if self.gpu.belongs_to_host() { info.inheritance_info(&inherited) } else { info };
        // SAFETY: the last frame of this turn has finished, and no other is being recorded.
        unsafe {
            self.gpu.raw.reset_command_pool(turn.pool.raw, vk::CommandPoolResetFlags::empty())?;
            self.gpu.raw.begin_command_buffer(turn.commands, &info)?;
        }
        self.gpu.timeline.is_recording.set(true);
        Ok(())
    }

    /// Has a host's command buffer execute all that has been submitted since the last call. Returns that frame's serial.
    ///
    /// # Safety
    ///
    /// `host` is a primary command buffer that is recording, outside any rendering. The host submits it once, after
    /// those of earlier calls.
    pub unsafe fn hand_over(&mut self, host: vk::CommandBuffer) -> Result<u64> {
        assert!(self.gpu.belongs_to_host() && self.gpu.timeline.is_recording.get());
        let commands = self.turns[self.next_turn].commands;
        // Between submissions, validation layer 1.4 overlooks the barriers inside a secondary buffer. Without this one in
        // the host's own, it would report hazards to the host in every frame.
        let after_all = [vk::MemoryBarrier2::default()
            .src_stage_mask(Stage::ALL_COMMANDS)
            .src_access_mask(vk::AccessFlags2::MEMORY_WRITE)
            .dst_stage_mask(Stage::ALL_COMMANDS)
            .dst_access_mask(vk::AccessFlags2::MEMORY_READ | vk::AccessFlags2::MEMORY_WRITE)];
        // SAFETY: by the caller's promise, `host` is recording outside any rendering. Ours is a secondary buffer that is
        // recording, and by retirement all that it names outlives the frame.
        unsafe {
            self.gpu.raw.end_command_buffer(commands)?;
            self.gpu.raw.cmd_pipeline_barrier2(host, &vk::DependencyInfo::default().memory_barriers(&after_all));
            self.gpu.raw.cmd_execute_commands(host, &[commands]);
        }
        Ok(self.end_turn(None))
    }

    /// # Safety
    ///
    /// The GPU has finished the host's frame of this serial.
    pub unsafe fn note_finished(&mut self, serial: u64) {
        let timeline = &self.gpu.timeline;
        self.gpu.note_finished(serial.clamp(timeline.finished.get(), timeline.submitted.get()));
    }

    /// Returns the serial of the frame that has just left our hands.
    fn end_turn(&mut self, timed_as: Option<u64>) -> u64 {
        let timeline = &self.gpu.timeline;
        let serial = timeline.newest();
        timeline.submitted.set(serial);
        timeline.is_recording.set(false);
        let turn = &mut self.turns[self.next_turn];
        turn.serial = serial;
        turn.timed_as = timed_as;
        self.next_turn = (self.next_turn + 1) % self.count();
        serial
    }

    /// The timings come back under the number `timed_as`. Without one they are dropped.
    ///
    /// On a host's device, the commands wait for [`Frames::hand_over`].
    pub fn submit(&mut self, commands: Commands, timed_as: Option<u64>) -> Result<()> {
        zone!("submit");
        let turn = &mut self.turns[self.next_turn];
        assert_eq!(commands.raw, turn.commands, "the commands were begun elsewhere");
        // This passes on the failure of any wait while recording.
        self.gpu.wait_for(turn.serial)?;
        commands.queries.end(commands.raw);
        if self.gpu.belongs_to_host() {
            return Ok(());
        }

        let timeline = &self.gpu.timeline;
        let serial = timeline.newest();
        let semaphore = |raw, stage| vk::SemaphoreSubmitInfo::default().semaphore(raw).stage_mask(stage);
        let mut signals = [semaphore(timeline.semaphore, Stage::ALL_COMMANDS).value(serial); 2];
        let mut signal_count = 1;
        let mut wait = None;
        if let Some(window) = commands.window {
            wait = Some(semaphore(window.available, Stage::ALL_TRANSFER));
            signals[1] = semaphore(window.filled, Stage::ALL_COMMANDS);
            signal_count = 2;
        }
        let buffers = [vk::CommandBufferSubmitInfo::default().command_buffer(commands.raw)];
        let info = vk::SubmitInfo2::default()
            .wait_semaphore_infos(wait.as_slice())
            .command_buffer_infos(&buffers)
            .signal_semaphore_infos(&signals[..signal_count]);
        // SAFETY: `commands` is consumed, so it is ended and submitted once. By retirement, all that it names outlives it.
        unsafe {
            self.gpu.raw.end_command_buffer(commands.raw)?;
            self.gpu.raw.queue_submit2(self.gpu.queue, &[info], vk::Fence::null())?;
        }
        self.end_turn(timed_as);
        Ok(())
    }

    /// A buffer of these bytes for shaders to read. The copy takes a turn of its own.
    pub fn filled_buffer(&mut self, name: &str, bytes: &[u8]) -> Result<Buffer> {
        let buffer = Buffer::new(&self.gpu, name, bytes.len())?;
        let staging = self.staged(bytes)?;
        let mut commands = self.begin(false)?;
        commands.barrier(&[buffer.to(Usage::CopyTarget)]);
        commands.copy_to_buffer(&staging, 0, &buffer);
        commands.barrier(&[buffer.to(Usage::ShaderRead)]);
        self.submit(commands, None)?;
        Ok(buffer)
    }

    /// An image of these texels, layer after layer, for shaders to sample. The copy takes a turn of its own.
    pub fn filled_image(&mut self, name: &str, description: ImageDescription, texels: &[u8]) -> Result<Image> {
        let image = Image::new(&self.gpu, name, description)?;
        let staging = self.staged(texels)?;
        let mut commands = self.begin(false)?;
        commands.barrier(&[image.discarded_to(Usage::CopyTarget)]);
        for layer in 0..description.layer_count() {
            commands.copy_to_layer(&staging, layer as usize * description.layer_bytes(), &image, layer);
        }
        commands.barrier(&[image.to(Usage::ShaderRead)]);
        self.submit(commands, None)?;
        Ok(image)
    }

    fn staged(&self, bytes: &[u8]) -> Result<HostBuffer> {
        let mut staging = HostBuffer::for_copies(&self.gpu, "staging", bytes.len())?;
        staging.write(0, bytes)?;
        Ok(staging)
    }
}

impl Drop for Frames {
    fn drop(&mut self) {
        // If this fails, the GPU keeps itself and all that has been retired.
        self.gpu.wait_for(self.gpu.timeline.submitted.get()).ok();
    }
}
