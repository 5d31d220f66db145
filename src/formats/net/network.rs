//! The process's one client, with its settings and its cache.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;

use super::cache::{DiskCache, Key};
use super::reply::{Answer, Reply, Request};
use crate::support::{lock, unavailable};

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// Where the cache lies. Without a folder, nothing is kept.
    pub folder: Option<PathBuf>,
    pub disk_bytes: u64,
    pub offline: bool,
    /// For connecting, and for each wait for more of a reply.
    pub timeout: Duration,
}

pub struct Network {
    pub settings: Settings,
    pub cache: DiskCache,
}

impl Network {
    fn new(settings: Settings) -> Arc<Self> {
        Arc::new(Self { cache: DiskCache::new(settings.folder.clone(), settings.disk_bytes), settings })
    }

    /// A small resource, from the cache while that is fresh. `None` if the server has no such thing.
    ///
    /// A body that `decode` fails on is asked for again, and one that it makes nothing of counts as absent. Neither is
    /// cached. After an object store's 403, `check_access` must show that this client is let in.
    pub fn get<T>(
        &self,
        url: &str,
        max_bytes: u64,
        decode: impl Fn(&[u8]) -> Result<Option<T>>,
        check_access: impl FnOnce() -> Result<()>,
    ) -> Result<Option<T>> {
        let key = Key::of(&["resource", url]);
        let mut kept = None;
        if let Some((body, freshness)) = self.cache.recall(key) {
            let decoded = if body.is_empty() { None } else { decode(&body).ok().flatten() };
            // Another scene may have read it otherwise.
            let is_sound = body.is_empty() || decoded.is_some();
            if is_sound && freshness.is_usable(self.settings.offline) {
                return Ok(decoded);
            }
            kept = decoded.map(|decoded| (body, freshness, decoded));
        }
        let mut denial = None;
        let found = self.retry(url, || {
            let request =
                Request { url, range: None, max_bytes, kept: kept.as_ref().map(|(_, freshness, _)| freshness) };
            match self.ask(&request)? {
                Answer::Unchanged(freshness) => {
                    let (body, _, decoded) = kept.take().ok_or_else(|| unavailable!("it answers 304 unasked"))?;
                    self.cache.renew(key, &body, &freshness);
                    return Ok(Some(decoded));
                }
                Answer::Found(reply) if reply.part.is_some() => return Err(unavailable!("it sends only a part")),
                Answer::Found(reply) if !reply.body.is_empty() => {
                    let decoded = decode(&reply.body)?;
                    if decoded.is_some() {
                        self.cache.keep(key, &reply.body, &reply.freshness);
                    }
                    return Ok(decoded);
                }
                Answer::Found(Reply { freshness, .. }) | Answer::Absent(freshness) => {
                    self.cache.keep(key, &[], &freshness)
                }
                Answer::Denied(freshness) => denial = Some(freshness),
                Answer::Unusable => return Err(unavailable!("its reply is over the limit of {} MB", max_bytes >> 20)),
            }
            Ok(None)
        })?;
        if let Some(freshness) = denial {
            check_access()?;
            self.cache.keep(key, &[], &freshness);
        }
        Ok(found)
    }

    /// Whether the server itself hands out a resource now, whatever the cache holds.
    pub fn is_served(&self, url: &str) -> Result<bool> {
        let request = Request { url, range: Some(0..1), max_bytes: 1, kept: None };
        self.retry(url, || Ok(matches!(self.ask(&request)?, Answer::Found(_) | Answer::Unusable)))
    }
}

static CURRENT: Mutex<Option<Arc<Network>>> = Mutex::new(None);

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
