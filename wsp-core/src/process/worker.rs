//! A long-lived child process that answers requests one at a time.
//!
//! A request is a few frames on its stdin, and the answer is one frame on its stdout. A frame is
//! its length, as eight bytes with the lowest first, and then that many bytes. A worker shares our
//! stderr, and ends at the end of its input.

use std::io;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::child::Child;
use super::reaper;
use crate::sys::pipes::{Pipes, WakePipe};
use crate::task::cancel::Cancel;

const HEADER_BYTES: usize = 8;
/// How long a worker that is no longer needed has to end by itself, and run its exit handlers.
const EXIT_TIMEOUT: Duration = Duration::from_secs(1);
/// Only a busy worker could outlive us, so one that answers within this time needs no reaper.
const BRIEF: Duration = Duration::from_millis(5);

/// Dropping this ends the process.
pub(crate) struct Worker {
    child: Child,
    pipes: Pipes,
}

/// Why a request got no answer.
pub(crate) enum Unanswered {
    Cancelled,
    TimedOut(Duration),
    /// The answer is longer than was allowed.
    TooLarge,
    /// The worker ended, with this exit code.
    Exited(i32),
    Io(io::Error),
}

impl Worker {
    /// Does not wait for the worker to be ready.
    pub(crate) fn spawn(mut command: Command) -> io::Result<Self> {
        let wake = WakePipe::new()?;
        let mut child = Child::spawn_brief(command.stdin(Stdio::piped()).stdout(Stdio::piped()))?;
        Ok(Self { pipes: child.take_pipes(wake)?, child })
    }

    pub(crate) fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    /// Sends `frames` and waits for the answer. If there is none, the worker has been stopped.
    pub(crate) fn ask(
        &mut self,
        frames: &[&[u8]],
        most_bytes: usize,
        timeout: Option<Duration>,
        cancel: &Cancel,
    ) -> Result<Vec<u8>, Unanswered> {
        let mut request =
            Vec::with_capacity(frames.iter().map(|frame| HEADER_BYTES + frame.len()).sum());
        frames.iter().for_each(|frame| append_frame(&[frame], &mut request));
        self.exchange(&request, most_bytes, timeout, cancel).inspect_err(|_| self.child.stop())
    }

    fn exchange(
        &mut self,
        mut unsent: &[u8],
        most_bytes: usize,
        timeout: Option<Duration>,
        cancel: &Cancel,
    ) -> Result<Vec<u8>, Unanswered> {
        let _watch = cancel.watch(self.pipes.waker());
        let (start, mut answer, mut is_brief) = (Instant::now(), Vec::new(), true);
        loop {
            self.pipes.write(&mut unsent);
            let time_left = timeout.map(|timeout| timeout.saturating_sub(start.elapsed()));
            let longest = time_left.into_iter().chain(is_brief.then_some(BRIEF)).min();
            self.pipes.wait(!unsent.is_empty(), longest).map_err(Unanswered::Io)?;
            self.pipes.read_stdout(&mut answer).map_err(Unanswered::Io)?;
            if is_brief && start.elapsed() >= BRIEF {
                is_brief = false;
                reaper::start();
            }
            match answer.first_chunk().map(|&header| u64::from_le_bytes(header)) {
                Some(length) if length > most_bytes as u64 => return Err(Unanswered::TooLarge),
                Some(length) if (answer.len() - HEADER_BYTES) as u64 >= length => {
                    answer.drain(..HEADER_BYTES);
                    return Ok(answer);
                }
                _ => {}
            }
            if cancel.is_cancelled() {
                return Err(Unanswered::Cancelled);
            }
            if let Some(exit_code) = self.child.try_wait().map_err(Unanswered::Io)? {
                return Err(Unanswered::Exited(exit_code));
            }
            if let Some(timeout) = timeout.filter(|&timeout| start.elapsed() >= timeout) {
                return Err(Unanswered::TimedOut(timeout));
            }
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.pipes.close_stdin();
        let _ = self.child.wait_timeout(EXIT_TIMEOUT);
    }
}

/// Appends one frame that holds all of `parts`.
pub(crate) fn append_frame(parts: &[&[u8]], out: &mut Vec<u8>) {
    out.extend((parts.iter().map(|part| part.len()).sum::<usize>() as u64).to_le_bytes());
    parts.iter().for_each(|part| out.extend_from_slice(part));
}

/// Reads one frame of a request, in a worker.
#[cfg(feature = "filters")]
pub(crate) fn read_frame(input: &mut impl io::Read) -> io::Result<Vec<u8>> {
    let mut header = [0; HEADER_BYTES];
    input.read_exact(&mut header)?;
    let mut frame = vec![0; usize::try_from(u64::from_le_bytes(header)).map_err(io::Error::other)?];
    input.read_exact(&mut frame).map(|()| frame)
}
