//! Between futures and threads. Neither direction needs a runtime.

use std::cell::RefCell;
use std::future::poll_fn;
use std::io;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::task::{self, Poll, Waker};
use std::thread;

use super::cancel::{CLEAN_UP_TIMEOUT, Cancel};
use super::parker::Parker;
use crate::util::sync::lock;

thread_local! {
    /// Inside [`block_on`]: the calls dropped there that may be undoing their work, each as a
    /// token that is cancelled when it returns.
    static CLEANING_UP: RefCell<Option<Vec<Cancel>>> = const { RefCell::new(None) };
}

/// Runs `future` on this thread. On cancellation it is dropped, and the result is `None`.
///
/// Calls that it has dropped get time to undo their work, as they would if it had blocked on them.
pub(crate) fn block_on<F: Future>(future: F, cancel: &Cancel) -> Option<F::Output> {
    let outer = CLEANING_UP.replace(Some(Vec::new()));
    let output = poll_until_cancelled(future, cancel);
    for returned in CLEANING_UP.replace(outer).into_iter().flatten() {
        returned.wait(CLEAN_UP_TIMEOUT);
    }
    output
}

fn poll_until_cancelled<F: Future>(future: F, cancel: &Cancel) -> Option<F::Output> {
    #[cfg(feature = "tokio")]
    let (_inside, future) = (runtime().enter(), tokio::task::unconstrained(future));
    let (mut future, parker) = (pin!(future), Parker::new());
    let (waker, mut watch) = (parker.waker(), None);
    loop {
        if let Poll::Ready(output) = future.as_mut().poll(&mut task::Context::from_waker(&waker)) {
            return Some(output);
        }
        watch.get_or_insert_with(|| cancel.watch(waker.clone()));
        parker.park(None);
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

/// Starts a thread with the stack that a main thread has, plus room for `nesting` levels.
pub(crate) fn spawn(nesting: usize, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let stack = nesting.saturating_mul(32 << 10).saturating_add(8 << 20);
    thread::Builder::new().name("wsp".into()).stack_size(stack).spawn(work).map(drop)
}

/// Does `work` on a thread of its own. Dropping the future early cancels `cancel`.
pub(crate) async fn spawn_blocking<T: Send + 'static>(
    nesting: usize,
    cancel: Cancel,
    work: impl FnOnce() -> T + Send + 'static,
) -> io::Result<T> {
    struct Abandon {
        cancel: Cancel,
        returned: Cancel,
    }

    impl Drop for Abandon {
        fn drop(&mut self) {
            if self.returned.is_cancelled() {
                return;
            }
            self.cancel.cancel();
            let returned = self.cancel.ran_command().then(|| self.returned.clone());
            let _ = CLEANING_UP
                .try_with(|calls| calls.borrow_mut().as_mut().map(|calls| calls.extend(returned)));
        }
    }

    let guard = Abandon { cancel, returned: Cancel::new() };
    let shared = Arc::new(Mutex::new((None, Waker::noop().clone())));
    let (theirs, returned) = (shared.clone(), guard.returned.clone());
    spawn(nesting, move || {
        let output = work();
        returned.cancel();
        let mut shared = lock(&theirs);
        shared.0 = Some(output);
        shared.1.wake_by_ref();
    })?;
    let output = poll_fn(|context| {
        let mut shared = lock(&shared);
        shared.1.clone_from(context.waker());
        shared.0.take().map_or(Poll::Pending, Poll::Ready)
    });
    Ok(output.await)
}
