//! A child process that cannot be left behind.

use std::io::{self, PipeReader};
use std::process::{self, ChildStderr, ChildStdin, ChildStdout};
use std::time::{Duration, Instant};

use super::{living, signals};
use crate::sys::group::{self, Family};
use crate::sys::pipes::{self, ExitNotice};

/// How long a child has between being asked to end and being killed: enough to remove a lock file.
const PATIENCE: Duration = Duration::from_millis(250);

/// Dropping this stops the child and its descendants, unless it has exited by itself.
pub(crate) struct Child {
    process: process::Child,
    notice: ExitNotice,
    exit_code: Option<i32>,
}

pub(crate) struct Pipes<'a> {
    pub(crate) stdin: &'a mut Option<ChildStdin>,
    pub(crate) stdout: &'a mut Option<ChildStdout>,
    pub(crate) stderr: &'a mut Option<ChildStderr>,
}

impl Child {
    pub(crate) fn spawn(mut command: process::Command) -> io::Result<Self> {
        log::debug!(
            "running {:?} {:?}",
            command.get_program(),
            command.get_args().collect::<Vec<_>>()
        );
        signals::arm();
        let process = living::start(&mut command)?;
        Ok(Self { notice: ExitNotice::of(&process), process, exit_code: None })
    }

    pub(crate) fn pipes(&mut self) -> Pipes<'_> {
        let process::Child { stdin, stdout, stderr, .. } = &mut self.process;
        Pipes { stdin, stdout, stderr }
    }

    /// The exit code, if the child has exited.
    pub(crate) fn try_wait(&mut self) -> io::Result<Option<i32>> {
        if self.exit_code.is_none()
            && let Some(status) = self.process.try_wait()?
        {
            living::forget(self.process.id());
            self.exit_code = Some(group::exit_code(status));
        }
        Ok(self.exit_code)
    }

    /// The exit code, if the child exits within `time`.
    pub(crate) fn wait_timeout(&mut self, time: Duration) -> io::Result<Option<i32>> {
        let start = Instant::now();
        while self.try_wait()?.is_none() && start.elapsed() < time {
            self.notice.wait(None, Some(time.saturating_sub(start.elapsed())))?;
        }
        Ok(self.exit_code)
    }

    /// Ends the child and its descendants, by force if they do not go when asked.
    pub(crate) fn stop(&mut self) {
        if self.exit_code.is_some() {
            return;
        }
        let family = Family::of(self.process.id());
        family.ask_to_end();
        let _ = self.wait_timeout(PATIENCE);
        family.kill();
        let _ = self.wait_timeout(Duration::MAX);
    }

    /// As [`stop`](Self::stop), for a child that ends its own descendants and may first have work
    /// to undo: it alone is asked to end, and it gets longer to do so.
    pub(crate) fn dismiss(&mut self) {
        if self.exit_code.is_some() {
            return;
        }
        let family = Family::of(self.process.id());
        group::ask_leader_to_end(self.process.id());
        let _ = self.wait_timeout(signals::CLEAN_UP);
        self.stop();
        family.kill();
    }

    pub(super) fn never_block(&self) -> io::Result<()> {
        pipes::never_block(&self.process)
    }

    /// Waits until the child or a pipe may need attention, `bell` rings or `longest` has passed.
    pub(super) fn wait_for_news(
        &self,
        bell: &PipeReader,
        longest: Option<Duration>,
    ) -> io::Result<()> {
        self.notice.wait(Some((&self.process, bell)), longest)
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.stop();
    }
}
