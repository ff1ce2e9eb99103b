//! Sends `log` records to stderr, at the level that `WSP_LOG` names.

use std::env;
use std::io::Write;

use log::{LevelFilter, Log, Metadata, Record};

use crate::{progress, text};

struct Logger;

/// Does nothing if the program has set up a logger of its own.
pub(crate) fn install() {
    if log::set_logger(&Logger).is_err() {
        return;
    }
    log::set_max_level(LevelFilter::Warn);
    let Some(level) = env::var_os("WSP_LOG").filter(|level| !level.is_empty()) else { return };
    match level.to_string_lossy().parse() {
        Ok(level) => log::set_max_level(level),
        Err(_) => log::warn!(
            "WSP_LOG must be one of off, error, warn, info, debug, trace, not '{}'",
            level.display()
        ),
    }
}

impl Log for Logger {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.level() <= log::max_level()
    }

    fn log(&self, record: &Record) {
        if self.enabled(record.metadata()) {
            let level = record.level().as_str().to_ascii_lowercase();
            let line = text::lines(&wsp_core::redact(&format!("{level}: {}\n", record.args())));
            let _ = progress::suspend().write_all(line.as_bytes());
        }
    }

    fn flush(&self) {}
}
