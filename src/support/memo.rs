//! A cache that threads share, for source blocks and decoded tiles.

use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use lru::LruCache;

/// Empty until some thread has made the value.
type Slot<V> = Arc<Mutex<Option<Arc<V>>>>;

/// Keeps the values that were used last, up to a budget.
pub struct Memo<K, V> {
    budget: usize,
    kept: Mutex<Kept<K, V>>,
}

struct Kept<K, V> {
    /// Each with its cost.
    slots: LruCache<K, (usize, Slot<V>)>,
    total_cost: usize,
}

/// Locks even after a panic on another thread, which is reported by itself.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<K: Hash + Eq, V> Memo<K, V> {
    pub fn new(budget: usize) -> Self {
        Self { budget, kept: Mutex::new(Kept { slots: LruCache::unbounded(), total_cost: 0 }) }
    }

    /// For a budget that counts values.
    pub fn get(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        self.get_at_cost(key, 1, make)
    }

    /// Threads that want the same key wait for the first one's work; others go on.
    pub fn get_at_cost(&self, key: K, cost: usize, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        let slot = self.slot(key, cost);
        let mut value = lock(&slot);
        if let Some(known) = &*value {
            return Ok(known.clone());
        }
        let made = Arc::new(make()?);
        *value = Some(made.clone());
        Ok(made)
    }

    fn slot(&self, key: K, cost: usize) -> Slot<V> {
        let Kept { slots, total_cost } = &mut *lock(&self.kept);
        let add = || {
            *total_cost += cost;
            (cost, Slot::default())
        };
        let slot = slots.get_or_insert(key, add).1.clone();
        while *total_cost > self.budget && slots.len() > 1 {
            *total_cost -= slots.pop_lru().map_or(0, |(_, (cost, _))| cost);
        }
        slot
    }

    /// The value, if it can be had without waiting.
    pub fn peek(&self, key: &K) -> Option<Arc<V>> {
        lock(&self.kept).slots.peek(key)?.1.try_lock().ok()?.clone()
    }

    pub fn remove(&self, key: &K) {
        let kept = &mut *lock(&self.kept);
        kept.total_cost -= kept.slots.pop(key).map_or(0, |(cost, _)| cost);
    }

    pub fn clear(&self) {
        *lock(&self.kept) = Kept { slots: LruCache::unbounded(), total_cost: 0 };
    }
}
