//! Feeds a command and collects its output, until it exits or must be stopped.

use std::io;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use super::child::Child;
use super::output::Output;
use super::reaper;
use crate::sys::pipes::Pipes;
use crate::task::cancel::{Cancel, CancelOnDrop};
use crate::task::progress::{Listener, Progress, Stream};
use crate::util::sync::lock;

/// A command that ends within this time is not worth starting the reaper for.
const BRIEF: Duration = Duration::from_millis(2);

/// How a command is run, whichever it is.
pub(super) struct Settings {
    pub(super) stdin: Vec<u8>,
    pub(super) timeout: Option<Duration>,
    pub(super) output_bytes: usize,
    pub(super) cancel: Cancel,
    pub(super) listener: Option<Listener>,
    pub(super) is_result: bool,
}

/// Why a command had to be stopped.
#[derive(Clone, Copy)]
pub(super) enum Stopped {
    Cancelled,
    TimedOut(Duration),
    TooLarge,
}

/// A child, and the two things that end it early.
struct Running {
    child: Child,
    start: Instant,
    timeout: Option<Duration>,
    cancel: Cancel,
    stopped: Option<Stopped>,
}

impl Running {
    fn time_left(&self) -> Option<Duration> {
        self.timeout.map(|timeout| timeout.saturating_sub(self.start.elapsed()))
    }

    /// Stops the child if it is cancelled or out of time. Gives its exit code once it has one.
    fn check(&mut self) -> io::Result<Option<i32>> {
        if self.cancel.is_cancelled() {
            self.stop(Stopped::Cancelled);
        } else if self.child.try_wait()?.is_none()
            && let Some(timeout) = self.timeout.filter(|&timeout| self.start.elapsed() >= timeout)
        {
            self.stop(Stopped::TimedOut(timeout));
        }
        self.child.try_wait()
    }

    fn stop(&mut self, why: Stopped) {
        self.stopped.get_or_insert(why);
        self.child.stop();
    }
}

pub(super) fn capture(
    child: Child,
    mut pipes: Pipes,
    settings: &Settings,
) -> io::Result<(Output, Option<Stopped>)> {
    let (start, timeout, cancel) = (Instant::now(), settings.timeout, settings.cancel.clone());
    let running = Arc::new(Mutex::new(Running { child, start, timeout, cancel, stopped: None }));
    let _watch = settings.cancel.watch(pipes.waker());
    let (mut unsent, mut watchdog, mut is_brief) = (settings.stdin.as_slice(), None, true);
    let [mut stdout, mut stderr] = [Stream::Stdout, Stream::Stderr].map(Captured::new);
    let exit_code = loop {
        let time_left = lock(&running).time_left();
        pipes.wait(
            !unsent.is_empty(),
            time_left.into_iter().chain(is_brief.then_some(BRIEF)).min(),
        )?;
        // Asked first, so that the reads below get all that the child wrote. We do not wait for the
        // pipes to close, since a daemon that it started may hold them for ever.
        let exit_code = lock(&running).check()?;
        pipes.write(&mut unsent);
        if unsent.is_empty() {
            pipes.close_stdin();
        }
        pipes.read_stdout(&mut stdout.bytes)?;
        pipes.read_stderr(&mut stderr.bytes)?;
        if stdout.bytes.len().max(stderr.bytes.len()) > settings.output_bytes {
            lock(&running).stop(Stopped::TooLarge);
            break 0;
        }
        let is_last = exit_code.is_some();
        if is_brief && !is_last && (start.elapsed() >= BRIEF || settings.listener.is_some()) {
            is_brief = false;
            reaper::start();
        }
        if let Some(listener) = &settings.listener {
            for progress in
                [&mut stdout, &mut stderr].into_iter().filter_map(|c| c.news(settings, is_last))
            {
                if watchdog.is_none() && !is_last {
                    watchdog = Some(start_watchdog(running.clone())?);
                }
                listener(&progress);
            }
        }
        if let Some(exit_code) = exit_code {
            break exit_code;
        }
    };
    let stopped = lock(&running).stopped;
    Ok((Output { exit_code, stdout: stdout.into_text(), stderr: stderr.into_text() }, stopped))
}

/// Enforces the timeout and a cancel while the listener blocks, as it does when a client stops
/// reading, until the result is dropped.
fn start_watchdog(running: Arc<Mutex<Running>>) -> io::Result<CancelOnDrop> {
    let alarm = lock(&running).cancel.child();
    let guard = alarm.clone().cancel_on_drop();
    let watch = move || {
        let time_left = lock(&running).time_left();
        alarm.wait(time_left);
        let _ = lock(&running).check();
    };
    thread::Builder::new().name("wsp-watchdog".into()).spawn(watch).map(|_| guard)
}

struct Captured {
    stream: Stream,
    bytes: Vec<u8>,
    reported: usize,
}

impl Captured {
    fn new(stream: Stream) -> Self {
        Self { stream, bytes: Vec::new(), reported: 0 }
    }

    /// What has not been reported yet, up to the end of its last whole character.
    fn news(&mut self, settings: &Settings, is_last: bool) -> Option<Progress> {
        let fresh = &self.bytes[self.reported..];
        let tail = &fresh[fresh.len().saturating_sub(3)..];
        let partial =
            tail.utf8_chunks().last().filter(|_| !is_last).map_or(0, |chunk| chunk.invalid().len());
        let bytes = fresh[..fresh.len() - partial].to_vec();
        self.reported += bytes.len();
        (!bytes.is_empty()).then_some(Progress::Output {
            stream: self.stream,
            bytes,
            is_result: settings.is_result,
        })
    }

    fn into_text(self) -> String {
        String::from_utf8(self.bytes)
            .unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into())
    }
}
