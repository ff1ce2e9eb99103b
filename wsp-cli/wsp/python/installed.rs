//! The folders in which interpreters are installed, and the interpreters in them.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::Result;

use super::version;
use crate::system::state::path_variable;
use crate::system::{folders, platform, shortage};

/// The manager of an interpreter that no tool of Python's has installed.
pub(crate) const SYSTEM: &str = "system";

pub(crate) fn pyenv_root() -> PathBuf {
    path_variable("PYENV_ROOT").unwrap_or_else(folders::pyenv)
}

/// The tools that install Pythons, each with the folder that holds one installation in each entry.
pub(crate) fn installers() -> [(&'static str, PathBuf); 8] {
    let or_home = |variable, name| {
        path_variable(variable).unwrap_or_else(|| env::home_dir().unwrap_or_default().join(name))
    };
    let or_data =
        |variable, name| path_variable(variable).unwrap_or_else(|| folders::xdg_data().join(name));
    let hatch = path_variable("HATCH_DATA_DIR").unwrap_or_else(|| folders::data("hatch"));
    let poetry = path_variable("POETRY_HOME").unwrap_or_else(|| folders::roaming_data("pypoetry"));
    [
        ("pyenv", pyenv_root().join("versions")),
        ("uv", or_data("UV_PYTHON_INSTALL_DIR", "uv/python")),
        ("asdf", or_home("ASDF_DATA_DIR", ".asdf").join("installs/python")),
        ("mise", or_data("MISE_DATA_DIR", "mise").join("installs/python")),
        ("hatch", hatch.join("pythons")),
        ("pdm", folders::authored_data("pdm").join("python")),
        ("poetry", poetry.join("python")),
        ("rye", or_home("RYE_HOME", ".rye").join("py")),
    ]
    .map(|(tool, folder)| (tool, platform::native(folder)))
}

/// The folders on PATH, but for one of stubs, or a relative one that leads into whichever project
/// is open.
pub(crate) fn on_path() -> Vec<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path)
        .filter(|folder| folder.is_absolute() && !folders::has_stubs(folder))
        .collect()
}

/// The program folders of the Pythons that [`installers`] have installed, each tool's newest first.
pub(crate) fn by_installers() -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for (tool, folder) in installers() {
        let inner = |prefix: PathBuf| if tool == "hatch" { prefix.join("python") } else { prefix };
        found.extend(
            newest_first(&folder)?
                .into_iter()
                .map(|prefix| platform::installed_programs(&inner(prefix))),
        );
    }
    Ok(found)
}

/// The program folders in which the system and its package managers put Pythons.
pub(crate) fn by_system() -> Result<Vec<PathBuf>> {
    let mut found = folders::system_programs();
    found.extend(env::home_dir().map(|home| home.join(".local").join("bin")));
    for folder in folders::system_installations() {
        found.extend(
            newest_first(&folder)?.iter().map(|prefix| platform::installed_programs(prefix)),
        );
    }
    for prefix in folders::homebrew() {
        // A formula that is not linked is only in `opt`.
        let formulas = newest_first(&prefix.join("opt"))?.into_iter().filter(|formula| {
            formula.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"py"))
        });
        found.extend(
            [prefix]
                .into_iter()
                .chain(formulas)
                .map(|prefix| platform::installed_programs(&prefix)),
        );
    }
    Ok(found)
}

/// The interpreters in a folder. Of the names for one, that with its `X.Y` comes first.
pub(crate) fn interpreters_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let names = shortage::readable(fs::read_dir(folder))?.into_iter().flatten().flatten();
    let names =
        names.map(|entry| entry.file_name()).filter(|name| version::is_interpreter(name.as_ref()));
    let mut names: Vec<_> = names.filter_map(|name| name.into_string().ok()).collect();
    names.sort_by_cached_key(|name| {
        let numbers = version::numbers(name.trim_start_matches(char::is_alphabetic));
        (Reverse(numbers.len()), Reverse(numbers), name.clone())
    });
    Ok(names.iter().map(|name| folder.join(name)).filter(|it| !platform::is_repeat(it)).collect())
}

/// Each installation in `folder`: stable CPython by falling version, then the rest.
fn newest_first(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = shortage::readable(fs::read_dir(folder))?;
    let mut entries: Vec<_> = entries.into_iter().flatten().flatten().collect();
    entries.sort_by_cached_key(|entry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        let version = name.trim_start_matches("cpython").trim_start_matches(['-', '@']);
        let version = version.split('-').next().unwrap_or_default();
        let numbers: Option<Vec<u32>> = version.split('.').map(|part| part.parse().ok()).collect();
        Reverse((numbers, name))
    });
    Ok(entries.iter().map(fs::DirEntry::path).collect())
}
