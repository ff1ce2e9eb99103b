//! Running a command on our own stdin, stdout and stderr, and so on our terminal.

use std::io;
use std::process;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use super::capture::{Ended, Settings, capture};
use super::child::Child;
use super::signals;
use crate::sys::pipes::Pipes;
use crate::sys::stdio::Stdio;
use crate::sys::terminal::Terminal;

/// How long a signal that we have sent ourselves may take to arrive. It may be ignored.
const SIGNAL_TIMEOUT: Duration = Duration::from_millis(250);

/// The streams that a call's commands may have, one command at a time.
#[derive(Clone)]
pub(crate) struct Passthrough(Arc<Mutex<Stdio>>);

/// One command's use of the streams.
pub(super) struct Turn<'a> {
    stdio: MutexGuard<'a, Stdio>,
    terminal: Option<Terminal>,
}

impl Passthrough {
    pub(crate) fn new(stdio: Stdio) -> Self {
        Self(Arc::new(Mutex::new(stdio)))
    }

    /// `None` while another command has them.
    pub(super) fn take_turn(&self) -> Option<Turn<'_>> {
        let stdio = self.0.try_lock().ok()?;
        Some(Turn { terminal: Terminal::of(&stdio), stdio })
    }
}

impl Turn<'_> {
    pub(super) fn spawn(&self, command: &mut process::Command) -> io::Result<Child> {
        let Stdio { input, output } = self.stdio.try_clone()?;
        command.stdin(input).stdout(output).stderr(process::Stdio::inherit());
        match self.terminal {
            Some(_) => Child::spawn_on_terminal(command),
            None => Child::spawn_brief(command),
        }
    }

    /// As [`capture`], for the child from [`spawn`](Self::spawn), of which there is no output to keep.
    pub(super) fn wait(self, child: Child, pipes: Pipes, settings: &Settings) -> io::Result<Ended> {
        let foreground = self.terminal.map(|terminal| terminal.lend(child.id())).transpose()?;
        let ended = capture(child, pipes, settings)?;
        let foreground = foreground.filter(|_| ended.stopped.is_none());
        if foreground.is_some_and(|foreground| foreground.end(ended.exit_code)) {
            signals::interrupt().wait(SIGNAL_TIMEOUT);
        }
        Ok(ended)
    }
}
