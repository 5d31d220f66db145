//! Work that may wait for a disk or a server, and so runs off the frame thread.

use std::thread::JoinHandle;

use anyhow::{Result, anyhow};

/// At most one job at a time, whose outcome is collected in a later frame.
pub struct BackgroundJob<T> {
    thread: Option<JoinHandle<Result<T>>>,
}

impl<T> Default for BackgroundJob<T> {
    fn default() -> Self {
        Self { thread: None }
    }
}

impl<T: Send + 'static> BackgroundJob<T> {
    /// A job that is still running goes on, but its outcome is lost.
    pub fn start(&mut self, job: impl FnOnce() -> Result<T> + Send + 'static) {
        self.thread = Some(std::thread::spawn(job));
    }

    /// From the start of a job until its outcome is collected.
    pub fn is_under_way(&self) -> bool {
        self.thread.is_some()
    }

    /// The outcome, once, if the job has ended.
    pub fn poll(&mut self) -> Option<Result<T>> {
        let has_ended = self.thread.as_ref().is_some_and(JoinHandle::is_finished);
        if has_ended { self.wait() } else { None }
    }

    /// Waits for the job's outcome. `None` if there is no job.
    pub fn wait(&mut self) -> Option<Result<T>> {
        let outcome = self.thread.take()?.join();
        Some(outcome.unwrap_or_else(|_panic| Err(anyhow!("this hit a bug; please report the message in the log"))))
    }
}
