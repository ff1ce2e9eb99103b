//! Sharing the console with one child.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::windows::io::AsRawHandle;
use std::process::{Child, Command};
use std::sync::atomic::Ordering::Relaxed;

use windows_sys::Win32::Foundation::STATUS_CONTROL_C_EXIT;
use windows_sys::Win32::System::Console::{GetConsoleMode, SetConsoleMode};

use super::group;
use super::signal::IS_LENT;
use crate::sys::stdio::Stdio;

/// Our console's keyboard and screen, with their modes from before the child started.
pub(crate) struct Terminal(Vec<(File, u32)>);

/// A child's use of the console. Dropping it takes the console back.
pub(crate) struct Foreground(Terminal);

impl Terminal {
    /// `None` unless it is `stdio` or our stderr.
    pub(crate) fn of(stdio: &Stdio) -> Option<Self> {
        let with_mode = |name| {
            let (file, mut mode) = (File::options().read(true).write(true).open(name).ok()?, 0);
            // SAFETY: the handle is open.
            (unsafe { GetConsoleMode(file.as_raw_handle(), &mut mode) } != 0).then_some((file, mode))
        };
        (stdio.input.is_terminal() || stdio.output.is_terminal() || io::stderr().is_terminal())
            .then(|| Self(["CONIN$", "CONOUT$"].into_iter().filter_map(with_mode).collect()))
    }

    /// As [`group::spawn`], for a child that Ctrl-C reaches.
    pub(crate) fn spawn(command: &mut Command) -> io::Result<Child> {
        group::spawn_with(command, 0)
    }

    /// Leaves Ctrl-C to a child from [`spawn`](Self::spawn).
    pub(crate) fn lend(self, _child: u32) -> io::Result<Foreground> {
        IS_LENT.store(true, Relaxed);
        Ok(Foreground(self))
    }
}

impl Foreground {
    /// Takes the console back from a child that has exited unprompted. Says whether Ctrl-C ended
    /// it, in which case we now get that too.
    pub(crate) fn end(self, exit_code: i32) -> bool {
        drop(self);
        exit_code == STATUS_CONTROL_C_EXIT && super::signal::raise()
    }
}

impl Drop for Foreground {
    fn drop(&mut self) {
        IS_LENT.store(false, Relaxed);
        for (file, mode) in &self.0.0 {
            // SAFETY: the handle is open.
            unsafe { SetConsoleMode(file.as_raw_handle(), *mode) };
        }
    }
}
