//! Locks between threads and processes. The system releases them when their holder dies.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime};

use anyhow::{Context as _, Result};
use wsp_core::{Context, Error};

use crate::system::platform::{Lockable, RealPath};
use crate::system::{folders, state};

/// A blocking wait could not be cancelled.
const POLL_INTERVAL: Duration = Duration::from_millis(10);

#[derive(Clone, Copy)]
pub(crate) enum Mode {
    Shared,
    Exclusive,
}

/// A lock on an existing file or folder.
pub(crate) struct Lock(Lockable);

pub(crate) enum TryLock {
    Held(Lock),
    Busy,
    Gone,
}

impl Lock {
    pub(crate) fn try_acquire(path: &Path, mode: Mode) -> Result<TryLock> {
        let attempt = || loop {
            let handle = Lockable::open(path)?;
            let locked = match mode {
                Mode::Shared => handle.file().try_lock_shared(),
                Mode::Exclusive => handle.file().try_lock(),
            };
            match locked {
                Err(TryLockError::WouldBlock) => return Ok(TryLock::Busy),
                Err(TryLockError::Error(error)) => return Err(error),
                // The last holder may have removed what we opened, and another taken its place.
                Ok(()) if handle.is_for(path)? => {
                    return Ok(TryLock::Held(Lock(handle)));
                }
                Ok(()) => {}
            }
        };
        match attempt() {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(TryLock::Gone),
            attempt => attempt.with_context(|| format!("could not lock {}", path.display())),
        }
    }

    /// Waits for the lock, saying what for. `None` if the path has gone.
    pub(crate) fn wait(path: &Path, mode: Mode, what: &str, ctx: &Context) -> Result<Option<Lock>> {
        let mut message = Some(format!("Waiting for {what}"));
        loop {
            match Lock::try_acquire(path, mode)? {
                TryLock::Held(lock) => return Ok(Some(lock)),
                TryLock::Gone => return Ok(None),
                TryLock::Busy if ctx.is_cancelled() => return Err(Error::cancelled().into()),
                TryLock::Busy => {}
            }
            if let Some(message) = message.take() {
                ctx.progress(message);
            }
            thread::sleep(POLL_INTERVAL);
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child that another thread is starting shares the file.
        let _ = self.0.file().unlock();
    }
}

/// The sole right to create or remove something at a path, which need not exist.
pub(crate) struct PathLock {
    file: PathBuf,
    since: SystemTime,
    _lock: Lock,
}

impl PathLock {
    pub(crate) fn wait(path: &Path, ctx: &Context) -> Result<PathLock> {
        let name = state::hashed_name(folders::casefold(&canonical(path)).as_bytes());
        let file = state::create_subfolder("locks")?.join(name);
        loop {
            File::create(&file).with_context(|| format!("could not make {}", file.display()))?;
            if let Some(lock) = Lock::wait(&file, Mode::Exclusive, "another create or delete", ctx)?
            {
                return Ok(PathLock { since: file.metadata()?.modified()?, file, _lock: lock });
            }
        }
    }

    /// When it was taken, by the clock that dates files, which lags behind the system's.
    pub(crate) fn since(&self) -> SystemTime {
        self.since
    }
}

impl Drop for PathLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.file);
    }
}

/// The one spelling of `path`, however much of it exists yet.
fn canonical(path: &Path) -> PathBuf {
    path.real_path().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => canonical(parent).join(name),
        _ => path.into(),
    })
}
