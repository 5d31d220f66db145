//! Threads that load tiles from a queue which the cache rewrites every frame.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Result, anyhow};

use super::source::Tile;
use super::{Heights, TileSource};
use crate::geo::Node;

/// Tiles that may be loading or waiting for upload, which bounds the memory outside the cache.
pub const MAX_OUTSTANDING: usize = 48;
const MAX_THREADS: usize = 6;

/// A tile to load. Its parent is resident.
pub struct Request {
    pub node: Node,
    pub parent: Arc<Heights>,
}

#[derive(Default)]
struct Queue {
    /// The most urgent last.
    pending: Vec<Request>,
    loading: Vec<Node>,
    done: Vec<(Node, Result<Tile>)>,
    closing: bool,
}

#[derive(Default)]
struct Shared {
    queue: Mutex<Queue>,
    requested: Condvar,
    finished: Condvar,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Loader {
    shared: Arc<Shared>,
    threads: Vec<JoinHandle<()>>,
}

impl Loader {
    pub fn new(source: &Arc<dyn TileSource>, delay: Duration) -> Result<Self> {
        let mut loader = Self { shared: Arc::default(), threads: Vec::new() };
        let cores = std::thread::available_parallelism().map_or(2, usize::from);
        for index in 0..(cores / 2).clamp(2, MAX_THREADS) {
            let (shared, source) = (loader.shared.clone(), source.clone());
            let thread = std::thread::Builder::new().name(format!("tile loader {index}"));
            loader.threads.push(thread.spawn(move || serve(&shared, &*source, delay))?);
        }
        Ok(loader)
    }

    /// Replaces the queue with `requests`, most urgent first, which cancels what is no longer asked for.
    pub fn request(&self, requests: impl Iterator<Item = Request>) {
        let queue = &mut *self.shared.lock();
        queue.pending.clear();
        let started = |node| queue.loading.contains(&node) || queue.done.iter().any(|(done, _)| *done == node);
        queue.pending.extend(requests.filter(|request| !started(request.node)));
        queue.pending.reverse();
        if !queue.pending.is_empty() {
            self.shared.requested.notify_all();
        }
    }

    /// Hands over every tile that has loaded or failed since the last call.
    pub fn take_done(&self, mut take: impl FnMut(Node, Result<Tile>)) {
        for (node, tile) in self.shared.lock().done.drain(..) {
            take(node, tile);
        }
    }

    pub fn wait_until_idle(&self) {
        let busy = |queue: &mut Queue| !queue.pending.is_empty() || !queue.loading.is_empty();
        drop(self.shared.finished.wait_while(self.shared.lock(), busy));
    }

    /// Tiles that were requested and have not been taken.
    pub fn outstanding(&self) -> usize {
        let queue = self.shared.lock();
        queue.pending.len() + queue.loading.len() + queue.done.len()
    }
}

fn serve(shared: &Shared, source: &dyn TileSource, delay: Duration) {
    let mut queue = shared.lock();
    while !queue.closing {
        let Some(Request { node, parent }) = queue.pending.pop() else {
            queue = shared.requested.wait(queue).unwrap_or_else(PoisonError::into_inner);
            continue;
        };
        queue.loading.push(node);
        drop(queue);
        std::thread::sleep(delay);
        profiling::scope!("load tile");
        let tile = catch_unwind(AssertUnwindSafe(|| source.load(node, Some(&parent))))
            .unwrap_or_else(|_| Err(anyhow!("loading the tile at {node} hit a bug")));
        queue = shared.lock();
        queue.loading.retain(|&other| other != node);
        queue.done.push((node, tile));
        shared.finished.notify_all();
    }
}

impl Drop for Loader {
    fn drop(&mut self) {
        self.shared.lock().closing = true;
        self.shared.requested.notify_all();
        for thread in self.threads.drain(..) {
            thread.join().ok();
        }
    }
}
