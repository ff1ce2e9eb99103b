//! Waiting on a child and its pipes at once, without threads.

use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout};
use std::sync::Arc;
use std::task::{Wake, Waker};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionbio};

/// How often to look for a child's exit where the system gives no notice of it.
const EXIT_POLL: Duration = Duration::from_millis(5);
/// The most to read at once. No pipe holds more.
const MAX_READ_BYTES: u64 = 1 << 20;

/// Lets another thread interrupt [`Pipes::wait`]. It is made before the child is, so that a
/// shortage of files shows while there is still nothing to undo.
pub(crate) struct WakePipe(PipeReader, Arc<WakeWriter>);

struct WakeWriter(PipeWriter);

impl WakePipe {
    pub(crate) fn new() -> io::Result<Self> {
        io::pipe().map(|(reader, writer)| Self(reader, Arc::new(WakeWriter(writer))))
    }

    pub(super) fn waker(&self) -> Waker {
        self.1.clone().into()
    }

    /// Returns when one of `watched` is ready, when woken, or after `timeout`.
    pub(super) fn poll<'a>(
        &'a self,
        watched: &mut Vec<PollFd<'a>>,
        timeout: Option<Duration>,
    ) -> io::Result<()> {
        watched.push(PollFd::new(&self.0, PollFlags::IN));
        poll_for(watched, timeout)?;
        if watched.pop().is_some_and(|wake| wake.revents().contains(PollFlags::IN)) {
            let _ = (&self.0).read(&mut [0; 64])?;
        }
        Ok(())
    }
}

fn poll_for(watched: &mut [PollFd<'_>], timeout: Option<Duration>) -> io::Result<()> {
    match poll(watched, timeout.and_then(|time| Timespec::try_from(time).ok()).as_ref()) {
        Ok(_) | Err(Errno::INTR) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

impl Wake for WakeWriter {
    fn wake(self: Arc<Self>) {
        let _ = (&self.0).write(&[0]);
    }
}

/// A child's pipes. No read or write of them waits.
pub(crate) struct Pipes {
    stdin: Option<ChildStdin>,
    stdout: Option<ChildStdout>,
    stderr: Option<ChildStderr>,
    wake: WakePipe,
    exit: ExitNotice,
}

impl Pipes {
    /// Takes whichever pipes `child` has.
    pub(crate) fn new(child: &mut Child, wake: WakePipe) -> io::Result<Self> {
        let (stdin, stdout, stderr) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let pipes = Self { stdin, stdout, stderr, wake, exit: ExitNotice::of(child) };
        pipes.open(true).try_for_each(|pipe| ioctl_fionbio(pipe, true))?;
        Ok(pipes)
    }

    fn open(&self, stdin_too: bool) -> impl Iterator<Item = PollFd<'_>> {
        let stdin =
            self.stdin.as_ref().filter(|_| stdin_too).map(|pipe| PollFd::new(pipe, PollFlags::OUT));
        let outputs =
            [self.stdout.as_ref().map(AsFd::as_fd), self.stderr.as_ref().map(AsFd::as_fd)];
        outputs
            .into_iter()
            .flatten()
            .map(|pipe| PollFd::from_borrowed_fd(pipe, PollFlags::IN))
            .chain(stdin)
    }

    /// A waker that makes the current or the next [`wait`](Self::wait) return.
    pub(crate) fn waker(&self) -> Waker {
        self.wake.waker()
    }

    /// Returns when the child may have exited or written something, when it can take more input
    /// and we `have_input`, when woken, or after `timeout`.
    pub(crate) fn wait(&self, have_input: bool, timeout: Option<Duration>) -> io::Result<()> {
        let mut watched = Vec::with_capacity(5);
        watched.extend(self.open(have_input).chain(self.exit.poll_fd()));
        self.wake.poll(&mut watched, self.exit.limit(timeout))
    }

    /// Writes as much of `input` as the child will take now, and leaves the rest in it.
    pub(crate) fn write(&mut self, input: &mut &[u8]) {
        let Some(pipe) = self.stdin.as_mut().filter(|_| !input.is_empty()) else { return };
        match pipe.write(input) {
            Ok(count) => *input = &input[count..],
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            // The child wants no more.
            Err(_) => (self.stdin, *input) = (None, &[]),
        }
    }

    pub(crate) fn close_stdin(&mut self) {
        self.stdin = None;
    }

    /// Appends what the child has written to stdout.
    pub(crate) fn read_stdout(&mut self, into: &mut Vec<u8>) -> io::Result<()> {
        read(&mut self.stdout, into)
    }

    /// Appends what the child has written to stderr.
    pub(crate) fn read_stderr(&mut self, into: &mut Vec<u8>) -> io::Result<()> {
        read(&mut self.stderr, into)
    }
}

fn read(pipe: &mut Option<impl Read>, into: &mut Vec<u8>) -> io::Result<()> {
    match pipe.as_mut().map(|pipe| pipe.take(MAX_READ_BYTES).read_to_end(into)) {
        Some(Ok(count)) if count < MAX_READ_BYTES as usize => *pipe = None,
        Some(Err(error)) if error.kind() != ErrorKind::WouldBlock => return Err(error),
        _ => {}
    }
    Ok(())
}

/// Notice of the exit of a child that has not been waited for.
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

    /// Returns when the child may have exited, or after `timeout`.
    pub(crate) fn wait(&self, timeout: Duration) -> io::Result<()> {
        poll_for(self.poll_fd().as_mut_slice(), self.limit(Some(timeout)))
    }

    fn poll_fd(&self) -> Option<PollFd<'_>> {
        self.0.as_ref().map(|exit| PollFd::new(exit, PollFlags::IN))
    }

    /// Shortens `timeout` where the system gives no notice.
    fn limit(&self, timeout: Option<Duration>) -> Option<Duration> {
        timeout.into_iter().chain(self.0.is_none().then_some(EXIT_POLL)).min()
    }
}
