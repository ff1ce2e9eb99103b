//! Pipenv: one environment, at `.venv` or in `WORKON_HOME`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use sha2::Sha256;

use super::{Files, Layout, settings, venv};
use crate::python::project::PYPROJECT;
use crate::python::redirect::DEFAULT_NAME;
use crate::system::folders;
use crate::system::state::path_variable;

pub(super) const PIPFILE: &str = "Pipfile";

pub(super) fn layout(start: &Path, files: &Files) -> Result<Layout> {
    // `PIPENV_PIPFILE` leads to the file itself, whatever its name.
    let (root, file) = match start.parent() {
        Some(folder) if path_variable("PIPENV_PIPFILE").is_some() && start.is_file() => {
            (folder, Some(start.into()))
        }
        _ => files.nearest(start, &[PIPFILE, PYPROJECT]),
    };
    let manifest = file.clone().unwrap_or_else(|| root.join(PIPFILE));
    let mut layout = Layout::new(root, file);
    let (home, name) = (central_folder(), central_name(root, &manifest));
    let central = home.join(&name);

    let (inside, uses_inside) = if files.has_file(root, DEFAULT_NAME) {
        let target = venv::dot_venv(root, files)?;
        let text = files.text(&root.join(DEFAULT_NAME))?.unwrap_or_default();
        let is_name = target.file_name().is_some_and(|name| name == text.trim());
        let is_central = is_name && !files.is_environment(&target);
        (if is_central { home.join(text.trim()) } else { target }, !text.trim().is_empty())
    } else {
        let table = files.toml(&manifest)?;
        let saved =
            [&table["pipenv"], &table["tool"]["pipenv"]].map(|t| t["venv_in_project"].as_bool());
        let asked = flag("PIPENV_VENV_IN_PROJECT")
            .or(flag("PIPENV_NO_VENV_IN_PROJECT").map(|no| !no))
            .or(saved[0].or(saved[1]));
        let by_default = || files.has_folder(root, DEFAULT_NAME) && !central.exists();
        (root.join(DEFAULT_NAME), asked.unwrap_or_else(by_default))
    };
    // Pipenv leaves a `.venv` file that leads to the environment which it has made.
    if inside == central {
        layout.prefer(&name, central);
        return Ok(layout);
    }
    for (id, prefix, is_used) in
        [(DEFAULT_NAME, inside, uses_inside), (&name, central, !uses_inside)]
    {
        if is_used {
            layout.prefer(id, prefix);
        } else if files.is_environment(&prefix) {
            layout.add(id, prefix);
        }
    }
    Ok(layout)
}

/// Where Pipenv keeps environments that are not in their projects.
pub(crate) fn central_folder() -> PathBuf {
    match settings::variable("WORKON_HOME") {
        Some(text) => settings::expanded_path(&settings::home(), &text),
        None => folders::pipenv_environments(),
    }
}

fn central_name(root: &Path, manifest: &Path) -> String {
    settings::variable("PIPENV_CUSTOM_VENV_NAME").unwrap_or_else(|| {
        let name = settings::sanitized(&settings::folder_name(root), "&()[]");
        let hash = settings::short_hash::<Sha256>(&manifest.to_string_lossy());
        let python = path_variable("PIPENV_PYTHON");
        let suffix = python.map(|python| format!("-{}", settings::folder_name(&python)));
        format!("{name}-{hash}{}", suffix.unwrap_or_default())
    })
}

fn flag(name: &str) -> Option<bool> {
    match &*settings::variable(name)?.to_lowercase() {
        "1" | "true" | "yes" | "on" => Some(true),
        "0" | "false" | "no" | "off" => Some(false),
        _ => None,
    }
}
