//! Feeds a child and collects its output, until it exits or must be stopped.

use std::io::{self, ErrorKind, PipeWriter, Read, Write};
use std::process::ChildStdin;
use std::sync::Arc;
use std::task::Wake;
use std::time::{Duration, Instant};

use super::child::Child;
use super::output::Output;
use crate::task::cancel::Cancel;
use crate::task::progress::{Listener, Progress, Stream};

/// The most to read between looks at the clock. No pipe holds more.
const GULP: u64 = 1 << 20;

/// The terms on which a child runs.
pub(super) struct Terms {
    pub(super) stdin: Vec<u8>,
    pub(super) timeout: Option<Duration>,
    pub(super) output_bytes: usize,
    pub(super) cancel: Cancel,
    pub(super) listener: Option<Listener>,
    pub(super) is_result: bool,
}

pub(super) enum Ending {
    Exited,
    Cancelled,
    TimedOut(Duration),
    TooLarge,
}

pub(super) fn capture(mut child: Child, terms: &Terms) -> io::Result<(Output, Ending)> {
    let start = Instant::now();
    child.never_block()?;
    let (bell, rope) = io::pipe()?;
    let _watch = terms.cancel.watch(Arc::new(Bell(rope)).into());
    let mut unsent = terms.stdin.as_slice();
    let [mut stdout, mut stderr] = [Stream::Stdout, Stream::Stderr].map(Collected::new);
    let (exit_code, ending) = loop {
        child.wait_for_news(
            &bell,
            terms.timeout.map(|limit| limit.saturating_sub(start.elapsed())),
        )?;
        if terms.cancel.is_cancelled() {
            break (0, Ending::Cancelled);
        }
        // Asked first, so that the reads below get all that the child wrote. We do not wait for the
        // pipes to close, since a daemon that it started may hold them for ever.
        let exit_code = child.try_wait()?;
        let pipes = child.pipes();
        feed(pipes.stdin, &mut unsent);
        stdout.read(pipes.stdout, terms, exit_code.is_some())?;
        stderr.read(pipes.stderr, terms, exit_code.is_some())?;
        if stdout.bytes.len().max(stderr.bytes.len()) > terms.output_bytes {
            stdout.bytes = Vec::new();
            break (0, Ending::TooLarge);
        }
        match (exit_code, terms.timeout) {
            (Some(exit_code), _) => break (exit_code, Ending::Exited),
            (_, Some(limit)) if start.elapsed() >= limit => break (0, Ending::TimedOut(limit)),
            _ => {}
        }
    };
    drop(child);
    Ok((Output { exit_code, stdout: stdout.into_text(), stderr: stderr.into_text() }, ending))
}

struct Bell(PipeWriter);

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        let _ = (&self.0).write(&[0]);
    }
}

fn feed(stdin: &mut Option<ChildStdin>, unsent: &mut &[u8]) {
    let Some(pipe) = stdin else { return };
    match pipe.write(unsent) {
        Ok(sent) if sent < unsent.len() => *unsent = &unsent[sent..],
        Err(error) if error.kind() == ErrorKind::WouldBlock => {}
        // All is sent, or the child wants no more.
        _ => *stdin = None,
    }
}

struct Collected {
    stream: Stream,
    bytes: Vec<u8>,
    reported: usize,
}

impl Collected {
    fn new(stream: Stream) -> Self {
        Self { stream, bytes: Vec::new(), reported: 0 }
    }

    fn read(
        &mut self,
        pipe: &mut Option<impl Read>,
        terms: &Terms,
        is_last: bool,
    ) -> io::Result<()> {
        match pipe.as_mut().map(|pipe| pipe.take(GULP).read_to_end(&mut self.bytes)) {
            Some(Ok(count)) if count < GULP as usize => *pipe = None,
            Some(Err(error)) if error.kind() != ErrorKind::WouldBlock => return Err(error),
            _ => {}
        }
        let Some(listener) = &terms.listener else { return Ok(()) };
        let fresh = &self.bytes[self.reported..];
        let whole = fresh.len() - if is_last { 0 } else { unfinished(fresh) };
        if whole > 0 {
            let bytes = fresh[..whole].to_vec();
            listener(&Progress::Output { stream: self.stream, bytes, is_result: terms.is_result });
            self.reported += whole;
        }
        Ok(())
    }

    fn into_text(self) -> String {
        String::from_utf8(self.bytes)
            .unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into())
    }
}

/// How many of the last bytes may be the start of a character.
fn unfinished(bytes: &[u8]) -> usize {
    let tail = &bytes[bytes.len().saturating_sub(3)..];
    tail.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len())
}
