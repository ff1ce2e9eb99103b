//! Reads each folder and file once, however many tools and projects ask about it.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, File, FileType};
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;

use crate::python::project::{PYPROJECT, REPOSITORY_MARKERS};
use crate::python::{CONDA_MARKER, EnvironmentFolder, VENV_MARKER};
use crate::system::changes::Changes;
use crate::system::parallel::lock;
use crate::system::platform::IS_CASE_BLIND;

/// In a folder with more entries, it is quicker to ask for a few names than to read them all.
const GLANCE_ENTRIES: usize = 256;
const MAX_FILE_BYTES: u64 = 16 << 20;

/// A folder's entries, sorted by name. Names that are not Unicode are left out.
pub(crate) type Entries = Arc<[(String, FileType)]>;

/// A view of the file system for the length of one call.
#[derive(Default)]
pub(crate) struct Files {
    glances: Memo<Option<Entries>>,
    folders: Memo<Result<Entries, String>>,
    texts: Memo<Result<Option<Arc<str>>, String>>,
    tables: Memo<Result<Arc<Value>, String>>,
    environments: Memo<Result<Option<Arc<EnvironmentFolder>>, String>>,
    changes: Option<Mutex<Changes>>,
    pub(super) conda_folders: OnceLock<Result<Vec<PathBuf>, String>>,
    pub(super) default_python: OnceLock<Option<(PathBuf, String)>>,
}

impl Files {
    /// A view that can tell afterwards whether any of what it read has changed.
    pub(crate) fn noting_changes() -> Files {
        Files { changes: Some(Mutex::default()), ..Files::default() }
    }

    pub(crate) fn into_changes(self) -> Changes {
        self.changes.and_then(|changes| changes.into_inner().ok()).unwrap_or_default()
    }

    /// Counts a path among those that were read.
    pub(crate) fn note(&self, path: &Path) {
        self.changes.iter().for_each(|changes| lock(changes).note(path));
    }

    /// Frees the memory of a folder's entries.
    pub(crate) fn forget(&self, folder: &Path) {
        lock(&self.folders.0).remove(folder.as_os_str());
        lock(&self.glances.0).remove(folder.as_os_str());
    }

    /// What a folder holds. One that does not exist holds nothing.
    pub(crate) fn entries(&self, folder: &Path) -> Result<Entries> {
        self.folders.try_get(folder, || {
            self.note(folder);
            let glanced = self.glances.peek(folder).flatten();
            let listed =
                glanced.map_or_else(|| list(folder, usize::MAX), |entries| Ok(Some(entries)));
            Ok(listed.with_context(unreadable(folder))?.unwrap_or_default())
        })
    }

    /// The type of an entry, or of what it links to.
    fn file_type(&self, folder: &Path, name: &str) -> Option<FileType> {
        let glance = match self.folders.peek(folder) {
            Some(entries) => entries.ok(),
            // The date of a folder such as the home folder changes for reasons that do not matter.
            None if self.changes.is_some() => None,
            None => self.glances.get(folder, || list(folder, GLANCE_ENTRIES).ok().flatten()),
        };
        if let Some(entries) = glance {
            let is_alike = |(entry, _): &(String, _)| entry.eq_ignore_ascii_case(name);
            match entries.binary_search_by(|(entry, _)| entry.as_str().cmp(name)) {
                Ok(index) if !entries[index].1.is_symlink() => return Some(entries[index].1),
                Err(_) if !(IS_CASE_BLIND && entries.iter().any(is_alike)) => return None,
                _ => {}
            }
        }
        match &self.changes {
            Some(changes) => lock(changes).note_type(folder.join(name)),
            None => Some(folder.join(name).metadata().ok()?.file_type()),
        }
    }

    pub(crate) fn exists(&self, folder: &Path, name: &str) -> bool {
        self.file_type(folder, name).is_some()
    }

    pub(crate) fn has_file(&self, folder: &Path, name: &str) -> bool {
        self.file_type(folder, name).is_some_and(|kind| kind.is_file())
    }

    pub(crate) fn has_folder(&self, folder: &Path, name: &str) -> bool {
        self.file_type(folder, name).is_some_and(|kind| kind.is_dir())
    }

    /// The first of these files that the folder has.
    pub(crate) fn first(&self, folder: &Path, names: &[&str]) -> Option<PathBuf> {
        names.iter().find(|name| self.has_file(folder, name)).map(|name| folder.join(name))
    }

    pub(crate) fn is_repository(&self, folder: &Path) -> bool {
        REPOSITORY_MARKERS.iter().any(|name| self.exists(folder, name))
    }

    /// A folder and those above it, as far as its repository's root.
    pub(crate) fn ancestors<'a>(&self, start: &'a Path) -> impl Iterator<Item = &'a Path> {
        let mut below = None;
        start.ancestors().take_while(move |&folder| {
            below.replace(folder).is_none_or(|below| !self.is_repository(below))
        })
    }

    /// The nearest folder that has one of these files, with that file. Otherwise `start`.
    pub(crate) fn nearest<'a>(
        &self,
        start: &'a Path,
        names: &[&str],
    ) -> (&'a Path, Option<PathBuf>) {
        let found = |folder| Some((folder, Some(self.first(folder, names)?)));
        self.ancestors(start).find_map(found).unwrap_or((start, None))
    }

    /// A file's text without a byte-order mark, or `None` if there is no such file.
    pub(crate) fn text(&self, file: &Path) -> Result<Option<Arc<str>>> {
        self.texts.try_get(file, || {
            self.note(file);
            read(file).with_context(unreadable(file))
        })
    }

    /// A TOML file's contents, or null if there is no such file.
    pub(crate) fn toml(&self, file: &Path) -> Result<Arc<Value>> {
        self.tables.try_get(file, || {
            let table = self.text(file)?.map(|text| toml::from_str::<Value>(&text)).transpose();
            Ok(Arc::new(table.with_context(unreadable(file))?.into()))
        })
    }

    /// Like [`Files::toml`], for a folder that is being looked at anyway.
    pub(crate) fn toml_in(&self, folder: &Path, name: &str) -> Result<Arc<Value>> {
        if self.has_file(folder, name) { self.toml(&folder.join(name)) } else { Ok(Arc::default()) }
    }

    pub(crate) fn pyproject(&self, folder: &Path) -> Result<Arc<Value>> {
        self.toml_in(folder, PYPROJECT)
    }

    /// `None` unless `prefix` is an environment.
    pub(crate) fn environment(&self, prefix: &Path) -> Result<Option<Arc<EnvironmentFolder>>> {
        self.environments.try_get(prefix, || {
            if self.changes.is_some() {
                [VENV_MARKER, CONDA_MARKER].iter().for_each(|name| self.note(&prefix.join(name)));
            }
            // A project may have put a pipe there, or a link to a device, which would never end.
            let marker = prefix.join(VENV_MARKER).metadata();
            if marker.is_ok_and(|it| !it.is_file() || it.len() > MAX_FILE_BYTES) {
                return Ok(None);
            }
            Ok(EnvironmentFolder::open(prefix.into())?.map(Arc::new))
        })
    }

    pub(crate) fn is_environment(&self, prefix: &Path) -> bool {
        matches!(self.environment(prefix), Ok(Some(_)))
    }

    /// Whether `prefix` has already been found to be an environment.
    pub(crate) fn is_known_environment(&self, prefix: &Path) -> bool {
        matches!(self.environments.peek(prefix), Some(Ok(Some(_))))
    }

    /// The environments directly inside a folder whose names begin with `stem`, sorted by name.
    pub(crate) fn environments(&self, folder: &Path, stem: &str) -> Result<Vec<(String, PathBuf)>> {
        let entries = self.entries(folder)?;
        let first = entries.partition_point(|(name, _)| name.as_str() < stem);
        let mut found = Vec::new();
        for (name, kind) in entries[first..].iter().take_while(|(name, _)| name.starts_with(stem)) {
            if !kind.is_file() && self.environment(&folder.join(name))?.is_some() {
                found.push((name.clone(), folder.join(name)));
            }
        }
        Ok(found)
    }
}

fn unreadable(path: &Path) -> impl Fn() -> String {
    move || format!("could not read {}", path.display())
}

/// `None` if the folder has more than `limit` entries.
fn list(folder: &Path, limit: usize) -> io::Result<Option<Entries>> {
    let listing = match fs::read_dir(folder) {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => {
            return Ok(Some(Entries::default()));
        }
        listing => listing?,
    };
    let mut entries = Vec::new();
    for entry in listing {
        let entry = entry?;
        if entries.len() == limit {
            return Ok(None);
        }
        entries.extend(entry.file_name().into_string().ok().zip(entry.file_type().ok()));
    }
    entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    Ok(Some(entries.into()))
}

fn read(file: &Path) -> Result<Option<Arc<str>>> {
    // Opening a pipe would wait for ever.
    let size = match file.metadata() {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => return Ok(None),
        Ok(metadata) if !metadata.is_file() => return Ok(None),
        metadata => metadata?.len(),
    };
    ensure!(size <= MAX_FILE_BYTES, "it is larger than {} MiB", MAX_FILE_BYTES >> 20);
    let mut bytes = Vec::with_capacity(size as usize);
    File::open(file)?.take(size).read_to_end(&mut bytes)?;
    Ok(Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').into()))
}

/// A value for each path that has been asked about.
struct Memo<T>(Mutex<HashMap<OsString, T>>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Memo(Mutex::default())
    }
}

impl<T: Clone> Memo<T> {
    fn peek(&self, path: &Path) -> Option<T> {
        lock(&self.0).get(path.as_os_str()).cloned()
    }

    fn get(&self, path: &Path, make: impl FnOnce() -> T) -> T {
        self.peek(path).unwrap_or_else(|| {
            let made = make();
            lock(&self.0).insert(path.into(), made.clone());
            made
        })
    }
}

impl<T: Clone> Memo<Result<T, String>> {
    fn try_get(&self, path: &Path, make: impl FnOnce() -> Result<T>) -> Result<T> {
        self.get(path, || make().map_err(|error| format!("{error:#}")))
            .map_err(|text| anyhow!(text))
    }
}
