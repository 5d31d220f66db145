//! Keeps only a few datasets open at once, so that a large mosaic stays under the system's limit on open files.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex};

use anyhow::Result;
use gdal::Dataset;

use super::blame;
use crate::import::memo::{Memo, lock};

/// A dataset may hold a few files, a VRT's members share 100 more, and macOS allows 256.
const MOST_OPEN: usize = 40;
const BOTTOM_UP_OPTION: &str = "GDAL_NETCDF_BOTTOMUP";

static OPEN: LazyLock<Memo<u64, Mutex<Dataset>>> = LazyLock::new(|| Memo::new(MOST_OPEN));

/// A dataset that is opened whenever it is needed.
#[derive(Clone)]
pub struct Pooled(Arc<Opening>);

struct Opening {
    id: u64,
    path: PathBuf,
    name: String,
    rows_as_stored: bool,
}

impl Drop for Opening {
    fn drop(&mut self) {
        OPEN.remove(&self.id);
    }
}

impl Pooled {
    pub fn new(path: &Path, name: &str) -> Self {
        Self::opening(path, name, false)
    }

    /// GDAL turns some netCDF grids upside down, by rules of its own. This one it does not.
    pub fn with_rows_as_stored(&self) -> Self {
        Self::opening(&self.0.path, &self.0.name, true)
    }

    fn opening(path: &Path, name: &str, rows_as_stored: bool) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Self(Arc::new(Opening { id, path: path.to_owned(), name: name.to_owned(), rows_as_stored }))
    }

    /// One thread at a time has the dataset.
    pub fn with<T>(&self, work: impl FnOnce(&Dataset) -> Result<T>) -> Result<T> {
        let dataset = OPEN.get(self.0.id, || self.open().map(Mutex::new))?;
        work(&lock(&dataset))
    }

    fn open(&self) -> Result<Dataset> {
        if self.0.rows_as_stored {
            gdal::config::set_thread_local_config_option(BOTTOM_UP_OPTION, "NO")?;
        }
        let opened = Dataset::open(&self.0.path);
        gdal::config::clear_thread_local_config_option(BOTTOM_UP_OPTION)?;
        blame(opened, &self.0.name)
    }
}
