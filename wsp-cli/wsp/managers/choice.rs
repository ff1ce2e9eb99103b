//! Which project a folder is in, and which tool that project uses.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Manager::{self, Conda, Hatch, Pdm, Pipenv, Pixi, Poetry, Tox, Uv, Venv};
use super::{Files, conda, hatch, pdm, pipenv, pixi, tox, uv, venv};
use crate::python::project::PYPROJECT;
use crate::python::redirect::DEFAULT_NAME;

pub(crate) struct Choice {
    pub(crate) root: PathBuf,
    pub(crate) manager: Manager,
    /// The file, table or environment that shows the tool.
    pub(crate) evidence: Option<String>,
}

/// Each tool's files, and its tables under `[tool]` in `pyproject.toml`. The first found wins.
const SIGNS: [(Manager, &[&str], &[&str]); 13] = [
    (Uv, &["uv.lock"], &[]),
    (Poetry, &["poetry.lock"], &[]),
    (Pdm, &["pdm.lock", pdm::SAVED_PYTHON], &[]),
    (Pixi, &["pixi.lock"], &[]),
    (Pipenv, &["Pipfile.lock"], &[]),
    // Hatch's and PDM's other settings may be there only for their build back ends.
    (Hatch, &[hatch::SETTINGS], &["hatch.envs"]),
    (Poetry, &["poetry.toml"], &["poetry"]),
    (Uv, &["uv.toml"], &["uv"]),
    (Pdm, &["pdm.toml"], &["pdm.distribution", "pdm.dev-dependencies", "pdm.scripts"]),
    (Pixi, &[pixi::MANIFEST], &["pixi"]),
    (Pipenv, &[pipenv::PIPFILE], &["pipenv"]),
    (Conda, &conda::SETTINGS, &[]),
    // tox is often used beside one of the others.
    (Tox, &tox::SETTINGS, &["tox"]),
];

/// Folders whose `requirements.txt` is for one task of the project around them.
const PARTS: [&str; 6] = ["ci", "doc", "docs", "requirements", "test", "tests"];

/// The project that holds `start`, and its tool.
pub(crate) fn choose(start: &Path) -> Result<Choice> {
    Choice::read(&super::real(start)?, &Files::default())
}

impl Choice {
    /// Like [`choose`], for a path with no links in it.
    pub(crate) fn read(start: &Path, files: &Files) -> Result<Choice> {
        let root = project_root(start, files);
        let found = match signs(root, files)?.into_iter().next() {
            Some(sign) => Some(sign),
            None => without_sign(root, files)?,
        };
        let (manager, evidence) = found.unzip();
        Ok(Choice { root: root.into(), manager: manager.unwrap_or(Venv), evidence })
    }
}

/// Each sign of a tool in this folder, the strongest first.
pub(crate) fn signs(root: &Path, files: &Files) -> Result<Vec<(Manager, String)>> {
    let pyproject = files.pyproject(root)?;
    let has_table = |name: &&&str| {
        !name.split('.').fold(&pyproject["tool"], |table, key| &table[key]).is_null()
    };
    let found = SIGNS.iter().filter_map(|&(manager, names, tables)| {
        let file = files.first(root, names).map(|file| file.display().to_string());
        let table = || {
            let name = tables.iter().find(has_table)?;
            Some(format!("[tool.{name}] in {}", root.join(PYPROJECT).display()))
        };
        Some((manager, file.or_else(table)?))
    });
    Ok(found.collect())
}

fn without_sign(root: &Path, files: &Files) -> Result<Option<(Manager, String)>> {
    let because = |manager, path: &Path| Ok(Some((manager, path.display().to_string())));
    if let Some(workspace) = uv::workspace(root, files)? {
        return because(Uv, &files.first(workspace, &["uv.lock", PYPROJECT]).unwrap_or_default());
    }
    let requirements = files.first(root, &[venv::REQUIREMENTS]);
    let is_package = files.has_file(root, PYPROJECT) && requirements.is_none();
    for manager in [Venv, Poetry, Hatch, Pdm, Pipenv] {
        // A fault in the settings of a tool that the project may never have used is not its own.
        let layout = match manager.read(root, files) {
            Err(_) if manager != Venv => continue,
            layout => layout?,
        };
        let mut prefixes = layout.environments.iter().filter_map(|one| one.prefix.as_deref());
        let made = prefixes.find_map(|prefix| files.environment(prefix).ok().flatten());
        if let Some(made) = made.filter(|_| layout.root == root) {
            let is_uvs = is_package && made.is_by_uv() && made.prefix == root.join(DEFAULT_NAME);
            return because(if is_uvs { Uv } else { manager }, &made.prefix);
        }
    }
    match (requirements, files.nearest(root, &["uv.lock"]).1) {
        (Some(file), _) => because(Venv, &file),
        (None, Some(lock)) if is_package => because(Uv, &lock),
        _ => Ok(None),
    }
}

/// Whether a project or a repository begins at this folder.
pub(crate) fn is_root(folder: &Path, files: &Files) -> bool {
    is_project(folder, files) || files.is_repository(folder)
}

/// Whether a project begins at this folder.
pub(crate) fn is_project(folder: &Path, files: &Files) -> bool {
    let is_part = || folder.file_name().is_some_and(|name| PARTS.iter().any(|&part| name == part));
    let is_environment =
        |name: &&str| files.has_folder(folder, name) && files.is_environment(&folder.join(name));
    let has = |names: &[&str]| names.iter().any(|name| files.has_file(folder, name));
    has(&[PYPROJECT, DEFAULT_NAME])
        || SIGNS.iter().any(|(_, names, _)| has(names))
        || has(&[venv::REQUIREMENTS]) && !is_part()
        // A package may have a module of that name.
        || has(&["setup.py", "setup.cfg"]) && !has(&["__init__.py"]) && !is_part()
        || venv::USUAL_NAMES.iter().any(is_environment)
}

/// The nearest project's folder, or else the repository's root, or else `start`.
pub(super) fn project_root<'a>(start: &'a Path, files: &Files) -> &'a Path {
    start.ancestors().find(|folder| is_root(folder, files)).unwrap_or(start)
}
