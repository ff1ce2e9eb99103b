//! An HTTP server's line for each call. Lines gather for a moment, since a write for each would cost
//! as much as a small call does.

use std::io::Write;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, SystemTime};

use log::Record;

use crate::progress;

pub(crate) const TARGET: &str = "wsp::call";
const GATHER_TIME: Duration = Duration::from_millis(20);
/// With this much unwritten, a call waits for stderr, so that no line is lost.
const MAX_GATHERED_BYTES: usize = 1 << 20;

static LINES: Mutex<Vec<u8>> = Mutex::new(Vec::new());

fn lines() -> MutexGuard<'static, Vec<u8>> {
    LINES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The record's names are quoted and escaped already, and it has no params that could be secret.
pub(crate) fn add(record: &Record<'_>) {
    static WRITER: OnceLock<Thread> = OnceLock::new();
    let (now, mut lines) = (humantime::format_rfc3339_millis(SystemTime::now()), lines());
    let is_first = lines.is_empty();
    let _ = writeln!(lines, "{now} {}", record.args());
    let is_full = lines.len() > MAX_GATHERED_BYTES;
    drop(lines);
    if is_full {
        flush();
    } else if is_first {
        WRITER.get_or_init(|| thread::spawn(write_now_and_then).thread().clone()).unpark();
    }
}

fn write_now_and_then() {
    loop {
        thread::park();
        thread::sleep(GATHER_TIME);
        flush();
    }
}

pub(crate) fn flush() {
    let mut stderr = progress::suspend();
    let gathered = std::mem::take(&mut *lines());
    let _ = stderr.write_all(&gathered);
}
