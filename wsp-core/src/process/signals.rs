//! Ctrl-C and its kin. Children have their own process groups, so only we can pass it on.

use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::sync::{Mutex, Once};
use std::thread;
use std::time::{Duration, Instant};

#[cfg(feature = "commands")]
use super::{reaper, running};
use crate::sys::signal;
use crate::task::cancel::{CLEAN_UP_TIMEOUT, Cancel};
use crate::util::sync::lock;

/// A call that runs no command for this long is not cleaning up; it has not noticed.
const IDLE_TIMEOUT: Duration = Duration::from_millis(500);

static TO_CANCEL: Mutex<Option<Cancel>> = Mutex::new(None);
/// What the first signal cancels instead, which ends nothing.
static TO_STOP: Mutex<Option<Cancel>> = Mutex::new(None);
static RECEIVED: AtomicI32 = AtomicI32::new(0);
static IS_CLEANING_UP: AtomicBool = AtomicBool::new(false);

/// While this lives, SIGINT, SIGQUIT, SIGTERM and SIGHUP stop our children before they end us.
///
/// The command line and [`Server::serve_stdio`](crate::Server::serve_stdio) do this themselves.
/// If you write your own `main`, keep one alive so that Ctrl-C gives a call time to undo its work.
#[derive(Debug)]
#[must_use]
pub struct Signals(Option<Cancel>);

impl Signals {
    /// Makes a signal cancel `cancel`. The process then ends by that signal when the result is
    /// dropped, or after five seconds at most. Until a child has been started, it ends at once.
    pub fn catch(cancel: Cancel) -> Self {
        signal::unblock_all();
        Self(lock(&TO_CANCEL).replace(cancel))
    }

    /// As [`catch`](Self::catch), but the first signal only cancels `stop`.
    #[cfg(feature = "commands")]
    pub(crate) fn catch_after(stop: Cancel, cancel: Cancel) -> Self {
        *lock(&TO_STOP) = Some(stop);
        let this = Self::catch(cancel);
        listen();
        this
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        #[cfg(feature = "commands")]
        if let signal @ 1.. = RECEIVED.load(Ordering::Acquire) {
            die_of(signal);
        }
        *lock(&TO_CANCEL) = self.0.take();
        *lock(&TO_STOP) = None;
        #[cfg(feature = "commands")]
        reaper::stop_if_idle();
    }
}

/// The token that a signal cancels, for work that belongs to no call.
pub(crate) fn interrupt() -> Cancel {
    lock(&TO_CANCEL).clone().unwrap_or_default()
}

/// Starts to listen, if asked to. A call that runs no command never pays for the thread.
#[cfg(feature = "commands")]
pub(super) fn listen() {
    static LISTENING: Once = Once::new();
    if LISTENING.is_completed() || lock(&TO_CANCEL).is_none() {
        return;
    }
    LISTENING.call_once(|| {
        let listening = signal::catch().and_then(|mut next| {
            let work = move || std::iter::from_fn(&mut next).for_each(on_signal);
            thread::Builder::new().name("wsp-signals".into()).spawn(work)
        });
        if let Err(error) = listening {
            log::warn!("cannot catch signals: {error}");
        }
    });
}

/// Says that a call has noticed the signal, so that it gets its time even if it runs no command.
pub(crate) fn note_clean_up() {
    IS_CLEANING_UP.store(RECEIVED.load(Ordering::Acquire) != 0, Ordering::Release);
}

#[cfg(feature = "commands")]
fn on_signal(signal: i32) {
    if let Some(stop) = lock(&TO_STOP).take() {
        return stop.cancel();
    }
    RECEIVED.store(signal, Ordering::Release);
    let cancel = lock(&TO_CANCEL).clone();
    if let Some(cancel) = cancel {
        cancel.cancel();
        let (start, mut busy) = (Instant::now(), Instant::now());
        while start.elapsed() < CLEAN_UP_TIMEOUT && busy.elapsed() < IDLE_TIMEOUT {
            thread::sleep(Duration::from_millis(5));
            if running::any() || IS_CLEANING_UP.load(Ordering::Acquire) {
                busy = Instant::now();
            }
        }
    }
    die_of(signal)
}

#[cfg(feature = "commands")]
fn die_of(signal: i32) -> ! {
    running::kill_commands();
    signal::die_of(signal)
}
