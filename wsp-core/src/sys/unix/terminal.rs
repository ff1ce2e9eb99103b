//! Job control for one child, as a shell does it.
//!
//! The child has a group of its own, so that all its descendants can be stopped. To the shell that
//! started us, it and we must still behave as one job.

use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, OwnedFd};
use std::process::{Child, Command};
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use libc::{SIGINT, SIGQUIT, SIGTSTP, SIGTTIN, SIGTTOU, SIGWINCH};
use rustix::io::retry_on_intr;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, getpgrp, kill_process_group, waitid};
use rustix::termios::{OptionalActions, Termios, tcgetattr, tcgetpgrp, tcsetattr, tcsetpgrp};

use super::group;
use super::signal::{self, Replaced};
use crate::sys::stdio::Stdio;

/// Between tries at the terminal, where no shell is left to stop us and bring us back.
const RETRY_INTERVAL: Duration = Duration::from_millis(100);

/// The group that gets the terminal's signals when they come to us.
static CHILD: AtomicI32 = AtomicI32::new(0);

/// The terminal that controls us.
pub(crate) struct Terminal {
    device: OwnedFd,
    /// Others in a pipeline, such as a pager, keep the terminal until the child tries to use it.
    is_in_pipeline: bool,
}

/// A child's use of the terminal. Dropping it takes the terminal back.
pub(crate) struct Foreground {
    job: Arc<Mutex<Option<Job>>>,
}

struct Job {
    terminal: Terminal,
    child: Pid,
    wants_terminal: bool,
    /// The terminal's modes as they were before the child had it, and when it last stopped.
    our_modes: Option<Termios>,
    its_modes: Option<Termios>,
    _passed_on: [Replaced; 4],
}

impl Terminal {
    /// `None` unless it is `stdio` or our stderr.
    pub(crate) fn of(stdio: &Stdio) -> Option<Self> {
        let stderr = io::stderr();
        let streams = [stdio.input.as_fd(), stdio.output.as_fd(), stderr.as_fd()];
        let device = streams.into_iter().find(|stream| tcgetpgrp(stream).is_ok())?;
        let is_in_pipeline = !stdio.input.is_terminal() || !stdio.output.is_terminal();
        Some(Self { device: device.try_clone_to_owned().ok()?, is_in_pipeline })
    }

    /// As [`group::spawn`], for a child that is stopped when it uses a terminal it does not have.
    pub(crate) fn spawn(command: &mut Command) -> io::Result<Child> {
        group::spawn_blocking_signals(command, &[])
    }

    /// Gives the terminal, and its signals, to a child from [`spawn`](Self::spawn).
    pub(crate) fn lend(self, child: u32) -> io::Result<Foreground> {
        extern "C" fn pass_on(signal: i32) {
            // SAFETY: it has no preconditions, and a signal's handler may call it.
            unsafe { libc::killpg(CHILD.load(Relaxed), signal) };
        }
        let child = Pid::from_raw(child as i32).ok_or(io::ErrorKind::InvalidInput)?;
        CHILD.store(child.as_raw_pid(), Relaxed);
        let mut job = Job {
            wants_terminal: !self.is_in_pipeline,
            our_modes: None,
            its_modes: None,
            terminal: self,
            child,
            _passed_on: [SIGINT, SIGQUIT, SIGTSTP, SIGWINCH]
                .map(|signal| Replaced::new(signal, Some(pass_on))),
        };
        job.give();
        let foreground = Foreground { job: Arc::new(Mutex::new(Some(job))) };
        let job = foreground.job.clone();
        let follow = move || {
            while let Some(signal) = next_stop(child) {
                lock(&job).iter_mut().for_each(|job| job.stopped(signal));
            }
        };
        thread::Builder::new().name("wsp-job".into()).spawn(follow).map(|_| foreground)
    }

    fn belongs_to(&self, group: Pid) -> bool {
        tcgetpgrp(&self.device) == Ok(group)
    }

    /// A terminal that has been hung up refuses, and needs neither change.
    fn hand_to(&self, group: Pid, modes: Option<Termios>) {
        signal::while_blocked(&[SIGTTOU], || {
            let _ = modes.map(|modes| tcsetattr(&self.device, OptionalActions::Drain, &modes));
            let _ = tcsetpgrp(&self.device, group);
        });
    }
}

/// The signal that next stops `child`, or `None` once it has ended. It is left to be waited for.
fn next_stop(child: Pid) -> Option<i32> {
    let wait = |options| retry_on_intr(|| waitid(WaitId::Pid(child), options)).ok().flatten();
    let status = wait(WaitIdOptions::STOPPED | WaitIdOptions::EXITED | WaitIdOptions::NOWAIT)?;
    let signal = status.stopping_signal()?;
    wait(WaitIdOptions::STOPPED | WaitIdOptions::NOHANG);
    Some(signal)
}

fn lock(job: &Mutex<Option<Job>>) -> MutexGuard<'_, Option<Job>> {
    job.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Job {
    /// Gives the child the terminal, if it wants it and we have it. Says whether it has it now.
    fn give(&mut self) -> bool {
        if self.wants_terminal && self.terminal.belongs_to(getpgrp()) {
            self.our_modes = tcgetattr(&self.terminal.device).ok();
            self.terminal.hand_to(self.child, self.its_modes.take());
        }
        self.terminal.belongs_to(self.child)
    }

    /// Says whether the child had it.
    fn take_back(&mut self) -> bool {
        let Some(modes) = self.our_modes.take() else { return false };
        self.its_modes = tcgetattr(&self.terminal.device).ok();
        self.terminal.hand_to(getpgrp(), Some(modes));
        true
    }

    fn stopped(&mut self, signal: i32) {
        let needs_terminal = [SIGTTIN, SIGTTOU].contains(&signal);
        self.wants_terminal |= needs_terminal;
        if !(needs_terminal && self.give()) {
            self.take_back();
            signal::stop_our_group(if needs_terminal { signal } else { SIGTSTP });
            if !self.give() && needs_terminal {
                thread::sleep(RETRY_INTERVAL);
            }
        }
        let _ = kill_process_group(self.child, Signal::CONT);
    }
}

impl Foreground {
    /// Takes the terminal back from a child that has exited unprompted. Says whether Ctrl-C ended
    /// it, in which case we, and a script that runs us, now get that signal too.
    pub(crate) fn end(self, exit_code: i32) -> bool {
        let Some(mut job) = lock(&self.job).take() else { return false };
        if exit_code >= 0 && job.our_modes.is_some() {
            // What it has changed, it meant to, as `stty` does.
            job.our_modes = tcgetattr(&job.terminal.device).ok();
        }
        let had_terminal = job.take_back();
        drop(job);
        if exit_code == -SIGINT {
            // SAFETY: neither has preconditions.
            unsafe { libc::kill(if had_terminal { 0 } else { libc::getpid() }, SIGINT) };
        }
        exit_code == -SIGINT
    }
}

impl Drop for Foreground {
    fn drop(&mut self) {
        if let Some(mut job) = lock(&self.job).take() {
            job.take_back();
        }
    }
}
