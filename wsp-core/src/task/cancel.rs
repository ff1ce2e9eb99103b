//! Asking a running call to stop.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::task::{Wake, Waker};
use std::time::Duration;

use super::parker::Parker;
use crate::util::sync::lock;

/// How long a cancelled call that ran commands has to undo its work.
pub(crate) const CLEAN_UP_TIMEOUT: Duration = Duration::from_secs(5);

/// A token that cancels the calls made [with it](crate::Context::with_cancel). Clones share it.
///
/// Cancelling stops a call's child processes and drops an async handler. Other Rust code runs on
/// until it looks at [`Context::is_cancelled`](crate::Context::is_cancelled) or returns.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<Token>);

#[derive(Debug, Default)]
struct Token {
    cancelled: AtomicBool,
    ran_command: AtomicBool,
    watchers: Mutex<Vec<Waker>>,
    parent: OnceLock<Watch>,
}

impl Cancel {
    /// A token that has not been cancelled.
    pub fn new() -> Self {
        Self::default()
    }

    /// Cancels. Doing so again has no effect.
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Ordering::Release);
        let watchers = std::mem::take(&mut *lock(&self.0.watchers));
        watchers.into_iter().for_each(Waker::wake);
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.0.cancelled.load(Ordering::Acquire)
    }

    /// A token that is cancelled with this one, and can also be cancelled alone.
    #[must_use]
    pub fn child(&self) -> Self {
        let child = Self::new();
        child.0.parent.get_or_init(|| child.follow(self));
        child
    }

    /// Has this token cancelled with `other`, for as long as the result lives.
    pub(crate) fn follow(&self, other: &Self) -> Watch {
        struct Follower(std::sync::Weak<Token>);

        impl Wake for Follower {
            fn wake(self: Arc<Self>) {
                self.0.upgrade().map(Cancel).inspect(Cancel::cancel);
            }
        }

        other.watch(Arc::new(Follower(Arc::downgrade(&self.0))).into())
    }

    /// Blocks until it is cancelled, or `timeout` has passed. Says whether it is cancelled.
    pub fn wait(&self, timeout: impl Into<Option<Duration>>) -> bool {
        let parker = Parker::new();
        let _watch = self.watch(parker.waker());
        parker.park(timeout.into());
        self.is_cancelled()
    }

    /// A guard that cancels when it is dropped.
    pub(crate) fn cancel_on_drop(self) -> CancelOnDrop {
        CancelOnDrop(self)
    }

    /// Wakes `waker` on cancellation, past or future, for as long as the result lives.
    pub(crate) fn watch(&self, waker: Waker) -> Watch {
        lock(&self.0.watchers).push(waker.clone());
        if self.is_cancelled() {
            waker.wake_by_ref();
        }
        Watch { cancel: self.clone(), waker }
    }

    /// Makes this a token that has not been cancelled and that nobody else holds.
    #[inline]
    pub(crate) fn reset(&mut self) {
        if Arc::strong_count(&self.0) > 1 || self.is_cancelled() || self.ran_command() {
            *self = Self::new();
        }
    }

    pub(crate) fn note_command(&self) {
        self.0.ran_command.store(true, Ordering::Release);
        self.0.parent.get().inspect(|parent| parent.cancel.note_command());
    }

    /// Whether the call has run a command, and so may have something to undo when cancelled.
    pub(crate) fn ran_command(&self) -> bool {
        self.0.ran_command.load(Ordering::Acquire)
    }
}

pub(crate) struct CancelOnDrop(Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

#[derive(Debug)]
pub(crate) struct Watch {
    cancel: Cancel,
    waker: Waker,
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut watchers = lock(&self.cancel.0.watchers);
        if let Some(index) = watchers.iter().position(|other| other.data() == self.waker.data()) {
            watchers.swap_remove(index);
        }
    }
}
