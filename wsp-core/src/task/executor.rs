//! Between futures and threads. Neither direction needs a runtime.

use std::future::poll_fn;
use std::io;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{self, Poll, Wake, Waker};
use std::thread::{self, Thread};

use crate::task::cancel::Cancel;
use crate::util::sync::lock;

/// Runs `future` on this thread. On cancellation it is dropped, and the result is `None`.
pub(crate) fn block_on<F: Future>(future: F, cancel: &Cancel) -> Option<F::Output> {
    #[cfg(feature = "tokio")]
    let (_inside, future) = (runtime().enter(), tokio::task::unconstrained(future));
    let mut future = pin!(future);
    let alarm = Arc::new(Alarm { thread: thread::current(), rung: AtomicBool::new(false) });
    let waker = Waker::from(alarm.clone());
    let mut watch = None;
    loop {
        if let Poll::Ready(output) = future.as_mut().poll(&mut task::Context::from_waker(&waker)) {
            return Some(output);
        }
        watch.get_or_insert_with(|| cancel.watch(waker.clone()));
        while !alarm.rung.swap(false, Ordering::Acquire) {
            thread::park();
        }
        if cancel.is_cancelled() {
            return None;
        }
    }
}

/// Drives the timers, the I/O and the spawned tasks of async handlers.
#[cfg(feature = "tokio")]
fn runtime() -> &'static tokio::runtime::Runtime {
    static RUNTIME: std::sync::OnceLock<tokio::runtime::Runtime> = std::sync::OnceLock::new();
    RUNTIME.get_or_init(|| tokio::runtime::Runtime::new().expect("cannot start Tokio"))
}

struct Alarm {
    thread: Thread,
    /// A nested `block_on` may use up the thread's own token, so each keeps its own.
    rung: AtomicBool,
}

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.rung.store(true, Ordering::Release);
        self.thread.unpark();
    }
}

/// Starts a thread with the stack that a main thread has, plus room for `nesting` levels.
pub(crate) fn spawn(nesting: usize, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let stack = nesting.saturating_mul(32 << 10).saturating_add(8 << 20);
    thread::Builder::new().name("wsp".into()).stack_size(stack).spawn(work).map(drop)
}

/// Does `work` on a thread of its own. Dropping the future early throws `cancel`.
pub(crate) async fn unblock<T: Send + 'static>(
    nesting: usize,
    cancel: Cancel,
    work: impl FnOnce() -> T + Send + 'static,
) -> io::Result<T> {
    struct Abandon(Option<Cancel>);

    impl Drop for Abandon {
        fn drop(&mut self) {
            self.0.iter().for_each(Cancel::cancel);
        }
    }

    let mut abandon = Abandon(Some(cancel));
    let shared = Arc::new(Mutex::new((None, Waker::noop().clone())));
    let theirs = shared.clone();
    spawn(nesting, move || {
        let output = work();
        let mut shared = lock(&theirs);
        shared.0 = Some(output);
        shared.1.wake_by_ref();
    })?;
    let output = poll_fn(|context| {
        let mut shared = lock(&shared);
        shared.1.clone_from(context.waker());
        shared.0.take().map_or(Poll::Pending, Poll::Ready)
    });
    let output = output.await;
    abandon.0 = None;
    Ok(output)
}
