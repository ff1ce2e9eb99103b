//! Sends `log` records to stderr, at the level that `WSP_LOG` names.

use std::env;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use log::{LevelFilter, Log, Metadata, Record};

#[cfg(feature = "http")]
use crate::serve::call_log;
use crate::{progress, text};

struct Logger;

/// Whether this is the logger, at the level that it has without `WSP_LOG`.
static IS_DEFAULT: AtomicBool = AtomicBool::new(false);

/// Does nothing if the program has set up a logger of its own.
pub(crate) fn install() {
    if log::set_logger(&Logger).is_err() {
        return;
    }
    log::set_max_level(LevelFilter::Warn);
    let Some(level) = env::var_os("WSP_LOG").filter(|level| !level.is_empty()) else {
        return IS_DEFAULT.store(true, Relaxed);
    };
    match level.to_string_lossy().parse() {
        Ok(level) => log::set_max_level(level),
        Err(_) => log::warn!(
            "WSP_LOG must be one of off, error, warn, info, debug, trace, not '{}'",
            level.display()
        ),
    }
}

/// Lets the line for each call of an HTTP server through, unless `WSP_LOG` or the program has chosen.
#[cfg(feature = "http")]
pub(crate) fn show_calls() {
    if IS_DEFAULT.load(Relaxed) {
        log::set_max_level(LevelFilter::Info);
    }
}

impl Log for Logger {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.level() <= log::max_level()
    }

    fn log(&self, record: &Record) {
        #[cfg(feature = "http")]
        if record.target() == call_log::TARGET {
            return call_log::add(record);
        }
        if self.enabled(record.metadata()) {
            let level = record.level().as_str().to_ascii_lowercase();
            let line = text::lines(&wsp_core::redact(&format!("{level}: {}\n", record.args())));
            let _ = progress::suspend().write_all(line.as_bytes());
        }
    }

    fn flush(&self) {
        #[cfg(feature = "http")]
        call_log::flush();
    }
}
