//! No tool: the environments in the project's own folder.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Files, Layout, choice};
use crate::python::project::PYPROJECT;
use crate::python::redirect::{self, DEFAULT_NAME};

pub(super) const REQUIREMENTS: &str = "requirements.txt";

/// What people call a project's environment, best first.
pub(super) const USUAL_NAMES: [&str; 3] = [DEFAULT_NAME, "venv", "env"];

pub(super) fn layout(start: &Path, files: &Files) -> Result<Layout> {
    let root = choice::project_root(start, files);
    let file = files.first(root, &[REQUIREMENTS, PYPROJECT, "setup.py", "setup.cfg"]);
    let mut layout = Layout::new(root, file);
    layout.add(DEFAULT_NAME, dot_venv(root, files)?);
    add_others(&mut layout, files)?;
    let rank = |id: &str| USUAL_NAMES.iter().position(|&name| name == id).unwrap_or(usize::MAX);
    layout.environments.sort_by_key(|candidate| rank(&candidate.id));
    if !layout.prefer_first(|_, prefix| files.is_environment(prefix)) {
        layout.environments[0].default = true;
    }
    Ok(layout)
}

/// The folder's `.venv`, or where that file points.
pub(super) fn dot_venv(root: &Path, files: &Files) -> Result<PathBuf> {
    let file = root.join(DEFAULT_NAME);
    let text = if files.has_file(root, DEFAULT_NAME) { files.text(&file)? } else { None };
    Ok(text.and_then(|text| redirect::parse(root, &text)).unwrap_or(file))
}

/// Adds the environments beside `.venv`, which is also where new ones go.
pub(super) fn add_others(layout: &mut Layout, files: &Files) -> Result<()> {
    let root = layout.root.clone();
    for (name, prefix) in files.environments(&root, "")? {
        if name != DEFAULT_NAME {
            layout.add(name, prefix);
        }
    }
    layout.set_stem(&root, "");
    Ok(())
}
