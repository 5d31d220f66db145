//! Bytes from servers, by way of a cache on disk. It knows no terrain.
//!
//! The process has one client, so that its limits for a host hold across sources and reloads. Nothing here makes a
//! request unless it is given a URL.

mod cache;
mod client;
mod file;
mod host;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;

pub use cache::{CACHE_FILE, Key};
#[cfg(feature = "gdal")]
pub use client::USER_AGENT;
pub use file::RemoteFile;
pub use host::{CONNECTIONS_PER_HOST, Status, status};

use self::cache::DiskCache;
use self::client::{Answer, Request};
use crate::error::unavailable;

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// Where the cache lies. Without a folder, nothing is kept.
    pub folder: Option<PathBuf>,
    pub disk_bytes: u64,
    pub offline: bool,
    /// For each step of a request: connecting, the start of the reply, and its body.
    pub timeout: Duration,
}

pub struct Network {
    pub settings: Settings,
    pub cache: DiskCache,
}

static CURRENT: Mutex<Option<Arc<Network>>> = Mutex::new(None);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For the sources that are opened from now on.
pub fn configure(settings: Settings) {
    let mut current = lock(&CURRENT);
    if current.as_ref().is_none_or(|network| network.settings != settings) {
        *current = Some(Network::new(settings));
    }
}

/// Offline, until it is configured.
pub fn current() -> Arc<Network> {
    let offline = || Network::new(Settings { folder: None, disk_bytes: 0, offline: true, timeout: Duration::ZERO });
    lock(&CURRENT).get_or_insert_with(offline).clone()
}

impl Network {
    fn new(settings: Settings) -> Arc<Self> {
        Arc::new(Self { cache: DiskCache::new(settings.folder.clone(), settings.disk_bytes), settings })
    }

    /// A small resource, from the cache if it is there. `None` if the server has no such thing.
    ///
    /// A body that `decode` turns down is asked for again, and never cached.
    pub fn get<T>(&self, url: &str, max_bytes: u64, decode: impl Fn(&[u8]) -> Result<T>) -> Result<Option<T>> {
        let key = Key::of(&["resource", url]);
        match self.cache.get(key, self.settings.offline) {
            Some(body) if body.is_empty() => return Ok(None),
            Some(body) => match decode(&body) {
                Ok(decoded) => return Ok(Some(decoded)),
                Err(_as_another_scene_read_it) => self.cache.remove(key),
            },
            None => {}
        }
        self.retry(url, || {
            let body = match self.ask(&Request { url, range: None, max_bytes, patience: 1 })? {
                Answer::Found(reply) if !reply.body.is_empty() => reply.body,
                Answer::TooLarge => return Err(unavailable!("its reply is over the limit of {} MB", max_bytes >> 20)),
                Answer::Found(_) | Answer::Absent => {
                    self.cache.put(&[(key, &[])]);
                    return Ok(None);
                }
            };
            let decoded = decode(&body)?;
            self.cache.put(&[(key, &body)]);
            Ok(Some(decoded))
        })
    }
}
