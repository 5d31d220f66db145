//! A small cache that threads share, for source blocks and decoded tiles.

use std::hash::Hash;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use lru::LruCache;

/// Empty until some thread has made the value.
type Entry<V> = Arc<Mutex<Option<Arc<V>>>>;

/// Keeps the values that were used last.
pub struct Memo<K, V> {
    entries: Mutex<LruCache<K, Entry<V>>>,
}

/// Locks even after a panic on another thread, which ends the import anyway.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<K: Hash + Eq, V> Memo<K, V> {
    pub fn new(capacity: usize) -> Self {
        let capacity = NonZeroUsize::new(capacity).unwrap_or(NonZeroUsize::MIN);
        Self { entries: Mutex::new(LruCache::new(capacity)) }
    }

    /// Threads that want the same key wait for the first one's work; others go on.
    pub fn get(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        let entry = lock(&self.entries).get_or_insert(key, Entry::default).clone();
        let mut value = lock(&entry);
        if let Some(known) = &*value {
            return Ok(known.clone());
        }
        let made = Arc::new(make()?);
        *value = Some(made.clone());
        Ok(made)
    }

    /// Whether `get` would return at once.
    pub fn has(&self, key: &K) -> bool {
        lock(&self.entries).peek(key).is_some_and(|entry| entry.try_lock().is_ok_and(|value| value.is_some()))
    }

    #[cfg(feature = "gdal")]
    pub fn remove(&self, key: &K) {
        lock(&self.entries).pop(key);
    }

    pub fn clear(&self) {
        lock(&self.entries).clear();
    }
}
