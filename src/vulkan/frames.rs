//! Frames in flight: a command buffer each, recycled as one timeline semaphore passes them.

use std::collections::VecDeque;
use std::rc::Rc;

use anyhow::Result;
use ash::vk;

use super::timing::Queries;
use super::{Acquired, Commands, Gpu, GpuFrame, Owned};

/// A frame that takes longer is taken for a hang. A software driver can need seconds.
pub(super) const TIMEOUT_NS: u64 = 300_000_000_000;
/// Results that nobody collects are dropped past this many.
const KEPT_RESULTS: usize = 32;

struct Slot {
    pool: Owned<vk::CommandPool>,
    commands: vk::CommandBuffer,
    queries: Rc<Queries>,
    /// The timeline value and the number of the frame that is in flight here.
    in_flight: Option<(u64, Option<u64>)>,
}

pub struct Frames {
    gpu: Rc<Gpu>,
    slots: Vec<Slot>,
    timeline: Owned<vk::Semaphore>,
    submitted: u64,
    /// The timings of finished frames, oldest first.
    pub finished: VecDeque<GpuFrame>,
}

impl Frames {
    pub fn new(gpu: &Rc<Gpu>, count: usize) -> Result<Self> {
        let slot = |index: usize| {
            let name = format!("frame {index}");
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(gpu.adapter.queue_family);
            // SAFETY: the family is the queue's own.
            let pool =
                gpu.own(unsafe { gpu.raw.create_command_pool(&info, None) }?, ash::Device::destroy_command_pool, &name);
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool.raw).command_buffer_count(1);
            // SAFETY: the pool is new; destroying it frees the buffer.
            let commands = unsafe { gpu.raw.allocate_command_buffers(&info) }?[0];
            gpu.name(commands, &name);
            Ok(Slot { pool, commands, queries: Rc::new(Queries::new(gpu, &name)?), in_flight: None })
        };
        Ok(Self {
            gpu: gpu.clone(),
            slots: (0..count).map(slot).collect::<Result<_>>()?,
            timeline: gpu.semaphore(vk::SemaphoreType::TIMELINE, "frames finished")?,
            submitted: 0,
            finished: VecDeque::with_capacity(KEPT_RESULTS),
        })
    }

    /// Waits until the next slot is free, and returns it. What belongs to that slot may then be rewritten.
    pub fn wait_for_slot(&mut self) -> Result<usize> {
        let index = self.submitted as usize % self.slots.len();
        self.retire(index)?;
        Ok(index)
    }

    pub fn wait_for_all(&mut self) -> Result<()> {
        (0..self.slots.len()).try_for_each(|age| self.retire((self.submitted as usize + age) % self.slots.len()))
    }

    fn retire(&mut self, index: usize) -> Result<()> {
        let Some((value, frame)) = self.slots[index].in_flight else { return Ok(()) };
        let (semaphores, values) = ([self.timeline.raw], [value]);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        // SAFETY: a submission signals this value.
        let waited = unsafe { self.gpu.raw.wait_semaphores(&info, TIMEOUT_NS) };
        // On its way out, an error frees buffers that the frame may still use.
        waited.inspect_err(|_| self.gpu.wait_idle())?;
        self.slots[index].in_flight = None;
        if let Some(frame) = frame {
            if self.finished.len() == KEPT_RESULTS {
                self.finished.pop_front();
            }
            self.finished.push_back(self.slots[index].queries.read(frame)?);
        }
        Ok(())
    }

    pub fn begin(&mut self, count_statistics: bool) -> Result<Commands> {
        let index = self.wait_for_slot()?;
        let slot = &self.slots[index];
        let info = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the slot's last frame has finished.
        unsafe {
            self.gpu.raw.reset_command_pool(slot.pool.raw, vk::CommandPoolResetFlags::empty())?;
            self.gpu.raw.begin_command_buffer(slot.commands, &info)?;
        }
        slot.queries.begin(slot.commands, count_statistics);
        Ok(Commands { gpu: self.gpu.clone(), raw: slot.commands, queries: slot.queries.clone() })
    }

    /// The timings come back under the number `frame`; without one they are dropped.
    pub fn submit(&mut self, commands: Commands, frame: Option<u64>, window: Option<&Acquired>) -> Result<()> {
        commands.queries.end(commands.raw);
        let semaphore = |raw, stage| vk::SemaphoreSubmitInfo::default().semaphore(raw).stage_mask(stage);
        let finished = semaphore(self.timeline.raw, vk::PipelineStageFlags2::ALL_COMMANDS).value(self.submitted + 1);
        let wait = window.map(|image| semaphore(image.available, vk::PipelineStageFlags2::ALL_TRANSFER));
        let signals =
            [finished, window.map_or(finished, |image| semaphore(image.drawn, vk::PipelineStageFlags2::ALL_COMMANDS))];
        let buffers = [vk::CommandBufferSubmitInfo::default().command_buffer(commands.raw)];
        let info = vk::SubmitInfo2::default()
            .wait_semaphore_infos(wait.as_slice())
            .command_buffer_infos(&buffers)
            .signal_semaphore_infos(&signals[..=usize::from(window.is_some())]);
        // SAFETY: `commands` is consumed, so it is ended and submitted once.
        unsafe {
            self.gpu.raw.end_command_buffer(commands.raw)?;
            self.gpu.raw.queue_submit2(self.gpu.queue, &[info], vk::Fence::null())?;
        }
        let index = self.submitted as usize % self.slots.len();
        self.submitted += 1;
        self.slots[index].in_flight = Some((self.submitted, frame));
        Ok(())
    }
}

impl Drop for Frames {
    fn drop(&mut self) {
        self.gpu.wait_idle();
    }
}
