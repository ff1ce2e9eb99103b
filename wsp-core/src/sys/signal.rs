//! The signals that ask a process to end.

use std::io;
use std::mem::MaybeUninit;

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

/// Catches them from now on. The result gives each as it comes.
pub(crate) fn catch() -> io::Result<impl FnMut() -> Option<i32> + Send> {
    let wanted =
        [SIGINT, SIGQUIT, SIGTERM, SIGHUP].into_iter().filter(|&signal| !is_ignored(signal));
    let mut signals = Signals::new(wanted)?;
    Ok(move || signals.forever().next())
}

/// `nohup`, for one, starts us with a signal ignored, and it must stay so.
fn is_ignored(signal: i32) -> bool {
    let mut action = MaybeUninit::<libc::sigaction>::zeroed();
    // SAFETY: with no new action, `sigaction` only writes the current one to `action`, a plain C
    // struct for which all zeros is also a valid value.
    unsafe {
        libc::sigaction(signal, std::ptr::null(), action.as_mut_ptr());
        action.assume_init().sa_sigaction == libc::SIG_IGN
    }
}

/// Ends the process as `signal` would have, so that a shell sees the real cause.
pub(crate) fn die_of(signal: i32) -> ! {
    let _ = signal_hook::low_level::emulate_default_handler(signal);
    std::process::exit(128 + signal)
}
