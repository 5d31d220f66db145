//! A small cache that threads share, for source blocks and decoded tiles.

use std::hash::Hash;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use lru::LruCache;

type Entry<V> = Arc<Mutex<Option<Arc<V>>>>;

pub struct Memo<K, V>(Mutex<LruCache<K, Entry<V>>>);

impl<K: Hash + Eq, V> Memo<K, V> {
    pub fn new(capacity: usize) -> Self {
        Self(Mutex::new(LruCache::new(NonZeroUsize::new(capacity).unwrap_or(NonZeroUsize::MIN))))
    }

    /// Threads that want the same key wait for the first one's work; others go on.
    pub fn get(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        let entry = self.0.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(key, Entry::default).clone();
        let mut value = entry.lock().unwrap_or_else(PoisonError::into_inner);
        match &*value {
            Some(known) => Ok(known.clone()),
            None => Ok(value.insert(Arc::new(make()?)).clone()),
        }
    }

    pub fn clear(&self) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clear();
    }
}
