//! Runs a call without the GIL, so that other threads go on and Ctrl-C is heard.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use crossbeam_channel::bounded;
use pyo3::prelude::*;

use super::log;
use crate::Error;
use crate::support::cancel::{POLL, Token};

/// How long a job that was called off may take to remove its partial files. After that, it is left to end by itself.
const LONGEST_CLEAN_UP: Duration = Duration::from_secs(1);

/// On a thread of its own, while this one looks for signals.
pub fn interruptible<T: Send + 'static>(
    python: Python,
    job: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    log::start();
    let token = Token::default();
    let (answer, answered) = bounded(1);
    let adopted = token.clone();
    std::thread::Builder::new().name("tharsis".to_owned()).spawn(move || {
        adopted.adopt();
        answer.send(without_panic(job)).ok();
    })?;
    loop {
        if let Ok(outcome) = python.detach(|| answered.recv_timeout(POLL)) {
            log::hand_over(python)?;
            return Ok(outcome?);
        }
        if let Err(interrupt) = python.check_signals() {
            token.cancel();
            python.detach(|| answered.recv_timeout(LONGEST_CLEAN_UP).ok());
            return Err(interrupt);
        }
    }
}

/// On this thread. It is for a job that is shorter than the start of another.
pub fn brief<T: Send>(python: Python, job: impl FnOnce() -> Result<T, Error> + Send) -> PyResult<T> {
    let outcome = python.detach(|| without_panic(job));
    log::hand_over(python)?;
    Ok(outcome?)
}

fn without_panic<T>(job: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    let bug = || Error::Other("tharsis stopped on a bug; please report the message above".to_owned());
    catch_unwind(AssertUnwindSafe(job)).unwrap_or_else(|_| Err(bug()))
}
