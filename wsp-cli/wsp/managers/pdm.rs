//! PDM: three folders in the project, and named environments in its data folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use md5::Md5;
use serde_json::Value;

use super::{Files, Layout, settings};
use crate::python::project::{PYPROJECT, Requirement};
use crate::python::redirect::DEFAULT_NAME;
use crate::system::state::path_variable;
use crate::system::{folders, platform};

const APP: &str = "pdm";
const IN_PROJECT: &str = "in-project";
pub(super) const SAVED_PYTHON: &str = ".pdm-python";

/// PDM's `in-project` is the first of these that exists, but an id must always name the same one.
const INSIDE: [(&str, &str); 3] =
    [(DEFAULT_NAME, IN_PROJECT), ("venv", "in-project:venv"), ("env", "in-project:env")];

pub(super) fn layout(start: &Path, files: &Files) -> Result<Layout> {
    let (root, file) = files.nearest(start, &[PYPROJECT]);
    let mut layout = Layout::new(root, file);
    let hash = settings::short_hash::<Md5>(&folders::with_slashes(root));
    let (central, stem) =
        (central_folder(files)?, format!("{}-{hash}-", settings::folder_name(root)));
    layout.set_stem(&central, &stem);
    for (name, id) in INSIDE {
        if files.has_folder(root, name) && files.is_environment(&root.join(name)) {
            layout.add(id, root.join(name));
        }
    }
    for (name, prefix) in files.environments(&central, &stem)? {
        layout.add(&name[stem.len()..], prefix);
    }

    let requirement = Requirement::from_pyproject(&*files.pyproject(root)?);
    let is_allowed = |prefix: &Path| {
        let folder = files.environment(prefix).ok().flatten();
        folder.is_some_and(|folder| requirement.allows(folder.recorded_version()))
    };
    if let Some(saved) = saved_python(root, files)? {
        let wanted = platform::prefix_of(&saved).and_then(platform::file_id);
        if !layout.prefer_first(|_, prefix| platform::file_id(prefix) == wanted) {
            layout.interpreter = Some(saved);
        }
    } else if !layout.prefer_first(|_, prefix| is_allowed(prefix)) {
        if is_in_project(root, files)? {
            layout.prefer(IN_PROJECT, root.join(DEFAULT_NAME));
        } else if let Some((_, minor)) = settings::default_python(root, files)? {
            layout.prefer(&minor, central.join(format!("{stem}{minor}")));
        }
    }
    // Where two names lead to one folder, the first in this order is its id.
    layout.environments.sort_by_key(|one| INSIDE.iter().all(|&(_, id)| id != one.id));
    let variables = [("PDM_PROJECT_ROOT".into(), root.to_string_lossy().into_owned())];
    layout.environments.iter_mut().for_each(|one| one.env = Some(variables.clone().into()));
    Ok(layout)
}

/// Where PDM keeps named environments. A project cannot change that.
pub(crate) fn central_folder(files: &Files) -> Result<PathBuf> {
    let tables = global_settings(files)?;
    Ok(match tables.iter().find_map(|table| table["venv"]["location"].as_str()) {
        Some(location) => settings::path(&settings::home(), location),
        None => folders::authored_data(APP).join("venvs"),
    })
}

fn global_settings(files: &Files) -> Result<[Arc<Value>; 2]> {
    let user = path_variable("PDM_CONFIG_FILE")
        .unwrap_or_else(|| folders::authored_config(APP).join("config.toml"));
    Ok([files.toml(&user)?, files.toml(&folders::site_config(APP).join("config.toml"))?])
}

fn is_true(text: &str) -> bool {
    !["false", "no", "0"].contains(&&*text.to_lowercase())
}

fn is_in_project(root: &Path, files: &Files) -> Result<bool> {
    let (local, [user, site]) = (files.toml_in(root, "pdm.toml")?, global_settings(files)?);
    let saved = [local, user, site].iter().find_map(|table| table["venv"]["in_project"].as_bool());
    Ok(settings::variable("PDM_VENV_IN_PROJECT").map(|text| is_true(&text)).or(saved)
        != Some(false))
}

/// The interpreter that `pdm use` chose, if it is still there.
fn saved_python(root: &Path, files: &Files) -> Result<Option<PathBuf>> {
    if settings::variable("PDM_IGNORE_SAVED_PYTHON").is_some_and(|text| is_true(&text)) {
        return Ok(None);
    }
    let saved = files.text(&root.join(SAVED_PYTHON))?.map(|text| text.trim().to_owned());
    let path = settings::variable("PDM_PYTHON").or(saved).map(|text| settings::path(root, &text));
    Ok(path.filter(|path| path.is_file()))
}
