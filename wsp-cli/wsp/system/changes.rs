//! Notes the state of files before they are read, to tell later whether reading again is worthwhile.

use std::collections::HashMap;
use std::fs::{FileType, Permissions};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// The coarsest clock of a file system. A second change this soon may leave the date as it is.
const TICK: Duration = Duration::from_secs(2);

/// What is at a path, through any links.
#[derive(Clone, PartialEq)]
pub(crate) struct Stamp(Option<(FileType, u64, Option<SystemTime>, Permissions)>);

impl Stamp {
    pub(crate) fn of(path: &Path) -> Stamp {
        let about = path.metadata().ok();
        Stamp(about.map(|it| (it.file_type(), it.len(), it.modified().ok(), it.permissions())))
    }

    fn file_type(&self) -> Option<FileType> {
        self.0.as_ref().map(|stamp| stamp.0)
    }

    fn is_recent(&self) -> bool {
        let modified = self.0.as_ref().and_then(|stamp| stamp.2);
        modified.is_some_and(|time| time.elapsed().unwrap_or_else(|ahead| ahead.duration()) < TICK)
    }
}

#[derive(Default)]
pub(crate) struct Changes {
    contents: HashMap<PathBuf, Stamp>,
    types: HashMap<PathBuf, Option<FileType>>,
    is_unsettled: bool,
}

impl Changes {
    /// Notes a file whose text matters, or a folder whose entries do.
    pub(crate) fn note(&mut self, path: &Path) {
        if !self.contents.contains_key(path) {
            let stamp = Stamp::of(path);
            self.is_unsettled |= stamp.is_recent();
            self.contents.insert(path.into(), stamp);
        }
    }

    /// Notes and gives the type of what is at a path, where nothing else about it matters.
    pub(crate) fn note_type(&mut self, path: PathBuf) -> Option<FileType> {
        *self.types.entry(path).or_insert_with_key(|path| Stamp::of(path).file_type())
    }

    /// Whether anything may have changed since it was noted.
    pub(crate) fn any(&self) -> bool {
        self.is_unsettled
            || self.contents.iter().any(|(path, stamp)| Stamp::of(path) != *stamp)
            || self.types.iter().any(|(path, kind)| Stamp::of(path).file_type() != *kind)
    }
}
