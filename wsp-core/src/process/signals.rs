//! Ctrl-C and its kin. Children have their own process groups, so only we can pass it on.

use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::sync::{Mutex, Once};
use std::thread;
use std::time::{Duration, Instant};

use super::living;
use crate::sys::signal;
use crate::task::cancel::Cancel;
use crate::util::sync::lock;

/// How long a cancelled call that ran commands has to undo its work.
pub(crate) const CLEAN_UP: Duration = Duration::from_secs(5);
/// A call that runs no command for this long is not cleaning up; it has not noticed.
const QUIET: Duration = Duration::from_millis(500);

static TO_CANCEL: Mutex<Option<Cancel>> = Mutex::new(None);
static RECEIVED: AtomicI32 = AtomicI32::new(0);
static IS_CLEANING_UP: AtomicBool = AtomicBool::new(false);

/// While this lives, SIGINT, SIGQUIT, SIGTERM and SIGHUP stop our children before they end us.
///
/// The command line and [`Server::serve_stdio`](crate::Server::serve_stdio) do this themselves.
/// Any other program that runs commands should hold one, or cancel from its own signal handler.
#[derive(Debug)]
#[must_use]
pub struct Signals(());

impl Signals {
    /// Makes a signal throw `cancel`. The process then ends by that signal when the result is
    /// dropped, or after five seconds at most. Until a child has been started, it ends at once.
    pub fn catch(cancel: Cancel) -> Self {
        *lock(&TO_CANCEL) = Some(cancel);
        Self(())
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        match RECEIVED.load(Ordering::Acquire) {
            0 => *lock(&TO_CANCEL) = None,
            signal => die_of(signal),
        }
    }
}

/// The switch that a signal throws, for work that belongs to no call.
pub(crate) fn interrupt() -> Cancel {
    lock(&TO_CANCEL).clone().unwrap_or_default()
}

/// Starts to listen, if asked to. A call that runs no command never pays for the thread.
pub(super) fn arm() {
    static ARMED: Once = Once::new();
    if ARMED.is_completed() || lock(&TO_CANCEL).is_none() {
        return;
    }
    ARMED.call_once(|| {
        let listening = signal::catch().and_then(|mut next| {
            thread::Builder::new().name("wsp-signals".into()).spawn(move || next().map(wind_up))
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

fn wind_up(signal: i32) {
    RECEIVED.store(signal, Ordering::Release);
    let cancel = lock(&TO_CANCEL).clone();
    if let Some(cancel) = cancel {
        cancel.cancel();
        let (start, mut busy) = (Instant::now(), Instant::now());
        while start.elapsed() < CLEAN_UP && busy.elapsed() < QUIET {
            thread::sleep(Duration::from_millis(5));
            if living::any() || IS_CLEANING_UP.load(Ordering::Acquire) {
                busy = Instant::now();
            }
        }
    }
    die_of(signal)
}

fn die_of(signal: i32) -> ! {
    living::kill_all();
    signal::die_of(signal)
}
