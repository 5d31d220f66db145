//! Keeps only a few datasets open at once, so that a large mosaic stays under the system's limit on open files.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex};

use anyhow::Result;
use gdal::Dataset;

use super::{blame, mounts};
use crate::support::{Memo, is_bad_input, lock, unavailable};

/// A dataset may hold a few files, a VRT's members share 100 more, and macOS allows 256.
const MOST_OPEN: usize = 40;
/// A dataset serves one thread at a time, so one that is read on demand is opened up to this often.
const HANDLES_ON_DEMAND: usize = crate::formats::net::CONNECTIONS_PER_HOST;
/// For a block from a server that makes no sense.
const MOST_TRIES: u32 = 3;
const BOTTOM_UP_OPTION: &str = "GDAL_NETCDF_BOTTOMUP";

/// By the opening's id and the handle's index.
static OPEN: LazyLock<Memo<(u64, usize), Mutex<Dataset>>> = LazyLock::new(|| Memo::new(MOST_OPEN));

/// A dataset that is opened whenever it is needed.
pub struct Pooled {
    id: u64,
    path: PathBuf,
    name: String,
    rows_as_stored: bool,
    /// How many threads use or await each handle.
    users: Mutex<Vec<usize>>,
}

impl Drop for Pooled {
    fn drop(&mut self) {
        for handle in 0..lock(&self.users).len() {
            OPEN.remove(&(self.id, handle));
        }
    }
}

impl Pooled {
    pub fn new(path: &Path, name: &str, on_demand: bool) -> Arc<Self> {
        Self::opening(path, name, false, if on_demand { HANDLES_ON_DEMAND } else { 1 })
    }

    /// GDAL turns some netCDF grids upside down, by rules of its own. This one it does not.
    pub fn with_rows_as_stored(&self) -> Arc<Self> {
        Self::opening(&self.path, &self.name, true, 1)
    }

    fn opening(path: &Path, name: &str, rows_as_stored: bool, handles: usize) -> Arc<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let users = Mutex::new(vec![0; handles]);
        Arc::new(Self { id, path: path.to_owned(), name: name.to_owned(), rows_as_stored, users })
    }

    pub fn with<T>(&self, work: impl FnOnce(&Dataset) -> Result<T>) -> Result<T> {
        let _gdal = super::configure();
        let handle = self.take_idlest();
        let key = (self.id, handle);
        let outcome = mounts::watching(|| {
            let dataset = OPEN.get(key, || self.open().map(Mutex::new))?;
            work(&lock(&dataset))
        });
        // It may have kept what it misread.
        if outcome.is_err() {
            OPEN.remove(&key);
        }
        lock(&self.users)[handle] -= 1;
        outcome
    }

    /// As [`Pooled::with`], for samples. Those from a server may have been damaged on their way.
    pub fn read<T>(&self, work: impl Fn(&Dataset) -> Result<T>) -> Result<T> {
        let mut tries = 1;
        loop {
            match self.with(&work) {
                Err(error) if is_bad_input(&error) && mounts::is_mounted(&self.path) => {
                    if tries == MOST_TRIES {
                        return Err(unavailable!("the server sends a damaged part of {}", self.name));
                    }
                    tries += 1;
                }
                outcome => return outcome,
            }
        }
    }

    fn take_idlest(&self) -> usize {
        let mut users = lock(&self.users);
        let handle = (0..users.len()).min_by_key(|&handle| users[handle]).unwrap_or(0);
        users[handle] += 1;
        handle
    }

    fn open(&self) -> Result<Dataset> {
        if self.rows_as_stored {
            gdal::config::set_thread_local_config_option(BOTTOM_UP_OPTION, "NO")?;
        }
        let opened = Dataset::open(&self.path);
        gdal::config::clear_thread_local_config_option(BOTTOM_UP_OPTION)?;
        blame(opened, &self.name)
    }
}
