//! An HTTP server's line for each call. Lines gather for a moment, since a write for each would cost
//! as much as a small call does.

use std::io::Write;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use log::Record;

use crate::progress;

pub(crate) const TARGET: &str = "wsp::call";
const GATHER_TIME: Duration = Duration::from_millis(20);
/// With this much unwritten, a call waits for stderr, so that no line is lost.
const MAX_GATHERED_BYTES: usize = 1 << 20;

struct Log {
    lines: String,
    /// The last line's time, in milliseconds and as text.
    time: (u128, String),
}

fn log() -> MutexGuard<'static, Log> {
    static LOG: Mutex<Log> = Mutex::new(Log { lines: String::new(), time: (0, String::new()) });
    LOG.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The record's names are quoted and escaped already, and it has no params that could be secret.
pub(crate) fn add(record: &Record<'_>) {
    static WRITER: OnceLock<Thread> = OnceLock::new();
    let (now, mut log) = (SystemTime::now(), log());
    let Log { lines, time } = &mut *log;
    let millis = now.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis();
    if time.0 != millis {
        *time = (millis, format!("{} ", humantime::format_rfc3339_millis(now)));
    }
    let is_first = lines.is_empty();
    lines.push_str(&time.1);
    let _ = std::fmt::write(lines, *record.args());
    lines.push('\n');
    let is_full = lines.len() > MAX_GATHERED_BYTES;
    drop(log);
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
    let gathered = std::mem::take(&mut log().lines);
    let _ = stderr.write_all(gathered.as_bytes());
}
