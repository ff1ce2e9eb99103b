//! Signals: those that ask a process to end, and the settings that a parent leaves us with.

use std::io;
use std::mem::MaybeUninit;
use std::sync::LazyLock;

use signal_hook::consts::{SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGTTIN, SIGTTOU};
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

/// Calls `spawn`, whose child gets the default action for every signal.
///
/// A child's group is in the terminal's background, where a prompt would stop it for good. With
/// SIGTTIN and SIGTTOU blocked, which it inherits, its read of the terminal fails instead.
pub(super) fn while_spawning<T>(spawn: impl FnOnce() -> T) -> T {
    LazyLock::force(&IGNORED);
    let before = change_mask(libc::SIG_BLOCK, &signal_set(&[SIGTTIN, SIGTTOU]));
    let child = spawn();
    change_mask(libc::SIG_SETMASK, &before);
    child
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
pub(crate) fn catch() -> io::Result<impl FnMut() -> Option<i32> + Send> {
    let wanted =
        [SIGINT, SIGQUIT, SIGTERM, SIGHUP].into_iter().filter(|signal| !IGNORED.contains(signal));
    let mut signals = Signals::new(wanted)?;
    Ok(move || signals.forever().next())
}

/// Ends the process as `signal` would have, so that a shell sees the real cause.
pub(crate) fn die_of(signal: i32) -> ! {
    let _ = signal_hook::low_level::emulate_default_handler(signal);
    std::process::exit(128 + signal)
}
