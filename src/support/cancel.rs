//! Lets whoever asked for a job call it off, however deep in other code the job is waiting.
//!
//! The flag goes by thread, because requests are also made from inside GDAL, which hands nothing on.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// The longest that a waiting job takes to notice.
pub const POLL: Duration = Duration::from_millis(20);

#[derive(Debug, thiserror::Error)]
#[error("it is no longer wanted")]
pub struct Cancelled;

#[derive(Clone, Default)]
pub struct Token(Arc<AtomicBool>);

thread_local! {
    static CURRENT: RefCell<Token> = RefCell::default();
}

impl Token {
    /// The one that this thread has adopted.
    pub fn current() -> Self {
        CURRENT.with_borrow(Self::clone)
    }

    pub fn check(&self) -> Result<(), Cancelled> {
        if self.0.load(Ordering::Relaxed) { Err(Cancelled) } else { Ok(()) }
    }
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Makes this the token that [`check`] looks at on this thread.
    pub fn adopt(&self) {
        CURRENT.set(self.clone());
    }
}

pub fn check() -> Result<(), Cancelled> {
    CURRENT.with_borrow(Token::check)
}

pub fn sleep(duration: Duration) -> Result<(), Cancelled> {
    let started = Instant::now();
    while let Some(left) = duration.checked_sub(started.elapsed()) {
        check()?;
        std::thread::sleep(left.min(POLL));
    }
    Ok(())
}

/// Does each job on a thread of its own, under this thread's token. It is for jobs that mostly wait.
pub fn side_by_side<J: Sync, T: Send>(
    jobs: &[J],
    work: impl Fn(&J) -> anyhow::Result<T> + Sync,
) -> anyhow::Result<Vec<T>> {
    let token = Token::current();
    let work = &|job| {
        token.adopt();
        work(job)
    };
    std::thread::scope(|scope| {
        let spawn = |job| std::thread::Builder::new().name("fetch".to_owned()).spawn_scoped(scope, move || work(job));
        let threads = jobs.iter().map(spawn).collect::<Result<Vec<_>, _>>()?;
        threads.into_iter().map(|thread| thread.join().unwrap_or_else(|bug| std::panic::resume_unwind(bug))).collect()
    })
}
