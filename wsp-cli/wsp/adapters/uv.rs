//! Works out where uv keeps a project's environments, from its files and variables.
//!
//! uv itself can say so only since 0.9.9.

use std::path::{Path, PathBuf};

use anyhow::Result;
use glob::{MatchOptions, Pattern};
use serde::Serialize;
use serde_json::Value;
use wsp_core::register;

use super::helpers::start_folder;
use crate::managers::Candidate;
use crate::python::EnvironmentFolder;
use crate::python::project::{self, PYPROJECT};
use crate::python::redirect::{self, DEFAULT_NAME};
use crate::system::state;

/// Files that mark a project which uv does not count as one.
const OTHER_PROJECT_FILES: [&str; 4] = ["requirements.txt", "setup.py", "setup.cfg", "Pipfile"];

#[derive(Serialize)]
struct Layout {
    root: PathBuf,
    /// Whether it has no `pyproject.toml`.
    is_bare: bool,
    /// `.venv` comes first, whether or not it exists.
    environments: Vec<Candidate>,
}

/// The folder of the uv project or workspace, and its environments.
#[register("wsp/uv-project", internal, read_only)]
fn layout() -> Result<Layout> {
    let start = start_folder(&["UV_WORKING_DIRECTORY", "UV_WORKING_DIR", "UV_PROJECT"])?;
    let chosen = state::path_variable("UV_PROJECT_ENVIRONMENT");
    let has_own = |folder: &Path| chosen.is_none() && folder.join(DEFAULT_NAME).exists();
    let nearest = project::ancestors(&start)
        .find(|folder| {
            has_own(folder) || folder.join(PYPROJECT).is_file() || project::is_repository(folder)
        })
        .unwrap_or(&start);
    let root = if has_own(nearest) { nearest } else { workspace(nearest)?.unwrap_or(nearest) };

    let is_bare = !root.join(PYPROJECT).is_file();
    let default = match chosen.filter(|_| !is_bare) {
        Some(chosen) => redirect::join(root, &chosen),
        None => redirect::target(root)?.unwrap_or_else(|| root.join(DEFAULT_NAME)),
    };
    // From another project's folder, a repeated delete would go on to this one's environment.
    let mut between = start.ancestors().take_while(|folder| *folder != root);
    let inner =
        between.find(|folder| OTHER_PROJECT_FILES.iter().any(|name| folder.join(name).is_file()));
    let delete_warning = inner.map(|inner| {
        format!(
            "belongs to the project above {}; delete it from there, or pass force",
            inner.display()
        )
    });
    let beside = EnvironmentFolder::all_in(root)?.into_iter().filter(|(id, _)| id != DEFAULT_NAME);
    let environments =
        [(DEFAULT_NAME.into(), default)].into_iter().chain(beside).map(|(id, prefix)| {
            let (project, delete_warning) = (Some(root.into()), delete_warning.clone());
            Candidate { project, delete_warning, ..Candidate::at(id, prefix) }
        });
    Ok(Layout { root: root.into(), is_bare, environments: environments.collect() })
}

/// The root of the workspace that names this project as a member, which may be a submodule.
fn workspace(member: &Path) -> Result<Option<&Path>> {
    let own = project::read(member)?;
    let above = member.ancestors().skip(1).find(|folder| folder.join(PYPROJECT).is_file());
    let is_project = !own.is_null() && own.pointer("/tool/uv/workspace").is_none();
    let Some(root) = above.filter(|_| is_project) else { return Ok(None) };
    let settings = project::read(root)?;
    let is_among = |key: &str| {
        let globs = settings["tool"]["uv"]["workspace"][key].as_array().into_iter().flatten();
        let base = PathBuf::from(Pattern::escape(&root.to_string_lossy()));
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        globs.filter_map(Value::as_str).any(|glob| {
            let glob = redirect::join(&base, Path::new(glob));
            Pattern::new(&glob.to_string_lossy())
                .is_ok_and(|glob| glob.matches_path_with(member, options))
        })
    };
    Ok((is_among("members") && !is_among("exclude")).then_some(root))
}
