//! What the tools have in common in how they read settings and name folders.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;
use base64::prelude::{BASE64_URL_SAFE, Engine};
use sha2::Digest;

use super::Files;
use crate::python::project::Requirement;
use crate::python::{self, redirect};

/// An environment variable's text, unless that is empty.
pub(super) fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

pub(super) fn home() -> PathBuf {
    env::home_dir().unwrap_or_default()
}

/// A setting's path as seen from `folder`. A leading `~` is the home folder.
pub(super) fn path(folder: &Path, text: &str) -> PathBuf {
    match Path::new(text).strip_prefix("~") {
        Ok(rest) => redirect::join(&home(), rest),
        Err(_) => redirect::join(folder, Path::new(text)),
    }
}

/// Like [`path`], with `$NAME` and `${NAME}` replaced by those variables that are set.
pub(super) fn expanded_path(folder: &Path, text: &str) -> PathBuf {
    path(folder, &shellexpand::env_with_context_no_errors(text, |name| env::var(name).ok()))
}

/// Replaces each `{key}` that `value` knows.
pub(super) fn substitute(text: &str, value: impl Fn(&str) -> Option<String>) -> String {
    let (mut done, mut rest) = (String::new(), text);
    while let Some(end) = rest.find('}') {
        match rest[..end].rsplit_once('{').and_then(|(before, key)| Some((before, value(key)?))) {
            Some((before, value)) => done.extend([before, &value]),
            None => done.push_str(&rest[..=end]),
        }
        rest = &rest[end + 1..];
    }
    done + rest
}

/// The eight characters that stand for a project in its environments' names.
pub(super) fn short_hash<D: Digest>(text: &str) -> String {
    BASE64_URL_SAFE.encode(&D::digest(text)[..6])
}

pub(super) fn folder_name(folder: &Path) -> String {
    folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The start of a name, with `_` for each character that would trouble a shell.
pub(super) fn sanitized(name: &str, more: &str) -> String {
    let is_unsafe = |c| " $`!*@\"\\\r\n\t".contains(c) || more.contains(c);
    name.chars().map(|c| if is_unsafe(c) { '_' } else { c }).take(42).collect()
}

/// The `python` on PATH and its `X.Y`, if the project allows that version.
pub(super) fn default_python(root: &Path, files: &Files) -> Result<Option<(PathBuf, String)>> {
    let requirement = Requirement::from_pyproject(&*files.pyproject(root)?);
    let found = files.default_python.get_or_init(python::first_on_path);
    Ok(found.clone().filter(|(_, minor)| requirement.allows(minor)))
}

/// Every way to take one text from each list, in order. At most `MAX_NAMES` are given.
pub(super) fn combinations(lists: &[Vec<String>], separator: &str) -> Vec<String> {
    let Some((first, rest)) = lists.split_first() else { return Vec::new() };
    rest.iter().fold(first.clone(), |starts, list| {
        let pairs = starts.iter().flat_map(|start| list.iter().map(move |end| (start, end)));
        pairs.map(|(start, end)| format!("{start}{separator}{end}")).take(MAX_NAMES).collect()
    })
}

/// How many environments are taken from a project's matrices, which a few lines can make endless.
pub(super) const MAX_NAMES: usize = 10_000;
