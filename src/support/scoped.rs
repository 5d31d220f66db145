//! A value that a thread holds for the length of one call, so that two callers in a process do not share it.

use std::cell::RefCell;
use std::thread::LocalKey;

/// What a `thread_local!` must declare.
pub type Slot<T> = RefCell<Option<T>>;

/// Puts the earlier value back when it is dropped.
#[must_use]
pub struct Scope<T: 'static> {
    slot: &'static LocalKey<Slot<T>>,
    outer: Option<T>,
}

impl<T> Scope<T> {
    pub fn enter(slot: &'static LocalKey<Slot<T>>, value: T) -> Self {
        Self { slot, outer: slot.replace(Some(value)) }
    }
}

impl<T> Drop for Scope<T> {
    fn drop(&mut self) {
        self.slot.set(self.outer.take());
    }
}
