//! The store's folders and its format version.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result};
use wsp_core::Error;

use crate::system::lock::{Lock, Mode, TryLock};
use crate::system::{platform, state};

const FORMAT: &str = "1";
const FORMAT_FILE: &str = "format";
pub(super) const ENVIRONMENTS: &str = "envs";
const TEMPLATES: &str = "templates";
const UNFLUSHED: &str = "unflushed";
const SCRATCH: &str = "scratch";
/// Only what is named like this is ever swept, in case the state folder is shared with other files.
const SCRATCH_PREFIX: &str = "wsp-scratch-";

pub(super) struct Store {
    root: PathBuf,
    is_marked: bool,
}

impl Store {
    /// Checks the format and makes nothing.
    pub(super) fn open() -> Result<Store> {
        let root = state::folder()?;
        let file = root.join(FORMAT_FILE);
        let format = match fs::read_to_string(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            read => Some(read.with_context(|| format!("could not read {}", file.display()))?),
        };
        // A power cut may have left the file empty.
        let format = format.filter(|text| !text.trim_matches('\0').is_empty());
        if let Some(other) = format.as_deref().map(str::trim).filter(|&format| format != FORMAT) {
            let message = format!(
                "the store in {} has format {other:?}, but this wsp knows only {FORMAT:?}; \
                 upgrade wsp, or set WSP_STATE_DIR to another folder",
                root.display()
            );
            return Err(Error::failed("store-format", message).into());
        }
        Ok(Store { root, is_marked: format.is_some() })
    }

    pub(super) fn initialise(&self, scratch: &ScratchFolder) -> Result<()> {
        if !self.is_marked {
            let draft = scratch.join(FORMAT_FILE);
            fs::write(&draft, format!("{FORMAT}\n"))?;
            platform::rename(&draft, &self.root.join(FORMAT_FILE))?;
        }
        state::create_subfolder(ENVIRONMENTS)?;
        state::create_subfolder(TEMPLATES)?;
        Ok(())
    }

    pub(super) fn environments(&self) -> PathBuf {
        self.root.join(ENVIRONMENTS)
    }

    pub(super) fn unflushed(&self) -> PathBuf {
        self.root.join(UNFLUSHED)
    }

    pub(super) fn templates(&self) -> PathBuf {
        self.root.join(TEMPLATES)
    }
}

/// A private folder on the store's file system, removed on drop or, after a crash, by the next.
pub(super) struct ScratchFolder {
    path: PathBuf,
    _owned: Lock,
}

impl ScratchFolder {
    pub(super) fn new() -> Result<ScratchFolder> {
        let parent = state::create_subfolder(SCRATCH)?;
        for entry in state::entries(&parent)? {
            if entry.file_name().as_encoded_bytes().starts_with(SCRATCH_PREFIX.as_bytes()) {
                // Its owner is dead if it can be adopted, and dropping it then removes it.
                drop(ScratchFolder::try_own(entry.path()));
            }
        }
        loop {
            let path = tempfile::Builder::new().prefix(SCRATCH_PREFIX).tempdir_in(&parent)?.keep();
            // Another process may sweep it before it is locked.
            if let Some(scratch) = ScratchFolder::try_own(path)? {
                return Ok(scratch);
            }
        }
    }

    fn try_own(path: PathBuf) -> Result<Option<ScratchFolder>> {
        Ok(match Lock::try_acquire(&path, Mode::Exclusive)? {
            TryLock::Held(lock) => Some(ScratchFolder { path, _owned: lock }),
            TryLock::Busy | TryLock::Gone => None,
        })
    }

    pub(super) fn join(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }
}

impl Drop for ScratchFolder {
    fn drop(&mut self) {
        if let Err(error) = fs::remove_dir_all(&self.path) {
            log::warn!("could not remove {}: {error}", self.path.display());
        }
    }
}
