//! `--adapter auto`: each call goes to the adapter of its own project's tool.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use wsp_core::{Context, Registry};

use crate::environments::BackendChooser;
use crate::managers::{self, Choice, Manager};

#[derive(Default)]
struct Loaded {
    adapters: HashMap<Manager, Registry>,
    /// What stderr was last told of each project.
    announced: HashMap<PathBuf, Manager>,
}

/// It reads the project's files on every call, so a new lock file counts at once.
pub(super) fn chooser() -> BackendChooser {
    let loaded = Mutex::new(Loaded::default());
    BackendChooser(Box::new(move |folder: &Path, ctx: &Context| {
        let choice = managers::choose(folder)?;
        loaded.lock().unwrap_or_else(PoisonError::into_inner).adapter(choice, ctx)
    }))
}

impl Loaded {
    fn adapter(&mut self, choice: Choice, ctx: &Context) -> Result<Registry> {
        let Choice { root, manager, evidence } = choice;
        let why = match evidence {
            Some(evidence) => format!("because of {evidence}"),
            None => format!("since nothing in {} shows a tool", root.display()),
        };
        if self.announced.insert(root, manager) != Some(manager) {
            // A folder's name may hold anything, and this may be a terminal.
            let why = why.replace(char::is_control, "\u{fffd}");
            // In one write, since an editor logs each piece that it reads.
            let line = format!("wsp: using the {} adapter, {why}\n", manager.name());
            let _ = io::stderr().write_all(line.as_bytes());
        }
        if let Some(adapter) = self.adapters.get(&manager) {
            return Ok(adapter.clone());
        }
        let adapter = super::adapter(manager.name())?.with_limits(ctx.limits().clone());
        self.adapters.insert(manager, adapter.clone());
        Ok(adapter)
    }
}
