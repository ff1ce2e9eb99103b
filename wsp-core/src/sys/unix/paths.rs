//! How the system reads a path.

use std::borrow::Cow;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// The usual spelling of `path`. Fails if programs could disagree on which file it names.
pub(crate) fn plain(path: &Path) -> io::Result<Cow<'_, Path>> {
    Ok(path.into())
}

/// Whether even looking at `path` would contact a server that does not hold `root`.
pub(crate) fn is_on_other_share(_path: &Path, _root: &Path) -> bool {
    false
}

/// An existing path with no link in it, in the letter case that the disk has.
pub(crate) fn true_spelling(path: PathBuf) -> io::Result<PathBuf> {
    Ok(if cfg!(target_vendor = "apple") { path.canonicalize().unwrap_or(path) } else { path })
}

/// Whether the error says that nothing has that name.
pub(crate) fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}
