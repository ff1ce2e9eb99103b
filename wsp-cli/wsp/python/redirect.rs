//! A `.venv` file that holds the path of a project's environment, as in PEP 832.

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::Result;

use crate::system::platform::{self, RealPath};
use crate::system::shortage;

pub(crate) const DEFAULT_NAME: &str = ".venv";

/// Where the folder's `.venv` file points, if it has one. Nothing need be there.
pub(crate) fn target(folder: &Path) -> Result<Option<PathBuf>> {
    let file = folder.join(DEFAULT_NAME);
    if !file.is_file() {
        return Ok(None);
    }
    let text = shortage::readable(fs::read_to_string(file))?.unwrap_or_default();
    Ok(parse(folder, &text))
}

/// Where a `.venv` file in `folder` with this text points.
pub(crate) fn parse(folder: &Path, text: &str) -> Option<PathBuf> {
    let line = text.trim_start_matches('\u{feff}').lines().next().unwrap_or_default().trim();
    let is_near = !platform::is_on_other_server(Path::new(line), folder);
    (!line.is_empty() && is_near).then(|| join(folder, Path::new(line)))
}

/// `path` as seen from `folder`, with no `..` left in it.
pub(crate) fn join(folder: &Path, path: &Path) -> PathBuf {
    let mut joined = PathBuf::new();
    for component in folder.join(path).components() {
        if component == Component::ParentDir {
            // The parent of a link is that of its target.
            joined = joined.real_path().unwrap_or(joined);
            joined.pop();
        } else {
            joined.push(component);
        }
    }
    joined
}

/// The `.venv` files and links that lead to `prefix`, in any of these folders.
pub(crate) fn leading_to<'a>(
    prefix: &Path,
    folders: impl Iterator<Item = &'a Path>,
) -> Result<Vec<PathBuf>> {
    let (mut found, wanted) = (Vec::new(), platform::file_id(prefix));
    for folder in folders {
        let file = folder.join(DEFAULT_NAME);
        let target = target(folder)?.or_else(|| file.is_symlink().then(|| file.clone()));
        let leads_there = |target: PathBuf| {
            target == prefix || wanted.is_some() && platform::file_id(&target) == wanted
        };
        if target.is_some_and(leads_there) && !found.contains(&file) {
            found.push(file);
        }
    }
    Ok(found)
}
