//! Serves a config anew each time it is saved.
//!
//! The file is read at intervals. Unlike a watch by the system, that sees a save by rename, a link
//! that is pointed elsewhere and a change on a network drive, all alike.

use std::convert::Infallible;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use clap::ArgMatches;
use wsp_core::{Registry, ServerHandle};

use crate::failure::Result;
use crate::line::Origin;
use crate::sources::Sources;

const INTERVAL: Duration = Duration::from_millis(200);
/// How long a changed file must stay the same, so that half a save is not taken for all of it.
const SETTLING: Duration = Duration::from_millis(50);

pub(crate) struct Reloader {
    sources: Sources,
    path: PathBuf,
    /// What the file held when it was last loaded, with or without success.
    loaded: Option<Vec<u8>>,
}

/// The file is watched until this is dropped.
pub(crate) struct Watching(#[expect(dead_code)] Sender<Infallible>);

impl Reloader {
    /// For the file that `sources` has just loaded, if any.
    pub(crate) fn new(sources: &Sources) -> Option<Self> {
        let path = sources.chosen_config()?.path()?.to_owned();
        Some(Self { sources: sources.clone(), loaded: Some(read(&path)?), path })
    }

    /// `narrow` does to each new registry what `flags` did to the first.
    pub(crate) fn start(
        mut self,
        server: ServerHandle,
        flags: &ArgMatches,
        narrow: fn(Registry, &ArgMatches) -> Result<Registry>,
    ) -> Watching {
        let ((guard, stop), flags) = (mpsc::channel(), flags.clone());
        let watch = move || {
            let mut seen = self.loaded.clone();
            let pause = |is_changing| if is_changing { SETTLING } else { INTERVAL };
            while stop.recv_timeout(pause(seen != self.loaded)) == Err(RecvTimeoutError::Timeout) {
                let before = std::mem::replace(&mut seen, read(&self.path));
                if seen == before && seen != self.loaded {
                    self.loaded = before;
                    self.reload(&server, |registry| narrow(registry, &flags));
                }
            }
        };
        if let Err(error) = thread::Builder::new().name("wsp-reload".into()).spawn(watch) {
            log::warn!("changes to the config will not be served: {error}");
        }
        Watching(guard)
    }

    fn reload(&self, server: &ServerHandle, narrow: impl Fn(Registry) -> Result<Registry>) {
        let replace = || -> Result<()> {
            let registry = self.sources.local(Some(&Origin::Config(self.path.clone())), true)?;
            let registry = narrow(registry.with_limits(server.registry().limits().clone()))?;
            Ok(server.set_registry(registry)?)
        };
        let path = self.path.display();
        match replace() {
            Ok(()) => log::info!("now serving {path} as it was saved"),
            Err(failure) => log::error!(
                "{path} cannot be served as it is now, so its last good version still is:\n{}",
                failure.error.message().trim_end()
            ),
        }
    }
}

/// Reading a pipe would wait for its writer.
fn read(path: &Path) -> Option<Vec<u8>> {
    path.is_file().then(|| fs::read(path).ok())?
}
