//! How far the GPU has got, and the objects that wait for it to get further.
//!
//! Every submission signals the next value of one timeline semaphore. That value is the *serial* of its frame.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use anyhow::Result;
use ash::vk;

use super::Gpu;
use crate::support::zones::zone;

/// A frame that takes longer is taken for a hang. A software driver can need many seconds.
const HANG_NS: u64 = 300_000_000_000;

/// An object that has been dropped, and the last frame that could have used it.
struct Retired {
    serial: u64,
    destroy: Box<dyn FnOnce(&Gpu)>,
}

pub(super) struct Timeline {
    pub semaphore: vk::Semaphore,
    pub submitted: Cell<u64>,
    /// As far as the CPU knows.
    pub finished: Cell<u64>,
    /// Whether frame `submitted + 1` has been begun. One that is never submitted leaves this set for good, because
    /// the usages that it tracked did not happen.
    pub is_recording: Cell<bool>,
    /// Why a wait failed. Later ones then fail at once.
    failure: Cell<Option<vk::Result>>,
    /// Oldest first.
    retired: RefCell<VecDeque<Retired>>,
}

impl Timeline {
    pub fn new(device: &ash::Device) -> Result<Self> {
        let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        Ok(Self {
            // SAFETY: the device was made with timeline semaphores.
            semaphore: unsafe { device.create_semaphore(&info, None) }?,
            submitted: Cell::new(0),
            finished: Cell::new(0),
            is_recording: Cell::new(false),
            failure: Cell::new(None),
            retired: RefCell::default(),
        })
    }

    /// The serial of the frame that is being recorded, or else of the last one submitted.
    pub fn newest(&self) -> u64 {
        self.submitted.get() + u64::from(self.is_recording.get())
    }

    pub fn has_finished(&self, serial: u64) -> bool {
        serial <= self.finished.get()
    }
}

impl Gpu {
    /// Waits, for a bounded time, until a submitted frame has finished.
    pub(super) fn wait_for(self: &Rc<Self>, serial: u64) -> Result<()> {
        let timeline = &self.timeline;
        assert!(serial <= timeline.submitted.get(), "a frame that was not submitted never finishes");
        if let Some(failure) = timeline.failure.get() {
            return Err(failure.into());
        }
        if timeline.has_finished(serial) {
            return Ok(());
        }
        zone!("wait");
        let semaphores = [timeline.semaphore];
        let values = [serial];
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        // SAFETY: the semaphore is a timeline of this device.
        if let Err(failure) = unsafe { self.raw.wait_semaphores(&info, HANG_NS) } {
            self.give_up(failure);
            return Err(failure.into());
        }
        timeline.finished.set(serial);
        self.destroy_retired(serial);
        Ok(())
    }

    /// Whether the GPU has let go of all that was submitted, presentation included. If not, it hangs.
    pub(super) fn drain(self: &Rc<Self>) -> bool {
        let submitted = self.timeline.submitted.get();
        self.wait_for(submitted).ok();
        if !self.timeline.has_finished(submitted) {
            return false;
        }
        // SAFETY: there is one thread. With every frame finished, only presentation is left to wait for.
        unsafe { self.raw.queue_wait_idle(self.queue) }.ok();
        true
    }

    fn give_up(self: &Rc<Self>, failure: vk::Result) {
        self.timeline.failure.set(Some(failure));
        if failure == vk::Result::ERROR_DEVICE_LOST {
            // SAFETY: there is one thread. On a lost device this returns in finite time, and then nothing is in use.
            unsafe { self.raw.device_wait_idle() }.ok();
            self.timeline.finished.set(self.timeline.submitted.get());
        } else {
            // The work may go on for ever, so nothing that it uses may be destroyed, nor the device itself.
            std::mem::forget(self.clone());
        }
    }

    /// Calls `destroy` once every frame that has been begun so far has finished.
    pub(super) fn retire(&self, destroy: impl FnOnce(&Self) + 'static) {
        let retired = Retired { serial: self.timeline.newest(), destroy: Box::new(destroy) };
        self.timeline.retired.borrow_mut().push_back(retired);
        self.destroy_retired(self.timeline.finished.get());
    }

    pub(super) fn destroy_retired(&self, finished: u64) {
        let mut retired = self.timeline.retired.borrow_mut();
        while let Some(object) = retired.pop_front_if(|object| object.serial <= finished) {
            (object.destroy)(self);
        }
    }

    #[cfg(test)]
    pub(super) fn retired_count(&self) -> usize {
        self.timeline.retired.borrow().len()
    }
}
