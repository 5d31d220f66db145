//! Threads that load tiles from a queue which the cache rewrites every frame.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use crate::geo::Node;
use crate::support::cancel::Token;
use crate::support::{cancel, lock};
use crate::terrain::{Heights, Tile, TileSource};

/// Tiles that may be loading or waiting for upload, which bounds the memory outside the cache.
pub const MAX_OUTSTANDING: usize = 48;
/// The most threads that load while frames are drawn, and the cores that are left to draw and plan them.
const MAX_THREADS: usize = 16;
const SPARED_CORES: usize = 3;
/// Threads for a remote source mostly wait. So many keep the connections to two or three hosts busy.
const REMOTE_THREADS: usize = 16;
/// A thread that a silent server holds for longer is left to end by itself.
const LONGEST_CLOSING: Duration = Duration::from_millis(200);

/// A tile to load. Its parent is resident.
pub struct Request {
    pub node: Node,
    pub parent: Arc<Heights>,
}

#[derive(Default)]
struct Queue {
    /// The most urgent last.
    pending: Vec<Request>,
    loading: Vec<(Node, Token)>,
    done: Vec<(Node, Result<Tile>)>,
    waiting_threads: usize,
    closing: bool,
}

struct Shared {
    source: Arc<dyn TileSource>,
    /// Added to every load, to imitate a slow disk.
    delay: Duration,
    queue: Mutex<Queue>,
    requested: Condvar,
    finished: Condvar,
}

impl Shared {
    /// Loads what is requested, until the loader is dropped.
    fn serve(&self) {
        let has_nothing_to_do = |queue: &mut Queue| queue.pending.is_empty() && !queue.closing;
        loop {
            let mut queue = lock(&self.queue);
            queue.waiting_threads += 1;
            queue = self.requested.wait_while(queue, has_nothing_to_do).unwrap_or_else(PoisonError::into_inner);
            queue.waiting_threads -= 1;
            if queue.closing {
                return;
            }
            drop(queue);
            self.load_pending();
        }
    }

    fn load_pending(&self) {
        while let Some(Request { node, parent }) = self.start_next() {
            crate::support::zones::zone!("load tile", node);
            std::thread::sleep(self.delay);
            let tile = catch_unwind(AssertUnwindSafe(|| self.source.load(node, Some(&parent))))
                .unwrap_or_else(|_| Err(anyhow!("loading the tile at {node} hit a bug")));
            let mut queue = lock(&self.queue);
            queue.loading.retain(|(other, _)| *other != node);
            if tile.is_ok() || cancel::check().is_ok() {
                queue.done.push((node, tile));
            }
            self.finished.notify_all();
        }
    }

    fn start_next(&self) -> Option<Request> {
        let mut queue = lock(&self.queue);
        if queue.closing {
            return None;
        }
        let request = queue.pending.pop()?;
        let token = Token::default();
        token.adopt();
        queue.loading.push((request.node, token));
        Some(request)
    }
}

pub struct Loader {
    shared: Arc<Shared>,
    threads: Vec<JoinHandle<()>>,
    cores: usize,
}

impl Loader {
    pub fn new(source: &Arc<dyn TileSource>, delay: Duration) -> Result<Self> {
        let shared = Shared {
            source: source.clone(),
            delay,
            queue: Mutex::default(),
            requested: Condvar::new(),
            finished: Condvar::new(),
        };
        let cores = std::thread::available_parallelism().map_or(2, usize::from);
        let mut loader = Self { shared: Arc::new(shared), threads: Vec::new(), cores };
        let thread_count = if source.description().is_remote {
            REMOTE_THREADS
        } else {
            cores.saturating_sub(SPARED_CORES).clamp(2, MAX_THREADS)
        };
        for index in 0..thread_count {
            let shared = loader.shared.clone();
            let thread = std::thread::Builder::new().name(format!("tile loader {index}"));
            loader.threads.push(thread.spawn(move || shared.serve())?);
        }
        Ok(loader)
    }

    /// Replaces the queue with `requests`, most urgent first, which cancels what is no longer asked for.
    pub fn request(&self, requests: impl Iterator<Item = Request>) {
        let queue = &mut *lock(&self.shared.queue);
        queue.pending.clear();
        let is_loading = |node| queue.loading.iter().any(|(loading, _)| *loading == node);
        let started = |node| is_loading(node) || queue.done.iter().any(|(done, _)| *done == node);
        queue.pending.extend(requests.filter(|request| !started(request.node)));
        queue.pending.reverse();
        // Waking threads is a system call, even where all are busy.
        if !queue.pending.is_empty() && queue.waiting_threads > 0 {
            self.shared.requested.notify_all();
        }
    }

    /// Calls off the loads that have begun and are no longer wanted.
    pub fn cancel_unless(&self, is_wanted: impl Fn(Node) -> bool) {
        for (_, token) in lock(&self.shared.queue).loading.iter().filter(|(node, _)| !is_wanted(*node)) {
            token.cancel();
        }
    }

    /// Hands over every tile that has loaded or failed since the last call.
    pub fn take_done(&self, mut take: impl FnMut(Node, Result<Tile>)) {
        for (node, tile) in lock(&self.shared.queue).done.drain(..) {
            take(node, tile);
        }
    }

    pub fn wait_until_idle(&self) {
        let busy = |queue: &mut Queue| !queue.pending.is_empty() || !queue.loading.is_empty();
        drop(self.shared.finished.wait_while(lock(&self.shared.queue), busy));
    }

    /// Waits until idle, with more threads meanwhile: for a frame that can do nothing without its tiles.
    pub fn finish_on_every_core(&self) {
        let extra_count = self.outstanding().min(self.cores).saturating_sub(self.threads.len());
        std::thread::scope(|scope| {
            for _ in 0..extra_count {
                let thread = std::thread::Builder::new().name("tile loader".to_owned());
                // The others do the work of a thread that cannot be started.
                thread.spawn_scoped(scope, || self.shared.load_pending()).ok();
            }
        });
        self.wait_until_idle();
    }

    /// Tiles that were requested and have not been taken.
    pub fn outstanding(&self) -> usize {
        let queue = lock(&self.shared.queue);
        queue.pending.len() + queue.loading.len() + queue.done.len()
    }
}

impl Drop for Loader {
    fn drop(&mut self) {
        lock(&self.shared.queue).closing = true;
        self.shared.requested.notify_all();
        self.cancel_unless(|_| false);
        let is_remote = self.shared.source.description().is_remote;
        let started = Instant::now();
        for thread in self.threads.drain(..) {
            while is_remote && !thread.is_finished() && started.elapsed() < LONGEST_CLOSING {
                std::thread::sleep(Duration::from_millis(1));
            }
            if !is_remote || thread.is_finished() {
                thread.join().ok();
            }
        }
    }
}
