//! Named spans of CPU time on any thread, for `bench --trace` and for Tracy.
//!
//! While nobody records, a zone costs one atomic load and allocates nothing.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::Thread;
use std::time::Instant;

use super::lock;

static IS_RECORDING: AtomicBool = AtomicBool::new(false);
static RECORDED: Mutex<Vec<Zone>> = Mutex::new(Vec::new());

/// Times the rest of the enclosing block. A second argument says what the work is for, and must be `Display`.
macro_rules! zone {
    ($name:literal) => {
        $crate::support::zones::zone!($name, "");
    };
    ($name:literal, $subject:expr) => {
        profiling::scope!($name);
        let _zone = $crate::support::zones::OpenZone::new($name, &$subject);
    };
}

pub(crate) use zone;

pub struct Zone {
    pub name: &'static str,
    /// Such as the tile that was loaded. It may be empty.
    pub subject: String,
    pub thread: Thread,
    pub start: Instant,
    pub end: Instant,
}

/// Ends its zone when it is dropped.
pub struct OpenZone(Option<Zone>);

impl OpenZone {
    pub fn new(name: &'static str, subject: &dyn std::fmt::Display) -> Self {
        if !IS_RECORDING.load(Ordering::Relaxed) {
            return Self(None);
        }
        let subject = subject.to_string();
        let thread = std::thread::current();
        let start = Instant::now();
        Self(Some(Zone { name, subject, thread, start, end: start }))
    }
}

impl Drop for OpenZone {
    fn drop(&mut self) {
        if let Some(zone) = self.0.take() {
            let end = Instant::now();
            lock(&RECORDED).push(Zone { end, ..zone });
        }
    }
}

pub fn start_recording() {
    lock(&RECORDED).clear();
    IS_RECORDING.store(true, Ordering::Relaxed);
}

/// Returns the zones that have ended since the start.
pub fn stop_recording() -> Vec<Zone> {
    IS_RECORDING.store(false, Ordering::Relaxed);
    std::mem::take(&mut lock(&RECORDED))
}
