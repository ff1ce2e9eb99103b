//! A limit on memory that a thread enforces, where `RLIMIT_DATA` is absent or does not mean this.

use std::io;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use std::{process, thread};

use super::confine::memory_in_use;

const INTERVAL: Duration = Duration::from_millis(5);

/// The limit holds until this is dropped, so an idle process does not wake to look.
pub(crate) struct MemoryLimit(Sender<Option<usize>>);

/// Aborts this process, as a failed allocation would, once it uses more than `bytes`.
pub(crate) fn limit_memory(bytes: usize) -> io::Result<MemoryLimit> {
    static WATCHER: Mutex<Option<Sender<Option<usize>>>> = Mutex::new(None);
    let mut watcher = WATCHER.lock().unwrap_or_else(PoisonError::into_inner);
    let sender = match &*watcher {
        Some(sender) => sender.clone(),
        None => watcher.insert(start_watcher()?).clone(),
    };
    sender.send(Some(bytes)).map_err(io::Error::other)?;
    Ok(MemoryLimit(sender))
}

fn start_watcher() -> io::Result<Sender<Option<usize>>> {
    let (sender, limits) = mpsc::channel();
    let mut limit = None;
    let watch = move || {
        loop {
            match limits.recv_timeout(limit.map_or(Duration::MAX, |_| INTERVAL)) {
                Ok(new) => limit = new,
                Err(RecvTimeoutError::Disconnected) => return,
                Err(_) if limit.is_some_and(|limit| memory_in_use() > limit) => process::abort(),
                Err(_) => {}
            }
        }
    };
    thread::Builder::new().spawn(watch).map(|_| sender)
}

impl Drop for MemoryLimit {
    fn drop(&mut self) {
        let _ = self.0.send(None);
    }
}
