//! Locking that outlives a handler's panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks `mutex`. No author's code runs under our locks, so poisoning carries no news.
#[inline]
pub(crate) fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
