//! Hands warnings and notes to Python's `logging`. They wait in a list, since their threads do not hold the GIL.

use std::sync::{Mutex, Once};

use pyo3::prelude::*;
use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::Context;
use tracing_subscriber::prelude::*;

use crate::formats::ASSUMED_TARGET;
use crate::support::{hidden, lock};

/// Each with the name of the logger's method for it.
static WAITING: Mutex<Vec<(&str, String)>> = Mutex::new(Vec::new());

struct Collector;

impl<S: Subscriber> tracing_subscriber::Layer<S> for Collector {
    fn on_event(&self, event: &Event, _: Context<S>) {
        let mut message = String::new();
        event.record(&mut |_: &Field, value: &dyn std::fmt::Debug| message = format!("{value:?}"));
        let method = match *event.metadata().level() {
            Level::ERROR => "error",
            Level::WARN => "warning",
            // Python hides anything less, and a guess must be seen.
            _ if event.metadata().target() == ASSUMED_TARGET => "warning",
            _ => "info",
        };
        lock(&WAITING).push((method, hidden(&message)));
    }
}

/// This module has its own copy of `tracing`, so its subscriber is nobody else's.
pub fn start() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let filter = Targets::new().with_target("tharsis", Level::INFO);
        tracing_subscriber::registry().with(Collector).with(filter).try_init().ok();
    });
}

pub fn hand_over(python: Python) -> PyResult<()> {
    let waiting = std::mem::take(&mut *lock(&WAITING));
    for (method, message) in waiting {
        python.import("logging")?.call_method1("getLogger", ("tharsis",))?.call_method1(method, (message,))?;
    }
    Ok(())
}
