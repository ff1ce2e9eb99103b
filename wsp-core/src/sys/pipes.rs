//! Waiting on a child and its pipes at once, without threads.

use std::io::{self, PipeReader};
use std::os::fd::{AsFd, OwnedFd};
use std::process::Child;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionbio};

/// How often to look for a child's exit where the system gives no notice of it.
const TICK: Duration = Duration::from_millis(5);

/// Makes reads and writes of the child's pipes return `WouldBlock` instead of waiting.
pub(crate) fn never_block(child: &Child) -> io::Result<()> {
    for (pipe, _) in pipes(child) {
        ioctl_fionbio(pipe, true)?;
    }
    Ok(())
}

fn pipes(child: &Child) -> impl Iterator<Item = (std::os::fd::BorrowedFd<'_>, PollFlags)> {
    let stdin = child.stdin.as_ref().map(|pipe| (pipe.as_fd(), PollFlags::OUT));
    let stdout = child.stdout.as_ref().map(|pipe| (pipe.as_fd(), PollFlags::IN));
    let stderr = child.stderr.as_ref().map(|pipe| (pipe.as_fd(), PollFlags::IN));
    [stdin, stdout, stderr].into_iter().flatten()
}

/// Notice of one child's exit.
pub(crate) struct ExitNotice(Option<OwnedFd>);

impl ExitNotice {
    #[cfg(target_os = "linux")]
    pub(crate) fn of(child: &Child) -> Self {
        use rustix::process::{Pid, PidfdFlags, pidfd_open};
        Self(pidfd_open(Pid::from_child(child), PidfdFlags::empty()).ok())
    }

    #[cfg(not(target_os = "linux"))]
    pub(crate) fn of(_: &Child) -> Self {
        Self(None)
    }

    /// Returns when the child may have exited, one of the pipes of `busy` may be ready, `bell` has
    /// been written to or `longest` has passed.
    pub(crate) fn wait(
        &self,
        busy: Option<(&Child, &PipeReader)>,
        longest: Option<Duration>,
    ) -> io::Result<()> {
        let mut watched = Vec::with_capacity(5);
        watched.extend(self.0.as_ref().map(|exit| PollFd::new(exit, PollFlags::IN)));
        if let Some((child, bell)) = busy {
            watched.push(PollFd::new(bell, PollFlags::IN));
            watched.extend(pipes(child).map(|(pipe, event)| PollFd::from_borrowed_fd(pipe, event)));
        }
        let longest = longest.into_iter().chain(self.0.is_none().then_some(TICK)).min();
        match poll(&mut watched, longest.and_then(|time| Timespec::try_from(time).ok()).as_ref()) {
            Ok(_) | Err(Errno::INTR) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }
}
