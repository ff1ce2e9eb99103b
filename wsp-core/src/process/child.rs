//! A child process that cannot be left behind.

use std::io;
use std::process::{self, ChildStderr, ChildStdin, ChildStdout};
use std::time::{Duration, Instant};

use super::{reaper, running, signals};
use crate::error::secrets::redact;
use crate::sys::group::{self, ProcessTree};
use crate::sys::pipes::{ExitNotice, Pipes, WakePipe};
use crate::sys::programs;
use crate::task::cancel::CLEAN_UP_TIMEOUT;

/// How long a child has between being asked to end and being killed: enough to remove a lock file.
pub(super) const TERMINATE_TIMEOUT: Duration = Duration::from_millis(250);

/// Dropping this stops the child and its descendants, unless it has exited by itself.
pub(crate) struct Child {
    process: process::Child,
    exit_code: Option<i32>,
}

/// A child's pipes as the standard library has them, where reads and writes wait.
pub(crate) struct BlockingPipes<'a> {
    pub(crate) stdin: &'a mut Option<ChildStdin>,
    pub(crate) stdout: &'a mut Option<ChildStdout>,
    pub(crate) stderr: &'a mut Option<ChildStderr>,
}

impl Child {
    /// Starts a server or a worker, which is stopped even if we are killed.
    pub(crate) fn spawn(mut command: process::Command) -> io::Result<Self> {
        Self::spawn_brief(&mut command).inspect(|_| reaper::start())
    }

    /// Starts a child that should soon end, or ends by itself when we do. Until the reaper has
    /// been started, nothing stops it if we are killed.
    pub(crate) fn spawn_brief(command: &mut process::Command) -> io::Result<Self> {
        Self::start(command, group::spawn)
    }

    /// As [`spawn_brief`](Self::spawn_brief), for a child that will be lent the terminal.
    #[cfg(feature = "commands")]
    pub(super) fn spawn_on_terminal(command: &mut process::Command) -> io::Result<Self> {
        Self::start(command, crate::sys::terminal::Terminal::spawn)
    }

    fn start(
        command: &mut process::Command,
        spawn: fn(&mut process::Command) -> io::Result<process::Child>,
    ) -> io::Result<Self> {
        programs::check_arguments(command)?;
        log::debug!(
            "running {:?} {}",
            command.get_program(),
            redact(&format!("{:?}", command.get_args().collect::<Vec<_>>()))
        );
        signals::listen();
        reaper::start_if_eager();
        let process = spawn(command)?;
        reaper::add(process.id());
        Ok(Self { process, exit_code: None })
    }

    pub(super) fn id(&self) -> u32 {
        self.process.id()
    }

    pub(crate) fn pipes(&mut self) -> BlockingPipes<'_> {
        let process::Child { stdin, stdout, stderr, .. } = &mut self.process;
        BlockingPipes { stdin, stdout, stderr }
    }

    /// Takes the pipes, to wait on them, the child's exit, a deadline and a cancel at once.
    pub(super) fn take_pipes(&mut self, wake: WakePipe) -> io::Result<Pipes> {
        Pipes::new(&mut self.process, wake)
    }

    /// The exit code, if the child has exited.
    pub(crate) fn try_wait(&mut self) -> io::Result<Option<i32>> {
        if self.exit_code.is_none()
            && let Some(status) = self.process.try_wait()?
        {
            running::remove(self.id());
            reaper::remove(self.id());
            group::release(self.id());
            self.exit_code = Some(group::exit_code(status));
        }
        Ok(self.exit_code)
    }

    /// The exit code, if the child exits within `timeout`.
    pub(crate) fn wait_timeout(&mut self, timeout: Duration) -> io::Result<Option<i32>> {
        let start = Instant::now();
        while self.try_wait()?.is_none() && start.elapsed() < timeout {
            ExitNotice::of(&self.process).wait(timeout.saturating_sub(start.elapsed()))?;
        }
        Ok(self.exit_code)
    }

    /// Ends the child and its descendants, by force if they do not go when asked.
    pub(crate) fn stop(&mut self) {
        if self.exit_code.is_some() {
            return;
        }
        let tree = ProcessTree::of(self.id());
        tree.terminate();
        let _ = self.wait_timeout(TERMINATE_TIMEOUT);
        tree.kill();
        let _ = self.wait_timeout(Duration::MAX);
    }

    /// As [`stop`](Self::stop), for a server, which ends its own descendants and may first have
    /// work to undo: it alone is asked to end, and it gets longer to do so.
    pub(crate) fn stop_server(&mut self) {
        if self.exit_code.is_some() {
            return;
        }
        signals::note_clean_up();
        let tree = ProcessTree::of(self.id());
        group::terminate_leader(self.id());
        let _ = self.wait_timeout(CLEAN_UP_TIMEOUT);
        self.stop();
        tree.kill();
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.stop();
    }
}
