//! Blocking a thread until a waker is woken.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

pub(crate) struct Parker {
    thread: Thread,
    /// An outer parker on the same thread may use up the thread's own token, so each keeps its own.
    is_woken: AtomicBool,
}

impl Parker {
    /// A parker for this thread.
    pub(crate) fn new() -> Arc<Self> {
        Arc::new(Self { thread: thread::current(), is_woken: AtomicBool::new(false) })
    }

    pub(crate) fn waker(self: &Arc<Self>) -> Waker {
        self.clone().into()
    }

    /// Returns once it has been woken since the last return, or after `timeout`.
    pub(crate) fn park(&self, timeout: Option<Duration>) {
        let start = Instant::now();
        while !self.is_woken.swap(false, Ordering::Acquire) {
            match timeout.map(|timeout| timeout.checked_sub(start.elapsed())) {
                None => thread::park(),
                Some(Some(left)) => thread::park_timeout(left),
                Some(None) => return,
            }
        }
    }
}

impl Wake for Parker {
    fn wake(self: Arc<Self>) {
        self.is_woken.store(true, Ordering::Release);
        self.thread.unpark();
    }
}
