//! Feeds a command and collects its output, until it exits or must be stopped.

use std::io;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use super::captured::{Captured, Shaping};
use super::child::Child;
use super::reaper;
use crate::sys::pipes::Pipes;
use crate::task::cancel::{Cancel, CancelOnDrop};
use crate::task::progress::{Listener, Stream};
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
    /// For stdout and for stderr.
    pub(super) shaping: [Shaping; 2],
}

/// Why a command had to be stopped.
#[derive(Clone, Copy)]
pub(super) enum Stopped {
    Cancelled,
    TimedOut(Duration),
    TooLarge,
}

/// How a command ended.
pub(super) struct Ended {
    pub(super) exit_code: i32,
    pub(super) stdout: Captured,
    pub(super) stderr: Captured,
    pub(super) stopped: Option<Stopped>,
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

pub(super) fn capture(child: Child, mut pipes: Pipes, settings: &Settings) -> io::Result<Ended> {
    let (start, timeout, cancel) = (Instant::now(), settings.timeout, settings.cancel.clone());
    let running = Arc::new(Mutex::new(Running { child, start, timeout, cancel, stopped: None }));
    let _watch = settings.cancel.watch(pipes.waker());
    let (mut unsent, mut watchdog, mut is_brief) = (settings.stdin.as_slice(), None, true);
    let mut stdout = Captured::new(Stream::Stdout, settings.shaping[0].clone());
    let mut stderr = Captured::new(Stream::Stderr, settings.shaping[1].clone());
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
        stdout.fill(|bytes| pipes.read_stdout(bytes))?;
        stderr.fill(|bytes| pipes.read_stderr(bytes))?;
        if stdout.exceeds(settings.output_bytes) || stderr.exceeds(settings.output_bytes) {
            lock(&running).stop(Stopped::TooLarge);
            break 0;
        }
        let is_last = exit_code.is_some();
        if is_brief && !is_last && (start.elapsed() >= BRIEF || settings.listener.is_some()) {
            is_brief = false;
            reaper::start();
        }
        if let Some(listener) = &settings.listener {
            for progress in [&mut stdout, &mut stderr]
                .into_iter()
                .filter_map(|c| c.news(settings.is_result, is_last))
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
    Ok(Ended { exit_code, stdout, stderr, stopped })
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
