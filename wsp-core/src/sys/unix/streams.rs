//! The descriptors behind stdin and stdout.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::task::Waker;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags};
use rustix::stdio::{dup2_stdin, dup2_stdout};

use super::pipes::WakePipe;
use crate::sys::stdio::{Hangup, Stdio};

/// Gives stdin and stdout, and puts an empty file and stderr in their places.
pub(in crate::sys) fn take() -> io::Result<(File, File)> {
    let input = io::stdin().as_fd().try_clone_to_owned()?.into();
    let output = io::stdout().as_fd().try_clone_to_owned()?.into();
    dup2_stdin(File::open("/dev/null")?)?;
    dup2_stdout(io::stderr())?;
    Ok((input, output))
}

/// Notices the client closing our stdio, without a read or a write.
pub(crate) struct HangupWatch {
    stdio: Stdio,
    wake: WakePipe,
    seen: Hangup,
}

impl HangupWatch {
    pub(crate) fn new(stdio: &Stdio) -> io::Result<Self> {
        Ok(Self { stdio: stdio.try_clone()?, wake: WakePipe::new()?, seen: Hangup::default() })
    }

    /// A waker that makes the current or the next [`wait`](Self::wait) return.
    pub(crate) fn waker(&self) -> Waker {
        self.wake.waker()
    }

    /// Returns when a stream is closed, when woken, or after `timeout`.
    #[cfg(target_os = "linux")]
    pub(crate) fn wait(&mut self, timeout: Option<Duration>) -> Hangup {
        // A socket whose other end has only stopped sending does not count as hung up.
        let streams = [
            (&self.stdio.input, PollFlags::RDHUP, &mut self.seen.input),
            (&self.stdio.output, PollFlags::empty(), &mut self.seen.output),
        ];
        let (mut watched, seen): (Vec<_>, Vec<_>) = streams
            .into_iter()
            .filter(|(.., seen)| !**seen)
            .map(|(file, events, seen)| (PollFd::new(file, events), seen))
            .unzip();
        if self.wake.poll(&mut watched, timeout).is_ok() {
            seen.into_iter()
                .zip(watched)
                .for_each(|(seen, stream)| *seen = !stream.revents().is_empty());
        }
        self.seen
    }

    /// macOS reports a hang-up only to a `poll` that also ends when the stream is ready, so this
    /// sleeps apart from the streams, and then looks at them.
    #[cfg(not(target_os = "linux"))]
    pub(crate) fn wait(&mut self, timeout: Option<Duration>) -> Hangup {
        const INTERVAL: Duration = Duration::from_millis(100);
        let _ = self.wake.poll(&mut Vec::new(), timeout.into_iter().chain([INTERVAL]).min());
        let mut watched = [
            PollFd::new(&self.stdio.input, PollFlags::IN),
            PollFd::new(&self.stdio.output, PollFlags::OUT),
        ];
        let _ = rustix::event::poll(&mut watched, Some(&Default::default()));
        let [input, output] = watched.map(|stream| stream.revents().contains(PollFlags::HUP));
        self.seen = Hangup { input: self.seen.input || input, output: self.seen.output || output };
        self.seen
    }
}

/// One end of a pipe, which grows when a large message passes. Each time that a pipe fills, the two
/// processes must wake each other. It is not grown sooner, since a user's pipes share one quota.
pub(crate) struct GrowingPipe {
    pipe: File,
    has_grown: bool,
}

impl GrowingPipe {
    const LARGE_BYTES: usize = 256 << 10;

    pub(crate) fn new(pipe: File) -> Self {
        Self { pipe, has_grown: false }
    }

    fn fit(&mut self, bytes: usize) {
        if bytes >= Self::LARGE_BYTES && !std::mem::replace(&mut self.has_grown, true) {
            // It may be no pipe, or the quota may be used up. Either way it works as it is.
            #[cfg(target_os = "linux")]
            let _ = rustix::pipe::fcntl_setpipe_size(&self.pipe, 2 * Self::LARGE_BYTES);
        }
    }
}

impl Read for GrowingPipe {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        self.fit(room.len());
        self.pipe.read(room)
    }
}

impl Write for GrowingPipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.fit(bytes.len());
        self.pipe.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.pipe.flush()
    }
}
