//! How far long work has got. It is also where that work learns that it is no longer wanted.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::cancel::{Cancelled, Token};

static IS_SHOWN: AtomicBool = AtomicBool::new(false);

/// Has progress drawn on standard error. That is for a program that owns its terminal.
pub fn show_progress() {
    IS_SHOWN.store(true, Ordering::Relaxed);
}

/// Threads may share it. It keeps the token of the thread that made it.
#[derive(Clone)]
pub struct Progress {
    bar: ProgressBar,
    token: Token,
}

impl Progress {
    pub fn hidden() -> Self {
        Self { bar: ProgressBar::hidden(), token: Token::current() }
    }

    pub fn new(doing: &'static str) -> Self {
        if !IS_SHOWN.load(Ordering::Relaxed) {
            return Self::hidden();
        }
        let template = "{msg:9} {wide_bar} {percent:>3}%, {eta} left";
        let style = ProgressStyle::with_template(template).expect("the template is well formed");
        let bar = ProgressBar::no_length().with_style(style).with_message(doing);
        bar.enable_steady_tick(Duration::from_millis(250));
        Self { bar, token: Token::current() }
    }

    pub fn add_work(&self, amount: u64) {
        self.bar.set_length(self.bar.length().unwrap_or(0) + amount);
    }

    pub fn advance(&self, amount: u64) -> Result<(), Cancelled> {
        self.bar.inc(amount);
        self.token.check()
    }

    pub fn finish(&self) {
        self.bar.finish_and_clear();
    }
}
