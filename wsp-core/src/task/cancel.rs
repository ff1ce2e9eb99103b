//! Asking a running call to stop.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{Wake, Waker};

use crate::util::sync::lock;

/// A switch that cancels the calls made [with it](crate::Context::with_cancel). Clones share it.
///
/// Cancelling stops a call's child processes and drops an async handler. Other Rust code runs on
/// until it looks at [`Context::is_cancelled`](crate::Context::is_cancelled) or returns.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<Switch>);

#[derive(Debug, Default)]
struct Switch {
    cancelled: AtomicBool,
    ran_command: AtomicBool,
    watchers: Mutex<Vec<Waker>>,
}

impl Cancel {
    /// A switch that has not been thrown.
    pub fn new() -> Self {
        Self::default()
    }

    /// Cancels. Doing so again has no effect.
    pub fn cancel(&self) {
        self.0.wake_by_ref();
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.0.cancelled.load(Ordering::Acquire)
    }

    /// Wakes `waker` on cancellation, past or future, for as long as the result lives.
    pub(crate) fn watch(&self, waker: Waker) -> Watch {
        lock(&self.0.watchers).push(waker.clone());
        if self.is_cancelled() {
            waker.wake_by_ref();
        }
        Watch { cancel: self.clone(), waker }
    }

    /// A waker that cancels, to chain this switch to another.
    pub(crate) fn waker(&self) -> Waker {
        self.0.clone().into()
    }

    /// Makes this a switch that has not been thrown and that nobody else holds.
    #[inline]
    pub(crate) fn renew(&mut self) {
        if Arc::strong_count(&self.0) > 1 || self.is_cancelled() || self.ran_command() {
            *self = Self::new();
        }
    }

    pub(crate) fn note_command(&self) {
        self.0.ran_command.store(true, Ordering::Release);
    }

    /// Whether the call has run a command, and so may have something to undo when cancelled.
    pub(crate) fn ran_command(&self) -> bool {
        self.0.ran_command.load(Ordering::Acquire)
    }
}

impl Wake for Switch {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.cancelled.store(true, Ordering::Release);
        let watchers = std::mem::take(&mut *lock(&self.watchers));
        watchers.into_iter().for_each(Waker::wake);
    }
}

pub(crate) struct Watch {
    cancel: Cancel,
    waker: Waker,
}

impl Drop for Watch {
    fn drop(&mut self) {
        lock(&self.cancel.0.watchers).retain(|other| other.data() != self.waker.data());
    }
}
