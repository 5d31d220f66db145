//! When the window may stop drawing.

use std::time::{Duration, Instant};

use crate::constants::HISTORY_FRAMES;

/// After a change, antialiasing needs its frames again, and labels are placed a little later.
const SETTLING_FRAMES: u32 = HISTORY_FRAMES + 2;
const SETTLING_TIME: Duration = Duration::from_millis(300);

pub struct Rest {
    frames_owed: u32,
    stirred: Instant,
    /// When the panel wants one more frame, as a blinking cursor does.
    pub wake_at: Option<Instant>,
}

impl Rest {
    pub fn new() -> Self {
        Self { frames_owed: SETTLING_FRAMES, stirred: Instant::now(), wake_at: None }
    }

    /// Something has changed, or is under way.
    pub fn stir(&mut self) {
        *self = Self::new();
    }

    /// A frame that began within the settling time always leaves one more owed.
    pub fn count_frame(&mut self, began: Instant) {
        let is_early = began < self.stirred + SETTLING_TIME;
        self.frames_owed = self.frames_owed.saturating_sub(1).max(is_early.into());
    }

    pub fn is_resting(&self) -> bool {
        self.frames_owed == 0 && self.wake_at.is_none_or(|wake_at| Instant::now() < wake_at)
    }
}
