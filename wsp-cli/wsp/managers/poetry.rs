//! Poetry: `.venv`, or one environment for each `X.Y` in its cache folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use serde_json::Value;
use sha2::Sha256;

use super::{Files, Layout, settings};
use crate::python::project::{self, PYPROJECT, Requirement};
use crate::python::redirect::DEFAULT_NAME;
use crate::python::version;
use crate::system::folders;
use crate::system::state::path_variable;

const APP: &str = "pypoetry";

pub(super) fn layout(start: &Path, files: &Files) -> Result<Layout> {
    let (root, file) = files.nearest(start, &[PYPROJECT]);
    let mut layout = Layout::new(root, file);
    let config = Config::read(files.toml_in(root, "poetry.toml")?, files)?;
    let (central, name) = (config.environments(root), base_name(root, &*files.pyproject(root)?));
    let stem = format!("{name}-py");
    layout.set_stem(&central, &stem);

    let (in_project, inside) = (config.flag("virtualenvs.in-project"), root.join(DEFAULT_NAME));
    let has_inside = files.has_folder(root, DEFAULT_NAME) && files.is_environment(&inside);
    if config.flag("virtualenvs.create") == Some(false) {
        layout.refusal = Some("Poetry's setting virtualenvs.create is false".into());
    }
    let can_create = layout.refusal.is_none();
    let uses_inside = has_inside && in_project != Some(false);
    if uses_inside {
        layout.prefer(DEFAULT_NAME, inside.clone());
    }
    for (id, prefix) in files.environments(&central, &stem)? {
        layout.add(id, prefix);
    }
    if uses_inside {
        return Ok(layout);
    }
    if !can_create {
        layout.interpreter = settings::default_python(root, files)?.map(|(path, _)| path);
        return Ok(layout);
    }

    let activated = files.toml(&central.join("envs.toml"))?;
    let minor = match activated[&name]["minor"].as_str() {
        Some(minor) => Some(minor.trim().to_owned()),
        None => settings::default_python(root, files)?.map(|(_, minor)| minor),
    };
    // Poetry goes on to any installed Python that the project allows.
    let requirement = Requirement::from_pyproject(&*files.pyproject(root)?);
    let made = layout.environments.iter().map(|one| &one.id[stem.len()..]);
    let newest = made.filter(|minor| requirement.allows(minor)).max_by_key(|v| version::numbers(v));
    let id = minor.as_deref().or(newest).map(|minor| format!("{stem}{minor}"));
    if in_project == Some(true) {
        // Poetry makes no `.venv` while it has an environment from before that setting.
        let Some(old) = id.as_ref().filter(|id| files.is_environment(&central.join(id))) else {
            layout.prefer(DEFAULT_NAME, inside);
            return Ok(layout);
        };
        layout.refusal = Some(format!("Poetry goes on using '{old}'; delete it to get a .venv"));
    }
    if let Some(id) = id {
        layout.prefer(&id, central.join(&id));
    }
    Ok(layout)
}

/// Where Poetry keeps the environments of projects that do not say otherwise.
pub(crate) fn central_folder(files: &Files) -> Result<PathBuf> {
    Ok(Config::read(Arc::default(), files)?.environments(&settings::home()))
}

fn base_name(root: &Path, pyproject: &Value) -> String {
    let name =
        pyproject["project"]["name"].as_str().or(pyproject["tool"]["poetry"]["name"].as_str());
    let name = settings::sanitized(&project::normalised(name.unwrap_or("non-package-mode")), "");
    format!("{name}-{}", settings::short_hash::<Sha256>(&folders::normcase(root)))
}

/// The project's settings, then the user's.
struct Config([Arc<Value>; 2]);

impl Config {
    fn read(local: Arc<Value>, files: &Files) -> Result<Config> {
        let folder =
            path_variable("POETRY_CONFIG_DIR").unwrap_or_else(|| folders::roaming_config(APP));
        Ok(Config([local, files.toml(&folder.join("config.toml"))?]))
    }

    fn get(&self, key: &str) -> Option<String> {
        let variable = format!("POETRY_{}", key.to_uppercase().replace(['.', '-'], "_"));
        let pointer = format!("/{}", key.replace('.', "/"));
        settings::variable(&variable).or_else(|| {
            let value = self.0.iter().find_map(|table| table.pointer(&pointer))?;
            Some(value.as_str().map_or_else(|| value.to_string(), String::from))
        })
    }

    fn flag(&self, key: &str) -> Option<bool> {
        self.get(key).map(|text| text == "1" || text.eq_ignore_ascii_case("true"))
    }

    fn environments(&self, root: &Path) -> PathBuf {
        let text = self.get("virtualenvs.path").unwrap_or_else(|| "{cache-dir}/virtualenvs".into());
        let folder = |key: &str| {
            let default = match key {
                "cache-dir" => folders::cache(APP),
                "data-dir" => {
                    path_variable("POETRY_HOME").unwrap_or_else(|| folders::roaming_data(APP))
                }
                _ => return self.get(key),
            };
            self.get(key).or_else(|| Some(default.to_string_lossy().into_owned()))
        };
        // One setting may be given in terms of another.
        settings::path(root, &settings::substitute(&settings::substitute(&text, folder), folder))
    }
}
