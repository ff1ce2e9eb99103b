//! The system's limits on open files and processes.

use std::io;

use rustix::io::Errno;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// Raises the soft limit on open files towards `wanted`, and gives how many of those we may have.
pub(crate) fn allow_open_files(wanted: usize) -> usize {
    let (limit, wanted) = (getrlimit(Resource::Nofile), wanted as u64);
    let current = limit.current.unwrap_or(u64::MAX);
    // macOS calls its hard limit infinite, yet may refuse a soft one above `OPEN_MAX`.
    let most = if cfg!(target_vendor = "apple") { 10240 } else { u64::MAX };
    let raised = wanted.min(limit.maximum.unwrap_or(most));
    let is_raised = raised > current
        && setrlimit(Resource::Nofile, Rlimit { current: Some(raised), ..limit }).is_ok();
    (if is_raised { raised } else { current.min(wanted) }) as usize
}

/// Whether the system is short of files, processes or memory, which may pass.
pub(crate) fn is_shortage(error: &io::Error) -> bool {
    matches!(
        Errno::from_io_error(error),
        Some(Errno::MFILE | Errno::NFILE | Errno::AGAIN | Errno::NOMEM)
    )
}

/// A connection is closed in a child already.
#[cfg(feature = "http")]
pub(crate) fn keep_from_children(_: &std::net::TcpStream) {}
