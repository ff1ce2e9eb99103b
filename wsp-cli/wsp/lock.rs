//! Locks between threads and processes. The system releases them when their holder dies.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime};

use anyhow::{Context as _, Result};
use same_file::Handle;
use wsp_core::{Context, Error};

use crate::state;

/// A blocking wait could not be cancelled.
const POLL: Duration = Duration::from_millis(10);

#[derive(Clone, Copy)]
pub(crate) enum Mode {
    Shared,
    Exclusive,
}

/// A lock on an existing file or folder.
pub(crate) struct Lock(Handle);

pub(crate) enum Attempt {
    Held(Lock),
    Busy,
    Gone,
}

impl Lock {
    pub(crate) fn attempt(path: &Path, mode: Mode) -> Result<Attempt> {
        let attempt = || loop {
            let handle = Handle::from_path(path)?;
            let locked = match mode {
                Mode::Shared => handle.as_file().try_lock_shared(),
                Mode::Exclusive => handle.as_file().try_lock(),
            };
            match locked {
                Err(TryLockError::WouldBlock) => return Ok(Attempt::Busy),
                Err(TryLockError::Error(error)) => return Err(error),
                // The last holder may have removed what we opened, and another taken its place.
                Ok(()) if handle == Handle::from_path(path)? => {
                    return Ok(Attempt::Held(Lock(handle)));
                }
                Ok(()) => {}
            }
        };
        match attempt() {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Attempt::Gone),
            attempt => attempt.with_context(|| format!("could not lock {}", path.display())),
        }
    }

    /// Waits for the lock, saying what for. `None` if the path has gone.
    pub(crate) fn wait(path: &Path, mode: Mode, what: &str, ctx: &Context) -> Result<Option<Lock>> {
        let mut message = Some(format!("Waiting for {what}"));
        loop {
            match Lock::attempt(path, mode)? {
                Attempt::Held(lock) => return Ok(Some(lock)),
                Attempt::Gone => return Ok(None),
                Attempt::Busy if ctx.is_cancelled() => return Err(Error::cancelled().into()),
                Attempt::Busy => {}
            }
            if let Some(message) = message.take() {
                ctx.progress(message);
            }
            thread::sleep(POLL);
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child that another thread is starting shares the file.
        let _ = self.0.as_file().unlock();
    }
}

/// The sole right to create or remove something at a path, which need not exist.
pub(crate) struct Claim {
    file: PathBuf,
    since: SystemTime,
    _lock: Lock,
}

impl Claim {
    pub(crate) fn wait(path: &Path, ctx: &Context) -> Result<Claim> {
        let name = state::file_name(resolved(path).as_os_str().as_encoded_bytes());
        let file = state::make("locks")?.join(name);
        loop {
            File::create(&file).with_context(|| format!("could not make {}", file.display()))?;
            if let Some(lock) = Lock::wait(&file, Mode::Exclusive, "another create or delete", ctx)?
            {
                return Ok(Claim { since: file.metadata()?.modified()?, file, _lock: lock });
            }
        }
    }

    /// When it was taken, by the clock that dates files, which lags behind the system's.
    pub(crate) fn since(&self) -> SystemTime {
        self.since
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.file);
    }
}

/// The one spelling of `path`, however much of it exists yet.
fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => resolved(parent).join(name),
        _ => path.into(),
    })
}
