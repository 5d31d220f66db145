//! How far the GPU has got with the frames that were submitted.
//!
//! Every submission signals the next value of one timeline semaphore. That value is the *serial* of its frame.

use std::cell::Cell;

use anyhow::Result;
use ash::vk;

#[derive(Default)]
pub(super) struct Timeline {
    pub semaphore: vk::Semaphore,
    pub submitted: Cell<u64>,
    /// The last frame that the CPU has seen finish.
    pub finished: Cell<u64>,
    /// Whether frame `submitted + 1` has been begun. One that is never submitted leaves this set for good, because
    /// the usages that it tracked did not happen.
    pub is_recording: Cell<bool>,
    /// Why a wait failed. Later ones then fail at once.
    pub failure: Cell<Option<vk::Result>>,
}

impl Timeline {
    pub fn new(device: &ash::Device) -> Result<Self> {
        let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        // SAFETY: the device was made with timeline semaphores.
        let semaphore = unsafe { device.create_semaphore(&info, None) }?;
        Ok(Self { semaphore, ..Self::default() })
    }

    /// The serial of the frame that is being recorded, or else of the last one submitted.
    pub fn newest(&self) -> u64 {
        self.submitted.get() + u64::from(self.is_recording.get())
    }

    pub fn has_finished(&self, serial: u64) -> bool {
        serial <= self.finished.get()
    }
}
