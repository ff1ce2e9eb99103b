//! The thread that calls `serve`. It runs no handler and never blocks on a stream, so it is always
//! free to replace a reader's thread that is held up, and to end the session.

use std::io::ErrorKind;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::Waker;
use std::time::{Duration, Instant};

use super::handoff::{TICK, Tick};
use super::stream::{Ending, Reader, Stream};
use crate::error::Error;
use crate::sys::stdio::{Hangup, HangupWatch};
use crate::task::cancel::Cancel;
use crate::task::parker::Parker;
use crate::util::sync::lock;

/// After `exit` or the end of input, how long requests may run on, and the client may not read.
const GRACE_PERIOD: Duration = Duration::from_secs(5);
/// How long the client may not read once a signal has come, and the longest between looks at the end.
const MOMENT: Duration = Duration::from_millis(100);

/// What the supervisor sleeps on.
pub(super) enum Sleeper {
    Plain(Arc<Parker>),
    /// This also wakes when the client closes one of the streams.
    Stdio(HangupWatch),
}

impl Sleeper {
    pub(super) fn waker(&self) -> Waker {
        match self {
            Self::Plain(parker) => parker.waker(),
            Self::Stdio(watch) => watch.waker(),
        }
    }
}

pub(super) struct Supervisor {
    pub(super) stream: Arc<Stream>,
    pub(super) sleeper: Sleeper,
    /// Cancelled by a signal, and when the client's end of the output is closed.
    pub(super) abandoned: Cancel,
}

impl Supervisor {
    /// Serves until the client leaves, and gives the exit status.
    pub(super) fn run(mut self, reader: Reader) -> Result<u8, Error> {
        let stream = self.stream.clone();
        let _watches = [&self.abandoned, &stream.outbox.failed]
            .map(|token| token.watch(stream.supervisor.clone()));
        stream.spawn_reader(reader);
        let ending = self.watch_reader();
        let is_unhurried = stream.is_paced && matches!(ending, Some(Ending::EndOfInput));
        let patience = if is_unhurried { Duration::MAX } else { GRACE_PERIOD };
        self.finish_requests(patience);
        self.finish_writing(patience);
        let failed = |what: &str, error| {
            Err(Error::failed("io", format!("cannot {what} the client: {error}")))
        };
        let has_left = |kind| matches!(kind, ErrorKind::BrokenPipe | ErrorKind::ConnectionReset);
        match (stream.outbox.take_error().filter(|error| !has_left(error.kind())), ending) {
            (Some(error), _) => failed("write to", error),
            (_, Some(Ending::ReadFailed(error))) if !has_left(error.kind()) => {
                failed("read from", error)
            }
            (_, Some(Ending::Exit)) => Ok((!stream.session.connection.is_shut_down()).into()),
            _ => Ok(0),
        }
    }

    /// Keeps the reader going until it ends, or gives `None` if the session is abandoned first.
    fn watch_reader(&mut self) -> Option<Ending> {
        let mut next_tick = Some(Instant::now() + TICK);
        loop {
            self.sleep(next_tick.map(|time| time.saturating_duration_since(Instant::now())));
            let (ending, now) = (lock(&self.stream.ending).take(), Instant::now());
            if ending.is_some() || self.is_abandoned() {
                return ending;
            }
            // A reader that has only just woken us is not held up yet.
            if now < *next_tick.get_or_insert(now + TICK) {
                continue;
            }
            next_tick = Some(now + TICK);
            self.stream.is_flush_due.store(true, Relaxed);
            match self.stream.handoff.tick() {
                Tick::Continue => {}
                Tick::Sleep => next_tick = None,
                Tick::TakeOver(reader) => self.stream.spawn_reader(reader),
            }
        }
    }

    /// Lets requests run on for `patience`, and then cancels those that are left.
    fn finish_requests(&mut self, patience: Duration) {
        let (connection, start) = (self.stream.session.connection.clone(), Instant::now());
        while !self.is_abandoned()
            && start.elapsed() < patience
            && !connection.wait_until_idle(MOMENT.min(patience.saturating_sub(start.elapsed())))
        {
            self.sleep(Some(Duration::ZERO));
        }
        connection.close();
        connection.wait_until_idle(Duration::MAX);
    }

    /// Waits for the last replies to be written, unless the client reads nothing for `patience`.
    fn finish_writing(&mut self, patience: Duration) {
        let (stream, start) = (self.stream.clone(), Instant::now());
        while !stream.outbox.is_empty() {
            if stream.outbox.needs_flush() {
                stream.session.connection.flush_soon();
            } else if stream.outbox.stalled_for()
                > if self.is_abandoned() { MOMENT } else { patience }
            {
                return log::warn!(
                    "the client has stopped reading, so the last replies were not sent"
                );
            }
            self.sleep(Some((start.elapsed() / 8).clamp(TICK / 10, MOMENT)));
        }
    }

    fn is_abandoned(&self) -> bool {
        self.abandoned.is_cancelled() || self.stream.outbox.failed.is_cancelled()
    }

    fn sleep(&mut self, timeout: Option<Duration>) {
        match &mut self.sleeper {
            Sleeper::Plain(parker) => parker.park(timeout),
            Sleeper::Stdio(watch) => {
                let Hangup { input, output } = watch.wait(timeout);
                self.stream.is_input_closed.store(input, Relaxed);
                if output {
                    self.abandoned.cancel();
                }
            }
        }
    }
}
