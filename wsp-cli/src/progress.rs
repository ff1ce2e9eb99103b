//! The spinner or bar that a long call shows on a terminal.

use std::env;
use std::io::{self, IsTerminal, StderrLock, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use wsp_core::{Cancel, Progress};

use crate::terminal::{self, VALUE};
use crate::text;

/// A call that ends sooner than this shows nothing.
const DELAY: Duration = Duration::from_millis(300);
const FRAME: Duration = Duration::from_millis(100);
const BAR_WIDTH: usize = 20;
const ERASE: &str = "\x1b[K";

/// Whether progress is shown after the cursor. Changed only with stderr locked.
static IS_DRAWN: AtomicBool = AtomicBool::new(false);

/// Draws until it is dropped, and then erases its line.
pub(crate) struct Spinner {
    status: Arc<Mutex<Status>>,
    drawer: Option<(Cancel, JoinHandle<()>)>,
}

struct Status {
    message: String,
    done: Option<f64>,
    total: Option<f64>,
}

/// Stderr, with the progress line erased. It comes back once the lock is released.
pub(crate) fn suspend() -> StderrLock<'static> {
    let mut stderr = io::stderr().lock();
    if IS_DRAWN.swap(false, Ordering::Relaxed) {
        let _ = stderr.write_all(ERASE.as_bytes());
    }
    stderr
}

/// Shows `line` after the cursor, which stays where the handler's own output has left it.
fn draw(line: &str) {
    let mut stdout = io::stdout().lock();
    let _ = stdout.flush();
    let mut stderr = io::stderr().lock();
    IS_DRAWN.store(true, Ordering::Relaxed);
    // Saves the cursor, and stops the line from wrapping, after which it could not be erased.
    let _ = stderr.write_all(format!("{ERASE}\x1b7\x1b[?7l{line}\x1b[?7h\x1b8").as_bytes());
    if stdout.is_terminal() {
        // This waits in stdout's buffer, and so erases the line just ahead of the next `println!`.
        let _ = stdout.write_all(ERASE.as_bytes());
    }
}

impl Spinner {
    /// Starts one, if stderr is a terminal that can redraw a line.
    pub(crate) fn start(label: &str) -> Option<Self> {
        let is_dumb = || env::var_os("TERM").is_some_and(|term| term == "dumb");
        if !io::stderr().is_terminal() || is_dumb() || !crate::sys::enable_escapes() {
            return None;
        }
        let status = Status { message: label.into(), done: None, total: None };
        let status = Arc::new(Mutex::new(status));
        let shown = Arc::clone(&status);
        let stop = Cancel::new();
        let stopped = stop.clone();
        let animate = move || {
            let started = Instant::now();
            let mut pause = DELAY;
            while !stopped.wait(pause) {
                let line = shown.lock().unwrap_or_else(PoisonError::into_inner).line(started);
                draw(&line);
                pause = FRAME;
            }
            drop(suspend());
        };
        Some(Self { status, drawer: Some((stop, thread::Builder::new().spawn(animate).ok()?)) })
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
            stop.cancel();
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
        let message = text::line(&terminal::without_escapes(&self.message));
        let line = format!(" {}s {message}", elapsed.as_secs());
        let width = terminal_size::terminal_size_of(io::stderr()).map_or(80, |(width, _)| width.0);
        let line = terminal::fit(&line, usize::from(width).saturating_sub(gauge.len() + 2));
        let colour = if terminal::has_colour(&io::stderr()) { VALUE } else { Default::default() };
        // The cursor rests on the first space.
        format!(" {colour}{gauge}{colour:#}{line}")
    }
}
