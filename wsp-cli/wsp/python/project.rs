//! Finds a project's folder, and reads its `pyproject.toml`.

use std::path::Path;
use std::{fmt, fs};

use anyhow::{Context, Result};
use serde_json::Value;

use super::version;

pub(crate) const PYPROJECT: &str = "pyproject.toml";
/// The files that mark a project which has no `pyproject.toml`.
pub(crate) const OTHER_PROJECT_FILES: [&str; 4] =
    ["requirements.txt", "setup.py", "setup.cfg", "Pipfile"];
pub(crate) const REPOSITORY_MARKERS: [&str; 3] = [".git", ".hg", ".jj"];

pub(crate) fn is_repository(folder: &Path) -> bool {
    REPOSITORY_MARKERS.iter().any(|name| folder.join(name).exists())
}

/// Whether a project or a repository begins at this folder.
pub(super) fn is_root(folder: &Path) -> bool {
    folder.join(PYPROJECT).exists() || is_repository(folder)
}

/// A folder and those above it, as far as its repository's root.
pub(crate) fn ancestors(start: &Path) -> impl Iterator<Item = &Path> {
    std::iter::successors(Some(start), |folder| folder.parent().filter(|_| !is_repository(folder)))
}

/// The folder's `pyproject.toml`, or null if it has none.
pub(crate) fn read(folder: &Path) -> Result<Value> {
    let file = folder.join(PYPROJECT);
    let read = || anyhow::Ok(toml::from_str::<Value>(&fs::read_to_string(&file)?)?);
    let pyproject = file.is_file().then(read).transpose();
    Ok(pyproject.with_context(|| format!("could not read {}", file.display()))?.into())
}

/// The `X.Y` or `X.Y.Z` in the nearest `.python-version`, unless that names something else.
pub(crate) fn pinned_version(project: &Path) -> Option<String> {
    let text =
        ancestors(project).find_map(|up| fs::read_to_string(up.join(".python-version")).ok())?;
    let mut lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with('#'))?;
    (first.contains('.') && version::numeric_prefix(first) == first).then(|| first.into())
}

/// The one spelling of a project's, a group's or an extra's name (PEP 503).
pub(crate) fn normalised(name: &str) -> String {
    let mut letters: Vec<_> = name.to_lowercase().replace(['_', '.'], "-").chars().collect();
    letters.dedup_by(|a, b| *a == '-' && *b == '-');
    letters.into_iter().collect()
}

/// The versions of Python that a project allows. By default, any.
#[derive(Default)]
pub(crate) struct Requirement(Vec<String>);

impl Requirement {
    pub(crate) fn of(project: Option<&Path>) -> Result<Self> {
        Ok(Self::from_pyproject(&project.map(read).transpose()?.unwrap_or_default()))
    }

    pub(crate) fn from_pyproject(pyproject: &Value) -> Self {
        let ranges = ["/project/requires-python", "/tool/poetry/dependencies/python"]
            .iter()
            .filter_map(|key| pyproject.pointer(key)?.as_str())
            .filter(|range| !range.trim().is_empty());
        Self(ranges.map(String::from).collect())
    }

    /// Whether it allows `X.Y.Z`, or any release of `X.Y`.
    pub(crate) fn allows(&self, version: &str) -> bool {
        self.0.iter().all(|range| version::is_allowed(version, range))
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join(" and "))
    }
}
