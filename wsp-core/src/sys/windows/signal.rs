//! The console's requests to end: Ctrl-C, Ctrl-Break, and its window being closed.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Sender};
use std::{io, process, thread};

use windows_sys::Win32::Foundation::STATUS_CONTROL_C_EXIT;
use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};

use super::check;

/// Stands for each of them, since they all end a process in the same way.
const SIGINT: i32 = 2;

static CAUGHT: OnceLock<Sender<i32>> = OnceLock::new();
/// While a child has the console, Ctrl-C is for it alone.
pub(super) static IS_LENT: AtomicBool = AtomicBool::new(false);

/// A parent cannot block them.
pub(crate) fn unblock_all() {}

/// Catches the requests to end. The result gives each as it comes.
pub(crate) fn catch() -> io::Result<impl FnMut() -> Option<i32> + Send> {
    let (sender, signals) = mpsc::channel();
    CAUGHT.set(sender).map_err(|_| io::ErrorKind::AlreadyExists)?;
    // SAFETY: the handler is sound to run at any moment, on a thread of its own.
    check(unsafe { SetConsoleCtrlHandler(Some(on_event), 1) })?;
    Ok(move || signals.recv().ok())
}

/// Acts as if a request had come. Says whether it has been caught.
pub(super) fn raise() -> bool {
    CAUGHT.get().is_some_and(|caught| caught.send(SIGINT).is_ok())
}

extern "system" fn on_event(event: u32) -> i32 {
    if event == CTRL_C_EVENT && IS_LENT.load(Relaxed) {
        return 1;
    }
    if !raise() {
        return 0;
    }
    if matches!(event, CTRL_C_EVENT | CTRL_BREAK_EVENT) {
        return 1;
    }
    // After any other, the system ends the process as soon as this returns.
    loop {
        thread::park();
    }
}

/// Ends the process as Ctrl-C would have, so that a shell sees the real cause.
pub(crate) fn die_of(_signal: i32) -> ! {
    process::exit(STATUS_CONTROL_C_EXIT)
}
