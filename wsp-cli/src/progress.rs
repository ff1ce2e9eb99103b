//! The spinner or bar that a long call shows on a terminal.

use std::env;
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use console::{Term, style};
use wsp_core::Progress;

use crate::text;

/// A call that ends sooner than this shows nothing.
const DELAY: Duration = Duration::from_millis(300);
const FRAME: Duration = Duration::from_millis(100);
const BAR_WIDTH: usize = 20;
const ERASE: &str = "\r\x1b[K";

/// Whether the cursor is at the end of a progress line. Changed only with stderr locked.
static IS_DRAWN: AtomicBool = AtomicBool::new(false);

/// Draws until it is dropped, and then erases its line.
pub(crate) struct Spinner {
    status: Arc<Mutex<Status>>,
    drawer: Option<(Sender<()>, JoinHandle<()>)>,
}

struct Status {
    message: String,
    done: Option<f64>,
    total: Option<f64>,
}

/// Writes to stderr in place of the progress line, which comes back below it.
pub(crate) fn print_above(text: &str) {
    replace_line(text, false);
}

fn replace_line(text: &str, is_progress: bool) {
    let mut stderr = io::stderr().lock();
    let erase = if IS_DRAWN.swap(is_progress, Ordering::Relaxed) { ERASE } else { "" };
    let _ = stderr.write_all([erase, text].concat().as_bytes());
}

impl Spinner {
    /// Starts one, if stderr is a terminal that can redraw a line.
    pub(crate) fn start(label: &str) -> Option<Self> {
        if !io::stderr().is_terminal() || env::var_os("TERM").is_some_and(|term| term == "dumb") {
            return None;
        }
        let status = Status { message: label.into(), done: None, total: None };
        let status = Arc::new(Mutex::new(status));
        let shown = Arc::clone(&status);
        let (stop, stopped) = mpsc::channel();
        let draw = move || {
            let started = Instant::now();
            let mut pause = DELAY;
            while stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                let line = shown.lock().unwrap_or_else(PoisonError::into_inner).line(started);
                replace_line(&line, true);
                pause = FRAME;
            }
            print_above("");
        };
        Some(Self { status, drawer: Some((stop, thread::Builder::new().spawn(draw).ok()?)) })
    }

    /// The function that keeps it up to date.
    pub(crate) fn listener(&self) -> impl Fn(&Progress) + Send + Sync + use<> {
        let status = Arc::clone(&self.status);
        move |progress| status.lock().unwrap_or_else(PoisonError::into_inner).update(progress)
    }
}

impl Drop for Spinner {
    fn drop(&mut self) {
        if let Some((stop, drawer)) = self.drawer.take() {
            drop(stop);
            let _ = drawer.join();
        }
    }
}

impl Status {
    fn update(&mut self, progress: &Progress) {
        match progress {
            Progress::Step { message, done, total } => {
                *self = Self { message: message.clone(), done: *done, total: *total };
            }
            Progress::Output { bytes, .. } => {
                let mut lines = bytes.trim_ascii_end().rsplit(|byte| matches!(byte, b'\n' | b'\r'));
                if let Some(last) = lines.next().filter(|last| !last.is_empty()) {
                    self.message = String::from_utf8_lossy(last).into();
                }
            }
            _ => {}
        }
    }

    fn line(&self, started: Instant) -> String {
        let elapsed = started.elapsed();
        let gauge = match (self.done, self.total) {
            (Some(done), Some(total)) if total > 0.0 => {
                let fraction = (done / total).clamp(0.0, 1.0);
                let filled = "=".repeat((fraction * BAR_WIDTH as f64) as usize);
                format!("[{filled:BAR_WIDTH$}] {:3}%", (fraction * 100.0) as u8)
            }
            (done, _) => {
                let turn = ['|', '/', '-', '\\'][(elapsed.div_duration_f64(FRAME) as usize) % 4];
                done.map_or(turn.into(), |done| format!("{turn} {done}"))
            }
        };
        let gauge = style(gauge).for_stderr().cyan();
        let message = text::line(&console::strip_ansi_codes(&self.message));
        let line = format!("{gauge} {}s {message} ", elapsed.as_secs());
        // A line that wrapped could no longer be erased, so leave room for the echo of "^C".
        let width = usize::from(Term::stderr().size().1).saturating_sub(3);
        console::truncate_str(&line, width, "...").into()
    }
}
