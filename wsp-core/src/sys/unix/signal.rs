//! Signals: those that ask a process to end, and the settings that a parent leaves us with.

use std::io;
use std::mem::MaybeUninit;
use std::sync::LazyLock;

use libc::{SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGTTIN, SIGTTOU};
#[cfg(feature = "commands")]
use signal_hook::iterator::Signals;

/// The signals that were ignored, as one is under `nohup`. They now have a handler that does
/// nothing, which is the same to us. But children would have gone on ignoring them, and with
/// SIGCHLD ignored the system throws away their exit statuses.
static IGNORED: LazyLock<Vec<i32>> = LazyLock::new(|| {
    // The standard library resets SIGPIPE, and children are meant to be deaf to the other two.
    let signals = (1..32).filter(|signal| ![SIGPIPE, SIGTTIN, SIGTTOU].contains(signal));
    let ignored: Vec<_> = signals.filter(|&signal| is_ignored(signal)).collect();
    extern "C" fn do_nothing(_: i32) {}
    for &signal in &ignored {
        // SAFETY: the handler is sound to run at any moment.
        unsafe { libc::signal(signal, do_nothing as *const () as libc::sighandler_t) };
    }
    ignored
});

fn is_ignored(signal: i32) -> bool {
    let mut action = MaybeUninit::<libc::sigaction>::zeroed();
    // SAFETY: with no new action, `sigaction` only writes the current one to `action`, a plain C
    // struct for which all zeros is also a valid value.
    unsafe {
        libc::sigaction(signal, std::ptr::null(), action.as_mut_ptr());
        action.assume_init().sa_sigaction == libc::SIG_IGN
    }
}

/// Calls `spawn`, whose child gets the default action for every signal, and has these `blocked`.
pub(super) fn while_spawning<T>(blocked: &[i32], spawn: impl FnOnce() -> T) -> T {
    LazyLock::force(&IGNORED);
    while_blocked(blocked, spawn)
}

pub(super) fn while_blocked<T>(signals: &[i32], work: impl FnOnce() -> T) -> T {
    let before = change_mask(libc::SIG_BLOCK, &signal_set(signals));
    let result = work();
    change_mask(libc::SIG_SETMASK, &before);
    result
}

/// A signal's earlier action, which it gets back when this is dropped.
pub(super) struct Replaced(i32, libc::sigaction);

impl Replaced {
    /// `None` is the default action. A handler must be sound to run at any moment.
    pub(super) fn new(signal: i32, handler: Option<extern "C" fn(i32)>) -> Self {
        // SAFETY: all zeros is a valid action, with an empty mask.
        unsafe {
            let [mut action, mut earlier]: [libc::sigaction; 2] = std::mem::zeroed();
            action.sa_sigaction = handler.map_or(libc::SIG_DFL, |handler| handler as _);
            action.sa_flags = libc::SA_RESTART;
            libc::sigaction(signal, &action, &mut earlier);
            Self(signal, earlier)
        }
    }
}

impl Drop for Replaced {
    fn drop(&mut self) {
        // SAFETY: the system gave us this action.
        unsafe { libc::sigaction(self.0, &self.1, std::ptr::null_mut()) };
    }
}

/// Stops our process group with `signal`, and returns once we have been continued.
pub(super) fn stop_our_group(signal: i32) {
    let _default = Replaced::new(signal, None);
    // Another thread may take the group's signal after `kill` has returned, so this thread gets one
    // of its own. Being continued discards whichever is left.
    // SAFETY: neither has preconditions.
    while_blocked(&[signal], || unsafe { (libc::raise(signal), libc::kill(0, signal)) });
}

/// Unblocks what our parent had blocked, for this thread and those that it starts.
pub(crate) fn unblock_all() {
    change_mask(libc::SIG_SETMASK, &signal_set(&[]));
}

fn signal_set(signals: &[i32]) -> libc::sigset_t {
    let mut set = MaybeUninit::uninit();
    // SAFETY: `sigemptyset` initialises the set.
    unsafe {
        libc::sigemptyset(set.as_mut_ptr());
        for &signal in signals {
            libc::sigaddset(set.as_mut_ptr(), signal);
        }
        set.assume_init()
    }
}

/// Changes this thread's mask, and gives it as it was.
fn change_mask(how: i32, set: &libc::sigset_t) -> libc::sigset_t {
    let mut before = signal_set(&[]);
    // SAFETY: both sets are initialised.
    unsafe { libc::pthread_sigmask(how, set, &mut before) };
    before
}

/// Catches the signals that ask us to end, unless they are ignored. The result gives each as it comes.
#[cfg(feature = "commands")]
pub(crate) fn catch() -> io::Result<impl FnMut() -> Option<i32> + Send> {
    let wanted =
        [SIGINT, SIGQUIT, SIGTERM, SIGHUP].into_iter().filter(|signal| !IGNORED.contains(signal));
    let mut signals = Signals::new(wanted)?;
    Ok(move || signals.forever().next())
}

/// Ends the process as `signal` would have, so that a shell sees the real cause.
#[cfg(feature = "commands")]
pub(crate) fn die_of(signal: i32) -> ! {
    let _ = signal_hook::low_level::emulate_default_handler(signal);
    std::process::exit(128 + signal)
}
